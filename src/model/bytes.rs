//! Bytes as runs of patterns, so that their cost does not depend on their number.

use std::ops::Range;

use crate::plan::Data;
use crate::spec::units::MIB;
use crate::spec::words::ElementType;

/// The most bytes that are ever spelled out.
const MOST_LISTED: u64 = 16 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Unwritten,
    Discarded,
    KernelOutput,
    TooIntricate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// The position of the first byte of `data`; it wraps.
    origin: u64,
    /// What has been added to each u32 of `data`, and how far into `data` the first of those starts.
    added: Option<(u32, u64)>,
    data: Data,
}

pub type Piece = Result<Pattern, Unknown>;

pub fn shifted(piece: &Piece, from: u64, to: u64) -> Piece {
    piece.clone().map(|pattern| Pattern { origin: pattern.origin.wrapping_sub(from).wrapping_add(to), ..pattern })
}

impl Pattern {
    fn new(data: Data, origin: u64) -> Self {
        Self { origin, added: None, data }
    }

    /// Whether it repeats every 8 bytes.
    pub fn is_uniform(&self) -> bool {
        matches!(self.data, Data::Element { .. })
    }

    pub fn read(&self, at: u64, out: &mut [u8]) {
        let offset = at.wrapping_sub(self.origin);
        let Some((added, phase)) = self.added else { return self.data.write(offset, out) };
        let skipped = ((offset - phase) % 4) as usize;
        let mut words = vec![0; (skipped + out.len()).next_multiple_of(4)];
        self.data.write(offset - skipped as u64, &mut words);
        for word in words.as_chunks_mut().0 {
            *word = u32::from_le_bytes(*word).wrapping_add(added).to_le_bytes();
        }
        out.copy_from_slice(&words[skipped..][..out.len()]);
    }

    /// The pattern after adding to each u32 of `words`.
    fn plus(&self, words: Range<u64>, value: u32) -> Piece {
        let phase = words.start.wrapping_sub(self.origin) % 4;
        let (before, known_phase) = self.added.unwrap_or((0, phase));
        if known_phase == phase {
            return Ok(Self { added: Some((before.wrapping_add(value), phase)), ..self.clone() });
        }
        let size = if self.is_uniform() { 8.min(words.end - words.start) } else { words.end - words.start };
        if size > MOST_LISTED {
            return Err(Unknown::TooIntricate);
        }
        let mut bytes = vec![0; size as usize];
        self.read(words.start, &mut bytes);
        let data = match <[u8; 8]>::try_from(&bytes[..]) {
            Ok(bits) => Data::Element { element: ElementType::U64, bits: u64::from_le_bytes(bits) },
            Err(_) => Data::List { element: ElementType::U8, bytes: bytes.into() },
        };
        Self::new(data, words.start).plus(words, value)
    }
}

/// A sequence of bytes from position 0, without gaps.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    /// Where each run ends, and what it holds.
    runs: Vec<(u64, Piece)>,
}

impl Bytes {
    pub fn of(data: &Data, size: u64) -> Self {
        Self { runs: vec![(size, Ok(Pattern::new(data.clone(), 0)))] }
    }

    pub fn repeating(element: ElementType, bits: u64, size: u64) -> Self {
        Self::of(&Data::Element { element, bits }, size)
    }

    pub fn unknown(why: Unknown, size: u64) -> Self {
        Self { runs: vec![(size, Err(why))] }
    }

    pub fn size(&self) -> u64 {
        self.runs.last().map_or(0, |&(end, _)| end)
    }

    /// Carries the bytes on up to `end`.
    pub fn extend_to(&mut self, end: u64, piece: Piece) {
        if end <= self.size() {
            return;
        }
        match self.runs.last_mut() {
            Some((last_end, last)) if *last == piece => *last_end = end,
            _ => self.runs.push((end, piece)),
        }
    }

    /// The runs that meet `range`, cut to it.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, &Piece)> {
        let mut at = range.start;
        self.runs[self.runs.partition_point(|&(end, _)| end <= at)..].iter().map_while(move |(end, piece)| {
            let part = at..range.end.min(*end);
            at = part.end;
            (!part.is_empty()).then_some((part, piece))
        })
    }

    pub fn unknowns(&self) -> impl Iterator<Item = (Range<u64>, Unknown)> {
        self.within(0..self.size()).filter_map(|(part, piece)| Some((part, *piece.as_ref().err()?)))
    }

    pub fn read(&self, at: u64, out: &mut [u8]) -> Result<(), Unknown> {
        for (part, piece) in self.within(at..at + out.len() as u64) {
            let out = &mut out[(part.start - at) as usize..(part.end - at) as usize];
            piece.as_ref().map_err(|&why| why)?.read(part.start, out);
        }
        Ok(())
    }

    /// The little-endian number in up to 8 bytes.
    pub fn number(&self, at: u64, size: u64) -> Result<u64, Unknown> {
        let mut bytes = [0; 8];
        self.read(at, &mut bytes[..size.min(8) as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// The bytes after adding to each u32.
    pub fn plus(&self, value: u32) -> Self {
        let mut sum = Self::default();
        while let Some((part, piece)) = self.within(sum.size()..self.size()).next() {
            let words = part.start..part.end / 4 * 4;
            if words.is_empty() {
                let word = |bits: u64| Data::Element { element: ElementType::U32, bits: bits + u64::from(value) };
                let straddling = self.number(part.start, 4).map(|bits| Pattern::new(word(bits), part.start));
                sum.extend_to(part.start + 4, straddling);
            } else {
                sum.extend_to(words.end, piece.clone().and_then(|pattern| pattern.plus(words, value)));
            }
        }
        sum
    }
}
