//! Everything that differs from one operating system or processor to another.
//!
//! `linux/` and `windows/` have the same files with the same public items, and those in `linux/`
//! carry the documentation. The files beside this one serve both.

pub mod cache;
mod launch;
#[cfg(unix)]
mod linux;
pub mod output;
pub mod paths;
pub mod shared;
pub mod shell;
pub mod signals;
pub mod threads;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(has_watch)]
pub use linux::foreground;
pub use system::{descriptors, files, host, library, process};
#[cfg(windows)]
use windows as system;
