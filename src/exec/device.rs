//! What the interpreter needs from CUDA, or from a stand-in for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::calls::{Culprit, Function, LoweredInstance};
use crate::plan::{Answer, Export, Instance, NodeId, Op, ProcessId, Query, Step};
use crate::spec::{Diagnostic, ErrorCode, Span};

/// Runs one instance at a time: `begin`, any number of its steps, then `end`.
pub trait Device {
    /// Gives the calls of the instance that `begin` gets next, to spare the device making them.
    fn offer(&mut self, _lowered: Arc<LoweredInstance>) {}

    /// Prepares everything that must not happen between steps, such as loading kernels. After a
    /// refusal, `end` is not called.
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal>;

    /// Sets up what [`crate::plan::Op::Disturb`] needs, before `begin`. Doing that between steps
    /// could wait for the case's work, and so hide the race that the disturbance is meant to show.
    fn prepare_to_disturb(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply;

    /// Runs the rounds of a [`crate::plan::Together`] at once, and gives the replies of each. A
    /// round may end after its first reply that [`super::is_wanted`] refuses.
    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>>;

    /// Releases whatever the steps left behind, however far they got.
    fn end(&mut self, instance: &Instance) -> Teardown;

    /// Whether it runs one stream's work at a time. Finding that it does takes a second, and must
    /// happen between instances.
    fn is_serial(&mut self) -> bool {
        false
    }

    /// A GPU takes only the steps of one process, and has this. The model takes them all.
    fn sharing(&mut self) -> Option<&mut dyn Sharing> {
        None
    }
}

/// What a device must do to be one of an instance's several processes.
pub trait Sharing {
    /// Says which process it is, before `begin`. It is the main one unless it is told otherwise.
    fn play(&mut self, process: ProcessId);

    /// The handle that an export gave.
    fn ticket(&mut self, export: Export) -> Vec<u64>;

    /// Takes a handle from another process. If it is a descriptor, `end` closes it.
    fn keep_ticket(&mut self, export: Export, words: &[u64]);

    /// The first half of `end`: lets all work finish, and closes what was imported.
    fn wind_down(&mut self, instance: &Instance);
}

/// Why an instance cannot start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// A library is not installed; the text says how to install it.
    Missing(String),
    Unsupported(String),
    /// The library lacks a function that the instance needs, or does not support it.
    Absent {
        function: Function,
        reason: String,
    },
    /// One of the spec's own kernels does not compile, or does not take the arguments given.
    Spec(Box<Diagnostic>),
    /// The instance could prove nothing here, as with a hold while launches block.
    Inconclusive(String),
    /// A call that the harness needs for the instance failed.
    Harness(Box<FailedCall>),
    /// Something other than CUDA failed, and the process is of no further use.
    Broken(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Answer(Answer),
    Error(ErrorCode),
    /// A failure that the step does not accept, from a device that knows which call it was.
    Failed(Box<FailedCall>),
    /// Adding this node gave a result, perhaps success, that its `error` does not accept.
    WrongNodeResult(NodeId, ErrorCode),
    /// The model cannot know the result, for this reason.
    Unmodelled(String),
    /// The model found a hazard in this expectation, so there is no answer to judge.
    Undefined,
    /// The run has stopped proving anything, such as when a hold gave up.
    Inconclusive(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedCall {
    pub culprit: Culprit,
    pub error: CallError,
    /// The call with its arguments.
    pub text: String,
    /// The graph node that the call was to add.
    pub node: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum CallError {
    #[error("failed with `{0}`")]
    Returned(ErrorCode),
    /// The call left this out parameter untouched.
    #[error("returned without writing `{0}`")]
    Unwritten(String),
    /// The function did so when the harness tried it, so the call was not made.
    #[error("moves the wrong bytes")]
    WrongBytes,
    /// What an earlier call saved gives no argument or no address for this one.
    #[error("could not be called: {0}")]
    NotCalled(String),
}

impl FailedCall {
    /// The error that the call returned, if that is how it failed.
    pub fn code(&self) -> Option<ErrorCode> {
        match self.error {
            CallError::Returned(code) => Some(code),
            CallError::Unwritten(_) | CallError::WrongBytes | CallError::NotCalled(_) => None,
        }
    }

    pub fn returned(&self, code: ErrorCode) -> bool {
        self.code() == Some(code)
    }

    /// Whether the step has the result that it wants. A kernel's fault may first show when the
    /// harness reads a buffer for an expectation.
    pub fn is_accepted_by(&self, step: &Step) -> bool {
        let reads = matches!(
            step.op,
            Op::Expect {
                query: Query::Contents { .. },
                ..
            }
        );
        self.code().is_some_and(|code| {
            step.accepts(code) && (!self.culprit.by_harness || reads && code.ends_the_context())
        })
    }
}

/// Only `not_supported` from a call of the harness makes a skip.
impl From<Box<FailedCall>> for Refusal {
    fn from(failed: Box<FailedCall>) -> Self {
        if !failed.returned(ErrorCode::NOT_SUPPORTED) {
            return Self::Harness(failed);
        }
        let function = failed.culprit.function;
        let reason = format!("the harness needs `{function}`, which the driver does not support");
        Self::Absent { function, reason }
    }
}

impl std::fmt::Display for FailedCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.culprit.by_harness {
            f.write_str("the harness's own call to ")?;
        }
        write!(f, "`{}` {}", self.culprit.function, self.error)
    }
}

impl Reply {
    pub const DONE: Self = Self::Answer(Answer::Done);
}

#[derive(Clone, Debug, Default)]
pub struct Teardown {
    /// The first hazard that the model found and, if there is one, the first dangerous one.
    pub hazards: Vec<Hazard>,
    /// Why the run proves nothing, if that came out only now.
    pub inconclusive: Option<String>,
    /// An error that outlasts the instance, such as a kernel's fault. The process is then of no
    /// further use.
    pub sticky: Option<ErrorCode>,
    /// The first call of the teardown that failed and should not have.
    pub failed: Option<Box<FailedCall>>,
    /// Teardown cannot release what was made, as when the instance stopped between two `call`
    /// steps. The process must run nothing more.
    pub has_leaked: bool,
    /// What a reader should know about this run, even if it passed.
    pub caveat: Option<String>,
    /// A buffer that an expectation found wrong was right once all work had finished.
    pub bytes_came_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HazardKind {
    Race,
    Unguaranteed,
    /// A wait or a loop without end.
    Deadlock,
    /// Certain use of something that is gone or is not mapped, which planning could not see. It is
    /// a `spec` error.
    Misuse,
}

/// Something that CUDA does not promise.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub kind: HazardKind,
    /// The instance may touch freed or unmapped memory, deadlock or loop without end, so it must
    /// never reach a GPU.
    pub dangerous: bool,
    /// The index of the step that runs into it; for a graph's node, of the launch.
    pub step: usize,
    /// The index of the other step involved. Slowing its work down makes the hazard show.
    pub earlier: Option<usize>,
    pub diagnostic: Diagnostic,
}
