//! Graphs and their executables. A graph is shared until something changes it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::fault::{Checked, require, valid_if};
use super::footprint::footprint;
use super::machine::Machine;
use super::ordering::TaskId;
use crate::exec::{HazardKind, Reply};
use crate::plan::{
    self, Answer, BufferId, ConditionId, Conditional, ExecId, GraphId, Instance, NodeId, Origin, StreamId, ThreadId,
    Want, Work,
};
use crate::spec::{Diagnostic, ErrorCode};

/// Children can double a graph at every level, so these bound what the model follows.
const MOST_NODES: u64 = 1 << 18;
const MOST_LEVELS: u32 = 64;

#[derive(Clone, Debug)]
pub struct Node {
    pub id: Option<NodeId>,
    pub origin: Origin,
    pub captured_on: Option<(StreamId, ThreadId)>,
    /// Indices of earlier nodes of the same graph.
    pub after: Vec<usize>,
    pub enabled: bool,
    pub operation: Operation,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Work(Work),
    Child(Arc<Graph>),
    Conditional { kind: Conditional, condition: ConditionId, bodies: Vec<Arc<Graph>> },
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
            Work::Child { .. } => Self::Child,
            Work::Conditional { .. } => Self::Conditional,
            _ => Self::Other,
        }
    }

    fn may_be_in_a_body(self) -> bool {
        matches!(self, Self::Kernel | Self::Copy | Self::Memset | Self::Empty | Self::Child | Self::Conditional)
    }

    /// A word that the debug print has for every such node.
    fn printed(self) -> &'static str {
        match self {
            Self::Copy => "MEMCPY",
            Self::Memset => "MEMSET",
            Self::Record => "EVENT_RECORD",
            Self::Wait => "EVENT_WAIT",
            Self::Alloc => "MEM_ALLOC",
            Self::Free => "MEM_FREE",
            Self::Kernel => "KERNEL",
            _ => "",
        }
    }
}

impl Operation {
    pub fn node_type(&self) -> NodeType {
        match self {
            Self::Work(work) => NodeType::of(work),
            Self::Child(_) => NodeType::Child,
            Self::Conditional { .. } => NodeType::Conditional,
        }
    }

    pub fn graphs(&self) -> &[Arc<Graph>] {
        match self {
            Self::Work(_) => &[],
            Self::Child(graph) => std::slice::from_ref(graph),
            Self::Conditional { bodies, .. } => bodies,
        }
    }
}

/// All but `nodes` and `positions` also covers children and bodies.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Arc<Node>>,
    /// With their defaults.
    pub conditions: Vec<(ConditionId, u32)>,
    /// Where each id is in `nodes`.
    pub positions: BTreeMap<NodeId, usize>,
    types: BTreeSet<NodeType>,
    size: u64,
    levels: u32,
}

