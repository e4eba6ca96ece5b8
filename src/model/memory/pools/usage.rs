//! The counters of one pool. They change when calls are made, not when work runs.
//!
//! How much memory an allocator reserves is the driver's choice, so only bounds on it are kept.
//! Whatever the driver chooses, its counters lie within them.

use std::collections::{BTreeMap, VecDeque};

use super::blocks::{FreedBlock, FreedBlocks};
use crate::model::memory::placement::round_up;
use crate::model::schedule::{Schedule, TaskId};
use crate::order::Stream;
use crate::spec::units::MIB;
use crate::spec::words::PoolAttribute::{self, *};

/// Pools reserve memory in units of at most this, and a cap is rounded up to one.
pub const UNIT: u64 = 32 * MIB;

/// A number that the model knows only to lie between two others.
#[derive(Clone, Copy, Default)]
struct Bounds {
    least: u64,
    most: u64,
}

impl Bounds {
    fn raise_to(&mut self, least: u64, most: u64) {
        (self.least, self.most) = (self.least.max(least), self.most.max(most));
    }
}

#[derive(Clone, Default)]
pub struct Usage {
    cap: Option<u64>,
    /// The threshold and the reuse policies, where a step has set them.
    settings: BTreeMap<PoolAttribute, u64>,
    used: u64,
    used_high: Bounds,
    reserved: Bounds,
    reserved_high: Bounds,
    /// The bytes at the end of the newest unit that no allocation has had.
    spare: u64,
    freed: FreedBlocks,
    /// Allocations, frees and uploads that the host may not have waited for, the oldest first.
    in_flight: VecDeque<TaskId>,
    /// The index of the last `sync` step at which nothing was in flight.
    synced_at: usize,
    /// No `sync` has seen the last stream-ordered free end, so the pool may keep its memory.
    has_unsynced_free: bool,
    /// The pool may keep its memory until it is destroyed: another process may have mapped it, or
    /// it has refused a request while a free was pending.
    may_keep_memory: bool,
}

impl Usage {
    pub fn new(cap: Option<u64>, is_shareable: bool) -> Self {
        Self {
            cap,
            may_keep_memory: is_shareable,
            ..Self::default()
        }
    }

