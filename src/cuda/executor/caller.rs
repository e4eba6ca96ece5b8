//! Who makes a call, how its failure is reported, and who is told of it.

use std::sync::OnceLock;

use crate::calls::{CudaCall, Culprit};
use crate::exec::{CallError, FailedCall, Observer};
use crate::plan::Instance;
use crate::spec::ErrorCode;

pub type Status<T = ()> = Result<T, Box<FailedCall>>;

/// Turns `not_supported` into `None`, for a caller that can do without the function.
pub fn if_supported<T>(result: Status<T>) -> Status<Option<T>> {
    match result {
        Err(failed) if failed.returned(ErrorCode::NOT_SUPPORTED) => Ok(None),
        result => result.map(Some),
    }
}

static OBSERVER: OnceLock<&dyn Observer> = OnceLock::new();

/// From now on, the observer hears of every CUDA call that this process makes.
pub fn observe(observer: &'static dyn Observer) {
    OBSERVER.get_or_init(|| observer);
}

/// Makes the line only if the observer wants one for each call.
pub(super) fn trace(line: impl FnOnce() -> String) {
    if let Some(observer) = OBSERVER.get().filter(|it| it.is_tracing()) {
        observer.trace(&line());
    }
}

/// Who makes a call.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    /// The instance gives the call's slots their names.
    pub instance: Option<&'a Instance>,
    pub is_harness: bool,
}

impl<'a> Caller<'a> {
    pub const HARNESS: Self = Self {
        instance: None,
        is_harness: true,
    };

    pub fn step_of(instance: &'a Instance) -> Self {
        Self {
            instance: Some(instance),
            is_harness: false,
        }
    }

    fn culprit(self, call: &CudaCall) -> Culprit {
        Culprit {
            function: call.function,
            by_harness: self.is_harness,
        }
    }

    /// Traces the call, does `make`, and meanwhile lets the observer know that it has not returned.
    pub(super) fn observed<T>(self, call: &CudaCall, make: impl FnOnce() -> T) -> T {
        trace(|| call.trace_line(self.instance, self.is_harness));
        let observer = OBSERVER.get();
        observer.inspect(|observer| observer.calling(Some(self.culprit(call))));
        let result = make();
        observer.inspect(|observer| observer.calling(None));
        result
    }

    pub fn failure(self, call: &CudaCall, error: CallError) -> Box<FailedCall> {
        Box::new(FailedCall {
            culprit: self.culprit(call),
            error,
            text: call.describe(self.instance),
            node: None,
        })
    }
}
