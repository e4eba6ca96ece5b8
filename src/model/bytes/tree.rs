//! Bytes as a balanced tree of runs. Trees share their branches, so copying or adding to a range
//! costs the same however many bytes and runs it holds.
//!
//! This is a persistent rope. A leaf is a *run*: bytes of one pattern. It is balanced as an AVL tree
//! is, so the heights of two siblings differ by at most one. A sum is propagated lazily: it waits
//! at a branch until that is split.

use std::ops::Range;
use std::sync::Arc;

use super::Unknown;
use super::pattern::{BytePattern, Piece, skip};
use crate::plan::Data;
use crate::spec::words::ElementType;

/// Copies can double the runs at every step, so this bounds the work of going through them.
const MOST_RUNS: u64 = 1 << 22;

/// A sequence of bytes from position 0, without gaps.
#[derive(Clone, Debug)]
pub struct Bytes(Arc<Tree>);

#[derive(Debug)]
struct Tree {
    size: u64,
    runs: u64,
    height: u8,
    /// Every run is whole u32s, so that a sum can wait at this branch.
    is_words: bool,
    is_known: bool,
    is_defined: bool,
    shape: TreeNode,
}

#[derive(Debug)]
enum TreeNode {
    Run(Piece),
    /// Two halves, and what is still to be added to each u32 of both.
    Pair([Bytes; 2], u32),
}

impl Bytes {
    pub fn of(data: &Data, size: u64) -> Self {
        Self::run(Ok(BytePattern::new(data.clone())), size)
    }

    pub fn repeating(element: ElementType, bits: u64, size: u64) -> Self {
        Self::of(&Data::Element { element, bits }, size)
    }

    pub fn unknown(why: Unknown, size: u64) -> Self {
        Self::run(Err(why), size)
    }

    fn run(piece: Piece, size: u64) -> Self {
        let is_words =
            size.is_multiple_of(4) && piece.as_ref().ok().is_none_or(BytePattern::is_in_phase);
        let is_known = piece.is_ok();
        let is_defined = !piece.as_ref().is_err_and(|why| why.is_undefined());
        Self(Arc::new(Tree {
            size,
            runs: 1,
            height: 0,
            is_words,
            is_known,
            is_defined,
            shape: TreeNode::Run(piece),
        }))
    }

    fn pair(halves: [Self; 2], added: u32) -> Self {
        let [left, right] = halves.each_ref().map(|half| &*half.0);
        Self(Arc::new(Tree {
            size: left.size.saturating_add(right.size),
            runs: left.runs.saturating_add(right.runs),
            height: left.height.max(right.height) + 1,
            is_words: left.is_words && right.is_words,
            is_known: left.is_known && right.is_known,
            is_defined: left.is_defined && right.is_defined,
            shape: TreeNode::Pair(halves, added),
        }))
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// The two halves, if this tree is more than `levels` higher than `other`.
    fn halves_above(&self, other: &Self, levels: u8) -> Option<[Self; 2]> {
        let TreeNode::Pair(halves, added) = &self.0.shape else {
            return None;
        };
        (self.0.height > other.0.height + levels)
            .then(|| halves.each_ref().map(|half| half.plus(*added)))
    }

    /// Joins two trees of any heights into a balanced one.
    fn join(left: Self, right: Self) -> Self {
        let pair = |left, right| Self::pair([left, right], 0);
        if let Some([outer, inner]) = left.halves_above(&right, 1) {
            let rest = Self::join(inner, right);
            let Some([middle, last]) = rest.halves_above(&outer, 1) else {
                return pair(outer, rest);
            };
            match middle.halves_above(&last, 0) {
                Some([first, second]) => pair(pair(outer, first), pair(second, last)),
                None => pair(pair(outer, middle), last),
            }
        } else if let Some([inner, outer]) = right.halves_above(&left, 1) {
            let rest = Self::join(left, inner);
            let Some([first, middle]) = rest.halves_above(&outer, 1) else {
                return pair(rest, outer);
            };
            match middle.halves_above(&first, 0) {
                Some([second, third]) => pair(pair(first, second), pair(third, outer)),
                None => pair(first, pair(middle, outer)),
            }
        } else {
            pair(left, right)
        }
    }

    /// The parts one after another, with like runs merged where they meet.
    pub fn concat(parts: &[Self]) -> Self {
        let (left, right) = match parts {
            [] => return Self::unknown(Unknown::Unwritten, 0),
            [only] => return only.clone(),
            _ => parts.split_at(parts.len() / 2),
        };
        let [left, right] = [left, right].map(Self::concat);
        if left.size() == 0 || right.size() == 0 {
            return if left.size() == 0 { right } else { left };
        }
        if left.0.runs + right.0.runs > MOST_RUNS {
            let size = left.size().saturating_add(right.size());
            return Self::unknown(Unknown::TooIntricate, size);
        }
        let (last, piece) = left.run_at(left.size() - 1);
        let (first, next) = right.run_at(0);
        if skip(&piece, last.end - last.start) != next {
            return Self::join(left, right);
        }
        let mut merged = Self::run(piece, (last.end - last.start).saturating_add(first.end));
        if last.start > 0 {
            merged = Self::join(left.slice(0..last.start), merged);
        }
        if first.end < right.size() {
            Self::join(merged, right.slice(first.end..right.size()))
        } else {
            merged
        }
    }

    /// Bytes beyond the end were never written.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let Range { start, end } = range;
        if start >= end.min(self.size()) {
            return Self::unknown(Unknown::Unwritten, end.saturating_sub(start));
        }
        if end > self.size() {
            return Self::concat(&[self.slice(start..self.size()), self.slice(self.size()..end)]);
        }
        match &self.0.shape {
            _ if end - start == self.size() => self.clone(),
            TreeNode::Run(piece) => Self::run(skip(piece, start), end - start),
            TreeNode::Pair([left, right], added) => {
                let cut = left.size();
                let front = || left.plus(*added).slice(start..end.min(cut));
                let rest = || start.saturating_sub(cut)..end - cut;
                let back = || right.plus(*added).slice(rest());
                match (start < cut, cut < end) {
                    (true, true) => Self::join(front(), back()),
                    (true, false) => front(),
                    (false, _) => back(),
                }
            }
        }
    }

