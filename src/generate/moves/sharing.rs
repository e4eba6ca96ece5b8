//! Moves between two contexts, GPUs or processes.

use super::work::DraftWork;
use super::{graphs, memory, streams, work};
use crate::generate::contexts::{DraftContext, Neighbour};
use crate::generate::draft::Policy;
use crate::generate::drafter::{DraftBuffer, Drafter, is_any};
use crate::spec::words::MemoryKind::{Device, Managed, Pageable, Pinned};

/// A context other than the current one: a neighbour, or with `None` the first context.
type There = Option<Neighbour>;

fn is_plain_device(buffer: &DraftBuffer) -> bool {
    buffer.kind == Device && !buffer.is_pooled
}

/// Makes a neighbour of the first context, with what it can use of that one's buffers.
pub fn add_neighbour(d: &mut Drafter, kind: Neighbour) {
    let name = kind.name();
    let is_shared = |buffer: &DraftBuffer| match kind {
        Neighbour::Green => true,
        Neighbour::Context => matches!(buffer.kind, Pinned | Pageable),
        Neighbour::Gpu => matches!(buffer.kind, Pinned | Pageable | Managed),
        Neighbour::Process => false,
    };
    let mut buffers = d.here.buffers.clone();
    buffers.retain(is_shared);
    d.elsewhere.push(DraftContext {
        kind: Some(kind),
        buffers,
        ..DraftContext::default()
    });
    d.group(|d| match kind {
        Neighbour::Context => d.step(format!("context: {name}")),
        Neighbour::Green => d.step(format!("context: {{name: {name}, sms: 8}}")),
        Neighbour::Process | Neighbour::Gpu => {}
    });
    d.visit(Some(kind), |d| {
        d.group(|d| d.alloc(Device));
        if kind == Neighbour::Process {
            d.group(|d| d.alloc(Pinned));
        }
        d.group(Drafter::add_stream);
        d.group(Drafter::add_event);
    });
    if kind == Neighbour::Process {
        d.group(|d| _ = lend_memory(d, Some(kind)));
    }
}

/// Checks a neighbour's buffers, and sometimes destroys it.
pub fn end_neighbour(d: &mut Drafter, kind: Neighbour) {
    let first = d.here.buffers.clone();
    d.visit(Some(kind), |d| {
        for buffer in d.here.buffers.clone() {
            if first.iter().all(|other| other.name != buffer.name) {
                d.group(|d| d.check(&buffer));
            }
        }
    });
    // Making an ordinary context again takes as long as many programs.
    let is_destroyed = match kind {
        Neighbour::Context => d.one_in(100),
        Neighbour::Green => d.one_in(4),
        Neighbour::Process | Neighbour::Gpu => false,
    };
    if is_destroyed {
        d.group(|d| {
            d.visit(Some(kind), sync_context);
            d.step(format!("destroy: {}", kind.name()));
        });
    }
}

/// On driver 580 a green context's sync passes over a stream that has only waits and records.
fn sync_context(d: &mut Drafter) {
    if d.is_green() {
        for stream in d.here.streams.clone() {
            d.step(format!("delay: {{for: 1us, stream: {stream}}}"));
        }
    }
    d.step("sync: device");
}

/// A move of a program that has several contexts.
pub fn move_among_contexts(d: &mut Drafter) {
    let others: Vec<There> = d.elsewhere.iter().map(|context| context.kind).collect();
    let there = d.pick(&others);
    let is_remote = [d.here.kind, there].contains(&Some(Neighbour::Process));
    _ = match d.dice.u8(..40) {
        0..16 => streams::submit(d),
        16 => streams::host_write(d),
        17 | 18 => d.buffer(is_any).map(|buffer| d.check(&buffer)),
        19..22 => streams::order(d),
        22 => memory::create(d),
        23 => memory::dispose(d),
        24 => streams::held_work(d),
        25 if !d.is_green() => graphs::graph_move(d),
        25 | 26 => {
            sync_context(d);
            Some(())
        }
        _ if is_remote => move_between_processes(d, there),
        _ => move_between_contexts(d, there),
    };
}

fn move_between_contexts(d: &mut Drafter, there: There) -> Option<()> {
    let has_gpus = [d.here.kind, there].contains(&Some(Neighbour::Gpu));
    let has_green = [d.here.kind, there].contains(&Some(Neighbour::Green));
    let stream = d.stream();
    match d.dice.u8(..10) {
        0..5 => {
            let is_row = d.dice.bool();
            let mut ends = [
                d.part(is_plain_device, is_row)?,
                d.visit(there, |d| d.part(is_plain_device, is_row))?,
            ];
            ends.rotate_left(d.dice.u8(..2).into());
            let [from, to] = ends;
            // The runtime's peer calls cannot name a context.
            let is_peer = (d.is_driver || has_gpus) && !has_green && d.dice.bool();
            let copy = DraftWork::new("copy", format!("from: {from}, to: {to}, peer: {is_peer}"));
            let stream = work::optional_stream(d);
            (from != to).then(|| work::issue(d, Policy::MustSucceed, &copy, stream.as_deref()))?;
        }
        choice @ 5..8 => {
            let event = d.visit(there, |d| {
                // Driver 580 crashes in a wait for another context's interprocess event.
                let mut events = d.here.events.clone();
                events.retain(|name| !name.starts_with("shared") && !name.starts_with("import"));
                let event = d.pick_any(&events)?;
                let stream = d.stream();
                d.step(format!("record: {{event: {event}, stream: {stream}}}"));
                Some(event)
            })?;
            let records = choice == 5 && !has_green;
            let key = if records { "record" } else { "wait" };
            d.attempt(format!("{key}: {{event: {event}, stream: {stream}}}"));
        }
        _ if has_green => streams::submit(d)?,
        _ => {
            let to = match there {
                None => "{gpu: 0}",
                Some(Neighbour::Gpu) => "{gpu: 1}",
                Some(kind) => kind.name(),
            };
            let enable = !d.one_in(3);
            d.attempt(format!("peer_access: {{to: {to}, enable: {enable}}}"));
            if has_gpus && enable {
                let far = d.visit(there, |d| d.part(is_plain_device, true))?;
                memory::launch_on(d, "add", &far, &stream);
            }
        }
    }
    Some(())
}

