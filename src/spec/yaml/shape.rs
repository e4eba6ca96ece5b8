//! The first reading: what kind each node is, within the limits.

use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::syntax::{self, TOO_DEEP, TOO_MANY_NODES, TOO_MUCH_TEXT};
use crate::spec::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum NodeShape {
    Null,
    Scalar,
    Tagged,
    List(usize),
    Map(usize),
}

/// Every node's shape, in the order of the text, aliases expanded.
pub fn read(text: &str) -> Result<Vec<NodeShape>, serde_yaml::Error> {
    // The parser takes time quadratic in the nesting of brackets, before anything here can stop it.
    // So where very many are open, the text is first read only that far. They may be no nesting at
    // all, but part of a regex, a comment or a kernel.
    let mut suspicious = 16 * limits::DEPTH;
    let mut open = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        if open == suspicious {
            suspicious *= 2;
            match read_whole(&text[..at]) {
                Err(error) if syntax::holds_for_the_whole_text(&error) => return Err(error),
                _ => {}
            }
        }
    }
    read_whole(text)
}

fn read_whole(text: &str) -> Result<Vec<NodeShape>, serde_yaml::Error> {
    let mut found = ShapesSoFar::default();
    ShapeReader {
        found: &mut found,
        depth: 0,
    }
    .deserialize(serde_yaml::Deserializer::from_str(text))?;
    Ok(found.shapes)
}

#[derive(Default)]
struct ShapesSoFar {
    shapes: Vec<NodeShape>,
    text_bytes: usize,
}

struct ShapeReader<'f> {
    found: &'f mut ShapesSoFar,
    depth: usize,
}

impl ShapeReader<'_> {
    fn push<E: de::Error>(&mut self, shape: NodeShape) -> Result<(), E> {
        self.found.shapes.push(shape);
        if self.found.shapes.len() > limits::NODES {
            Err(E::custom(TOO_MANY_NODES))
        } else if self.found.text_bytes > limits::TEXT_BYTES {
            Err(E::custom(TOO_MUCH_TEXT))
        } else if self.depth >= limits::DEPTH
            && matches!(shape, NodeShape::List(_) | NodeShape::Map(_))
        {
            Err(E::custom(TOO_DEEP))
        } else {
            Ok(())
        }
    }

    fn child(&mut self) -> ShapeReader<'_> {
        ShapeReader {
            found: self.found,
            depth: self.depth + 1,
        }
    }
}

impl<'de> DeserializeSeed<'de> for ShapeReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),+) => {$(
        fn $method<E: de::Error>(mut self, _: $type) -> Result<(), E> {
            self.push(NodeShape::Scalar)
        }
    )+};
}

impl<'de> Visitor<'de> for ShapeReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("plain YAML")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64);
    scalars!(visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<(), E> {
        self.found.text_bytes += text.len();
        self.push(NodeShape::Scalar)
    }

    fn visit_unit<E: de::Error>(mut self) -> Result<(), E> {
        self.push(NodeShape::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        let at = self.found.shapes.len();
        let mut length = 0;
        self.push(NodeShape::List(0))?;
        while list.next_element_seed(self.child())?.is_some() {
            length += 1;
        }
        self.found.shapes[at] = NodeShape::List(length);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let at = self.found.shapes.len();
        let mut length = 0;
        self.push(NodeShape::Map(0))?;
        while map.next_key_seed(self.child())?.is_some() {
            map.next_value_seed(self.child())?;
            length += 1;
        }
        self.found.shapes[at] = NodeShape::Map(length);
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(mut self, tagged: A) -> Result<(), A::Error> {
        IgnoredAny.visit_enum(tagged)?;
        self.push(NodeShape::Tagged)
    }
}
