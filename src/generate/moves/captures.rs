//! A capture with random calls inside it, many of which a capture forbids.

use super::work::DraftWork;
use super::{boundaries, updates, work};
use crate::generate::draft::Policy;
use crate::generate::drafter::{Drafter, is_any, is_reachable};

const MODES: [&str; 3] = ["global", "thread_local", "relaxed"];

/// What the calls inside one capture work on.
struct CaptureParts {
    /// The stream that began the capture.
    origin: String,
    /// A stream that may join the capture, or begin its own.
    other: String,
    event: String,
    pool: String,
    /// Device memory that may be freed.
    spare: String,
}

pub fn misuse_capture(d: &mut Drafter) -> Option<()> {
    let parts = CaptureParts {
        origin: if d.one_in(5) {
            d.stream()
        } else {
            d.new_stream()
        },
        other: d.new_stream(),
        event: d.new_event(),
        pool: d.name("pool"),
        spare: d.name("spare"),
    };
    let CaptureParts {
        origin,
        other,
        pool,
        spare,
        ..
    } = &parts;
    d.step(format!("pool: {{name: {pool}, max_size: 32MiB}}"));
    d.step(format!("alloc: {{name: {spare}, kind: device, size: 256}}"));
    let mode = d.pick(&MODES);
    d.attempt(format!("begin_capture: {{stream: {origin}, mode: {mode}}}"));
    let thread = d.thread;
    for _ in 0..d.dice.u8(1..6) {
        if d.one_in(6) {
            d.thread = Some("bystander");
        }
        call_in_capture(d, &parts);
        d.ask_last_error();
        d.thread = thread;
        let stream = d.pick(&[origin, origin, other]);
        d.ask("capture", stream, "is", "none");
    }
    let graph = d.name("graph");
    d.attempt(format!("end_capture: {{stream: {origin}, name: {graph}}}"));
    if d.has_written(&format!("begin_capture: {{stream: {other},")) {
        let second = d.name("graph");
        d.attempt(format!("end_capture: {{stream: {other}, name: {second}}}"));
    }
    // If a capture is still open, these are false or refused, and the whole move is dropped.
    for stream in [origin, other] {
        d.step(format!("expect: {{capture: {stream}, is: none}}"));
    }
    d.step("sync: device");
    let count = d.pick(&["nodes", "edges", "roots"]);
    d.ask("graph", &graph, count, "0");
    updates::run_graph(d, &graph);
    for stream in [origin, other] {
        if !d.here.streams.contains(stream) && stream.starts_with("stream") {
            d.step(format!("destroy: {stream}"));
        }
    }
    Some(())
}

fn call_in_capture(d: &mut Drafter, parts: &CaptureParts) -> Option<()> {
    let CaptureParts {
        origin,
        other,
        event,
        pool,
        spare,
    } = parts;
    let stream = d.pick(&[origin, origin, origin, other, other, "legacy", "default"]);
    let name = d.name("spare");
    match d.dice.u8(..24) {
        0..4 => {
            let work = work::work(d, is_any)?;
            work::issue(d, Policy::MayFail, &work, Some(stream));
        }
        4 => {
            let work = work::work(d, is_reachable)?;
            work::issue(d, Policy::MayFail, &work, None);
        }
        5 | 6 => {
            let work = boundaries::boundary_work(d)?;
            work::issue(d, Policy::MayFail, &work, Some(stream));
        }
        7..10 => {
            d.attempt(format!("record: {{event: {event}, stream: {origin}}}"));
            d.attempt(format!("wait: {{event: {event}, stream: {other}}}"));
        }
        10..13 => {
            let key = d.pick(&["record", "wait"]);
            let fields = format!("event: {event}, external: {}", d.one_in(3));
            d.attempt(DraftWork::new(key, fields).on(stream));
        }
        13 | 14 => {
            let target = d.pick(&[stream, event, "device"]);
            d.attempt(format!("sync: {target}"));
        }
        15 | 16 => match d.dice.u8(..5) {
            0 => d.ask("stream", stream, "is", "idle"),
            1 => d.ask("event", event, "is", "done"),
            2 => d.ask("stream", stream, "priority", "0"),
            3 => d.ask("stream", stream, "blocking", "true"),
            _ => d.ask("capture", stream, "is", "none"),
        },
        17 => {
            let kind = d.pick(&["device", "pinned"]);
            let size = d.pick(&[0, 256, 256]);
            d.attempt(format!(
                "alloc: {{name: {name}, kind: {kind}, size: {size}}}"
            ));
        }
        18 => {
            let fields = format!("name: {name}, size: 256, pool: {pool}");
            d.attempt(DraftWork::new("alloc", fields).on(stream));
            d.attempt(format!("free: {{buffer: {name}, stream: {stream}}}"));
        }
        19 => {
            let freed = d.pick(&[spare, spare, "nullptr"]);
            let stream = d.dice.bool().then_some(stream);
            let free = DraftWork::new("free", format!("buffer: {freed}"));
            work::issue(d, Policy::MayFail, &free, stream);
        }
        20 => match d.dice.u8(..3) {
            0 => d.attempt(format!("trim: {pool}")),
            1 => d.attempt(format!("configure: {{pool: {pool}, release_threshold: 0}}")),
            _ => d.ask("pool", pool, "used", "0"),
        },
        21 => {
            let stream = d.pick(&[origin, other, other, "legacy"]);
            let mode = d.pick(&MODES);
            d.attempt(format!("begin_capture: {{stream: {stream}, mode: {mode}}}"));
        }
        22 => d.attempt(format!("end_capture: {{stream: {stream}, name: {name}}}")),
        _ => match d.pick_any(&d.here.execs.clone()) {
            Some((exec, _)) if d.dice.bool() => {
                d.attempt(format!("launch: {{graph: {exec}, stream: {stream}}}"));
            }
            _ => {
                let mode = d.pick(&MODES);
                d.attempt(format!("capture_mode: {mode}"));
            }
        },
    }
    Some(())
}
