//! Graphs, captures and executable graphs.

use super::builder::Builder;
use super::node;
use super::node::NodeTarget;
use crate::calls::action::{Action, Handling};
use crate::calls::value::Value::{Array, Out};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::names::*;
use crate::plan::{
    CaptureTarget, ConditionId, Conditional, ExecId, GraphEdit, GraphId, Node, NodeId, StreamId,
    Update,
};
use crate::spec::words::CaptureMode;
use crate::spec::words::ElementType::{U32, U64};

const CAPTURED_GRAPH: Slot = Slot::Local("captured_graph", U64);
const LAST_NODES: Slot = Slot::Local("last_nodes", U64);
const LAST_COUNT: Slot = Slot::Local("last_count", U64);

pub fn create(b: &mut Builder, id: GraphId, conditions: &[(ConditionId, u32)], nodes: &[Node]) {
    b.either(
        cudaGraphCreate,
        cuGraphCreate,
        values![Out(Slot::Graph(id)), 0],
    );
    for &(condition, default) in conditions {
        create_condition(b, condition, default, id.into());
    }
    node::add_nodes(b, id, &id.into(), nodes);
}

fn create_condition(b: &mut Builder, condition: ConditionId, default: u32, graph: Value) {
    let handle = Out(Slot::Condition(condition));
    if b.is_runtime() {
        let arguments = values![handle, graph, default, cudaGraphCondAssignDefault];
        b.call(cudaGraphConditionalHandleCreate, arguments);
    } else {
        let arguments = values![
            handle,
            graph,
            Slot::Context(b.context),
            default,
            CU_GRAPH_COND_ASSIGN_DEFAULT
        ];
        b.call(cuGraphConditionalHandleCreate, arguments);
    }
}

pub fn create_captured_condition(
    b: &mut Builder,
    condition: ConditionId,
    default: u32,
    stream: StreamId,
) {
    ask_for_the_capture(b, stream);
    create_condition(b, condition, default, CAPTURED_GRAPH.into());
}

/// Adds a conditional node after a capture's last nodes, and makes it the last.
pub fn capture_conditional(
    b: &mut Builder,
    stream: StreamId,
    kind: Conditional,
    condition: ConditionId,
    node: NodeId,
    bodies: &[GraphId],
) {
    ask_for_the_capture(b, stream);
    let handle = Slot::Node(node, None);
    let parameters = node::conditional_parameters(b, node, kind, condition, bodies.len());
    node::add_generic(
        b,
        values![Out(handle), CAPTURED_GRAPH, LAST_NODES, LAST_COUNT],
        parameters,
    );
    for (index, &body) in bodies.iter().enumerate() {
        b.act(Action::Borrow(body, Value::Body(node, index)));
    }
    let flags = b.pick(
        cudaStreamSetCaptureDependencies,
        CU_STREAM_SET_CAPTURE_DEPENDENCIES,
    );
    let mut arguments = vec![b.stream(stream), Array(values![handle])];
    arguments.extend(b.no_edge_data());
    arguments.extend(values![1, flags]);
    b.either(
        cudaStreamUpdateCaptureDependencies,
        cuStreamUpdateCaptureDependencies,
        arguments,
    );
}

fn ask_for_the_capture(b: &mut Builder, stream: StreamId) {
    let status = Out(Slot::Local("status", U32));
    let mut arguments = vec![
        b.stream(stream),
        status,
        Value::NULL,
        Out(CAPTURED_GRAPH),
        Out(LAST_NODES),
    ];
    arguments.extend(b.no_edge_data());
    arguments.push(Out(LAST_COUNT));
    b.either(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo, arguments);
}

pub fn edit(b: &mut Builder, graph: GraphId, edit: &GraphEdit) {
    let (function, from, to) = match *edit {
        GraphEdit::Add(ref nodes) => return node::add_nodes(b, graph, &graph.into(), nodes),
        GraphEdit::Remove(node) => {
            let node = b.node_uses.in_graph(graph, node);
            return b.either(cudaGraphDestroyNode, cuGraphDestroyNode, values![node]);
        }
        GraphEdit::Link(from, to) => (
            b.pick(cudaGraphAddDependencies, cuGraphAddDependencies),
            from,
            to,
        ),
        GraphEdit::Unlink(from, to) => (
            b.pick(cudaGraphRemoveDependencies, cuGraphRemoveDependencies),
            from,
            to,
        ),
    };
    let mut arguments = values![
        graph,
        node::list(b, graph, &[from]),
        node::list(b, graph, &[to])
    ];
    arguments.extend(b.no_edge_data());
    arguments.push(1.into());
    b.call(function, arguments);
}

