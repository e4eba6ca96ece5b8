//! Vector clocks, kept short however many streams, graph nodes and host threads there are.
//!
//! A component of a clock is a *lane*: a chain of work in which each piece happens after the one
//! before. Lanes are not streams. New work extends the lane of one of its predecessors if that is
//! still the lane's latest piece, and else takes a free lane. An [`Epoch`] is a lane and a position
//! in it, and a [`Stamp`] is the sparse vector clock of one piece of work.
//!
//! The *floor* is the meet of the host threads' clocks: what every thread has waited for. Some
//! thread issues all new work, so the floor happens before all of it, and a stamp may leave out
//! the epochs at or under the floor. A lane that lies wholly under the floor is free again.
//!
//! While all threads share one clock, that clock is the floor. Only a fork gives them stamps.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A host thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Thread(pub u32);

/// The end of one piece of work. Ticks start at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch {
    pub(super) lane: u32,
    tick: u32,
}

/// The vector clock of a piece of work: its own epoch, and those that happen before it.
#[derive(Clone, Debug, Default)]
pub struct Stamp {
    pub epoch: Epoch,
    /// The earlier epochs are the union of two lists. Successors share `long` and copy only
    /// `short`, so a wide join followed by many small ones is not quadratic.
    long: Epochs,
    short: Epochs,
}

impl PartialEq for Stamp {
    fn eq(&self, other: &Self) -> bool {
        self.epoch == other.epoch
    }
}

/// The most epochs in a stamp's short list.
const SHORT: usize = 32;

/// A shared list of epochs, with at most one for each lane, sorted by lane.
#[derive(Clone, Debug, Default)]
struct Epochs(Option<Arc<List>>);

#[derive(Debug)]
struct List {
    epochs: Vec<Epoch>,
    /// The work that the list was made for, which happens after all of its epochs.
    owner: Epoch,
    /// How many leading epochs are known to be closed: new work cannot extend their lanes.
    closed: AtomicUsize,
}

impl Epochs {
    const NONE: Self = Self(None);

    fn new(epochs: Vec<Epoch>, owner: Epoch) -> Self {
        Self(Some(Arc::new(List {
            epochs,
            owner,
            closed: AtomicUsize::new(0),
        })))
    }

    fn as_slice(&self) -> &[Epoch] {
        self.0.as_ref().map_or(&[], |list| &list.epochs)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// The first open epoch. A closed epoch never opens again, so no search passes one twice.
    fn find(&self, is_open: impl Fn(&Epoch) -> bool) -> Option<Epoch> {
        let List { epochs, closed, .. } = self.0.as_deref()?;
        let unknown = epochs[closed.load(Relaxed)..].iter();
        let count = unknown.take_while(|epoch| !is_open(epoch)).count();
        epochs
            .get(closed.fetch_add(count, Relaxed) + count)
            .copied()
    }

    fn tick_on(&self, lane: u32) -> u32 {
        let epochs = self.as_slice();
        let found = epochs.binary_search_by_key(&lane, |known| known.lane);
        found.map_or(0, |at| epochs[at].tick)
    }

    fn covers(&self, epoch: Epoch) -> bool {
        epoch.tick <= self.tick_on(epoch.lane)
    }
}

impl Stamp {
    /// The empty stamp, which stands for the floor. While threads share one clock, all that the host
    /// does itself has it: that follows what the host has waited for, and precedes all later work.
    pub const HOST: Self = Self {
        epoch: Epoch { lane: 0, tick: 0 },
        long: Epochs::NONE,
        short: Epochs::NONE,
    };

    fn moved_to(self, epoch: Epoch) -> Self {
        Self { epoch, ..self }
    }

    /// The stamp's epochs, without its long list if that is one of `known`.
    fn epochs_beyond(&self, known: &[&Epochs]) -> impl Iterator<Item = Epoch> + use<'_> {
        let is_known = known.iter().any(|known| self.long.is_same(known));
        let long = if is_known { &[] } else { self.long.as_slice() };
        let short = [&self.epoch].into_iter().chain(self.short.as_slice());
        short.chain(long).copied()
    }

    fn tick_on(&self, lane: u32) -> u32 {
        let own = self.epoch.tick * u32::from(self.epoch.lane == lane);
        own.max(self.short.tick_on(lane))
            .max(self.long.tick_on(lane))
    }

    fn covers(&self, epoch: Epoch) -> bool {
        (epoch.lane == self.epoch.lane && epoch.tick <= self.epoch.tick)
            || self.short.covers(epoch)
            || self.long.covers(epoch)
    }
}

#[derive(Clone, Copy, Default)]
struct Lane {
    /// The tick of the lane's last work.
    latest: u32,
    /// The tick up to which every host thread has waited.
    floor: u32,
}

/// The lanes, the floor, and the clocks of the host threads.
#[derive(Clone, Default)]
pub struct Clocks {
    lanes: Vec<Lane>,
    free_lanes: Vec<u32>,
    /// The last long list that went under the floor, which need not be walked again.
    last_waited_for: Epochs,
    /// The clock of all threads that are not in `forked`.
    shared: Stamp,
    forked: BTreeMap<Thread, Stamp>,
}

