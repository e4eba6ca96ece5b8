//! The `call` step, which reaches any function of the catalogue.
//!
//! `signature` says what each C type takes. `argument` reads maps and lists, `scalar` reads names
//! and numbers, `image` reads code and text, and `saved` reads saved values. `computed` reads the
//! expressions that a run evaluates, `temporaries` makes arguments of them, and `check`
//! expectations. `rules` refuses the calls that would harm the harness, `lookup` checks `through`,
//! `bare` a case that starts CUDA itself, and `contexts` what ends with a context. `operand` shows
//! the arguments to the table of effects, and `translate` turns the effects into ops.

mod argument;
mod bare;
mod check;
mod computed;
mod contexts;

mod image;
mod lookup;
mod node;
mod operand;
mod rules;
mod saved;
mod saves;
mod scalar;
mod signature;
mod temporaries;
mod translate;

use self::argument::{ArgumentReader, for_api};
pub use self::bare::check_bare_steps;
pub use self::check::{condition_query, value_query};
pub use self::contexts::end as end_context;
pub use self::saves::SavedTable;
pub use self::signature::KERNEL_ARGUMENTS;
use self::signature::{Parameter, describe};
use super::state::{Referent, push};
use super::{Resolved, Resolver, Stop, mistake, optional};
use crate::catalogue::names::cuGetErrorName;
use crate::catalogue::{EntryPoint, Function};
use crate::plan::{Extras, Op, SavedId, SavedType, SavedValue};
use crate::spec::scalars::Word;
use crate::spec::steps::call::{CallArgument, CallStep, FunctionChoice};
use crate::spec::words::Api;
use crate::spec::{Diagnostic, Span, nearest, quote};

pub fn call(r: &mut Resolver, step: &CallStep) -> Resolved<Op> {
    let resolved = resolve(r, step);
    if resolved.is_err() {
        // Using a name that a wrong or skipped call was to save is not a second mistake.
        for name in step.saved_names() {
            _ = r.declare(name);
        }
    }
    resolved
}

fn resolve(r: &mut Resolver, step: &CallStep) -> Resolved<Op> {
    let (function, span) = function(r, &step.function)?;
    let cuda = r.scope.cuda;
    let Some(entry) = function.entry_point(cuda) else {
        let reason = format!("CUDA {cuda} has no `{}`", function.spelling);
        return r.progress.skip(reason);
    };
    if let Some(reason) = rules::why_refused(function, entry, r.instance.is_bare) {
        let problem = Diagnostic::new(span, format!("a spec cannot call `{function}`"));
        return Err(Stop::BadField(problem.note(reason).into()));
    }
    let noted = |problem: Box<Diagnostic>| Box::new(problem.note(describe(function, entry)));
    checked(r, function, entry, span, step).map_err(|stop| match stop {
        Stop::Mistake(problem) => Stop::Mistake(noted(problem)),
        Stop::BadField(problem) => Stop::BadField(noted(problem)),
        Stop::Consequence => Stop::Consequence,
    })
}

/// The function that this instance calls, and where it is written.
fn function(r: &mut Resolver, choice: &FunctionChoice) -> Resolved<(Function, Span)> {
    let api = r.scope.api;
    let name = match (choice, api) {
        (FunctionChoice::One(name), _) => Some(name),
        (FunctionChoice::ByApi(names), Api::Runtime) => names.runtime.as_ref(),
        (FunctionChoice::ByApi(names), Api::Driver) => names.driver.as_ref(),
    };
    let Some(word) = name.map(|name| &name.0) else {
        let reason = format!("a `call` names no function for the {api} API");
        return r.progress.skip(reason);
    };
    let (name, span) = (word.get(r.scope)?, word.span());
    let Some(function) = Function::named(&name) else {
        let base = name.split('_').next().unwrap_or_default();
        let help = match nearest(base, Function::all().map(|function| function.spelling)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "spell it as NVIDIA's reference does".into(),
        };
        let problem = Diagnostic::new(span, format!("unknown CUDA function {}", quote(&name)));
        return Err(Stop::BadField(problem.help(help).into()));
    };
    match (choice, function.api()) {
        (FunctionChoice::One(_), own) if own != api => {
            r.progress.skip(format!("`{function}` needs the {own} API"))
        }
        // A program of the runtime API may call the driver too, but not the other way round.
        (FunctionChoice::ByApi(_), Api::Runtime) if api == Api::Driver => {
            let message = format!("`{function}` is not a function of the driver API");
            mistake(span, message, "write it under `runtime`")
        }
        _ => Ok((function, span)),
    }
}

