//! The calls that an open capture forbids, and what they do to it.

use super::operands::Operands;
use super::work::{is_peer, runtime_checks_launches};
use crate::model::handles::{Captures, OpenCapture};
use crate::model::state::State;
use crate::model::step::{
    CaptureId, CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if,
};
use crate::order::Stream;
use crate::plan::{
    EventId, Handle, Op, PoolRef, Presence, Query, StreamId, SyncTarget, Work, WorkKind,
};
use crate::spec::ErrorCode;
use crate::spec::words::{CaptureMode, CaptureStatus, MemoryKind};

const UNSUPPORTED: ErrorCode = ErrorCode::STREAM_CAPTURE_UNSUPPORTED;
const INVALIDATED: ErrorCode = ErrorCode::STREAM_CAPTURE_INVALIDATED;
const IMPLICIT: ErrorCode = ErrorCode::STREAM_CAPTURE_IMPLICIT;

/// Fails, and invalidates the captures, if there are any.
fn forbid(code: ErrorCode, captures: impl IntoIterator<Item = CaptureId>) -> Prediction {
    let fault = Fault::from(code).invalidating(captures);
    require(fault.invalidated.is_empty(), fault)
}

/// Whether a capture refuses the work whatever its arguments.
pub fn is_forbidden(work: &Work) -> bool {
    use WorkKind::{Attach, Graph, Migration};
    work.is_batch() || matches!(work.kind(), Migration | Attach | Graph)
}

/// Whether CUDA may refuse this call for its arguments before it looks at any capture.
pub fn checks_arguments_first(at: CurrentStep) -> bool {
    match &at.step.op {
        Op::Blocking(work) | Op::Enqueue { work, .. } => match work {
            Work::CopyBox(_) => at.is_runtime(),
            Work::Memset(memset) => at.is_runtime() && memset.dimensions == 3,
            Work::Kernel(_) => runtime_checks_launches(at),
            Work::Copy { .. } => is_peer(work),
            _ => !matches!(work.kind(), WorkKind::Event | WorkKind::Allocation),
        },
        Op::Alloc { buffer, .. } => at.buffer(*buffer).extent.is_some(),
        Op::Register { region, .. } | Op::Advise { region, .. } => region.size == 0,
        Op::Unregister(_) => false,
        _ => true,
    }
}

/// Whether the open captures allow this step's call.
pub fn check(at: CurrentStep, state: &State) -> Prediction {
    let captures = &state.captures;
    let is_growing = |id| captures.adds_to(id);
    if !captures.is_empty() && Operands::of(at.step).named_graphs().any(is_growing) {
        return unknown("a graph while a capture adds to it");
    }
    let is_foreign = |id: &CaptureId| captures.get(*id).caller.context != at.target_context();
    match check_call(at, state) {
        Err(fault) if fault.invalidated.iter().any(is_foreign) => {
            unknown("a call that another context's capture may forbid")
        }
        result => result,
    }
}

