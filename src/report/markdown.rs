//! `summary.md`, for a CI job's page. Its size is bounded, and users' text appears only as code.

use std::borrow::Cow;
use std::io::{self, Write};

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::overview::Overview;
use super::record::{explanation, notes};
use super::support::{self, Support};
use super::template::{self, Template};
use crate::results::text::{one_line, printable};

const TEMPLATE: Template = ("summary.md", include_str!("../../templates/summary.md"));

/// A GitHub comment takes this many characters.
const LONGEST_PAGE: usize = 65_536;

/// How much the page shows.
#[derive(Clone, Copy)]
struct Limits {
    /// How many causes, reasons and so on.
    items: usize,
    /// The bytes of one diagnostic or other block of text.
    block: usize,
    /// Whether the functions that do not fail are named, or only counted.
    names: bool,
}

/// The fields of [`Limits`], tried in turn until the page fits. The last fits whatever the run holds.
const LIMITS: [(usize, usize, bool); 4] = [
    (15, 2500, true),
    (15, 2500, false),
    (10, 1500, false),
    (5, 800, false),
];

pub fn write(sink: &mut impl Write, overview: &Overview) -> io::Result<()> {
    let mut page = String::new();
    for (items, block, names) in LIMITS {
        let limits = Limits {
            items,
            block,
            names,
        };
        page = render(overview, limits)?;
        if page.len() < LONGEST_PAGE {
            break;
        }
    }
    sink.write_all(page.as_bytes())
}

fn render(overview: &Overview, limits: Limits) -> io::Result<String> {
    let results = overview.results;
    let examples = overview.causes.iter().take(limits.items).map(|cause| {
        let record = cause.example;
        let notes = notes(record, results.status(record));
        explanation(record, results.case_of(record), &notes)
    });
    let functions = support::table(results);
    let rated = |support| functions.iter().filter(move |row| row.support == support);
    let problems = Vec::from_iter(rated(Support::Fails));
    let mut levels = Support::ALL.to_vec();
    levels.retain(|&support| support != Support::Fails);
    let name_lists = levels.into_iter().map(|support| {
        let names = Vec::from_iter(rated(support).map(|row| row.name));
        let lines = Vec::from_iter(names.chunks(4).map(|line| line.join(" ")));
        (support, support.meaning(), names.len(), lines.join("\n"))
    });
    let values = context! {
        most => limits.items,
        names => limits.names,
        causes => Serde(&overview.causes),
        examples => Vec::from_iter(examples),
        baseline => Serde(results.baseline.clone().unwrap_or_default()),
        has_functions => !functions.is_empty(),
        problems => Serde(problems),
        name_lists => Serde(Vec::from_iter(name_lists)),
        skips => Serde(&overview.skips),
    };
    let mut environment = Environment::new();
    environment.add_filter("code", move |text: &str| code(text, limits.block / 4));
    environment.add_filter("block", move |text: &str| block(text, limits.block));
    environment.add_filter("whole_block", |text: &str| block(text, LONGEST_PAGE));
    template::render(environment, TEMPLATE, overview, values)
}

/// Text as a code span of about `longest` bytes at most.
fn code(text: &str, longest: usize) -> String {
    let text = one_line(text);
    let (text, fence) = fenced(&text, longest, 1);
    // Markdown drops one space from each end, which keeps a backtick there apart from the fence.
    let needs_padding = fence.len() > 1 || text.trim() != text || text.is_empty();
    let pad = if needs_padding { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Text as a code block of about `longest` bytes at most.
fn block(text: &str, longest: usize) -> String {
    let text = printable(text);
    let (text, fence) = fenced(&text, longest, 3);
    format!("{fence}text\n{text}\n{fence}")
}

/// Cuts `text` so that it and two fences stay near `longest` bytes. Returns it with a run of
/// backticks that is longer than any in it.
fn fenced(text: &str, longest: usize, shortest_fence: usize) -> (Cow<'_, str>, String) {
    let backticks = |text: &str| text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let mut kept = &text[..text.floor_char_boundary(longest)];
    if kept.len() + 2 * backticks(kept) > longest + 10 {
        kept = &kept[..kept.floor_char_boundary(longest / 3)];
    }
    let fence = "`".repeat(shortest_fence.max(backticks(kept) + 1));
    if kept.len() < text.len() {
        (format!("{kept}…").into(), fence)
    } else {
        (text.into(), fence)
    }
}