impl Clocks {
    /// Whether every host thread has waited for the work that ends at `epoch`.
    pub fn host_has_waited_for(&self, epoch: Epoch) -> bool {
        epoch.tick == 0 || epoch.tick <= self.lanes[epoch.lane as usize].floor
    }

    /// Whether `epoch` is, or happens before, the work that is starting now with this stamp.
    pub fn happens_before(&self, epoch: Epoch, stamp: &Stamp) -> bool {
        self.host_has_waited_for(epoch) || stamp.covers(epoch)
    }

    /// Stamps work that starts now: the join of `earlier`, with a new epoch.
    ///
    /// The join shares the lists of one predecessor, `base`, and adds what the others know besides.
    pub fn start<'a>(&mut self, earlier: impl Iterator<Item = &'a Stamp>) -> Stamp {
        let mut pending = earlier.filter(|stamp| !self.host_has_waited_for(stamp.epoch));
        let Some(mut base) = pending.next() else {
            return Stamp::HOST.moved_to(self.advance(None));
        };
        let host = Stamp::HOST;
        let mut epochs = vec![];
        let mut previous = &host;
        for mut stamp in pending {
            if base.covers(stamp.epoch) {
                continue;
            }
            // The longer list is the one to share.
            if stamp.long.as_slice().len() > base.long.as_slice().len() {
                std::mem::swap(&mut stamp, &mut base);
            }
            if !base.covers(stamp.epoch) {
                epochs.extend(stamp.epochs_beyond(&[&base.long, &previous.long]));
                previous = stamp;
            }
        }
        // Extending a predecessor's lane keeps the number of lanes down.
        let is_open = |epoch: &Epoch| self.can_extend(*epoch) && !self.host_has_waited_for(*epoch);
        let open = base.epochs_beyond(&[&base.long]).find(is_open);
        let open = open.or_else(|| base.long.find(is_open));
        let open = open.or_else(|| epochs.iter().copied().find(is_open));
        let lane = open.map(|epoch| epoch.lane);
        if epochs.is_empty() && lane == Some(base.epoch.lane) {
            return base.clone().moved_to(self.advance(lane));
        }
        epochs.retain(|&epoch| !base.long.covers(epoch));
        epochs.extend(base.short.as_slice().iter().chain([&base.epoch]));
        let epoch = self.advance(lane);
        let list = |epochs| Epochs::new(self.latest_pending(epochs), epoch);
        let (long, short) = if epochs.len() <= SHORT {
            (base.long.clone(), list(epochs))
        } else {
            epochs.extend(base.long.as_slice());
            (list(epochs), Epochs::NONE)
        };
        Stamp { epoch, long, short }
    }

    /// Replaces many epochs that happen before `stamp` with a few that lie between them and it.
    pub fn summarise(&self, epochs: impl Iterator<Item = Epoch>, stamp: &Stamp) -> Vec<Epoch> {
        let representative = |epoch| match &stamp.long.0 {
            Some(list) if stamp.long.covers(epoch) => list.owner,
            _ => epoch,
        };
        self.latest_pending(epochs.map(representative).collect())
    }

    /// The latest epoch on each lane, where that is above the floor.
    fn latest_pending(&self, mut epochs: Vec<Epoch>) -> Vec<Epoch> {
        epochs.retain(|&epoch| !self.host_has_waited_for(epoch));
        epochs.sort_by_key(|epoch| (epoch.lane, Reverse(epoch.tick)));
        epochs.dedup_by_key(|epoch| epoch.lane);
        epochs.shrink_to_fit();
        epochs
    }

    pub fn host(&self, thread: Thread) -> &Stamp {
        self.forked.get(&thread).unwrap_or(&self.shared)
    }

    /// Stamps something that a thread does itself, such as an access.
    pub fn act(&mut self, thread: Thread) -> Stamp {
        if !self.forked.is_empty() {
            self.advance_host(thread, &Stamp::HOST);
        }
        self.host(thread).clone()
    }

    /// Joins the stamp into the thread's clock, and raises the floor.
    pub fn wait_for(&mut self, thread: Thread, stamp: &Stamp) {
        if self.host_has_waited_for(stamp.epoch) {
            return;
        }
        if self.forked.is_empty() {
            let known = std::mem::replace(&mut self.last_waited_for, stamp.long.clone());
            let epochs = stamp.epochs_beyond(&[&known]);
            return epochs.for_each(|epoch| self.raise_floor(epoch));
        }
        self.advance_host(thread, stamp);
        for Epoch { lane, tick } in self.host(thread).clone().epochs_beyond(&[]) {
            let hosts = self.forked.values().chain([&self.shared]);
            let tick = hosts.fold(tick, |least, host| least.min(host.tick_on(lane)));
            self.raise_floor(Epoch { lane, tick });
        }
    }

    /// Gives `child` a clock of its own, which starts as a copy of its parent's.
    pub fn fork(&mut self, parent: Thread, child: Thread) {
        self.forked.insert(child, self.host(parent).clone());
    }

    /// Ends `child`'s own clock, and joins it into `parent`'s.
    pub fn join(&mut self, parent: Thread, child: Thread) {
        if let Some(end) = self.forked.remove(&child) {
            self.wait_for(parent, &end);
        }
        if self.forked.is_empty() {
            let shared = std::mem::take(&mut self.shared);
            self.wait_for(parent, &shared);
        }
    }

    fn advance_host(&mut self, thread: Thread, after: &Stamp) {
        let before = self.host(thread).clone();
        let now = self.start([&before, after].into_iter());
        *self.forked.get_mut(&thread).unwrap_or(&mut self.shared) = now;
    }

    fn raise_floor(&mut self, epoch: Epoch) {
        if !self.host_has_waited_for(epoch) {
            self.lanes[epoch.lane as usize].floor = epoch.tick;
            if self.can_extend(epoch) {
                self.free_lanes.push(epoch.lane);
            }
        }
    }

    /// Whether the epoch is its lane's latest. A lane that has run out of ticks is never extended.
    fn can_extend(&self, epoch: Epoch) -> bool {
        self.lanes[epoch.lane as usize].latest == epoch.tick && epoch.tick < u32::MAX
    }

    fn advance(&mut self, lane: Option<u32>) -> Epoch {
        let lane = lane.or_else(|| self.free_lanes.pop()).unwrap_or_else(|| {
            self.lanes.push(Lane::default());
            self.lanes.len() as u32 - 1
        });
        self.lanes[lane as usize].latest += 1;
        let tick = self.lanes[lane as usize].latest;
        Epoch { lane, tick }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_order_exactly_what_a_wide_random_graph_does() {
        const NODES: usize = 600;
        let mut random = fastrand::Rng::with_seed(3);
        let mut clocks = Clocks::default();
        let mut waited_for = [false; NODES];
        let mut nodes: Vec<(Stamp, [bool; NODES])> = vec![];
        for index in 0..NODES {
            let count = if index < 100 { 0 } else { random.usize(..5) };
            let earlier: Vec<_> = (0..count).map(|_| &nodes[random.usize(..index)]).collect();
            let stamp = clocks.start(earlier.iter().map(|(stamp, _)| stamp));
            let ancestors = std::array::from_fn(|at| {
                at == index || earlier.iter().any(|(_, theirs)| theirs[at])
            });
            for (at, (other, _)) in nodes.iter().enumerate() {
                assert_eq!(
                    clocks.happens_before(other.epoch, &stamp),
                    ancestors[at] || waited_for[at],
                    "{at} to {index}"
                );
            }
            let followed = || {
                nodes
                    .iter()
                    .zip(ancestors)
                    .filter(|&(_, is)| is)
                    .map(|((other, _), _)| other.epoch)
            };
            let summary = clocks.summarise(followed(), &stamp);
            assert!(
                summary.len() <= SHORT + 2
                    && summary
                        .iter()
                        .all(|&epoch| clocks.happens_before(epoch, &stamp))
            );
            for (other, _) in nodes
                .iter()
                .filter(|(other, _)| summary.iter().all(|&e| clocks.happens_before(e, other)))
            {
                assert!(followed().all(|epoch| clocks.happens_before(epoch, other)));
            }
            if index % 100 == 99 {
                clocks.wait_for(Thread(0), &stamp);
                waited_for = std::array::from_fn(|at| waited_for[at] || ancestors[at]);
            }
            nodes.push((stamp, ancestors));
        }
        assert!(
            nodes
                .iter()
                .any(|(stamp, _)| stamp.long.0.is_some() && stamp.short.0.is_some())
        );
    }

    #[test]
    fn stamps_stay_short_through_any_number_of_forks_and_joins() {
        let mut clocks = Clocks::default();
        let mut joined = Stamp::HOST;
        for _ in 0..1000 {
            let branches = [(); 3].map(|()| clocks.start([&joined].into_iter()));
            assert!(!clocks.happens_before(branches[0].epoch, &branches[2]));
            joined = clocks.start(branches.iter());
            assert!(
                branches
                    .iter()
                    .all(|branch| clocks.happens_before(branch.epoch, &joined))
            );
        }
        assert_eq!(clocks.lanes.len(), 3);
    }

    #[test]
    fn a_lane_that_runs_out_of_ticks_is_left_for_another() {
        let mut clocks = Clocks::default();
        clocks.start([].into_iter());
        clocks.lanes[0].latest = u32::MAX - 1;
        let mut first = Stamp::HOST;
        first.epoch = clocks.advance(Some(0));
        let second = clocks.start([&first].into_iter());
        assert!(clocks.happens_before(first.epoch, &second));
        assert!(!clocks.happens_before(second.epoch, &first));
    }
}
