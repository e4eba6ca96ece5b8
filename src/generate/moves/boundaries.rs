//! Calls with arguments at or beyond the limits of what CUDA accepts.
//!
//! Planning still drops any of these that would run past a buffer, or fault.

use super::work::{self, DraftWork};
use crate::generate::draft::Policy;
use crate::generate::drafter::{Drafter, ROWS, is_any, is_linear};

pub fn boundary_move(d: &mut Drafter) -> Option<()> {
    match d.dice.u8(..16) {
        0..7 => {
            let work = boundary_work(d)?;
            let stream = work::optional_stream(d);
            work::issue(d, Policy::MayFail, &work, stream.as_deref());
        }
        7 | 8 => boundary_alloc(d),
        9 => boundary_free(d),
        10 => boundary_register(d)?,
        11 | 12 => boundary_mapping(d),
        13 => boundary_handles(d),
        14 => boundary_migration(d)?,
        _ => {
            let pointer = operand(d)?;
            d.ask("pointer", &pointer, "kind", "device");
            d.attempt(format!("expect: {{pointer: {pointer}, flags: [mapped]}}"));
        }
    }
    d.ask_last_error();
    Some(())
}

/// A row of any kind of linear memory, or sometimes `nullptr`.
fn operand(d: &mut Drafter) -> Option<String> {
    if d.one_in(6) {
        Some("nullptr".into())
    } else {
        d.part(is_any, true)
    }
}

pub fn boundary_work(d: &mut Drafter) -> Option<DraftWork> {
    Some(match d.dice.u8(..10) {
        0 | 1 => {
            let from = operand(d)?;
            let to = operand(d)?;
            let size = d.pick(&[0, 1, d.size / ROWS]);
            let route = d.pick(&["", "", ", unified: true", ", peer: true"]);
            let fields = format!("from: {from}, to: {to}, size: {size}{route}");
            DraftWork::new("copy", fields)
        }
        2..5 => boundary_box_copy(d)?,
        5..8 => boundary_memset(d)?,
        8 => work::idle_launch(d),
        _ if d.one_in(3) => DraftWork::new("copy_batch", "copies: []"),
        _ => {
            let from = operand(d)?;
            let to = operand(d)?;
            let size = d.pick(&[0, 1]);
            let copies = format!("copies: [{{from: {from}, to: {to}, size: {size}}}]");
            DraftWork::new("copy_batch", copies)
        }
    })
}

/// An extent of 2 or 3 numbers that fits every buffer, and may be empty.
fn small_extent(d: &mut Drafter, is_3d: bool) -> String {
    let bytes = d.pick(&[0, 1, 8, 8, 8, 8]);
    let rows = d.pick(&[0, 1, 2, 2, 2, 2]);
    let slices = d.pick(&[0, 1, 1, 2, 2]);
    if is_3d {
        format!("[{bytes}, {rows}, {slices}]")
    } else {
        format!("[{bytes}, {rows}]")
    }
}

/// The pitch and the rows of a linear buffer, near those that a [`small_extent`] needs.
fn tight_layout(d: &mut Drafter, prefix: &str, is_3d: bool) -> String {
    let pitch = d.pick(&["0", "7", "8", "8", "8", "9", "12", "attr.max_pitch + 1"]);
    let mut fields = format!(", {prefix}pitch: {pitch}");
    if is_3d {
        fields += &format!(", {prefix}rows: {}", d.pick(&[0, 1, 2, 2, 2, 3]));
    }
    fields
}

fn boundary_box_copy(d: &mut Drafter) -> Option<DraftWork> {
    let from = d.buffer(is_any)?;
    let to = d.buffer(|buffer| buffer.name != from.name)?;
    let is_3d = d.dice.bool();
    let extent = small_extent(d, is_3d);
    let mut fields = format!("from: {}, to: {}, extent: {extent}", from.name, to.name);
    for (side, buffer) in [("from_", &from), ("to_", &to)] {
        if is_linear(buffer) && d.dice.bool() {
            fields += &tight_layout(d, side, is_3d);
        }
        if d.one_in(5) {
            fields += &format!(", {side}origin: [1, 1]");
        }
    }
    fields += d.pick(&["", "", "", ", unified: true"]);
    let key = if is_3d { "copy_3d" } else { "copy_2d" };
    Some(DraftWork::new(key, fields))
}

fn boundary_memset(d: &mut Drafter) -> Option<DraftWork> {
    let is_wide = d.is_driver && d.dice.bool();
    let value = if is_wide {
        d.pick(&["{u16: 258}", "{u32: 16909060}"])
    } else {
        "7"
    };
    let whole = d.part(is_any, false)?;
    let fields = match d.dice.u8(..4) {
        0 => operand(d)?,
        1 => {
            let offset = d.pick(&["0", "1", "2", "4"]);
            let size = d.pick(&["0", "4", "8"]);
            d.view(&whole, offset, size)
        }
        choice => {
            let is_3d = choice == 3;
            let extent = small_extent(d, is_3d);
            format!("{whole}, extent: {extent}{}", tight_layout(d, "", is_3d))
        }
    };
    let fields = format!("value: {value}, buffer: {fields}");
    Some(DraftWork::new("memset", fields))
}

