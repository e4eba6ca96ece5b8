//! YAML text to [`Spec`]: decoding, locations, diagnostics and the JSON Schema.

mod attributes;
mod diagnostic;
mod error_code;
mod error_names;
mod source;
pub mod units;
pub mod words;

pub use attributes::ATTRIBUTES;
pub use diagnostic::{Diagnostic, nearest};
pub use error_code::ErrorCode;
pub use source::{Source, Span};

/// The JSON Schema of a spec file, as `cuspec schema` prints it.
pub fn schema() -> String {
    todo!()
}
