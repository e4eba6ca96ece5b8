//! Allocating from a pool or in a graph, and freeing: whether it succeeds, and what it counts for.

use super::blocks::FreedBlock;
use super::{Pool, PoolKey, Sharing};
use crate::model::memory::placement::round_up;
use crate::model::memory::{Memory, Permissions, check_host_room};
use crate::model::schedule::{Schedule, TaskId};
use crate::model::step::{CurrentStep, Prediction, known_if, require, valid_if};
use crate::order::Stream;
use crate::plan::{Buffer, BufferId, PoolRef};
use crate::spec::ErrorCode;
use crate::spec::words::MemoryKind;

/// What the harness asks CUDA for.
fn requested_size(buffer: &Buffer) -> u64 {
    buffer.size.saturating_add(buffer.align.unwrap_or(0))
}

impl Memory {
    /// What each GPU may do with a stream-ordered buffer, or with a graph's.
    pub fn pooled_access(&self, at: CurrentStep, id: BufferId) -> Permissions {
        match self.buffers.get(id) {
            buffer if buffer.of_graph => buffer.graph_access.clone(),
            _ => self.pools.access(self.buffers.pool_of(at, id)),
        }
    }

    pub fn check_pool_alloc(
        &self,
        at: CurrentStep,
        schedule: &Schedule,
        id: BufferId,
        stream: Stream,
    ) -> Prediction {
        let (key, buffer) = (self.buffers.pool_of(at, id), at.buffer(id));
        let (Pool { usage, sharing, .. }, size) = (self.pools.get(key), buffer.padded_size());
        valid_if(*sharing != Sharing::Imported)?;
        let is_shared_cap = at.rounds() > 1 && usage.cap() != u64::MAX;
        known_if(!is_shared_cap, "a pool with a cap, in `together`")?;
        let fits = usage.can_ever_hold(requested_size(buffer));
        require(fits, ErrorCode::OUT_OF_MEMORY)?;
        self.check_opening(at, key)?;
        match buffer.kind {
            MemoryKind::Pinned => check_host_room(size)?,
            _ => self.placement.check_room(at, size, 0)?,
        }
        let situation = "a request that a nearly full pool may not be able to serve";
        known_if(usage.certainly_has_room(schedule, size, stream), situation)
    }

    /// An allocation node takes addresses when it is made, and memory only when it is launched.
    pub fn check_alloc_node(&self, at: CurrentStep, id: BufferId) -> Prediction {
        let (pool, buffer) = (self.pools.get(self.buffers.pool_of(at, id)), at.buffer(id));
        valid_if(buffer.size > 0)?;
        let is_private = pool.sharing == Sharing::Private;
        known_if(is_private, "a graph's allocation from a shared pool")?;
        self.check_opening(at, PoolKey::new(at, PoolRef::GraphMemory, buffer.context))?;
        let situation = "a node that allocates more than half of the device's memory";
        known_if(buffer.size <= at.facts.device_memory / 2, situation)
    }

    /// Gives a buffer an address in its pool. A graph's allocation gets one when its node is made.
    pub fn place_in_pool(&mut self, at: CurrentStep, id: BufferId) {
        let (size, align) = (at.buffer(id).padded_size(), at.buffer(id).align);
        let pool = self.open_pool(at, self.buffers.pool_of(at, id));
        let freed = pool.free_addresses.get_mut(&size).and_then(Vec::pop);
        let address = freed.unwrap_or_else(|| {
            let next = pool.next_address.saturating_add(size);
            std::mem::replace(&mut pool.next_address, next)
        });
        let aligned = round_up(address, align.unwrap_or(1));
        self.buffers.set_address(id, aligned);
    }

    /// Counts an allocation that `task` makes.
    pub fn note_pool_alloc(
        &mut self,
        at: CurrentStep,
        schedule: &Schedule,
        id: BufferId,
        task: TaskId,
    ) {
        if self.buffers.set_allocated(id, true) {
            return;
        }
        let (key, buffer) = (self.buffers.pool_of(at, id), at.buffer(id));
        let usage = &mut self.pools.get_mut(key).usage;
        match at.stream_of(&schedule.task(task).site) {
            _ if key.pool.is_none() => usage.reserve_for_graph(Some(buffer.size), task),
            Some(on) if buffer.size > 0 => usage.serve(schedule, buffer.padded_size(), task, on),
            _ => {}
        }
        usage.add_used(requested_size(buffer), key.pool.is_none());
        self.placement.take(buffer.device_bytes(), 0);
    }

    /// Counts a free of any memory, by a task or else by the host. Returns whether it was allocated.
    pub fn note_free(
        &mut self,
        at: CurrentStep,
        schedule: &Schedule,
        id: BufferId,
        free: Option<TaskId>,
    ) -> bool {
        if !self.buffers.set_allocated(id, false) {
            return false;
        }
        let (key, buffer) = (self.buffers.pool_of(at, id), at.buffer(id));
        let size = buffer.padded_size();
        let addresses = buffer.pool.map_or(size, |_| 0);
        self.placement.give_back(buffer.device_bytes(), addresses);
        if buffer.pool.is_some() && buffer.size > 0 && buffer.import_of.is_none() {
            let pool = self.pools.get_mut(key);
            pool.usage.remove_used(requested_size(buffer), free);
            if key.pool.is_some() {
                let stream = free.and_then(|task| at.stream_of(&schedule.task(task).site));
                let (free, step) = (free.zip(stream), at.step.index);
                let block = FreedBlock { free, step };
                pool.usage.add_freed(schedule, size, block);
                let address = self.buffers.get(id).address;
                pool.free_addresses.entry(size).or_default().push(address);
                self.pools.shrinkable.insert(key);
            }
        }
        true
    }
}
