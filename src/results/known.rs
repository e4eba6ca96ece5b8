//! The file that `--known` names: failures that are expected of one implementation of CUDA.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use super::blame::LOOKUP;
use super::error::ResultsError;
use super::record::Record;
use crate::catalogue::Function;
use crate::cuda::Survey;
use crate::judge::Status;
use crate::patterns::{BadPattern, Patterns};
use crate::spec::read_yaml;
use crate::spec::words::VerdictKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default, deserialize_with = "present")]
    r#match: Option<String>,
    #[serde(default, deserialize_with = "present")]
    function: Option<String>,
    #[serde(default, deserialize_with = "present")]
    r#type: Option<VerdictKind>,
    reason: String,
    #[serde(skip)]
    has_fitted: bool,
}

/// A key with no value must not count as absent, which would widen its entry.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

pub struct KnownFailures {
    entries: Vec<Entry>,
    /// The `match` of each entry that has one, and the indices of those entries.
    patterns: Patterns,
    with_pattern: Vec<usize>,
    /// The indices of the other entries.
    by_function: HashMap<String, Vec<usize>>,
}

impl KnownFailures {
    pub fn read(path: &Path) -> Result<Self, ResultsError> {
        // A file with only comments is an empty list.
        let entries: Option<Vec<Entry>> = read_yaml(path).map_err(ResultsError::BadKnown)?;
        let entries = entries.unwrap_or_default();
        let refuse = |index: usize, why: String| {
            ResultsError::BadKnown(format!("`{}`: entry {} {why}", path.display(), index + 1))
        };
        let mut with_pattern = vec![];
        let mut by_function: HashMap<_, Vec<_>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            entry.check().map_err(|why| refuse(index, why))?;
            match (&entry.r#match, &entry.function) {
                (Some(_), _) => with_pattern.push(index),
                (None, Some(name)) => by_function.entry(name.clone()).or_default().push(index),
                (None, None) => return Err(refuse(index, "needs `match` or `function`".into())),
            }
        }
        let patterns = Patterns::new(entries.iter().filter_map(|entry| entry.r#match.as_deref()));
        let patterns = patterns.map_err(|BadPattern { place, why }| {
            refuse(with_pattern[place], format!("has a bad `match`: {why}"))
        })?;
        // Such a regex, as `copy|`, is found in every id. With `.*` that is plainly meant.
        let mut catch_alls = patterns.matching("").map(|place| with_pattern[place]);
        if let Some(index) = catch_alls.find(|&at| entries[at].r#match.as_deref() != Some(".*")) {
            let why = "has a `match` that fits empty text; for every id, write `.*`";
            return Err(refuse(index, why.into()));
        }
        drop(catch_alls);
        Ok(Self {
            entries,
            patterns,
            with_pattern,
            by_function,
        })
    }

    /// Turns a failure that an entry fits into an `xfail`.
    pub fn apply(&mut self, failure: &mut Record) {
        let fitting = self.fitting(
            failure,
            [failure.function.as_deref(), failure.seen_in()]
                .into_iter()
                .flatten(),
        );
        for &index in &fitting {
            self.entries[index].has_fitted = true;
        }
        let reason = fitting
            .iter()
            .min()
            .map(|&first| self.entries[first].reason());
        let Some(reason) = reason else { return };
        let Record {
            verdict, message, ..
        } = &*failure;
        let note = format!("it failed as --known expects, with {verdict}: {message}");
        failure.covered = Some(failure.verdict);
        failure.verdict = VerdictKind::Xfail;
        failure.message = reason;
        if let Some((_, rest)) = failure.detail.split_once('\n') {
            failure.detail = format!("{}: {}\n{rest}", failure.verdict, failure.message);
        }
        // The command that runs it again stays last.
        let rerun = failure
            .detail
            .rfind("\n")
            .filter(|&at| failure.detail[at..].trim_start().starts_with("= rerun: "));
        let rerun = rerun.map(|at| failure.detail.split_off(at));
        failure.add_note(&note);
        failure.detail.extend(rerun);
    }

    /// Whether an entry will fit if the whole run moves the blame as it might.
    pub fn may_fit_later(&self, failure: &Record, survey: &Survey) -> bool {
        let suspects = failure.suspects.iter().map(String::as_str);
        let functions = suspects.chain(survey.has_wrong_lookups().then_some(LOOKUP));
        !self.fitting(failure, functions).is_empty()
    }

    /// The indices of the entries that fit a failure, if one of `functions` is to blame for it.
    fn fitting<'a>(
        &self,
        failure: &Record,
        functions: impl Iterator<Item = &'a str>,
    ) -> Vec<usize> {
        // A fault in the harness's own calls keeps the case's steps from being tested.
        if failure.harness || !can_be_known(failure.verdict) {
            return vec![];
        }
        let with_counterparts = |name| Function::under(name).into_iter().chain([name]);
        let names = Vec::from_iter(functions.flat_map(with_counterparts));
        let by_id = self.patterns.matching(&failure.id);
        let mut fitting = Vec::from_iter(by_id.map(|place| self.with_pattern[place]));
        fitting.extend(
            names
                .iter()
                .filter_map(|&name| self.by_function.get(name))
                .flatten(),
        );
        fitting.retain(|&index| self.entries[index].fits(failure.verdict, &names));
        fitting
    }

    /// Describes each entry that has fitted no failure.
    pub fn unused(&self) -> Vec<String> {
        let unused = self.entries.iter().filter(|entry| !entry.has_fitted);
        unused.map(Entry::describe).collect()
    }
}

/// A mistake in a spec and an interrupt say nothing about the implementation.
fn can_be_known(verdict: VerdictKind) -> bool {
    use VerdictKind::{Interrupted, Spec, Xfail};
    Status::of(verdict) != Status::Passed && !matches!(verdict, Spec | Interrupted | Xfail)
}

impl Entry {
    fn check(&self) -> Result<(), String> {
        let texts = [
            ("match", self.r#match.as_ref()),
            ("function", self.function.as_ref()),
            ("reason", Some(&self.reason)),
        ];
        for (key, text) in texts {
            if text.is_some_and(|text| text.trim().is_empty()) {
                return Err(format!("has an empty `{key}`"));
            }
        }
        match self.r#type.filter(|&verdict| !can_be_known(verdict)) {
            Some(verdict) => Err(format!(
                "has the type `{verdict}`, which cannot be a known failure"
            )),
            None => Ok(()),
        }
    }

    /// Whether its `function` and its `type` fit. A crash or a hang must be named.
    fn fits(&self, verdict: VerdictKind, functions: &[&str]) -> bool {
        let has_type = match self.r#type {
            Some(own) => own == verdict,
            None => !matches!(verdict, VerdictKind::Crash | VerdictKind::Timeout),
        };
        has_type
            && self
                .function
                .as_deref()
                .is_none_or(|own| functions.contains(&own))
    }

    fn reason(&self) -> String {
        Vec::from_iter(self.reason.split_whitespace()).join(" ")
    }

    fn describe(&self) -> String {
        let keys = [
            self.r#match.as_ref().map(|text| format!("match: {text}")),
            self.function
                .as_ref()
                .map(|name| format!("function: {name}")),
            self.r#type.map(|verdict| format!("type: {verdict}")),
            Some(format!("reason: {}", self.reason())),
        ];
        format!(
            "{{{}}}",
            Vec::from_iter(keys.into_iter().flatten()).join(", ")
        )
    }
}
