//! Where a box lies in a buffer.

use super::{BufferView, Resolved, mistake, optional};
use crate::plan::scope::Scope;
use crate::plan::{BufferId, Extent, Region, Surface};
use crate::spec::Diagnostic;
use crate::spec::scalars::{Size, Word};
use crate::spec::values::Dimensions;
use crate::spec::words::MemoryKind;

/// The numbers as an extent, in which those that are not written are `absent`.
fn padded(numbers: &[u64], absent: u64) -> Extent {
    Extent::from([0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(absent)))
}

/// The extent, and how many numbers were written.
pub fn extent(scope: &Scope, written: &Dimensions) -> Resolved<(Extent, u8)> {
    const LARGEST_VOLUME: u64 = 1 << 60;
    let numbers = written.get(scope)?;
    let extent = padded(&numbers, 1);
    if extent.volume() > LARGEST_VOLUME {
        let help = "its volume must be at most 2^60 bytes";
        return mistake(written.span, "the extent is out of range", help);
    }
    Ok((extent, numbers.len() as u8))
}

/// Where one side of a copy, or a memset's target, is said to lie.
#[derive(Clone, Copy)]
pub struct BoxPlace<'w> {
    pub region: Region,
    pub word: &'w Word,
    pub origin: Extent,
    pub pitch: Option<u64>,
    pub rows: Option<u64>,
}

impl<'w> BoxPlace<'w> {
    pub fn new(
        b: BufferView,
        word: &'w Word,
        origin: &Option<Dimensions>,
        [pitch, rows]: [&Option<Size>; 2],
    ) -> Resolved<Self> {
        let origin = optional(origin, |origin| origin.get(b.scope))?;
        Ok(Self {
            origin: padded(&origin.unwrap_or_default(), 0),
            region: b.validated(word)?,
            word,
            pitch: b.scope.size(pitch)?,
            rows: b.scope.size(rows)?,
        })
    }

    /// What a pitched buffer or an array has from the origin on.
    pub fn rest(&self, b: BufferView) -> Option<Extent> {
        let whole = b.instance.buffer(self.region.buffer).extent?;
        Some(whole.zip(self.origin, |all, skipped| {
            all.saturating_sub(skipped).max(1)
        }))
    }

    /// The corner of the box that is opposite its origin.
    fn far(&self, extent: Extent) -> Extent {
        self.origin.zip(extent, |start, length| start + length)
    }

    fn with_layout(&self, pitch: u64, rows: u64) -> Surface {
        Surface {
            region: self.region,
            origin: self.origin,
            pitch,
            rows,
        }
    }

    pub fn surface(&self, b: BufferView, extent: Extent) -> Resolved<Surface> {
        match b.instance.buffer(self.region.buffer).extent {
            Some(whole) => self.shaped(b, whole, extent),
            None => self.linear(b, extent),
        }
    }

    /// One row of bytes in an array, which may run on into the array's next rows.
    pub fn array_run(&self, b: BufferView, bytes: u64) -> Resolved<Surface> {
        let start = self.surface(b, Extent::row(1))?;
        let end = start.offset_of(0, 0) + bytes;
        b.check_fits(end.into(), self.region, self.word)?;
        Ok(start)
    }

    fn shaped(&self, b: BufferView, whole: Extent, extent: Extent) -> Resolved<Surface> {
        let (span, far) = (self.word.span(), self.far(extent));
        let name = || b.instance.describe(self.region);
        if far.zip(whole, u64::max) != whole {
            let [has, needs] = [whole, far].map(|each| [each.bytes, each.rows, each.slices]);
            let problem = Diagnostic::new(span, format!("this runs past the end of {}", name()));
            let problem = problem.label(format!("its extent is {has:?}, and {needs:?} is needed"));
            return Err(problem.help("make it larger, or use less of it").into());
        }
        let pitch = self.pitch.unwrap_or(whole.bytes);
        let is_too_small = b.kind(self.region) == MemoryKind::Pitched && pitch < extent.bytes;
        if self.rows.is_some() || self.pitch.is_some() && !(is_too_small && b.here.may_fail()) {
            let help = "give a pitch and rows only for a linear buffer";
            return mistake(span, format!("CUDA chooses the layout of {}", name()), help);
        }
        Ok(self.with_layout(pitch, whole.rows))
    }

    pub fn linear(&self, b: BufferView, extent: Extent) -> Resolved<Surface> {
        let (span, far) = (self.word.span(), self.far(extent));
        // A lone row has no use for a pitch, nor a lone slice for a count of rows, so any origin
        // will do.
        let is_one_slice = far.slices <= 1;
        let is_one_row = is_one_slice && far.rows <= 1;
        let tight_pitch = if is_one_row { far.bytes } else { extent.bytes };
        let tight_rows = if is_one_slice { far.rows } else { extent.rows };
        let pitch = self.pitch.unwrap_or(tight_pitch);
        let rows = self.rows.unwrap_or(tight_rows);
        if pitch < far.bytes {
            let end = far.bytes;
            let message = format!("a row ends at byte {end}, beyond the pitch of {pitch}");
            b.here.refuse(span, message, "give a wider pitch")?;
        }
        if rows < far.rows {
            let message = format!("a slice ends at row {}, beyond its {rows} rows", far.rows);
            b.here.refuse(span, message, "give it more rows")?;
        }
        let last = |far: u64| u128::from(far.saturating_sub(1));
        // The driver API may accept a pitch or a count of rows of 0, and then packs the box
        // tightly.
        let or_tight = |written, tight| u128::from(if written == 0 { tight } else { written });
        let rows_before = last(far.slices) * or_tight(rows, far.rows) + last(far.rows);
        let start_of_last = rows_before.saturating_mul(or_tight(pitch, far.bytes));
        let needed = start_of_last.saturating_add(far.bytes.into());
        let is_at_start = self.origin == Extent::default();
        let mut surface = self.with_layout(pitch, rows);
        if self.region.buffer == BufferId::NULL {
            if !is_at_start {
                let message = "an origin makes `nullptr` an address that may fault";
                return mistake(span, message, "remove the origin");
            }
            surface.region.size = needed.min(u32::MAX.into()) as u64;
        }
        if extent.volume() > 0 || !is_at_start {
            b.check_fits(needed, surface.region, self.word)?;
        }
        Ok(surface)
    }
}

/// Whether a copy's source and destination share a byte. Rows rise in address, so one pass over the
/// two lists will do. An overlap beyond the first million rows is left to the model, as a race.
pub fn overlap(from: &Surface, to: &Surface, extent: Extent) -> bool {
    const MOST_ROWS: usize = 1 << 20;
    if from.region.buffer != to.region.buffer || extent.volume() == 0 {
        return false;
    }
    let [mut reads, mut writes] = [from, to].map(|surface| {
        let rows = move |slice| (0..extent.rows).map(move |row| surface.offset_of(row, slice));
        (0..extent.slices).flat_map(rows).take(MOST_ROWS).peekable()
    });
    while let (Some(&read), Some(&write)) = (reads.peek(), writes.peek()) {
        if read.abs_diff(write) < extent.bytes {
            return true;
        }
        match read < write {
            true => reads.next(),
            false => writes.next(),
        };
    }
    false
}
