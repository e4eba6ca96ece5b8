//! Changes to a graph. Each leaves other holders of that graph with the one that they had.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use super::{BuiltGraph, BuiltNode, NodeOperation};
use crate::plan::{GraphEdit, Launch, NodeId, Work};

/// Changes one node, which may be in a body or a child.
pub fn change_node(graph: &mut Arc<BuiltGraph>, id: NodeId, change: &impl Fn(&mut BuiltNode)) {
    let own = graph.positions.get(&id).copied();
    let has_it = |inner: &Arc<BuiltGraph>| inner.find(id).is_some();
    let holds_it = |node: &Arc<BuiltNode>| node.operation.graphs.iter().any(has_it);
    let Some(index) = own.or_else(|| graph.nodes.iter().position(holds_it)) else {
        return;
    };
    let graph = Arc::make_mut(graph);
    graph.summary.take();
    let node = Arc::make_mut(&mut graph.nodes[index]);
    let old_type = node.node_type();
    match own {
        Some(_) => change(node),
        None => (node.operation.graphs.iter_mut()).for_each(|it| change_node(it, id, change)),
    }
    graph.has_own_kernel |= matches!(node.work(), Work::Kernel(Launch::Own { .. }));
    let may_be_indirect = graph.has_indirect_copy || node.operation.is_indirect_copy;
    if node.node_type() != old_type || may_be_indirect || node.holds_graphs() {
        *graph = BuiltGraph::new(take(&mut graph.nodes), take(&mut graph.conditions))
            .with_back_edges(take(&mut graph.back_edges));
    }
}

/// An executable's graph after a whole update. Its nodes keep their ids, and stay enabled or not.
pub fn updated_graph(old: &BuiltGraph, new: &BuiltGraph) -> Arc<BuiltGraph> {
    let mut nodes = new.nodes.clone();
    for (node, old) in nodes.iter_mut().map(Arc::make_mut).zip(&old.nodes) {
        (node.id, node.enabled) = (old.id, old.enabled);
        node.operation = updated_operation(&old.operation, &node.operation);
    }
    Arc::new(BuiltGraph::new(nodes, new.conditions.clone()))
}

/// The operation of an executable's node, after an update.
pub fn updated_operation(old: &NodeOperation, new: &NodeOperation) -> NodeOperation {
    let was_direct = !old.is_indirect_copy || old.is_moved_to_pageable;
    let mut operation = new.in_place_of(old);
    operation.is_moved_to_pageable = was_direct && new.is_unified_copy && new.is_indirect_copy;
    for (inner, old) in operation.graphs.iter_mut().zip(&old.graphs) {
        *inner = updated_graph(old, inner);
    }
    operation
}

/// The graph after a change to its edges, or without a node. The nodes are listed again, so that
/// each comes after those that it follows.
pub fn rewired(graph: &BuiltGraph, edit: &GraphEdit) -> BuiltGraph {
    let mut unlisted = BTreeSet::from_iter(0..graph.nodes.len());
    let mut edges = BTreeSet::from_iter(graph.edges());
    match *edit {
        GraphEdit::Link(from, to) => edges.extend(graph.edge(from, to)),
        GraphEdit::Unlink(from, to) => edges.retain(|&edge| Some(edge) != graph.edge(from, to)),
        GraphEdit::Remove(id) => unlisted.retain(|old| graph.positions.get(&id) != Some(old)),
        GraphEdit::Add(_) => {}
    }
    edges.retain(|(from, to)| unlisted.contains(from) && unlisted.contains(to));
    let mut missing = vec![0_usize; graph.nodes.len()];
    edges.iter().for_each(|&(_, to)| missing[to] += 1);
    let mut ready = BTreeSet::from_iter(unlisted.iter().copied().filter(|&old| missing[old] == 0));
    let mut new_index = vec![0; graph.nodes.len()];
    let mut listed: Vec<BuiltNode> = vec![];
    // If no node is ready there is a cycle, which is cut at the first node that is left.
    while let Some(old) = ready.pop_first().or_else(|| unlisted.first().copied()) {
        unlisted.remove(&old);
        new_index[old] = listed.len();
        listed.push(BuiltNode {
            after: vec![],
            ..BuiltNode::clone(&graph.nodes[old])
        });
        for &(_, to) in edges.range((old, 0)..=(old, usize::MAX)) {
            missing[to] -= 1;
            if missing[to] == 0 && unlisted.contains(&to) {
                ready.insert(to);
            }
        }
    }
    let renumber = |(from, to): (usize, usize)| (new_index[from], new_index[to]);
    let mut back_edges = vec![];
    for (from, to) in BTreeSet::from_iter(edges.into_iter().map(renumber)) {
        match from < to {
            true => listed[to].after.push(from),
            false => back_edges.push((from, to)),
        }
    }
    let nodes = listed.into_iter().map(Arc::new).collect();
    BuiltGraph::new(nodes, graph.conditions.clone()).with_back_edges(back_edges)
}
