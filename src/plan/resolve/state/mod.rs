//! What resolving remembers of the steps so far. Each type here keeps one topic's state private.

mod captures;
mod contexts;
mod current;
mod graphs;
mod holds;
mod lifetimes;
mod memory;
mod namespace;
mod progress;

pub use captures::CaptureTable;
pub use contexts::{ContextOwned, ContextRef, ContextTable};
pub use current::StepSettings;
pub(super) use current::given;
pub use graphs::{GraphTable, NodeIds, find_nodes};
pub use holds::OpenHolds;
pub use lifetimes::{Container, Life, Lifetimes};
pub use memory::{MemoryTable, plain_buffer};
pub use namespace::{Namespace, NewName, Referent, built_ins};
pub use progress::{Progress, Undecoded, Variant};

/// Adds an item to a list whose indices are ids, and gives its index.
pub fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// The index of the first item that is the same as this one, which is added if there is none.
pub fn intern<T>(list: &mut Vec<T>, item: T, is_same: fn(&T, &T) -> bool) -> usize {
    let found = list.iter().position(|known| is_same(known, &item));
    found.unwrap_or_else(|| push(list, item))
}
