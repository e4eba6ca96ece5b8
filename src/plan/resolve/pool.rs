//! Memory pools and the graph allocator.

use std::sync::Arc;

use super::state::{Referent, StepSettings, given, push};
use super::{Finder, Resolved, Resolver, managed, mistake, optional};
use crate::plan::{Handle, Op, PoolId, PoolRef};
use crate::spec::Diagnostic;
use crate::spec::scalars::Word;
use crate::spec::steps::pool as written;
use crate::spec::words::{Keyword, PoolAttribute, PoolKind};

pub fn pool_ref(find: Finder, word: &Word) -> Resolved<PoolRef> {
    let wanted = "a pool or `graph_memory`";
    find.pick(word, wanted, |referent| match referent {
        Referent::Handle(Handle::Pool(pool)) => Some(PoolRef::Pool(pool)),
        Referent::GraphMemory => Some(PoolRef::GraphMemory),
        _ => None,
    })
}

pub fn check_attribute(here: &StepSettings, pool: PoolRef, name: PoolAttribute) -> Resolved<()> {
    use PoolAttribute::{Reserved, ReservedHigh, Used, UsedHigh};
    let is_counter = matches!(name, Used | UsedHigh | Reserved | ReservedHigh);
    let is_absent = pool == PoolRef::GraphMemory && !is_counter;
    here.forbid_if(is_absent, name.word(), "`graph_memory`")
}

pub fn add_pool(r: &mut Resolver, name: &Arc<str>, kind: PoolKind, of: Option<PoolId>) -> PoolId {
    let pool = PoolId(push(&mut r.instance.names.pools, name.clone()));
    r.memory.add_pool(pool, kind, of);
    pool
}

pub fn create(r: &mut Resolver, step: &written::PoolStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let kind = r.scope.choice(&step.kind, PoolKind::Device)?;
    let max_size = match &step.max_size {
        None if kind == PoolKind::Managed => None,
        None => {
            let why = "a pool without a cap reserves twice the device's memory in address space, \
                       so that a second one fails on a machine with 39-bit addresses";
            let help = "add `max_size: 32MiB`, or `max_size: unlimited` if that is what you mean";
            let problem = Diagnostic::new(r.here.span(), "a pool needs `max_size`");
            return Err(problem.note(why).help(help).into());
        }
        Some(limit) => match limit.get(r.scope)? {
            0 => {
                let message = "CUDA takes a `max_size` of 0 for no cap";
                return mistake(limit.0.span, message, "write `unlimited` if you mean that");
            }
            size => Some(size).filter(|&size| size != u64::MAX),
        },
    };
    if kind == PoolKind::Managed && max_size.is_some() {
        let message = "a managed pool takes no `max_size`";
        r.here.refuse(r.here.span(), message, "remove `max_size`")?;
    }
    let pool = add_pool(r, &name.text, kind, None);
    let shareable = r.scope.flag(&step.shareable, false)?;
    r.memory.set_shareable(Handle::Pool(pool), shareable);
    r.bind_handle(name, Handle::Pool(pool));
    Ok(Op::CreatePool {
        pool,
        kind,
        max_size,
        shareable,
    })
}

/// The attributes that say how a pool reuses memory, in the order of a step's fields.
pub const REUSE: [PoolAttribute; 3] = [
    PoolAttribute::ReuseFollowEventDependencies,
    PoolAttribute::ReuseAllowOpportunistic,
    PoolAttribute::ReuseAllowInternalDependencies,
];

/// Emits an op for each attribute.
pub fn configure(r: &mut Resolver, step: &written::ConfigureStep) -> Resolved<()> {
    let (pool, scope) = (pool_ref(r.find(), &step.pool)?, &*r.scope);
    let threshold = optional(&step.release_threshold, |limit| limit.get(scope))?;
    let mut settings = vec![
        (PoolAttribute::ReleaseThreshold, threshold),
        (
            PoolAttribute::ReservedHigh,
            scope.size(&step.reserved_high)?,
        ),
        (PoolAttribute::UsedHigh, scope.size(&step.used_high)?),
    ];
    let flags = [
        &step.reuse_follow_event_dependencies,
        &step.reuse_allow_opportunistic,
        &step.reuse_allow_internal_dependencies,
    ];
    for (attribute, flag) in REUSE.into_iter().zip(flags) {
        let flag = optional(flag, |flag| flag.get(scope))?;
        settings.push((attribute, flag.map(u64::from)));
    }
    if step.access.is_none() {
        if settings.iter().all(|(_, value)| value.is_none()) {
            let help = "add an attribute, such as `release_threshold`";
            return r.here.mistake("this `configure` sets nothing", help);
        }
        let place = "a `configure` without `access`";
        r.here.forbid_if(step.r#for.is_some(), "for", place)?;
    }
    // The setting would outlast the instance.
    r.instance.needs_fresh_process |= pool == PoolRef::Pool(PoolId::DEFAULT);
    for (attribute, value) in settings {
        let Some(value) = value else { continue };
        check_attribute(&r.here, pool, attribute)?;
        r.emit(Op::Configure {
            pool,
            attribute,
            value,
        });
    }
    if let Some(access) = &step.access {
        r.emit(Op::SetPoolAccess {
            pool: r.find().pool(&step.pool)?,
            protection: access.get(r.scope)?,
            of: managed::accessor(r.find(), &step.r#for)?,
        });
    }
    Ok(())
}

pub fn trim(find: Finder, step: &written::TrimStep) -> Resolved<Op> {
    let pool = pool_ref(find, &step.pool)?;
    let stray = given!(step => keep).filter(|_| pool == PoolRef::GraphMemory);
    find.here.forbid(stray, "`graph_memory`")?;
    let keep = find.scope.size(&step.keep)?.unwrap_or(0);
    Ok(Op::Trim { pool, keep })
}
