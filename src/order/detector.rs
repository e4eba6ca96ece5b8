//! The detector: clocks, streams, events and allocations together.
//!
//! Queuing work and starting it are separate here, because a user may hold work back. Such a user
//! names work by a `W` of its own, and passes `end_of`, which gives the epoch of work that has
//! started. Other users take [`Stamp`] for `W`, and the methods of `trace`.

use std::sync::Arc;

use foldhash::HashMap;

use super::access::{Access, AccessKind, Race, RaceKind, Reporting, Rows, Starting};
use super::allocation::Allocation;
use super::clock::{Clocks, Epoch, Stamp};
use super::history::Conflicts;
use super::streams::{Context, Queued, Slot, Stream, Streams, SyncScope};

/// The fewest additions between two sweeps for what the host has waited for.
const LEAST_SWEEP: u64 = 1 << 14;

/// A named place that remembers one piece of work, for later work to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// An event's last record.
    Event(u64),
    /// An executable graph's last launch, which its next launch or upload follows.
    Launch(u64),
    /// An executable graph's last upload, which its next upload follows.
    Upload(u64),
}

/// Finds races between accesses whose sites are of type `S`.
#[derive(Clone)]
pub struct Detector<S, W = Stamp> {
    pub clocks: Clocks,
    pub streams: Streams<W>,
    marks: HashMap<Mark, W>,
    allocations: HashMap<u64, Allocation<S>>,
    reporting: Reporting,
    races: Vec<Race<S>>,
    /// How much more may be added before the next sweep.
    until_sweep: u64,
}

fn is_done<W>(clocks: &Clocks, end_of: impl Fn(&W) -> Option<Epoch>) -> impl Fn(&W) -> bool {
    move |work| end_of(work).is_some_and(|end| clocks.host_has_waited_for(end))
}

impl<S: Clone, W: Clone + PartialEq> Default for Detector<S, W> {
    fn default() -> Self {
        Self::new(Reporting::FirstRaces)
    }
}

impl<S: Clone, W: Clone + PartialEq> Detector<S, W> {
    pub fn new(reporting: Reporting) -> Self {
        Self {
            clocks: Clocks::default(),
            streams: Streams::default(),
            marks: HashMap::default(),
            allocations: HashMap::default(),
            reporting,
            races: vec![],
            until_sweep: LEAST_SWEEP,
        }
    }

    /// The races that have been found since the last call.
    pub fn take_races(&mut self) -> Vec<Race<S>> {
        std::mem::take(&mut self.races)
    }

    /// Finds the slot of new work that also follows `waits_for`. [`Streams::append`] fills it.
    pub fn slot(
        &mut self,
        stream: Stream,
        queued: Queued,
        waits_for: &[W],
        end_of: impl Fn(&W) -> Option<Epoch>,
    ) -> Slot<W> {
        let is_done = is_done(&self.clocks, end_of);
        self.until_sweep = self.until_sweep.saturating_sub(1);
        // A sweep comes after as many additions as the last one left entries, so it costs a
        // constant for each.
        if self.until_sweep == 0 {
            let mut left = self.streams.forget_finished(&is_done);
            for allocation in self.allocations.values_mut() {
                left += 1 + allocation.forget_finished(&self.clocks);
            }
            self.until_sweep = LEAST_SWEEP.max(left as u64);
        }
        self.streams.slot(stream, queued, waits_for, is_done)
    }

    /// What a sync that begins now waits for. Its thread has waited for that once it returns.
    pub fn awaited(&mut self, scope: SyncScope, end_of: impl Fn(&W) -> Option<Epoch>) -> Vec<W> {
        let is_done = is_done(&self.clocks, end_of);
        match scope {
            SyncScope::Stream(stream) => self.streams.awaited_on(stream, is_done),
            SyncScope::Event(event) => Vec::from_iter(self.marked(Mark::Event(event))),
            SyncScope::Context(context) => {
                let is_part = |other: Context| other == context || other.whole == context.id;
                self.streams.last_work(is_part, is_done)
            }
        }
    }

    /// A synchronous copy between two GPUs follows all work in the contexts of its operands and in
    /// the current one. This returns that work.
    pub fn before_peer_copy(
        &mut self,
        contexts: &[Context],
        end_of: impl Fn(&W) -> Option<Epoch>,
    ) -> Vec<W> {
        let is_done = is_done(&self.clocks, end_of);
        self.streams.last_work(|it| contexts.contains(&it), is_done)
    }

    pub fn marked(&self, mark: Mark) -> Option<W> {
        self.marks.get(&mark).cloned()
    }

