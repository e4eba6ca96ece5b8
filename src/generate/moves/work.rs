//! Work that can go to a stream, be a graph's node or, for some kinds, be a synchronous call.

use crate::generate::draft::Policy;
use crate::generate::drafter::{BufferFilter, Drafter, ROWS, is_linear, is_reachable};
use crate::spec::words::MemoryKind;

/// An operation and its fields, less any stream.
pub struct DraftWork {
    pub key: &'static str,
    pub fields: String,
}

impl DraftWork {
    pub fn new(key: &'static str, fields: impl Into<String>) -> Self {
        let fields = fields.into();
        Self { key, fields }
    }

    /// A launch of a built-in kernel that takes a buffer and a value.
    pub fn launch(kernel: &str, buffer: &str, value: u32) -> Self {
        let fields = format!("kernel: {kernel}, args: [{buffer}, {value}]");
        Self::new("launch", fields)
    }

    /// The stream to use in place of this one. Driver 580 refuses handle 0 in a batch of CUDA 13,
    /// even when it is the per-thread stream.
    fn stream<'s>(&self, stream: &'s str) -> &'s str {
        let is_batch = self.key.ends_with("_batch") || self.key == "discard";
        if is_batch && stream == "default" {
            "per_thread"
        } else {
            stream
        }
    }

    pub fn on(&self, stream: &str) -> String {
        let stream = self.stream(stream);
        format!("{}: {{{}, stream: {stream}}}", self.key, self.fields)
    }

    /// The work as a synchronous call, or as a graph's node.
    pub fn alone(&self) -> String {
        format!("{}: {{{}}}", self.key, self.fields)
    }
}

/// The kinds of work that an update may or may not turn into one another.
#[derive(Clone, Copy)]
pub enum DraftWorkKind {
    Copy,
    BoxCopy,
    Memset,
    BoxMemset,
    Kernel,
    Delay,
}

pub fn work_kind(d: &mut Drafter) -> DraftWorkKind {
    match d.dice.u8(..12) {
        0..4 => DraftWorkKind::Copy,
        4..6 => DraftWorkKind::BoxCopy,
        6 => DraftWorkKind::Memset,
        7 => DraftWorkKind::BoxMemset,
        8..11 => DraftWorkKind::Kernel,
        _ => DraftWorkKind::Delay,
    }
}

/// Any work. `suits` says which buffers it may copy.
pub fn work(d: &mut Drafter, suits: BufferFilter) -> Option<DraftWork> {
    let kind = work_kind(d);
    work_of(d, kind, suits)
}

pub fn work_of(d: &mut Drafter, kind: DraftWorkKind, suits: BufferFilter) -> Option<DraftWork> {
    let is_row = d.dice.bool();
    let value = d.dice.u32(..);
    let (key, fields) = match kind {
        DraftWorkKind::BoxCopy => return box_copy(d, suits),
        DraftWorkKind::BoxMemset => return box_memset(d, value),
        DraftWorkKind::Copy => {
            let (from, to) = pair(d, suits, is_row)?;
            let route = d.pick(&["", "", ", unified: true"]);
            ("copy", format!("from: {from}, to: {to}{route}"))
        }
        DraftWorkKind::Memset => {
            let (buffer, byte) = (d.part(is_reachable, is_row)?, value as u8);
            ("memset", format!("buffer: {buffer}, value: {byte}"))
        }
        DraftWorkKind::Kernel if d.one_in(3) => {
            let (from, to) = pair(d, is_reachable, is_row)?;
            ("launch", format!("kernel: copy, args: [{from}, {to}]"))
        }
        DraftWorkKind::Kernel => {
            let kernel = d.pick(&["fill", "add", "add"]);
            let buffer = d.part(is_reachable, is_row)?;
            return Some(DraftWork::launch(kernel, &buffer, value));
        }
        DraftWorkKind::Delay => ("delay", format!("for: {}us", d.dice.u16(10..300))),
    };
    Some(DraftWork::new(key, fields))
}