pub fn clone(b: &mut Builder, clone: GraphId, of: GraphId) {
    b.either(
        cudaGraphClone,
        cuGraphClone,
        values![Out(Slot::Graph(clone)), of],
    );
    let uses = b.node_uses;
    for node in uses.used_in_clone(clone) {
        let arguments = values![
            Out(uses.in_graph(clone, node)),
            uses.in_graph(of, node),
            clone
        ];
        b.call_with(Handling::Harness, cuGraphNodeFindInClone, arguments);
    }
}

pub fn begin_capture(
    b: &mut Builder,
    stream: StreamId,
    mode: CaptureMode,
    into: Option<&CaptureTarget>,
) {
    let stream = b.stream(stream);
    let mode = capture_mode(b, mode);
    let Some(&CaptureTarget { graph, ref after }) = into else {
        return b.either(
            cudaStreamBeginCapture,
            cuStreamBeginCapture,
            vec![stream, mode],
        );
    };
    let arguments = values![
        stream,
        graph,
        node::list(b, graph, after),
        Value::NULL,
        after.len(),
        mode
    ];
    b.either(
        cudaStreamBeginCaptureToGraph,
        cuStreamBeginCaptureToGraph,
        arguments,
    );
}

pub fn end_capture(b: &mut Builder, stream: StreamId, graph: GraphId) {
    let arguments = vec![b.stream(stream), Out(Slot::Graph(graph))];
    b.either(cudaStreamEndCapture, cuStreamEndCapture, arguments);
}

pub fn set_capture_mode(b: &mut Builder, mode: CaptureMode) {
    let function = b.pick(
        cudaThreadExchangeStreamCaptureMode,
        cuThreadExchangeStreamCaptureMode,
    );
    b.call(function, vec![Array(vec![capture_mode(b, mode)])]);
}

fn capture_mode(b: &Builder, mode: CaptureMode) -> Value {
    Value::Constant(match mode {
        CaptureMode::Global => b.pick(cudaStreamCaptureModeGlobal, CU_STREAM_CAPTURE_MODE_GLOBAL),
        CaptureMode::ThreadLocal => b.pick(
            cudaStreamCaptureModeThreadLocal,
            CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
        ),
        CaptureMode::Relaxed => {
            b.pick(cudaStreamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED)
        }
    })
}

pub fn instantiate(
    b: &mut Builder,
    exec: ExecId,
    graph: GraphId,
    auto_free: bool,
    node_priority: bool,
    upload: Option<StreamId>,
) {
    let all = b.pick(
        [
            cudaGraphInstantiateFlagAutoFreeOnLaunch,
            cudaGraphInstantiateFlagUseNodePriority,
            cudaGraphInstantiateFlagUpload,
        ],
        [
            CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
            CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY,
            CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD,
        ],
    );
    let flags = Value::flags(
        all.into_iter()
            .zip([auto_free, node_priority, upload.is_some()]),
    );
    let exec = Out(Slot::Exec(exec));
    // Only the call with a struct takes a stream to upload on.
    let Some(stream) = upload else {
        return b.either(
            cudaGraphInstantiate,
            cuGraphInstantiate,
            values![exec, graph, flags],
        );
    };
    let fields = vec![
        ("flags", flags),
        (b.pick("uploadStream", "hUploadStream"), b.stream(stream)),
    ];
    let arguments = values![exec, graph, Value::Struct(fields)];
    b.either(
        cudaGraphInstantiateWithParams,
        cuGraphInstantiateWithParams,
        arguments,
    );
}

pub fn update(b: &mut Builder, update: &Update) {
    let uses = b.node_uses;
    match *update {
        Update::GraphNode {
            graph,
            node,
            ref to,
        } => {
            node::put(b, NodeTarget::Graph(uses.in_graph(graph, node)), to);
        }
        Update::ExecNode { exec, node, ref to } => {
            node::put(b, NodeTarget::Exec(exec, uses.in_exec(exec, node)), to);
        }
        Update::Enable {
            exec,
            node,
            enabled,
        } => {
            let arguments = values![exec, uses.in_exec(exec, node), u32::from(enabled)];
            b.either(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled, arguments);
        }
        Update::Whole { exec, graph } => {
            let arguments = values![exec, graph, Out(Slot::UpdateResult(exec))];
            b.either(cudaGraphExecUpdate, cuGraphExecUpdate, arguments);
        }
    }
}
