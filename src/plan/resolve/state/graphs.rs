//! What later steps need to know of graphs and executables: the ids of nodes, and where those lie.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::push;
use crate::plan::resolve::Resolved;
use crate::plan::{ConditionId, ExecId, GraphId, Names, Node, NodeId, Work, WorkKind};
use crate::spec::{Diagnostic, Span, quote};

/// The nodes that each `id` names.
pub type NodeIds = HashMap<Arc<str>, Vec<NodeId>>;

/// `nothing` starts the message for an id that is not there.
pub fn find_nodes(ids: &NodeIds, id: &str, span: Span, nothing: &str) -> Resolved<Vec<NodeId>> {
    ids.get(id).cloned().ok_or_else(|| {
        let mut known: Vec<&str> = ids.keys().map(|id| &**id).collect();
        known.sort_unstable();
        let problem = Diagnostic::new(span, format!("{nothing} has the id {}", quote(id)));
        let problem = problem.help("give the node an `id`");
        problem.suggest(id, known).into()
    })
}

#[derive(Clone, Default)]
struct Definition {
    ids: NodeIds,
    conditions: Vec<(Arc<str>, ConditionId)>,
    /// The nodes that a conditional body may not hold. CUDA adds them, and refuses to instantiate
    /// the graph.
    misplaced: Vec<(NodeId, Span)>,
}

/// A graph's ids as they were at some time.
pub struct Snapshot(Arc<Definition>);

struct ExecOrigin {
    graph: GraphId,
    /// The first node that was made after it.
    first_later: NodeId,
    has_had_whole_update: bool,
}

/// The graphs, executables and nodes that steps have made.
#[derive(Default)]
pub struct GraphTable {
    /// The definitions by [`GraphId`]. A clone shares its original's until either changes.
    definitions: Vec<Arc<Definition>>,
    /// Where each executable came from, by [`ExecId`].
    executables: Vec<ExecOrigin>,
    node_count: usize,
    /// The nodes that lie in the body of a conditional node.
    nested: HashSet<NodeId>,
    /// The nodes within each conditional node, at any depth. A captured one has `None`, since its
    /// bodies are graphs with names.
    bodies: HashMap<NodeId, Option<std::ops::Range<NodeId>>>,
}

impl GraphTable {
    pub fn add(&mut self, names: &mut Names, name: &Arc<str>, like: Option<GraphId>) -> GraphId {
        let definition = like.map(|graph| self.snapshot(graph).0);
        self.definitions.push(definition.unwrap_or_default());
        GraphId(push(&mut names.graphs, name.clone()))
    }

    fn change(&mut self, graph: GraphId) -> &mut Definition {
        Arc::make_mut(&mut self.definitions[graph.0])
    }

    pub fn snapshot(&self, graph: GraphId) -> Snapshot {
        Snapshot(self.definitions[graph.0].clone())
    }

    pub fn restore(&mut self, graph: GraphId, snapshot: Snapshot) {
        self.definitions[graph.0] = snapshot.0;
    }

    pub fn ids(&self, graph: GraphId) -> &NodeIds {
        &self.definitions[graph.0].ids
    }

    pub fn conditions(&self, graph: GraphId) -> &[(Arc<str>, ConditionId)] {
        &self.definitions[graph.0].conditions
    }

    pub fn add_condition(&mut self, graph: GraphId, name: Arc<str>, condition: ConditionId) {
        self.change(graph).conditions.push((name, condition));
    }

    pub fn new_node(&mut self) -> NodeId {
        self.node_count += 1;
        NodeId(self.node_count - 1)
    }

    pub fn new_captured_conditional(&mut self) -> NodeId {
        let node = self.new_node();
        self.bodies.insert(node, None);
        node
    }

    pub fn name_nodes(&mut self, graph: GraphId, id: Arc<str>, nodes: &[NodeId]) {
        self.change(graph).ids.entry(id).or_default().extend(nodes);
    }

    /// Notes where a node lies, once any nodes within it have been made.
    pub fn place(&mut self, graph: GraphId, node: &Node, is_in_a_body: bool) {
        use WorkKind::{Allocation, Callback, Event};
        if let Work::Conditional { .. } = node.work {
            let inner = NodeId(node.id.0 + 1)..NodeId(self.node_count);
            self.bodies.insert(node.id, Some(inner));
        }
        self.nested.extend(is_in_a_body.then_some(node.id));
        if is_in_a_body && matches!(node.work.kind(), Allocation | Event | Callback) {
            let misplaced = &mut self.change(graph).misplaced;
            misplaced.push((node.id, node.origin.span));
        }
    }

    pub fn is_nested(&self, node: NodeId) -> bool {
        self.nested.contains(&node)
    }

    pub fn is_captured_conditional(&self, node: NodeId) -> bool {
        self.bodies.get(&node) == Some(&None)
    }

    pub fn first_misplaced(&self, graph: GraphId) -> Option<Span> {
        Some(self.definitions[graph.0].misplaced.first()?.1)
    }

    /// A removed node's handle is gone, and so are those of the nodes in its bodies.
    pub fn remove(&mut self, graph: GraphId, id: &str) {
        let definition = Arc::make_mut(&mut self.definitions[graph.0]);
        let removed = definition.ids.remove(id).unwrap_or_default();
        let bodies = removed.iter().filter_map(|node| self.bodies.get(node));
        for inner in bodies.flatten() {
            definition.misplaced.retain(|it| !inner.contains(&it.0));
            definition.ids.retain(|_, named| {
                named.retain(|node| !inner.contains(node));
                !named.is_empty()
            });
        }
    }

    pub fn add_exec(&mut self, names: &mut Names, name: &Arc<str>, graph: GraphId) -> ExecId {
        self.executables.push(ExecOrigin {
            graph,
            first_later: NodeId(self.node_count),
            has_had_whole_update: false,
        });
        ExecId(push(&mut names.execs, name.clone()))
    }

    /// The graph that the executable was instantiated from.
    pub fn source(&self, exec: ExecId) -> GraphId {
        self.executables[exec.0].graph
    }

    pub fn is_newer_than(&self, node: NodeId, exec: ExecId) -> bool {
        node >= self.executables[exec.0].first_later
    }

    pub fn note_whole_update(&mut self, exec: ExecId) {
        self.executables[exec.0].has_had_whole_update = true;
    }

    pub fn has_had_whole_update(&self, exec: ExecId) -> bool {
        self.executables[exec.0].has_had_whole_update
    }
}
