//! What the interpreter needs from CUDA, or from a stand-in for it.

use crate::plan::{Answer, Instance, Step};
use crate::spec::{Diagnostic, ErrorCode};

/// Runs one instance at a time: `begin`, any number of its steps, then `end`.
pub trait Device {
    /// Prepares everything that must not happen between steps, such as loading kernels. A refusal needs no `end`.
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal>;

    /// Sets up, before `begin`, what [`crate::plan::Call::Disturb`] needs. Between steps that could wait for the case's
    /// work, and so hide the very race that the disturbance is for.
    fn prepare_to_disturb(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    fn call(&mut self, instance: &Instance, step: &Step) -> Reply;

    /// Releases whatever the steps left behind, however far they got.
    fn end(&mut self, instance: &Instance) -> Teardown;
}

/// Why an instance cannot start.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// A library is not installed; the text says how to install it.
    Missing(String),
    Unsupported(String),
    /// One of the spec's own kernels does not compile, or does not take the arguments given.
    Spec(Box<Diagnostic>),
    /// It could prove nothing here, such as a hold while launches block.
    Inconclusive(String),
    /// The harness's own calls fail; the process is of no further use.
    Broken(String),
}

#[derive(Clone, Debug)]
pub enum Reply {
    Answer(Answer),
    Error(ErrorCode),
    /// The model cannot know the result, for this reason.
    Unmodelled(String),
    /// The model found a hazard in this expectation, so there is no answer to judge.
    Undefined,
    /// The run has stopped proving anything, such as when a hold gave up.
    Inconclusive(String),
}

impl Reply {
    pub const DONE: Self = Self::Answer(Answer::Done);
}

#[derive(Clone, Debug, Default)]
pub struct Teardown {
    /// What the model found, in the order of finding: the first hazard and, if there is one, the first dangerous one.
    pub hazards: Vec<Hazard>,
    /// Why the run proves nothing, if that came out only now.
    pub inconclusive: Option<String>,
    /// An error that outlasts the instance, such as a kernel's fault. The process is of no further use.
    pub sticky: Option<ErrorCode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HazardKind {
    Race,
    Unguaranteed,
    /// Also a loop without end.
    Deadlock,
    /// Certain use of something that is gone, or is not mapped, which planning could not see: a `spec` error.
    Misuse,
}

/// Something that CUDA does not promise.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub kind: HazardKind,
    /// It may touch freed or unmapped memory, deadlock or loop without end, so it must never reach a GPU.
    pub dangerous: bool,
    /// The index of the step that runs into it; for a graph's node, of the launch.
    pub step: usize,
    /// The index of the other step involved. Slowing its work down makes the hazard show.
    pub earlier: Option<usize>,
    pub diagnostic: Diagnostic,
}
