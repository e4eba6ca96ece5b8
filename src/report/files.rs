//! The files of a run's reports: what writes each, and how to tell it from somebody else's file.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use super::overview::Overview;
use super::{html, junit, markdown};
use crate::results::{Id, Record, json};

/// Buffers in front of the `dyn`, so that the many small writes of a serialiser are direct calls.
pub type Sink<'a> = BufWriter<&'a mut dyn Write>;

/// A run's records, in report order.
type Records<'a> = &'a [(Id<'a>, &'a Record)];

#[derive(Clone, Copy)]
pub struct Report {
    pub name: &'static str,
    /// A regex for text that every release has written near the start of the file.
    mark: &'static str,
    pub write: fn(&mut Sink, &Overview, Records) -> io::Result<()>,
}

pub const JUNIT: Report = Report {
    name: "junit.xml",
    mark: r#"<testsuites name="cuspec, "#,
    write: |sink, overview, records| junit::write(sink, overview, records),
};

pub const HTML: Report = Report {
    name: "report.html",
    mark: "<title>cuspec, ",
    write: |sink, overview, records| html::write(sink, overview, records),
};

pub const MARKDOWN: Report = Report {
    name: "summary.md",
    mark: r"\A## [^ \n]+ cuspec on the [a-z]+ backend",
    write: |sink, overview, _| markdown::write(sink, overview),
};

pub const RESULTS: Report = Report {
    name: json::FILE_NAME,
    mark: r#""cuspec":"#,
    write: |sink, overview, records| {
        json::write(sink, overview.results, records.iter().map(|&(_, it)| it))
    },
};

/// The results of a run that must not replace the baseline in `results.json`.
pub const PARTIAL_RESULTS: Report = Report {
    name: "results.partial.json",
    ..RESULTS
};

pub const ALL: [Report; 5] = [JUNIT, HTML, MARKDOWN, RESULTS, PARTIAL_RESULTS];

impl Report {
    /// Whether replacing this file would lose something that cuspec did not write.
    pub fn is_foreign(self, file: &Path) -> bool {
        const START_BYTES: u64 = 1024;
        let is_marked = || -> io::Result<bool> {
            let mut start = vec![];
            File::open(file)?
                .take(START_BYTES)
                .read_to_end(&mut start)?;
            let mark = regex::bytes::Regex::new(self.mark).map_err(io::Error::other)?;
            Ok(start.is_empty() || mark.is_match(&start))
        };
        file.is_file() && !is_marked().unwrap_or(false)
    }
}
