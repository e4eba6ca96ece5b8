//! Resolves a case, with one value for each axis, to an [`Instance`].
//!
//! Names, kinds and bounds are checked here, so that a wrong spec is a diagnostic and never a
//! fault. `state/` remembers the steps so far, and `finder` and `buffers` look names up in it.
//! `steps` walks the steps, and sends each to a function in the file of its topic. In those, `r` is
//! the [`Resolver`], and `b` its view of buffers.

mod buffers;
mod call;
mod capture;
mod conditional;
mod contents;
mod context;
mod copy;
mod data;
mod edit;
mod expect;
mod finder;
mod graph;
mod launch;
mod managed;
mod memory;
mod pool;
mod resolver;
mod sharing;
mod state;
mod steps;
mod stop;
mod stream;
mod surface;
mod together;
mod virtual_memory;

use std::collections::HashSet;

use self::buffers::BufferView;
use self::finder::Finder;
use self::resolver::Resolver;
pub use self::state::Variant;
use self::state::{Progress, Undecoded, built_ins, plain_buffer};
use self::stop::{Resolved, Stop, mistake, used_after};
use super::scope::{Scope, optional};
use super::{Facts, Instance, Topology, requirements};
use crate::spec::case::Case;
use crate::spec::expression::Evaluated;
use crate::spec::words::MemoryKind;
use crate::spec::{Attribute, Diagnostic, Span, Spec, limits};

/// Why a case gives no instance.
#[derive(Clone, Debug)]
pub enum NotPlanned {
    /// A requirement is false; the text names it.
    Unsupported(String),
    /// The spec is wrong; never empty.
    Invalid(Vec<Diagnostic>),
}

impl From<Box<Diagnostic>> for NotPlanned {
    fn from(problem: Box<Diagnostic>) -> Self {
        Self::Invalid(vec![*problem])
    }
}

pub fn resolve<'a>(
    spec: &'a Spec,
    scope: &mut Scope<'a>,
    variant: Variant,
) -> Result<Instance, NotPlanned> {
    let skip = |reason| Err(NotPlanned::Unsupported(reason));
    for requirement in &scope.case.requires {
        if !requirement.get(scope)? {
            let written = spec.source.slice(requirement.0.span);
            return skip(format!("requires `{written}`"));
        }
    }
    let instance = match (walk(spec, scope, variant, None), scope.unreported.get()) {
        // An unreported attribute reads as 0, which can make nonsense of a sound spec.
        (Err(NotPlanned::Invalid(_)), Some(attribute)) => {
            return skip(format!("the driver does not report `attr.{attribute}`"));
        }
        (result, _) => result?,
    };
    if variant == Variant::Whole && instance.tests_nothing() {
        return skip("no step is left that calls CUDA or expects anything".into());
    }
    requirements::check(&instance, scope).map_or_else(skip, |()| Ok(instance))
}

/// What planning finds wrong with the first instance of a case that may not have wholly decoded.
pub fn further_mistakes(
    spec: &Spec,
    case: &Case,
    lost_names: &HashSet<Box<str>>,
) -> Vec<Diagnostic> {
    let facts = Facts::nominal();
    let undecoded = Some(Undecoded {
        lacks_steps: case.steps.lists().iter().any(|steps| steps.damaged),
        lost_names,
    });
    if case.steps.least_count() <= limits::STEPS
        && let Some(combination) = case.grid.combinations().next()
        && let Ok(mut scope) = Scope::new(case, combination, &facts, None)
        && empty_instance(spec, &scope).is_ok()
        && let Err(NotPlanned::Invalid(problems)) =
            walk(spec, &mut scope, Variant::Whole, undecoded)
    {
        return problems;
    }
    vec![]
}

fn walk<'a>(
    spec: &'a Spec,
    scope: &mut Scope<'a>,
    variant: Variant,
    undecoded: Option<Undecoded<'a>>,
) -> Result<Instance, NotPlanned> {
    let case = scope.case;
    let mut r = Resolver {
        spec,
        progress: Progress::new(scope, variant, undecoded)?,
        instance: empty_instance(spec, scope)?,
        scope,
        here: Default::default(),
        namespace: Default::default(),
        lifetimes: Default::default(),
        memory: Default::default(),
        graphs: Default::default(),
        captures: Default::default(),
        contexts: Default::default(),
        holds: Default::default(),
        saves: Default::default(),
    };
    steps::steps(&mut r, &case.steps, &mut None);
    call::check_bare_steps(&mut r);
    r.progress.finish(case)?;
    r.instance.needs_fresh_process |= r.saves.has_leftovers();
    r.instance.topology.last_gpu = r.namespace.last_gpu();
    Ok(r.instance)
}

fn empty_instance(spec: &Spec, scope: &Scope) -> Evaluated<Instance> {
    let case = scope.case;
    let address_space = optional(&case.address_space, |size| size.get(scope))?;
    let isolate = scope.flag(&case.isolate, false)?;
    let is_bare = scope.flag(&case.bare, false)?;
    let mut env = vec![];
    for variable in &case.env {
        let value = variable.value.get(scope)?;
        if value.contains('\0') || value.len() > limits::VALUE_BYTES {
            let message = "an environment variable cannot hold this value";
            return Err(Diagnostic::new(variable.value.span(), message).into());
        }
        env.push((variable.name.to_string(), value.to_string()));
    }
    let null = plain_buffer("nullptr".into(), MemoryKind::Device, 0, Span::default());
    Ok(Instance {
        source: spec.source.clone(),
        api: scope.api,
        cuda: scope.cuda,
        ptds: scope.ptds,
        page_size: scope.page_size,
        version: scope.toolkit_version().min(scope.facts.driver_version),
        has_concurrent_managed_access: scope.facts.has(Attribute::ConcurrentManagedAccess),
        address_space,
        env,
        needs_fresh_process: isolate || is_bare || address_space.is_some(),
        is_bare,
        changes_kernels: false,
        images: vec![],
        symbols: vec![],
        buffers: vec![null],
        kernels: vec![],
        names: built_ins(),
        topology: Topology::default(),
        timed_events: vec![],
        saved: vec![],
        steps: Vec::with_capacity(case.steps.list.len()),
        together: vec![],
    })
}
