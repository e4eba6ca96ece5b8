//! For each byte of an allocation, the earlier accesses that a later one could still race with.
//!
//! An access may be dropped in two cases, and in neither is a racing access missed:
//!
//! - Every host thread has waited for it. It then happens before all later accesses.
//! - It happens before a kept access to the same byte, which conflicts with all that it conflicts
//!   with. An access that races with the dropped one then races with the kept one too, since
//!   happens-before is transitive.
//!
//! So a byte with no race keeps its last write and the reads since. Dropping is lazy, which does
//! no harm: a race with an access that could have been dropped is still a race.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};

use super::access::{Access, Reporting, Starting};
use super::clock::{Clocks, Epoch};
use super::ranges::RangeMap;

/// The earlier accesses that one access races with.
pub struct Conflicts<S> {
    pub reporting: Reporting,
    pub found: Vec<Arc<Access<S>>>,
}

impl<S> Conflicts<S> {
    pub fn new(reporting: Reporting) -> Self {
        let found = vec![];
        Self { reporting, found }
    }

    /// Adds as many of `racing` as are to be reported. Returns whether `racing` proved to be empty.
    pub fn add(&mut self, racing: impl Iterator<Item = Arc<Access<S>>>) -> bool {
        let before = self.found.len();
        let wanted = match self.reporting {
            Reporting::EveryRace => usize::MAX,
            Reporting::FirstRaces => 1 - before,
        };
        self.found.extend(racing.take(wanted));
        wanted > 0 && self.found.len() == before
    }
}

/// Accesses that may be unordered among themselves, the oldest first.
#[derive(Clone)]
pub struct Frontier<S> {
    accesses: Vec<Arc<Access<S>>>,
    /// An epoch that happens after all of `accesses`. What follows it need not look at them.
    upper_bound: Option<Epoch>,
}

impl<S> Default for Frontier<S> {
    fn default() -> Self {
        Self {
            accesses: vec![],
            upper_bound: None,
        }
    }
}

impl<S> Frontier<S> {
    pub fn latest_first(&self) -> impl Iterator<Item = &Arc<Access<S>>> {
        self.accesses.iter().rev()
    }

    /// Adds an access, and drops those that it replaces. The whole list is pruned only when it has
    /// grown fourfold, so that many unordered readers cost linear time.
    pub fn push(&mut self, access: &Arc<Access<S>>, is_replaced: impl Fn(&Access<S>) -> bool) {
        self.upper_bound = None;
        self.accesses.pop_if(|last| is_replaced(last));
        if self.accesses.len() == self.accesses.capacity() {
            self.forget(is_replaced);
            self.keep_latest_of_each_lane();
            self.accesses.reserve(3 * self.accesses.len());
        }
        self.accesses.push(access.clone());
    }

    /// A lane is a chain, so its last access to a range replaces its earlier ones. Without this,
    /// streams that read one buffer in turn would fill the list until the host waits.
    fn keep_latest_of_each_lane(&mut self) {
        if self.accesses.len() < LONG_FRONTIER {
            return;
        }
        let mut seen = HashSet::with_capacity(self.accesses.len());
        self.accesses.reverse();
        self.forget(|old| !seen.insert((old.end.lane, old.range.clone(), old.accessor)));
        self.accesses.reverse();
    }

    /// Drops the accesses that pass the test. Returns how many are left.
    fn forget(&mut self, mut is_dropped: impl FnMut(&Access<S>) -> bool) -> usize {
        self.accesses.retain(|access| !is_dropped(access));
        self.accesses.len()
    }

    pub fn forget_finished(&mut self, clocks: &Clocks) -> usize {
        self.forget(|access| clocks.host_has_waited_for(access.end))
    }

    fn find_races(&mut self, new: &Starting<S>, conflicts: &mut Conflicts<S>) {
        if !self.upper_bound.is_some_and(|bound| new.follows(bound)) {
            let racing = self.latest_first().filter(|old| !new.follows(old.end));
            if conflicts.add(racing.cloned()) {
                self.forget_finished(new.clocks);
                self.upper_bound = Some(new.access.end);
            }
        }
    }
}

/// A frontier of this length is worth a pass with a hash set.
const LONG_FRONTIER: usize = 64;

/// A read that has to look at this many writes leaves a summary of them.
const WORTH_A_SUMMARY: usize = 8;

/// The reads and writes of one allocation.
#[derive(Clone)]
pub struct History<S> {
    last_writes: RangeMap<Arc<Access<S>>>,
    /// Writes that a later one raced with, and so did not replace.
    raced_writes: RangeMap<Frontier<S>>,
    /// What happens after all of these epochs happens after all `last_writes` of the range. So n
    /// large reads of n small writes are not quadratic.
    summaries: RangeMap<Arc<[Epoch]>>,
    /// The reads, by the logarithm of their size, so that small ones never split a large one.
    reads: Vec<(u32, RangeMap<Frontier<S>>)>,
}

impl<S> Default for History<S> {
    fn default() -> Self {
        Self {
            last_writes: RangeMap::default(),
            raced_writes: RangeMap::default(),
            summaries: RangeMap::default(),
            reads: vec![],
        }
    }
}

