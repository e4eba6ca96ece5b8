//! The graphs and executables of an instance. A graph is shared until something changes it, so
//! launches that are already made keep the graph that they had.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::graph::{BuiltGraph, rewired, updated_graph};
use crate::model::step::{CaptureId, CurrentStep};
use crate::plan::{
    ConditionId, ContextId, ExecId, GraphEdit, GraphId, Handle, Instance, NodeId, Update,
};
use crate::spec::words::UpdateResult;

/// The effort of each node when a graph is rebuilt with other edges.
const REWIRING_EFFORT: u64 = 64;

/// An executable graph.
#[derive(Clone, Default)]
pub struct Executable {
    pub graph: Arc<BuiltGraph>,
    pub source: Option<GraphId>,
    /// Where it was instantiated.
    pub context: ContextId,
    pub auto_free: bool,
    /// The result of its last whole update, if the model knows it.
    pub last_update: Option<UpdateResult>,
}

/// Every graph and executable of an instance.
#[derive(Clone, Default)]
pub struct Graphs {
    graphs: Vec<Arc<BuiltGraph>>,
    /// By graph: how many executables it has.
    instantiations: Vec<usize>,
    execs: Vec<Executable>,
    /// Some graph has gained nodes after it was made.
    has_edits: bool,
    /// The graphs that are bodies of captured conditional nodes.
    bodies: BTreeMap<GraphId, BodyPlace>,
}

/// Where the body of a captured conditional node belongs.
#[derive(Clone, Copy)]
pub struct BodyPlace {
    pub node: NodeId,
    pub condition: ConditionId,
    /// Which of the node's bodies it is.
    pub index: usize,
    pub capture: CaptureId,
    /// The graph that has the node, once that capture has ended.
    pub holder: Option<GraphId>,
}

/// The nodes that a change has to copy first, because others share the graph.
fn shared_nodes(graph: &Arc<BuiltGraph>) -> u64 {
    graph.size * u64::from(Arc::strong_count(graph) > 1)
}

impl Graphs {
    pub fn new(instance: &Instance) -> Self {
        let graphs = instance.names.graphs.len();
        Self {
            graphs: Vec::from_iter((0..graphs).map(|_| Arc::default())),
            instantiations: vec![0; graphs],
            execs: vec![Executable::default(); instance.names.execs.len()],
            ..Self::default()
        }
    }

    pub fn get(&self, id: GraphId) -> &Arc<BuiltGraph> {
        &self.graphs[id.0]
    }

    pub fn get_mut(&mut self, id: GraphId) -> &mut Arc<BuiltGraph> {
        &mut self.graphs[id.0]
    }

    pub fn exec_mut(&mut self, id: ExecId) -> &mut Arc<BuiltGraph> {
        &mut self.execs[id.0].graph
    }

    /// The nodes of a graph or of an executable.
    pub fn of(&self, handle: Handle) -> Option<&BuiltGraph> {
        match handle {
            Handle::Graph(id) => Some(self.get(id)),
            Handle::Exec(id) => Some(&self.exec(id).graph),
            _ => None,
        }
    }

    pub fn define(&mut self, id: GraphId, graph: Arc<BuiltGraph>) {
        self.graphs[id.0] = graph;
    }

    pub fn exec(&self, id: ExecId) -> &Executable {
        &self.execs[id.0]
    }

    pub fn has_executable(&self, graph: GraphId) -> bool {
        self.instantiations[graph.0] > 0
    }

    pub fn instantiate(&mut self, at: CurrentStep, exec: ExecId, graph: GraphId, auto_free: bool) {
        self.instantiations[graph.0] += 1;
        self.execs[exec.0] = Executable {
            graph: self.get(graph).clone(),
            source: Some(graph),
            context: at.step.context,
            auto_free,
            last_update: None,
        };
    }

    /// Whether an executable other than this one was made from the graph.
    pub fn has_other_executable(&self, graph: GraphId, exec: ExecId) -> bool {
        self.instantiations[graph.0] > usize::from(self.exec(exec).source == Some(graph))
    }

    pub fn destroy_exec(&mut self, exec: ExecId) {
        if let Some(graph) = self.execs[exec.0].source.take() {
            self.instantiations[graph.0] -= 1;
        }
    }

    pub fn has_edits(&self) -> bool {
        self.has_edits
    }

    /// Notes that a capture adds to the graph, and returns the graph.
    pub fn begin_capture(&mut self, id: GraphId) -> Arc<BuiltGraph> {
        self.has_edits = true;
        self.get(id).clone()
    }

    pub fn bodies(&self) -> &BTreeMap<GraphId, BodyPlace> {
        &self.bodies
    }

    pub fn add_body(&mut self, body: GraphId, place: BodyPlace) {
        self.bodies.insert(body, place);
    }

    /// Notes that the bodies which a capture has made are in this graph.
    pub fn set_holder(&mut self, capture: Option<CaptureId>, id: GraphId) {
        for place in self.bodies.values_mut() {
            if Some(place.capture) == capture {
                place.holder = Some(id);
            }
        }
    }

    /// Charges for adding nodes to a graph. Returns whether the model may go on.
    pub fn begin_adding(&mut self, at: CurrentStep, id: GraphId) -> bool {
        self.has_edits = true;
        at.spend(4 * shared_nodes(self.get(id)), "edits of large graphs")
    }

    /// Makes the graph again, with changed edges or without a node.
    pub fn rewire(&mut self, at: CurrentStep, id: GraphId, edit: &GraphEdit) {
        let graph = self.get(id);
        if at.spend(REWIRING_EFFORT * graph.size, "edits of large graphs") {
            self.define(id, Arc::new(rewired(graph, edit)));
        }
    }

    /// Charges for an update. Returns whether the model may go on.
    pub fn may_update(&self, at: CurrentStep, update: &Update) -> bool {
        let nodes = match *update {
            Update::GraphNode { graph, .. } => shared_nodes(self.get(graph)),
            Update::ExecNode { exec, .. } | Update::Enable { exec, .. } => {
                shared_nodes(&self.exec(exec).graph)
            }
            Update::Whole { graph, .. } => 4 * self.get(graph).size,
        };
        at.spend(nodes, "updates of large graphs")
    }

    /// After an update from a graph that allocates or frees, the executable counts as made from it.
    pub fn update_exec(&mut self, exec: ExecId, graph: GraphId) {
        if self.get(graph).has_memory_nodes() {
            self.destroy_exec(exec);
            self.instantiations[graph.0] += 1;
            self.execs[exec.0].source = Some(graph);
        }
        self.execs[exec.0].graph = updated_graph(&self.exec(exec).graph, self.get(graph));
        self.note_update_result(exec, Some(UpdateResult::Success));
    }

    pub fn note_update_result(&mut self, exec: ExecId, result: Option<UpdateResult>) {
        self.execs[exec.0].last_update = result;
    }
}
