//! A program while it is being made: lines of YAML, in groups that are kept or dropped together.

use std::collections::BTreeSet;

use crate::spec::ErrorCode;

/// The mark, in a line, for an answer that the model has yet to give.
pub const BLANK: char = '?';

/// A kernel that touches no memory. Unlike a built-in one, it can be launched in any shape.
const IDLE_KERNEL: &str = "\
kernels:
  idle:
    ptx: |
      .version 7.0
      .target sm_50
      .address_size 64
      .visible .entry idle() { ret; }
";

/// What becomes of a line whose call the model refuses, or cannot judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The line's group is dropped.
    MustSucceed,
    /// The line expects the model's error, or is dropped if the model does not know the result.
    MayFail,
}

/// One step of a program.
pub struct Line {
    /// An operation and its fields, and then any options on lines of their own.
    pub text: String,
    pub thread: Option<String>,
    /// The keys that name its context, GPU and process.
    pub context_keys: Vec<String>,
    pub policy: Policy,
    /// What fills the blank: at first any value that it could have, and later the model's answer.
    pub answer: String,
    /// The result that the line expects.
    pub result: ErrorCode,
    /// The results that it has expected, and that planning or the model did not confirm.
    pub rejected: Vec<ErrorCode>,
}

impl Line {
    pub fn new(text: impl Into<String>, thread: Option<&str>) -> Self {
        Self {
            text: text.into(),
            thread: thread.map(Into::into),
            context_keys: vec![],
            policy: Policy::MustSucceed,
            answer: String::new(),
            result: ErrorCode::NONE,
            rejected: vec![],
        }
    }

    fn render(&self) -> String {
        let mut step = self.text.replace(BLANK, &self.answer);
        if let Some(thread) = &self.thread {
            step += &format!("\nthread: {thread}");
        }
        for key in &self.context_keys {
            step += &format!("\n{key}");
        }
        match self.result {
            ErrorCode::NONE => {}
            // The model knows only that the call fails, and `any` leaves this code out.
            ErrorCode::ANY => step += "\nerror: [any, not_supported]",
            result => step += &format!("\nerror: {result}"),
        }
        step
    }
}

/// The lines that one move wrote.
#[derive(Default)]
pub struct Group {
    pub lines: Vec<Line>,
    /// How many times ordering has been put before it to remove a hazard.
    pub mends: u8,
}

/// Where a line is in a [`Draft`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineIndex {
    pub group: usize,
    pub line: usize,
}

/// A spec of one instance, while it is being mended.
pub struct Draft {
    /// The file's `matrix` and any `requires`, in whole lines.
    pub keys: String,
    pub groups: Vec<Group>,
    /// The model's reason for each step that was dropped because it could not judge it.
    pub unmodelled: BTreeSet<String>,
}

/// A program's text.
pub struct Rendered {
    pub text: String,
    /// The draft's line that wrote each line of the text, from 0.
    owners: Vec<Option<LineIndex>>,
}

impl Rendered {
    /// `number` counts from 1.
    pub fn owner(&self, number: u32) -> Option<LineIndex> {
        *self.owners.get(number as usize - 1)?
    }
}

impl Draft {
    pub fn line(&mut self, index: LineIndex) -> &mut Line {
        &mut self.groups[index.group].lines[index.line]
    }

    /// Drops the line, and with it its group if that needs it.
    pub fn drop_line(&mut self, index: LineIndex) {
        match self.line(index).policy {
            Policy::MayFail => _ = self.groups[index.group].lines.remove(index.line),
            Policy::MustSucceed => _ = self.groups.remove(index.group),
        }
    }

    pub fn render(&self) -> Rendered {
        let mut text = self.heading();
        let mut owners = vec![None; text.lines().count()];
        for (group, Group { lines, .. }) in self.groups.iter().enumerate() {
            for (line, step) in lines.iter().map(Line::render).enumerate() {
                for (number, part) in step.lines().enumerate() {
                    let indent = if number == 0 { "      - " } else { "        " };
                    text.extend([indent, part, "\n"]);
                    owners.push(Some(LineIndex { group, line }));
                }
            }
        }
        for reason in &self.unmodelled {
            text += &format!("# A step was left out: {}\n", reason.replace('\n', " "));
        }
        Rendered { text, owners }
    }

    /// Everything up to `steps:`.
    fn heading(&self) -> String {
        let lines = || self.groups.iter().flat_map(|group| &group.lines);
        let mut tags = vec!["generated"];
        if lines().any(|line| line.result != ErrorCode::NONE) {
            tags.push("refused");
        }
        if !self.unmodelled.is_empty() {
            tags.push("unmodelled");
        }
        // The kernel comes first, so that it is the same in every file and is compiled only once.
        let has_kernel = lines().any(|line| line.text.contains("kernel: idle"));
        let kernels = if has_kernel { IDLE_KERNEL } else { "" };
        format!(
            "{kernels}about: A random program from `cuspec generate`, expecting what the \
             reference model computes.\n\
             tags: [{}]\ntimeout: 5s\n{}cases:\n  - name: program\n    steps:\n",
            tags.join(", "),
            self.keys
        )
    }
}