/// Only the first context of each process exports and imports.
fn move_between_processes(d: &mut Drafter, there: There) -> Option<()> {
    if d.here.kind.and(there).is_some() {
        return streams::submit(d);
    }
    match d.dice.u8(..24) {
        0..6 => lend_memory(d, there),
        6..12 => share_event(d, there),
        12 => share_pool(d, there),
        13 => share_physical(d, there),
        14..22 => streams::submit(d),
        _ => {
            let refused =
                d.buffer(|buffer| buffer.kind == Pinned || buffer.name.starts_with("import"))?;
            let export = d.name("export");
            d.attempt(format!("export: {{name: {export}, of: {}}}", refused.name));
            Some(())
        }
    }
}

/// Exports a thing, imports it there with these further fields, and gives the import's name.
fn share(d: &mut Drafter, thing: &str, there: There, fields: &str) -> String {
    let export = d.name("export");
    let import = d.name("import");
    d.step(format!("export: {{name: {export}, of: {thing}}}"));
    let step = format!("import: {{name: {import}, from: {export}{fields}}}");
    d.visit(there, |d| d.step(step));
    import
}

fn lend_memory(d: &mut Drafter, there: There) -> Option<()> {
    let original =
        d.buffer(|buffer| is_plain_device(buffer) && !buffer.name.starts_with("import"))?;
    let name = share(d, &original.name, there, "");
    d.visit(there, |d| d.adopt(DraftBuffer { name, ..original }));
    Some(())
}

/// Makes a stream there wait for one here, and leaves the event to later moves of both.
fn share_event(d: &mut Drafter, there: There) -> Option<()> {
    let event = d.name("shared");
    let stream = d.stream();
    d.step(format!(
        "event: {{name: {event}, timing: false, interprocess: true}}"
    ));
    let import = share(d, &event, there, "");
    d.step(format!("record: {{event: {event}, stream: {stream}}}"));
    d.visit(there, |d| {
        let stream = d.stream();
        d.step(format!("wait: {{event: {import}, stream: {stream}}}"));
        d.here.events.push(import);
    });
    d.here.events.push(event);
    Some(())
}

fn share_pool(d: &mut Drafter, there: There) -> Option<()> {
    let pool = d.name("pool");
    let name = d.name("lent");
    let stream = d.stream();
    d.step(format!(
        "pool: {{name: {pool}, max_size: 32MiB, shareable: true}}"
    ));
    let theirs = share(d, &pool, there, "");
    let fields = format!("name: {name}, size: {}, pool: {pool}", d.size);
    d.step(DraftWork::new("alloc", fields).on(&stream));
    memory::launch_on(d, "fill", &name, &stream);
    d.step(format!("sync: {stream}"));
    let import = share(d, &name, there, &format!(", pool: {theirs}"));
    d.visit(there, |d| {
        add_to(d, &import);
        d.step(format!("free: {import}"));
    });
    d.check(&DraftBuffer::new(name, Device, true));
    Some(())
}

fn share_physical(d: &mut Drafter, there: There) -> Option<()> {
    let memory = d.name("physical");
    d.step(format!(
        "create: {{name: {memory}, size: granularity, shareable: true}}"
    ));
    let name = map_whole(d, &memory);
    let stream = d.stream();
    memory::launch_on(d, "fill", &name, &stream);
    d.step(format!("sync: {stream}"));
    let import = share(d, &memory, there, "");
    d.visit(there, |d| {
        let mapped = map_whole(d, &import);
        add_to(d, &mapped);
    });
    d.check(&DraftBuffer::new(name, Device, false));
    Some(())
}

/// Maps physical memory, and gives a view of as many bytes as every buffer has.
fn map_whole(d: &mut Drafter, memory: &str) -> String {
    let range = d.name("range");
    d.step(format!("reserve: {{name: {range}, size: granularity}}"));
    d.step(format!("map: {{buffer: {range}, to: {memory}}}"));
    d.step(format!("access: {{buffer: {range}, mode: read_write}}"));
    d.view(&range, "0", d.size)
}

fn add_to(d: &mut Drafter, buffer: &str) {
    let stream = d.stream();
    memory::launch_on(d, "add", buffer, &stream);
    d.step(format!("sync: {stream}"));
}
