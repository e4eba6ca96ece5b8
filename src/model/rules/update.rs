//! What an update may change in a graph or an executable.
//!
//! The functions that compare nodes refuse with `invalid_value`. An update of a whole executable
//! reports the same refusals under its own code.

use std::sync::Arc;

use super::graph::check_node_work;
use super::work::is_unified_copy;
use crate::model::bytes::{Area, transfers};
use crate::model::graph::{BuiltGraph, BuiltNode, NodeType};
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if};
use crate::plan::{Buffer, BufferId, Memset, NodeId, Update, Work};
use crate::spec::ErrorCode;
use crate::spec::words::{MemoryKind, UpdateResult};

const UPDATE_FAILURE: ErrorCode = ErrorCode::GRAPH_EXEC_UPDATE_FAILURE;

/// A class of memory. An update cannot move an operand of a copy from one class to another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain(MemoryKind),
    Pool(MemoryKind),
    Graph,
}

fn class_of(at: CurrentStep, state: &State, buffer: BufferId) -> Class {
    let Buffer { kind, pool, .. } = *at.buffer(buffer);
    match kind {
        _ if state.memory.buffers.get(buffer).of_graph => Class::Graph,
        _ if pool.is_some() => Class::Pool(kind),
        MemoryKind::Pitched => Class::Plain(MemoryKind::Device),
        MemoryKind::Pageable => Class::Plain(MemoryKind::Pinned),
        _ => Class::Plain(kind),
    }
}

fn is_one_row(copy: &Work) -> bool {
    !matches!(copy, Work::CopyBox(copy) if copy.extent.volume() != copy.extent.bytes)
}

/// Each node's type, in-degree and out-degree, sorted. Isomorphic graphs have equal outlines.
fn outline(graph: &BuiltGraph) -> Vec<(NodeType, usize, usize)> {
    let describe = |node: &Arc<BuiltNode>| (node.node_type(), node.after.len(), 0);
    let mut nodes: Vec<_> = graph.nodes.iter().map(describe).collect();
    for &earlier in graph.nodes.iter().flat_map(|node| &node.after) {
        nodes[earlier].2 += 1;
    }
    nodes.sort_unstable();
    nodes
}

/// Fails if any of the results certainly does. Otherwise it is unknown if any of them is.
fn all_of(results: impl Iterator<Item = Prediction>) -> Prediction {
    let faults = results.filter_map(Result::err);
    faults.min_by_key(|it| !it.is_certain()).map_or(Ok(()), Err)
}

/// Gives a certain refusal the code of the call that meets it.
fn reported_as(result: Prediction, code: Fault) -> Prediction {
    result.map_err(|fault| if fault.is_certain() { code } else { fault })
}

/// Whether the node is of a type that can be disabled.
pub fn check_switchable(graph: &BuiltGraph, node: NodeId) -> Prediction {
    use NodeType::{Copy, Kernel, Memset};
    valid_if(matches!(graph.type_of(node), Some(Kernel | Copy | Memset)))
}

pub fn check(at: CurrentStep, state: &State, update: &Update) -> Prediction {
    let graphs = &state.graphs;
    let of = |exec| &graphs.exec(exec).graph;
    match *update {
        Update::GraphNode {
            graph,
            node,
            ref to,
        } => check_new_work(at, state, graphs.get(graph).type_of(node), to),
        Update::ExecNode { exec, node, ref to } => {
            check_new_work(at, state, of(exec).type_of(node), to)?;
            check_exec_node(at, state, of(exec), node, to)
        }
        Update::Enable { exec, node, .. } => check_switchable(of(exec), node),
        Update::Whole { exec, graph } => {
            let (old, new) = (of(exec), graphs.get(graph));
            reported_as(compare_graphs(at, state, old, new), UPDATE_FAILURE.into())?;
            if !new.summary().can_be_instantiated {
                return unknown("an update from a graph that cannot be instantiated");
            }
            let is_alike = match (old.allocations(), new.allocations()) {
                (&[one], &[other]) => at.buffer(one).size == at.buffer(other).size,
                (before, after) => before == after,
            };
            known_if(is_alike, "an update that changes a graph's allocations")?;
            let is_claimed = new.has_memory_nodes() && graphs.has_other_executable(graph, exec);
            require(!is_claimed, ErrorCode::NOT_SUPPORTED)
        }
    }
}

