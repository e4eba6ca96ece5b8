//! The file that `--known` names: failures that are expected of one implementation of CUDA.

use std::path::Path;

use regex::Regex;
use serde::Deserialize;

use super::error::ResultsError;
use super::record::Record;
use crate::judge::Status;
use crate::spec::read_yaml;
use crate::spec::words::VerdictKind;

/// An entry as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenEntry {
    r#match: Option<String>,
    function: Option<String>,
    r#type: Option<VerdictKind>,
    reason: String,
}

struct KnownFailure {
    written: WrittenEntry,
    pattern: Option<Regex>,
    has_fitted: bool,
}

#[derive(Default)]
pub struct KnownFailures(Vec<KnownFailure>);

impl KnownFailures {
    pub fn read(path: &Path) -> Result<Self, ResultsError> {
        let invalid = ResultsError::BadKnown;
        // A file with only comments is an empty list.
        let written: Option<Vec<WrittenEntry>> = read_yaml(path).map_err(invalid)?;
        let mut entries = vec![];
        for (number, written) in (1..).zip(written.unwrap_or_default()) {
            let entry = KnownFailure::new(written);
            let locate = |why| invalid(format!("`{}`: entry {number} {why}", path.display()));
            entries.push(entry.map_err(locate)?);
        }
        Ok(Self(entries))
    }

    /// Turns a failure that an entry fits into an `xfail`.
    pub fn apply(&mut self, failure: &mut Record) {
        let never_started = failure.harness && failure.function.is_none();
        if never_started || !can_be_known(failure.verdict) {
            return;
        }
        let mut reason = None;
        for entry in self.0.iter_mut().filter(|entry| entry.fits(failure)) {
            entry.has_fitted = true;
            reason.get_or_insert_with(|| entry.reason());
        }
        let Some(reason) = reason else { return };
        let Record {
            verdict, message, ..
        } = &*failure;
        let note = format!("it failed as --known expects, with {verdict}: {message}");
        failure.verdict = VerdictKind::Xfail;
        failure.message = reason;
        if let Some((_, rest)) = failure.detail.split_once('\n') {
            failure.detail = format!("{}: {}\n{rest}", failure.verdict, failure.message);
        }
        failure.add_note(&note);
    }

    /// Describes each entry that has fitted no failure.
    pub fn unused(&self) -> Vec<String> {
        let unused = self.0.iter().filter(|entry| !entry.has_fitted);
        unused.map(KnownFailure::describe).collect()
    }
}

/// A mistake in a spec and an interrupt say nothing about the implementation.
fn can_be_known(verdict: VerdictKind) -> bool {
    use VerdictKind::{Interrupted, Spec, Xfail};
    Status::of(verdict) != Status::Passed && !matches!(verdict, Spec | Interrupted | Xfail)
}

impl KnownFailure {
    fn new(written: WrittenEntry) -> Result<Self, String> {
        if written.r#match.is_none() && written.function.is_none() {
            return Err("needs `match` or `function`".into());
        }
        if written.reason.trim().is_empty() {
            return Err("has an empty `reason`".into());
        }
        if let Some(verdict) = written.r#type.filter(|&verdict| !can_be_known(verdict)) {
            return Err(format!(
                "has the type `{verdict}`, which cannot be a known failure"
            ));
        }
        let pattern = written.r#match.as_deref().map(Regex::new).transpose();
        Ok(Self {
            pattern: pattern.map_err(|error| format!("has a bad `match`: {error}"))?,
            written,
            has_fitted: false,
        })
    }

    fn fits(&self, failure: &Record) -> bool {
        let written = &self.written;
        // As a regex, the axes of a whole id would be a set of characters.
        let is_whole_id = written.r#match.as_ref() == Some(&failure.id);
        (is_whole_id
            || self
                .pattern
                .as_ref()
                .is_none_or(|p| p.is_match(&failure.id)))
            && (written.function.is_none()
                || written.function.as_deref() == failure.function.as_deref())
            && written.r#type.is_none_or(|kind| kind == failure.verdict)
    }

    fn reason(&self) -> String {
        Vec::from_iter(self.written.reason.split_whitespace()).join(" ")
    }

    fn describe(&self) -> String {
        let written = &self.written;
        let keys = [
            written
                .r#match
                .as_ref()
                .map(|text| format!("match: {text}")),
            written
                .function
                .as_ref()
                .map(|name| format!("function: {name}")),
            written.r#type.map(|verdict| format!("type: {verdict}")),
            Some(format!("reason: {}", self.reason())),
        ];
        format!(
            "{{{}}}",
            Vec::from_iter(keys.into_iter().flatten()).join(", ")
        )
    }
}
