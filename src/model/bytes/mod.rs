//! The contents of memory, held as patterns so that size costs nothing, and the bytes that work
//! uses.

mod compare;
mod footprint;
mod pattern;
mod tree;

pub use compare::compare;
pub use footprint::{Area, footprint, migrations, range_of, region_of, transfers};
pub use pattern::Unknown;
pub use tree::Bytes;