impl Graph {
    pub fn new(nodes: Vec<Arc<Node>>, conditions: Vec<(ConditionId, u32)>) -> Self {
        let types = nodes.iter().map(|node| node.operation.node_type()).collect();
        let positions = nodes.iter().enumerate().rev().filter_map(|(index, node)| Some((node.id?, index))).collect();
        let mut graph = Self { nodes: vec![], conditions, positions, types, size: nodes.len() as u64, levels: 0 };
        for inner in nodes.iter().flat_map(|node| node.operation.graphs()) {
            graph.conditions.extend(&inner.conditions);
            graph.types.extend(&inner.types);
            graph.size += inner.size;
            graph.levels = graph.levels.max(inner.levels + 1);
        }
        graph.conditions.sort_unstable();
        graph.conditions.dedup();
        Self { nodes, ..graph }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Such a graph cannot be cloned, and has one executable at a time.
    fn is_exclusive(&self) -> bool {
        [NodeType::Alloc, NodeType::Free, NodeType::Conditional].iter().any(|kind| self.types.contains(kind))
    }

    /// Visits every node, those of children and bodies too.
    pub fn walk(&self, visit: &mut impl FnMut(&Node)) {
        for node in &self.nodes {
            visit(node);
            node.operation.graphs().iter().for_each(|inner| inner.walk(visit));
        }
    }

    pub fn allocations(&self) -> Vec<BufferId> {
        let mut buffers = vec![];
        if self.types.contains(&NodeType::Alloc) {
            self.walk(&mut |node| {
                if let Operation::Work(Work::Alloc(buffer)) = node.operation {
                    buffers.push(buffer);
                }
            });
        }
        buffers
    }

    pub fn find(&self, id: NodeId) -> Option<&Node> {
        let own = self.positions.get(&id).map(|&index| &*self.nodes[index]);
        own.or_else(|| self.nodes.iter().flat_map(|node| node.operation.graphs()).find_map(|inner| inner.find(id)))
    }

    /// Predicts a match only for a pattern that is a plain word which the print must have.
    pub fn debug_print(&self, want: Option<&Want>) -> Reply {
        let words: Vec<&str> = self.nodes.iter().map(|node| node.operation.node_type().printed()).collect();
        let text = format!("digraph {}", words.join(" "));
        match want {
            Some(Want::Matches(pattern)) if !text.split(' ').any(|word| word.contains(pattern.as_str())) => {
                Reply::Unmodelled("the model cannot know a graph's debug print".into())
            }
            _ => Reply::Answer(Answer::Text(text)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Exec {
    pub graph: Arc<Graph>,
    source: Option<GraphId>,
    pub auto_free: bool,
    pub last_launch: Option<TaskId>,
    pub last_upload: Option<TaskId>,
}

#[derive(Clone, Default)]
pub struct Graphs {
    graphs: Vec<Arc<Graph>>,
    /// By graph: how many executables it has.
    instantiations: Vec<usize>,
    execs: Vec<Exec>,
}

impl Graphs {
    pub fn new(instance: &Instance) -> Self {
        let (graphs, execs) = (instance.names.graphs.len(), instance.names.execs.len());
        Self {
            graphs: (0..graphs).map(|_| Arc::default()).collect(),
            instantiations: vec![0; graphs],
            execs: (0..execs).map(|_| Exec::default()).collect(),
        }
    }

    pub fn get(&self, id: GraphId) -> &Arc<Graph> {
        &self.graphs[id.0]
    }

    pub fn get_mut(&mut self, id: GraphId) -> &mut Arc<Graph> {
        &mut self.graphs[id.0]
    }

    pub fn define(&mut self, id: GraphId, graph: Arc<Graph>) {
        self.graphs[id.0] = graph;
    }

    pub fn exec(&self, id: ExecId) -> &Exec {
        &self.execs[id.0]
    }

    pub fn exec_mut(&mut self, id: ExecId) -> &mut Exec {
        &mut self.execs[id.0]
    }

    pub fn instantiate(&mut self, exec: ExecId, graph: GraphId, auto_free: bool) {
        self.instantiations[graph.0] += 1;
        self.execs[exec.0] = Exec { graph: self.get(graph).clone(), source: Some(graph), auto_free, ..Exec::default() };
    }

    pub fn destroy_exec(&mut self, exec: ExecId) {
        if let Some(graph) = self.execs[exec.0].source.take() {
            self.instantiations[graph.0] -= 1;
        }
    }
}

/// What the nodes before this one, in the same call, have done.
#[derive(Default)]
struct Claims {
    allocated: BTreeSet<BufferId>,
    freed: BTreeSet<BufferId>,
    conditions: BTreeSet<ConditionId>,
}

impl Machine<'_> {
    pub fn check_create_graph(&self, nodes: &[plan::Node]) -> Checked {
        self.check_nodes(nodes, &mut Claims::default())
    }

    fn check_nodes(&self, nodes: &[plan::Node], claims: &mut Claims) -> Checked {
        for plan::Node { work, .. } in nodes {
            match *work {
                Work::Alloc(buffer) => _ = claims.allocated.insert(buffer),
                Work::Free(region) => {
                    valid_if(claims.freed.insert(region.buffer))?;
                    if claims.allocated.contains(&region.buffer) && region.offset == 0 {
                        continue;
                    }
                }
                Work::Conditional { condition, ref bodies, .. } => {
                    valid_if(claims.conditions.insert(condition) && !bodies.is_empty())?;
                    bodies.iter().try_for_each(|body| self.check_nodes(body, claims))?;
                }
                _ => {}
            }
            self.check_node_work(work)?;
        }
        Ok(())
    }

    /// Whether the work can be a node.
    pub fn check_node_work(&self, work: &Work) -> Checked {
        match *work {
            Work::Alloc(buffer) => {
                valid_if(self.instance.buffer(buffer).size > 0)?;
                self.check_pool_alloc(buffer, true)
            }
            Work::Free(region) => {
                let allocation = self.allocation(region.buffer);
                valid_if(region.offset == 0 && allocation.of_graph && !allocation.has_free_node)
            }
            Work::Child { graph, moved: false } => self.check_copyable(graph),
            Work::Copy { .. } | Work::CopyBox(_) | Work::Memset(_) => {
                let mut has_bytes = true;
                footprint(work, |area, _| has_bytes &= area.size() > 0);
                valid_if(has_bytes).and(self.check_work(work))
            }
            _ => self.check_work(work),
        }
    }

    pub fn check_copyable(&self, graph: GraphId) -> Checked {
        require(!self.state.graphs.get(graph).is_exclusive(), ErrorCode::NOT_SUPPORTED)
    }

    pub fn check_instantiate(&self, id: GraphId) -> Checked {
        let graph = self.state.graphs.get(id);
        require(!graph.is_exclusive() || self.state.graphs.instantiations[id.0] == 0, ErrorCode::NOT_SUPPORTED)?;
        let mut unused: BTreeSet<ConditionId> = graph.conditions.iter().map(|&(condition, _)| condition).collect();
        let mut are_bodies_valid = true;
        graph.walk(&mut |node| {
            if let Operation::Conditional { condition, bodies, .. } = &node.operation {
                unused.remove(condition);
                are_bodies_valid &= bodies.iter().flat_map(|body| &body.types).all(|kind| kind.may_be_in_a_body());
            }
        });
        valid_if(are_bodies_valid && unused.is_empty())
    }

    pub fn create_graph(&mut self, id: GraphId, conditions: &[(ConditionId, u32)], nodes: &[plan::Node]) {
        let graph = self.build(nodes, conditions.to_vec());
        self.state.graphs.define(id, graph);
    }

    fn build(&mut self, nodes: &[plan::Node], conditions: Vec<(ConditionId, u32)>) -> Arc<Graph> {
        let indices: BTreeMap<NodeId, usize> = nodes.iter().enumerate().map(|(index, node)| (node.id, index)).collect();
        let nodes = nodes.iter().map(|node| Node {
            id: Some(node.id),
            origin: node.origin.clone(),
            captured_on: None,
            after: node.after.iter().filter_map(|id| indices.get(id).copied()).collect(),
            enabled: true,
            operation: self.operation(&node.work),
        });
        Arc::new(Graph::new(nodes.map(Arc::new).collect(), conditions))
    }

    /// Makes a node's operation.
    pub fn operation(&mut self, work: &Work) -> Operation {
        match *work {
            Work::Child { graph, .. } => return self.child(self.state.graphs.get(graph).clone()),
            Work::Conditional { kind, condition, ref bodies } => {
                let bodies = bodies.iter().map(|body| self.build(body, vec![])).collect();
                return Operation::Conditional { kind, condition, bodies };
            }
            Work::Alloc(buffer) => {
                self.state.memory.buffers[buffer.0].of_graph = true;
                self.place_in_pool(buffer);
            }
            Work::Free(region) => self.state.memory.buffers[region.buffer.0].has_free_node = true,
            _ => {}
        }
        Operation::Work(work.clone())
    }

    pub fn child(&mut self, graph: Arc<Graph>) -> Operation {
        if graph.size <= MOST_NODES && graph.levels < MOST_LEVELS {
            return Operation::Child(graph);
        }
        let diagnostic = Diagnostic::new(self.span(), "this graph is too large to check")
            .note(format!("a child may hold {MOST_NODES} nodes and {MOST_LEVELS} levels, its own children included"));
        self.state.findings.danger(HazardKind::Misuse, self.step.index, None, || diagnostic);
        Operation::Work(Work::Empty)
    }
}
