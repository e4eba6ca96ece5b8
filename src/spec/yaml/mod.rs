//! Reads YAML text into a tree whose nodes know their place and their spelling.
//!
//! Nothing else uses `serde_yaml`. It reports no locations, but when it is asked for a string it
//! returns a slice of the input, and the address of that slice is a location. To ask for a string,
//! one must know that a scalar is next. So the text is read twice: `shape` learns the kind of each
//! node and checks the limits, and `tree` then reads the scalars.

mod masks;
mod node;
mod shape;
mod syntax;
mod tree;
mod unclosed;

use serde::de::DeserializeOwned;

pub use self::node::{YamlEntry, YamlKind, YamlMistake, YamlNode};
use super::Diagnostic;

/// The tree, and the mistakes that did not stop the reading, such as duplicate keys.
pub fn parse(text: &str) -> Result<(YamlNode<'_>, Vec<YamlMistake<'_>>), Box<Diagnostic>> {
    let masked = masks::Masked::new(text);
    let explain = |error: serde_yaml::Error| Box::new(syntax::explain(&masked, &error));
    let shapes = shape::read(&masked.text).map_err(explain)?;
    tree::read(&masked, shapes).map_err(explain)
}

/// Decodes a plain type with serde, within the same limits as a spec.
pub fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let shapes = shape::read(text).map_err(|error| syntax::describe(text, &error))?;
    if shapes.contains(&shape::NodeShape::Tagged) {
        return Err("YAML reads a leading `!` as a tag; put the text in quotes".into());
    }
    serde_yaml::from_str(text).map_err(|error| error.to_string())
}
