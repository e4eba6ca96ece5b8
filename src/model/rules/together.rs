//! What the rounds of a `together` may share.
//!
//! The model plays one of the orders in which their calls can come. The detector makes that enough
//! for accesses to bytes. For all else, no round may change what another one names.

use super::operands::Operands;
use crate::exec::{HazardKind, Reply};
use crate::model::bytes::footprint;
use crate::model::graph::BuiltGraph;
use crate::model::handles::Claim::{self, Change, Quiet, Use};
use crate::model::handles::{Captures, Subject};
use crate::model::schedule::Schedule;
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::plan::{
    BufferId, Handle, Op, PoolRef, Query, RawArgument, Region, StreamId, SyncTarget, Work,
};
use crate::spec::Diagnostic;
use crate::spec::words::PoolAttribute::{Reserved, ReservedHigh, UsedHigh};

type Claims = Vec<(Subject, Claim)>;

/// The step's claims, if it is in a round.
pub fn claims(at: CurrentStep, state: &State) -> Claims {
    let mut all = vec![];
    if at.together().is_some() {
        add_captures(at, &state.captures, &mut all);
        add_op(at, state, &mut all);
        add_operands(at, state, &mut all);
    }
    all
}

/// While a stream captures, a sync of the device fails. If it is blocking, so does any use of the
/// legacy stream.
fn add_captures(at: CurrentStep, captures: &Captures, all: &mut Claims) {
    for (stream, _) in captures.streams() {
        if stream.is_blocking() {
            all.push((Subject::Stream(at.resolve(StreamId::LEGACY)), Quiet));
        }
        all.extend([(Subject::Stream(stream), Change), (Subject::Device, Quiet)]);
    }
}

fn subject(at: CurrentStep, handle: Handle) -> Subject {
    match handle {
        Handle::Stream(stream) => Subject::Stream(at.resolve(stream)),
        _ => Subject::Handle(handle),
    }
}

fn add_op(at: CurrentStep, state: &State, all: &mut Claims) {
    let of = |handle| subject(at, handle);
    let of_pool = |pool| match pool {
        PoolRef::Pool(id) => of(Handle::Pool(id)),
        PoolRef::GraphMemory => Subject::GraphMemory,
    };
    let mut change = |id: BufferId| {
        let of_graph = state.memory.buffers.get(id).of_graph;
        let pool = at.buffer(id).pool.filter(|_| !of_graph);
        all.extend(pool.map(|pool| (of(Handle::Pool(pool)), Use)));
        all.extend((id != BufferId::NULL).then_some((Subject::Buffer(id), Change)));
    };
    match at.step.op {
        Op::Free(region)
        | Op::Register { region, .. }
        | Op::Unregister(region)
        | Op::SetAccess { region, .. }
        | Op::Unmap(region) => change(region.buffer),
        Op::Map {
            region, physical, ..
        } => {
            change(region.buffer);
            all.push((of(Handle::Physical(physical)), Use));
        }
        Op::Enqueue { ref work, .. } => match *work {
            Work::Alloc(id) => change(id),
            Work::Free(region) | Work::Attach { region, .. } => change(region.buffer),
            Work::Record { event, .. } => all.push((of(Handle::Event(event)), Change)),
            Work::LaunchGraph(_) | Work::UploadGraph(_) => all.push((Subject::GraphMemory, Use)),
            _ => {}
        },
        Op::Destroy(handle) => all.push((of(handle), Change)),
        Op::Sync(SyncTarget::Device) => all.push((Subject::Device, Use)),
        Op::Trim { pool, .. } => all.push((of_pool(pool), Use)),
        Op::Configure { pool, .. } => all.push((of_pool(pool), Change)),
        Op::SetPoolAccess { pool, .. } => all.push((of(Handle::Pool(pool)), Change)),
        Op::BeginCapture { ref into, .. } => {
            all.extend(into.iter().map(|it| (of(Handle::Graph(it.graph)), Change)))
        }
        Op::Expect { ref query, .. } => match *query {
            Query::StreamIdle(stream) => return all.push((of(Handle::Stream(stream)), Quiet)),
            Query::Pool { pool, .. } => all.push((of_pool(pool), Quiet)),
            Query::PoolAccess(pool) => all.push((of(Handle::Pool(pool)), Use)),
            Query::UpdateResult(exec) => all.push((of(Handle::Exec(exec)), Change)),
            _ => {}
        },
        _ => {}
    }
    let stream = at.instance.stream_of(at.step);
    all.extend(stream.map(|id| (of(Handle::Stream(id)), Use)));
}

