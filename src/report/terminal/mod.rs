//! A run as the terminal shows it: a heading, the first failures as they arrive, and a summary.

mod failures;
mod style;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::platform;
use crate::results::text::{one_line, printable};
use crate::results::{Backend, CaseInfo, Record, Results, Settings};
use crate::spec::words::VerdictKind;
use failures::Failures;
use style::DIM;

/// No failure starts to be shown after so many lines of them. On a GPU the summary has the causes,
/// and on the model the diagnostics are what the reader came for.
const GPU_LINES: usize = 30;
const MODEL_LINES: usize = 100;

/// Prints one run, and shows its progress.
pub struct Terminal {
    /// Takes styled text, and drops the styles where they are not wanted.
    out: Box<dyn Write + Send>,
    bar: Option<ProgressBar>,
    settings: Settings,
    cases: BTreeMap<String, CaseInfo>,
    failures: Failures,
    is_verbose: bool,
}

impl Terminal {
    /// Prints the heading of a run that will have `total` records. The records of `results` are
    /// not read. Unless `is_verbose`, all that it prints fits about two screens.
    pub fn new(results: &Results, total: usize, is_verbose: bool) -> Self {
        let mut terminal = Self::writing_to(Box::new(anstream::stdout()), results, is_verbose);
        if io::stderr().is_terminal() {
            terminal.bar = Some(progress_bar(results.platform.backend, total));
        }
        terminal
    }

    /// As [`Self::new`], for a run whose standard output is a program's.
    pub fn on_standard_error(results: &Results) -> Self {
        Self::writing_to(Box::new(anstream::stderr()), results, true)
    }

    /// Removes the progress bar, for a run that prints lines of its own.
    pub fn hide_progress(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn writing_to(out: Box<dyn Write + Send>, results: &Results, is_verbose: bool) -> Self {
        let room = match results.platform.backend {
            _ if is_verbose => usize::MAX,
            Backend::Gpu => GPU_LINES,
            Backend::Model => MODEL_LINES,
        };
        let mut terminal = Self {
            out,
            bar: None,
            settings: results.settings.clone(),
            cases: results.cases.clone(),
            failures: Failures::with_room(room),
            is_verbose,
        };
        terminal.print(&heading(results));
        terminal
    }

    pub fn record(&mut self, record: &Record) {
        let status = self.settings.status(record.verdict);
        let is_possible_race = record.spec.is_some() && record.verdict == VerdictKind::Inconclusive;
        if is_possible_race {
            let text = style::diagnostic(&printable(&record.detail));
            self.print(&format!("\nPOSSIBLE {}\n{text}", one_line(&record.id)));
        } else if status.fails() && record.verdict != VerdictKind::Interrupted {
            // Interrupted instances get only one line, in the summary.
            let case = self.cases.get(record.case_id());
            let text = self.failures.describe(record, status, case);
            self.print(&text);
            if let Some(bar) = &self.bar {
                bar.set_message(format!(", {} failed", self.failures.count()));
            }
        }
        if let Some(bar) = &self.bar {
            bar.inc(1);
        }
    }

    /// Prints the summary. `out` is the folder of the reports, if any were written.
    pub fn finish(mut self, results: &Results, out: Option<&Path>) {
        self.hide_progress();
        self.print(&self.failures.left_out());
        self.print(&summary::describe(results, out, self.is_verbose));
    }

    fn print(&mut self, text: &str) {
        // The reader of a pipe may leave, as `head` does. The run must still write its reports.
        let mut print = || {
            _ = self.out.write_all(text.as_bytes());
            _ = self.out.flush();
        };
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// The first line, and under it the stack under test.
fn heading(results: &Results) -> String {
    let platform = &results.platform;
    let backend = style::backend(results);
    let mut text = format!("cuspec on the {backend}: {}", platform::describe(platform));
    let options = platform::options(&results.settings);
    if !options.is_empty() {
        text += &format!("; {}", one_line(&options));
    }
    // The model tests no stack, and the options already name the facts that it poses.
    if platform.backend == Backend::Gpu {
        for (name, value) in platform::tested(results) {
            text += &format!("\n  {DIM}{name}:{DIM:#} {value}");
        }
    }
    text + "\n"
}

fn progress_bar(backend: Backend, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len}{msg}, {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total as u64)
        .with_style(style.progress_chars("=> "))
        .with_prefix(backend.to_string());
    // The clock keeps going through a slow instance.
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
