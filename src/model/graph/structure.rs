//! A graph as CUDA holds it: nodes, their edges, and the graphs inside them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::{BuiltNode, NodeType, Resource};
use crate::plan::{BufferId, ConditionId, ContextId, Launch, NodeId, Work};
use crate::spec::Span;

/// Facts that take a walk over all the nodes to find. They are kept until the graph changes.
#[derive(Clone, Debug, Default)]
pub struct GraphSummary {
    pub allocations: Vec<BufferId>,
    /// What the enabled nodes need, each with one node that needs it.
    pub needs: BTreeMap<Resource, Span>,
    /// The contexts that its nodes may run in.
    pub contexts: BTreeSet<ContextId>,
    /// Every condition has its conditional node, and every body holds only what a body may.
    pub can_be_instantiated: bool,
}

/// A graph, of a definition or of an executable.
///
/// Every field but `nodes`, `positions` and `back_edges` also covers children and bodies.
#[derive(Clone, Debug, Default)]
pub struct BuiltGraph {
    pub nodes: Vec<Arc<BuiltNode>>,
    /// The graph's conditions, each with its value at the start of a launch.
    pub conditions: Vec<(ConditionId, u32)>,
    /// Where each id is in `nodes`.
    pub positions: BTreeMap<NodeId, usize>,
    types: BTreeSet<NodeType>,
    pub size: u64,
    pub levels: u32,
    pub has_indirect_copy: bool,
    pub has_own_kernel: bool,
    /// Edges that close a cycle, as indices from and to. They are in no node's `after`.
    pub back_edges: Vec<(usize, usize)>,
    pub has_cycle: bool,
    pub summary: OnceLock<GraphSummary>,
}

impl BuiltGraph {
    pub fn new(nodes: Vec<Arc<BuiltNode>>, conditions: Vec<(ConditionId, u32)>) -> Self {
        let mut graph = Self {
            conditions,
            ..Self::default()
        };
        nodes.into_iter().for_each(|node| graph.push(node));
        graph.conditions.sort_unstable();
        graph.conditions.dedup();
        graph
    }

    /// Adds a node that follows only nodes which are here already.
    pub fn push(&mut self, node: Arc<BuiltNode>) {
        self.summary.take();
        self.size += 1;
        self.types.insert(node.node_type());
        if let Some(id) = node.id {
            self.positions.entry(id).or_insert(self.nodes.len());
        }
        self.has_indirect_copy |= node.operation.is_indirect_copy;
        self.has_own_kernel |= matches!(node.operation.work, Work::Kernel(Launch::Own { .. }));
        for inner in &node.operation.graphs {
            self.conditions.extend(&inner.conditions);
            self.types.extend(&inner.types);
            self.size += inner.size;
            self.levels = self.levels.max(inner.levels + 1);
            self.has_cycle |= inner.has_cycle;
            self.has_indirect_copy |= inner.has_indirect_copy;
            self.has_own_kernel |= inner.has_own_kernel;
        }
        self.nodes.push(node);
    }

    pub fn with_back_edges(mut self, back_edges: Vec<(usize, usize)>) -> Self {
        self.has_cycle |= !back_edges.is_empty();
        self.back_edges = back_edges;
        self
    }

    /// Every edge, as the indices of the nodes that it leads from and to.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let nodes = self.nodes.iter().enumerate();
        let forward = nodes.flat_map(|(to, node)| node.after.iter().map(move |&from| (from, to)));
        forward.chain(self.back_edges.iter().copied())
    }

    /// The edge between two nodes of the top level, whether or not it exists.
    pub fn edge(&self, from: NodeId, to: NodeId) -> Option<(usize, usize)> {
        Some((*self.positions.get(&from)?, *self.positions.get(&to)?))
    }

    /// The indices of those of these nodes that are in the top level.
    pub fn indices(&self, nodes: &[NodeId]) -> Vec<usize> {
        let position = |id| self.positions.get(id).copied();
        nodes.iter().filter_map(position).collect()
    }

    pub fn root_count(&self) -> usize {
        let followers: BTreeSet<usize> = self.edges().map(|(_, to)| to).collect();
        self.nodes.len() - followers.len()
    }

    pub fn has(&self, kind: NodeType) -> bool {
        self.types.contains(&kind)
    }

    pub fn has_device_work(&self) -> bool {
        use NodeType::{Alloc, Child, Empty, Free};
        let is_idle = |kind: &NodeType| matches!(kind, Alloc | Free | Empty | Child);
        !self.types.iter().all(is_idle)
    }

    pub fn has_memory_nodes(&self) -> bool {
        self.has(NodeType::Alloc) || self.has(NodeType::Free)
    }

    fn may_be_a_body(&self) -> bool {
        !self.has_indirect_copy && self.types.iter().all(|kind| kind.may_be_in_a_body())
    }

    /// Whether the graph cannot be cloned, and has one executable at a time.
    pub fn is_exclusive(&self) -> bool {
        self.has_memory_nodes() || !self.conditions.is_empty()
    }

    /// Visits every node, those of children and bodies too.
    pub fn walk(&self, visit: &mut impl FnMut(&BuiltNode)) {
        for node in &self.nodes {
            visit(node);
            node.operation.graphs.iter().for_each(|it| it.walk(visit));
        }
    }

    pub fn summary(&self) -> &GraphSummary {
        self.summary.get_or_init(|| {
            let mut summary = GraphSummary::default();
            let mut unused = BTreeSet::from_iter(self.conditions.iter().map(|&(id, _)| id));
            let mut are_bodies_valid = true;
            self.walk(&mut |node| match (&node.operation, &node.operation.work) {
                (_, Work::Alloc(buffer)) => summary.allocations.push(*buffer),
                (operation, Work::Conditional { condition, .. }) => {
                    unused.remove(condition);
                    are_bodies_valid &= operation.graphs.iter().all(|body| body.may_be_a_body());
                }
                _ if node.holds_graphs() => {}
                (operation, _) => {
                    summary.contexts.extend(operation.contexts);
                    for &need in operation.needs.iter().filter(|_| node.enabled) {
                        summary.needs.insert(need, node.origin.span);
                    }
                }
            });
            summary.can_be_instantiated = are_bodies_valid && unused.is_empty() && !self.has_cycle;
            summary
        })
    }

    pub fn allocations(&self) -> &[BufferId] {
        match self.has(NodeType::Alloc) {
            true => &self.summary().allocations,
            false => &[],
        }
    }

    pub fn find(&self, id: NodeId) -> Option<&BuiltNode> {
        let own = self.positions.get(&id).map(|&index| &*self.nodes[index]);
        let mut inner = self.nodes.iter().flat_map(|node| &node.operation.graphs);
        own.or_else(|| inner.find_map(|inner| inner.find(id)))
    }

    pub fn type_of(&self, id: NodeId) -> Option<NodeType> {
        self.find(id).map(BuiltNode::node_type)
    }

    /// The indices of the nodes that no other follows.
    pub fn leaves(&self) -> impl Iterator<Item = usize> + use<> {
        let mut is_leaf = vec![true; self.nodes.len()];
        for &earlier in self.nodes.iter().flat_map(|node| &node.after) {
            is_leaf[earlier] = false;
        }
        (0..is_leaf.len()).filter(move |&index| is_leaf[index])
    }
}
