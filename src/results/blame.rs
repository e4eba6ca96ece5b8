//! Moves the blame for a failure from the function in which it showed to the one behind it.
//!
//! One instance cannot tell these apart, but a run can. A wrong lookup is blamed if the same
//! instance does not fail so on the side of the axis where the lookup is right. Wrong bytes go to an
//! earlier function if a larger share of its instances has them, and their last writer does far better
//! without it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::id::Id;
use super::record::{Record, Traced};
use super::run::Results;
use crate::catalogue::Function;
use crate::cuda::Ignored;
use crate::spec::words::{Cuda, Keyword, VerdictKind};

pub const LOOKUP: &str = "cuGetProcAddress";

/// How many times more often the last writer must fail with a suspect than without.
const CLEARLY_MORE: f64 = 3.0;
/// The least share of their common instances that must fail. A bug of the writer's own that needs
/// rare conditions gives less, and may always come with some common call.
const MOSTLY: f64 = 0.5;
/// A suspect must take part in the failures of so many cases.
const FEWEST_CASES: usize = 2;

impl Results {
    /// It starts from where each failure showed, so it can be done again on merged shards.
    pub fn settle_blame(&mut self) {
        let evidence = Evidence::of(self);
        let trace = |record| evidence.lookup(record).or_else(|| evidence.suspect(record));
        let failures = self.records.iter().enumerate();
        let failures = failures.filter(|(_, it)| is_fault(it) && it.covered.is_none());
        let traces = Vec::from_iter(failures.map(|(at, record)| (at, trace(record))));
        for (at, trace) in traces {
            let record = &mut self.records[at];
            let from = record.seen_in().map(Box::from);
            (record.function, record.traced) = match trace {
                Some((function, ignored, why)) => {
                    let traced = Traced { from, ignored, why };
                    (Some(function.into()), Some(Box::new(traced)))
                }
                None => (from, None),
            };
        }
    }
}

/// Whether CUDA went wrong in the instance, even if `--known` expects that.
fn is_fault(record: &Record) -> bool {
    use VerdictKind::{Crash, CudaError, Flaky, Mismatch, Timeout};
    let verdict = record.covered.unwrap_or(record.verdict);
    matches!(verdict, Mismatch | CudaError | Crash | Timeout | Flaky)
}

/// The function to blame, the argument that it ignored, and why it is blamed.
type Trace = (String, Option<Ignored>, String);

struct Evidence<'a> {
    results: &'a Results,
    /// Empty unless there is a failure.
    by_id: HashMap<&'a str, &'a Record>,
    /// Whether any instance has `ptds=off`.
    has_legacy: bool,
    /// Each function and error that failed with `ptds=off`.
    legacy_errors: HashSet<(Option<&'a str>, &'a str)>,
    /// The failures with wrong bytes, less those of a wrong lookup.
    mismatches: Vec<&'a Record>,
    /// The functions that instances which passed have called, and how many such instances there are.
    passes: Vec<(Vec<&'a str>, usize)>,
    /// What [`Self::weigh`] gave for each last writer and suspect.
    weights: RefCell<HashMap<[String; 2], Option<Weight>>>,
}

/// Shares of instances with wrong bytes.
#[derive(Clone, Copy)]
struct Weight {
    of_suspect: f64,
    with: f64,
    without: f64,
}

impl<'a> Evidence<'a> {
    fn of(results: &'a Results) -> Self {
        let mut evidence = Self {
            results,
            by_id: HashMap::new(),
            has_legacy: false,
            legacy_errors: HashSet::new(),
            mismatches: vec![],
            passes: vec![],
            weights: RefCell::default(),
        };
        if results.records.iter().any(is_fault) {
            evidence.by_id = results.records.iter().map(|it| (&*it.id, it)).collect();
            let mut ids = results.records.iter().map(Id::of);
            evidence.has_legacy = ids.any(|id| id.axis("ptds") == Some("off"));
        }
        for record in results.records.iter().filter(|record| is_fault(record)) {
            if let Some(error) = record.error.as_deref()
                && Id::of(record).axis("ptds") == Some("off")
            {
                evidence.legacy_errors.insert((record.seen_in(), error));
            }
            if !record.suspects.is_empty() && evidence.lookup(record).is_none() {
                evidence.mismatches.push(record);
            }
        }
        if !evidence.mismatches.is_empty() {
            let passes = results.cases.values().flat_map(|case| &case.passes);
            let passes = passes.map(|(called, axes)| (called.split(' ').collect(), axes.len()));
            evidence.passes = passes.collect();
        }
        evidence
    }