fn size_class(range: &Range<u64>) -> u32 {
    (range.end - range.start).max(1).ilog2()
}

impl<S: Clone> History<S> {
    pub fn read(&mut self, range: Range<u64>, new: &Starting<S>, conflicts: &mut Conflicts<S>) {
        let looked_at = self.find_racing_writes(&range, new, conflicts);
        if new.access.is_immediate() {
            return self.forget_writes_unless_raced(range, conflicts);
        }
        if conflicts.found.is_empty() && looked_at >= WORTH_A_SUMMARY {
            let parts = self.split_at_summaries(&range, new);
            let epochs = parts.flat_map(|(part, summary)| {
                let writes = self.last_writes.within(part).map(|(_, write)| write.end);
                writes.chain(summary.iter().copied())
            });
            let summary = new.clocks.summarise(epochs, new.start);
            self.summaries.set(range.clone(), summary.into());
        }
        let class = size_class(&range);
        let found = self.reads.iter().position(|(other, _)| *other == class);
        let index = found.unwrap_or_else(|| {
            self.reads.push((class, RangeMap::default()));
            self.reads.len() - 1
        });
        let add = |reads: &mut Frontier<S>| reads.push(new.access, |old| new.follows(old.end));
        self.reads[index].1.update(range, add);
    }

    pub fn write(&mut self, range: Range<u64>, new: &Starting<S>, conflicts: &mut Conflicts<S>) {
        self.find_racing_writes(&range, new, conflicts);
        for (_, reads) in &mut self.reads {
            let frontiers = reads.values_mut(range.clone());
            frontiers.for_each(|reads| reads.find_races(new, conflicts));
        }
        if conflicts.found.is_empty() || conflicts.reporting == Reporting::FirstRaces {
            // Larger reads are kept rather than split. Keeping an access does no harm.
            for (class, reads) in &mut self.reads {
                if *class <= size_class(&range) {
                    reads.remove(range.clone());
                }
            }
            self.raced_writes.remove(range.clone());
        } else if !new.access.is_immediate() {
            for (part, old) in self.last_writes.within(range.clone()) {
                self.raced_writes.update(part, |raced| {
                    raced.push(old, |_| false);
                    raced.forget(|old| new.follows(old.end));
                });
            }
        }
        if new.access.is_immediate() {
            return self.forget_writes_unless_raced(range, conflicts);
        }
        self.summaries.remove(range.clone());
        self.last_writes.set(range, new.access.clone());
    }

    /// Drops what every host thread has waited for. Returns how many ranges are left.
    pub fn forget_finished(&mut self, clocks: &Clocks) -> usize {
        let is_pending = |epoch: &Epoch| !clocks.host_has_waited_for(*epoch);
        let frontiers = self.reads.iter_mut().map(|(_, reads)| reads);
        let frontiers = frontiers.chain([&mut self.raced_writes]);
        let left = frontiers.map(|all| all.retain(|each| each.forget_finished(clocks) > 0));
        left.sum::<usize>()
            + self.last_writes.retain(|write| is_pending(&write.end))
            + self.summaries.retain(|all| all.iter().any(is_pending))
    }

    /// An immediate access with no race shows that the host has waited for the range's writes.
    fn forget_writes_unless_raced(&mut self, range: Range<u64>, conflicts: &Conflicts<S>) {
        if conflicts.found.is_empty() {
            self.summaries.remove(range.clone());
            self.last_writes.remove(range);
        }
    }

    /// Adds the writes that race with `new` to `conflicts`. Returns how many epochs it looked at.
    fn find_racing_writes(
        &mut self,
        range: &Range<u64>,
        new: &Starting<S>,
        conflicts: &mut Conflicts<S>,
    ) -> usize {
        let mut looked_at = 0;
        for (part, summary) in self.split_at_summaries(range, new) {
            looked_at += summary.len();
            let writes = self.last_writes.within(part).map(|(_, write)| write);
            let writes = writes.inspect(|_| looked_at += 1);
            conflicts.add(writes.filter(|write| !new.follows(write.end)).cloned());
        }
        let raced = self.raced_writes.values_mut(range.clone());
        raced.for_each(|writes| writes.find_races(new, conflicts));
        looked_at
    }

    /// Splits the range at the summaries that `new` follows. Each item is a part whose writes need
    /// a look, and the epochs that stand in for the writes from there to the next part.
    fn split_at_summaries(
        &self,
        range: &Range<u64>,
        new: &Starting<S>,
    ) -> impl Iterator<Item = (Range<u64>, &[Epoch])> {
        let mut summaries = self.summaries.within(range.clone());
        let (mut at, end) = (Some(range.start), range.end);
        std::iter::from_fn(move || {
            let start = at?;
            let next = summaries.find(|(_, epochs)| epochs.iter().all(|&epoch| new.follows(epoch)));
            at = next.as_ref().map(|(part, _)| part.end);
            Some(next.map_or((start..end, &[][..]), |(part, epochs)| {
                (start..part.start, epochs)
            }))
        })
    }
}
