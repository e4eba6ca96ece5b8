//! Runs a case as often as `--repeat` says, and sums the runs up in constant memory.

use super::finding::Finding;
use super::gate::SafeInstance;
use super::hardware::Declined;
use super::trials::Trials;
use super::verdict::Repeats;
use crate::spec::words::VerdictKind;

/// Repeats cycle through this many strengths of an aimed perturbation.
const STRENGTHS: u32 = 4;

/// Returns what the runs come to together. Under `--repeat` it also counts them in `counted`.
pub(super) fn run(
    trials: &mut Trials,
    steps: SafeInstance,
    counted: &mut Option<Repeats>,
) -> Result<Option<Finding>, Declined> {
    let options = trials.judge.options;
    let program = &trials.case.whole;
    let mut tally = Repeats::default();
    let mut first_failure: Option<(u32, Finding)> = None;
    let mut failures_differ = false;
    for round in 0..options.repeat.max(1) {
        let perturb = |_| trials.perturbation(program, round, round % STRENGTHS);
        let perturbation = options.perturb.map(perturb);
        let finding = match trials.run(program, steps, perturbation) {
            // Starting over on other hardware would forget the failure that broke this device.
            Err(Declined) if first_failure.is_some() => break,
            result => result?,
        };
        match finding {
            None => {}
            Some(finding) if finding.is_skip() && tally.runs > 0 => continue,
            Some(finding) if !finding.is_failure() => return Ok(Some(finding)),
            Some(finding) => {
                tally.failures += 1;
                let manner = |finding: &Finding| (finding.kind, finding.step, finding.error);
                let this = manner(&finding);
                let (_, first) = first_failure.get_or_insert((round + 1, finding));
                failures_differ |= manner(first) != this;
            }
        }
        tally.runs += 1;
        if options.fail_fast && tally.failures > 0 && trials.case.xfails.is_empty() {
            break;
        }
    }
    if options.repeat <= 1 {
        return Ok(first_failure.map(|(_, finding)| finding));
    }
    *counted = Some(tally);
    Ok(first_failure.map(|(run, finding)| sum_up(tally, run, finding, failures_differ)))
}

fn sum_up(tally: Repeats, first_run: u32, first: Finding, failures_differ: bool) -> Finding {
    let mut rate = format!("{} of {} runs failed", tally.failures, tally.runs);
    if failures_differ {
        rate += ", not all in the same way";
    } else if tally.failures == tally.runs {
        return first.noted(rate);
    }
    let prefix = format!("{rate}; first in run {first_run}, with {}", first.kind);
    Finding {
        kind: VerdictKind::Flaky,
        ..first.prefixed(&prefix)
    }
}
