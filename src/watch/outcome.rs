//! A watched program's races, as records and specs.

use std::path::Path;

use super::diagnostic::{self, Extras};
use super::findings::Finding;
use super::session::{Program, WatchError};
use super::{show, spec};
use crate::order::Residence;
use crate::results::{Record, Watched};
use crate::spec::words::VerdictKind;

pub struct Options<'a> {
    /// The folder of reports.
    pub out: &'a Path,
    /// The driver, if the user named one.
    pub driver: Option<&'a Path>,
    /// Under `--show`, how to tell the user of each further run.
    pub show: Option<fn(&str)>,
}

pub struct Outcome {
    pub watched: Watched,
    pub records: Vec<Record>,
    /// Each race's spec: its path in the folder of reports, and its text.
    pub specs: Vec<(String, String)>,
}

pub fn watch(program: &mut Program, options: &Options) -> Result<Outcome, WatchError> {
    let (watched, findings) = program.run(None)?;
    let findings = Vec::from_iter(findings.all());
    let showings = match options.show {
        Some(say) => show::show(program, &findings, watched.failure.is_some(), say)?,
        None => vec![],
    };
    let report = |(at, &finding): (usize, &&Finding)| {
        let spec = spec_file(finding);
        let extras = Extras {
            spec: &spec,
            out: options.out,
            command: show::delay(finding)
                .map(|it| show::command(&it, options.driver, program.command)),
            showing: showings.get(at).copied(),
        };
        let record = diagnostic::record(finding, &extras);
        let text = spec_text(finding, &record.message);
        (record, (spec, text))
    };
    let (mut records, specs): (Vec<Record>, _) = findings.iter().enumerate().map(report).unzip();
    if records.iter().all(|it| it.verdict != VerdictKind::Race) {
        records.push(without_races(&watched));
    }
    Ok(Outcome {
        watched,
        records,
        specs,
    })
}

/// The one record that says what a run with no race has shown.
fn without_races(watched: &Watched) -> Record {
    let (verdict, message) = match watched.gap() {
        Some(gap) => (VerdictKind::Unsupported, gap),
        None => (VerdictKind::Passed, ""),
    };
    Record {
        file: watched.program.as_str().into(),
        ..Record::plain("watch::no-race".into(), verdict, message.into())
    }
}

fn spec_file(finding: &Finding) -> String {
    let id = diagnostic::id(finding);
    let (file, pair) = id.rsplit_once("::race").unwrap_or_default();
    let stem = Path::new(file).with_extension("");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name = format!("{}{pair}", stem.display()).replace(|c| !is_plain(c), "-");
    // A file's name has a limit, and the end of a path tells files apart best.
    let name = name[name.len().saturating_sub(120)..].trim_start_matches('-');
    format!("races/{name}.yaml")
}

fn spec_text(finding: &Finding, message: &str) -> String {
    let race = &finding.race;
    let [earlier, later] = finding.lines();
    let heading = [
        format!("Written by `cuspec watch`: {message}."),
        format!("The earlier access is at {earlier}, and the later at {later}."),
    ];
    let accesses = [
        spec::Access::of(&race.earlier, &race.later),
        spec::Access::of(&race.later, &race.earlier),
    ];
    let is_pinned =
        (race.buffer.as_ref()).is_none_or(|it| it.kind.residence() == Residence::Pinned);
    spec::write(&heading, accesses, is_pinned)
}
