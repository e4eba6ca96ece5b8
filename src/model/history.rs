//! The accesses to a piece of memory that a later one could still race with.

use std::ops::Range;
use std::sync::Arc;

use super::clock::{Epoch, Stamp};
use super::footprint::Usage;
use super::ordering::Site;
use super::ranges::RangeMap;
use crate::plan::Region;

#[derive(Debug)]
pub struct Access {
    pub site: Site,
    /// When it is certain to be over.
    pub epoch: Epoch,
    pub usage: Usage,
    /// From its first byte to its last.
    pub region: Region,
}

impl Access {
    /// Whether it is over when the call returns, so that nothing later can race with it.
    pub fn is_immediate(&self) -> bool {
        self.epoch == Stamp::HOST.epoch
    }
}

/// Accesses, less some of those that a later one in the list stands for.
#[derive(Clone, Debug, Default)]
pub struct Frontier(Vec<Arc<Access>>);

impl Frontier {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Access>> {
        self.0.iter().rev()
    }

    /// Looks through the whole list only when it has doubled, so that many unordered readers cost linear time.
    pub fn push(&mut self, access: &Arc<Access>, is_superseded: impl Fn(&Access) -> bool) {
        self.0.pop_if(|last| is_superseded(last));
        if self.0.len() == self.0.capacity() {
            self.forget(is_superseded);
            self.0.reserve(self.0.len());
        }
        self.0.push(access.clone());
    }

    pub fn forget(&mut self, is_superseded: impl Fn(&Access) -> bool) {
        self.0.retain(|access| !is_superseded(access));
    }
}

/// For each byte, the last exclusive access and the shared ones since.
#[derive(Clone, Default)]
pub struct History {
    exclusive: RangeMap<Arc<Access>>,
    shared: RangeMap<Frontier>,
}

impl History {
    /// Notes an access, and returns an earlier one that conflicts with it and is not ordered before it.
    pub fn add(
        &mut self,
        range: Range<u64>,
        access: &Arc<Access>,
        is_exclusive: bool,
        is_ordered: impl Fn(&Access) -> bool,
    ) -> Option<Arc<Access>> {
        let exclusive = self.exclusive.within(range.clone()).map(|(_, earlier)| earlier);
        let shared = is_exclusive.then(|| self.shared.within(range.clone())).into_iter().flatten();
        let mut conflicting = exclusive.chain(shared.flat_map(|(_, frontier)| frontier.iter()));
        let rival = conflicting.find(|earlier| !is_ordered(earlier)).cloned();
        drop(conflicting);
        if is_exclusive {
            self.shared.remove(range.clone());
        }
        match (access.is_immediate(), is_exclusive) {
            (true, _) if rival.is_none() => self.exclusive.remove(range),
            (true, _) => {}
            (false, true) => self.exclusive.set(range, access.clone()),
            (false, false) => self.shared.update(range, |frontier| frontier.push(access, &is_ordered)),
        }
        rival
    }
}
