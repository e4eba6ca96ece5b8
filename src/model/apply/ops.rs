//! What each op changes.

use super::{answers, graphs, issue, launch, memory, raw};
use crate::exec::Reply;
use crate::model::graph::Resource;
use crate::model::memory::{PoolKey, Sharing};
use crate::model::rules::{queued_start_of_batch, update};
use crate::model::schedule::Site;
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, ends_too_soon};
use crate::order::SyncScope;
use crate::plan::{
    ContextId, EventId, Export, Handle, Op, PoolRef, Shared, StreamId, SyncTarget, Update, Work,
};

pub fn apply(at: CurrentStep, state: &mut State) -> Reply {
    let (memory, graphs, captures) = (&mut state.memory, &mut state.graphs, &mut state.captures);
    match at.step.op {
        Op::Alloc { buffer, ref fill } => memory::alloc(at, state, buffer, fill.as_ref()),
        Op::Free(region) => memory::free(at, state, region.buffer),
        Op::Register { region, ref flags } => memory.registrations.add(at, region, flags),
        Op::Unregister(region) => memory::unregister(at, state, region.buffer, region.offset),
        Op::Write { to, ref data } => state.runner(at).write(to, data),
        Op::Blocking(ref work) => issue::call_blocking(at, state, work),
        Op::Enqueue {
            ref work,
            stream,
            node,
        } => {
            if !graphs::capture(at, state, work, stream, node) {
                issue::enqueue(at, state, work);
            }
        }
        Op::CreateEvent {
            event,
            timing,
            interprocess,
            ..
        } => state.events.create(event, timing, interprocess),
        Op::Sync(target) | Op::Poll(target) => sync(at, state, target),
        Op::Release(hold) => state.runner(at).release(Some(hold)),
        Op::Destroy(handle) => destroy(at, state, handle),
        Op::Advise {
            region,
            advice,
            set,
            to,
        } => {
            let pages = memory.buffers.pages(at, region);
            memory.pages.advise(pages, advice, set, to)
        }
        Op::CreatePool {
            pool,
            kind,
            max_size,
            shareable,
        } => memory.create_pool(at, pool, (kind, max_size, shareable)),
        Op::Configure {
            pool,
            attribute,
            value,
        } => memory.configure_pool(at, pool, attribute, value),
        Op::Trim { pool, keep } => memory.usage(at, pool).release(keep, &state.schedule),
        Op::SetPoolAccess {
            pool,
            of,
            protection,
        } => memory::set_pool_access(at, state, pool, (of, protection)),
        Op::CreatePhysical {
            physical,
            size,
            shareable,
        } => {
            memory.mappings.create(physical, size, shareable);
            memory.placement.take(size, 0);
        }
        Op::Map {
            region,
            physical,
            offset,
        } => {
            memory.mappings.map(at, region, physical, offset);
            state.runner(at).note_mapped(region);
        }
        Op::SetAccess {
            region,
            of,
            protection,
        } => memory::set_access(at, state, region, (of, protection)),
        Op::Unmap(region) => memory::unmap(at, state, region),
        Op::CreateGraph {
            graph,
            ref conditions,
            ref nodes,
        } => {
            let built = graphs::build(at, state, nodes, conditions);
            state.graphs.define(graph, built);
        }
        Op::CloneGraph { clone, of } => graphs.define(clone, graphs.get(of).clone()),
        Op::Edit { graph, ref edit } => graphs::edit(at, state, graph, edit),
        Op::Update(ref update) => graphs::update(at, state, update),
        Op::BeginCapture {
            stream,
            mode,
            ref into,
        } => captures.begin(at, graphs, stream, mode, into.as_ref()),
        Op::EndCapture { stream, graph } => graphs::end_capture(at, state, stream, graph),
        Op::CreateCondition {
            condition,
            stream,
            default,
        } => captures.add_condition(at, stream, (condition, default)),
        Op::CaptureConditional {
            stream,
            kind,
            condition,
            node,
            ref bodies,
        } => graphs::capture_conditional(at, state, stream, (kind, condition), node, bodies),
        Op::SetCaptureMode(mode) => state.threads.set_capture_mode(at, mode),
        Op::Instantiate {
            exec,
            graph,
            auto_free,
            upload,
            ..
        } => {
            graphs.instantiate(at, exec, graph, auto_free);
            if upload.is_some() {
                launch::upload(at, state, at.site(upload), exec);
            }
        }
        Op::PeerAccess { to, enable } => memory::set_peer_access(at, state, to, enable),
        Op::Export(id) => match at.topology().export(id).of {
            Shared::Pool(id) => {
                memory.pools.get_mut(PoolKey::of(at, id)).sharing = Sharing::Exported
            }
            // The file descriptor stays open to the end.
            Shared::Physical(id) => _ = memory.mappings.retain(id),
            Shared::Memory(_) | Shared::PoolMemory(_) | Shared::Event(_) => {}
        },
        Op::Import { export, into } => import(at, state, at.topology().export(export), into),
        Op::Expect { ref query, .. } => return answers::answer(at, state, query),
        Op::Raw(ref call) => return raw::apply_call(at, state, call),
        Op::CreateStream { .. } | Op::CreateContext(_) | Op::Disturb(_) => {}
    }
    Reply::DONE
}