/// Only device memory is asked for in excess: too much of the host's could harm the machine.
fn boundary_alloc(d: &mut Drafter) {
    let name = d.name("spare");
    let fields = if d.dice.bool() {
        let kind = d.pick(&["pitched", "array"]);
        let bytes = d.pick(&[0, 1, 16, 16, 1 << 20]);
        let rest = d.pick(&["0", "1", "4", "0, 4", "4, 0", "1, 1", "4, 4"]);
        format!("kind: {kind}, extent: [{bytes}, {rest}]")
    } else {
        let choices = [
            "kind: device, size: 0",
            "kind: device, size: 1",
            "kind: device, size: 2 ** 58",
            "kind: pinned, size: 0",
            "kind: pinned, size: 1, flags: [portable, mapped, write_combined]",
            "kind: managed, size: 0",
            "size: 0, stream: default",
        ];
        d.pick(&choices).into()
    };
    d.attempt(format!("alloc: {{name: {name}, {fields}}}"));
    d.ask("pointer", &name, "kind", "device");
}

fn boundary_free(d: &mut Drafter) {
    let name = d.name("spare");
    let fields = d.pick(&["kind: device", "kind: pinned", "stream: default"]);
    d.step(format!("alloc: {{name: {name}, {fields}, size: 512}}"));
    d.step("sync: default");
    let inside = d.view(&name, "256", "256");
    let freed = d.pick(&["nullptr", &name, &inside]).to_owned();
    let free = DraftWork::new("free", format!("buffer: {freed}"));
    let stream = work::optional_stream(d);
    work::issue(d, Policy::MayFail, &free, stream.as_deref());
}

/// This move's ranges are whole pages at every page size.
fn boundary_register(d: &mut Drafter) -> Option<()> {
    let whole = d.name("spare");
    d.step(format!(
        "alloc: {{name: {whole}, kind: pageable, size: 128KiB, align: 64KiB}}"
    ));
    let ranges = [
        d.view(&whole, "0", "64KiB"),
        d.view(&whole, "64KiB", "64KiB"),
        d.view(&whole, "0", "0"),
        d.part(|buffer| !buffer.kind.is_host_visible(), false)?,
        "nullptr".into(),
        whole.clone(),
        whole,
    ];
    for _ in 0..d.dice.u8(2..6) {
        let range = d.pick(&ranges);
        match d.dice.u8(..5) {
            0..3 => d.attempt(format!("register: {range}")),
            3 => d.attempt(format!("unregister: {range}")),
            _ => d.ask("pointer", &range, "kind", "device"),
        }
    }
    Some(())
}

fn boundary_mapping(d: &mut Drafter) {
    let whole = d.name("range");
    let memory = d.name("physical");
    d.step(format!("reserve: {{name: {whole}, size: 2 * granularity}}"));
    d.step(format!("create: {{name: {memory}, size: granularity}}"));
    let first = d.view(&whole, "0", "granularity");
    let ranges = [
        d.view(&whole, "granularity", "granularity"),
        d.view(&whole, "0", "granularity // 2"),
        d.view(&whole, "granularity // 2", "granularity"),
        first.clone(),
        first,
        whole,
    ];
    for _ in 0..d.dice.u8(3..8) {
        let range = d.pick(&ranges);
        match d.dice.u8(..9) {
            0..4 => d.attempt(format!("map: {{buffer: {range}, to: {memory}}}")),
            4 | 5 => {
                let mode = d.pick(&["none", "read", "read_write"]);
                d.attempt(format!("access: {{buffer: {range}, mode: {mode}}}"));
            }
            6 => d.attempt(format!("unmap: {range}")),
            7 => d.ask("pointer", &range, "access", "none"),
            _ => {
                let key = d.pick(&["reserve", "create"]);
                let name = d.name("spare");
                let size = d.pick(&["0", "1", "granularity + 1"]);
                d.attempt(format!("{key}: {{name: {name}, size: {size}}}"));
            }
        }
    }
}

fn boundary_handles(d: &mut Drafter) {
    let name = d.name("spare");
    match d.dice.u8(..4) {
        0 => {
            let timing = d.dice.bool();
            d.attempt(format!(
                "event: {{name: {name}, interprocess: true, timing: {timing}}}"
            ));
        }
        1 => {
            let priority = d.pick(&[-1000, -1, 0, 1000]);
            d.attempt(format!("stream: {{name: {name}, priority: {priority}}}"));
            d.ask("stream", &name, "priority", "0");
            d.ask("stream", &name, "blocking", "true");
            d.attempt(format!("destroy: {name}"));
        }
        2 => {
            let handle = d.pick(&["default", "legacy", "per_thread", "default_pool"]);
            d.attempt(format!("destroy: {handle}"));
        }
        _ => {
            let events = [d.new_event(), d.new_event()];
            for event in &events {
                if !d.one_in(4) {
                    d.step(format!("record: {event}"));
                }
            }
            d.step("sync: default");
            d.attempt(format!("expect: {{order: [{}]}}", events.join(", ")));
        }
    }
}

/// The calls of managed memory, on memory of any kind.
fn boundary_migration(d: &mut Drafter) -> Option<()> {
    let buffer = d.part(is_any, false).filter(|_| d.has_managed)?;
    let stream = d.stream();
    let to = d.pick(&["host", "device"]);
    let (key, fields) = match d.dice.u8(..4) {
        0 => ("prefetch", format!("to: {to}, stream: {stream}")),
        1 => ("attach", format!("to: single, stream: {stream}")),
        2 => ("advise", format!("set: accessed_by, to: {to}")),
        _ => ("advise", "set: read_mostly".into()),
    };
    d.attempt(format!("{key}: {{buffer: {buffer}, {fields}}}"));
    d.ask("range", &buffer, "read_mostly", "false");
    Some(())
}
