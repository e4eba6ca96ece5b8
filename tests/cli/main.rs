//! The command line, from outside.

#[path = "../common/mod.rs"]
pub mod common;

mod examples;
mod runs;
mod signals;
mod usage;
