//! The advice and the last prefetch of each page of managed memory.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Buffers;
use crate::model::bytes::migrations;
use crate::model::step::CurrentStep;
use crate::order::RangeMap;
use crate::plan::{Answer, GpuId, Location, RangeAttribute, Work};
use crate::spec::words::Advice;

/// The advice on one page, and where it was last prefetched to.
#[derive(Clone, Default, PartialEq)]
struct PageState {
    last_prefetch: Option<Location>,
    preferred_location: Option<Location>,
    read_mostly: bool,
    accessed_by_gpus: BTreeSet<GpuId>,
    accessed_by_host: bool,
}

/// The state of each page, by its address.
#[derive(Clone, Default)]
pub struct Pages(RangeMap<PageState>);

impl Pages {
    fn change(&mut self, pages: Range<u64>, change: impl FnMut(&mut PageState)) {
        self.0.update(pages.clone(), change);
        self.0.merge(pages);
    }

    pub fn advise(&mut self, pages: Range<u64>, advice: Advice, set: bool, to: Location) {
        self.change(pages, |page| match (advice, to) {
            (Advice::ReadMostly, _) => page.read_mostly = set,
            (Advice::PreferredLocation, _) => page.preferred_location = set.then_some(to),
            (Advice::AccessedBy, Location::Device(gpu)) if set => {
                _ = page.accessed_by_gpus.insert(gpu)
            }
            (Advice::AccessedBy, Location::Device(gpu)) => _ = page.accessed_by_gpus.remove(&gpu),
            (Advice::AccessedBy, _) => page.accessed_by_host = set,
        });
    }

    /// A range reports the last prefetch that was asked for, whether or not it has run.
    pub fn note_prefetches(&mut self, at: CurrentStep, buffers: &Buffers, work: &Work) {
        for (region, to) in migrations(work).into_iter().filter(|(_, to)| to.is_some()) {
            self.change(buffers.pages(at, region), |page| page.last_prefetch = to);
        }
    }

    pub fn prefers_host(&self, pages: Range<u64>) -> bool {
        let is_host = |location| !matches!(location, Location::Device(_));
        let mut all = self.0.within(pages);
        all.any(|(_, page)| page.preferred_location.is_some_and(is_host))
    }

    pub fn attribute(&self, at: CurrentStep, pages: Range<u64>, which: RangeAttribute) -> Answer {
        let all = |test: &dyn Fn(&PageState) -> bool| self.0.all(pages.clone(), test);
        let agreed = |of: fn(&PageState) -> Option<Location>| {
            let first = of(self.0.get(pages.start)?.1);
            first.filter(|_| all(&|page| of(page) == first))
        };
        Answer::Location(match which {
            RangeAttribute::ReadMostly => return Answer::Flag(all(&|page| page.read_mostly)),
            RangeAttribute::LastPrefetch => agreed(|page| page.last_prefetch),
            RangeAttribute::PreferredLocation => agreed(|page| page.preferred_location),
            RangeAttribute::AccessedBy(preferred) => {
                let listed = |gpu: GpuId| {
                    all(&|page| page.accessed_by_gpus.contains(&gpu))
                        .then_some(Location::Device(gpu))
                };
                listed(preferred)
                    .or_else(|| all(&|page| page.accessed_by_host).then_some(Location::Host))
                    .or_else(|| at.topology().gpus().find_map(listed))
            }
        })
    }
}
