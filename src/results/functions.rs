//! Which CUDA functions a run's instances call, and how each function fared.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::run::Results;
use crate::catalogue::Function;
use crate::judge::Status;
use crate::plan::{Point, Suite};
use crate::spec::words::VerdictKind;

/// The functions that one instance calls, by their place in the catalogue. Names would cost more to
/// send and to count than the rest of a passing record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionSet(Vec<usize>);

impl From<Vec<Function>> for FunctionSet {
    fn from(functions: Vec<Function>) -> Self {
        Self(functions.into_iter().map(Function::index).collect())
    }
}

/// Counts the passes of each case by the set of functions that they call. A case has few such sets.
#[derive(Default)]
pub struct FunctionTally(HashMap<(Point, FunctionSet), u64>);

impl FunctionTally {
    pub fn add(&mut self, point: Point, functions: FunctionSet, record: &Record) {
        let case = Point {
            combination: 0,
            ..point
        };
        let passes = self.0.entry((case, functions)).or_default();
        *passes += u64::from(record.verdict == VerdictKind::Passed);
    }

    /// Fills in the functions of the run and of its cases. `results` must have its records.
    pub fn write_to(self, results: &mut Results, suite: &Suite) {
        let catalogue: Vec<&str> = Function::all().map(Function::name).collect();
        for ((point, FunctionSet(indices)), passes) in self.0 {
            // Several signatures of one function share its name.
            let names = BTreeSet::from_iter(indices.iter().filter_map(|&at| catalogue.get(at)));
            let case = results.cases.entry(case_id(suite, point)).or_default();
            for &name in names {
                results.functions.entry(name.into()).or_default().passed += passes;
                case.functions.insert(name.into());
            }
        }
        for record in &results.records {
            let Some(name) = record.function.as_deref() else {
                continue;
            };
            let counts = results.functions.entry(name.into()).or_default();
            match results.settings.status(record.verdict) {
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
