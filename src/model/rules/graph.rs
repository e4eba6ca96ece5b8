//! The graphs, nodes, edits and launches that CUDA refuses.

use std::collections::BTreeSet;

use super::{contexts, work};
use crate::model::bytes::footprint;
use crate::model::graph::{BuiltGraph, NodeType, Resource};
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if};
use crate::plan::{
    BufferId, ConditionId, ExecId, GraphEdit, GraphId, Launch, Node, Op, Region, StreamId, Work,
};
use crate::spec::ErrorCode;
use crate::spec::words::MemoryKind;

const ORPHANED: &str = "memory of a graph that has been destroyed";

/// What the nodes before this one, in the same call, have done.
#[derive(Clone, Default)]
struct Earlier {
    allocated: BTreeSet<BufferId>,
    freed: BTreeSet<BufferId>,
    conditions: BTreeSet<ConditionId>,
}

pub fn check_create(at: CurrentStep, state: &State, nodes: &[Node]) -> Prediction {
    check_nodes(at, state, nodes, &mut Earlier::default(), &mut vec![])
}

/// A node that has an `error` is left out of the graph, and goes to `refused` with its prediction.
fn check_nodes<'n>(
    at: CurrentStep,
    state: &State,
    nodes: &'n [Node],
    earlier: &mut Earlier,
    refused: &mut Vec<(&'n Node, Prediction)>,
) -> Prediction {
    for node in nodes {
        if node.errors.is_empty() {
            check_node(at, state, &node.work, earlier)?;
        } else {
            let prediction = check_node(at, state, &node.work, &mut earlier.clone());
            let is_own_kernel = matches!(node.work, Work::Kernel(Launch::Own { .. }));
            let of_code = known_if(!is_own_kernel, work::OWN_KERNEL);
            refused.push((node, prediction.and(of_code)));
        }
        if let Work::Conditional { bodies, .. } = &node.work {
            for body in bodies {
                check_nodes(at, state, body, earlier, refused)?;
            }
        }
    }
    Ok(())
}

fn check_node(at: CurrentStep, state: &State, work: &Work, earlier: &mut Earlier) -> Prediction {
    match work {
        Work::Alloc(buffer) => _ = earlier.allocated.insert(*buffer),
        Work::Free(region) => {
            valid_if(earlier.freed.insert(region.buffer))?;
            if earlier.allocated.contains(&region.buffer) && region.offset == 0 {
                return Ok(());
            }
        }
        Work::Conditional {
            condition, bodies, ..
        } => valid_if(earlier.conditions.insert(*condition) && !bodies.is_empty())?,
        _ => {}
    }
    check_node_work(at, state, work)
}

/// The step's nodes that have an `error`, each with its prediction.
pub fn predict_refused<'a>(at: CurrentStep<'a>, state: &State) -> Vec<(&'a Node, Prediction)> {
    let mut refused = vec![];
    if let Op::CreateGraph { nodes, .. }
    | Op::Edit {
        edit: GraphEdit::Add(nodes),
        ..
    } = &at.step.op
    {
        _ = check_nodes(at, state, nodes, &mut Earlier::default(), &mut refused);
    }
    refused
}

/// Whether the work can be a node.
pub fn check_node_work(at: CurrentStep, state: &State, work: &Work) -> Prediction {
    let memory = &state.memory;
    let mut used = footprint(work).map(|(it, _)| memory.buffers.get(it.buffer));
    known_if(used.all(|it| !it.is_orphaned || it.is_allocated), ORPHANED)?;
    contexts::check_operands(at, state, work, true)?;
    match *work {
        Work::Alloc(id) => memory.check_alloc_node(at, id),
        Work::Free(region) => check_free_node(at, state, region),
        Work::Child { graph, moved } if !moved => check_copyable(state.graphs.get(graph)),
        Work::Child { graph: id, .. } => {
            let graph = state.graphs.get(id);
            let is_claimed = graph.has_memory_nodes() && state.graphs.has_executable(id);
            let may_move = graph.conditions.is_empty() && !is_claimed;
            require(may_move, ErrorCode::NOT_SUPPORTED)
        }
        Work::Copy { .. } | Work::CopyBox(_) | Work::Memset(_) if at.does_nothing(work) => {
            Err(ErrorCode::INVALID_VALUE.into())
        }
        _ => work::check(at, memory, work, true),
    }
}