    fn lookup(&self, record: &Record) -> Option<Trace> {
        let survey = &self.results.platform.survey;
        if !survey.has_wrong_lookups() || record.is_of_a_stub(survey) {
            return None;
        }
        let id = Id::of(record);
        let cuda = Cuda::from_word(id.axis("cuda")?)?;
        let misbound = |name: &str, ignored, cuda| {
            let mut under = Function::under(name).into_iter();
            under.find(|name| survey.is_misbound(name, ignored, cuda))
        };
        let is_runtime = id.axis("api") == Some("runtime");
        let called = self.results.case_of(record).into_iter();
        let called = called.flat_map(|case| &case.functions).map(String::as_str);
        let called = called.filter(|name| is_runtime || !name.starts_with("cuda"));
        let used = |ignored| {
            let mut all = record.seen_in().into_iter().chain(called.clone());
            all.find_map(|name| misbound(name, ignored, cuda))
        };
        let other_major = Cuda::ALL.iter().find(|&&other| other != cuda)?;
        // The harness takes CUDA 12's entry points in every instance.
        let bound_for = if record.harness { Cuda::V12 } else { cuda };
        let is_common = self.fails_alike(record, "cuda", other_major.word());
        let own = record
            .seen_in()
            .and_then(|name| misbound(name, Ignored::Version, bound_for));
        let wrong_version = match is_common {
            _ if record.harness => own,
            Some(true) => None,
            // One address serves both versions, and its symbol may belie which of them it has.
            Some(false) => used(Ignored::Version)
                .or_else(|| misbound(record.seen_in()?, Ignored::Version, *other_major)),
            None => own,
        };
        if let Some(name) = wrong_version {
            let why =
                format!("asked for CUDA {bound_for}'s `{name}`, `{LOOKUP}` gives another version");
            return Some((LOOKUP.into(), Some(Ignored::Version), why));
        }
        let name = used(Ignored::PerThread).filter(|_| id.axis("ptds") == Some("on"))?;
        // A case with no other side is about per-thread streams.
        let is_common = self.fails_alike(record, "ptds", "off").unwrap_or_else(|| {
            let error = record.error.as_deref();
            error.is_some_and(|error| self.legacy_errors.contains(&(record.seen_in(), error)))
                || record.harness
                || !self.has_one_side(record)
        });
        let why = format!("asked for the per-thread `{name}`, `{LOOKUP}` gives the legacy one");
        (!is_common).then(|| (LOOKUP.into(), Some(Ignored::PerThread), why))
    }

    /// The same instance with another value on one axis.
    fn sibling(&self, record: &Record, axis: &str, value: &str) -> Option<&Record> {
        let pairs = Id::of(record)
            .axes()
            .split(',')
            .map(|pair| match pair.split_once('=') {
                Some((name, _)) if name == axis => format!("{axis}={value}"),
                _ => pair.into(),
            });
        let id = format!("{}[{}]", record.case_id(), Vec::from_iter(pairs).join(","));
        self.by_id.get(&*id).copied()
    }

    /// Whether the run selected `ptds=off`, and yet this instance has no such sibling with a result.
    fn has_one_side(&self, record: &Record) -> bool {
        let sibling = self.sibling(record, "ptds", "off");
        sibling.is_some_and(|it| it.verdict != VerdictKind::Interrupted)
            || sibling.is_none() && self.results.settings.shard.is_none() && self.has_legacy
    }

    /// Whether that sibling fails in the same function. It is `None` if it tested nothing.
    fn fails_alike(&self, record: &Record, axis: &str, value: &str) -> Option<bool> {
        let sibling = self.sibling(record, axis, value)?;
        let has_run = sibling.skip().is_none() && sibling.verdict != VerdictKind::Interrupted;
        let is_refused = sibling.is_of_a_stub(&self.results.platform.survey);
        has_run.then(|| is_fault(sibling) && !is_refused && sibling.seen_in() == record.seen_in())
    }

    fn suspect(&self, record: &Record) -> Option<Trace> {
        let writer = record.seen_in()?;
        // The driver's functions are told apart more finely, so the runtime follows their verdict.
        if Id::of(record).axis("api") == Some("runtime")
            && let Some(twin) = self.sibling(record, "api", "driver")
            && !twin.suspects.is_empty()
            && twin.step == record.step
        {
            let (function, _, why) = self.suspect(twin)?;
            let own = record
                .suspects
                .iter()
                .find(|it| Function::reaches(it, &function));
            return Some((own.cloned().unwrap_or(function), None, why));
        }
        let mut weights = self.weights.borrow_mut();
        // Of equal shares, the latest call wins.
        let weighed = record.suspects.iter().rev().filter_map(|suspect| {
            let weight = weights.entry([writer.into(), suspect.clone()]);
            Some((
                suspect,
                (*weight.or_insert_with(|| self.weigh(writer, suspect)))?,
            ))
        });
        let (suspect, weight) = weighed.max_by(|a, b| a.1.of_suspect.total_cmp(&b.1.of_suspect))?;
        let [with, without] = [weight.with, weight.without].map(|share| 100.0 * share);
        let why = format!(
            "`{writer}` gives wrong bytes in {with:.0}% of its instances with `{suspect}`, \
             and {without:.0}% of the rest"
        );
        Some((suspect.clone(), None, why))
    }

    /// It is `None` unless the suspect explains the wrong bytes clearly better than the writer.
    fn weigh(&self, writer: &str, suspect: &str) -> Option<Weight> {
        let uses = |record: &Record, name| record.suspects.iter().any(|it| it == name);
        // `counts` is told whether an instance has the writer, and whether it has the suspect.
        let share = |counts: fn(bool, bool) -> bool| {
            let mismatches = self.mismatches.iter();
            let mismatches = mismatches
                .filter(|it| counts(uses(it, writer), uses(it, suspect)))
                .count();
            let passes = self.passes.iter();
            let passes =
                passes.filter(|(it, _)| counts(it.contains(&writer), it.contains(&suspect)));
            // With no instance at all this is NaN, which passes no comparison.
            mismatches as f64 / (mismatches + passes.map(|it| it.1).sum::<usize>()) as f64
        };
        let weight = Weight {
            of_suspect: share(|_, suspect| suspect),
            with: share(|writer, suspect| writer && suspect),
            without: share(|writer, suspect| writer && !suspect),
        };
        let with_suspect = self.mismatches.iter().filter(|it| uses(it, suspect));
        let cases = HashSet::<_>::from_iter(with_suspect.map(|it| it.case_id()));
        let is_clear = cases.len() >= FEWEST_CASES
            && weight.of_suspect > share(|writer, _| writer)
            && weight.with >= MOSTLY
            && weight.with >= CLEARLY_MORE * weight.without;
        is_clear.then_some(weight)
    }
}
