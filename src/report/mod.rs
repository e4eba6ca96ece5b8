//! Verdicts to the terminal, JUnit, JSON, HTML and Markdown; an instance to CUDA C++.

pub mod export;

use std::path::Path;

use crate::run::{Platform, Record, Results, Settings};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReportError(pub String);

/// Makes the folder if need be, and removes the reports of an earlier run from it.
pub fn clear(_out: &Path) -> Result<(), ReportError> {
    todo!()
}

/// Writes every report, each whole or not at all.
pub fn write(_out: &Path, _results: &Results) -> Result<(), ReportError> {
    todo!()
}

/// Reads a `results.json`, or the one in a folder.
pub fn read(_path: &Path) -> Result<Results, ReportError> {
    todo!()
}

/// Joins the shards of one run.
pub fn merge(_shards: Vec<Results>) -> Result<Results, ReportError> {
    todo!()
}

/// Marks the failures that `baseline` has too, and returns the ids that failed there and pass now.
pub fn apply_baseline(_results: &mut Results, _baseline: &Results) -> Result<Vec<String>, ReportError> {
    todo!()
}

/// The first line, the progress bar, each failure as it comes, and the summary.
pub struct Terminal {}

impl Terminal {
    /// `fell_back` says that `--backend auto` found no GPU.
    pub fn start(_platform: &Platform, _settings: &Settings, _fell_back: bool, _total: usize) -> Self {
        todo!()
    }

    pub fn record(&mut self, _record: &Record) {
        todo!()
    }

    /// `fixed` comes from [`apply_baseline`]; `out` is where reports were written, if any were.
    pub fn finish(self, _results: &Results, _fixed: &[String], _out: Option<&Path>) {
        todo!()
    }
}
