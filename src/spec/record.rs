//! Maps with known keys, and the macros that give each one definition for decoding, the schema and
//! the reference.

use super::decode::{Decode, Decoder};
use super::form::{Field, Form};
use super::yaml::{YamlEntry, YamlKind, YamlNode};
use super::{cuda_words, nearest};

/// Hands out a map's fields, then reports the keys that nothing asked for and the fields that were
/// missing.
pub struct Fields<'n, 'a> {
    node: &'n YamlNode<'a>,
    /// The field that a lone scalar stands for.
    shorthand: Option<&'static str>,
    known: Vec<&'static str>,
    missing: Vec<&'static str>,
}

impl<'n, 'a> Fields<'n, 'a> {
    pub fn new(
        node: &'n YamlNode<'a>,
        shorthand: Option<&'static str>,
        decoder: &mut Decoder,
    ) -> Option<Self> {
        match node.kind {
            YamlKind::Map(_) | YamlKind::Null => {}
            YamlKind::Scalar(_) if shorthand.is_some() => {}
            _ => return decoder.expected("a map such as `{key: value}`", node),
        }
        Some(Self {
            node,
            shorthand,
            known: vec![],
            missing: vec![],
        })
    }

    pub fn node(&mut self, key: &'static str) -> Option<&'n YamlNode<'a>> {
        self.known.push(key);
        if self.node.scalar().is_some() && self.shorthand == Some(key) {
            Some(self.node)
        } else {
            self.node.get(key)
        }
    }

    pub fn take<T: Decode>(&mut self, key: &'static str, decoder: &mut Decoder) -> Option<T> {
        match self.node(key) {
            Some(node) => T::decode(node, decoder),
            None => T::absent().or_else(|| {
                self.missing.push(key);
                None
            }),
        }
    }

    /// True if every key is known, or is one that `ignore` accepts.
    pub fn finish(&mut self, decoder: &mut Decoder, ignore: impl Fn(&str) -> bool) -> bool {
        let is_unknown =
            |entry: &&YamlEntry| !self.known.contains(&&*entry.key) && !ignore(&entry.key);
        let unknown: Vec<&YamlEntry> = self.node.entries().iter().filter(is_unknown).collect();
        for entry in &unknown {
            decoder.unknown_key(entry, &self.known);
            // A misspelt key is one mistake, not two.
            let key = entry.key.split(':').next().unwrap_or_default();
            let meant = cuda_words::field(key, &self.known)
                .or_else(|| nearest(key, self.known.iter().copied()));
            self.missing.retain(|&key| Some(key) != meant);
        }
        for key in &self.missing {
            let help = format!("add `{key}: ...`");
            decoder.report_at(self.node.span, format!("missing `{key}`"), help);
        }
        unknown.is_empty()
    }
}

/// A set of fields. Several may share one map.
pub trait FieldSet: Sized {
    /// The field that a lone scalar stands for.
    const SHORTHAND: Option<&'static str> = None;

    fn take(fields: &mut Fields, decoder: &mut Decoder) -> Option<Self>;

    fn fields() -> Vec<Field>;
}

pub fn decode_record<T: FieldSet>(node: &YamlNode, decoder: &mut Decoder) -> Option<T> {
    let mut fields = Fields::new(node, T::SHORTHAND, decoder)?;
    let record = T::take(&mut fields, decoder);
    let all_known = fields.finish(decoder, |_| false);
    record.filter(|_| all_known)
}

pub fn record_form<T: FieldSet>() -> Form {
    let record = Form::Record(T::fields());
    if T::SHORTHAND.is_some() {
        Form::Either(vec![Form::Scalar("name"), record])
    } else {
        record
    }
}

/// Defines structs whose decoding, help text, schema and reference all come from their fields.
/// `Name or field` lets a lone scalar stand for that field.
macro_rules! records {
    ($($(#[doc = $doc:literal])* $name:ident $(or $shorthand:ident)? {
        $($(#[doc = $help:literal])+ $field:ident: $type:ty,)*
    })+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl $crate::spec::record::FieldSet for $name {
            $(const SHORTHAND: Option<&'static str> = Some(stringify!($shorthand));)?

            fn take(
                _fields: &mut $crate::spec::record::Fields,
                _decoder: &mut $crate::spec::decode::Decoder,
            ) -> Option<Self> {
                $(
                    let key = stringify!($field).trim_start_matches("r#");
                    let $field = _fields.take(key, _decoder);
                )*
                Some(Self { $($field: $field?),* })
            }

            fn fields() -> Vec<$crate::spec::form::Field> {
                vec![$($crate::spec::form::Field {
                    key: stringify!($field).trim_start_matches("r#"),
                    help: concat!($($help),+).trim().to_owned(),
                    required: <$type as $crate::spec::decode::Decode>::absent().is_none(),
                    form: <$type as $crate::spec::decode::Decode>::form(),
                }),*]
            }
        }

        impl $crate::spec::decode::Decode for $name {
            fn decode(
                node: &$crate::spec::yaml::YamlNode,
                decoder: &mut $crate::spec::decode::Decoder,
            ) -> Option<Self> {
                $crate::spec::record::decode_record(node, decoder)
            }

            fn form() -> $crate::spec::form::Form {
                $crate::spec::record::record_form::<Self>()
            }
        }
    )+};
}
pub(super) use records;

/// Defines an enum whose variant a key chooses.
macro_rules! keyed {
    ($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $help:literal])+ $key:literal => $variant:ident($type:ty),)+
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        pub enum $name {
            $($(#[doc = $help])+ $variant($type),)+
        }

        impl $name {
            pub const KEYS: &[&str] = &[$($key),+];

            pub(in crate::spec) fn decode_as(
                key: &str,
                node: &$crate::spec::yaml::YamlNode,
                decoder: &mut $crate::spec::decode::Decoder,
            ) -> Option<Self> {
                match key {
                    $($key => $crate::spec::decode::Decode::decode(node, decoder)
                        .map(Self::$variant),)+
                    _ => None,
                }
            }

            pub(in crate::spec) fn variants() -> Vec<$crate::spec::form::Field> {
                vec![$($crate::spec::form::Field::optional(
                    $key,
                    concat!($($help),+),
                    <$type as $crate::spec::decode::Decode>::form(),
                )),+]
            }
        }
    };
}
pub(super) use keyed;
