//! Builds and changes graphs: from planned nodes, by edits and updates, and by capture.
//!
//! The bodies of a captured conditional node are graphs with names of their own, which later steps
//! fill. So each change to a body is passed on to the graph that holds it.

use std::sync::Arc;

use crate::exec::Reply;
use crate::model::bytes::footprint;
use crate::model::graph::{
    BuiltGraph, BuiltNode, NodeOperation, Resource, change_node, updated_operation,
};
use crate::model::handles::BodyPlace;
use crate::model::memory::Permissions;
use crate::model::rules::graph::predict_refused;
use crate::model::rules::work::is_unified_copy;
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::plan::{
    ConditionId, Conditional, GraphEdit, GraphId, Location, Node, NodeId, Op, StreamId, Update,
    Work, WorkKind,
};
use crate::spec::ErrorCode;
use crate::spec::words::Protection;

pub fn build(
    at: CurrentStep,
    state: &mut State,
    nodes: &[Node],
    conditions: &[(ConditionId, u32)],
) -> Arc<BuiltGraph> {
    let mut graph = BuiltGraph::new(vec![], conditions.to_vec());
    for node in nodes.iter().filter(|node| node.errors.is_empty()) {
        let after = graph.indices(&node.after);
        graph.push(build_node(at, state, node, after));
    }
    Arc::new(graph)
}

/// Notes the errors of the step's nodes that must be refused. Returns the step's reply, if one of
/// them may not be refused in that way.
pub fn add_refused_nodes(at: CurrentStep, state: &mut State) -> Option<Reply> {
    let mut wrong = None;
    for (node, prediction) in predict_refused(at, state) {
        let accepts = |code| node.errors.iter().any(|error| error.covers(code));
        let Err(fault) = prediction else {
            wrong.get_or_insert(Reply::WrongNodeResult(node.id, ErrorCode::NONE));
            continue;
        };
        match fault.reply(accepts) {
            Reply::Error(code) if accepts(code) => state.threads.note_error(at, fault.exact_code()),
            Reply::Error(code) => _ = wrong.get_or_insert(Reply::WrongNodeResult(node.id, code)),
            other => {
                state.threads.note_error(at, None);
                wrong.get_or_insert(other);
            }
        }
    }
    wrong
}

fn build_node(
    at: CurrentStep,
    state: &mut State,
    node: &Node,
    after: Vec<usize>,
) -> Arc<BuiltNode> {
    Arc::new(BuiltNode {
        id: Some(node.id),
        origin: node.origin.clone(),
        captured_on: None,
        after,
        enabled: true,
        operation: operation(at, state, &node.work),
    })
}

/// Makes a node's operation, and notes any memory that it allocates or frees.
fn operation(at: CurrentStep, state: &mut State, work: &Work) -> NodeOperation {
    let (memory, home) = (&mut state.memory, state.captures.graph_being_built(at));
    let child = |graph: &Arc<BuiltGraph>| match at.budget.may_be_a_child(graph) {
        true => graph.clone(),
        false => Arc::default(),
    };
    let mut graphs = vec![];
    match *work {
        Work::Child { graph, .. } => graphs.push(child(state.graphs.get(graph))),
        Work::LaunchGraph(exec) => graphs.push(child(&state.graphs.exec(exec).graph)),
        Work::Conditional { ref bodies, .. } => {
            graphs.extend(bodies.iter().map(|body| build(at, state, body, &[])))
        }
        Work::Alloc(buffer) => {
            // A captured allocation keeps the access that its pool gives at that moment.
            let own = at.gpu_of(at.buffer(buffer).context);
            let mut access = match at.step.op {
                Op::Enqueue { .. } => memory.pooled_access(at, buffer),
                _ => Permissions::default(),
            };
            access.set(Location::Device(own), Protection::ReadWrite);
            memory.buffers.add_alloc_node(buffer, home, access);
            memory.place_in_pool(at, buffer);
        }
        Work::Free(region) => memory.buffers.add_free_node(region.buffer, home),
        _ => {}
    }
    NodeOperation {
        work: work.clone(),
        graphs,
        needs: needs_of(state, work),
        contexts: [at.target_context(); 2],
        is_indirect_copy: state.memory.is_indirect_copy(at, work),
        is_unified_copy: is_unified_copy(at, work),
        is_moved_to_pageable: false,
    }
}

/// What a node with this work refers to from now on. CUDA does not look into the arguments of a
/// kernel or a callback, so those are checked only when the node runs.
fn needs_of(state: &State, work: &Work) -> Vec<Resource> {
    let mut needs = vec![];
    if let Work::Record { event, .. } | Work::Wait { event, .. } = *work {
        let events = state.events.import_of(event).into_iter().chain([event]);
        needs.extend(events.map(Resource::Event));
    } else if !matches!(work.kind(), WorkKind::Kernel | WorkKind::Callback) {
        for (area, _) in footprint(work) {
            let registrations = state.memory.registrations.within(area.hull());
            let mappings = state.memory.mappings.within(area.hull());
            needs.extend(registrations.map(|made| Resource::Registration(area.buffer, made.step)));
            needs.extend(mappings.map(|(_, made)| Resource::Mapping(area.buffer, made.step)));
            needs.push(Resource::Buffer(area.buffer));
        }
    }
    needs
}