/// What a call changes although it fails.
pub fn apply_failure(at: CurrentStep, state: &mut State, fault: &Fault) {
    state.captures.invalidate(&fault.invalidated);
    match at.step.op {
        Op::Update(ref update) if let Update::Whole { exec, graph } = **update => {
            let (old, new) = (&state.graphs.exec(exec).graph, state.graphs.get(graph));
            let reason = update::reason_for_refusal(at, state, old, new);
            state.graphs.note_update_result(exec, reason);
        }
        Op::EndCapture { stream, .. } => _ = state.captures.end(at, stream),
        Op::Enqueue {
            ref work, stream, ..
        } if !state.captures.is_capturing(at, stream) => {
            if let Some(start) = queued_start_of_batch(at, state, work, stream) {
                issue::enqueue(at, state, &start);
            }
            if let Work::Alloc(buffer) = *work {
                let key = state.memory.buffers.pool_of(at, buffer);
                state.memory.pools.get_mut(key).usage.note_refusal();
            }
        }
        _ => {}
    }
    state.threads.note_error(at, fault.exact_code());
}

fn sync(at: CurrentStep, state: &mut State, target: SyncTarget) {
    let scope = match target {
        SyncTarget::Stream(stream) => SyncScope::Stream(at.resolve(stream)),
        // An event that was last recorded in a capture holds no work.
        SyncTarget::Event(event) if state.events.get(event).captured.is_some() => return,
        SyncTarget::Event(event) => SyncScope::Event(state.events.original(event).0 as u64),
        SyncTarget::Device => SyncScope::Context(at.context(at.step.context)),
    };
    state.runner(at).sync(scope);
    if let Op::Sync(_) = at.step.op {
        state.memory.shrink_pools(at, &state.schedule);
    }
}

fn destroy(at: CurrentStep, state: &mut State, handle: Handle) {
    let (memory, schedule, gone) = (&mut state.memory, &mut state.schedule, &mut state.gone);
    match handle {
        Handle::Stream(stream) if stream <= StreamId::PER_THREAD => {}
        Handle::Stream(stream) => {
            state.captures.end(at, stream);
            schedule.destroy_stream(at.resolve(stream));
        }
        Handle::Event(event) => state.events.destroy(at, schedule, gone, event),
        Handle::Pool(pool) => {
            gone.add(at, Resource::Pool(pool));
            memory.destroy_pool(at, schedule, pool);
        }
        Handle::Physical(physical) => memory.mappings.release(&mut memory.placement, physical),
        Handle::Exec(exec) => state.graphs.destroy_exec(exec),
        Handle::Graph(graph) => memory.buffers.note_destroyed(state.graphs.get(graph)),
        Handle::Context(context) => destroy_context(at, state, context),
    }
}

fn destroy_context(at: CurrentStep, state: &mut State, context: ContextId) {
    // The reference does not say that destroying a context waits for its work.
    let is_its_own = |it: &Site| it.caller.context == context || it.runs_in().contains(&context);
    let (busy, looked_at) = state.schedule.find_pending(|task| is_its_own(&task.site));
    at.spend(looked_at, "contexts destroyed beside other work");
    if let Some(task) = busy {
        let name = at.topology().describe(context);
        let message = format!("{name} is destroyed while it may have work in flight");
        ends_too_soon(at, &task.site, message);
    }
    state.captures.check_context_has_none(at, context);
    memory::end_context(at, state, context);
    for event in (0..at.instance.names.events.len()).map(EventId) {
        let is_live = !state.gone.resources().contains_key(&Resource::Event(event));
        if is_live && at.context_of_event(event) == context {
            destroy(at, state, Handle::Event(event));
        }
    }
    state.gone.add(at, Resource::Context(context));
    state.schedule.destroy_context(at.context(context));
}

fn import(at: CurrentStep, state: &mut State, export: Export, into: Shared) {
    match (export.of, into) {
        (Shared::Memory(of), Shared::Memory(id))
        | (Shared::PoolMemory(of), Shared::PoolMemory(id)) => memory::import(at, state, of, id),
        (Shared::Event(of), Shared::Event(id)) => state.events.import(of, id),
        (Shared::Pool(of), Shared::Pool(id)) => {
            let original = PoolKey::new(at, PoolRef::Pool(of), export.context);
            state.memory.pools.import(original, PoolKey::of(at, id));
        }
        (Shared::Physical(of), Shared::Physical(id)) => state.memory.mappings.import(of, id),
        _ => unreachable!("an import is of its export's kind"),
    }
}