fn check_call(at: CurrentStep, state: &State) -> Prediction {
    let captures = &state.captures;
    match at.step.op {
        Op::Alloc { buffer, .. } => match at.buffer(buffer).kind {
            MemoryKind::Pageable | MemoryKind::Virtual => Ok(()),
            kind => {
                let skips_empty = at.is_runtime() || kind == MemoryKind::Managed;
                let may_skip = skips_empty && at.buffer(buffer).size == 0;
                unless_skipped(may_skip, check_unsafe_call(at, state))
            }
        },
        Op::Free(region) => match at.kind(region) {
            MemoryKind::Virtual => Ok(()),
            MemoryKind::Pageable if at.step.accepts(ErrorCode::NONE) => Ok(()),
            _ => check_unsafe_call(at, state),
        },
        Op::Configure { pool, .. } | Op::Trim { pool, .. } if pool != PoolRef::GraphMemory => {
            check_unsafe_call(at, state)
        }
        Op::Register { .. }
        | Op::Unregister(_)
        | Op::Advise { .. }
        | Op::CreatePool { .. }
        | Op::Instantiate { .. }
        | Op::Destroy(Handle::Pool(_) | Handle::Exec(_)) => check_unsafe_call(at, state),
        Op::Blocking(ref work) | Op::Enqueue { ref work, .. } => {
            let stream = at.step.op.stream().unwrap_or_default();
            // Some peer calls take handle 0 for the legacy stream, even with `ptds`.
            let may_be_legacy = is_peer(work) && stream == StreamId::DEFAULT && at.instance.ptds;
            let result = match at.step.op {
                _ if may_be_legacy && captures.any_in_process(at) => {
                    unknown("a peer copy on handle 0 during a capture")
                }
                Op::Blocking(_) => check_is_not_capturing(at, captures, stream),
                _ => check_queued(at, state, work, stream),
            };
            let is_empty = at.instance.presence(work) == Presence::Nothing;
            unless_skipped(is_empty && at.is_runtime(), result)
        }
        Op::Sync(target) | Op::Poll(target) => check_sync_or_query(at, state, target),
        Op::Expect { ref query, .. } => check_query(at, state, query),
        Op::BeginCapture { stream, .. } => {
            check_legacy(at, captures, stream)?;
            require(!at.is_legacy(stream), UNSUPPORTED)?;
            require(!captures.is_capturing(at, stream), ErrorCode::ILLEGAL_STATE)
        }
        Op::EndCapture { stream, .. } => check_end(at, captures, stream),
        Op::Destroy(Handle::Stream(stream)) => match captures.capture_of(at, stream) {
            Some(id) if captures.get(id).origin != at.resolve(stream) => {
                unknown("destroying a stream that has joined a capture")
            }
            _ => Ok(()),
        },
        Op::SetPoolAccess { .. } => {
            check_unsafe_call(at, state).or(unknown("changing a pool's access during a capture"))
        }
        Op::Destroy(Handle::Context(_))
        | Op::CreateContext(_)
        | Op::PeerAccess { .. }
        | Op::Export(_)
        | Op::Import { .. }
            if captures.any_in_process(at) =>
        {
            unknown("a change to contexts or to what they share during a capture")
        }
        // No capture forbids the rest.
        _ => Ok(()),
    }
}

fn check_query(at: CurrentStep, state: &State, query: &Query) -> Prediction {
    let captures = &state.captures;
    match *query {
        Query::StreamIdle(stream) => check_sync_or_query(at, state, SyncTarget::Stream(stream)),
        Query::EventDone(event) => check_sync_or_query(at, state, SyncTarget::Event(event)),
        Query::Capture(stream) => require(check_legacy(at, captures, stream).is_ok(), IMPLICIT),
        Query::StreamPriority(stream) => {
            check_legacy(at, captures, stream).and(check_is_valid(at, captures, stream))
        }
        Query::StreamBlocking(stream) => check_is_not_capturing(at, captures, stream),
        Query::Pool { pool, .. } if pool != PoolRef::GraphMemory => check_unsafe_call(at, state),
        Query::Pool { .. } | Query::PoolAccess(_) | Query::GraphDot(_) => {
            check_unsafe_call(at, state).or(unknown("this query during a capture"))
        }
        _ => Ok(()),
    }
}

/// CUDA may return from a call that has nothing to do before it looks at any capture.
fn unless_skipped(may_skip: bool, result: Prediction) -> Prediction {
    match result {
        Err(_) if may_skip => unknown("an empty call that a capture forbids"),
        result => result,
    }
}

