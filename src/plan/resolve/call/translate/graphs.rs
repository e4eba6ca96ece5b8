//! What a call does to graphs, executables and captures.

use super::{Translator, commands};
use crate::effects::{AddedNode, Command, Value};
use crate::plan::resolve::call::operand::CallValue;
use crate::plan::resolve::call::saves::Leftover;
use crate::plan::resolve::graph::union;
use crate::plan::resolve::{Resolved, capture, optional, used_after};
use crate::plan::{
    Argument, CaptureTarget, Change, ExecId, GraphEdit, GraphId, Handle, Launch, Node, NodeId, Op,
    RawArgument, Update, Work,
};
use crate::spec::Span;
use crate::spec::words::CaptureMode;

/// A handle that the model cannot follow does no harm if it is null, or if the call must fail.
fn unfollowed<T>(t: &Translator, handle: &CallValue) -> Resolved<Option<T>> {
    match handle.is_null() || !t.r.here.may_succeed() {
        true => Ok(None),
        false => Err(handle.unknown()),
    }
}

pub fn exec(t: &Translator, exec: &CallValue) -> Resolved<Option<ExecId>> {
    match exec.value() {
        Some(&RawArgument::Exec(exec)) => Ok(Some(exec)),
        _ => unfollowed(t, exec),
    }
}

/// A graph that is only looked up may be any graph, even the one that it is to be added to.
pub fn graph(t: &Translator, graph: &CallValue) -> Resolved<Option<GraphId>> {
    match graph.value() {
        Some(&RawArgument::Graph(id)) => check_live(t, id, graph.span).map(Some),
        Some(RawArgument::Null) => Ok(None),
        _ => Err(graph.unknown()),
    }
}

fn check_live(t: &Translator, graph: GraphId, span: Span) -> Resolved<GraphId> {
    let message = "this is used after its graph is destroyed";
    let end = t.r.lifetimes.destroyed_at(Handle::Graph(graph));
    end.map_or(Ok(graph), |at| used_after(span, message, "destroyed", at))
}

/// A node, with its graph. `wanted` is the graph that it must be in.
fn node(
    t: &Translator,
    node: &CallValue,
    wanted: Option<GraphId>,
) -> Resolved<Option<(GraphId, NodeId)>> {
    let Some(&RawArgument::Node(graph, id)) = node.value() else {
        return unfollowed(t, node);
    };
    let root = t.r.lifetimes.root_of(check_live(t, graph, node.span)?);
    if wanted.is_some_and(|wanted| t.r.lifetimes.root_of(wanted) != root) {
        let message = "this node is in another graph";
        let help = "name one of the same graph";
        return t.r.here.refuse(node.span, message, help).map(|()| None);
    }
    Ok(Some((graph, id)))
}

/// Whether the node is one that a call only looked up. A new edge of such a node can only order
/// more than the model sees, which is safe.
fn is_unseen(t: &mut Translator, node: &CallValue) -> bool {
    let is_unseen = node.value().is_none();
    if is_unseen {
        t.call.changes.push(Change::Ordering);
    }
    is_unseen
}

/// A graph that gains nodes, and those of its nodes that the new ones follow.
fn target(
    t: &mut Translator,
    to: &CallValue,
    after: &[CallValue],
) -> Resolved<Option<CaptureTarget>> {
    let after = Vec::from_iter(after.iter().filter(|each| !is_unseen(t, each)));
    optional(&graph(t, to)?, |&graph| {
        t.r.find().not_captured_into(graph, to.span)?;
        let find = |each: &&_| Ok(Vec::from_iter(node(t, each, Some(graph))?.map(|it| it.1)));
        union(&after, find).map(|after| CaptureTarget { graph, after })
    })
}

/// The work of one node. Several commands count as one piece of work that uses all their memory.
fn node_work(t: &mut Translator, commands: Vec<Command<CallValue>>, of: GraphId) -> Resolved<Work> {
    t.r.here.graph = Some(of);
    let mut works = commands::works(t, commands, None)?;
    if works.len() <= 1 && !matches!(works[..], [Work::CopyBatch(_) | Work::WaitValue { .. }]) {
        return Ok(works.pop().unwrap_or(Work::Empty));
    }
    let mut args = vec![];
    for work in works {
        match work {
            Work::WaitValue { .. } if t.r.here.may_succeed() => {
                let message = "a wait for a value that a `call` puts in a graph may never end";
                let help = "capture a `wait_value` step instead";
                return t.r.here.mistake(message, help);
            }
            Work::WriteValue { to, .. } => args.push(Argument::Out(to)),
            Work::CopyBatch(copies) => {
                let uses = |(from, to)| [Argument::In(from), Argument::Out(to)];
                args.extend(copies.into_iter().flat_map(uses));
            }
            Work::Kernel(Launch::Own { args: more, .. }) => args.extend(more),
            _ => {}
        }
    }
    Ok(commands::unknown_work(args))
}

