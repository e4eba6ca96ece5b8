//! Failures grouped by what went wrong, so that one bug behind hundreds of them shows as one.
//!
//! Failures have one cause if they are the same kind of fault in one family of functions, on either
//! API. A stub, a lost error, an early return and a code that is not about the call are habits of an
//! implementation, so each of those is one cause in whatever function. So are wrong bytes that
//! several families give only where the host's memory is page-locked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::id::Id;
use super::record::Record;
use super::run::Results;
use super::text::listed;
use crate::catalogue::Function;
use crate::cuda::{Ignored, Survey};
use crate::exec::Damage;
use crate::judge::Status;
use crate::spec::ErrorCode;
use crate::spec::words::VerdictKind;

/// How many functions a title names.
pub const MOST_IN_TITLE: usize = 3;

/// Page-locked memory is to blame if at least so many families have it in this share of their
/// failures with wrong bytes. One or two could do so by chance, since most cases have such memory.
const FEWEST_FAMILIES: usize = 3;
const NEARLY_ALL: f64 = 0.9;

/// What records must share to count as having one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause<'a> {
    /// Where no function is to blame: the reason of a skip, or else the id of the case.
    pub subject: Option<&'a str>,
    family: &'a str,
    fault: Fault<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault<'a> {
    Lookup(Ignored),
    /// The function is not implemented, however that shows.
    Stub,
    Stray,
    Late,
    PageLocked,
    /// A verdict, and what the call returned.
    Other(VerdictKind, Option<&'a str>),
}

pub struct CauseGroup<'a> {
    pub cause: Cause<'a>,
    /// Never empty. The best example comes first: see [`CauseGroup::new`].
    pub records: Vec<&'a Record>,
    /// The functions to blame with their failures, the most first. A runtime function counts as the
    /// driver function under it, if that fails too.
    pub functions: Vec<(&'a str, usize)>,
}

impl<'a> Cause<'a> {
    pub fn of(record: &'a Record, survey: &Survey) -> Self {
        let subject = match Status::of(record.verdict) {
            Status::Skipped => &record.message,
            Status::Passed | Status::Failure | Status::Error => record.case_id(),
        };
        let error = record.error.as_deref();
        let fault = match (
            record.traced.as_ref().and_then(|it| it.ignored),
            record.damage,
        ) {
            (Some(ignored), _) => Fault::Lookup(ignored),
            _ if record.is_of_a_stub(survey) => Fault::Stub,
            (_, Some(Damage::Stray)) if record.verdict == VerdictKind::Mismatch => Fault::Stray,
            (_, Some(Damage::Late)) if record.verdict == VerdictKind::Mismatch => Fault::Late,
            _ => Fault::Other(record.verdict, error),
        };
        let is_habit = error.is_some_and(|error| {
            matches!(error, "success" | "not_initialized" | "device_unavailable")
                || ErrorCode::from_name(error).is_none_or(|code| code == ErrorCode::ANY)
        });
        let function = blamed(record);
        Self {
            subject: function.is_none().then_some(subject),
            family: function
                .filter(|_| {
                    !is_habit && !matches!(fault, Fault::Lookup(_) | Fault::Stub | Fault::Late)
                })
                .map_or("", family),
            fault,
        }
    }
}

/// A watched program's race is its own fault, and not that of a function that it calls.
fn blamed(record: &Record) -> Option<&str> {
    record.function.as_deref().filter(|_| record.spec.is_none())
}

/// Functions that an implementation is likely to build on the same code: those whose driver names
/// start with one of these, or else those in one section of NVIDIA's reference.
fn family(name: &str) -> &str {
    const STEMS: [&str; 4] = ["cuMemcpy", "cuMemset", "cuMemFree", "cuMemAlloc"];
    let Some(&under) = Function::under(name).first() else {
        return name;
    };
    let stem = STEMS.into_iter().find(|stem| under.starts_with(stem));
    let section = || Function::named(under).map(|function| function.section);
    stem.or_else(section).unwrap_or(name)
}

type RecordsByCause<'a> = BTreeMap<Cause<'a>, Vec<&'a Record>>;

