//! The random moves that a draft is made of, a file a topic.
//!
//! A move writes one group of lines with `d`, the [`Drafter`]. One that finds nothing to work on
//! returns `None`.

mod boundaries;
mod captures;
mod edits;
mod graphs;
mod memory;
mod pools;
mod sharing;
mod streams;
mod updates;
mod work;

use fastrand::Rng;

use super::contexts::Neighbour;
use super::draft::Draft;
use super::drafter::{Drafter, is_any};
use crate::spec::words::MemoryKind::{Device, Managed, Pageable, Pinned};

/// Makes some buffers and streams, random moves among them, and a check of each buffer. It uses
/// one or two of `neighbours`, if there are any.
pub fn draft(dice: &mut Rng, neighbours: &[Neighbour]) -> Draft {
    let ptds = if dice.bool() { "on" } else { "off" };
    let has_threads = dice.u8(..3) == 0;
    let mut d = Drafter::new(dice);
    for kind in [Device, Device, Pinned, Pageable] {
        d.group(|d| d.alloc(kind));
    }
    if d.has_managed {
        d.group(|d| d.alloc(Managed));
    }
    d.group(Drafter::add_stream);
    d.group(Drafter::add_stream);
    d.group(Drafter::add_event);
    let mut chosen: Vec<Neighbour> = d.pick_any(neighbours).into_iter().collect();
    if !chosen.is_empty() && d.one_in(4) {
        chosen.push(d.pick(neighbours));
        chosen.dedup();
    }
    for &kind in &chosen {
        sharing::add_neighbour(&mut d, kind);
    }
    let contexts: Vec<_> = chosen.iter().copied().map(Some).chain([None]).collect();
    // A green context may be current on only one thread at a time.
    let has_threads = has_threads && !chosen.contains(&Neighbour::Green);
    // A GPU takes long to switch between contexts.
    let most_moves = if chosen.is_empty() { 30 } else { 20 };
    for _ in 0..d.dice.u8(10..most_moves) {
        let thread = d.pick(&[None, Some("left"), Some("right")]);
        d.thread = thread.filter(|_| has_threads);
        if chosen.is_empty() {
            d.group(any_move);
        } else {
            let context = d.pick(&contexts);
            d.visit(context, |d| d.group(sharing::move_among_contexts));
        }
    }
    d.thread = None;
    for &kind in &chosen {
        sharing::end_neighbour(&mut d, kind);
    }
    for buffer in d.here.buffers.clone() {
        d.group(|d| d.check(&buffer));
    }

    let api = if d.is_driver { "driver" } else { "runtime" };
    let cuda = if d.is_cuda_13 { 13 } else { 12 };
    let mut keys = format!("matrix: {{api: [{api}], cuda: [{cuda}], ptds: [{ptds}]}}\n");
    if d.has_managed {
        keys += "requires: attr.concurrent_managed_access\n";
    }
    Draft {
        keys,
        groups: d.groups,
        unmodelled: Default::default(),
    }
}

fn any_move(d: &mut Drafter) {
    _ = match d.dice.u8(..127) {
        0..32 => streams::submit(d),
        32..36 => streams::host_write(d),
        36..42 => d.buffer(is_any).map(|buffer| d.check(&buffer)),
        42..52 => streams::order(d),
        52..58 => memory::create(d),
        58..62 => memory::dispose(d),
        62..66 => streams::held_work(d),
        66..68 => streams::wait_for_value(d),
        68..70 => streams::batch(d),
        70..72 => memory::while_registered(d),
        72..78 => pools::pool_move(d),
        78..79 => memory::virtual_memory(d),
        79..90 => boundaries::boundary_move(d),
        90..95 => captures::misuse_capture(d),
        95..100 => updates::update_move(d),
        100..103 => pools::pool_pressure(d),
        103..105 => edits::edit_move(d),
        105 => edits::captured_conditional(d),
        _ if d.has_managed && d.dice.bool() => memory::managed_move(d),
        _ => graphs::graph_move(d),
    };
}
