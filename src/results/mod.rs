//! What a run found: its records, the file `results.json`, and what can be done with several runs.
//!
//! `record` and `run` define the format. A field that an older release did not write has a default,
//! so that its files still open. Any other change needs a new version and a migration.
//! `target` says what a run tested, `comparison` what changed since another, and `conclusion`
//! whether it is green. `blame` finds the function behind a failure, and `cause` groups failures.

mod blame;
mod cause;
mod comparison;
mod conclusion;
mod error;
mod from_verdict;
mod functions;
mod id;
pub mod json;
mod known;
mod merge;
pub mod order;
mod record;
mod run;
pub mod secrets;
mod target;
#[cfg(test)]
mod tests;
pub mod text;

pub use crate::judge::{CaughtBy, ControlResult, Repeats, Status, TimelineStep};
pub use crate::spec::words::Backend;
pub use cause::{Cause, CauseGroup, MOST_IN_TITLE};
pub use comparison::{Change, Comparison, is_same_failure};
pub use conclusion::{Conclusion, Standing};
pub use error::ResultsError;
pub use functions::{FunctionSet, FunctionTally, case_id};
pub use id::Id;
pub use known::KnownFailures;
pub use merge::merge;
pub use order::{fingerprint, shuffle_key};
pub use record::{Earlier, Record};
pub use run::{
    BaselineChanges, CaseInfo, FunctionCounts, Platform, Results, Settings, Shard, Watched,
};
pub use target::{Layers, Target, contrast, layers};
