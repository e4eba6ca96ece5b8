//! Work as a graph's node: added to a graph, or set on a node of a graph or of an executable.

use super::builder::Builder;
use super::copy::as_one_row;
use super::launch::Invocation;
use super::memory::padded_size;
use super::{copy, launch, memset, pool};
use crate::calls::action::{Action, Handling};
use crate::calls::value::Value::{Array, Bytes, Out, Written};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Function;
use crate::catalogue::names::*;
use crate::plan::{
    BoxCopy, BufferId, ConditionId, Conditional, ExecId, GraphId, Node, NodeId, Region, Route, Work,
};
use crate::spec::words::{MemoryKind, PoolKind};

/// Where work goes. Most kinds of node have one function for each of these.
#[derive(Clone, Copy)]
pub enum NodeTarget<'a> {
    New(NewNode<'a>),
    Graph(Slot),
    Exec(ExecId, Slot),
}

#[derive(Clone, Copy)]
pub struct NewNode<'a> {
    id: NodeId,
    graph: &'a Value,
    /// The graph that the step names. `graph` is that one, or a body within it.
    owner: GraphId,
    after: &'a [NodeId],
}

/// The runtime's functions for one kind of node and then the driver's, in the order of [`NodeTarget`].
type Family = [[Function; 3]; 2];

#[rustfmt::skip]
const COPY: Family = [
    [cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams],
    [cuGraphAddMemcpyNode, cuGraphMemcpyNodeSetParams, cuGraphExecMemcpyNodeSetParams],
];
#[rustfmt::skip]
const COPY_1D: Family = [
    [cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D],
    COPY[1],
];
#[rustfmt::skip]
const MEMSET: Family = [
    [cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams],
    [cuGraphAddMemsetNode, cuGraphMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams],
];
#[rustfmt::skip]
const KERNEL: Family = [
    [cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams],
    [cuGraphAddKernelNode, cuGraphKernelNodeSetParams, cuGraphExecKernelNodeSetParams],
];
#[rustfmt::skip]
const HOST: Family = [
    [cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams],
    [cuGraphAddHostNode, cuGraphHostNodeSetParams, cuGraphExecHostNodeSetParams],
];
#[rustfmt::skip]
const RECORD: Family = [
    [cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent],
    [cuGraphAddEventRecordNode, cuGraphEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent],
];
#[rustfmt::skip]
const WAIT: Family = [
    [cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent],
    [cuGraphAddEventWaitNode, cuGraphEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent],
];
#[rustfmt::skip]
const CHILD: Family = [
    [cudaGraphAddChildGraphNode, cudaGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams],
    [cuGraphAddChildGraphNode, cuGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams],
];

pub fn add_nodes(b: &mut Builder, owner: GraphId, graph: &Value, nodes: &[Node]) {
    for node in nodes {
        b.act(Action::Node(node.origin.span));
        let target = NodeTarget::New(NewNode {
            id: node.id,
            owner,
            graph,
            after: &node.after,
        });
        if node.errors.is_empty() {
            put(b, target, &node.work);
        } else {
            // What follows the call, such as a conditional node's bodies, needs the node.
            let handling = Handling::MustFail(node.id, node.errors.clone());
            b.up_to_the_first_call(handling, |b| put(b, target, &node.work));
        }
    }
}

/// The arguments that every function for adding a node starts with.
fn new_node_arguments(b: &Builder, new: NewNode) -> Vec<Value> {
    let after = list(b, new.owner, new.after);
    values![
        Out(Slot::Node(new.id, None)),
        new.graph.clone(),
        after,
        new.after.len()
    ]
}

pub fn list(b: &Builder, graph: GraphId, nodes: &[NodeId]) -> Value {
    let handle = |&node: &NodeId| b.node_uses.in_graph(graph, node).into();
    if nodes.is_empty() {
        Value::NULL
    } else {
        Array(nodes.iter().map(handle).collect())
    }
}

