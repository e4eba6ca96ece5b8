//! Vector clocks.
//!
//! Two things keep them short however many streams and graph nodes there are. A lane is any chain of ordered work,
//! not a stream: new work carries on the lane of something that it follows. And whatever the host has waited for
//! comes before all work that starts later, so a stamp lists only what the host has not waited for.

use std::cmp::Reverse;
use std::sync::Arc;

/// The end of one piece of work. Ticks start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch {
    lane: u32,
    tick: u32,
}

/// A piece of work, and all that comes before it.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub epoch: Epoch,
    /// The latest epoch of each other lane, sorted by lane.
    before: Option<Arc<[Epoch]>>,
}

impl Stamp {
    /// What the host does itself: after all that it has waited for, and before all that starts later.
    pub const HOST: Self = Self { epoch: Epoch { lane: 0, tick: 0 }, before: None };

    fn before(&self) -> &[Epoch] {
        self.before.as_deref().unwrap_or_default()
    }

    fn epochs(&self) -> impl Iterator<Item = Epoch> {
        self.before().iter().copied().chain([self.epoch])
    }

    fn includes(&self, epoch: Epoch) -> bool {
        let before = self.before();
        (epoch.lane == self.epoch.lane && epoch.tick <= self.epoch.tick)
            || before
                .binary_search_by_key(&epoch.lane, |known| known.lane)
                .is_ok_and(|at| epoch.tick <= before[at].tick)
    }
}

#[derive(Clone, Copy, Default)]
struct Lane {
    latest: u32,
    waited_for: u32,
}

#[derive(Clone, Default)]
pub struct Clocks {
    lanes: Vec<Lane>,
    /// Lanes that the host has waited for to their end, which any work can carry on.
    finished: Vec<u32>,
}

impl Clocks {
    /// Whether the host has waited for it.
    pub fn is_past(&self, epoch: Epoch) -> bool {
        epoch.tick == 0 || epoch.tick <= self.lanes[epoch.lane as usize].waited_for
    }

    /// Whether `epoch` is, or comes before, the work that is starting now with this stamp.
    pub fn orders(&self, epoch: Epoch, stamp: &Stamp) -> bool {
        self.is_past(epoch) || stamp.includes(epoch)
    }

    /// Stamps work that starts now, after all of `earlier`.
    pub fn start<'a>(&mut self, earlier: impl Iterator<Item = &'a Stamp>) -> Stamp {
        let mut pending = earlier.filter(|stamp| !self.is_past(stamp.epoch));
        let Some(first) = pending.next() else {
            return Stamp { epoch: self.advance(None), before: None };
        };
        let mut epochs: Vec<Epoch> = pending.filter(|s| !first.includes(s.epoch)).flat_map(Stamp::epochs).collect();
        if epochs.is_empty() && self.is_latest(first.epoch) {
            return Stamp { epoch: self.advance(Some(first.epoch.lane)), before: first.before.clone() };
        }
        epochs.extend(first.epochs());
        epochs.retain(|&epoch| !self.is_past(epoch));
        epochs.sort_by_key(|epoch| (epoch.lane, Reverse(epoch.tick)));
        epochs.dedup_by_key(|epoch| epoch.lane);
        let carried_on = [first.epoch].into_iter().chain(epochs.iter().copied()).find(|&epoch| self.is_latest(epoch));
        Stamp { epoch: self.advance(carried_on.map(|epoch| epoch.lane)), before: Some(epochs.into()) }
    }

    /// The host waits for this work.
    pub fn wait_for(&mut self, stamp: &Stamp) {
        if self.is_past(stamp.epoch) {
            return;
        }
        for epoch in stamp.epochs() {
            if !self.is_past(epoch) {
                self.lanes[epoch.lane as usize].waited_for = epoch.tick;
                if self.is_latest(epoch) {
                    self.finished.push(epoch.lane);
                }
            }
        }
    }

    fn is_latest(&self, epoch: Epoch) -> bool {
        self.lanes[epoch.lane as usize].latest == epoch.tick
    }

    fn advance(&mut self, lane: Option<u32>) -> Epoch {
        let lane = lane.or_else(|| self.finished.pop()).unwrap_or_else(|| {
            self.lanes.push(Lane::default());
            self.lanes.len() as u32 - 1
        });
        let latest = &mut self.lanes[lane as usize].latest;
        *latest += 1;
        Epoch { lane, tick: *latest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_stay_short_through_any_number_of_forks_and_joins() {
        let mut clocks = Clocks::default();
        let mut joined = Stamp::HOST;
        for _ in 0..1000 {
            let branches = [(); 3].map(|()| clocks.start([&joined].into_iter()));
            assert!(!clocks.orders(branches[0].epoch, &branches[2]));
            joined = clocks.start(branches.iter());
            assert!(branches.iter().all(|branch| clocks.orders(branch.epoch, &joined)));
        }
        assert_eq!(clocks.lanes.len(), 3);
    }
}
