//! Threads for work that splits. Their stacks are deep, since decoding and planning recurse.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Compiling an expression of the greatest length recurses thousands of frames deep.
pub fn deep_stack(name: &str) -> thread::Builder {
    thread::Builder::new()
        .name(name.into())
        .stack_size(64 << 20)
}

/// Calls `work(0)` on this thread and `work(1..count)` on as many others as the system grants.
pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    thread::scope(|scope| {
        let spawn = |index| {
            deep_stack("planner")
                .spawn_scoped(scope, move || work(index))
                .ok()
        };
        let others: Vec<_> = (1..count).filter_map(spawn).collect();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        std::iter::once(work(0)).chain(joined).collect()
    })
}

/// Maps items, in order, on up to `most` threads with deep stacks. Each thread makes its own
/// `mapper`.
pub fn map<I: Sync, T: Send, F: FnMut(&I) -> T>(
    items: &[I],
    most: usize,
    mapper: impl Fn() -> F + Sync,
) -> Vec<T> {
    if items.is_empty() {
        return vec![];
    }
    let next = AtomicUsize::new(0);
    let map_share = |_| {
        let mut map = mapper();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .map_while(|index| Some((index, map(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let run = || in_parallel(cores().min(most).min(items.len()), map_share);
    // The caller's own stack may be shallow, so it does the work only if no thread can be started.
    let shares = thread::scope(
        |scope| match deep_stack("planner").spawn_scoped(scope, run) {
            Ok(first) => first.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => run(),
        },
    );
    let mut mapped: Vec<_> = shares.into_iter().flatten().collect();
    mapped.sort_by_key(|(index, _)| *index);
    mapped.into_iter().map(|(_, result)| result).collect()
}
