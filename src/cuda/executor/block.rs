//! Memory that CUDA is given pointers into.

use std::ops::{Deref, DerefMut};

pub const WORD: usize = size_of::<u64>();
/// No type of CUDA's needs more. A tensor map needs this much.
pub const ALIGNMENT: usize = align_of::<Line>();

#[derive(Clone, Copy, Default)]
#[repr(C, align(128))]
struct Line([u64; 16]);

/// Words that start at a multiple of [`ALIGNMENT`]. They move only when the block grows.
#[derive(Default)]
pub struct Block {
    lines: Vec<Line>,
    length: usize,
}

impl Block {
    /// The bytes, and at least one zero after them.
    pub fn terminated(bytes: &[u8]) -> Self {
        let mut block = Self::default();
        block.grow(bytes.len() / WORD + 1);
        block.bytes()[..bytes.len()].copy_from_slice(bytes);
        block
    }

    pub fn clear(&mut self) {
        self.lines.clear();
        self.length = 0;
    }

    /// Adds words that are zero.
    pub fn grow(&mut self, words: usize) {
        self.length += words;
        let lines = self.length.div_ceil(ALIGNMENT / WORD);
        if lines > self.lines.len() {
            self.lines.resize(lines, Line::default());
        }
    }

    pub fn address(&mut self) -> u64 {
        self.lines.as_mut_ptr() as u64
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these are the block's own bytes, and any bytes make valid words.
        unsafe {
            std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.length * WORD)
        }
    }
}

impl Deref for Block {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        // SAFETY: lines are words with no padding, and they hold at least `length`.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.length) }
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u64] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.length) }
    }
}
