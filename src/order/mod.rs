//! The happens-before core: a race detector for CUDA's streams, events and host threads.
//!
//! *Work* is anything that is put on a stream. *Happens-before* is the least partial order that
//! holds what CUDA promises: the order of each stream, the legacy stream's barrier, a record
//! before a wait for it, a thread's past before the work that it issues, and work before a thread's
//! wait for it. Two accesses *conflict* if they share a byte and one writes it. They *race* if
//! they conflict and neither happens before the other. So does a use of memory that is not ordered
//! between its allocation and its free.
//!
//! The [`Detector`] takes calls in the order in which they were made, and keeps a vector clock
//! for each piece of work. Every race that it reports is a race in that run. It does not report:
//!
//! - A race with an access that a later one has replaced. It reports the race with that later one.
//! - A race that needs two threads' calls to reach one stream or event in another order.
//!
//! Streams, events and allocations are numbers of the user's choice, and exist from their first
//! use. An access carries a *site* of the user's type, which comes back in the race. Memory stays
//! flat as long as the user forgets the events and allocations that are gone.
//!
//! | file | job |
//! |---|---|
//! | `clock` | Vector clocks, and those of the host threads |
//! | `streams` | What new work on a stream follows, and what a sync waits for |
//! | `copies` | What the host waits for in a copy or a memset |
//! | `access`, `history`, `allocation` | Accesses, those that are kept for each byte, and lifetimes |
//! | `detector` | All of these together, for a user that decides when work starts |
//! | `trace` | A method for each kind of call, for a user whose work starts when it is queued |
//!
//! This folder uses nothing else in the crate.

mod access;
mod allocation;
mod clock;
mod copies;
mod detector;
mod history;
mod ranges;
mod streams;
#[cfg(test)]
mod tests;
pub mod trace;

#[cfg_attr(
    not(has_watch),
    allow(unused_imports, reason = "only `watch` names it")
)]
pub use access::Reporting;
pub use access::{Access, AccessKind, RaceKind, Rows};
pub use clock::{Clocks, Epoch, Stamp, Thread};
pub use copies::{CallForm, CopyOrder, HostWait, Residence, SourceRead};
pub use detector::{Detector, Mark};
pub use ranges::RangeMap;
pub use streams::{Context, Queued, Slot, Stream, StreamName, Streams, SyncScope};
