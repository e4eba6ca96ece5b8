//! The spec's lines, as comments above the statements that they became.

use std::mem::replace;

use super::text;
use crate::spec::{Source, Span};

const QUOTED_LINES: usize = 8;
const QUOTED_WIDTH: usize = 160;

pub struct Quotes<'a> {
    source: &'a Source,
    /// The number of the line that the last quotation began with.
    last: u32,
}

impl<'a> Quotes<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, last: 0 }
    }

    /// The spec's lines for a step or a node, as comments, unless they were the last to be quoted.
    /// A step that `has_nodes` leaves its nodes to be quoted in turn.
    pub fn of(&mut self, span: Span, has_nodes: bool) -> Vec<String> {
        let source = self.source;
        let number = source.line(span);
        if replace(&mut self.last, number) == number {
            return vec![];
        }
        let line = |number| source.slice(source.line_span(number));
        let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let first = line(number);
        let rest = (number + 1..)
            .map(line)
            .take_while(|next| indent(next) > indent(first));
        let lines =
            std::iter::once(first)
                .chain(rest)
                .take(if has_nodes { 1 } else { QUOTED_LINES });
        let quote = |(number, line): (u32, &str)| {
            let whole = line[indent(first)..].trim_end();
            let shown = &whole[..whole.floor_char_boundary(QUOTED_WIDTH)];
            text::comment(&format!(
                "{number}: {shown}{}",
                if shown == whole { "" } else { " ..." }
            ))
        };
        (number..).zip(lines).map(quote).collect()
    }
}
