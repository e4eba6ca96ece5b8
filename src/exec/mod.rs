//! An instance to an [`Outcome`]: the one interpreter, and the [`Device`] that it drives.

mod comparison;
mod device;
mod interpreter;
mod mismatch;

pub use comparison::Comparison;
pub use device::{Device, Hazard, HazardKind, Refusal, Reply, Teardown};
pub use interpreter::{Failure, Outcome, Until, run};
