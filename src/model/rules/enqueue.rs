//! The arguments of work that is put on a stream, which may be capturing.

use super::{capture, graph, memory, work};
use crate::model::graph::NodeType;
use crate::model::state::State;
use crate::model::step::{
    CaptureId, CurrentStep, Prediction, known_if, require, unknown, valid_if,
};
use crate::plan::{ConditionId, StreamId, Work};
use crate::spec::ErrorCode;
use crate::spec::words::{CaptureStatus, MemoryKind, PointerKind};

pub fn check(at: CurrentStep, state: &State, work: &Work, stream: StreamId) -> Prediction {
    let memory = &state.memory;
    let capture = state.captures.capture_of(at, stream);
    match *work {
        _ if let Some(id) = capture
            && !capture::is_forbidden(work) =>
        {
            return check_captured(at, state, work, id);
        }
        _ if work.is_batch() => valid_if(!at.is_legacy(stream))?,
        Work::Record { external, .. } | Work::Wait { external, .. } => {
            require(!external, ErrorCode::ILLEGAL_STATE)?
        }
        Work::Alloc(id) => memory.check_pool_alloc(at, &state.schedule, id, at.resolve(stream))?,
        Work::Free(region) => memory::check_pool_free(at, memory, region)?,
        Work::Attach { region, to } => work::check_attach(at, region, to, stream)?,
        Work::LaunchGraph(exec) => graph::check_launch(at, state, exec)?,
        Work::UploadGraph(exec) => graph::check_room(at, state, &state.graphs.exec(exec).graph)?,
        _ => {}
    }
    work::check(at, memory, work, false)
}

/// Checks the arguments of work that a capture takes. Most refusals leave the capture as it was.
fn check_captured(at: CurrentStep, state: &State, work: &Work, capture: CaptureId) -> Prediction {
    let into = state.captures.get(capture).into;
    let is_body = into.is_some_and(|graph| state.graphs.bodies().contains_key(&graph));
    let is_array = |region| at.kind(region) == MemoryKind::Array;
    let as_node = || graph::check_node_work(at, state, work);
    match *work {
        _ if at.does_nothing(work) => Ok(()),
        // These make edges, and no nodes.
        Work::Record { external, .. } | Work::Wait { external, .. } if !external => Ok(()),
        // CUDA may refuse such work now, or only at instantiation.
        _ if is_body && !NodeType::of(work).may_be_in_a_body() => {
            unknown("this work, captured into a conditional body")
        }
        Work::Copy { from, to, .. } if is_array(from) || is_array(to) => {
            unknown("a captured linear copy of an array")
        }
        Work::Kernel(_) => {
            // Only the driver's refusal reaches the capture.
            let reached = (!work::runtime_checks_launches(at)).then_some(capture);
            work::check(at, &state.memory, work, false).map_err(|fault| fault.invalidating(reached))
        }
        Work::Alloc(id) => match at.buffer(id).kind {
            _ if at.buffer(id).size == 0 => unknown("a captured allocation of no bytes"),
            MemoryKind::Managed => unknown("a captured allocation from a managed pool"),
            MemoryKind::Device => as_node(),
            _ => Err(ErrorCode::NOT_SUPPORTED.into()),
        },
        Work::Memset(ref memset) => match state.memory.pointer_kind(at, memset.to.region) {
            _ if memset.extent.slices != 1 && memset.to.rows != memset.extent.rows => {
                unknown("a captured memset of slices that do not adjoin")
            }
            PointerKind::Pageable => unknown("a captured memset of memory that CUDA does not know"),
            _ => as_node(),
        },
        Work::WriteValue { .. } | Work::WaitValue { .. } => {
            as_node().or(unknown("a bad stream memory operation in a capture"))
        }
        _ => as_node(),
    }
}

pub fn check_is_capturing(at: CurrentStep, state: &State, stream: StreamId) -> Prediction {
    let is_active = state.captures.status(at, stream) == CaptureStatus::Active;
    known_if(is_active, "a condition on a stream with no active capture")
}

pub fn check_is_unused(state: &State, condition: ConditionId) -> Prediction {
    let mut bodies = state.graphs.bodies().values();
    let is_unused = bodies.all(|body| body.condition != condition);
    known_if(is_unused, "a second captured node on one condition")
}

/// A batch that is refused for one of its entries has already queued those before it.
pub fn queued_start_of_batch(
    at: CurrentStep,
    state: &State,
    work: &Work,
    stream: StreamId,
) -> Option<Work> {
    let is_bad = |entry: Work| check(at, state, &entry, stream).is_err();
    match work {
        Work::CopyBatch(batch) => valid_start(batch, Work::CopyBatch, is_bad),
        Work::PrefetchBatch(batch) => valid_start(batch, Work::PrefetchBatch, is_bad),
        Work::Discard(batch) => valid_start(batch, Work::Discard, is_bad),
        _ => None,
    }
}

/// The entries before the first bad one, if there are both.
fn valid_start<T: Clone>(
    batch: &[T],
    as_work: fn(Vec<T>) -> Work,
    is_bad: impl Fn(Work) -> bool,
) -> Option<Work> {
    let count = batch.chunks(1).position(|it| is_bad(as_work(it.into())))?;
    (count > 0).then(|| as_work(batch[..count].into()))
}
