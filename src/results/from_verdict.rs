//! Verdicts to records.

use super::record::Record;
use crate::judge::finding::Finding;
use crate::judge::{Status, Verdict};
use crate::plan::{BrokenFile, Point, Suite};
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, ErrorCode, Source, Span};

impl Record {
    /// The id and the file are left empty, so that a worker need not send them. The parent adds
    /// them with [`Self::named`].
    pub fn new(suite: &Suite, point: Point, verdict: Verdict) -> Self {
        Self::in_source(suite.source(point), suite.case(point).span, verdict)
    }

    pub fn named(self, id: String, source: &Source) -> Self {
        Self {
            id,
            file: source.path.clone(),
            ..self
        }
    }

    /// The mistakes of a file, or of one of its cases.
    pub fn broken(file: &BrokenFile) -> Self {
        let verdict = Finding::invalid(file.diagnostics.clone()).into();
        Self::in_source(&file.source, Span::default(), verdict).named(file.id(), &file.source)
    }

    /// A record that belongs to no instance.
    pub fn plain(id: String, verdict: VerdictKind, message: String) -> Self {
        Self {
            id,
            verdict,
            message,
            ..Self::passed(1, Verdict::default())
        }
    }

    /// The failure of the `--wrap` command itself, which belongs to no instance.
    pub fn of_wrapper(ending: &str, output: &str) -> Self {
        let message = format!("the command of --wrap {ending}");
        let record = Self {
            harness: true,
            ..Self::plain(Self::WRAPPER_ID.into(), VerdictKind::Crash, message)
        };
        record.with_output(output, true)
    }

    /// Adds what the worker printed during the instance. A failure shows it in `detail`. Any other
    /// record keeps it only if `keep_always` is set.
    pub fn with_output(mut self, output: &str, keep_always: bool) -> Self {
        if output.is_empty() {
            return self;
        }
        if Status::of(self.verdict).fails() || self.verdict == VerdictKind::Xfail {
            self.add_note(&format!("the worker's last output:\n{output}"));
        } else if keep_always {
            self.output = output.into();
        }
        self
    }

    /// Ends `detail` with a note, lined up with the diagnostic above it.
    pub fn add_note(&mut self, note: &str) {
        let margin = self.margin();
        let note = note.replace('\n', &format!("\n{margin}        "));
        self.detail += &format!("\n{margin}= note: {note}");
    }

    /// Ends `detail` with its `= rerun:` line.
    pub fn add_rerun(&mut self, command: &str) {
        let margin = self.margin();
        self.detail += &format!("\n{margin}= rerun: {command}");
    }

    /// The spaces before the `=` of a note. It first makes sure that `detail` has a heading.
    fn margin(&mut self) -> String {
        if self.detail.is_empty() {
            self.detail = format!("{}: {}", self.verdict, self.message);
        }
        let last = self.detail.rsplit("\n\n").next().unwrap_or_default();
        let arrow = |line: &str| line.find("--> ").filter(|&at| line[..at].trim().is_empty());
        " ".repeat(1 + last.lines().find_map(arrow).unwrap_or(1))
    }

    fn passed(line: u32, verdict: Verdict) -> Self {
        Self {
            id: String::new(),
            file: Default::default(),
            line,
            earlier: None,
            spec: None,
            shown: None,
            verdict: VerdictKind::Passed,
            covered: None,
            message: String::new(),
            detail: String::new(),
            seconds: verdict.time.as_micros() as f64 / 1e6,
            function: None,
            traced: None,
            damage: None,
            page_locked: false,
            suspects: Box::default(),
            fails_alone: None,
            harness: false,
            error: None,
            step: None,
            steps: 0,
            output: String::new(),
            caveat: verdict.caveat.map(Into::into),
            emulated: verdict.emulated,
            known: false,
            controls: verdict.controls,
            repeats: verdict.repeats,
            timeline: verdict.timeline,
        }
    }

    /// `case` is where to point if the finding points nowhere.
    fn in_source(source: &Source, case: Span, mut verdict: Verdict) -> Self {
        let finding = verdict.finding.take();
        let steps = verdict.steps as u32;
        let mut record = Self::passed(source.line(case), verdict);
        let Some(mut finding) = finding else {
            return record;
        };
        record.verdict = finding.kind;
        let lines: Vec<_> = finding.message.lines().map(str::trim).collect();
        record.message = lines.join(" ");
        if !finding.is_skip() && finding.kind != VerdictKind::Interrupted {
            record.steps = steps;
            if finding.diagnostics.is_empty() {
                finding.diagnostics.push(Diagnostic::new(case, ""));
            }
        }
        if let Some(first) = finding.diagnostics.first_mut() {
            first.message.clone_from(&record.message);
            record.line = source.line(first.span);
        }
        let kind = finding.kind.to_string();
        let render = |diagnostic: &Diagnostic| diagnostic.render(&kind, source);
        let rendered: Vec<_> = finding.diagnostics.iter().map(render).collect();
        Self {
            detail: rendered.join("\n\n"),
            function: finding.function.map(Into::into),
            damage: finding.damage,
            suspects: finding.suspects.iter().map(ToString::to_string).collect(),
            harness: finding.in_harness,
            error: finding.error.map(error_name),
            step: finding.place.map(Into::into),
            ..record
        }
    }
}

fn error_name(error: ErrorCode) -> Box<str> {
    match error {
        ErrorCode::NONE => "success".into(),
        error => error.to_string().into(),
    }
}