fn checked(
    r: &mut Resolver,
    function: Function,
    entry: &EntryPoint,
    span: Span,
    step: &CallStep,
) -> Resolved<Op> {
    let written = match optional(&step.args, |list| for_api(r.scope.api, list))? {
        None => &[][..],
        Some(CallArgument::List(_, list)) => list,
        Some(other) => std::slice::from_ref(other),
    };
    let (wanted, given) = (entry.parameters.len(), written.len());
    if given != wanted {
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!("`{function}` takes {wanted} argument{plural}, and this has {given}");
        let help = match entry.parameters.get(given) {
            Some((name, _)) => format!("give one for each parameter; the next is `{name}`"),
            None => "give one for each parameter".into(),
        };
        let span = written.get(wanted).map_or(span, CallArgument::span);
        let problem = Diagnostic::new(span, message).help(help);
        return Err(Stop::BadField(problem.into()));
    }
    let mut reader = ArgumentReader::new(r, Some(function));
    let mut passed = vec![];
    for (&(name, of_type), argument) in entry.parameters.iter().zip(written) {
        passed.push(reader.pass(Parameter::new(name, of_type), argument)?);
    }
    let (declared, mut saves, computed) = (reader.declared, reader.saves, reader.computed);
    rules::check_counts(&passed, &r.instance.saved)?;
    rules::check_not_destroyed(r, function, &passed)?;
    let returns = returned(r, function, entry, step)?;
    let named = step.returns.iter().zip(returns);
    saves.extend(named.map(|(word, id)| (word, id, false)));
    let through = optional(&step.through, |word| {
        lookup::through(r, function, entry, word)
    })?;
    let explicit = through.iter().find_map(|it| it.explicit_streams(&passed));
    let for_the_model = explicit.as_ref().unwrap_or(&passed);
    let mut call = translate::translate(r, function, entry, for_the_model, &declared)?;
    optional(&through, |it| it.check_streams(&call))?;
    for (word, id, outlasts_a_failure) in saves {
        bind(r, word, id, outlasts_a_failure)?;
        let parent = rules::parent(function, &passed, &r.instance.saved[id.0]);
        r.saves.set_saver(id, function);
        r.saves.set_parent(id, parent);
    }
    lookup::note(r, function, &passed);
    contexts::note(r, function, &passed)?;
    bare::note(r, function, &passed)?;
    call.arguments = passed.into_iter().map(|each| each.value).collect();
    call.extras = Extras {
        computed,
        through: through.map(|it| it.place),
        returns,
    };
    Ok(Op::Raw(Box::new(call)))
}

fn bind(r: &mut Resolver, word: &Word, id: SavedId, outlasts_a_failure: bool) -> Resolved<()> {
    let name = r.declare(word)?;
    if outlasts_a_failure {
        let process = r.find().current().process;
        r.namespace.bind(&name, Referent::Saved(id), process);
        if r.instance.saved[id.0].is_counter {
            r.namespace.share(&name.text);
        }
    } else {
        r.bind(name, Referent::Saved(id));
    }
    Ok(())
}

/// A place for the text that the function returns, if it returns no status.
fn returned(
    r: &mut Resolver,
    function: Function,
    entry: &EntryPoint,
    step: &CallStep,
) -> Resolved<Option<SavedId>> {
    let place = format!("a `call` of `{function}`");
    if entry.returns_status {
        r.here
            .forbid_if(step.returns.is_some(), "returns", &place)?;
        return Ok(None);
    }
    r.here.forbid_if(r.here.may_fail(), "error", &place)?;
    let word = r.here.required(&step.returns, "returns", &place)?;
    let (_, pointer) = cuGetErrorName.parameters(r.scope.cuda)[1];
    let text = SavedType::Catalogue(pointer.pointee().expect("it points to the text"));
    let value = SavedValue::new(word.get(r.scope)?, text, None);
    Ok(Some(SavedId(push(&mut r.instance.saved, value))))
}
