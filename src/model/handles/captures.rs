//! The captures that are open, and how far each stream has got in one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Graphs;
use crate::model::graph::{BuiltGraph, BuiltNode, Caller, NodeOperation};
use crate::model::step::{CaptureId, CurrentStep};
use crate::order::Stream;
use crate::plan::{CaptureTarget, ConditionId, ContextId, GraphId, NodeId, Op, StreamId};
use crate::spec::Diagnostic;
use crate::spec::words::{CaptureMode, CaptureStatus};

/// How far a stream or an event has got in a capture.
#[derive(Clone)]
pub struct CapturePoint {
    pub capture: CaptureId,
    /// The nodes that the next one follows.
    pub after: Vec<usize>,
}

/// A capture that has begun and not ended.
#[derive(Clone)]
pub struct OpenCapture {
    pub origin: Stream,
    pub caller: Caller,
    pub mode: CaptureMode,
    pub is_invalidated: bool,
    /// The conditions of `into`, and those made during the capture, with their defaults.
    pub conditions: Vec<(ConditionId, u32)>,
    /// The graph that it adds to.
    pub into: Option<GraphId>,
    /// What `into` held when the capture began.
    pub start: Arc<BuiltGraph>,
    /// The nodes of `into`, and then the captured ones.
    pub nodes: Vec<Arc<BuiltNode>>,
}

/// Every open capture, and the streams that are in one.
#[derive(Clone, Default)]
pub struct Captures {
    open: BTreeMap<CaptureId, OpenCapture>,
    streams: BTreeMap<Stream, CapturePoint>,
}

impl Captures {
    pub fn invalidate(&mut self, captures: &[CaptureId]) {
        for id in captures {
            if let Some(capture) = self.open.get_mut(id) {
                capture.is_invalidated = true;
            }
        }
    }