    pub fn cap(&self) -> u64 {
        self.cap.unwrap_or(u64::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.reserved.most == 0
    }

    fn setting(&self, attribute: PoolAttribute) -> u64 {
        let default = u64::from(attribute != ReleaseThreshold);
        self.settings.get(&attribute).copied().unwrap_or(default)
    }

    /// The least and the most that an attribute can be.
    pub fn bounds(&self, attribute: PoolAttribute, of_graphs: bool) -> [u64; 2] {
        let Bounds { least, most } = match attribute {
            // Graphs keep their memory until it is trimmed, and all of it counts as used.
            Used if !of_graphs => return [self.used; 2],
            Used | Reserved => self.reserved,
            UsedHigh => self.used_high,
            ReservedHigh => self.reserved_high,
            _ => return [self.setting(attribute); 2],
        };
        [least, most]
    }

    pub fn configure(&mut self, attribute: PoolAttribute, value: u64, of_graphs: bool) {
        // A high-water mark that is reset may read as 0, or as the current value.
        let reset = |most| Bounds { least: 0, most };
        match attribute {
            UsedHigh => self.used_high = reset(self.bounds(Used, of_graphs)[1]),
            ReservedHigh => self.reserved_high = reset(self.reserved.most),
            _ => _ = self.settings.insert(attribute, value),
        }
    }

    /// The oldest task that the host has not waited for.
    pub fn first_in_flight(&mut self, schedule: &Schedule) -> Option<TaskId> {
        let is_done = |task: &mut TaskId| schedule.host_has_waited_for(*task);
        while self.in_flight.pop_front_if(is_done).is_some() {}
        self.in_flight.front().copied()
    }

    /// The most that the pool reserves if it serves a request from memory that it has not used yet.
    fn most_reserved_after(&self, size: u64) -> u64 {
        match size <= self.spare {
            true => self.reserved.most,
            false => self.reserved.most.saturating_add(round_up(size, UNIT)),
        }
    }

    /// Notes that the pool has backed at least this many bytes at once.
    fn note_peak(&mut self, bytes: u64) {
        self.reserved.raise_to(bytes, 0);
        self.used_high.raise_to(self.used, self.used);
        let Bounds { least, most } = self.reserved;
        self.reserved_high.raise_to(least, most);
    }

    /// A refused request may have made the pool reserve all that it can first.
    pub fn note_refusal(&mut self) {
        self.reserved.most = self.cap();
        self.reserved_high.raise_to(self.reserved.least, self.cap());
        self.may_have_shrunk();
        self.may_keep_memory |= self.has_unsynced_free;
    }

    pub fn may_have_shrunk(&mut self) {
        self.reserved.least = self.used;
    }

    /// The pool tries to release all but `keep` bytes. It is certain to only if it is idle.
    pub fn release(&mut self, keep: u64, schedule: &Schedule) {
        self.reserved.least = self.reserved.least.min(keep).max(self.used);
        let is_certain = !self.has_unsynced_free && !self.may_keep_memory;
        if self.used == 0 && is_certain && self.first_in_flight(schedule).is_none() {
            self.reserved.most = self.reserved.most.min(round_up(keep, UNIT));
        }
        if self.is_empty() {
            (self.spare, self.freed) = Default::default();
        }
    }

    fn release_above_threshold(&mut self, schedule: &Schedule) {
        let threshold = self.setting(ReleaseThreshold);
        if threshold < self.reserved.most {
            self.release(threshold, schedule);
            // The driver may round the threshold down to a whole unit.
            let rounded = self.reserved.least.min(threshold / UNIT * UNIT);
            self.reserved.least = rounded.max(self.used);
        }
    }

    /// The host has synchronised. Returns whether something is still in flight.
    pub fn sync(&mut self, schedule: &Schedule) -> bool {
        let is_busy = self.first_in_flight(schedule).is_some();
        if !is_busy {
            (self.synced_at, self.has_unsynced_free) = (schedule.now, false);
        }
        self.release_above_threshold(schedule);
        is_busy
    }

    /// The pool is destroyed. What is still allocated from it stays allocated.
    pub fn destroy(&mut self, schedule: &Schedule) {
        self.settings.clear();
        (self.has_unsynced_free, self.may_keep_memory) = (false, false);
        self.release(0, schedule);
    }

    /// Whether a request on this stream can have the block under any policy.
    fn is_reusable(&self, block: &FreedBlock, stream: Stream) -> bool {
        block.step < self.synced_at || block.free.is_none_or(|(_, freed_on)| freed_on == stream)
    }

    /// Whether the pool's policies let a request on this stream have the block.
    fn may_reuse(&self, schedule: &Schedule, block: &FreedBlock, stream: Stream) -> bool {
        let Some((free, _)) = block.free.filter(|_| !self.is_reusable(block, stream)) else {
            return true;
        };
        let Some(freed) = schedule.task(free).stamp() else {
            return false;
        };
        let allows = |policy| self.setting(policy) != 0;
        let last = schedule.detector.streams.last(stream);
        let last = last.and_then(|last| schedule.task(last).stamp());
        let follows = last.is_some_and(|last| schedule.clocks().happens_before(freed.epoch, last));
        match schedule.host_has_waited_for(free) {
            _ if allows(ReuseAllowInternalDependencies) => true,
            true => allows(ReuseAllowOpportunistic),
            false => follows && allows(ReuseFollowEventDependencies),
        }
    }

    pub fn can_ever_hold(&self, more: u64) -> bool {
        self.used.saturating_add(more) <= self.cap()
    }

    pub fn certainly_has_room(&self, schedule: &Schedule, size: u64, stream: Stream) -> bool {
        let may_reuse = |block: &_| self.may_reuse(schedule, block, stream);
        self.most_reserved_after(size) <= self.cap()
            || (self.used == 0 && !self.has_unsynced_free && size <= self.cap())
            || self.freed.find(size, may_reuse).is_some()
    }

    /// Finds room for a request: in a block that any policy may reuse, else in new memory. A full
    /// pool takes any block that its own policies allow.
    pub fn serve(&mut self, schedule: &Schedule, size: u64, task: TaskId, stream: Stream) {
        let mut block = self.freed.find(size, |it| self.is_reusable(it, stream));
        if block.is_none() {
            let grown = self.most_reserved_after(size);
            let left_over = round_up(size, UNIT).saturating_sub(size);
            self.spare = self.spare.checked_sub(size).unwrap_or(left_over);
            self.reserved.most = grown.min(self.cap());
            if grown > self.cap() {
                self.spare = 0;
                let is_allowed = |block: &_| self.may_reuse(schedule, block, stream);
                block = self.freed.find(size, is_allowed);
            }
        }
        self.in_flight.push_back(task);
        self.freed.take(size, block);
    }

    /// Notes that `task` backs a graph's allocation of this size, or else all that is allocated,
    /// with any amount of memory.
    pub fn reserve_for_graph(&mut self, size: Option<u64>, task: TaskId) {
        let size = size.unwrap_or(self.used);
        self.in_flight.push_back(task);
        self.reserved.most = u64::MAX;
        self.note_peak(size);
        self.used_high.raise_to(size, u64::MAX);
    }

    pub fn add_used(&mut self, bytes: u64, of_graphs: bool) {
        self.used = self.used.saturating_add(bytes);
        if !of_graphs {
            self.note_peak(self.used);
        }
    }

    /// `free` is the task that frees the bytes, unless the host does.
    pub fn remove_used(&mut self, bytes: u64, free: Option<TaskId>) {
        self.used = self.used.saturating_sub(bytes);
        self.in_flight.extend(free);
    }

    pub fn add_freed(&mut self, schedule: &Schedule, size: u64, block: FreedBlock) {
        self.freed.add(size, block);
        match block.free {
            Some(_) => self.has_unsynced_free = true,
            None => self.release_above_threshold(schedule),
        }
    }
}