/// An implementation that keeps two copies of page-locked memory, as a remote one must, shows a
/// stale copy through every function that touches it.
fn join_page_locked(by_cause: &mut RecordsByCause) {
    if !page_locking_explains(by_cause) {
        return;
    }
    let mut joined = vec![];
    for (_, records) in by_cause
        .iter_mut()
        .filter(|(it, _)| it.fault.may_be_stale())
    {
        joined.extend(records.extract_if(.., |it| it.page_locked));
    }
    by_cause.retain(|_, records| !records.is_empty());
    let cause = Cause {
        subject: None,
        family: "",
        fault: Fault::PageLocked,
    };
    by_cause.insert(cause, joined);
}

fn page_locking_explains(by_cause: &RecordsByCause) -> bool {
    let groups = by_cause.iter().filter(|(it, _)| it.fault.may_be_stale());
    let families = groups
        .clone()
        .filter(|(cause, records)| !cause.family.is_empty() && needs_page_locking(records));
    let records = groups.flat_map(|(_, records)| records.iter().copied());
    // A common suspect, such as a wait that does nothing, explains the failures better.
    families.count() >= FEWEST_FAMILIES && !share_a_suspect(records.filter(|it| it.page_locked))
}

fn needs_page_locking(records: &[&Record]) -> bool {
    // Blame that has moved to an earlier function is no evidence against the memory.
    let own = records
        .iter()
        .filter(|it| it.damage.is_some() && it.traced.is_none());
    is_nearly_all(own.clone().filter(|it| it.page_locked).count(), own.count())
}

/// Whether one driver function takes part in nearly all of these failures.
fn share_a_suspect<'a>(records: impl Iterator<Item = &'a Record>) -> bool {
    let (mut total, mut counts) = (0, BTreeMap::new());
    for record in records {
        total += 1;
        let suspects = record.suspects.iter().flat_map(|it| Function::under(it));
        for name in BTreeSet::from_iter(suspects) {
            *counts.entry(name).or_insert(0) += 1;
        }
    }
    counts
        .into_values()
        .any(|count| is_nearly_all(count, total))
}

fn is_nearly_all(part: usize, whole: usize) -> bool {
    part > 0 && part as f64 >= NEARLY_ALL * whole as f64
}

impl Fault<'_> {
    /// Whether a stale copy of memory could show in this way.
    fn may_be_stale(self) -> bool {
        matches!(self, Self::Late | Self::Other(VerdictKind::Mismatch, _))
    }
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lookup(ignored) => write!(f, "ignores the {ignored}"),
            Self::Stub => f.write_str("not implemented"),
            Self::Stray => f.write_str("mismatch (writes outside its range)"),
            Self::Late => f.write_str("mismatch (returns before the bytes arrive)"),
            Self::PageLocked => f.write_str("mismatch (with pinned or registered memory)"),
            Self::Other(VerdictKind::CudaError, Some("success")) => {
                f.write_str("success where it must fail")
            }
            Self::Other(VerdictKind::CudaError, Some(error)) => f.write_str(error),
            Self::Other(verdict, Some(error)) => write!(f, "{verdict} ({error})"),
            Self::Other(verdict, None) => write!(f, "{verdict}"),
        }
    }
}

impl<'a> CauseGroup<'a> {
    /// Groups records by their cause, the largest group first.
    pub fn all(records: impl IntoIterator<Item = &'a Record>, survey: &Survey) -> Vec<Self> {
        let mut by_cause = RecordsByCause::new();
        for record in records {
            by_cause
                .entry(Cause::of(record, survey))
                .or_default()
                .push(record);
        }
        join_page_locked(&mut by_cause);
        let groups = by_cause.into_iter();
        let mut groups = Vec::from_iter(groups.map(|(cause, records)| Self::new(cause, records)));
        groups.sort_by_key(|group| Reverse(group.records.len()));
        groups
    }

