//! A run counted and grouped, for the reports that sum it up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::record::{caught_by, export_command, rerun_command};
use crate::results::text::{counted, listed, one_line, printable};
use crate::results::{
    BaselineChanges, CaseInfo, CauseGroup, Conclusion, Id, MOST_IN_TITLE, Record, Results, Status,
};
use crate::spec::words::VerdictKind;

/// How many records have each status.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub passed: usize,
    pub failures: usize,
    pub errors: usize,
    pub skipped: usize,
}

impl Counts {
    pub fn of<'a>(results: &Results, records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut counts = Self::default();
        for record in records {
            match results.status(record) {
                Status::Passed => counts.passed += 1,
                Status::Failure => counts.failures += 1,
                Status::Error => counts.errors += 1,
                Status::Skipped => counts.skipped += 1,
            }
        }
        counts
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = counted(self.errors, "error");
        write!(f, "{} passed, {} failed, ", self.passed, self.failures)?;
        write!(f, "{errors}, {} skipped", self.skipped)
    }
}

/// The instances that were skipped for one reason.
#[derive(Serialize)]
pub struct Skips<'a> {
    pub verdict: VerdictKind,
    pub reason: &'a str,
    pub count: usize,
    /// The id that sorts first.
    pub first: &'a str,
}

/// The failures that have one cause.
#[derive(Serialize)]
pub struct CauseSummary<'a> {
    pub title: String,
    pub count: usize,
    /// In how many cases the failures are.
    pub cases: usize,
    /// How many of them the baseline does not have.
    pub new: usize,
    /// What the failures share, and whether the example depends on what ran before.
    #[serde(skip)]
    pub shared: Option<String>,
    /// `shared`, and the functions if the title has no room for them all.
    pub notes: Vec<String>,
    /// The id of `example`, and its commands.
    pub id: &'a str,
    pub rerun: Option<&'a str>,
    pub export: Option<String>,
    /// A typical failure. A new one is preferred to a known one.
    #[serde(skip)]
    pub example: &'a Record,
    #[serde(skip)]
    pub records: Vec<&'a Record>,
}

impl<'a> CauseSummary<'a> {
    fn of(group: CauseGroup<'a>, results: &Results) -> Self {
        let records = &group.records;
        let new = records.iter().copied().filter(|record| !record.known);
        let example = new.clone().next().unwrap_or(records[0]);
        let cases: HashSet<_> = records.iter().map(|record| record.case_id()).collect();
        let shared = shared(&group, results);
        let functions = (group.functions.len() > MOST_IN_TITLE).then(|| {
            let each = (group.functions.iter()).map(|(name, count)| format!("{name} ({count})"));
            format!("in {}", Vec::from_iter(each).join(", "))
        });
        Self {
            title: group.title(),
            count: records.len(),
            cases: cases.len(),
            new: new.count(),
            notes: shared.clone().into_iter().chain(functions).collect(),
            shared,
            id: &example.id,
            rerun: rerun_command(example),
            export: export_command(example),
            example,
            records: group.records,
        }
    }
}

/// The axes that all the failures of a cause have, and what came of trying some alone.
fn shared(group: &CauseGroup, results: &Results) -> Option<String> {
    let only_with = group.only_with(results);
    let axes = listed(only_with.iter().map(|pair| format!("`{pair}`")));
    let tried = tally(group.records.iter().filter_map(|it| it.fails_alone));
    let count = |fails| tried.get(&fails).copied().unwrap_or(0);
    let alone = match (count(true), count(false)) {
        (0, 0) => None,
        (_, 0) => Some("the example fails alone too".into()),
        (0, n) => Some(format!(
            "depends on what ran before: {n} tried alone, and none failed so"
        )),
        (_, n) => Some(format!(
            "the example fails alone too, but {} did not",
            counted(n, "other")
        )),
    };
    let parts = [
        (!axes.is_empty()).then(|| format!("only with {axes}")),
        alone,
    ];
    let line = Vec::from_iter(parts.into_iter().flatten()).join("; ");
    (!line.is_empty()).then_some(line)
}

pub struct Overview<'a> {
    pub results: &'a Results,
    pub conclusion: Conclusion,
    pub counts: Counts,
    /// Failures and errors by id, without the instances that were interrupted.
    pub failing: Vec<&'a Record>,
    /// Causes with a new failure come first, and then the largest.
    pub causes: Vec<CauseSummary<'a>>,
    /// By verdict, the commonest reason first.
    pub skips: Vec<Skips<'a>>,
}

impl<'a> Overview<'a> {
    pub fn of(results: &'a Results) -> Self {
        let groups = results.causes().into_iter();
        let mut causes = Vec::from_iter(groups.map(|it| CauseSummary::of(it, results)));
        causes.sort_by_key(|cause| cause.new == 0);
        let mut failing = Vec::from_iter(causes.iter().flat_map(|cause| &cause.records).copied());
        failing.sort_by_cached_key(|record| Id::of(record));
        Self {
            results,
            conclusion: Conclusion::of(results, None),
            counts: Counts::of(results, &results.records),
            failing,
            causes,
            skips: skips(results),
        }
    }

