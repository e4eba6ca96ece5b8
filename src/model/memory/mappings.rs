//! Physical memory, its mappings into reserved addresses, and so where each buffer's bytes are.
//!
//! Bytes are kept in *stores*: one for each buffer, then one for each piece of physical memory. An
//! import uses its original's store.

use std::ops::Range;

use super::Permissions;
use super::placement::Placement;
use crate::model::bytes::{Area, range_of, region_of};
use crate::model::step::CurrentStep;
use crate::order::RangeMap;
use crate::plan::{Buffer, BufferId, Instance, PhysicalId, Region};
use crate::spec::words::{MemoryKind, Protection};

/// Physical memory from `create`.
#[derive(Clone, Default)]
pub struct PhysicalState {
    pub size: u64,
    /// The count of handles, exports and mappings. The memory lasts while any of them does.
    references: usize,
    pub is_shareable: bool,
    /// The memory that this is another handle of, which keeps the state of both.
    import_of: Option<PhysicalId>,
}

/// A range of a reservation that is mapped to physical memory.
#[derive(Clone)]
pub struct Mapping {
    /// The index of the step that made it.
    pub step: usize,
    /// Of the whole mapping, in its buffer.
    pub range: Range<u64>,
    pub physical: PhysicalId,
    pub offset: u64,
    pub access: Permissions,
}

/// Bytes of an area that adjoin in one store: the store, the range in it, and how many of the
/// area's bytes come before.
type Segment = (usize, Range<u64>, u64);

#[derive(Clone)]
pub struct Mappings {
    /// By buffer: its store, and its mapped ranges if it is virtual memory.
    buffers: Vec<(usize, Option<RangeMap<Mapping>>)>,
    physicals: Vec<PhysicalState>,
}

impl Mappings {
    pub fn new(instance: &Instance) -> Self {
        let backing = |(index, buffer): (usize, &Buffer)| {
            let store = buffer.import_of.map_or(index, |original| original.0);
            let is_virtual = buffer.kind == MemoryKind::Virtual;
            (store, is_virtual.then(RangeMap::default))
        };
        Self {
            buffers: instance.buffers.iter().enumerate().map(backing).collect(),
            physicals: vec![PhysicalState::default(); instance.names.physicals.len()],
        }
    }

    /// `None` unless the buffer is virtual memory.
    pub fn of(&self, buffer: BufferId) -> Option<&RangeMap<Mapping>> {
        self.buffers[buffer.0].1.as_ref()
    }

    /// The store that has all of the buffer's bytes. Virtual memory has none.
    pub fn store_of(&self, buffer: BufferId) -> Option<usize> {
        let (store, mappings) = &self.buffers[buffer.0];
        mappings.is_none().then_some(*store)
    }

    pub fn within(&self, region: Region) -> impl Iterator<Item = (Range<u64>, &Mapping)> {
        let all = self.of(region.buffer).into_iter();
        all.flat_map(move |mappings| mappings.within(range_of(region)))
    }

    /// Whether the region is not virtual memory, or is all mapped by mappings that pass the test.
    pub fn all(&self, region: Region, test: impl Fn(&Mapping) -> bool) -> bool {
        self.of(region.buffer)
            .is_none_or(|all| all.all(range_of(region), test))
    }

    pub fn is_mapped(&self, region: Region) -> bool {
        self.all(region, |_| true)
    }

    /// What this step's GPU may do with the region's first byte, if that is mapped.
    pub fn protection(&self, at: CurrentStep, region: Region) -> Option<Protection> {
        let (_, mapping) = self.within(region.first(1)).next()?;
        Some(mapping.access.of(at.gpu_of(at.step.context)))
    }

    /// Visits the area's bytes in order, less the virtual addresses that are not mapped.
    pub fn segments(&self, area: Area, mut visit: impl FnMut(Segment)) {
        let mut position = 0_u64;
        for row in area.rows.ranges() {
            if let Some(store) = self.store_of(area.buffer) {
                visit((store, row.clone(), position));
            }
            for (part, mapping) in self.within(region_of(area.buffer, row.clone())) {
                let skipped = part.start - mapping.range.start;
                let start = mapping.offset.saturating_add(skipped);
                let range = start..start.saturating_add(part.end - part.start);
                let store = self.buffers.len() + mapping.physical.0;
                visit((store, range, position + (part.start - row.start)));
            }
            position = position.saturating_add(row.end - row.start);
        }
    }

    /// Whether two areas have a byte in common, whatever addresses they reach it by.
    pub fn overlap(&self, area: Area, other: Area) -> bool {
        let mut found = false;
        self.segments(area, |(store, one, _)| {
            self.segments(other, |(second_store, two, _)| {
                found |= store == second_store && one.start < two.end && two.start < one.end;
            })
        });
        found
    }

    pub fn physical(&self, id: PhysicalId) -> &PhysicalState {
        &self.physicals[self.original(id).0]
    }

    /// The physical memory that this was imported from, or else itself.
    pub fn original(&self, id: PhysicalId) -> PhysicalId {
        self.physicals[id.0].import_of.unwrap_or(id)
    }

    pub fn create(&mut self, id: PhysicalId, size: u64, is_shareable: bool) {
        self.physicals[id.0] = PhysicalState {
            size,
            references: 1,
            is_shareable,
            import_of: None,
        };
    }

    /// Adds a reference, and returns the original that has it.
    pub fn retain(&mut self, id: PhysicalId) -> PhysicalId {
        let original = self.original(id);
        self.physicals[original.0].references += 1;
        original
    }

    pub fn release(&mut self, placement: &mut Placement, id: PhysicalId) {
        let original = self.original(id);
        let physical = &mut self.physicals[original.0];
        physical.references = physical.references.saturating_sub(1);
        if physical.references == 0 {
            placement.give_back(std::mem::take(&mut physical.size), 0);
        }
    }

    pub fn import(&mut self, of: PhysicalId, id: PhysicalId) {
        self.physicals[id.0].import_of = Some(self.retain(of));
    }

    pub fn map(&mut self, at: CurrentStep, region: Region, physical: PhysicalId, offset: u64) {
        if self.of(region.buffer).is_some() {
            let mapping = Mapping {
                step: at.step.index,
                range: range_of(region),
                physical: self.retain(physical),
                offset,
                access: Permissions::default(),
            };
            self.set(region, Some(mapping));
        }
    }

    /// Replaces the mappings of a region of virtual memory, and leaves the references as they are.
    pub fn set(&mut self, region: Region, mapping: Option<Mapping>) {
        match (&mut self.buffers[region.buffer.0].1, mapping) {
            (Some(all), Some(mapping)) => all.set(range_of(region), mapping),
            (Some(all), None) => all.remove(range_of(region)),
            (None, _) => {}
        }
    }
}
