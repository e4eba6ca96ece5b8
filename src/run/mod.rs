//! Outcomes to verdicts: workers, time limits, controls, repeats and mutation.

mod results;

pub use results::*;