    /// How many failures the baseline has too.
    pub fn known(&self) -> usize {
        self.failing.iter().filter(|record| record.known).count()
    }

    /// Whether there was a baseline. The first release recorded that only on known failures.
    pub fn is_compared(&self) -> bool {
        self.results.baseline.is_some() || self.known() > 0
    }

    /// A warning may have several lines, such as a wrapper's output.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.results.all_warnings();
        warnings
            .map(|text| printable(text.trim_end()).into())
            .collect()
    }

    /// Facts about the whole run, each a heading and a line. Empty ones are left out.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let records = &self.results.records;
        let verdicts = tally(records.iter().map(|record| record.verdict));
        let interrupted = verdicts.get(&VerdictKind::Interrupted).map(|&count| {
            let unfinished = counted(count, "instance");
            format!("the run was stopped with {unfinished} unfinished")
        });
        let controls = records.iter().flat_map(|record| &record.controls);
        let controls = tally(controls.map(|control| control.caught_by));
        let controls = controls.into_iter().map(|(by, n)| (caught_by(by), n));
        let [conformance, observed] = self.counts_by_promise();
        let mut facts = vec![
            ("watched", self.watched()),
            ("baseline", self.baseline()),
            ("interrupted", interrupted.unwrap_or_default()),
            ("controls", with_counts(controls)),
            ("emulated", self.emulated()),
            ("verdicts", with_counts(verdicts)),
            ("conformance", conformance),
            ("observed", observed),
        ];
        facts.retain(|(_, line)| !line.is_empty());
        facts
    }

    fn watched(&self) -> String {
        let Some(watched) = &self.results.watched else {
            return String::new();
        };
        let (program, work) = (one_line(&watched.program), watched.work);
        format!("`{program}`, with {work} copies, memsets and launches")
    }

    fn baseline(&self) -> String {
        if !self.is_compared() {
            return String::new();
        }
        let none = BaselineChanges::default();
        let changes = self.results.baseline.as_ref().unwrap_or(&none);
        let always = [
            ("known", self.known()),
            ("new", self.failing.len() - self.known()),
            ("fixed", changes.fixed.len()),
        ];
        let rare = [
            ("now skipped", changes.now_skipped.len()),
            ("gone", changes.gone.len()),
        ];
        let rare = rare.into_iter().filter(|&(_, count)| count > 0);
        with_counts(always.into_iter().chain(rare))
    }

    /// Such as `64KiB pages in 8 instances`.
    fn emulated(&self) -> String {
        let emulated = self.results.records.iter().filter(|record| record.emulated);
        let sizes = emulated.map(|record| Id::of(record).axis("page_size").unwrap_or("larger"));
        listed(tally(sizes).into_iter().map(|(size, count)| {
            format!("{} pages in {}", one_line(size), counted(count, "instance"))
        }))
    }

    /// The counts of what CUDA promises, and of what only NVIDIA's driver is known to do. Both are
    /// empty if the run has no `observed` case.
    fn counts_by_promise(&self) -> [String; 2] {
        let results = self.results;
        if !results.cases.values().any(CaseInfo::is_observed) {
            return Default::default();
        }
        let (observed, promised): (Vec<_>, Vec<_>) = results
            .records
            .iter()
            .partition(|record| results.is_observed(record));
        if observed.is_empty() {
            return Default::default();
        }
        let observed = Counts::of(results, observed);
        [
            Counts::of(results, promised).to_string(),
            format!("{observed} (compatibility with NVIDIA's driver)"),
        ]
    }
}

fn skips(results: &Results) -> Vec<Skips<'_>> {
    let mut by_reason = BTreeMap::new();
    let is_skipped = |record: &&Record| results.status(record) == Status::Skipped;
    for record in results.records.iter().filter(is_skipped) {
        let group = by_reason
            .entry((record.verdict, &record.message))
            .or_insert(Skips {
                verdict: record.verdict,
                reason: &record.message,
                count: 0,
                first: &record.id,
            });
        group.count += 1;
        group.first = group.first.min(&record.id);
    }
    let mut skips = Vec::from_iter(by_reason.into_values());
    skips.sort_by_key(|group| (group.verdict, Reverse(group.count)));
    skips
}

/// How often each item occurs.
fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

/// Such as `2 passed, 1 race`.
fn with_counts(items: impl IntoIterator<Item = (impl fmt::Display, usize)>) -> String {
    let parts = items.into_iter().map(|(item, n)| format!("{n} {item}"));
    Vec::from_iter(parts).join(", ")
}
