//! A *rehearsal* plays, on a copy of the state, a way that a GPU run can go other than the
//! predicted one. Only its dangers are kept, since they are what must not reach a GPU.

use super::ops::apply;
use crate::exec::{Hazard, HazardKind, Reply};
use crate::model::bytes::footprint;
use crate::model::rules::predict;
use crate::model::state::{State, may_go_either_way};
use crate::model::step::{CurrentStep, Fault};
use crate::plan::{Op, Work};

/// With up to this many steps that may succeed or fail, every combination of results is played.
const MOST_COMBINED: usize = 6;

/// Plays on a copy of the state to the end of teardown, and keeps each danger that passes
/// `is_kept`. `when` says in the report how the run came to it.
fn rehearse(
    at: CurrentStep,
    state: &State,
    when: Option<&str>,
    is_kept: impl Fn(&Hazard) -> bool,
    play: impl FnOnce(CurrentStep, &mut State),
) {
    let size = at.instance.steps.len() + state.schedule.tasks().len();
    if at.findings.has_danger() || !at.budget.may_rehearse(size as u64) {
        return;
    }
    let (mut copy, findings, budget) = (state.clone(), &at.findings.clone(), &at.budget.clone());
    let played = CurrentStep {
        findings,
        budget,
        ..at
    };
    copy.is_rehearsal = true;
    play(played, &mut copy);
    copy.runner(played).release(None);
    copy.machine.termination.check(played);
    super::describe_findings(played, &copy);

    at.budget.count_rehearsal(budget);
    if let Some(why) = findings.take_undecided() {
        at.findings.cannot_decide(why);
    }
    for mut hazard in findings.take() {
        if hazard.dangerous && is_kept(&hazard) {
            let related = &mut hazard.diagnostic.related;
            related.extend(when.map(|when| (at.span(), when.into())));
            at.findings.keep(hazard, None);
        }
    }
}

/// A call that must fail may succeed instead, which ends the run. Returns its reply.
pub fn rehearse_success(at: CurrentStep, state: &State) -> Reply {
    let mut reply = Reply::DONE;
    let play = |at: CurrentStep, copy: &mut State| reply = apply(at, copy);
    rehearse(at, state, None, |_| true, play);
    reply
}

/// Whether the call uses memory that work which has run has freed. Such a call is unsafe even
/// if the model predicts that CUDA refuses it.
pub fn names_freed_memory(at: CurrentStep, state: &State) -> bool {
    let mut areas = at.work().into_iter().flat_map(footprint);
    areas.any(|(area, _)| state.schedule.free_of(area.buffer).is_some())
}

/// A failure, or a hold that gives up, lets held work run before the step that was to make it
/// safe.
pub fn rehearse_early_release(at: CurrentStep, state: &State) {
    let writes = || match at.work() {
        Some(Work::LaunchGraph(_)) => true,
        Some(work) => footprint(work).any(|(_, kind)| kind.changes_bytes()),
        None => matches!(at.step.op, Op::Write { .. }),
    };
    let may_set_a_counter = !at.instance.names.conditions.is_empty() && writes();
    let may_make_safe = may_set_a_counter || matches!(at.step.op, Op::Register { .. });
    if may_make_safe && !state.is_rehearsal && state.schedule.blocked_count() > 0 {
        let is_kept = |hazard: &Hazard| hazard.kind != HazardKind::Race;
        let when = Some("if the hold ends before this");
        rehearse(at, state, when, is_kept, |_, _| {});
    }
}

/// Plays the rest of the case with the result that the model did not predict for this step.
pub fn rehearse_other_result(at: CurrentStep, state: &State, fault: Option<&Fault>) {
    let is_sync = matches!(at.step.op, Op::Sync(_) | Op::Poll(_));
    let is_idle_sync = || is_sync && state.schedule.pending().next().is_none();
    let are_too_many = state.two_way_steps > MOST_COMBINED;
    if !may_go_either_way(at.step) || is_idle_sync() || (state.is_rehearsal && are_too_many) {
        return;
    }
    // This refuses at once an instance that would pass the limit only after a long time.
    let count = 2 * state.two_way_steps as u64;
    let size = count * at.instance.steps.len() as u64;
    if !at.budget.can_afford_rehearsals(count, size) {
        return;
    }
    // The model goes on as if the step fails if that is certain, so the other result is success.
    let succeeds = fault.is_some_and(Fault::is_certain);
    let play = |when, later_ones_fail| {
        let play = |at: CurrentStep, copy: &mut State| {
            if succeeds {
                apply(at, copy);
            }
            play_remaining_steps(at, copy, later_ones_fail);
        };
        rehearse(at, state, Some(when), |_| true, play);
    };
    match succeeds {
        true => play("if this succeeds, as it may", false),
        false => play("if this fails, as it may", false),
    }
    if are_too_many {
        play("if the steps that may fail do so, from here on", true);
    }
}

fn play_remaining_steps(at: CurrentStep, state: &mut State, optional_ones_fail: bool) {
    for step in &at.instance.steps[at.step.index + 1..] {
        let at = CurrentStep { step, ..at };
        if !step.may_fail() && predict(at, state).is_err_and(|fault| fault.is_certain()) {
            break;
        }
        if !(optional_ones_fail && may_go_either_way(step)) {
            super::step(at, state);
        }
    }
}
