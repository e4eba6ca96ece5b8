//! Controls. A control is the case with its bug put back, so it must fail.

use super::finding::Finding;
use super::gate::{GatedCase, Program};
use super::hardware::Declined;
use super::trials::Trials;
use super::verdict::{CaughtBy, ControlResult};
use crate::plan::Control;
use crate::spec::Diagnostic;
use crate::spec::words::{Backend, VerdictKind};

/// How many runs a GPU gets to fail a control. All but the first are perturbed.
const ATTEMPTS: u32 = 9;
/// Where streams do not overlap, most controls cannot fail however long the delay.
const SERIAL_ATTEMPTS: u32 = 3;

enum ControlOutcome {
    Caught(CaughtBy, Finding),
    /// The control passed. The finding says what that means for the instance.
    Escaped(Finding),
    /// The control neither passed nor failed.
    Undecided(Finding),
}

/// The first control that cannot be planned. That is a mistake in the file, however the case fares.
pub(super) fn first_mistake(case: &GatedCase) -> Option<Finding> {
    case.controls.iter().find_map(|(control, program)| {
        let finding = program.as_ref().err()?;
        (finding.kind == VerdictKind::Spec).then(|| in_control(control, (**finding).clone()))
    })
}

/// Adds each control to `results`, and returns the worst reason why the case's pass does not count.
pub(super) fn run_all(
    trials: &mut Trials,
    results: &mut Vec<ControlResult>,
) -> Result<Option<Finding>, Declined> {
    let mut problems = vec![];
    for (control, program) in &trials.case.controls {
        let mut result = ControlResult {
            name: control.name.clone(),
            caught_by: CaughtBy::Nothing,
            verdict: VerdictKind::Passed,
            message: String::new(),
            attempts: 0,
        };
        let outcome = match program {
            Ok(program) => run_one(trials, control, program, &mut result.attempts)?,
            Err(unsupported) => ControlOutcome::Undecided((**unsupported).clone()),
        };
        match outcome {
            ControlOutcome::Caught(by, finding) => {
                result.caught_by = by;
                result.verdict = finding.kind;
                result.message = finding.message;
            }
            ControlOutcome::Escaped(mut problem) => {
                problem.place = Some(place(control));
                problems.push(problem);
            }
            ControlOutcome::Undecided(finding) => {
                result.verdict = finding.kind;
                result.message.clone_from(&finding.message);
                problems.push(in_control(control, finding));
            }
        }
        results.push(result);
    }
    Ok(problems.into_iter().min_by_key(Finding::is_skip))
}

fn run_one(
    trials: &mut Trials,
    control: &Control,
    program: &Program,
    attempts: &mut u32,
) -> Result<ControlOutcome, Declined> {
    let Some(prediction) = program.prediction() else {
        return Ok(ControlOutcome::Escaped(toothless(control, "the model")));
    };
    if trials.judge.options.backend == Backend::Model {
        return Ok(outcome_of(CaughtBy::Model, prediction));
    }
    let Some(steps) = program.safe() else {
        let danger = program.danger();
        if let Some(part) = danger.and_then(|danger| program.part_before(danger)) {
            *attempts = 1;
            if let Some(finding) = trials.run(program, part, None)?
                && !finding.is_skip()
            {
                return Ok(outcome_of(CaughtBy::Gpu, finding));
            }
        }
        let finding = danger.map_or(prediction, Finding::from);
        return Ok(outcome_of(CaughtBy::Model, finding));
    };
    for attempt in 0..ATTEMPTS {
        *attempts += 1;
        let strength = attempt.checked_sub(1);
        let perturbation = strength.map(|strength| trials.perturbation(program, attempt, strength));
        if let Some(finding) = trials.run(program, steps, perturbation)? {
            return Ok(outcome_of(CaughtBy::Gpu, finding));
        }
        if trials.is_serial && *attempts >= SERIAL_ATTEMPTS {
            break;
        }
    }
    Ok(ControlOutcome::Escaped(match prediction.is_failure() {
        true => never_failed(control, &prediction, *attempts),
        false => toothless(control, "the GPU"),
    }))
}

/// Only a failure catches a control. A crash, a time-out or a skip does not.
fn outcome_of(by: CaughtBy, finding: Finding) -> ControlOutcome {
    match finding.is_failure() {
        true => ControlOutcome::Caught(by, finding),
        false => ControlOutcome::Undecided(finding),
    }
}

/// Turns a control's own error or skip into the instance's.
pub(super) fn in_control(control: &Control, mut finding: Finding) -> Finding {
    if let VerdictKind::Unsupported | VerdictKind::Missing = finding.kind {
        finding.kind = VerdictKind::Inconclusive;
    }
    if let Some(first) = finding.diagnostics.first_mut()
        && first.span != control.span
    {
        first.related.push((control.span, "in this control".into()));
    }
    finding.place = Some(place(control));
    finding.prefixed(&place(control))
}

fn place(control: &Control) -> String {
    format!("control `{}`", control.name)
}

fn toothless(control: &Control, device: &str) -> Finding {
    let message = format!("{} passes on {device}", place(control));
    let diagnostic = Diagnostic::new(control.span, message)
        .label("the case passes with this bug put back")
        .help(
            "expect something that the bug breaks, \
             or limit the control with `when` to where it is a bug",
        );
    Finding::new(VerdictKind::Toothless, diagnostic)
}

fn never_failed(control: &Control, prediction: &Finding, attempts: u32) -> Finding {
    let (name, kind, why) = (place(control), prediction.kind, &prediction.message);
    let message = format!("{name} did not fail on this GPU in {attempts} attempts");
    let diagnostic = Diagnostic::new(control.span, message)
        .label("the case could not have caught this bug here")
        .note(format!("on the model it fails with {kind}: {why}"));
    Finding::new(VerdictKind::Inconclusive, diagnostic)
}
