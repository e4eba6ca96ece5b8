//! The ranges of pageable memory that are registered.

use crate::model::bytes::range_of;
use crate::model::step::CurrentStep;
use crate::order::RangeMap;
use crate::plan::{BufferId, ContextId, Instance, Region};
use crate::spec::words::MemoryFlag;

/// A range of pageable memory that is registered.
#[derive(Clone)]
pub struct Registration {
    /// The index of the step that made it.
    pub step: usize,
    pub context: ContextId,
    pub flags: Vec<MemoryFlag>,
}

impl Registration {
    /// Only a portable registration counts in other contexts.
    pub fn counts_in(&self, at: CurrentStep, context: ContextId) -> bool {
        at.is_same_context(self.context, context) || self.flags.contains(&MemoryFlag::Portable)
    }
}

/// The registrations of every buffer, by its id.
#[derive(Clone)]
pub struct Registrations(Vec<RangeMap<Registration>>);

impl Registrations {
    pub fn new(instance: &Instance) -> Self {
        Self(vec![RangeMap::default(); instance.buffers.len()])
    }

    pub fn of(&self, buffer: BufferId) -> &RangeMap<Registration> {
        &self.0[buffer.0]
    }

    pub fn within(&self, region: Region) -> impl Iterator<Item = &Registration> {
        let parts = self.of(region.buffer).within(range_of(region));
        parts.map(|(_, made)| made)
    }

    pub fn cover(&self, region: Region) -> bool {
        self.of(region.buffer).all(range_of(region), |_| true)
    }

    pub fn add(&mut self, at: CurrentStep, region: Region, flags: &[MemoryFlag]) {
        let context = at.topology().memory_context(at.step.context);
        let made = Registration {
            step: at.step.index,
            context,
            flags: flags.to_vec(),
        };
        self.0[region.buffer.0].set(range_of(region), made);
    }

    pub fn remove(&mut self, region: Region) {
        self.0[region.buffer.0].remove(range_of(region));
    }
}
