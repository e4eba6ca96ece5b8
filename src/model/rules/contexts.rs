//! Calls that make a context, or that name what belongs to another one.

use super::operands::Operands;
use super::work::is_peer;
use crate::model::bytes::footprint;
use crate::model::memory::Engine;
use crate::model::memory::Obstacle::{ClosedPool, GraphMemory, OtherContext, Protected};
use crate::model::state::State;
use crate::model::step::{CurrentStep, Prediction, known_if, require, unknown};
use crate::plan::{ContextId, ContextKind, Op, Work, WorkKind};
use crate::spec::words::MemoryKind;
use crate::spec::{Attribute, ErrorCode};

pub fn check_create(at: CurrentStep, id: ContextId) -> Prediction {
    let half = at.facts.get(Attribute::MultiprocessorCount) / 2;
    match at.topology().context(id).kind {
        ContextKind::Green {
            multiprocessors, ..
        } if i64::from(multiprocessors) > half => {
            unknown("a green context with more than half of the multiprocessors")
        }
        _ => Ok(()),
    }
}

/// What else can go wrong once an instance has several contexts.
pub fn check(at: CurrentStep, state: &State) -> Prediction {
    if at.topology().is_single() {
        return Ok(());
    }
    let (here, stream) = (at.step.context, at.step.op.stream());
    if at.is_green(here) && stream.is_some_and(|stream| at.resolve(stream).is_per_thread()) {
        return unknown("the per-thread stream of a green context");
    }
    let is_foreign = at.caller(stream).context != here;
    match at.step.op {
        Op::Blocking(ref work) => check_operands(at, state, work, false)?,
        Op::Enqueue {
            ref work, stream, ..
        } => {
            check_stream(at, work)?;
            if is_foreign && state.captures.is_capturing(at, stream) {
                return unknown("captured work on another context's stream");
            }
            check_operands(at, state, work, false)?;
        }
        Op::BeginCapture { .. } | Op::EndCapture { .. } => {
            known_if(!is_foreign, "a capture on another context's stream")?
        }
        _ => {}
    }
    let contexts = Operands::of(at.step).contexts(at, &state.graphs);
    let is_own = |&context: &ContextId| match at.step.op {
        Op::Enqueue { .. } | Op::Destroy(_) => at.is_same_context(context, here),
        _ => context == here,
    };
    known_if(contexts.iter().all(is_own), "a graph that spans contexts")
}

fn check_stream(at: CurrentStep, work: &Work) -> Prediction {
    let is_target = |context| at.is_same_context(context, at.target_context());
    match *work {
        Work::Record { event, .. } => require(
            is_target(at.context_of_event(event)),
            ErrorCode::INVALID_HANDLE,
        ),
        Work::Copy { .. }
        | Work::CopyBox(_)
        | Work::Memset(_)
        | Work::Wait { .. }
        | Work::Alloc(_)
        | Work::Free(_)
        | Work::Prefetch { .. } => Ok(()),
        _ if is_target(at.step.context) => Ok(()),
        _ => unknown("this work on another context's stream"),
    }
}

/// Whether CUDA takes the events and the memory that the work names. What a kernel may touch is a
/// matter of safety, and is checked when it runs.
pub fn check_operands(at: CurrentStep, state: &State, work: &Work, is_node: bool) -> Prediction {
    let (memory, target) = (&state.memory, at.target_context());
    if at.topology().is_single() {
        return Ok(());
    }
    if let Work::Record { event, .. } | Work::Wait { event, .. } = *work
        && !matches!(at.step.op, Op::Enqueue { .. })
    {
        let may_use = at.is_same_context(at.context_of_event(event), target)
            || matches!(work, Work::Wait { .. });
        let is_original = state.events.import_of(event).is_none();
        let situation = "a node with an event from elsewhere";
        return known_if(may_use && is_original, situation);
    }
    let is_known = footprint(work).all(|(area, kind)| {
        let (region, buffer, writes) = (area.hull(), at.buffer(area.buffer), kind.changes_bytes());
        let obstacle = |context| memory.obstacle(at, region, writes, Engine::Kernel, context);
        let mut registrations = memory.registrations.within(region);
        let needs_mapping =
            is_node || buffer.kind == MemoryKind::Array || buffer.import_of.is_some();
        match obstacle(target).filter(|_| work.kind() == WorkKind::Copy) {
            _ if registrations.any(|made| !made.counts_in(at, target)) => false,
            Some(OtherContext) => is_peer(work) || !needs_mapping,
            Some(ClosedPool | GraphMemory | Protected) => {
                is_peer(work) && obstacle(buffer.context).is_none()
            }
            _ => true,
        }
    });
    let situation = "this use of memory that its context has not mapped";
    known_if(is_known, situation)
}
