//! A case that starts CUDA itself: which steps it may have, and what a reset ends.

use super::contexts;
use super::signature::Passed;
use crate::catalogue::Function;
use crate::effects::has_any;
use crate::plan::resolve::{Resolved, Resolver};
use crate::plan::{ContextId, Op, Query, RawArgument, Step, Term};
use crate::spec::Diagnostic;

pub const RESETS: &str = "DeviceReset|ThreadExit|PrimaryCtxReset";

/// Reports each step that needs the context, the memory or the kernels of the harness.
pub fn check_bare_steps(r: &mut Resolver) {
    for step in r.instance.steps.iter().filter(|_| r.instance.is_bare) {
        if let Some((message, help)) = why_not_bare(step) {
            let problem = Diagnostic::new(step.origin.span, message).help(help);
            r.progress.report(problem.into(), r.scope);
        }
    }
}

fn why_not_bare(step: &Step) -> Option<(&'static str, &'static str)> {
    let mut arguments = vec![];
    match &step.op {
        _ if step.context != ContextId::MAIN => {
            let message = "a `bare` case has one process, and no context but those that it makes";
            return Some((message, "remove `gpu`, `process` or `within`"));
        }
        Op::Raw(call) => call.walk(&mut |part| arguments.push(part)),
        Op::Expect {
            query: Query::Saved(check),
            ..
        } => arguments.extend(check.leaves().into_iter().filter_map(Term::scalar)),
        _ => {
            let message = "a `bare` case has only `call` steps, and expectations on values";
            return Some((message, "write this step as a `call`, or remove `bare`"));
        }
    }
    arguments.into_iter().find_map(|argument| match argument {
        RawArgument::Context(_) => Some((
            "cuspec makes no `context` for a `bare` case",
            "save one from `cuDevicePrimaryCtxRetain` or `cuCtxGetCurrent`",
        )),
        RawArgument::Kernel(..) | RawArgument::Symbol(_) => Some((
            "cuspec loads no kernel for a `bare` case",
            "load `{image: KERNEL}` with a `call`",
        )),
        _ => None,
    })
}

/// Follows the primary context, which a reset ends, and so does the release of its last retain.
pub fn note(r: &mut Resolver, function: Function, passed: &[Passed]) -> Resolved<()> {
    if !r.instance.is_bare || !r.here.may_succeed() {
        return Ok(());
    }
    let (name, device) = (function.name(), passed.last().map(|it| it.value.clone()));
    let round = r.namespace.is_in_a_round().then_some(r.here.thread);
    let retains = &mut r.saves.retains;
    let (ends, is_own) = match device {
        Some(device) if name.contains("PrimaryCtxRetain") => {
            retains.extend((!r.here.may_fail()).then_some((device, round)));
            return Ok(());
        }
        Some(device) if name.contains("PrimaryCtxRelease") => {
            let is_it = |(it, by): &(_, _)| *it == device && (round.is_none() || *by == round);
            let own = retains.iter().position(is_it);
            match own {
                Some(index) => _ = retains.remove(index),
                // One device may be written in two ways, so any retain may be the one that goes.
                None => retains.clear(),
            }
            // Another round's retain may not have come yet.
            let keeps_it = |it: &(_, Option<_>)| is_it(it) || it.0 == device && it.1.is_none();
            (!retains.iter().any(keeps_it), own.is_some())
        }
        _ if has_any(name, RESETS) => (true, false),
        _ => return Ok(()),
    };
    if round.is_some() && !is_own {
        let message = "a round of `together` could end the context while another uses it";
        let help = "reset it afterwards, and release only what the round retains";
        return r.here.mistake(message, help);
    }
    if ends {
        // All memory and handles are taken to have been the primary context's.
        contexts::end_all(r);
    }
    Ok(())
}
