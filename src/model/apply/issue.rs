//! Issues work to a stream, and makes the host wait where a copy or a memset does.

use super::launch::{launch, upload};
use crate::model::bytes::{Area, transfers};
use crate::model::memory::Memory;
use crate::model::rules::work::is_peer;
use crate::model::schedule::{Site, TaskId};
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::order::{CallForm, Context, CopyOrder, HostWait, Queued, SourceRead, SyncScope};
use crate::plan::{Op, Presence, Region, StreamId, Work};

pub fn enqueue(at: CurrentStep, state: &mut State, work: &Work) {
    let (site, memory) = (at.site(at.instance.stream_of(at.step)), &mut state.memory);
    let mut recorded = None;
    match *work {
        _ if at.does_nothing(work) => return,
        Work::CopyBatch(_) => return transfer(at, state, site, CallForm::Batch, work),
        Work::Copy { .. } | Work::CopyBox(_) => {
            return transfer(at, state, site, CallForm::Asynchronous, work);
        }
        Work::LaunchGraph(exec) => return launch(at, state, site, exec),
        Work::UploadGraph(exec) => return upload(at, state, site, exec),
        Work::Wait { event, .. } => match state.events.recorded(&state.schedule, event) {
            Some(task) => recorded = Some(task),
            // A wait for an empty event does nothing, even on the legacy stream.
            None => return,
        },
        Work::Alloc(buffer) => memory.place_in_pool(at, buffer),
        _ => memory.pages.note_prefetches(at, &memory.buffers, work),
    }
    let queued = match (work, at.instance.presence(work)) {
        // An allocation of no bytes is a null pointer, so its free is no barrier either.
        (Work::Free(Region { size: 0, .. }), _) => Queued::Allocation,
        (Work::Attach { .. }, _) => Queued::Attachment,
        (_, Presence::Bookkeeping) => Queued::Allocation,
        (_, Presence::Marker) => Queued::Marker,
        (_, Presence::Device | Presence::Nothing) => Queued::DeviceWork,
    };
    let waits_for = recorded.as_slice();
    let task = state.runner(at).append(site, queued, waits_for, work);
    note_issued(at, state, work, task);
}

/// Makes the changes that come with the call, and do not wait for the work to run.
pub fn note_issued(at: CurrentStep, state: &mut State, work: &Work, task: TaskId) {
    let (memory, schedule) = (&mut state.memory, &mut state.schedule);
    match *work {
        Work::Alloc(buffer) => memory.note_pool_alloc(at, schedule, buffer, task),
        Work::Free(Region { buffer, .. }) => {
            memory.note_free(at, schedule, buffer, Some(task));
            state.gone.add_freed(at, &memory.buffers, buffer);
        }
        _ => state.events.note_issued(schedule, work, task),
    }
}

/// A synchronous copy or memset, which goes through handle 0.
pub fn call_blocking(at: CurrentStep, state: &mut State, work: &Work) {
    let form = match state.memory.buffers.has_sync_memops(at, work) {
        _ if at.does_nothing(work) => return,
        true => CallForm::SyncMemops,
        false => CallForm::Synchronous,
    };
    let site = at.site(at.instance.stream_of(at.step));
    transfer(at, state, site, form, work);
}

/// How a copy, a batch or a memset is ordered with the host.
fn order_of(at: CurrentStep, memory: &Memory, form: CallForm, work: &Work) -> CopyOrder {
    let residence = |area| memory.residence(at, area);
    if let Work::Memset(memset) = work {
        return CopyOrder::of_memset(form, residence(memset.to.region.into()));
    }
    let copies = transfers(work).filter(|(from, _)| from.size() > 0);
    let orders = copies.map(|(from, to)| CopyOrder::of_copy(form, residence(from), residence(to)));
    orders.max_by_key(|order| order.host).unwrap_or_default()
}

fn transfer(at: CurrentStep, state: &mut State, mut site: Site, form: CallForm, work: &Work) {
    let order = order_of(at, &state.memory, form, work);
    site.source_read = order.source_read;
    if order.source_read == SourceRead::Staged {
        let scope = SyncScope::Stream(at.resolve(StreamId::DEFAULT));
        let earlier = state.schedule.awaited(scope);
        state.runner(at).wait_for(&earlier);
    }
    let peers = peer_contexts(at, work);
    let earlier = state.schedule.before_peer_copy(&peers);
    at.spend(earlier.len() as u64, "peer copies beside many streams");
    let mut runner = state.runner(at);
    let task = runner.append(site, Queued::DeviceWork, &earlier, work);
    let streams = &mut state.schedule.detector.streams;
    streams.after_peer_copy(&peers, &task);
    let prefers_host = |area: Area| state.memory.prefers_host(at, area.hull());
    let is_asynchronous = matches!(form, CallForm::Asynchronous | CallForm::Batch);
    let mut ends = transfers(work).flat_map(|(from, to)| [from, to]);
    let why = match order.host {
        HostWait::Waits => return state.runner(at).wait_for(&[task]),
        HostWait::MayBlock => "a copy with host memory may block until it has run",
        _ if is_asynchronous && ends.any(prefers_host) => {
            "a copy with managed memory that prefers the host may block until it has run"
        }
        HostWait::Returns => return,
    };
    state.runner(at).may_wait_for(task, why);
}

/// For a synchronous peer copy between two GPUs: its operands' contexts, and the current one.
fn peer_contexts(at: CurrentStep, work: &Work) -> Vec<Context> {
    if let (Op::Blocking(_), Some((from, to))) = (&at.step.op, transfers(work).next())
        && let [from, to] = [from, to].map(|area| at.buffer(area.buffer).context)
        && (is_peer(work) && at.gpu_of(from) != at.gpu_of(to))
    {
        return [from, to, at.step.context].map(|id| at.context(id)).into();
    }
    vec![]
}
