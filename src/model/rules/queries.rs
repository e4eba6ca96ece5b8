//! The results of the calls behind expectations.

use super::update::check_switchable;
use super::work::counts_as_managed;
use crate::model::memory::{Memory, PoolKey};
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if};
use crate::plan::{BufferId, EventId, Location, Query, Region};
use crate::spec::ErrorCode;
use crate::spec::words::MemoryKind::{Managed, Pinned, Virtual};

pub fn check(at: CurrentStep, state: &State, query: &Query) -> Prediction {
    let memory = &state.memory;
    match *query {
        Query::PointerKind(region) => check_has_address(at, memory, region),
        Query::HostFlags(region) => {
            check_has_address(at, memory, region).and(match at.kind(region) {
                Managed | Virtual => unknown("the host flags of managed or virtual memory"),
                kind => valid_if(kind == Pinned && at.buffer(region.buffer).pool.is_none()),
            })
        }
        Query::Access(region) => match at.kind(region) {
            Virtual => valid_if(memory.mappings.protection(at, region).is_some()),
            _ => unknown("the access to memory that is not virtual"),
        },
        Query::Range { region, .. } => match at.kind(region) {
            Managed => valid_if(region.size > 0),
            _ if counts_as_managed(at, region) => {
                unknown("the attributes of host memory on this device")
            }
            _ => Err(ErrorCode::INVALID_VALUE.into()),
        },
        Query::Elapsed { start, end } => check_elapsed(at, state, [start, end]),
        Query::Pool { pool, attribute } => memory.pools.check_attribute(at, pool, attribute, None),
        Query::PoolAccess(pool) => {
            let here = Location::Device(at.gpu_of(at.step.context));
            memory.pools.check_access(PoolKey::of(at, pool), here, None)
        }
        Query::NodeEnabled { exec, node } => check_switchable(&state.graphs.exec(exec).graph, node),
        Query::StreamBlocking(stream) if at.is_green(at.caller(Some(stream)).context) => {
            unknown("the flags of a green context's stream")
        }
        Query::AddressSpaceGrowth if !at.topology().is_single() => {
            unknown("the address space of several contexts")
        }
        _ => Ok(()),
    }
}

/// The region must start at a byte of a live allocation, or be `nullptr`.
fn check_has_address(at: CurrentStep, memory: &Memory, region: Region) -> Prediction {
    let id = region.buffer;
    let is_live = region.offset < at.buffer(id).size && memory.buffers.get(id).is_allocated;
    let is_known = is_live || id == BufferId::NULL;
    known_if(is_known, "an address with no allocation behind it")
}

fn check_elapsed(at: CurrentStep, state: &State, events: [EventId; 2]) -> Prediction {
    const INVALID: ErrorCode = ErrorCode::INVALID_HANDLE;
    const NO_TIME: &[ErrorCode] = &[ErrorCode::INVALID_VALUE, INVALID, ErrorCode::CAPTURED_EVENT];
    let [start, end] = events.map(|event| at.context_of_event(event));
    require(at.is_same_context(start, end), INVALID)?;
    let tasks = events.map(|event| state.events.recorded(&state.schedule, event));
    let events = events.map(|event| state.events.get(event));
    let is_captured = events.iter().any(|event| event.captured.is_some());
    require(!is_captured, Fault::one_of(NO_TIME))?;
    let have_times = events.iter().all(|event| event.timing) && !tasks.contains(&None);
    require(have_times, INVALID)?;
    let can_run = |&task: &_| !state.schedule.is_blocked(task);
    require(tasks.iter().flatten().all(can_run), ErrorCode::NOT_READY)
}
