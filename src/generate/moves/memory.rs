//! Moves that create and free things, and that use registered, virtual and managed memory.

use super::work::{self, DraftWork};
use crate::generate::draft::Policy;
use crate::generate::drafter::{Drafter, is_any};
use crate::spec::words::MemoryKind::{Array, Device, Managed, Pageable, Pinned, Pitched};

pub fn create(d: &mut Drafter) -> Option<()> {
    match d.dice.u8(..8) {
        // More streams than hardware queues could leave work stuck behind a hold.
        0 if d.here.streams.len() < 3 => d.add_stream(),
        0 | 1 => d.add_event(),
        _ => {
            let kind = d.pick(&[
                Device, Pinned, Pageable, Pitched, Pitched, Array, Array, Managed,
            ]);
            (kind != Managed || d.has_managed).then(|| d.alloc(kind))?;
        }
    }
    Some(())
}

pub fn dispose(d: &mut Drafter) -> Option<()> {
    if d.dice.bool() {
        // A green context has no per-thread stream to fall back on.
        let kept = usize::from(d.is_green());
        let name = d.pick_any(&[d.here.streams.get(kept..)?, &d.here.events].concat())?;
        d.here.streams.retain(|stream| *stream != name);
        d.here.events.retain(|event| *event != name);
        d.step(format!("destroy: {name}"));
        return Some(());
    }
    let freed = d.buffer(is_any)?;
    let elsewhere = d.elsewhere.iter_mut().map(|context| &mut context.buffers);
    for buffers in elsewhere.chain([&mut d.here.buffers]) {
        buffers.retain(|buffer| buffer.name != freed.name);
    }
    let stream = (freed.is_pooled && d.dice.bool()).then(|| d.stream());
    // Driver 580 goes on counting this memory as used, so later moves take a new pool.
    if freed.is_pooled && stream.is_none() {
        d.here.pools.clear();
    }
    let free = DraftWork::new("free", format!("buffer: {}", freed.name));
    work::issue(d, Policy::MustSucceed, &free, stream.as_deref());
    Some(())
}

/// Queues a built-in kernel with a random value.
pub fn launch_on(d: &mut Drafter, kernel: &str, buffer: &str, stream: &str) {
    let work = DraftWork::launch(kernel, buffer, d.dice.u32(..));
    d.step(work.on(stream));
}

pub fn while_registered(d: &mut Drafter) -> Option<()> {
    let name = d.buffer(|buffer| buffer.kind == Pageable)?.name;
    let stream = d.stream();
    d.step(format!("register: {name}"));
    d.ask("pointer", &name, "kind", "device");
    launch_on(d, "add", &name, &stream);
    d.step(format!("sync: {stream}"));
    d.step(format!("unregister: {name}"));
    Some(())
}

pub fn virtual_memory(d: &mut Drafter) -> Option<()> {
    let range = d.name("range");
    let memory = d.name("physical");
    let from = d.part(is_any, false)?;
    let to = d.part(is_any, false)?;
    let stream = d.stream();
    d.step(format!("reserve: {{name: {range}, size: granularity}}"));
    d.step(format!("create: {{name: {memory}, size: granularity}}"));
    d.step(format!("map: {{buffer: {range}, to: {memory}}}"));
    d.step(format!("access: {{buffer: {range}, mode: read_write}}"));
    let mapped = d.view(&range, "0", d.size);
    for (from, to) in [(&from, &mapped), (&mapped, &to)] {
        let copy = DraftWork::new("copy", format!("from: {from}, to: {to}"));
        work::issue(d, Policy::MustSucceed, &copy, Some(&stream));
        d.step(format!("sync: {stream}"));
    }
    d.step(format!("unmap: {range}"));
    Some(())
}

pub fn managed_move(d: &mut Drafter) -> Option<()> {
    let name = d.buffer(|buffer| buffer.kind == Managed)?.name;
    let stream = d.stream();
    let entry = format!("buffer: {name}, to: {}", d.pick(&["host", "device"]));
    match d.dice.u8(..if d.is_cuda_13 { 7 } else { 4 }) {
        0 | 1 => {
            d.step(DraftWork::new("prefetch", entry).on(&stream));
            d.step(format!("sync: {stream}"));
            d.ask("range", &name, "last_prefetch", "none");
        }
        2 => {
            d.step(format!("advise: {{{entry}, set: preferred_location}}"));
            d.ask("range", &name, "preferred_location", "none");
        }
        3 => d.step(DraftWork::new("attach", format!("buffer: {name}, to: global")).on(&stream)),
        4 => {
            let batch = DraftWork::new("prefetch_batch", format!("prefetches: [{{{entry}}}]"));
            d.attempt(batch.on(&stream));
        }
        choice => {
            // Driver 580 may run a discard out of its stream's order. So each has a prefetch,
            // and nothing else is in flight around it.
            let discard = if choice == 5 {
                DraftWork::new("discard", entry)
            } else {
                DraftWork::new("discard_batch", format!("discards: [{{{entry}}}]"))
            };
            d.step("sync: device");
            d.attempt(discard.on(&stream));
            d.step(format!("sync: {stream}"));
            launch_on(d, "fill", &name, &stream);
        }
    }
    Some(())
}
