//! A problem at a place in a spec, rendered the same way wherever it is shown.

use std::collections::HashSet;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Source, Span};

/// The longest line that is shown whole. A file of JSON may be one line.
const LONGEST_LINE: usize = 400;
/// The most text between two places that are shown in one excerpt.
const LONGEST_EXCERPT: usize = 16 << 10;

/// A message about a place in a spec.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Diagnostic {
    /// The problem in one line, with no full stop.
    pub message: String,
    pub span: Span,
    /// What to say under `span`; may be empty.
    pub label: String,
    /// Other places that explain the problem.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span,
            label: String::new(),
            related: vec![],
            notes: vec![],
            help: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Suggests the candidate that `wrong` most resembles, or else lists them.
    pub fn suggest<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 20;
        const MOST_COMPARED: usize = 1000;
        let mut seen = HashSet::new();
        let mut words = Vec::from_iter(candidates.into_iter().take(MOST_COMPARED));
        words.retain(|&word| seen.insert(word));
        let more = if words.len() > MOST_LISTED {
            ", ..."
        } else {
            ""
        };
        match nearest(wrong, words.iter().copied()) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None if words.is_empty() => self,
            None => {
                let listed = words[..words.len().min(MOST_LISTED)].join("`, `");
                self.help(format!("expected one of `{listed}`{more}"))
            }
        }
    }

    /// Plain text in rustc's style, headed `kind: message`, with no final line end.
    pub fn render(&self, kind: &str, source: &Source) -> String {
        let mut places = vec![(AnnotationKind::Primary, self.span, &*self.label)];
        for (span, label) in &self.related {
            places.push((AnnotationKind::Context, *span, label));
        }
        let lines = || places.iter().map(|it| source.line_around(it.1));
        let all_lines = Span {
            start: lines().map(|line| line.start).min().unwrap_or(0),
            end: lines().map(|line| line.end).max().unwrap_or(0),
        };
        // The cost of rendering grows with the text that is handed over, so that must be bounded.
        let is_short = all_lines.range().len() <= LONGEST_EXCERPT
            && lines().all(|line| line.range().len() <= LONGEST_LINE);
        let mut group =
            Group::with_title(Level::ERROR.with_name(kind).primary_title(&self.message));
        if is_short {
            group = group.element(snippet(source, all_lines, &places).path(&*source.path));
        } else {
            for &place @ (_, span, _) in &places {
                let origin = Origin::path(&*source.path)
                    .line(source.line(span) as usize)
                    .char_column(source.column(span) as usize);
                let excerpt = snippet(source, surroundings(source, span), &[place]);
                group = group.element(origin).element(excerpt);
            }
        }
        let group = group
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let text = Renderer::plain().render(&[group]);
        // The renderer gives an excerpt that has no path of its own an empty heading.
        let lines: Vec<&str> = text.lines().filter(|line| line.trim() != ":::").collect();
        lines.join("\n")
    }
}

/// A span to mark, and its label.
type LabelledSpan<'a> = (AnnotationKind, Span, &'a str);

/// The part of a span's line that is near it.
fn surroundings(source: &Source, span: Span) -> Span {
    const BEFORE: u32 = 40;
    const AFTER: u32 = 60;
    let line = source.line_around(span);
    let boundary = |offset: u32| source.text.floor_char_boundary(offset as usize);
    let start = span.start.saturating_sub(BEFORE).max(line.start);
    let end = span.start.saturating_add(AFTER).min(line.end);
    Span::new(boundary(start)..boundary(end.max(start)))
}

fn snippet<'a>(
    source: &'a Source,
    shown: Span,
    places: &[LabelledSpan<'a>],
) -> Snippet<'a, Annotation<'a>> {
    let text = source.slice(shown);
    let within = |at: u32| text.floor_char_boundary(at.saturating_sub(shown.start) as usize);
    let annotations = places.iter().map(|&(kind, span, label)| {
        let end = span.end.max(span.start).min(source.line_around(span).end);
        kind.span(within(span.start)..within(end))
            .label((!label.is_empty()).then_some(label))
    });
    Snippet::source(text)
        .line_start(source.line(shown) as usize)
        .annotations(annotations)
}

/// The candidate that `wrong` is most likely a misspelling of.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 64;
    if wrong.len() > LONGEST_WORD {
        return None;
    }
    let wrong = wrong.to_lowercase();
    let letters = wrong.chars().count();
    let tolerance = (letters / 3).max(1).min(letters.saturating_sub(1));
    let close = candidates.into_iter().filter_map(|word| {
        let lower = (word.len() <= LONGEST_WORD).then(|| word.to_lowercase())?;
        let distance = strsim::osa_distance(&wrong, &lower);
        let is_close = distance <= tolerance || letters > 3 && word.starts_with(&wrong);
        is_close.then_some((distance, word))
    });
    Some(close.min_by_key(|&(distance, _)| distance)?.1)
}

/// A user's text in backticks, on one line and cut short if it is long.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let start = &text[..text.floor_char_boundary(LONGEST)];
    match start.lines().next().unwrap_or_default() {
        shown if shown.len() < text.trim_end().len() => format!("`{shown}...`"),
        shown => format!("`{shown}`"),
    }
}