    /// The best example fails alone too, and is of the commonest sort. It fails in a step, so that an
    /// export has the call. It is on the driver API, whose exports build with any toolkit, or else
    /// on the newest runtime. It is small.
    fn new(cause: Cause<'a>, mut records: Vec<&'a Record>) -> Self {
        let names = BTreeSet::from_iter(
            records
                .iter()
                .flat_map(|it| [blamed(it), it.seen_in()])
                .flatten(),
        );
        let joined = BTreeMap::from_iter(names.iter().map(|&name| {
            let mut under = Function::under(name).into_iter();
            (name, under.find(|it| names.contains(it)).unwrap_or(name))
        }));
        let sort_of = |record: &'a Record| {
            let must_succeed = record.harness || record.message.contains("expected success");
            let function = record.seen_in().map(|name| joined[name]);
            (function, record.verdict, must_succeed)
        };
        let (mut functions, mut sorts) = (BTreeMap::new(), BTreeMap::new());
        for &record in &records {
            *sorts.entry(sort_of(record)).or_insert(0) += 1;
            if let Some(name) = blamed(record) {
                *functions.entry(joined[name]).or_insert(0) += 1;
            }
        }
        records.sort_by_cached_key(|&record| {
            let id = Id::of(record);
            let is_runtime = id.axis("api") == Some("runtime");
            let alone = record
                .fails_alone
                .map_or(1, |fails| if fails { 0 } else { 2 });
            let toolkit = (is_runtime, is_runtime && id.axis("cuda") == Some("12"));
            let rarity = Reverse(sorts[&sort_of(record)]);
            (
                alone,
                record.harness,
                toolkit.1,
                rarity,
                toolkit.0,
                record.steps,
                &record.id,
            )
        });
        let mut functions = Vec::from_iter(functions);
        functions.sort_by_key(|&(_, count)| Reverse(count));
        Self {
            cause,
            records,
            functions,
        }
    }

    /// Such as `cuMemcpyAsync: invalid_value`, `cuMemsetD8 and cuMemsetD16: mismatch` or
    /// `specs/t::upload: race`.
    pub fn title(&self) -> String {
        let named = self.functions.iter().take(MOST_IN_TITLE);
        let more = self.functions.len().saturating_sub(MOST_IN_TITLE);
        let more = (more > 0).then(|| format!("{more} more"));
        let functions = listed(named.map(|(name, _)| name.to_string()).chain(more));
        let subject = self.cause.subject.unwrap_or(&functions);
        let is_refusal = |record: &&Record| record.error.as_deref() == Some("not_supported");
        match self.records.iter().all(is_refusal) && self.cause.fault == Fault::Stub {
            true => format!("{subject}: not_supported"),
            false => format!("{subject}: {}", self.cause.fault),
        }
    }

    /// The values of axes, as `ptds=on`, that all the failures have, and without which their cases
    /// pass.
    pub fn only_with(&self, results: &Results) -> Vec<&'a str> {
        let pairs = |record: &'a Record| Id::of(record).axes().split(',');
        let mut shared = Vec::from_iter(pairs(self.records[0]));
        for &record in &self.records {
            shared.retain(|&pair| pairs(record).any(|own| own == pair));
        }
        let cases = BTreeSet::from_iter(self.records.iter().map(|record| record.case_id()));
        let passes = cases.into_iter().filter_map(|case| results.cases.get(case));
        let passes = passes.flat_map(|case| case.passes.values().flatten());
        let passes = Vec::from_iter(passes.map(|axes| Vec::from_iter(axes.split(','))));
        let failures = BTreeSet::from_iter(self.records.iter().map(|it| Id::of(it).axes()));
        // A pass that differs from a failure in that axis alone shows that the axis matters.
        shared.retain(|&pair| {
            let axis = |pair: &str| pair.split('=').next().map(String::from);
            passes.iter().any(|pass| {
                let swap = |own| if axis(own) == axis(pair) { pair } else { own };
                let swapped = Vec::from_iter(pass.iter().copied().map(swap));
                swapped != *pass && failures.contains(&*swapped.join(","))
            })
        });
        shared
    }
}

impl Results {
    /// The failures and errors by cause, without the instances that were interrupted.
    pub fn causes(&self) -> Vec<CauseGroup<'_>> {
        let failures = self.records.iter().filter(|record| self.has_failed(record));
        CauseGroup::all(failures, &self.platform.survey)
    }
}
