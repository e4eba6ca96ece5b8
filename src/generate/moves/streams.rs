//! Moves that queue work, and that order streams.

use super::work::{self, DraftWork};
use crate::generate::draft::Policy;
use crate::generate::drafter::{Drafter, is_any, is_reachable};

pub fn submit(d: &mut Drafter) -> Option<()> {
    let work = if d.one_in(12) {
        work::callback(d)?
    } else {
        work::work(d, is_any)?
    };
    let stream = work::optional_stream(d);
    work::issue(d, Policy::MustSucceed, &work, stream.as_deref());
    Some(())
}

pub fn host_write(d: &mut Drafter) -> Option<()> {
    let fields = work::callback(d)?.fields;
    d.step(DraftWork::new("write", fields).alone());
    Some(())
}

pub fn order(d: &mut Drafter) -> Option<()> {
    let stream = d.stream();
    let event = d.pick_any(&d.here.events.clone())?;
    match d.dice.u8(..8) {
        0..3 => d.step(format!("record: {{event: {event}, stream: {stream}}}")),
        3..6 => d.step(format!("wait: {{event: {event}, stream: {stream}}}")),
        6 => {
            d.step(format!("sync: {event}"));
            d.step(format!("expect: {{event: {event}, is: done}}"));
        }
        _ => {
            d.step(format!("sync: {stream}"));
            d.step(format!("expect: {{stream: {stream}, is: idle}}"));
        }
    }
    Some(())
}

pub fn held_work(d: &mut Drafter) -> Option<()> {
    let stream = d.stream();
    let work = work::work(d, is_reachable)?;
    d.step(format!("hold: {stream}"));
    d.step(work.on(&stream));
    d.step(format!("expect: {{stream: {stream}, is: busy}}"));
    host_write(d);
    d.step(format!("release: {stream}"));
    Some(())
}

pub fn wait_for_value(d: &mut Drafter) -> Option<()> {
    let flag = d.name("flag");
    let waiter = d.stream();
    let writer = d.stream();
    let work = work::work(d, is_reachable)?;
    let is_from_host = d.dice.bool();
    let fields = format!("buffer: {flag}, value: 1");
    d.step(format!(
        "alloc: {{name: {flag}, kind: pinned, size: 4, fill: 0}}"
    ));
    // A write queued after the wait could share its hardware queue, and never run.
    if !is_from_host {
        d.step(DraftWork::new("write_value", &fields).on(&writer));
    }
    d.step(DraftWork::new("wait_value", fields).on(&waiter));
    d.step(work.on(&waiter));
    if is_from_host {
        d.step(format!("write: {{buffer: {flag}, data: {{u32: 1}}}}"));
    }
    Some(())
}

pub fn batch(d: &mut Drafter) -> Option<()> {
    let pairs = [
        work::pair(d, is_reachable, true)?,
        work::pair(d, is_reachable, true)?,
    ];
    let copies = pairs.map(|(from, to)| format!("{{from: {from}, to: {to}}}"));
    let batch = DraftWork::new("copy_batch", format!("copies: [{}]", copies.join(", ")));
    let stream = d.stream();
    work::issue(d, Policy::MayFail, &batch, Some(&stream));
    Some(())
}