fn check_free_node(at: CurrentStep, state: &State, region: Region) -> Prediction {
    let allocation = state.memory.buffers.get(region.buffer);
    let is_reserved = at.kind(region) == MemoryKind::Virtual;
    known_if(!is_reserved, "a node that frees a reservation")?;
    valid_if(region.offset == 0 && allocation.of_graph)?;
    known_if(!allocation.is_orphaned, ORPHANED)?;
    if !allocation.freed_in.is_empty() && state.graphs.has_edits() {
        return unknown("a second node that frees the same memory, after a graph was edited");
    }
    // The graph that allocates the buffer frees it once, or else any number of other graphs do.
    let graphs = [allocation.made_in, state.captures.graph_being_built(at)];
    valid_if(!graphs.iter().any(|it| allocation.freed_in.contains(it)))
}

pub fn check_copyable(graph: &BuiltGraph) -> Prediction {
    require(!graph.is_exclusive(), ErrorCode::NOT_SUPPORTED)
}

pub fn check_instantiate(
    at: CurrentStep,
    state: &State,
    id: GraphId,
    upload: Option<StreamId>,
) -> Prediction {
    let graph = state.graphs.get(id);
    if upload.is_some() {
        let is_alone = !state.captures.any_in_process(at);
        known_if(is_alone, "an instantiation that uploads during a capture")?;
        check_room(at, state, graph)?;
    }
    valid_if(graph.summary().can_be_instantiated)?;
    let is_claimed = graph.is_exclusive() && state.graphs.has_executable(id);
    require(!is_claimed, ErrorCode::NOT_SUPPORTED)
}

pub fn check_edit(at: CurrentStep, state: &State, id: GraphId, edit: &GraphEdit) -> Prediction {
    use NodeType::{Alloc, Conditional, Free};
    let graph = state.graphs.get(id);
    let has_edge = |from, to| graph.edges().any(|it| Some(it) == graph.edge(from, to));
    match *edit {
        GraphEdit::Add(ref nodes) => {
            let mut types = nodes.iter().map(|node| NodeType::of(&node.work));
            let is_in_use = graph.has(Conditional) || state.graphs.has_executable(id);
            if is_in_use && types.any(|it| matches!(it, Alloc | Free | Conditional)) {
                return unknown(
                    "adding such a node to a graph with an executable or a conditional node",
                );
            }
            check_create(at, state, nodes)
        }
        GraphEdit::Remove(_) | GraphEdit::Unlink(..) if graph.has_memory_nodes() => Err(
            Fault::unnamed("a deletion from a graph that allocates or frees"),
        ),
        GraphEdit::Remove(node) => match graph.type_of(node) {
            None | Some(Conditional) => unknown("removing a conditional node"),
            Some(_) => Ok(()),
        },
        GraphEdit::Link(from, to) if from == to => unknown("an edge from a node to itself"),
        GraphEdit::Link(from, to) => valid_if(!has_edge(from, to)),
        GraphEdit::Unlink(from, to) => valid_if(has_edge(from, to)),
    }
}

pub fn check_launch(at: CurrentStep, state: &State, id: ExecId) -> Prediction {
    let exec = state.graphs.exec(id);
    let is_allocated = |&buffer: &BufferId| state.memory.buffers.get(buffer).is_allocated;
    valid_if(exec.auto_free || !exec.graph.allocations().iter().any(is_allocated))?;
    let is_captured = |need: &Resource| match *need {
        Resource::Event(event) => state.events.get(event).captured.is_some(),
        _ => false,
    };
    if exec.graph.has(NodeType::Wait) && exec.graph.summary().needs.keys().any(is_captured) {
        return unknown("a launch whose event was last recorded in a capture");
    }
    check_room(at, state, &exec.graph)
}

pub fn check_room(at: CurrentStep, state: &State, graph: &BuiltGraph) -> Prediction {
    let sizes = graph.allocations().iter().map(|&id| at.buffer(id).size);
    let total = sizes.fold(0, u64::saturating_add);
    let situation = "a graph that allocates more than half of the device's memory";
    let room = state.memory.placement.check_room(at, total, 0);
    room.or(unknown(situation))
}
