//! Reads YAML text into a [`Spec`].
//!
//! `yaml` makes a tree of nodes that know their place. `decode` turns nodes into the structs of
//! `document` and `steps`, whose definitions also give the JSON Schema and the reference page.
//! `parse` puts these together, and gives each mistake to its case or to the whole file. `validate`
//! checks the fields against each other, and `lint` finds the conditions that can never hold.

mod attributes;
pub mod case;
mod containers;
mod cuda_words;
mod decode;
mod diagnostic;
mod document;
mod error_code;
mod error_field;
pub mod expression;
pub mod file;
mod form;
mod grid;
mod kernel;
pub mod limits;
mod lint;
mod literal;
mod lookalike;
pub mod matrix;
pub mod names;
mod parse;
mod record;
#[cfg(test)]
mod reference;
pub mod scalars;
mod schema;
mod source;
pub mod steps;
pub mod token;
pub mod units;
mod validate;
pub mod values;
pub mod words;
mod yaml;

pub use attributes::Attribute;
pub use containers::{Named, Several};
pub use diagnostic::{Diagnostic, nearest, quote};
pub use error_code::ErrorCode;
pub use file::read_yaml;
pub use kernel::Kernel;
pub use literal::{Literal, parse_size};
pub use parse::{Parsed, Spec, parse};
pub use schema::schema_with;
pub use source::{Source, Span};
