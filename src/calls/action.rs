//! What a step does: its CUDA calls, and the little that the host does between them.

use super::value::{Slot, Value};
use crate::catalogue::{Constant, Function};
use crate::plan::{
    Answer, BufferId, Data, Expected, Extras, GraphId, HoldId, NodeId, Region, StreamId, Term,
    ValueCheck,
};
use crate::spec::words::{ElementType, MemoryFlag};
use crate::spec::{ErrorCode, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct CudaCall {
    pub function: Function,
    /// An argument for each parameter that the function has in the instance's version of CUDA.
    pub arguments: Vec<Value>,
}

/// One part of a step. The first call that fails ends the step, and gives it its result.
#[derive(Clone, Debug)]
pub enum Action {
    Call(CudaCall, Handling),
    /// Gives an expectation its answer.
    Read(Reading),
    /// The actions up to the next `Node` are those of the graph node that is written here.
    Node(Span),
    /// The graph is this one, which a node owns, so teardown must not destroy it.
    Borrow(GraphId, Value),
    /// The handle is gone, so teardown must leave it alone.
    Forget(Slot),

    /// Allocates whole pages of the C heap.
    AllocatePageable {
        buffer: BufferId,
        into: Slot,
        size: u64,
    },
    FreePageable(BufferId, Slot),
    /// Puts the buffer's start at the next multiple of this, from its [`Slot::Base`].
    Align(BufferId, u64),
    /// The harness writes these bytes, or with none, its poison.
    Fill(Region, Option<Data>),
    Release(HoldId),
    /// Fills the region's [`Slot::DeviceAddress`].
    FindDeviceAddress(Region),
    /// Fills the node's slot with the node that the stream's capture has just gained, if any.
    FindCapturedNode(NodeId, StreamId),
    /// Fills [`Slot::HostWrite`] with the job of writing these bytes.
    PrepareHostWrite(Region, Data),
    /// Makes an empty file, and fills [`Slot::File`].
    PrepareFile,
    /// Makes an empty list, and fills [`Slot::Processors`].
    PrepareProcessors,
}

/// What becomes of a call's result.
#[derive(Clone, Debug, PartialEq)]
pub enum Handling {
    /// An error is the step's result.
    Check,
    /// Likewise, for a `call` step that does more than pass its arguments.
    With(Box<Extras<Value>>),
    /// The call adds this node, and must fail in one of these ways. The step then goes on.
    MustFail(NodeId, Vec<ErrorCode>),
    /// The call is repeated for as long as it returns `not_ready`.
    Poll,
    /// Success and `not_ready` are the answers `true` and `false`.
    Readiness,
    /// The result itself is the answer.
    LastError,
    /// The harness makes the call for its own needs, so an error is not the step's.
    Harness,
}

/// How an answer follows from what the calls before it left in slots.
#[derive(Clone, Debug)]
pub enum Reading {
    Number(Slot),
    /// The answer is in nanoseconds.
    Milliseconds(Slot),
    /// The flags whose bits are set.
    Flags(Slot, Vec<(Constant, MemoryFlag)>),
    /// The meaning of the first test that holds.
    OneOf(Vec<(Test, Meaning)>),
    Saved(Box<ValueCheck<Value>>),
    Addresses(Vec<Region>),
    /// The text that CUDA wrote to [`Slot::File`].
    File,
    AddressSpaceGrowth,
    Contents {
        region: Region,
        equals: Expected,
        element: ElementType,
        tolerance: Option<f64>,
    },
}

#[derive(Clone, Debug)]
pub struct Test {
    pub slot: Slot,
    pub relation: Relation,
    pub value: Value,
}

impl Test {
    pub fn new(slot: Slot, relation: Relation, value: impl Into<Value>) -> Self {
        Self {
            slot,
            relation,
            value: value.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equals,
    Differs,
    HasBits,
    LacksBits,
    /// The list at [`Slot::Processors`] has the value.
    Lists,
    Omits,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Is(Answer),
    /// The location of the NUMA node whose number is in this slot.
    NumaNode(Slot),
}

impl Action {
    /// Shows `visit` every value that a call or a check of saved values takes.
    pub fn walk(&self, visit: &mut impl FnMut(&Value)) {
        let terms = match self {
            Self::Call(_, Handling::With(extras)) => extras
                .computed
                .iter()
                .flat_map(|(_, it)| it.leaves())
                .collect(),
            Self::Read(Reading::Saved(check)) => check.leaves(),
            _ => vec![],
        };
        terms
            .into_iter()
            .filter_map(Term::scalar)
            .for_each(|value| value.walk(visit));
        if let Self::Call(call, _) = self {
            call.arguments.iter().for_each(|value| value.walk(visit));
        }
    }

    /// The call, if this is one that the step itself makes.
    pub fn step_call(&self) -> Option<&CudaCall> {
        match self {
            Self::Call(call, handling) if *handling != Handling::Harness => Some(call),
            _ => None,
        }
    }
}
