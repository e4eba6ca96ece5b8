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
pub use contexts::{ContextRef, ContextTable, Resource};
pub use current::CurrentStep;
pub(super) use current::given;
pub use graphs::{GraphTable, NodeIds, find_nodes};
pub use holds::OpenHolds;
pub use lifetimes::{Container, Life, Lifetimes};
pub use memory::{Ledger, plain_buffer};
pub use namespace::{Namespace, NewName, Referent, built_ins, register};
pub use progress::{Damage, Variant, Walk};