/// CUDA's graphs are not thread-safe, so any use of one counts as a change.
fn add_operands(at: CurrentStep, state: &State, all: &mut Claims) {
    let operands = Operands::of(at.step);
    let buffers = operands.buffers.iter();
    all.extend(buffers.map(|&id| (Subject::Buffer(id), Use)));
    let events = operands.awaited.iter().chain(&operands.events);
    let mut handles = Vec::from_iter(events.map(|&id| Handle::Event(id)).chain(operands.target));
    handles.extend(operands.exec.map(Handle::Exec));
    handles.extend(operands.named_graphs().map(Handle::Graph));
    if let Op::Raw(call) = &at.step.op {
        call.walk(&mut |argument| handles.extend(handle_in(argument)));
    }
    for handle in handles {
        let graph = state.graphs.of(handle);
        all.push((subject(at, handle), graph.map_or(Use, |_| Change)));
        graph.inspect(|graph| add_nodes(at, graph, all));
    }
}

fn handle_in(argument: &RawArgument) -> Option<Handle> {
    Some(match *argument {
        RawArgument::Stream(id) => Handle::Stream(id),
        RawArgument::Event(id) => Handle::Event(id),
        RawArgument::Pool(id) => Handle::Pool(id),
        RawArgument::Physical(id) => Handle::Physical(id),
        RawArgument::Graph(id) | RawArgument::Node(id, _) => Handle::Graph(id),
        RawArgument::Exec(id) => Handle::Exec(id),
        _ => return None,
    })
}

fn add_nodes(at: CurrentStep, graph: &BuiltGraph, all: &mut Claims) {
    let is_launch = matches!(at.work(), Some(Work::LaunchGraph(_)));
    let effect = if is_launch { Change } else { Use };
    at.spend(graph.size, "uses of large graphs");
    graph.walk(&mut |node| {
        let areas = footprint(node.work());
        all.extend(areas.map(|(area, _)| (Subject::Buffer(area.buffer), Use)));
        match *node.work() {
            Work::Wait { event, .. } => all.push((subject(at, Handle::Event(event)), Use)),
            Work::Record { event, .. } => all.push((subject(at, Handle::Event(event)), effect)),
            Work::Alloc(buffer) | Work::Free(Region { buffer, .. }) => {
                all.push((Subject::Buffer(buffer), effect))
            }
            _ => {}
        }
    });
}

/// Any round's work may come to stand behind work that cannot run, through a shared stream or the
/// legacy stream's barrier.
pub fn check_nothing_is_held(at: CurrentStep, schedule: &Schedule) {
    if let Some(blocked) = at.together().and_then(|_| schedule.blocked().next()) {
        let blocker = &schedule.blocker_of(blocked).site;
        let diagnostic = Diagnostic::new(at.span(), "a round may wait for work that cannot run")
            .related(blocker.span(), "this stream cannot go on")
            .help("let all work run while the rounds of `together` do");
        at.report(HazardKind::Deadlock, Some(blocker.step), diagnostic);
    }
}

/// The reply, unless it answers a query about where memory lies or how much of it has been in use
/// at once, and rounds have run together.
pub fn unless_interleaved(at: CurrentStep, reply: Reply) -> Reply {
    let first = at.instance.together.first();
    let has_begun = first.is_some_and(|it| it.steps().start <= at.step.index);
    let may_differ = |query: &Query| match *query {
        Query::Pool { pool, attribute } => {
            pool == PoolRef::GraphMemory || matches!(attribute, Reserved | ReservedHigh | UsedHigh)
        }
        Query::Range { .. } | Query::Addresses(_) | Query::AddressSpaceGrowth => true,
        _ => false,
    };
    match (&at.step.op, reply) {
        (Op::Expect { query, .. }, Reply::Answer(_)) if has_begun && may_differ(query) => {
            Reply::Unmodelled("this may depend on how the rounds of `together` interleave".into())
        }
        (_, reply) => reply,
    }
}