/// Adds a node that does the work, or sets it on one that exists.
pub fn put(b: &mut Builder, target: NodeTarget, work: &Work) {
    let (family, parameters) = match (work, target) {
        (&Work::Copy { from, to, route }, _)
            if b.is_runtime() && !copy::has_an_array(b, from, to) =>
        {
            let kind = copy::direction_of(b, from, to, is_unified_in_a_node(b, from, to, route));
            (
                COPY_1D,
                values![b.address(to), b.address(from), Bytes(from.size), kind],
            )
        }
        (&Work::Copy { from, to, route }, _) => (COPY, copy_node(b, &as_one_row(from, to, route))),
        (Work::CopyBox(copy), _) => (COPY, copy_node(b, copy)),
        (Work::Memset(memset), _) => (MEMSET, vec![memset::node_parameters(b, memset)]),
        (Work::Kernel(launch), _) => (
            KERNEL,
            vec![launch::invocation(b, launch).node_parameters(b)],
        ),
        (&Work::Delay { nanoseconds }, _) => (
            KERNEL,
            vec![Invocation::delay(nanoseconds).node_parameters(b)],
        ),
        (Work::Callback { to, data }, _) => {
            (HOST, vec![launch::host_node_parameters(b, *to, data)])
        }
        (&Work::Record { event, .. }, _) => (RECORD, values![event]),
        (&Work::Wait { event, .. }, _) => (WAIT, values![event]),
        (&Work::Child { graph, moved: true }, NodeTarget::New(new)) => {
            return move_child(b, new, graph);
        }
        (&Work::Child { graph, .. }, NodeTarget::Graph(_)) => {
            (CHILD, vec![child_parameters(b, values!["graph": graph])])
        }
        (&Work::Child { graph, .. }, _) => (CHILD, values![graph]),
        (Work::Empty, NodeTarget::New(new)) => {
            return b.either(
                cudaGraphAddEmptyNode,
                cuGraphAddEmptyNode,
                new_node_arguments(b, new),
            );
        }
        (&Work::Alloc(buffer), NodeTarget::New(new)) => {
            return add_allocation(b, new, buffer);
        }
        (&Work::Free(region), NodeTarget::New(new)) => {
            let arguments = [new_node_arguments(b, new), vec![b.address_to_free(region)]].concat();
            return b.either(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, arguments);
        }
        (
            Work::Conditional {
                kind,
                condition,
                bodies,
            },
            NodeTarget::New(new),
        ) => {
            return add_conditional(b, new, *kind, *condition, bodies);
        }
        _ => unreachable!("planning allows no such node"),
    };
    let [add, set, set_in_exec] = b.pick(family[0], family[1]);
    let (function, mut arguments) = match target {
        NodeTarget::New(new) => (add, new_node_arguments(b, new)),
        NodeTarget::Graph(node) => (set, values![node]),
        NodeTarget::Exec(exec, node) => (set_in_exec, values![exec, node]),
    };
    arguments.extend(parameters);
    // Some of the driver's functions for copies and memsets end in the context.
    if matches!(function.parameters(b.instance.cuda), [.., ("ctx", _)]) {
        arguments.push(Slot::Context(b.context).into());
    }
    b.call(function, arguments);
}

fn copy_node(b: &Builder, copy: &BoxCopy) -> Vec<Value> {
    let unified = is_unified_in_a_node(b, copy.from.region, copy.to.region, copy.route);
    vec![copy::parameters(b, copy, unified)]
}

/// Without concurrent managed access, a node must say where its managed memory is.
fn is_unified_in_a_node(b: &Builder, from: Region, to: Region, route: Route) -> bool {
    let has_managed = [from, to]
        .iter()
        .any(|&side| b.kind(side) == MemoryKind::Managed);
    let is_allowed = !has_managed || b.instance.has_concurrent_managed_access;
    is_allowed && b.instance.is_unified(from, to, route)
}

fn add_allocation(b: &mut Builder, new: NewNode, id: BufferId) {
    let mut arguments = new_node_arguments(b, new);
    arguments.push(values![
        "poolProps": pool::properties(b, PoolKind::Device, None),
        "bytesize": Bytes(padded_size(b.instance.buffer(id))),
        "dptr": Written(b.base(id)),
    ]);
    b.either(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, arguments);
    b.align(id);
}

fn move_child(b: &mut Builder, new: NewNode, child: GraphId) {
    let ownership = b.pick(
        cudaGraphChildGraphOwnershipMove,
        CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE,
    );
    add_generic(
        b,
        new_node_arguments(b, new),
        child_parameters(b, values!["graph": child, "ownership": ownership]),
    );
    b.act(Action::Forget(Slot::Graph(child)));
}

fn child_parameters(b: &Builder, child: Value) -> Value {
    values!["type": b.pick(cudaGraphNodeTypeGraph, CU_GRAPH_NODE_TYPE_GRAPH), "graph": child]
}

fn add_conditional(
    b: &mut Builder,
    new: NewNode,
    kind: Conditional,
    condition: ConditionId,
    bodies: &[Vec<Node>],
) {
    let parameters = conditional_parameters(b, new.id, kind, condition, bodies.len());
    add_generic(b, new_node_arguments(b, new), parameters);
    for (index, body) in bodies.iter().enumerate() {
        add_nodes(b, new.owner, &Value::Body(new.id, index), body);
    }
}

pub fn conditional_parameters(
    b: &Builder,
    node: NodeId,
    kind: Conditional,
    condition: ConditionId,
    bodies: usize,
) -> Value {
    let kind = match kind {
        Conditional::If => b.pick(cudaGraphCondTypeIf, CU_GRAPH_COND_TYPE_IF),
        Conditional::While => b.pick(cudaGraphCondTypeWhile, CU_GRAPH_COND_TYPE_WHILE),
        Conditional::Switch => b.pick(cudaGraphCondTypeSwitch, CU_GRAPH_COND_TYPE_SWITCH),
    };
    let mut fields = vec![
        ("handle", condition.into()),
        ("type", kind.into()),
        ("size", bodies.into()),
        ("phGraph_out", Written(Slot::Bodies(node))),
    ];
    fields.extend((!b.is_runtime()).then(|| ("ctx", Slot::Context(b.context).into())));
    let node_type = b.pick(cudaGraphNodeTypeConditional, CU_GRAPH_NODE_TYPE_CONDITIONAL);
    values!["type": node_type, "conditional": Value::Struct(fields)]
}

/// For the kinds of node that have no function of their own.
pub fn add_generic(b: &mut Builder, mut arguments: Vec<Value>, parameters: Value) {
    arguments.splice(3..3, b.no_edge_data());
    arguments.push(parameters);
    b.either(cudaGraphAddNode, cuGraphAddNode, arguments);
}
