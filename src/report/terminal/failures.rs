//! Failures as they arrive, folded so that one fault in a large matrix does not fill the screen.

use std::collections::HashMap;

use super::style::{self, BOLD, DIM, RED};
use crate::report::record::{diagnostic, explanation, notes};
use crate::results::text::{counted, one_line, printable};
use crate::results::{CaseInfo, Cause, Id, Record, Status};
use crate::spec::words::VerdictKind;

/// How many different diagnostics are shown in full for one step of one case.
const MOST_FOR_A_STEP: usize = 3;
/// The same for one function that fails in one way, in any case.
const MOST_FOR_A_FUNCTION: usize = 5;

#[derive(Default)]
pub struct Failures {
    count: usize,
    /// How many more lines may be printed, and how many failures found no room.
    room: usize,
    hidden: usize,
    /// The diagnostics that were shown in full, by case, line and verdict.
    shown: HashMap<(String, u32, VerdictKind), Vec<ShownFailure>>,
    /// How many were shown in full for each cause that has a function.
    shown_by_cause: HashMap<String, usize>,
    /// The number of the failure that the latest entry showed in full, or referred to.
    latest: Option<usize>,
    /// The latest entry was a whole diagnostic, so an empty line must follow it.
    after_diagnostic: bool,
}

struct ShownFailure {
    number: usize,
    name: String,
    diagnostic: String,
}

impl Failures {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn with_room(lines: usize) -> Self {
        Self {
            room: lines,
            ..Self::default()
        }
    }

    /// The text to print for the next failure: its diagnostic, one line, or nothing.
    pub fn describe(&mut self, record: &Record, status: Status, case: Option<&CaseInfo>) -> String {
        self.count += 1;
        if self.room == 0 {
            self.hidden += 1;
            return String::new();
        }
        let text = self.entry(record, status, case);
        self.room = self.room.saturating_sub(text.lines().count());
        text
    }

    /// Says how many failures found no room, if any did.
    pub fn left_out(&self) -> String {
        match self.hidden {
            0 => String::new(),
            count => format!(
                "\n{DIM}and {}; -v prints them all{DIM:#}\n",
                counted(count, "more failure")
            ),
        }
    }

    fn entry(&mut self, record: &Record, status: Status, case: Option<&CaseInfo>) -> String {
        let diagnostic = diagnostic(record);
        let heading = format!("{RED}FAIL{RED:#} {BOLD}{}{BOLD:#}", one_line(&record.id));
        // A denied skip has the same reason in many cases. Any other failure belongs to its case.
        let is_plain_skip =
            Status::of(record.verdict) == Status::Skipped && record.detail.is_empty();
        let place = if is_plain_skip {
            (record.message.clone(), 0, record.verdict)
        } else {
            (record.case_id().to_owned(), record.line, record.verdict)
        };
        let shown = self.shown.entry(place).or_default();
        let same = shown.iter().find(|other| other.diagnostic == diagnostic);
        let cause = format!("{:?}", Cause::of(record, &Default::default()));
        let of_cause = self.shown_by_cause.entry(cause).or_default();
        if same.is_none() && shown.len() < MOST_FOR_A_STEP && *of_cause < MOST_FOR_A_FUNCTION {
            *of_cause += usize::from(record.function.is_some());
            shown.push(ShownFailure {
                number: self.count,
                name: Id::of(record).name.to_owned(),
                diagnostic: diagnostic.into_owned(),
            });
            self.latest = Some(self.count);
            self.after_diagnostic = true;
            let text = explanation(record, case, &notes(record, status));
            return format!("\n{heading}\n{}", style::diagnostic(&printable(&text)));
        }
        let brief = match same {
            Some(same) if self.latest == Some(same.number) => "as above".to_owned(),
            Some(same) if !record.detail.is_empty() => format!("as {} above", same.name),
            _ => format!("{}: {}", record.verdict, record.message),
        };
        self.latest = same.map(|same| same.number);
        let gap = if self.after_diagnostic { "\n" } else { "" };
        self.after_diagnostic = false;
        format!("{gap}{heading} {DIM}({}){DIM:#}\n", one_line(&brief))
    }
}
