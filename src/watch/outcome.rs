//! A watched program's races, as records and specs.

use std::collections::HashSet;
use std::path::Path;

use super::diagnostic::{self, Extras};
use super::findings::Finding;
use super::session::{Program, WatchError};
use super::{show, spec};
use crate::judge::hash;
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
    let mut taken = HashSet::new();
    let report = |(at, &finding): (usize, &&Finding)| {
        let spec = spec_file(&diagnostic::id(finding), &mut taken);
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

/// Several ids may give one name, so a name that is `taken` gets a hash of the id.
fn spec_file(id: &str, taken: &mut HashSet<String>) -> String {
    let (file, pair) = id.rsplit_once("::race").unwrap_or_default();
    let stem = Path::new(file).with_extension("");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name = format!("{}{pair}", stem.display()).replace(|c| !is_plain(c), "-");
    // A file's name has a limit, and the end of a path tells files apart best.
    let name = name[name.len().saturating_sub(120)..].trim_start_matches('-');
    let file = match taken.insert(name.into()) {
        true => name.into(),
        false => format!("{name}.{:x}", hash(0, id)),
    };
    format!("races/{file}.yaml")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn races_at_the_same_lines_of_like_files_get_a_spec_each() {
        let taken = &mut HashSet::new();
        let ids =
            ["a/b.c", "a/b.py", "a-b.c", "一.py", "二.py"].map(|it| format!("{it}::race-1-2"));
        let files = ids.map(|id| spec_file(&id, taken));
        assert_eq!(files[0], "races/a-b-1-2.yaml");
        assert_eq!(HashSet::from(files).len(), 5);
    }
}
