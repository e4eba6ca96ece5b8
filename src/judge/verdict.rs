//! What judging an instance comes to.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::spec::words::{VerdictKind, keywords};

keywords! {
    /// The JUnit element that a verdict becomes.
    Status { Passed = "passed", Failure = "failure", Error = "error", Skipped = "skipped" }
}

impl Status {
    pub fn of(verdict: VerdictKind) -> Self {
        use VerdictKind::*;
        match verdict {
            Passed => Self::Passed,
            Mismatch | CudaError | Race | Unguaranteed | Deadlock | Toothless | UnexpectedPass
            | Flaky => Self::Failure,
            Spec | Crash | Timeout | Interrupted => Self::Error,
            Unsupported | Missing | Unmodelled | Inconclusive | Xfail => Self::Skipped,
        }
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Failure | Self::Error)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// `None` if the instance passed.
    pub finding: Option<Finding>,
    /// Something that weakens the verdict without changing it.
    pub caveat: Option<String>,
    /// How many steps the instance has. It is 0 if it could not be planned.
    pub steps: usize,
    /// The instance's `page_size` was emulated on a GPU.
    pub emulated: bool,
    pub controls: Vec<ControlResult>,
    /// The tally of the runs, under `--repeat`.
    pub repeats: Option<Repeats>,
    /// For a race, the steps around it in program order.
    pub timeline: Vec<TimelineStep>,
    pub time: Duration,
}

impl Verdict {
    pub fn kind(&self) -> VerdictKind {
        let finding = self.finding.as_ref();
        finding.map_or(VerdictKind::Passed, |finding| finding.kind)
    }
}

impl From<Finding> for Verdict {
    fn from(finding: Finding) -> Self {
        Self {
            finding: Some(finding),
            ..Self::default()
        }
    }
}

keywords! {
    /// What made a control fail.
    CaughtBy {
        Gpu = "gpu",
        /// On the model backend, or because the control is not safe to run on a GPU.
        Model = "model",
        Nothing = "nothing",
    }
}

// The types below are stored in `results.json` as they are.

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ControlResult {
    pub name: String,
    pub caught_by: CaughtBy,
    /// How it failed, or `passed` if it did not.
    pub verdict: VerdictKind,
    pub message: String,
    /// How many times it ran on the GPU. All runs but the first are perturbed.
    pub attempts: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeats {
    pub runs: u32,
    pub failures: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineStep {
    /// `host`, or a stream's name.
    pub lane: String,
    pub line: u32,
    /// The step as written.
    pub text: String,
    /// The step is one of the two accesses that race.
    pub racing: bool,
}