/// A call that a capture would not replay, which the modes of the thread and of the captures may
/// forbid.
fn check_unsafe_call(at: CurrentStep, state: &State) -> Prediction {
    let forbids = |capture: &OpenCapture| match (state.threads.capture_mode(at), capture.mode) {
        (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
        (CaptureMode::Global, CaptureMode::Global) => true,
        _ => capture.caller.thread == at.step.thread,
    };
    let open = state.captures.of_process(at);
    let forbidding = open.filter(|&id| forbids(state.captures.get(id)));
    forbid(UNSUPPORTED, forbidding)
}

/// The legacy stream would have to wait for each blocking stream that is capturing.
fn check_legacy(at: CurrentStep, captures: &Captures, stream: StreamId) -> Prediction {
    let legacy = at.resolve(stream);
    let capturing = captures.streams().take_while(|_| legacy.is_legacy());
    let is_beside_green = |(other, _): (Stream, _)| {
        let both = [other.context, legacy.context];
        both[0].whole == both[1].whole && both.iter().any(|context| context.id != context.whole)
    };
    if capturing.clone().any(is_beside_green) {
        return unknown("the legacy stream during a capture, with a green context");
    }
    let barred = capturing.filter(|&(other, _)| legacy.is_barrier_for(other));
    forbid(IMPLICIT, barred.map(|(_, capture)| capture))
}

fn check_is_not_capturing(at: CurrentStep, captures: &Captures, stream: StreamId) -> Prediction {
    check_legacy(at, captures, stream)?;
    forbid(UNSUPPORTED, captures.capture_of(at, stream))
}

fn check_is_valid(at: CurrentStep, captures: &Captures, stream: StreamId) -> Prediction {
    let status = captures.status(at, stream);
    require(status != CaptureStatus::Invalidated, INVALIDATED)
}

/// The capture in which the event was last recorded. Once that capture is invalidated or over, the
/// event is a bad argument until it is recorded again.
fn capture_holding(state: &State, event: EventId) -> Result<Option<CaptureId>, Fault> {
    let Some(position) = &state.events.get(event).captured else {
        return Ok(None);
    };
    let capture = state.captures.find(position.capture);
    valid_if(capture.is_some_and(|capture| !capture.is_invalidated))?;
    Ok(Some(position.capture))
}

fn check_sync_or_query(at: CurrentStep, state: &State, target: SyncTarget) -> Prediction {
    let by_mode = check_unsafe_call(at, state);
    match target {
        SyncTarget::Device => forbid(UNSUPPORTED, state.captures.of_process(at))?,
        SyncTarget::Stream(stream) => check_is_not_capturing(at, &state.captures, stream)?,
        SyncTarget::Event(event) => match capture_holding(state, event) {
            Err(_) if by_mode.is_err() => unknown("an event of an earlier capture during another")?,
            holder => forbid(ErrorCode::CAPTURED_EVENT, holder?)?,
        },
    }
    by_mode
}

fn check_queued(at: CurrentStep, state: &State, work: &Work, stream: StreamId) -> Prediction {
    check_legacy(at, &state.captures, stream)?;
    let own = state.captures.capture_of(at, stream);
    let is_valid = check_is_valid(at, &state.captures, stream);
    match *work {
        Work::Record { event, external } | Work::Wait { event, external }
            if own.is_some() && !external && state.events.get(event).interprocess =>
        {
            is_valid.and(unknown("an interprocess event in a capture"))
        }
        Work::Wait { event, external } => {
            is_valid?;
            let holder = capture_holding(state, event).map_err(|fault| fault.invalidating(own))?;
            let context_of = |id| state.captures.get(id).caller.context;
            match (own, holder) {
                _ if external => Ok(()),
                (_, Some(other)) if context_of(other) != at.target_context() => {
                    unknown("a capture that spans contexts")
                }
                (Some(own), Some(other)) if own != other => {
                    forbid(ErrorCode::STREAM_CAPTURE_MERGE, [own, other])
                }
                (None, Some(other)) if at.is_legacy(stream) => forbid(IMPLICIT, [other]),
                _ if state.events.recorded(&state.schedule, event).is_none() => Ok(()),
                _ => forbid(ErrorCode::STREAM_CAPTURE_ISOLATION, own),
            }
        }
        Work::Alloc(_) | Work::Free(_) | Work::Attach { .. } if own.is_none() => {
            check_unsafe_call(at, state)
        }
        // This refusal leaves the capture as it was.
        Work::CopyBatch(_) => is_valid.and(require(own.is_none(), UNSUPPORTED)),
        _ if is_peer(work) || is_forbidden(work) => forbid(UNSUPPORTED, own),
        _ => is_valid,
    }
}

fn check_end(at: CurrentStep, captures: &Captures, stream: StreamId) -> Prediction {
    check_legacy(at, captures, stream)?;
    let position = captures.position(at, stream);
    let position = position.ok_or(ErrorCode::ILLEGAL_STATE)?;
    let capture = captures.get(position.capture);
    if capture.origin != at.resolve(stream) {
        return forbid(ErrorCode::STREAM_CAPTURE_UNMATCHED, [position.capture]);
    }
    let mut is_followed = vec![false; capture.nodes.len()];
    let edges = capture.nodes.iter().flat_map(|node| &node.after);
    for &node in edges.chain(&position.after) {
        is_followed[node] = true;
    }
    let is_joined = !is_followed[capture.start.nodes.len()..].contains(&false);
    if capture.mode != CaptureMode::Relaxed && capture.caller.thread != at.step.thread {
        let is_sound = is_joined && !capture.is_invalidated;
        known_if(is_sound, "ending a faulty capture on another thread")?;
        return Err(ErrorCode::STREAM_CAPTURE_WRONG_THREAD.into());
    }
    require(!capture.is_invalidated, INVALIDATED)?;
    require(is_joined, ErrorCode::STREAM_CAPTURE_UNJOINED)
}
