//! What the moves of a draft share: the contexts made so far, the dice, and ways to write a line.

use std::fmt::Display;

use fastrand::Rng;

use super::contexts::{DraftContext, Neighbour};
use super::draft::{BLANK, Group, Line, Policy};
use crate::spec::words::MemoryKind;

/// Every buffer is this many rows, and every linear one has a view of each.
pub const ROWS: u64 = 4;
/// Buffers of this size are checked whole, and larger ones through a view of this size.
const CHECKED_BYTES: u64 = 64;
/// This is past the size at which a pageable upload returns before its bytes arrive.
const LARGE_BYTES: u64 = 128 << 10;

/// A buffer that later moves may use.
#[derive(Clone)]
pub struct DraftBuffer {
    pub name: String,
    pub kind: MemoryKind,
    pub is_pooled: bool,
}

impl DraftBuffer {
    pub fn new(name: String, kind: MemoryKind, is_pooled: bool) -> Self {
        Self {
            name,
            kind,
            is_pooled,
        }
    }
}

/// Says which buffers a move can use.
pub type BufferFilter = fn(&DraftBuffer) -> bool;

pub fn is_any(_: &DraftBuffer) -> bool {
    true
}

pub fn is_linear(buffer: &DraftBuffer) -> bool {
    !matches!(buffer.kind, MemoryKind::Pitched | MemoryKind::Array)
}

pub fn is_reachable(buffer: &DraftBuffer) -> bool {
    buffer.kind != MemoryKind::Pageable
}

/// Writes the lines of one draft.
pub struct Drafter<'d> {
    pub dice: &'d mut Rng,
    pub is_driver: bool,
    pub is_cuda_13: bool,
    pub has_managed: bool,
    /// The size of every buffer that moves may use.
    pub size: u64,
    /// The thread that the next line runs on.
    pub thread: Option<&'static str>,
    /// The context that the next line runs in.
    pub here: DraftContext,
    pub elsewhere: Vec<DraftContext>,
    pub groups: Vec<Group>,
    name_count: u32,
}

impl<'d> Drafter<'d> {
    pub fn new(dice: &'d mut Rng) -> Self {
        Self {
            is_driver: dice.bool(),
            is_cuda_13: dice.bool(),
            has_managed: dice.u8(..4) == 0,
            size: match dice.u8(..6) {
                0 => LARGE_BYTES,
                _ => CHECKED_BYTES,
            },
            dice,
            thread: None,
            here: DraftContext::default(),
            elsewhere: vec![],
            groups: vec![],
            name_count: 0,
        }
    }

    /// Starts a group, and lets `write` add its lines.
    pub fn group(&mut self, write: impl FnOnce(&mut Self)) {
        self.groups.push(Group::default());
        write(self);
    }

    fn add_line(&mut self, text: String, policy: Policy, answer: &str) {
        if let Some(group) = self.groups.last_mut() {
            group.lines.push(Line {
                policy,
                answer: answer.into(),
                context_keys: self.here.keys(),
                ..Line::new(text, self.thread)
            });
        }
    }

    pub fn write(&mut self, policy: Policy, text: impl Into<String>) {
        self.add_line(text.into(), policy, "");
    }

    /// Whether a line of the current group starts like this.
    pub fn has_written(&self, start: &str) -> bool {
        let lines = self.groups.last().map_or(&[][..], |group| &group.lines);
        lines.iter().any(|line| line.text.starts_with(start))
    }

    /// Writes a step that must succeed.
    pub fn step(&mut self, text: impl Into<String>) {
        self.write(Policy::MustSucceed, text);
    }

    /// Writes a step that expects whatever result the model gives it.
    pub fn attempt(&mut self, text: impl Into<String>) {
        self.write(Policy::MayFail, text);
    }

    /// Expects whatever the model says of an attribute. `example` is any value that it could have.
    pub fn ask(&mut self, subject: &str, name: &str, attribute: &str, example: &str) {
        let text = format!("expect: {{{subject}: {name}, {attribute}: {BLANK}}}");
        self.add_line(text, Policy::MayFail, example);
    }

    /// Sometimes expects the last error, on the API that has one.
    pub fn ask_last_error(&mut self) {
        if !self.is_driver && self.one_in(3) {
            let clear = self.dice.bool();
            let text = format!("expect: {{last_error: {BLANK}, clear: {clear}}}");
            self.add_line(text, Policy::MayFail, "none");
        }
    }

