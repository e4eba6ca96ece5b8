//! The extra work of `--perturb`, and of a control's aimed delay.

use super::run::Run;
use crate::calls::{BuiltIn, KernelRef, Value};
use crate::plan::{Disturbance, Step};

impl Run<'_> {
    /// A disturbance that fails is left out. If the cause matters to the case, the step's own call
    /// fails too.
    pub(super) fn disturb(&mut self, step: &Step, disturbance: Disturbance) {
        match disturbance {
            Disturbance::Delay {
                stream,
                nanoseconds,
            } => {
                let kernel = self.kernel_in(step.context, KernelRef::BuiltIn(BuiltIn::Delay));
                let (Some(kernel), Ok(())) = (kernel, self.enter(step.context)) else {
                    return;
                };
                let handle = self.explicit_stream(stream);
                // In a capture the delay would become a node.
                if self.harness.settle().is_ok() && handle != 0 && !self.may_be_capturing(stream) {
                    // SAFETY: the stream is planned, and the kernel takes only a time.
                    _ = unsafe {
                        self.harness
                            .launch(kernel, &[nanoseconds], &Value::Address(handle))
                    };
                }
            }
            Disturbance::CopyLoad { upload, bytes } => {
                let Some(load) = self.load else { return };
                _ = self.harness.settle();
                _ = self
                    .harness
                    .relaxed(|harness| load.start(&harness.driver, upload, bytes));
            }
        }
    }
}