    /// `None` empties the mark, as when its event or executable is destroyed.
    pub fn set_mark(&mut self, mark: Mark, work: Option<W>) {
        match work {
            Some(work) => self.marks.insert(mark, work),
            None => self.marks.remove(&mark),
        };
    }

    /// Checks an access against the earlier ones to these rows of `backing`, and adds it. That is
    /// the access's own allocation, unless it is an import or a mapping of another. Returns how
    /// many rows of 2D and 3D accesses were visited.
    pub fn touch(
        &mut self,
        backing: u64,
        rows: Rows,
        access: &Arc<Access<S>>,
        start: &Stamp,
    ) -> u64 {
        let mut conflicts = Conflicts::new(self.reporting);
        let new = Starting::new(access, start, &self.clocks);
        let allocation = self.allocations.entry(backing).or_default();
        let visited = allocation.touch(rows, &new, &mut conflicts);
        self.until_sweep = self.until_sweep.saturating_sub(1 + visited);
        self.report(RaceKind::Bytes, conflicts.found, access);
        visited
    }

    /// Notes an access that must end before its allocation is taken away. `end` stamps its work.
    pub fn note_use(&mut self, access: &Arc<Access<S>>, end: &Stamp) {
        if access.is_immediate() {
            return;
        }
        let users = &mut self.allocations.entry(access.allocation).or_default().users;
        users.push(access, |old| {
            let is_inside =
                access.range.start <= old.range.start && old.range.end <= access.range.end;
            let is_alike = is_inside && old.accessor == access.accessor;
            self.clocks.host_has_waited_for(old.end)
                || (is_alike && self.clocks.happens_before(old.end, end))
        });
    }

    /// The last access that allocated or freed the memory. Memory with none counts as allocated.
    pub fn last_alloc_or_free(&self, allocation: u64) -> Option<&Arc<Access<S>>> {
        self.allocations.get(&allocation)?.alloc_or_free.as_ref()
    }

    /// Checks that an access follows the allocation, and that no free has come. Returns whether so.
    pub fn check_alive(&mut self, allocation: u64, access: &Arc<Access<S>>, start: &Stamp) -> bool {
        let Some(last) = self.last_alloc_or_free(allocation) else {
            return true;
        };
        let kind = match (last.kind, self.clocks.happens_before(last.end, start)) {
            (_, false) => RaceKind::Lifetime,
            (AccessKind::Free, true) => RaceKind::UseAfterFree,
            (_, true) => return true,
        };
        self.report(kind, vec![last.clone()], access);
        false
    }

    /// Notes an allocation or a free. A graph's memory is allocated again at each launch, which
    /// must follow its last free.
    pub fn note_alloc_or_free(&mut self, access: &Arc<Access<S>>, start: &Stamp) {
        let last = &mut self
            .allocations
            .entry(access.allocation)
            .or_default()
            .alloc_or_free;
        if let Some(old) = last.replace(access.clone())
            && (old.kind, access.kind) == (AccessKind::Free, AccessKind::Allocate)
            && !self.clocks.happens_before(old.end, start)
        {
            self.report(RaceKind::Lifetime, vec![old], access);
        }
    }

    /// Checks that a free, or another access that takes memory away, follows each earlier use of
    /// its range for which `loses` holds.
    pub fn revoke(
        &mut self,
        access: &Arc<Access<S>>,
        start: &Stamp,
        loses: impl Fn(&Access<S>) -> bool,
    ) {
        let mut conflicts = Conflicts::new(self.reporting);
        let users = &mut self.allocations.entry(access.allocation).or_default().users;
        users.forget_finished(&self.clocks);
        let racing = users.latest_first().filter(|user| {
            let overlaps =
                user.range.start < access.range.end && access.range.start < user.range.end;
            overlaps && loses(user) && !self.clocks.happens_before(user.end, start)
        });
        conflicts.add(racing.cloned());
        self.report(RaceKind::Lifetime, conflicts.found, access);
    }

    /// Drops all that is known of an allocation, so that its id starts again with no history.
    pub fn forget(&mut self, allocation: u64) {
        self.allocations.remove(&allocation);
    }

    #[cfg(test)]
    pub(super) fn sweep_soon(&mut self) {
        self.until_sweep = 0;
    }

    /// An earlier access may have been found on many ranges, and is reported once.
    fn report(&mut self, kind: RaceKind, earlier: Vec<Arc<Access<S>>>, later: &Arc<Access<S>>) {
        if earlier.is_empty() {
            return;
        }
        let mut seen = foldhash::HashSet::default();
        for earlier in earlier {
            if seen.insert(Arc::as_ptr(&earlier)) {
                let later = later.clone();
                self.races.push(Race {
                    kind,
                    earlier,
                    later,
                });
            }
        }
    }
}
