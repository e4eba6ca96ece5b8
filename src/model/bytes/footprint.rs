//! What a piece of work reads and writes.

use std::ops::Range;

use crate::order::{AccessKind, Rows};
use crate::plan::{Argument, BufferId, Extent, Launch, Location, Region, Surface, Work};

/// Rows of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub buffer: BufferId,
    pub rows: Rows,
}

impl From<Region> for Area {
    fn from(region: Region) -> Self {
        let rows = Rows::new(region.offset, region.size, [(1, 0); 2]);
        let buffer = region.buffer;
        Self { buffer, rows }
    }
}

impl Area {
    pub fn of_box(surface: &Surface, extent: Extent) -> Self {
        let (region, origin, pitch) = (surface.region, surface.origin, surface.pitch);
        let slice_pitch = pitch.saturating_mul(surface.rows);
        let skipped = [
            origin.bytes,
            origin.rows.saturating_mul(pitch),
            origin.slices.saturating_mul(slice_pitch),
        ];
        let start = skipped.into_iter().fold(region.offset, u64::saturating_add);
        let repeats = [(extent.rows, pitch), (extent.slices, slice_pitch)];
        Self {
            buffer: region.buffer,
            rows: Rows::new(start, extent.bytes, repeats),
        }
    }

    pub fn size(&self) -> u64 {
        self.rows.size()
    }

    /// From the first byte to the last.
    pub fn hull(&self) -> Region {
        region_of(self.buffer, self.rows.hull())
    }
}

pub fn range_of(region: Region) -> Range<u64> {
    region.offset..region.end()
}

pub fn region_of(buffer: BufferId, range: Range<u64>) -> Region {
    Region {
        buffer,
        offset: range.start,
        size: range.end - range.start,
    }
}

/// The source and the destination of each copy that the work makes with a copy engine.
pub fn transfers(work: &Work) -> impl Iterator<Item = (Area, Area)> + Clone {
    let (single, batch) = match work {
        Work::Copy { from, to, .. } => (Some([*from, *to].map(Area::from)), &[][..]),
        Work::CopyBox(copy) => {
            let sides = [&copy.from, &copy.to].map(|side| Area::of_box(side, copy.extent));
            (Some(sides), &[][..])
        }
        Work::CopyBatch(copies) => (None, &copies[..]),
        _ => (None, &[][..]),
    };
    let batch = batch.iter().map(|&(from, to)| (from.into(), to.into()));
    single.map(Into::into).into_iter().chain(batch)
}

/// The regions that the work prefetches or discards, each with where it is prefetched to.
pub fn migrations(work: &Work) -> Vec<(Region, Option<Location>)> {
    match work {
        Work::Prefetch { region, to } => vec![(*region, Some(*to))],
        Work::PrefetchBatch(batch) => batch.iter().map(|&(part, to)| (part, Some(to))).collect(),
        Work::Discard(batch) => batch.clone(),
        _ => vec![],
    }
}

/// All the memory that the work uses, other than by allocating or freeing it. A copy's sources come
/// before its destinations. Each node of a graph has a footprint of its own.
pub fn footprint(work: &Work) -> impl Iterator<Item = (Area, AccessKind)> {
    use AccessKind::{Discard, Prefetch, Read, Refer, Write};
    let sources = transfers(work).map(|(from, _)| (from, Read));
    let destinations = transfers(work).map(|(_, to)| (to, Write));
    sources.chain(destinations).chain(match *work {
        Work::Memset(ref memset) => vec![(Area::of_box(&memset.to, memset.extent), Write)],
        Work::Kernel(Launch::Fill { buffer: to, .. } | Launch::Add { buffer: to, .. })
        | Work::Kernel(Launch::CountDown { counter: to, .. })
        | Work::Callback { to, .. }
        | Work::WriteValue { to, .. } => vec![(to.into(), Write)],
        Work::Kernel(Launch::Copy { from, to }) => vec![(from.into(), Read), (to.into(), Write)],
        Work::Kernel(Launch::Own { ref args, .. }) => {
            Vec::from_iter(args.iter().filter_map(|it| match *it {
                Argument::In(region) => Some((region.into(), Read)),
                Argument::Out(region) | Argument::InOut(region) => Some((region.into(), Write)),
                Argument::Scalar { .. } => None,
            }))
        }
        Work::Attach { region, .. } | Work::WaitValue { on: region, .. } => {
            vec![(region.into(), Refer)]
        }
        Work::Discard(ref batch) => batch.iter().map(|it| (it.0.into(), Discard)).collect(),
        _ => Vec::from_iter(migrations(work).iter().map(|it| (it.0.into(), Prefetch))),
    })
}
