//! An access, the bytes that it covers, and a race between two accesses.

use std::ops::Range;
use std::sync::Arc;

use super::clock::{Clocks, Epoch, Stamp};

/// A box with more separate rows than this counts as all the bytes from its first to its last.
const MOST_ROWS: u64 = 1 << 18;

/// How a piece of memory is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// A write, which also conflicts with a prefetch.
    Discard,
    Prefetch,
    /// Needs the memory to exist, and conflicts with no other use: an attachment, or a wait for a
    /// value.
    Refer,
    Allocate,
    Free,
    Unregister,
    /// Unmaps the memory, or takes access to it away.
    Unmap,
}

impl AccessKind {
    pub fn changes_bytes(self) -> bool {
        matches!(self, Self::Write | Self::Discard)
    }
}

/// One use of an allocation.
#[derive(Debug)]
pub struct Access<S> {
    pub site: S,
    pub kind: AccessKind,
    pub allocation: u64,
    /// From the first byte to the last.
    pub range: Range<u64>,
    /// When the access is certain to be over.
    pub end: Epoch,
    /// The parts of one copy are not ordered among themselves, unlike those of other work.
    pub is_copy: bool,
    /// Who makes the access, such as a context. Access may be revoked from some accessors only.
    pub accessor: u64,
}

impl<S> Access<S> {
    /// Whether the access is over when its call returns, so that nothing later can race with it.
    pub fn is_immediate(&self) -> bool {
        self.end == Stamp::HOST.epoch
    }
}

/// An access that is starting, with what is needed to tell which earlier ones happen before it.
pub(super) struct Starting<'a, S> {
    pub access: &'a Arc<Access<S>>,
    pub start: &'a Stamp,
    pub clocks: &'a Clocks,
}

impl<'a, S> Starting<'a, S> {
    pub fn new(access: &'a Arc<Access<S>>, start: &'a Stamp, clocks: &'a Clocks) -> Self {
        Self {
            access,
            start,
            clocks,
        }
    }

    /// Whether `earlier` happens before this access. The parts of one copy do not.
    pub fn follows(&self, earlier: Epoch) -> bool {
        let access = self.access;
        let is_same_copy = access.is_copy && earlier == access.end && !access.is_immediate();
        self.clocks.happens_before(earlier, self.start) && !is_same_copy
    }
}

/// Two accesses that are not ordered as they must be. The detector saw `earlier` first.
#[derive(Clone, Debug)]
pub struct Race<S> {
    pub kind: RaceKind,
    pub earlier: Arc<Access<S>>,
    pub later: Arc<Access<S>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceKind {
    /// The accesses conflict on some bytes.
    Bytes,
    /// One of the accesses allocates the memory, or takes it away.
    Lifetime,
    /// `earlier` is a free, and happens before `later`.
    UseAfterFree,
}

/// How many races to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporting {
    EveryRace,
    /// Keeps only the last write to each byte, and reports one race for an access. The first race
    /// on each byte is still found, and n unordered writes cost n reports and not n squared.
    FirstRaces,
}

/// The bytes of a 1D, 2D or 3D access, with rows that adjoin merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    start: u64,
    width: u64,
    /// The count and the stride of rows, then of slices.
    repeats: [(u64, u64); 2],
}

impl From<Range<u64>> for Rows {
    fn from(range: Range<u64>) -> Self {
        Self::new(range.start, range.end - range.start, [(1, 0); 2])
    }
}

impl Rows {
    /// `repeats` has the count and the stride of rows, then of slices.
    pub fn new(start: u64, mut width: u64, mut repeats: [(u64, u64); 2]) -> Self {
        if width == 0 || repeats.iter().any(|&(count, _)| count == 0) {
            (width, repeats) = (0, [(1, 0); 2]);
        }
        for repeat in &mut repeats {
            match *repeat {
                (1, _) => {}
                (count, stride) if stride == width => {
                    (width, *repeat) = (width.saturating_mul(count), (1, 0))
                }
                _ => break,
            }
        }
        Self {
            start,
            width,
            repeats,
        }
    }

    pub fn count(&self) -> u64 {
        self.repeats[0].0.saturating_mul(self.repeats[1].0)
    }

    pub fn size(&self) -> u64 {
        self.width.saturating_mul(self.count())
    }

    /// Whether there are several rows, each of which is tracked on its own.
    pub fn is_strided(&self) -> bool {
        self.count() > 1 && !self.are_too_many()
    }

    /// Whether the box counts as its hull, since following each row would cost too much.
    pub fn are_too_many(&self) -> bool {
        self.count() > MOST_ROWS
    }

    /// From the first byte to the last.
    pub fn hull(&self) -> Range<u64> {
        let reach = |(count, stride): (u64, u64)| (count - 1).saturating_mul(stride);
        let [rows, slices] = self.repeats.map(reach);
        let size = self.width.saturating_add(rows).saturating_add(slices);
        self.start..self.start.saturating_add(size)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let all = match self.are_too_many() {
            true => self.hull().into(),
            false => *self,
        };
        let [(rows, pitch), (slices, slice_pitch)] = all.repeats;
        (0..slices).flat_map(move |slice| {
            let first = all.start.saturating_add(slice.saturating_mul(slice_pitch));
            let starts = (0..rows).map(move |row| first.saturating_add(row.saturating_mul(pitch)));
            starts.map(move |start| start..start.saturating_add(all.width))
        })
    }
}
