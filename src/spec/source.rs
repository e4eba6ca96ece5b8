//! A spec file's text, and places in it.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A range of bytes in a [`Source`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A spec file as UTF-8 with `\n` line ends, however it was saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// The path as the user would type it.
    pub path: Arc<str>,
    /// What ids start with, such as `specs/events/wait`.
    pub stem: String,
    pub text: String,
    line_starts: Vec<u32>,
    /// How many characters come before each block of the text. Without this, the columns in a file
    /// of one line, such as JSON, would take time quadratic in its size.
    block_starts: Vec<u32>,
}

const BLOCK_BYTES: usize = 1024;

/// Counts the bytes that start a character.
fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

impl Source {
    pub fn new(
        path: impl Into<Arc<str>>,
        stem: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        let text: String = text.into();
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1))
            .collect();
        let mut block_starts = vec![0];
        for (index, block) in text.as_bytes().chunks(BLOCK_BYTES).enumerate() {
            block_starts.push(block_starts[index] + count_characters(block));
        }
        Self {
            path: path.into(),
            stem: stem.into(),
            text,
            line_starts,
            block_starts,
        }
    }

    /// The line on which `span` starts, from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.line_starts
            .partition_point(|&start| start <= span.start) as u32
    }

    /// The character of its line at which `span` starts, from 1.
    pub fn column(&self, span: Span) -> u32 {
        let characters_before = |offset: u32| {
            let offset = self.text.len().min(offset as usize);
            let block = offset / BLOCK_BYTES;
            let rest = &self.text.as_bytes()[block * BLOCK_BYTES..offset];
            self.block_starts[block] + count_characters(rest)
        };
        characters_before(span.start) - characters_before(self.line_around(span).start) + 1
    }

    /// The whole line on which `span` starts.
    pub fn line_around(&self, span: Span) -> Span {
        self.line_span(self.line(span))
    }

    /// The span of a line, counted from 1, without its line end.
    pub fn line_span(&self, line: u32) -> Span {
        let end_of_text = self.text.len() as u32;
        let start_of = |index: u32| self.line_starts.get(index as usize).copied();
        let start = start_of(line.saturating_sub(1)).unwrap_or(end_of_text);
        let end = start_of(line.max(1)).map_or(end_of_text, |next| next - 1);
        Span { start, end }
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }
}
