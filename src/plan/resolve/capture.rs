//! Stream captures, and the work that they turn into nodes.

use std::sync::Arc;

use super::state::Container;
use super::{Resolved, Resolver, conditional, graph, optional};
use crate::plan::{CaptureTarget, GraphId, Handle, Launch, Op, StreamId, Work};
use crate::spec::steps::graph as written;
use crate::spec::words::CaptureMode;

pub fn begin(r: &mut Resolver, step: &written::BeginCaptureStep) -> Resolved<Op> {
    let find = r.find();
    let stream = find.stream_or_default(&step.stream)?;
    let mode = r.scope.choice(&step.mode, CaptureMode::Global)?;
    let into = optional(&step.into, |word| {
        let graph = find.graph(word)?;
        let after = graph::union(&step.after.0, |id| find.top_nodes(graph, id));
        after.map(|after| CaptureTarget { graph, after })
    })?;
    let is_stray = into.is_none() && !step.after.0.is_empty();
    r.here
        .forbid_if(is_stray, "after", "a capture without `into`")?;
    Ok(open(r, stream, mode, into))
}

pub fn open(
    r: &mut Resolver,
    stream: StreamId,
    mode: CaptureMode,
    into: Option<CaptureTarget>,
) -> Op {
    if r.here.may_succeed() {
        let (queue, graph) = (r.find().queue(stream), into.as_ref().map(|into| into.graph));
        let capture = Container::Capture(r.captures.begin(queue, graph));
        if let Some(graph) = graph {
            r.lifetimes.nest(capture, Container::Graph(graph));
        }
    }
    Op::BeginCapture { stream, mode, into }
}

pub fn end(r: &mut Resolver, step: &written::EndCaptureStep) -> Resolved<Op> {
    let name = optional(&step.name, |name| r.declare(name))?;
    let stream = r.find().stream_or_default(&step.stream)?;
    let text = name.as_ref().map_or("graph".into(), |it| it.text.clone());
    let (graph, is_new) = close(r, stream, &text);
    match name {
        Some(name) if is_new => r.bind_handle(name, Handle::Graph(graph)),
        Some(_) => {
            let subject = "the end of a capture `into` a graph";
            r.here.forbid(Some("name"), subject)?
        }
        None if is_new && r.here.may_succeed() => {
            _ = r.here.required(&step.name, "name", "`end_capture`")?
        }
        None => {}
    }
    Ok(Op::EndCapture { stream, graph })
}

/// Gives the graph that the capture was into, or else a new one of this name; and which it is.
pub fn close(r: &mut Resolver, stream: StreamId, name: &Arc<str>) -> (GraphId, bool) {
    let queue = r.find().queue(stream);
    let ended = r.captures.end(queue, &r.here);
    let into = ended.as_ref().and_then(|&(_, into, _)| into);
    let graph = into.unwrap_or_else(|| r.graphs.add(&mut r.instance.names, name, None));
    if let Some((capture, _, nodes)) = ended {
        r.lifetimes
            .nest(Container::Capture(capture), Container::Graph(graph));
        // CUDA may destroy the graph of a capture that fails.
        if r.here.may_fail() {
            r.lifetimes.invalidate(Handle::Graph(graph), r.here.span());
        }
        for (id, nodes) in nodes {
            r.graphs.name_nodes(graph, id, &nodes);
        }
    }
    (graph, into.is_none())
}

/// Queues work on a stream. If it is captured and its step has an `id`, it gets a node.
pub fn enqueue(r: &mut Resolver, work: Work, stream: StreamId) -> Resolved<Op> {
    // A kernel that sets a condition from outside its graph would fault.
    if let Work::Kernel(
        Launch::SetCondition { condition, .. } | Launch::CountDown { condition, .. },
    ) = work
    {
        conditional::check_stream_captures(r, condition, stream)?;
    }
    let mut node = None;
    let queue = r.find().queue(stream);
    if r.here.may_succeed()
        && let Some(capture) = r.captures.follow(&work, queue)
        && let Some(id) = r.here.origin.id.clone()
    {
        r.captures
            .name_node(capture, id, *node.insert(r.graphs.new_node()));
    }
    Ok(Op::Enqueue { work, stream, node })
}
