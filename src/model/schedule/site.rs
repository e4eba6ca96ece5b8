//! Where work and its accesses come from.

use std::sync::Arc;

use super::TaskId;
use crate::model::bytes::{range_of, region_of};
use crate::model::graph::{BuiltNode, Caller};
use crate::order::{Access, AccessKind, SourceRead, Stamp};
use crate::plan::{BufferId, ContextId, Region, StreamId};
use crate::spec::Span;

/// The step or node that a piece of work comes from, and the thread and stream that it is on.
#[derive(Clone, Debug)]
pub struct Site {
    /// The index of the step. For a graph's node, that is the launch.
    pub step: usize,
    pub step_span: Span,
    /// The caller's context is the stream's, or for the host the step's.
    pub caller: Caller,
    /// The stream as the step names it, or `None` for the host.
    pub stream: Option<StreamId>,
    /// The work is that of a synchronous copy or memset.
    pub is_synchronous: bool,
    pub source_read: SourceRead,
    pub node: Option<Arc<BuiltNode>>,
}

impl Site {
    /// The contexts that the work may run in. Only a node can have two.
    pub fn runs_in(&self) -> [ContextId; 2] {
        let node = self.node.as_ref().filter(|node| !node.holds_graphs());
        node.map_or([self.caller.context; 2], |node| node.operation.contexts)
    }

    pub fn span(&self) -> Span {
        self.node
            .as_ref()
            .map_or(self.step_span, |it| it.origin.span)
    }

    /// The site of a node of the launch that is made here.
    pub fn of_node(&self, node: &Arc<BuiltNode>) -> Self {
        let node = Some(node.clone());
        Self { node, ..*self }
    }
}

/// What makes an access: a piece of work that is running now, or the host.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub site: &'a Site,
    pub stamp: &'a Stamp,
    /// Absent for the host, and for a node in a conditional's body.
    pub task: Option<TaskId>,
    /// Tasks that ended before it began.
    pub after: &'a [TaskId],
}

impl Actor<'_> {
    pub fn access(&self, region: Region, kind: AccessKind) -> MemoryAccess {
        let [made_in, changed_in] = self.site.runs_in().map(|context| context.0 as u64);
        Access {
            site: self.site.clone(),
            kind,
            allocation: region.buffer.0 as u64,
            range: range_of(region),
            end: self.stamp.epoch,
            is_copy: false,
            accessor: made_in << 32 | changed_in,
        }
    }
}

/// One use of a buffer. Its allocation is the buffer's id.
pub type MemoryAccess = Access<Site>;

impl MemoryAccess {
    pub fn region(&self) -> Region {
        region_of(BufferId(self.allocation as usize), self.range.clone())
    }

    /// Whether the access can begin with its call, so that only a wait by the host can order it.
    pub fn starts_with_call(&self) -> bool {
        self.site.stream.is_none()
            || (self.kind == AccessKind::Read && self.site.source_read != SourceRead::InOrder)
    }
}