/// Why a whole update is refused, where the reference names the reason.
pub fn reason_for_refusal(
    at: CurrentStep,
    state: &State,
    old: &BuiltGraph,
    new: &BuiltGraph,
) -> Option<UpdateResult> {
    if old.nodes.len() != new.nodes.len() {
        return Some(UpdateResult::TopologyChanged);
    }
    let (mut is_retyped, mut has_same_edges) = (false, true);
    for (old, new) in old.nodes.iter().zip(&new.nodes) {
        has_same_edges &= old.after == new.after;
        if old.node_type() != new.node_type() {
            is_retyped = true;
        } else {
            // With faults of two kinds, CUDA reports whichever it meets first.
            compare_nodes(at, state, old, new).ok()?;
        }
    }
    match (has_same_edges, is_retyped) {
        (true, true) => Some(UpdateResult::NodeTypeChanged),
        (false, false) if old.edges().count() != new.edges().count() => {
            Some(UpdateResult::TopologyChanged)
        }
        _ => None,
    }
}

fn check_new_work(at: CurrentStep, state: &State, old: Option<NodeType>, to: &Work) -> Prediction {
    let (new, arguments) = (NodeType::of(to), check_node_work(at, state, to));
    if old != Some(new) && arguments.is_err() && new != NodeType::Kernel {
        return unknown("an update with more than one fault");
    }
    let moves_a_child = matches!(to, Work::Child { moved: true, .. });
    known_if(!moves_a_child, "an update that moves a child")?;
    valid_if(old == Some(new)).and(arguments)
}

/// The node is in the graph, and is of the type of `to`.
fn check_exec_node(
    at: CurrentStep,
    state: &State,
    graph: &BuiltGraph,
    id: NodeId,
    to: &Work,
) -> Prediction {
    let node = graph.find(id).ok_or(ErrorCode::INVALID_VALUE)?;
    let old = &node.operation;
    if let (Work::Child { graph: new, .. }, [old]) = (to, &old.graphs[..]) {
        let refused = Fault::one_of(&[ErrorCode::INVALID_VALUE, UPDATE_FAILURE]);
        let result = compare_graphs(at, state, old, state.graphs.get(*new));
        return reported_as(result, refused);
    }
    if !is_one_row(to) {
        // The reference refuses every such update. Driver 580 takes some that change nothing.
        return match transfers(&old.work).eq(transfers(to)) {
            true => unknown("an update of a copy of several rows to the same copy"),
            false => Err(ErrorCode::INVALID_VALUE.into()),
        };
    }
    compare_work(at, state, [&old.work, to], node.captured_on.is_some())?;
    let fits = graph.positions.contains_key(&id) || !state.memory.is_indirect_copy(at, to);
    known_if(fits, "a copy of pageable memory in a conditional body")
}

fn compare_graphs(
    at: CurrentStep,
    state: &State,
    old: &BuiltGraph,
    new: &BuiltGraph,
) -> Prediction {
    valid_if(old.nodes.len() == new.nodes.len())?;
    known_if(!new.has_cycle, "an update from a graph with a cycle")?;
    let pairs = || old.nodes.iter().zip(&new.nodes);
    if !pairs().all(|(old, new)| old.after == new.after) {
        // CUDA pairs nodes by their edges, and may find a pairing other than that of the lists.
        valid_if(outline(old) == outline(new))?;
        return unknown("an update from a graph whose nodes are listed in another order");
    }
    all_of(pairs().map(|(old, new)| compare_nodes(at, state, old, new)))
}

