//! Runs a program again for each race, with the earlier access delayed.

use std::ffi::OsString;
use std::path::Path;

use super::delays::Delay;
use super::findings::Finding;
use super::session::{Program, WatchError};
use super::source::inwards;
use crate::results::secrets::shown_words;
use crate::results::text::command_line;

/// What provoking a race did to the program.
#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    Failed,
    /// It failed, but with no delay too.
    FailedAnyway,
    Passed,
    /// The run had no work at the earlier line that may be delayed.
    NotDelayed,
}

/// The delay that provokes a race. It is `None` if the place of the earlier access is not known.
pub fn delay(finding: &Finding) -> Option<Delay> {
    // A race inside a library has one line of the user's for both accesses, so this takes the first
    // lines at which their stacks differ.
    let [earlier, later] = &finding.stacks;
    let mut pairs = inwards(earlier).zip(inwards(later));
    let apart = pairs.find(|(earlier, later)| earlier != later);
    let [earlier, later] = apart.map_or(finding.lines(), |(a, b)| [a.clone(), b.clone()]);
    let is_queued = finding.race.later.site.call.lane.is_some();
    (!earlier.file.is_empty()).then(|| Delay {
        earlier: earlier.to_string(),
        later: is_queued.then(|| later.to_string()),
        time: Delay::time_for(finding.gap),
    })
}

/// Provokes each race in turn, until the user interrupts. `has_failed` tells of the first run.
pub fn show(
    program: &mut Program,
    findings: &[&Finding],
    has_failed: bool,
    say: impl Fn(&str),
) -> Result<Vec<Showing>, WatchError> {
    // A second run may fail for reasons of its own, such as a file that the first has left.
    let mut fails_anyway = has_failed.then_some(true);
    let mut showings = vec![];
    for finding in findings {
        if program.was_interrupted() {
            break;
        }
        let Some(delay) = delay(finding) else {
            showings.push(Showing::NotDelayed);
            continue;
        };
        let count = format!("{} of {}", showings.len() + 1, findings.len());
        let line = &delay.earlier;
        say(&format!("running again with {line} delayed ({count})"));
        let (failure, holds) = program.delay(delay.clone())?;
        let is_shown = failure.is_some() && holds > 0;
        if is_shown && fails_anyway.is_none() && !program.was_interrupted() {
            say("running again with no delay");
            let earlier = String::new();
            fails_anyway = Some(program.delay(Delay { earlier, ..delay })?.0.is_some());
        }
        showings.extend((!program.was_interrupted()).then_some(match () {
            () if is_shown && fails_anyway == Some(true) => Showing::FailedAnyway,
            () if is_shown => Showing::Failed,
            () if holds == 0 => Showing::NotDelayed,
            () => Showing::Passed,
        }));
    }
    Ok(showings)
}

/// The command that provokes one race.
pub fn command(delay: &Delay, driver: Option<&Path>, program: &[OsString]) -> String {
    let milliseconds =
        (delay.time != Delay::USUAL_TIME).then(|| delay.time.as_millis().to_string());
    let driver = driver.map(Path::to_string_lossy);
    let options = [
        ("--delay", Some(delay.earlier.as_str())),
        ("--behind", delay.later.as_deref()),
        ("--delay-ms", milliseconds.as_deref()),
        ("--driver", driver.as_deref()),
    ];
    let options = options
        .into_iter()
        .filter_map(|(name, value)| Some([name, value?]));
    let program = Vec::from_iter(program.iter().map(|it| it.to_string_lossy().into()));
    format!(
        "cuspec watch {} -- {}",
        command_line(options.flatten()),
        command_line(shown_words(&program).iter().map(String::as_str))
    )
}
