//! Which CUDA functions a run's instances call, and how each function fared.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::record::Record;
use super::run::Results;
use crate::calls::only_refused;
use crate::catalogue::Function;
use crate::judge::{Gated, Status};
use crate::plan::{Point, Suite};
use crate::spec::words::VerdictKind;

/// The functions that one instance calls, by their place in the catalogue. Names would cost more to
/// send and to count than the rest of a passing record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionSet {
    called: Vec<usize>,
    /// The functions that it calls only to see them fail.
    refused: Vec<usize>,
}

impl FunctionSet {
    pub fn of(gated: &Gated) -> Self {
        let refused = gated.instance().map(only_refused).unwrap_or_default();
        Self {
            refused: Self::from(refused).called,
            ..gated.functions().into()
        }
    }

    /// Whether it allocates pinned memory, or registers any.
    pub fn locks_pages(&self) -> bool {
        let locks = |function: Function| {
            let locking = ["cuMemHostAlloc", "cuMemAllocHost", "cuMemHostRegister"];
            locking
                .iter()
                .any(|it| Function::reaches(function.name(), it))
        };
        self.called
            .iter()
            .filter_map(|&at| Function::all().nth(at))
            .any(locks)
    }
}

impl From<Vec<Function>> for FunctionSet {
    fn from(functions: Vec<Function>) -> Self {
        Self {
            called: functions.into_iter().map(Function::index).collect(),
            refused: vec![],
        }
    }
}

/// The axes of each case's passes, by the set of functions that they call. A case has few such sets.
#[derive(Default)]
pub struct FunctionTally(HashMap<(Point, FunctionSet), Vec<String>>);

impl FunctionTally {
    pub fn add(&mut self, point: Point, functions: FunctionSet, record: &Record) {
        let case = Point {
            combination: 0,
            ..point
        };
        let passes = self.0.entry((case, functions)).or_default();
        if record.verdict == VerdictKind::Passed {
            passes.push(Id::of(record).axes().into());
        }
    }

    /// Fills in the passes of each function, and the functions of each case.
    pub fn write_to(self, results: &mut Results, suite: &Suite) {
        let catalogue: Vec<&str> = Function::all().map(Function::name).collect();
        // Several signatures of one function share its name.
        let names = |indices: &[usize]| {
            BTreeSet::from_iter(indices.iter().filter_map(|&at| catalogue.get(at).copied()))
        };
        for ((point, set), passes) in self.0 {
            let (called, refused) = (names(&set.called), names(&set.refused));
            let case = results.cases.entry(case_id(suite, point)).or_default();
            for &name in &called {
                let counts = results.functions.entry(name.into()).or_default();
                counts.passed += passes.len() as u64;
                counts.refused += u64::from(refused.contains(name)) * passes.len() as u64;
                case.functions.insert(name.into());
            }
            if !passes.is_empty() && !called.is_empty() {
                let called = Vec::from_iter(called).join(" ");
                case.passes.entry(called).or_default().extend(passes);
            }
        }
    }
}

impl Results {
    /// Counts the failures and the skips that are blamed on each function.
    pub fn count_blame(&mut self) {
        for counts in self.functions.values_mut() {
            (counts.failed, counts.skipped) = (0, 0);
        }
        for record in &self.records {
            let Some(name) = record.function.as_deref() else {
                continue;
            };
            let counts = self.functions.entry(name.into()).or_default();
            match self.settings.status(record.verdict) {
                Status::Failure | Status::Error => counts.failed += 1,
                Status::Skipped => counts.skipped += 1,
                Status::Passed => {}
            }
        }
    }
}

/// What [`Record::case_id`] gives for the record of this instance.
pub fn case_id(suite: &Suite, point: Point) -> String {
    format!("{}::{}", suite.source(point).stem, suite.case(point).name)
}