pub fn edit(at: CurrentStep, state: &mut State, id: GraphId, edit: &GraphEdit) {
    match edit {
        GraphEdit::Add(nodes) if state.graphs.begin_adding(at, id) => {
            for node in nodes.iter().filter(|node| node.errors.is_empty()) {
                let mut after = state.graphs.get(id).indices(&node.after);
                after.sort_unstable();
                let node = build_node(at, state, node, after);
                Arc::make_mut(state.graphs.get_mut(id)).push(node);
            }
        }
        _ => state.graphs.rewire(at, id, edit),
    }
    note_definition_changed(at, state, id);
}

pub fn update(at: CurrentStep, state: &mut State, update: &Update) {
    match *update {
        _ if !state.graphs.may_update(at, update) => {}
        Update::GraphNode {
            graph,
            node,
            ref to,
        } => {
            let new = operation(at, state, to);
            let put = |node: &mut BuiltNode| node.operation = new.in_place_of(&node.operation);
            change_node(state.graphs.get_mut(graph), node, &put);
            note_definition_changed(at, state, graph);
        }
        Update::ExecNode { exec, node, ref to } => {
            let new = operation(at, state, to);
            let put =
                |node: &mut BuiltNode| node.operation = updated_operation(&node.operation, &new);
            change_node(state.graphs.exec_mut(exec), node, &put);
        }
        Update::Enable {
            exec,
            node,
            enabled,
        } => change_node(state.graphs.exec_mut(exec), node, &|it| {
            it.enabled = enabled
        }),
        Update::Whole { exec, graph } => state.graphs.update_exec(exec, graph),
    }
}

/// Returns whether a capture takes the work, which then does not run.
pub fn capture(
    at: CurrentStep,
    state: &mut State,
    work: &Work,
    stream: StreamId,
    id: Option<NodeId>,
) -> bool {
    if let Work::Wait { event, external } = *work
        && let (Some(recorded), false) = (&state.events.get(event).captured, external)
    {
        state.captures.join(at, stream, recorded);
    }
    let Some(position) = state.captures.position(at, stream) else {
        return false;
    };
    match *work {
        Work::Record { event, external } if !external => {
            state.events.note_record(event, Some(position.clone()))
        }
        Work::Wait { external, .. } if !external => {}
        _ if at.does_nothing(work) => {}
        _ => {
            let operation = operation(at, state, work);
            state.captures.add(at, stream, id, operation);
        }
    }
    true
}

pub fn end_capture(at: CurrentStep, state: &mut State, stream: StreamId, graph: GraphId) {
    let capture = state.captures.capture_of(at, stream);
    state.graphs.define(graph, state.captures.end(at, stream));
    state.graphs.set_holder(capture, graph);
    note_definition_changed(at, state, graph);
}

pub fn capture_conditional(
    at: CurrentStep,
    state: &mut State,
    stream: StreamId,
    (kind, condition): (Conditional, ConditionId),
    node: NodeId,
    bodies: &[GraphId],
) {
    let Some(capture) = state.captures.capture_of(at, stream) else {
        return;
    };
    for (index, &body) in bodies.iter().enumerate() {
        let place = BodyPlace {
            node,
            condition,
            index,
            capture,
            holder: None,
        };
        state.graphs.add_body(body, place);
    }
    let count = state.graphs.bodies().len() as u64;
    at.spend(count, "captured conditional nodes");
    let work = Work::Conditional {
        kind,
        condition,
        bodies: vec![vec![]; bodies.len()],
    };
    self::capture(at, state, &work, stream, Some(node));
}

/// If the graph is a body, puts it into its node, and so on outwards.
fn note_definition_changed(at: CurrentStep, state: &mut State, mut graph: GraphId) {
    let mut visited = 0;
    while let Some(&place) = state.graphs.bodies().get(&graph) {
        let body = state.graphs.get(graph).clone();
        if !at.budget.may_be_a_child(&body) {
            return;
        }
        let put = |node: &mut BuiltNode| {
            if let Some(old) = node.operation.graphs.get_mut(place.index) {
                *old = body.clone();
            }
        };
        visited += state.captures.change_node(place.node, put);
        let Some(holder) = place.holder else {
            break;
        };
        visited += state.graphs.get(holder).size;
        change_node(state.graphs.get_mut(holder), place.node, &put);
        graph = holder;
    }
    at.spend(visited, "edits of large graphs");
}
