//! Predictions of what a call returns, one file for each topic. They change nothing.

mod capture;
mod contexts;
mod enqueue;
pub mod graph;
mod memory;
mod operands;
mod queries;
pub mod stale;
pub mod together;
pub mod update;
pub mod work;

use crate::model::memory::PoolKey;
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, Prediction, require, unknown, valid_if};
use crate::plan::{Handle, Op, PoolId, StreamId};
use crate::spec::ErrorCode;
pub use enqueue::queued_start_of_batch;

/// Where both a capture and an argument make the call fail, the one that CUDA checks first counts.
pub fn predict(at: CurrentStep, state: &State) -> Prediction {
    let arguments = check_arguments(at, state).and_then(|()| contexts::check(at, state));
    match (capture::check(at, state), arguments) {
        (Ok(()), result) | (result, Ok(())) => result,
        (Err(forbidden), Err(fault)) => {
            let comes_first = fault.is_certain() && !capture::checks_arguments_first(at);
            Err(match comes_first || !forbidden.is_certain() {
                true => forbidden,
                false => Fault::unnamed("a call that a capture forbids and that has another fault"),
            })
        }
    }
}

fn check_arguments(at: CurrentStep, state: &State) -> Prediction {
    let (memory, pools) = (&state.memory, &state.memory.pools);
    match at.step.op {
        Op::Alloc { buffer, .. } => memory::check_alloc(at, memory, buffer),
        Op::Free(region) => memory::check_free(at, memory, region),
        Op::Register { region, .. } => memory::check_register(at, memory, region),
        Op::Unregister(region) => memory::check_unregister(at, memory, region),
        Op::Blocking(ref work) => work::check(at, memory, work, false),
        Op::Enqueue {
            ref work, stream, ..
        } => enqueue::check(at, state, work, stream),
        Op::CreateEvent {
            timing,
            interprocess,
            ..
        } => valid_if(!(timing && interprocess)),
        Op::Destroy(Handle::Stream(id)) => {
            require(id > StreamId::PER_THREAD, ErrorCode::INVALID_HANDLE)
        }
        Op::Destroy(Handle::Pool(pool)) => valid_if(pool != PoolId::DEFAULT),
        Op::Advise {
            region, advice, to, ..
        } => work::check_advise(at, region, advice, to),
        Op::CreatePool {
            kind,
            max_size,
            shareable,
            ..
        } => memory.check_create_pool(at, (kind, max_size, shareable)),
        Op::Trim { pool, .. } => pools.check_is_own_pool(at, pool),
        Op::Configure {
            pool,
            attribute,
            value,
        } => pools.check_attribute(at, pool, attribute, Some(value)),
        Op::SetPoolAccess {
            pool,
            of,
            protection,
        } => pools.check_access(PoolKey::of(at, pool), of, Some(protection)),
        Op::CreatePhysical { size, .. } => memory::check_create_physical(at, memory, size),
        Op::Map {
            region,
            physical,
            offset,
        } => memory::check_map(at, &memory.mappings, region, physical, offset),
        Op::SetAccess { region, of, .. } => memory::check_set_access(&memory.mappings, region, of),
        Op::Unmap(region) => memory::check_whole_mappings(&memory.mappings, region),
        Op::CreateGraph { ref nodes, .. } => graph::check_create(at, state, nodes),
        Op::CloneGraph { of, .. } => graph::check_copyable(state.graphs.get(of)),
        Op::Instantiate { graph, upload, .. } => graph::check_instantiate(at, state, graph, upload),
        Op::Edit { graph, ref edit } => graph::check_edit(at, state, graph, edit),
        Op::Update(ref update) => update::check(at, state, update),
        Op::CreateCondition { stream, .. } => enqueue::check_is_capturing(at, state, stream),
        Op::CaptureConditional {
            stream, condition, ..
        } => enqueue::check_is_capturing(at, state, stream)
            .and(enqueue::check_is_unused(state, condition)),
        Op::CreateContext(context) => contexts::check_create(at, context),
        Op::PeerAccess { to, enable } => memory.peers.check(at, to, enable),
        Op::Export(id) => memory::check_export(at, state, at.topology().export(id).of),
        Op::Import { export, into } => memory::check_import(at, memory, export, into),
        Op::Expect { ref query, .. } => queries::check(at, state, query),
        Op::Raw(_) => unknown("a `call` step"),
        // The ops here have no argument that CUDA can refuse.
        Op::Destroy(_)
        | Op::Write { .. }
        | Op::CreateStream { .. }
        | Op::Sync(_)
        | Op::Poll(_)
        | Op::Release(_)
        | Op::BeginCapture { .. }
        | Op::EndCapture { .. }
        | Op::SetCaptureMode(_)
        | Op::Disturb(_) => Ok(()),
    }
}
