//! A node of a graph: what it does, and what it refers to.

use std::sync::Arc;

use super::BuiltGraph;
use crate::plan::{BufferId, ContextId, EventId, NodeId, Origin, PoolId, StreamId, ThreadId, Work};

/// The thread that makes a call, and the context that the call acts in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    pub thread: ThreadId,
    pub context: ContextId,
}

impl From<ContextId> for Caller {
    fn from(context: ContextId) -> Self {
        let thread = ThreadId::MAIN;
        Self { thread, context }
    }
}

/// A node of a graph.
#[derive(Clone, Debug)]
pub struct BuiltNode {
    pub id: Option<NodeId>,
    pub origin: Origin,
    pub captured_on: Option<(StreamId, Caller)>,
    /// Indices of earlier nodes of the same graph.
    pub after: Vec<usize>,
    pub enabled: bool,
    pub operation: NodeOperation,
}

/// What a node does, with what CUDA resolved when the node was made.
#[derive(Clone, Debug)]
pub struct NodeOperation {
    pub work: Work,
    /// The child, or the bodies of a conditional node.
    pub graphs: Vec<Arc<BuiltGraph>>,
    pub needs: Vec<Resource>,
    /// Where the node was made, and where it was last changed. It may run in either, whichever
    /// stream launches it.
    pub contexts: [ContextId; 2],
    /// The node copies an array or unregistered pageable memory, which a conditional body cannot.
    pub is_indirect_copy: bool,
    /// The node is a copy that leaves its direction to CUDA.
    pub is_unified_copy: bool,
    /// An update moved that unified copy to pageable memory. The driver accepts that and
    /// then lets the device use the address, which faults.
    pub is_moved_to_pageable: bool,
}

/// Something that a node or an export refers to, and does not keep alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Context(ContextId),
    Pool(PoolId),
    Event(EventId),
    Buffer(BufferId),
    /// A registration of part of this buffer, named by the index of the step that made it.
    Registration(BufferId, usize),
    /// A mapping into this buffer, named in the same way.
    Mapping(BufferId, usize),
}

/// What CUDA takes a node for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeType {
    Kernel,
    Copy,
    Memset,
    Host,
    Record,
    Wait,
    Alloc,
    Free,
    Empty,
    Child,
    Conditional,
    Other,
}

impl NodeType {
    pub fn of(work: &Work) -> Self {
        match work {
            Work::Kernel(_) | Work::Delay { .. } | Work::Hold(_) => Self::Kernel,
            Work::Copy { .. } | Work::CopyBox(_) => Self::Copy,
            Work::Memset(_) => Self::Memset,
            Work::Callback { .. } => Self::Host,
            Work::Record { .. } => Self::Record,
            Work::Wait { .. } => Self::Wait,
            Work::Alloc(_) => Self::Alloc,
            Work::Free(_) => Self::Free,
            Work::Empty => Self::Empty,
            Work::Child { .. } | Work::LaunchGraph(_) => Self::Child,
            Work::Conditional { .. } => Self::Conditional,
            _ => Self::Other,
        }
    }

    pub fn may_be_in_a_body(self) -> bool {
        use NodeType::{Child, Conditional, Copy, Empty, Kernel, Memset};
        matches!(self, Kernel | Copy | Memset | Empty | Child | Conditional)
    }
}

impl NodeOperation {
    /// The operation as it is when it takes the place of `old`.
    pub fn in_place_of(&self, old: &Self) -> Self {
        let mut operation = self.clone();
        operation.contexts[0] = old.contexts[0];
        operation
    }
}

impl BuiltNode {
    pub fn node_type(&self) -> NodeType {
        NodeType::of(&self.operation.work)
    }

    pub fn holds_graphs(&self) -> bool {
        matches!(self.node_type(), NodeType::Child | NodeType::Conditional)
    }

    pub fn child(&self) -> Option<&BuiltGraph> {
        (self.node_type() == NodeType::Child).then(|| &*self.operation.graphs[0])
    }

    /// The node's own work, without its children or bodies.
    pub fn work(&self) -> &Work {
        match self.enabled && !self.holds_graphs() {
            true => &self.operation.work,
            false => &Work::Empty,
        }
    }
}
