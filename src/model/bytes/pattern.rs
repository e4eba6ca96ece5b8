//! What a run of bytes holds, whatever its length.

use crate::plan::Data;
use crate::spec::units::MIB;
use crate::spec::words::ElementType;

/// The most bytes that are ever spelled out.
const MOST_LISTED: u64 = 16 * MIB;

/// Why the model does not know what some bytes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Unwritten,
    Discarded,
    KernelOutput,
    TooIntricate,
}

impl Unknown {
    /// Whether CUDA itself promises nothing about such bytes.
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Unwritten | Self::Discarded)
    }
}

/// Bytes that can be computed from their offset.
#[derive(Clone, Debug, PartialEq)]
pub struct BytePattern {
    /// How far into `data` the run starts.
    start: u64,
    /// What has been added to each u32 of `data`, and how far into `data` the first of those
    /// starts.
    added: Option<(u32, u64)>,
    data: Data,
}

/// What a run of bytes holds, or why that is unknown.
pub type Piece = Result<BytePattern, Unknown>;

/// The piece without its first bytes.
pub fn skip(piece: &Piece, bytes: u64) -> Piece {
    piece.clone().map(|pattern| pattern.skip(bytes))
}

impl BytePattern {
    pub fn new(data: Data) -> Self {
        let (start, added) = (0, None);
        Self { start, added, data }.skip(0)
    }

    /// A uniform pattern's start is normalised into its second period. Runs of the same bytes then
    /// compare equal, and a u32 that straddles the start has no negative offset.
    fn skip(mut self, bytes: u64) -> Self {
        self.start = self.start.wrapping_add(bytes);
        if self.is_uniform() {
            let period = self.added.map_or(self.data.element().size(), |_| 8);
            self.start = period + self.start % period;
        }
        self
    }

    /// Whether it repeats every 8 bytes.
    pub fn is_uniform(&self) -> bool {
        matches!(self.data, Data::Element { .. })
    }

    /// Whether its first byte starts one of the u32s that have been added to, if there are any.
    pub fn is_in_phase(&self) -> bool {
        self.added.is_none_or(|(_, phase)| self.start % 4 == phase)
    }

    pub fn read(&self, out: &mut [u8]) {
        let Some((added, phase)) = self.added else {
            return self.data.write(self.start, out);
        };
        let skipped = ((self.start - phase) % 4) as usize;
        let mut words = vec![0; (skipped + out.len()).next_multiple_of(4)];
        self.data.write(self.start - skipped as u64, &mut words);
        for word in words.as_chunks_mut().0 {
            *word = u32::from_le_bytes(*word).wrapping_add(added).to_le_bytes();
        }
        out.copy_from_slice(&words[skipped..][..out.len()]);
    }

    /// The pattern after adding to each u32 of a run of `size` bytes.
    pub fn plus(mut self, size: u64, value: u32) -> Piece {
        if self.is_in_phase() {
            let before = self.added.map_or(0, |(before, _)| before);
            self.added = Some((before.wrapping_add(value), self.start % 4));
            return Ok(self.skip(0));
        }
        let size = if self.is_uniform() { size.min(8) } else { size };
        if size > MOST_LISTED {
            return Err(Unknown::TooIntricate);
        }
        let mut bytes = vec![0; size as usize];
        self.read(&mut bytes);
        let data = match <[u8; 8]>::try_from(&bytes[..]) {
            Ok(bits) => Data::Element {
                element: ElementType::U64,
                bits: u64::from_le_bytes(bits),
            },
            Err(_) => Data::List {
                element: ElementType::U8,
                bytes: bytes.into(),
            },
        };
        Self::new(data).plus(size, value)
    }
}
