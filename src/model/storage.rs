//! Where bytes live: in a buffer, or in the physical memory behind virtual addresses.

use std::ops::Range;

use super::bytes::{Bytes, Piece, Unknown, shifted};
use super::footprint::Area;
use super::history::History;
use super::memory::{Allocation, Memory};
use super::ranges::RangeMap;

#[derive(Clone, Default)]
pub struct Store {
    /// Bytes that are absent were never written.
    contents: RangeMap<Piece>,
    pub reads_and_writes: History,
    pub prefetches_and_discards: History,
}

/// Bytes of an area that adjoin in one store.
pub struct Stretch {
    pub store: usize,
    pub range: Range<u64>,
    /// How many of the area's bytes come before it.
    position: u64,
}

/// Leaves out virtual addresses that are not mapped.
pub fn stretches(buffers: &[Allocation], area: Area, mut visit: impl FnMut(Stretch)) {
    let mut position = 0_u64;
    for row in area.ranges() {
        match &buffers[area.buffer.0].mappings {
            None => visit(Stretch { store: area.buffer.0, range: row.clone(), position }),
            Some(mappings) => mappings.within(row.clone()).for_each(|(part, mapping)| {
                let start = mapping.offset.saturating_add(part.start - mapping.range.start);
                let range = start..start.saturating_add(part.end - part.start);
                let position = position + (part.start - row.start);
                visit(Stretch { store: buffers.len() + mapping.physical.0, range, position });
            }),
        }
        position = position.saturating_add(row.end - row.start);
    }
}

impl Memory {
    /// The area's rows, one after another.
    pub fn load(&self, area: Area) -> Bytes {
        if area.has_too_many_rows() {
            return Bytes::unknown(Unknown::TooIntricate, area.size());
        }
        let mut bytes = Bytes::default();
        stretches(&self.buffers, area, |Stretch { store, range, position }| {
            for (part, piece) in self.stores[store].contents.within(range.clone()) {
                bytes.extend_to(position + (part.start - range.start), Err(Unknown::Unwritten));
                bytes.extend_to(position + (part.end - range.start), shifted(piece, range.start, position));
            }
        });
        bytes.extend_to(area.size(), Err(Unknown::Unwritten));
        bytes
    }

    pub fn store(&mut self, area: Area, bytes: &Bytes) {
        stretches(&self.buffers, area, |Stretch { store, range, position }| {
            let contents = &mut self.stores[store].contents;
            if area.has_too_many_rows() {
                return contents.set(range, Err(Unknown::TooIntricate));
            }
            for (part, piece) in bytes.within(position..position.saturating_add(range.end - range.start)) {
                let target = range.start + (part.start - position)..range.start + (part.end - position);
                contents.set(target, shifted(piece, position, range.start));
            }
        });
    }
}
