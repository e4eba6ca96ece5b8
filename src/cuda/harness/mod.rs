//! What goes on around a case's steps: fills, reads, holds and load.
//!
//! None of it orders the case's own work. It uses only the driver API, which leaves the runtime's
//! last error alone, and non-blocking streams of its own. It needs few functions, and does without
//! the others where the driver lacks them.

mod anchors;
mod contents;
mod context;
mod contexts;
mod holds;
mod load;
mod round_trip;
mod staging;
mod storage;

pub use anchors::Anchors;
pub use contents::{Reference, write_host};
pub use context::Harness;
pub use contexts::OpenContext;
pub use holds::{HOLD_GAVE_UP, HoldTest, Holds};
pub use load::Load;
pub use storage::Storage;
