//! Turns the YAML parser's errors into advice.

use super::masks::Masked;
use super::unclosed::{self, Opening, line_start};
use crate::spec::{Diagnostic, Span};

pub const TOO_MANY_NODES: &str = "the file is over the limit of a million nodes after aliases";
pub const TOO_DEEP: &str = "the file nests deeper than the limit of 64";
pub const TOO_MUCH_TEXT: &str = "the file is over the limit of 64 MiB of text after aliases";
const SECOND_DOCUMENT: &str = "more than one document";

/// Whether an error in the start of a text is not one that comes of cutting the text short.
pub fn holds_for_the_whole_text(error: &serde_yaml::Error) -> bool {
    let message = error.to_string();
    message.contains(TOO_DEEP) || message.contains(SECOND_DOCUMENT)
}

/// The error of a file that is no spec, in one line.
pub fn describe(text: &str, error: &serde_yaml::Error) -> String {
    match opening(text, error).filter(|it| it.is_unclosed) {
        Some(Opening { at, mark, .. }) => {
            let line = 1 + text[..at].matches('\n').count();
            format!("the `{mark}` on line {line} is never closed")
        }
        None => error.to_string(),
    }
}

/// A limit, or a character that cannot be read, is no fault of what is open around it.
fn opening(text: &str, error: &serde_yaml::Error) -> Option<Opening> {
    let message = error.to_string();
    if message.contains("limit") || message.contains(" at position ") {
        return None;
    }
    let stop = text.floor_char_boundary(error.location()?.index());
    unclosed::find(text, error, stop)
}

pub fn explain(masked: &Masked, error: &serde_yaml::Error) -> Diagnostic {
    let text = masked.original;
    let full = error.to_string();
    let second_document = || text.rfind("\n---").map_or(0, |at| at + 1);
    let (full, at) = match (full.rsplit_once(" at position "), error.location()) {
        // A character that cannot be read has its offset in the message, and no location.
        (Some((problem, at)), _) if let Ok(at) = at.parse() => (problem, at),
        (_, place) => (&*full, place.map_or_else(second_document, |it| it.index())),
    };
    let at = text.floor_char_boundary(at);
    let span = Span::new(at..text.ceil_char_boundary(at + 1));
    let line_start = line_start(text, at);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let says = |words: &str| full.contains(words);

    if says(TOO_MUCH_TEXT) {
        return Diagnostic::new(span, TOO_MUCH_TEXT);
    } else if says(TOO_MANY_NODES) || says("repetition limit") {
        return Diagnostic::new(span, TOO_MANY_NODES)
            .help("use `repeat` or a matrix in place of nested aliases");
    } else if says(TOO_DEEP) || says("recursion limit") {
        return Diagnostic::new(span, TOO_DEEP);
    } else if says(SECOND_DOCUMENT) {
        return Diagnostic::new(span, "a spec file is one YAML document")
            .help("remove this `---`, or split the file");
    }
    let opening = opening(&masked.text, error);
    let mark_of = |opening: Opening| Span::new(opening.at..opening.at + 1);
    if let Some(opening) = opening.filter(|it| it.is_unclosed) {
        let message = format!("this `{}` is never closed", opening.mark);
        let diagnostic = Diagnostic::new(mark_of(opening), message)
            .help(format!("add `{}` where it ends", opening.closing_mark()));
        return match text[at..].trim() {
            "" => diagnostic,
            _ => diagnostic.related(span, "so YAML read on, as far as here"),
        };
    }
    let indent = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    if let Some(tab) = line[..indent].find('\t') {
        let span = Span::new(line_start + tab..line_start + tab + 1);
        return Diagnostic::new(span, "YAML does not allow a tab here").help("indent with spaces");
    }
    let help = match () {
        () if says("unknown anchor") => {
            "define it with `&name` earlier in the file, under an `x-` key"
        }
        () if says("control characters") => {
            "remove the character, or write it as an escape in double quotes"
        }
        () if says("quoted scalar") => {
            "check that the quotes are closed, and that `\\` is doubled inside double quotes"
        }
        () if says("flow mapping") || says("flow sequence") => {
            "check that brackets are closed and entries are separated by `,`; quote text that \
             holds `,`, `[` or `: `"
        }
        () if says("mapping values") => "check the indentation, and quote text that holds `: `",
        () => "check the indentation, and quote text that starts with a quote or other punctuation",
    };
    let (problem, context) = full.split_once(" at line ").unwrap_or((full, ""));
    let diagnostic = Diagnostic::new(span, format!("invalid YAML: {problem}")).help(help);
    match (opening, context.split_once(", ")) {
        (Some(opening), _) if opening.at < line_start => {
            diagnostic.related(mark_of(opening), "inside what starts here")
        }
        (_, Some((_, context))) => diagnostic.note(context),
        (_, None) => diagnostic,
    }
}
