//! The calls by which the host gives memory or takes it away, which work in flight may still need.

use crate::model::bytes::region_of;
use crate::model::graph::Resource;
use crate::model::memory::{Mapping, PoolKey};
use crate::model::schedule::MemoryAccess;
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::order::AccessKind::{self, Unmap, Unregister};
use crate::plan::{Buffer, BufferId, ContextId, Data, Location, PoolId, PoolRef, Region};
use crate::spec::words::{MemoryKind, Protection};

/// Who may use memory, and how.
type Grant = (Location, Protection);

pub fn alloc(at: CurrentStep, state: &mut State, id: BufferId, fill: Option<&Data>) {
    open(at, state, id, None);
    state.runner(at).fill_new(id, fill);
}

pub fn import(at: CurrentStep, state: &mut State, of: BufferId, id: BufferId) {
    let (buffers, peers) = (&mut state.memory.buffers, &mut state.memory.peers);
    at.spend(at.instance.buffers.len() as u64, "imports");
    peers.note_import(at, at.buffer(of), at.buffer(id));
    let address = buffers.open_twin(at, id).map(|it| buffers.get(it).address);
    buffers.add_import(of, id);
    open(at, state, id, address);
}

/// Makes a buffer live, at this address or else at a new one.
fn open(at: CurrentStep, state: &mut State, id: BufferId, address: Option<u64>) {
    let (buffers, placement) = (&mut state.memory.buffers, &mut state.memory.placement);
    let place = || placement.place(at.buffer(id), at.instance.page_size);
    buffers.set_address(id, address.unwrap_or_else(place));
    buffers.set_allocated(id, true);
    state.runner(at).as_host(|it, host| it.allocate(host, id));
}

pub fn free(at: CurrentStep, state: &mut State, id: BufferId) {
    let (buffer, memory) = (at.buffer(id), &mut state.memory);
    let is_plain_host =
        buffer.kind == MemoryKind::Pageable && memory.registrations.of(id).is_empty();
    if memory.note_free(at, &state.schedule, id, None) && buffer.pool.is_none() && !is_plain_host {
        state.runner(at).may_wait_for_device();
    }
    state.runner(at).as_host(|it, host| it.free(host, id));
    state.gone.add_freed(at, &state.memory.buffers, id);
}

/// The call takes an address alone, and ends the whole registration there.
pub fn unregister(at: CurrentStep, state: &mut State, buffer: BufferId, offset: u64) {
    if let Some((range, made)) = state.memory.registrations.of(buffer).get(offset) {
        let (region, step) = (region_of(buffer, range), made.step);
        revoke(at, state, region, Unregister);
        state.memory.registrations.remove(region);
        state.gone.add(at, Resource::Registration(buffer, step));
    }
}

/// The host takes memory from the device, by a call that may block.
fn revoke(at: CurrentStep, state: &mut State, region: Region, kind: AccessKind) {
    let mut runner = state.runner(at);
    runner.may_wait_for_device();
    runner.as_host(|it, host| it.revoke(host, region, kind, |_| true));
}

fn mappings(state: &State, region: Region) -> Vec<(Region, Mapping)> {
    let all = state.memory.mappings.within(region);
    Vec::from_iter(all.map(|(part, mapping)| (region_of(region.buffer, part), mapping.clone())))
}

pub fn set_access(at: CurrentStep, state: &mut State, region: Region, (of, protection): Grant) {
    state.runner(at).may_wait_for_device();
    for (part, mut mapping) in mappings(state, region) {
        if mapping.access.set(of, protection) {
            revoke(at, state, part, Unmap);
        }
        state.memory.mappings.set(part, Some(mapping));
    }
}

pub fn unmap(at: CurrentStep, state: &mut State, region: Region) {
    revoke(at, state, region, Unmap);
    for (_, Mapping { physical, step, .. }) in mappings(state, region) {
        let memory = &mut state.memory;
        memory.mappings.release(&mut memory.placement, physical);
        state.gone.add(at, Resource::Mapping(region.buffer, step));
    }
    state.memory.mappings.set(region, None);
}

/// Taking access away must come after all use of the pool's memory by any GPU.
pub fn set_pool_access(at: CurrentStep, state: &mut State, pool: PoolId, (of, protection): Grant) {
    state.runner(at).may_wait_for_device();
    let key = PoolKey::of(at, pool);
    let mut access = state.memory.pools.access(key);
    if access.set(of, protection) {
        for (id, buffer) in all_buffers(at, "changes of access to pools") {
            let key_of = |pool| PoolKey::new(at, PoolRef::Pool(pool), buffer.context);
            if buffer.pool.map(key_of) == Some(key) {
                revoke(at, state, at.instance.whole(id), Unmap);
            }
        }
    }
    state.memory.open_pool(at, key).access = Some(access);
}

/// The end of peer access must come after all use of it.
pub fn set_peer_access(at: CurrentStep, state: &mut State, to: ContextId, enable: bool) {
    state.runner(at).may_wait_for_device();
    for (user, owner) in state.memory.peers.set(at, to, enable) {
        let is_user = |context| at.topology().memory_context(context) == user;
        let loses = |earlier: &MemoryAccess| earlier.site.runs_in().into_iter().any(is_user);
        for (id, buffer) in all_buffers(at, "changes of peer access") {
            let is_the_owners = buffer.context == owner && buffer.ends_with_its_context();
            if is_the_owners && !buffer.kind.is_host_visible() {
                let (mut runner, whole) = (state.runner(at), at.instance.whole(id));
                runner.as_host(|it, host| it.revoke(host, whole, Unmap, loses));
            }
        }
    }
}

/// Frees a destroyed context's memory, and ends its registrations.
pub fn end_context(at: CurrentStep, state: &mut State, context: ContextId) {
    const WHAT: &str = "things in destroyed contexts";
    state.runner(at).may_wait_for_device();
    at.spend(at.instance.names.events.len() as u64, WHAT);
    for (id, buffer) in all_buffers(at, WHAT) {
        let registrations = state.memory.registrations.of(id).within(0..buffer.size);
        let own = registrations.filter(|(_, made)| made.context == context);
        let starts: Vec<u64> = own.map(|(range, _)| range.start).collect();
        let is_live = state.memory.buffers.get(id).is_allocated;
        if is_live && buffer.context == context && buffer.ends_with_its_context() {
            free(at, state, id);
        }
        for start in starts {
            unregister(at, state, id, start);
        }
    }
}

/// Every buffer, with the effort of going through them counted as `what`.
fn all_buffers<'a>(
    at: CurrentStep<'a>,
    what: &str,
) -> impl Iterator<Item = (BufferId, &'a Buffer)> + use<'a> {
    at.spend(at.instance.buffers.len() as u64, what);
    (0..).map(BufferId).zip(&at.instance.buffers)
}