/// Two different linear buffers, or rows.
pub fn pair(d: &mut Drafter, suits: BufferFilter, is_row: bool) -> Option<(String, String)> {
    let from = d.part(suits, is_row)?;
    let to = d.part(suits, is_row)?;
    (from != to).then_some((from, to))
}

fn box_copy(d: &mut Drafter, suits: BufferFilter) -> Option<DraftWork> {
    let from = d.buffer(suits)?;
    let to = d.buffer(|buffer| suits(buffer) && buffer.name != from.name)?;
    let width = d.size / ROWS;
    let bytes = d.dice.u64(1..=width);
    let rows = d.dice.u64(1..=ROWS);
    let extent = format!("[{bytes}, {rows}]");
    let mut fields = format!("from: {}, to: {}, extent: {extent}", from.name, to.name);
    for (side, buffer) in [("from", &from), ("to", &to)] {
        let column = d.dice.u64(..=width - bytes);
        let row = d.dice.u64(..=ROWS - rows);
        fields += &format!(", {side}_origin: [{column}, {row}]");
        if is_linear(buffer) {
            fields += &format!(", {side}_pitch: {width}");
        }
    }
    Some(DraftWork::new(d.pick(&["copy_2d", "copy_3d"]), fields))
}

fn box_memset(d: &mut Drafter, value: u32) -> Option<DraftWork> {
    let buffer = d.buffer(|buffer| is_reachable(buffer) && buffer.kind != MemoryKind::Array)?;
    let width = d.size / ROWS;
    let bytes = 4 * d.dice.u64(1..=width / 4);
    let rows = d.dice.u64(1..=ROWS);
    let value = if d.is_driver && d.dice.bool() {
        format!("{{u32: {value}}}")
    } else {
        (value as u8).to_string()
    };
    let name = &buffer.name;
    let mut fields = format!("buffer: {name}, value: {value}, extent: [{bytes}, {rows}]");
    if is_linear(&buffer) {
        fields += &format!(", pitch: {width}");
    }
    Some(DraftWork::new("memset", fields))
}

pub fn callback(d: &mut Drafter) -> Option<DraftWork> {
    let is_row = d.dice.bool();
    let buffer = d.part(|buffer| buffer.kind.is_host_visible(), is_row)?;
    let fields = format!("buffer: {buffer}, data: {}", d.data());
    Some(DraftWork::new("callback", fields))
}

/// A launch of the kernel that does nothing, in a shape that the device refuses. The model
/// cannot tell whether a spec's own kernel takes any other.
pub fn idle_launch(d: &mut Drafter) -> DraftWork {
    let shape = d.pick(&[
        "block: 0",
        "block: 1025",
        "block: [32, 33]",
        "block: [1, 1, 65]",
        "grid: 0",
        "grid: [1, 65536]",
    ]);
    DraftWork::new("launch", format!("kernel: idle, {shape}"))
}

/// Usually a stream, and sometimes none, which chooses the synchronous call.
pub fn optional_stream(d: &mut Drafter) -> Option<String> {
    (d.is_green() || !d.one_in(3)).then(|| d.stream())
}

/// Writes work, on a stream or alone.
///
/// Driver 580 reads the source of a small upload from pinned memory, or from managed memory
/// that prefers the host, at once if the stream has no work of its own, whatever the legacy
/// stream has. A delay gives the stream some work, and orders nothing that the copy would not.
pub fn issue(d: &mut Drafter, policy: Policy, work: &DraftWork, stream: Option<&str>) {
    // A batch has no synchronous form.
    let stream = stream.or(work.key.ends_with("_batch").then_some("default"));
    let sources = ["from: pinned", "from: pooled", "from: managed"];
    if sources.iter().any(|source| work.fields.contains(source)) {
        let delay = DraftWork::new("delay", "for: 1us");
        d.write(policy, delay.on(work.stream(stream.unwrap_or("default"))));
    }
    let text = stream.map_or_else(|| work.alone(), |stream| work.on(stream));
    d.write(policy, text);
}