fn compare_nodes(at: CurrentStep, state: &State, old: &BuiltNode, new: &BuiltNode) -> Prediction {
    let is_captured = old.captured_on.is_some() || new.captured_on.is_some();
    let (before, after) = (&old.operation, &new.operation);
    valid_if(old.node_type() == new.node_type() && before.graphs.len() == after.graphs.len())?;
    compare_work(at, state, [&before.work, &after.work], is_captured)?;
    let graphs = before.graphs.iter().zip(&after.graphs);
    all_of(graphs.map(|(old, new)| compare_graphs(at, state, old, new)))
}

/// The old and the new work are of one node type.
fn compare_work(at: CurrentStep, state: &State, both: [&Work; 2], is_captured: bool) -> Prediction {
    match both {
        [Work::Memset(old), Work::Memset(new)] => compare_memsets(at, state, [old, new]),
        [
            Work::Conditional { kind: old, .. },
            Work::Conditional { kind: new, .. },
        ] => valid_if(old == new),
        [_, new] => match NodeType::of(new) {
            NodeType::Copy => compare_copies(at, state, both, is_captured),
            NodeType::Other => unknown("an update of a stream memory operation"),
            _ => Ok(()),
        },
    }
}

fn compare_memsets(at: CurrentStep, state: &State, both: [&Memset; 2]) -> Prediction {
    let [old_shape, shape] = both.map(|memset| {
        let rows = memset.extent.rows * memset.extent.slices;
        (rows > 1).then_some((memset.extent.bytes, rows, memset.element))
    });
    valid_if(old_shape == shape)?;
    if shape.is_some() {
        let is_same_pitch = both[0].to.pitch == both[1].to.pitch;
        match both.map(|memset| at.kind(memset.to.region) == MemoryKind::Pitched) {
            [false, false] => valid_if(is_same_pitch)?,
            [true, true] if is_same_pitch => {}
            _ => unknown("an update of a memset whose pitch CUDA chose")?,
        }
    }
    let [old, new] = both.map(|memset| class_of(at, state, memset.to.region.buffer));
    known_if(old == new, "a memset that moves to another kind of memory")
}

fn compare_copies(
    at: CurrentStep,
    state: &State,
    both: [&Work; 2],
    is_captured: bool,
) -> Prediction {
    use Class::{Plain, Pool};
    use MemoryKind::{Array, Device, Pinned, Virtual};
    let [Some(before), Some(after)] = both.map(|copy| transfers(copy).next()) else {
        return Ok(());
    };
    let [old_extent, extent] = both.map(|work| match work {
        Work::CopyBox(copy) if !is_one_row(work) => Some(copy.extent),
        _ => None,
    });
    valid_if(old_extent == extent)?;
    let classes = |(from, to): (Area, Area)| [from, to].map(|it| class_of(at, state, it.buffer));
    let [old, new] = [before, after].map(classes);
    // A capture chooses the memory types of a copy within the host itself.
    let is_host = |class: &Class| matches!(class, Plain(Pinned) | Pool(Pinned));
    if is_captured && (old.iter().all(is_host) || new.iter().all(is_host)) {
        return unknown("an update of a captured copy within the host");
    }
    let [was_unified, is_unified] = both.map(|work| is_unified_copy(at, work));
    if old != new {
        // The driver builds a device pool out of virtual memory, and may take one for the other.
        let as_pool = |class| match class {
            Plain(Virtual) => Pool(Device),
            _ => class,
        };
        valid_if((was_unified && is_unified) || old.map(as_pool) == new.map(as_pool))?;
        return unknown("a copy that moves between these kinds of memory");
    }
    let is_flat = extent.is_none() && !new.contains(&Plain(Array));
    if !is_flat && (before, was_unified) != (after, is_unified) {
        return unknown("an update of a copy of several rows or of an array");
    }
    valid_if(was_unified == is_unified)
}
