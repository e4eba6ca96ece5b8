//! An instance to an [`Outcome`]: the one interpreter, and the [`Device`] that it drives.

mod comparison;
mod device;
mod interpreter;
mod mismatch;
mod page_emulation;
mod perturbation;

pub use comparison::Comparison;
pub use device::{Device, Hazard, HazardKind, Refusal, Reply, Teardown};
pub use interpreter::{Outcome, Until, run};
pub use page_emulation::LargePages;
pub use perturbation::{Perturbation, Perturbed};