    /// The whole run that holds this byte.
    fn run_at(&self, at: u64) -> (Range<u64>, Piece) {
        let (mut tree, mut start, mut sum) = (&*self.0, 0_u64, 0_u32);
        loop {
            match &tree.shape {
                TreeNode::Pair([left, right], added) => {
                    sum = sum.wrapping_add(*added);
                    (tree, start) = if at - start < left.size() {
                        (&left.0, start)
                    } else {
                        (&right.0, start + left.size())
                    };
                }
                TreeNode::Run(piece) => {
                    let piece = match piece.clone() {
                        Ok(old) if sum != 0 => old.plus(tree.size, sum),
                        other => other,
                    };
                    return (start..start.saturating_add(tree.size), piece);
                }
            }
        }
    }

    /// What is left of the run that holds this byte: its size, and what it holds.
    pub fn run_from(&self, at: u64) -> (u64, Piece) {
        let (run, piece) = self.run_at(at);
        (run.end - at, skip(&piece, at - run.start))
    }

    /// The size of a branch of known bytes that both have from this position on, or else 0.
    pub fn shared_from(&self, other: &Self, at: u64) -> u64 {
        let mut sides = [(self, at), (other, at)];
        loop {
            if let [(left, 0), (right, 0)] = sides
                && Arc::ptr_eq(&left.0, &right.0)
                && left.0.is_known
            {
                return left.size();
            }
            let larger = &mut sides[usize::from(sides[0].0.size() < sides[1].0.size())];
            let TreeNode::Pair([left, right], 0) = &larger.0.0.shape else {
                return 0;
            };
            *larger = if larger.1 < left.size() {
                (left, larger.1)
            } else {
                (right, larger.1 - left.size())
            };
        }
    }

    /// The first run about which CUDA promises nothing.
    pub fn first_undefined(&self) -> Option<(Range<u64>, Unknown)> {
        match &self.0.shape {
            _ if self.0.is_defined || self.size() == 0 => None,
            TreeNode::Run(piece) => Some((0..self.size(), *piece.as_ref().err()?)),
            TreeNode::Pair([left, right], _) => left.first_undefined().or_else(|| {
                let (run, why) = right.first_undefined()?;
                Some((left.size() + run.start..left.size() + run.end, why))
            }),
        }
    }

    pub fn read(&self, mut at: u64, mut out: &mut [u8]) -> Result<(), Unknown> {
        while !out.is_empty() && at < self.size() {
            let (size, piece) = self.run_from(at);
            let (part, rest) = out.split_at_mut(size.min(out.len() as u64) as usize);
            piece?.read(part);
            at += size;
            out = rest;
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
        let size = self.size();
        match &self.0.shape {
            _ if value == 0 => self.clone(),
            TreeNode::Run(Ok(pattern)) => Self::run(pattern.clone().plus(size, value), size),
            TreeNode::Run(Err(_)) => self.clone(),
            TreeNode::Pair(halves, added) if self.0.is_words => {
                Self::pair(halves.clone(), added.wrapping_add(value))
            }
            TreeNode::Pair([left, _], _) => {
                let start = left.size() / 4 * 4;
                let end = left.size().next_multiple_of(4).min(size);
                let word = |bits: u64| Data::Element {
                    element: ElementType::U32,
                    bits: (bits as u32).wrapping_add(value).into(),
                };
                let straddling = self.number(start, end - start).map(word);
                let straddling = Self::run(straddling.map(BytePattern::new), end - start);
                let [front, back] = [0..start, end..size].map(|part| self.slice(part).plus(value));
                Self::concat(&[front, straddling, back])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trees_stay_low_and_like_runs_merge() {
        let mut random = fastrand::Rng::with_seed(5);
        let byte = |value| Bytes::of(&Data::byte(value), 1);
        let splice = |old: Bytes, at, new| {
            Bytes::concat(&[old.slice(0..at), new, old.slice(at + 1..old.size())])
        };
        let mut bytes = Bytes::of(&Data::byte(0), 1024);
        for at in 0..1024 {
            bytes = splice(
                splice(bytes, at, byte(at as u8)),
                random.u64(..=at),
                byte(random.u8(..)),
            );
        }
        assert!(
            bytes.0.runs > 1000 && bytes.0.height <= 14,
            "{} runs, {} high",
            bytes.0.runs,
            bytes.0.height
        );
        assert_eq!(bytes.shared_from(&bytes.slice(0..1024), 0), 1024);
        assert_eq!(
            (0..1024)
                .fold(bytes, |bytes, at| splice(bytes, at, byte(7)))
                .0
                .runs,
            1
        );
    }
}
