//! Points out the characters that only look right, as pasted text often has.

use super::{Diagnostic, Source};

/// How much of a line is searched. A file of JSON may be one line.
const MOST_CHARACTERS: usize = 200;

/// Adds a note if the problem's line has one. YAML's parser often notices only on the next line, so
/// for a syntax error the line before counts too.
pub fn add_note(problem: &mut Diagnostic, source: &Source, is_syntax: bool) {
    let line = source.line(problem.span);
    let note = (line.saturating_sub(is_syntax.into()).max(1)..=line).find_map(|number| {
        let text = source.slice(source.line_span(number));
        let found = text.chars().take(MOST_CHARACTERS).find_map(describe);
        let what = found.or(text.starts_with("```").then_some("a Markdown fence"))?;
        Some(format!("line {number} has {what}"))
    });
    problem.notes.extend(note);
}

fn describe(character: char) -> Option<&'static str> {
    Some(match character {
        '\u{A0}' | '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{3000}' => {
            "a space that is not an ordinary one"
        }
        '\u{2018}' | '\u{2019}' | '\u{201C}' | '\u{201D}' => "a curly quote",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "a dash that is not a `-`",
        '\u{FF01}'..='\u{FF5E}' => "a full-width character",
        _ => return None,
    })
}
