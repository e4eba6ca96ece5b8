//! Gives an instance its verdict.
//!
//! `gate` plans the instance and checks it on the model. `decision` then chooses what to run on the
//! [`hardware::Hardware`], with the help of `repeats`, `controls` and `xfail`. `outcome` turns each
//! run into a `finding`. Nothing here knows which process makes a run, or how a verdict is stored.

mod bisect;
mod controls;
mod decision;
pub mod finding;
mod gate;
pub mod hardware;
mod hash;
mod mutate;
mod options;
mod outcome;
mod page_sizes;
mod repeats;
#[cfg(test)]
pub mod tests;
mod timed;
mod timeline;
mod trials;
mod verdict;
mod xfail;

pub use bisect::fewest;
pub use gate::{Gated, SafeInstance};
pub use hash::hash;
pub use mutate::{Mutation, mutate};
pub use options::{Judge, JudgeOptions};
pub use page_sizes::PageSizes;
pub use timed::{RunWatcher, Unwatched, too_slow};
pub use verdict::{CaughtBy, ControlResult, Repeats, Status, TimelineStep, Verdict};
