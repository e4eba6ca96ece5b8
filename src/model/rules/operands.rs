//! What a step hands to CUDA.

use crate::model::bytes::footprint;
use crate::model::handles::Graphs;
use crate::model::step::CurrentStep;
use crate::plan::{
    BufferId, ContextId, EventId, ExecId, Expected, GraphId, Handle, Op, Query, RawArgument, Step,
    SyncTarget, Update, Work,
};

#[derive(Default)]
pub struct Operands {
    pub buffers: Vec<BufferId>,
    /// Events whose record the call waits for or asks about.
    pub awaited: Vec<EventId>,
    /// Events that its work or its nodes name.
    pub events: Vec<EventId>,
    /// Graphs whose nodes the call reads.
    pub graphs: Vec<GraphId>,
    /// A graph that it only counts or edits.
    edited: Option<GraphId>,
    /// An executable whose nodes the call reads.
    pub exec: Option<ExecId>,
    /// A graph or an executable that it only updates, queries or destroys.
    pub target: Option<Handle>,
}

impl Operands {
    pub fn named_graphs(self) -> impl Iterator<Item = GraphId> {
        self.graphs.into_iter().chain(self.edited)
    }

    pub fn of(step: &Step) -> Self {
        let mut all = Self::default();
        match step.op {
            Op::Register { region, .. }
            | Op::Unregister(region)
            | Op::Write { to: region, .. }
            | Op::Advise { region, .. }
            | Op::Map { region, .. }
            | Op::SetAccess { region, .. }
            | Op::Unmap(region) => all.buffers.push(region.buffer),
            Op::Blocking(ref work) | Op::Enqueue { ref work, .. } => {
                if let Work::Wait { event, .. } = *work {
                    all.awaited.push(event);
                }
                all.add_work(work);
            }
            Op::Sync(SyncTarget::Event(id)) | Op::Poll(SyncTarget::Event(id)) => {
                all.awaited.push(id)
            }
            Op::Edit { graph, .. } => all.edited = Some(graph),
            Op::CloneGraph { of: id, .. } | Op::Instantiate { graph: id, .. } => {
                all.graphs.push(id)
            }
            Op::Destroy(exec @ Handle::Exec(_)) => all.target = Some(exec),
            // The ops of a `call` are checked as steps of their own.
            Op::Raw(ref call) if call.ops.is_empty() => call.walk(&mut |it| all.add_argument(it)),
            Op::Update(ref update) => all.add_update(update),
            Op::Expect { ref query, .. } => all.add_query(query),
            _ => {}
        }
        for node in step.nodes().into_iter().rev() {
            all.add_work(&node.work);
        }
        all
    }

    fn add_argument(&mut self, argument: &RawArgument) {
        match *argument {
            RawArgument::Address(region) => self.buffers.push(region.buffer),
            RawArgument::Event(event) => self.events.push(event),
            RawArgument::Graph(graph) => self.graphs.push(graph),
            RawArgument::Exec(exec) => self.exec = Some(exec),
            _ => {}
        }
    }

    fn add_update(&mut self, update: &Update) {
        match update {
            Update::ExecNode { to, .. } | Update::GraphNode { to, .. } => self.add_work(to),
            Update::Whole { graph, .. } => self.graphs.push(*graph),
            Update::Enable { .. } => {}
        }
        self.target = Some(match *update {
            Update::GraphNode { graph, .. } => Handle::Graph(graph),
            Update::ExecNode { exec, .. }
            | Update::Enable { exec, .. }
            | Update::Whole { exec, .. } => Handle::Exec(exec),
        });
    }

    fn add_query(&mut self, query: &Query) {
        match query {
            Query::Contents { region, equals, .. } => {
                self.buffers.push(region.buffer);
                if let Expected::Buffer(other) = equals {
                    self.buffers.push(other.buffer);
                }
            }
            Query::PointerKind(region)
            | Query::HostFlags(region)
            | Query::Access(region)
            | Query::Range { region, .. } => self.buffers.push(region.buffer),
            Query::EventDone(event) => self.awaited.push(*event),
            Query::Elapsed { start, end } => self.awaited.extend([start, end]),
            Query::GraphDot(graph) => self.graphs.push(*graph),
            Query::GraphNodes(id) | Query::GraphEdges(id) | Query::GraphRoots(id) => {
                self.edited = Some(*id)
            }
            Query::NodeEnabled { exec, .. } => self.target = Some(Handle::Exec(*exec)),
            _ => {}
        }
    }

    fn add_work(&mut self, work: &Work) {
        footprint(work).for_each(|(area, _)| self.buffers.push(area.buffer));
        match *work {
            Work::LaunchGraph(exec) | Work::UploadGraph(exec) => self.exec = Some(exec),
            Work::Child { graph, .. } => self.graphs.push(graph),
            Work::Record { event, .. } | Work::Wait { event, .. } => self.events.push(event),
            _ => {}
        }
    }

    /// The contexts of the executable and of the graphs that this step names.
    pub fn contexts(&self, at: CurrentStep, graphs: &Graphs) -> Vec<ContextId> {
        let read = self.graphs.iter().copied().map(Handle::Graph);
        let mut contexts = vec![];
        for handle in read.chain(self.exec.map(Handle::Exec)).chain(self.target) {
            if let Some(graph) = graphs.of(handle).filter(|_| !at.topology().is_single()) {
                contexts.extend(&graph.summary().contexts);
                if let Handle::Exec(id) = handle {
                    contexts.push(graphs.exec(id).context);
                }
            }
        }
        contexts
    }
}
