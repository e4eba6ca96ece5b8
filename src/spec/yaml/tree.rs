//! The second reading: each node's text and place.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::masks::Masked;
use super::node::{YamlEntry, YamlKind, YamlMistake, YamlNode};
use super::shape::NodeShape;
use crate::spec::Span;

pub fn read<'a>(
    masked: &Masked<'a>,
    shapes: Vec<NodeShape>,
) -> Result<(YamlNode<'a>, Vec<YamlMistake<'a>>), serde_yaml::Error> {
    let mut builder = TreeBuilder {
        masked,
        shapes: shapes.into_iter(),
        last: Span::default(),
        mistakes: vec![],
    };
    let root = builder.deserialize(serde_yaml::Deserializer::from_str(&masked.text))?;
    Ok((root, builder.mistakes))
}

struct TreeBuilder<'m, 'a> {
    masked: &'m Masked<'a>,
    shapes: std::vec::IntoIter<NodeShape>,
    /// The scalar before this node, which places a node that has no text of its own to lend.
    last: Span,
    mistakes: Vec<YamlMistake<'a>>,
}

impl<'a> TreeBuilder<'_, 'a> {
    /// The word after the last scalar and its punctuation, or that scalar itself if its line ends
    /// there.
    fn next_word(&self) -> Span {
        const FARTHEST: usize = 200;
        let start = self.last.end as usize;
        let rest = self.masked.original[start..].bytes().take(FARTHEST);
        let skipped = rest.clone().take_while(|it| b" \t:,".contains(it)).count();
        let is_in_word = |byte: &u8| !byte.is_ascii_whitespace() && byte.is_ascii();
        match rest.skip(skipped).take_while(is_in_word).count() {
            0 => self.last,
            length => Span::new(start + skipped..start + skipped + length),
        }
    }

    /// Drops repeated keys, and lets the map's own keys win over merged ones, and earlier merged
    /// ones over later.
    fn merged(&mut self, written: Vec<YamlEntry<'a>>) -> Vec<YamlEntry<'a>> {
        let mut seen = HashMap::new();
        let mut entries = vec![];
        let mut merged = vec![];
        for entry in written {
            match seen.entry(entry.key.clone()) {
                _ if entry.key == "<<" => self.gather(entry.value, &mut merged),
                Slot::Occupied(first) => self.mistakes.push(YamlMistake::DuplicateKey {
                    key: entry.key,
                    span: entry.span,
                    first: *first.get(),
                }),
                Slot::Vacant(slot) => {
                    slot.insert(entry.span);
                    entries.push(entry);
                }
            }
        }
        // Merged keys come first, so that the map's own vars may use them.
        merged.retain(|entry| seen.insert(entry.key.clone(), entry.span).is_none());
        merged.extend(entries);
        merged
    }

    fn gather(&mut self, node: YamlNode<'a>, merged: &mut Vec<YamlEntry<'a>>) {
        match node.kind {
            YamlKind::Map(entries) => merged.extend(entries),
            YamlKind::List(maps) => maps.into_iter().for_each(|map| self.gather(map, merged)),
            _ => self.mistakes.push(YamlMistake::BadMerge(node.span)),
        }
    }
}

impl<'de, 'a> DeserializeSeed<'de> for &mut TreeBuilder<'_, 'a> {
    type Value = YamlNode<'a>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<YamlNode<'a>, D::Error> {
        let first_mistake = self.mistakes.len();
        let node = match self.shapes.next() {
            Some(NodeShape::Scalar) => deserializer.deserialize_str(NodeVisitor(self, 0)),
            Some(NodeShape::List(length)) => {
                deserializer.deserialize_seq(NodeVisitor(self, length))
            }
            Some(NodeShape::Map(length)) => deserializer.deserialize_map(NodeVisitor(self, length)),
            Some(NodeShape::Tagged) => IgnoredAny::deserialize(deserializer).map(|_| {
                self.mistakes.push(YamlMistake::Tag(self.next_word()));
                YamlNode::new(self.next_word(), YamlKind::Null)
            }),
            Some(NodeShape::Null) | None => IgnoredAny::deserialize(deserializer)
                .map(|_| YamlNode::new(self.last, YamlKind::Null)),
        }?;
        Ok(YamlNode {
            mistakes: first_mistake..self.mistakes.len(),
            ..node
        })
    }
}

/// Reads one node, which has this many items or entries.
struct NodeVisitor<'b, 'm, 'a>(&'b mut TreeBuilder<'m, 'a>, usize);

impl<'de, 'a> Visitor<'de> for NodeVisitor<'_, '_, 'a> {
    type Value = YamlNode<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("plain YAML")
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<YamlNode<'a>, E> {
        let masked = self.0.masked;
        let [own, whole] = [text, &masked.text].map(|it| it.as_ptr().addr());
        let start = own.wrapping_sub(whole);
        let Some(original) = masked.original.get(start..start.wrapping_add(text.len())) else {
            return self.visit_str(text);
        };
        let span = Span::new(start..start + text.len());
        self.0.last = span;
        Ok(YamlNode::new(span, YamlKind::Scalar(original.into())))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<YamlNode<'a>, E> {
        let kind = YamlKind::Scalar(self.0.masked.restore(text).into());
        Ok(YamlNode::new(self.0.next_word(), kind))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<YamlNode<'a>, A::Error> {
        let Self(builder, length) = self;
        let mut items = Vec::with_capacity(length);
        for _ in 0..length {
            items.extend(list.next_element_seed(&mut *builder)?);
        }
        let span = items.first().map(|first| first.span);
        let span = span.unwrap_or_else(|| builder.next_word());
        Ok(YamlNode::new(span, YamlKind::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<YamlNode<'a>, A::Error> {
        let Self(builder, length) = self;
        let mut entries = Vec::with_capacity(length);
        for _ in 0..length {
            let Some(key) = map.next_key_seed(&mut *builder)? else {
                break;
            };
            let (span, value) = (key.span, map.next_value_seed(&mut *builder)?);
            match key.kind {
                YamlKind::Scalar(key) => entries.push(YamlEntry { key, span, value }),
                _ => {
                    let mistake = YamlMistake::ComplexKey(span, key.describe());
                    builder.mistakes.push(mistake);
                }
            }
        }
        let span = entries.first().map(|first| first.span);
        let span = span.unwrap_or_else(|| builder.next_word());
        Ok(YamlNode::new(span, YamlKind::Map(builder.merged(entries))))
    }
}
