//! One step: predicts its result, then changes the state as the spec says the call does.
//!
//! A prediction never stops a GPU run, so the hazards must be those of what the spec expects, not
//! of what the model predicts. `ops` sends each op to the file of its topic, and `rehearsal` plays
//! the results that were not predicted.

mod answers;
mod graphs;
mod issue;
mod launch;
mod memory;
mod ops;
mod progress;
mod raw;
mod rehearsal;

use super::rules::work::{OWN_KERNEL, launches_own_kernel};
use super::rules::{predict, stale, together};
use super::state::State;
use super::step::{CurrentStep, known_if};
use super::wording;
use crate::exec::{Reply, is_wanted};
use crate::plan::Op;
use crate::spec::ErrorCode;
use ops::{apply, apply_failure};
use rehearsal::{
    names_freed_memory, rehearse_early_release, rehearse_other_result, rehearse_success,
};

pub fn step(at: CurrentStep, state: &mut State) -> Reply {
    if at.budget.is_exhausted() {
        return Reply::Undefined;
    }
    state.schedule.enter(at.instance, Some(at.step));
    state.claims.add(at, together::claims(at, state));
    let stale = stale::find(at, state);
    let of_nodes = graphs::add_refused_nodes(at, state);
    let reply = match (check_and_apply(at, state), of_nodes) {
        (Reply::Answer(_), Some(reply)) => reply,
        (reply, _) => together::unless_interleaved(at, reply),
    };
    // Work that has run reports the same fault with more detail, so that report goes first.
    if let Some(diagnostic) = stale {
        at.misuse(None, diagnostic);
    }
    together::check_nothing_is_held(at, &state.schedule);
    describe_findings(at, state);
    // On an uncertain state the model still looks for hazards, but predicts no failure.
    match &state.uncertainty {
        Some(reason) if !is_wanted(at.step, &reply) => Reply::Unmodelled(reason.clone()),
        _ => reply,
    }
}

pub fn tear_down(at: CurrentStep, state: &mut State) {
    if at.budget.is_exhausted() {
        return;
    }
    state.schedule.enter(at.instance, None);
    state.runner(at).release(None);
    if !at.budget.is_exhausted() {
        state.runner(at).check_nothing_is_stuck();
    }
    state.machine.termination.check(at);
    describe_findings(at, state);
}

/// Puts into words the races that are kept, and any limit that has been passed.
fn describe_findings(at: CurrentStep, state: &State) {
    let describe = |race: &_| wording::describe(at, state, race);
    at.findings.describe_races(describe);
    if let Some(limit) = at.budget.report(at.span())
        && !at.findings.has_danger()
    {
        at.misuse(None, limit);
    }
}

/// Predicts the result, and applies the one that lets the run go on. Rehearsals play the others.
fn check_and_apply(at: CurrentStep, state: &mut State) -> Reply {
    let step = at.step;
    if let Op::Raw(_) = step.op {
        return apply(at, state);
    }
    let is_query = matches!(step.op, Op::Expect { .. });
    let may_succeed = step.accepts(ErrorCode::NONE);
    let prediction = predict(at, state);
    let is_own_kernel = prediction.is_ok() && launches_own_kernel(step, &state.graphs);
    let fault = prediction.and(known_if(!is_own_kernel, OWN_KERNEL)).err();
    rehearse_early_release(at, state);
    rehearse_other_result(at, state, fault.as_ref());
    let Some(fault) = fault else {
        return match may_succeed || is_query {
            true => apply(at, state),
            false => rehearse_success(at, state),
        };
    };
    let reply = fault.reply(|code| step.accepts(code));
    if step.may_fail() && (fault.is_certain() || !may_succeed) {
        if !is_query && (may_succeed || !fault.is_certain() || names_freed_memory(at, state)) {
            rehearse_success(at, state);
        }
        apply_failure(at, state, &fault);
    } else if !is_query {
        apply(at, state);
    }
    // A run goes on after a launch with no `error` only if that succeeds.
    if let Reply::Unmodelled(reason) = &reply
        && (step.may_fail() || !is_own_kernel)
    {
        state.uncertainty.get_or_insert_with(|| reason.clone());
    }
    reply
}