pub fn begin_capture(
    t: &mut Translator,
    stream: &CallValue,
    mode: CaptureMode,
    into: Option<(CallValue, Vec<CallValue>)>,
) -> Resolved<Option<Op>> {
    let stream = stream.stream()?;
    let into = match optional(&into, |(graph, after)| target(t, graph, after))? {
        Some(None) => return Ok(None),
        into => into.flatten(),
    };
    t.add_leftover(Leftover::Capture(stream));
    Ok(Some(capture::open(t.r, stream, mode, into)))
}

pub fn end_capture(t: &mut Translator, stream: &CallValue, into: &CallValue) -> Resolved<Op> {
    let (stream, name) = (stream.stream()?, t.name(into));
    let (graph, _) = capture::close(t.r, stream, &name);
    t.remove_leftover(Leftover::Capture(stream));
    t.learn(into, RawArgument::Graph(graph));
    Ok(Op::EndCapture { stream, graph })
}

pub fn add_node(t: &mut Translator, new: AddedNode<CallValue>) -> Resolved<Option<Op>> {
    let Some(CaptureTarget { graph, after }) = target(t, &new.graph, &new.after)? else {
        return Ok(None);
    };
    let id = t.r.graphs.new_node();
    t.learn(&new.into, RawArgument::Node(graph, id));
    let edit = GraphEdit::Add(vec![Node {
        id,
        after,
        work: node_work(t, new.commands, graph)?,
        origin: t.r.here.origin.clone(),
        errors: vec![],
    }]);
    Ok(Some(Op::Edit { graph, edit }))
}

pub fn set_node(
    t: &mut Translator,
    within: Option<CallValue>,
    which: &CallValue,
    commands: Vec<Command<CallValue>>,
) -> Resolved<Option<Op>> {
    let exec = optional(&within, |within| exec(t, within))?;
    let source = exec.flatten().map(|exec| t.r.graphs.source(exec));
    let Some((graph, node)) = node(t, which, source)? else {
        return Ok(None);
    };
    let update = match (exec, node_work(t, commands, graph)?) {
        (_, Work::Alloc(_) | Work::Free(_)) => {
            let message = "CUDA cannot update a node to this";
            t.r.here
                .refuse(t.r.here.span(), message, "add a new node")?;
            None
        }
        (None, to) => Some(Update::GraphNode { graph, node, to }),
        (Some(exec), to) => exec.map(|exec| Update::ExecNode { exec, node, to }),
    };
    Ok(update.map(Box::new).map(Op::Update))
}

pub fn enable(
    t: &Translator,
    within: &CallValue,
    which: &CallValue,
    enabled: bool,
) -> Resolved<Option<Op>> {
    let Some(exec) = exec(t, within)? else {
        return Ok(None);
    };
    let found = node(t, which, Some(t.r.graphs.source(exec)))?;
    let update = found.map(|(_, node)| Update::Enable {
        exec,
        node,
        enabled,
    });
    Ok(update.map(Box::new).map(Op::Update))
}

pub fn link(t: &mut Translator, of: &CallValue, ends: &[CallValue; 2]) -> Resolved<Option<Op>> {
    match ends.iter().any(|end| is_unseen(t, end)) {
        true => Ok(None),
        false => edge(t, of, ends, GraphEdit::Link),
    }
}

pub fn edge(
    t: &Translator,
    of: &CallValue,
    [from, to]: &[CallValue; 2],
    edit: fn(NodeId, NodeId) -> GraphEdit,
) -> Resolved<Option<Op>> {
    let Some(graph) = graph(t, of)? else {
        return Ok(None);
    };
    let ends = node(t, from, Some(graph))?.zip(node(t, to, Some(graph))?);
    let edit = ends.map(|((_, from), (_, to))| edit(from, to));
    Ok(edit.map(|edit| Op::Edit { graph, edit }))
}