    pub fn adds_to(&self, graph: GraphId) -> bool {
        self.open.values().any(|open| open.into == Some(graph))
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn find(&self, id: CaptureId) -> Option<&OpenCapture> {
        self.open.get(&id)
    }

    pub fn get(&self, id: CaptureId) -> &OpenCapture {
        &self.open[&id]
    }

    /// The open captures of this step's process. No other matters to it.
    pub fn of_process(&self, at: CurrentStep) -> impl Iterator<Item = CaptureId> {
        let is_ours = move |id: &_| at.is_in_this_process(self.open[id].caller.context);
        self.open.keys().copied().filter(is_ours)
    }

    pub fn any_in_process(&self, at: CurrentStep) -> bool {
        self.of_process(at).next().is_some()
    }

    /// Each stream that is in a capture, with that capture.
    pub fn streams(&self) -> impl Iterator<Item = (Stream, CaptureId)> + Clone {
        self.streams.iter().map(|(&it, point)| (it, point.capture))
    }

    pub fn position(&self, at: CurrentStep, stream: StreamId) -> Option<&CapturePoint> {
        self.streams.get(&at.resolve(stream))
    }

    pub fn capture_of(&self, at: CurrentStep, stream: StreamId) -> Option<CaptureId> {
        self.position(at, stream).map(|position| position.capture)
    }

    pub fn is_capturing(&self, at: CurrentStep, stream: StreamId) -> bool {
        self.position(at, stream).is_some()
    }

    pub fn status(&self, at: CurrentStep, stream: StreamId) -> CaptureStatus {
        match self.capture_of(at, stream) {
            None => CaptureStatus::None,
            Some(id) if self.get(id).is_invalidated => CaptureStatus::Invalidated,
            Some(_) => CaptureStatus::Active,
        }
    }

    /// The index of the step that began the graph or the capture to which this step adds nodes.
    pub fn graph_being_built(&self, at: CurrentStep) -> usize {
        let Op::Enqueue { stream, .. } = at.step.op else {
            return at.step.index;
        };
        self.capture_of(at, stream).map_or(at.step.index, |id| id.0)
    }

    pub fn begin(
        &mut self,
        at: CurrentStep,
        graphs: &mut Graphs,
        stream: StreamId,
        mode: CaptureMode,
        target: Option<&CaptureTarget>,
    ) {
        if self.is_capturing(at, stream) {
            return;
        }
        let (origin, capture) = (at.resolve(stream), CaptureId(at.step.index));
        let into = target.map(|target| target.graph);
        let start = into.map(|id| graphs.begin_capture(id)).unwrap_or_default();
        let after = target.map_or(vec![], |target| start.indices(&target.after));
        at.spend(start.size, "edits of large graphs");
        let open = OpenCapture {
            origin,
            caller: at.caller(Some(stream)),
            mode,
            is_invalidated: false,
            conditions: start.conditions.clone(),
            into,
            nodes: start.nodes.clone(),
            start,
        };
        self.open.insert(capture, open);
        self.streams.insert(origin, CapturePoint { capture, after });
    }

    /// Ends the capture that began on this stream, if there is one. Returns its graph.
    pub fn end(&mut self, at: CurrentStep, stream: StreamId) -> Arc<BuiltGraph> {
        let began_here = |id: &CaptureId| self.get(*id).origin == at.resolve(stream);
        let id = self.capture_of(at, stream).filter(began_here);
        let Some(open) = id.and_then(|id| self.open.remove(&id)) else {
            return Arc::default();
        };
        self.streams.retain(|_, point| Some(point.capture) != id);
        let back_edges = open.start.back_edges.clone();
        Arc::new(BuiltGraph::new(open.nodes, open.conditions).with_back_edges(back_edges))
    }

    /// A stream that waits for an event which was recorded in an open capture joins that capture.
    pub fn join(&mut self, at: CurrentStep, stream: StreamId, recorded: &CapturePoint) {
        let open = self.find(recorded.capture);
        if open.is_some_and(|open| at.is_in_this_process(open.caller.context)) {
            let entry = self.streams.entry(at.resolve(stream));
            let position = entry.or_insert_with(|| recorded.clone());
            if position.capture == recorded.capture {
                position.after.extend(&recorded.after);
                position.after.sort_unstable();
                position.after.dedup();
            }
        }
    }

    /// Makes the stream's next node a root.
    pub fn forget_dependencies(&mut self, at: CurrentStep, stream: StreamId) {
        if let Some(position) = self.streams.get_mut(&at.resolve(stream)) {
            position.after.clear();
        }
    }

    /// Adds a node behind the stream's captured work.
    pub fn add(&mut self, at: CurrentStep, on: StreamId, id: Option<NodeId>, does: NodeOperation) {
        if let Some(position) = self.streams.get_mut(&at.resolve(on))
            && let Some(OpenCapture { nodes, .. }) = self.open.get_mut(&position.capture)
        {
            let after = std::mem::replace(&mut position.after, vec![nodes.len()]);
            nodes.push(Arc::new(BuiltNode {
                id,
                origin: at.step.origin.clone(),
                captured_on: Some((on, at.caller(Some(on)))),
                after,
                enabled: true,
                operation: does,
            }));
        }
    }

    pub fn add_condition(&mut self, at: CurrentStep, on: StreamId, condition: (ConditionId, u32)) {
        let id = self.capture_of(at, on);
        if let Some(capture) = id.and_then(|id| self.open.get_mut(&id)) {
            capture.conditions.push(condition);
        }
    }

    /// Changes a node wherever an open capture has it. Returns how many nodes it looked at.
    pub fn change_node(&mut self, id: NodeId, change: impl Fn(&mut BuiltNode)) -> u64 {
        let nodes = self.open.values_mut().flat_map(|open| &mut open.nodes);
        let found = nodes.filter(|node| node.id == Some(id));
        found.map(Arc::make_mut).for_each(change);
        self.open.values().map(|open| open.nodes.len() as u64).sum()
    }

    /// Destroying a context during one of its captures is undefined.
    pub fn check_context_has_none(&self, at: CurrentStep, context: ContextId) {
        let is_in_context = |(stream, _): &(Stream, _)| stream.context == at.context(context);
        if let Some((_, CaptureId(begin))) = self.streams().find(is_in_context) {
            let name = at.topology().describe(context);
            let begun = at.instance.steps[begin].origin.span;
            let message = format!("{name} is destroyed during a capture");
            let diagnostic = Diagnostic::new(at.span(), message)
                .related(begun, "the capture begins here")
                .help("end the capture first");
            at.misuse(Some(begin), diagnostic);
        }
    }
}