    /// Expects the bytes that the model computes for a buffer.
    pub fn check(&mut self, buffer: &DraftBuffer) {
        let mut name = buffer.name.clone();
        if self.size > CHECKED_BYTES {
            if !is_linear(buffer) {
                return;
            }
            let offset = 4 * self.dice.u64(..=(self.size - CHECKED_BYTES) / 4);
            name = self.view(&buffer.name, offset, CHECKED_BYTES);
        }
        let text = format!("expect: {{buffer: {name}, equals: {{u32: {BLANK}}}}}");
        self.add_line(text, Policy::MustSucceed, "0");
    }

    /// Makes a view, and gives its name.
    pub fn view(&mut self, of: &str, offset: impl Display, size: impl Display) -> String {
        let name = self.name("window");
        self.step(format!(
            "view: {{name: {name}, of: {of}, offset: {offset}, size: {size}}}"
        ));
        name
    }

    /// A name that no line has used.
    pub fn name(&mut self, what: &str) -> String {
        self.name_count += 1;
        format!("{what}{}", self.name_count)
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.dice.u8(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        // The index is drawn as a u64, so that a seed means the same whatever the width of `usize`.
        choices[self.dice.u64(..choices.len() as u64) as usize].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    pub fn buffer(&mut self, suits: impl Fn(&DraftBuffer) -> bool) -> Option<DraftBuffer> {
        let mut suitable = self.here.buffers.clone();
        suitable.retain(suits);
        self.pick_any(&suitable)
    }

    /// One of the program's own streams, if it has any here.
    pub fn own_stream(&mut self) -> Option<String> {
        self.pick_any(&self.here.streams.clone())
    }

    /// A linear buffer, or one of its rows.
    pub fn part(&mut self, suits: BufferFilter, is_row: bool) -> Option<String> {
        let name = self.buffer(|it| is_linear(it) && suits(it))?.name;
        Some(match is_row {
            true => format!("{name}_{}", self.dice.u64(..ROWS)),
            false => name,
        })
    }

    /// The reference says little of a green context's built-in streams, so moves avoid them.
    pub fn is_green(&self) -> bool {
        self.here.kind == Some(Neighbour::Green)
    }

    /// One of the program's own streams, or a built-in one.
    pub fn stream(&mut self) -> String {
        let built_in = ["default", "default", "legacy", "per_thread"];
        match self.own_stream() {
            Some(own) if self.is_green() || self.dice.u8(..5) < 3 => own,
            _ => self.pick(&built_in).into(),
        }
    }

    pub fn data(&mut self) -> String {
        format!("{{random: {}}}", self.dice.u16(..))
    }

    /// Allocates and fills a buffer for later moves.
    pub fn alloc(&mut self, kind: MemoryKind) {
        let name = self.name(&kind.to_string());
        let fill = self.data();
        let shape = match kind {
            MemoryKind::Pitched | MemoryKind::Array => {
                format!("extent: [{}, {ROWS}]", self.size / ROWS)
            }
            // With a page of its own at every page size, no neighbour changes its range attributes.
            MemoryKind::Managed => format!("size: {}, align: 64KiB", self.size),
            _ => format!("size: {}", self.size),
        };
        self.step(format!(
            "alloc: {{name: {name}, kind: {kind}, {shape}, fill: {fill}}}"
        ));
        self.adopt(DraftBuffer::new(name, kind, false));
    }

    /// Makes a new buffer available to later moves.
    pub fn adopt(&mut self, buffer: DraftBuffer) {
        if is_linear(&buffer) {
            let name = &buffer.name;
            let row = self.size / ROWS;
            let fields = format!("name: '{name}_{{{{ i }}}}', of: {name}, offset: {row} * i");
            let view = format!("view: {{{fields}, size: {row}}}");
            self.step(format!("repeat: {{times: {ROWS}, steps: [{view}]}}"));
        }
        self.here.buffers.push(buffer);
    }

    /// Creates a stream that no later move will use, and gives its name.
    pub fn new_stream(&mut self) -> String {
        let name = self.name("stream");
        let blocking = self.dice.bool();
        let priority = -self.dice.i8(0..2);
        self.step(format!(
            "stream: {{name: {name}, blocking: {blocking}, priority: {priority}}}"
        ));
        name
    }

    /// Creates an event that no later move will use, and gives its name.
    pub fn new_event(&mut self) -> String {
        let name = self.name("event");
        let timing = self.dice.bool();
        self.step(format!("event: {{name: {name}, timing: {timing}}}"));
        name
    }

    pub fn add_stream(&mut self) {
        let stream = self.new_stream();
        self.here.streams.push(stream);
    }

    pub fn add_event(&mut self) {
        let event = self.new_event();
        self.here.events.push(event);
    }
}
