//! The holds that no step has released yet.

use std::sync::Arc;

use super::StepSettings;
use crate::order::Stream;
use crate::plan::HoldId;

#[derive(Default)]
pub struct OpenHolds {
    /// Oldest first, each with the name that the step gave its stream.
    open: Vec<(HoldId, Stream, Arc<str>)>,
    count: usize,
}

impl OpenHolds {
    pub fn add(&mut self, stream: Stream, name: Arc<str>, step: &StepSettings) -> HoldId {
        let hold = HoldId(self.count);
        self.count += 1;
        self.open
            .extend(step.may_succeed().then_some((hold, stream, name)));
        hold
    }

    /// Ends the oldest hold of the stream or, failing that, of one that had this name.
    pub fn release(&mut self, stream: Option<Stream>, name: &str) -> Option<(HoldId, Stream)> {
        let by_stream = self.open.iter().position(|hold| Some(hold.1) == stream);
        let by_name = || self.open.iter().position(|hold| *hold.2 == *name);
        let (hold, stream, _) = self.open.remove(by_stream.or_else(by_name)?);
        Some((hold, stream))
    }
}
