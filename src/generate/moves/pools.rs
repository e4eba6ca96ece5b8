//! Moves that use memory pools, in the ordinary way and when they are nearly full.

use super::memory;
use crate::generate::drafter::{DraftBuffer, Drafter};
use crate::spec::units::MIB;
use crate::spec::words::MemoryKind::{Device, Pinned};

const REUSE_POLICIES: [&str; 3] = [
    "reuse_follow_event_dependencies",
    "reuse_allow_opportunistic",
    "reuse_allow_internal_dependencies",
];

pub fn pool_move(d: &mut Drafter) -> Option<()> {
    if d.here.pools.is_empty() {
        let name = d.name("pool");
        let kind = d.pick(&[Device, Device, Pinned]);
        d.step(format!(
            "pool: {{name: {name}, kind: {kind}, max_size: 32MiB}}"
        ));
        d.here.pools.push((name, kind));
    }
    let (pool, kind) = d.pick(&d.here.pools.clone());
    match d.dice.u8(..8) {
        0 => d.step(format!(
            "configure: {{pool: {pool}, release_threshold: unlimited}}"
        )),
        1 => d.step(format!("trim: {pool}")),
        2 => {
            d.step("sync: device");
            d.ask("pool", &pool, "used", "0");
        }
        choice => {
            let name = d.name("pooled");
            let stream = d.stream();
            let (pool, kind) = if choice == 3 {
                ("default_pool", Device)
            } else {
                (&*pool, kind)
            };
            let fields = format!("name: {name}, size: {}, pool: {pool}", d.size);
            d.step(format!("alloc: {{{fields}, stream: {stream}}}"));
            memory::launch_on(d, "fill", &name, &stream);
            d.adopt(DraftBuffer::new(name, kind, true));
        }
    }
    Some(())
}

/// Fills and empties a pool of its own, with requests near its cap.
pub fn pool_pressure(d: &mut Drafter) -> Option<()> {
    let pool = d.name("pool");
    let kind = d.pick(&[Device, Device, Device, Pinned]);
    let cap = MIB * d.pick(&[2, 32, 32, 33, 64]);
    d.step(format!(
        "pool: {{name: {pool}, kind: {kind}, max_size: {cap}}}"
    ));
    let [third, half, nearly] = [cap / 3, cap / 2, cap - 100];
    let sizes = [0, 1, MIB, third, half, half, nearly, cap, cap + 1, 4 * cap];
    // Each block, and the stream that it was allocated on.
    let mut blocks: Vec<(String, String)> = vec![];
    for _ in 0..d.dice.u8(4..12) {
        let stream = d.stream();
        let size = d.pick(&sizes);
        match d.dice.u8(..12) {
            0..4 => {
                let name = d.name("block");
                let fields = format!("name: {name}, size: {size}, pool: {pool}");
                d.attempt(format!("alloc: {{{fields}, stream: {stream}}}"));
                blocks.push((name, stream));
            }
            4..7 if !blocks.is_empty() => {
                let index = d.dice.u64(..blocks.len() as u64) as usize;
                let (name, stream) = blocks.remove(index);
                if d.dice.bool() {
                    d.step(format!("delay: {{for: 200us, stream: {stream}}}"));
                }
                d.attempt(format!("free: {{buffer: {name}, stream: {stream}}}"));
            }
            7 => d.attempt(format!("trim: {{pool: {pool}, keep: {size}}}")),
            8 | 9 => configure_pool(d, &pool, size),
            _ => ask_pool_counter(d, &pool),
        }
    }
    ask_pool_counter(d, &pool);
    d.ask_last_error();
    Some(())
}

fn configure_pool(d: &mut Drafter, pool: &str, size: u64) {
    let (attribute, value) = match d.dice.u8(..3) {
        0 => (d.pick(&REUSE_POLICIES), 0),
        1 => ("release_threshold", size),
        _ => (d.pick(&["used_high", "reserved_high"]), d.pick(&[0, 0, 1])),
    };
    d.attempt(format!("configure: {{pool: {pool}, {attribute}: {value}}}"));
    d.ask("pool", pool, attribute, "0");
}

fn ask_pool_counter(d: &mut Drafter, pool: &str) {
    if !d.one_in(4) {
        d.step("sync: device");
    }
    let counter = d.pick(&["used", "used", "used_high", "reserved", "reserved_high"]);
    d.ask("pool", pool, counter, "0");
}
