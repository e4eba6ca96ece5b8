//! Typed values from YAML nodes, going on after a mistake so that one run finds them all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::diagnostic::quote;
use super::expression::{Evaluated, Expression};
use super::form::{Field, Form};
use super::yaml::{Entry, Kind, Node};
use super::{Diagnostic, Span, limits};

pub trait Decode: Sized {
    /// Nothing only after a mistake has been reported.
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self>;

    fn form() -> Form;

    /// The value of a field that is left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

#[derive(Default)]
pub struct Decoder {
    pub problems: Vec<Diagnostic>,
    /// The names that expressions have read since this was last taken.
    pub uses: Vec<(Arc<str>, Span)>,
    /// The keys under a key that did not decode: they may be axes or vars, so using one is not a second mistake.
    pub lost: HashSet<Box<str>>,
    compiled: HashMap<Box<str>, Expression>,
}

impl Decoder {
    pub fn report(&mut self, problem: Diagnostic) {
        // A mistake in an anchor is met once for each alias.
        if !self.is_full()
            && !self.problems.iter().any(|old| old.span == problem.span && old.message == problem.message)
        {
            self.problems.push(problem);
        }
    }

    pub fn is_full(&self) -> bool {
        self.problems.len() >= limits::DIAGNOSTICS
    }

    pub fn fail<T>(&mut self, problem: Diagnostic) -> Option<T> {
        self.report(problem);
        None
    }

    pub fn check<T>(&mut self, result: Evaluated<T>) -> Option<T> {
        result.map_err(|problem| self.report(*problem)).ok()
    }

    pub fn expected<T>(&mut self, what: &str, node: &Node) -> Option<T> {
        let problem = Diagnostic::new(node.span, format!("expected {what}, found {}", node.describe()));
        self.fail(match node.kind {
            Kind::Null => problem.help("give the key a value, indented under it or after it, or remove the key"),
            _ => problem,
        })
    }

    pub fn scalar<'n>(&mut self, what: &str, node: &'n Node) -> Option<&'n str> {
        node.scalar().or_else(|| self.expected(what, node))
    }

    /// Compiles a bare expression or a template, once however often it is written.
    pub fn compile(&mut self, text: &str, span: Span) -> Evaluated<Expression> {
        if let Some(expression) = self.compiled.get(text) {
            return Ok(expression.clone());
        }
        let expression =
            if text.contains("{{") { Expression::template(text, span) } else { Expression::bare(text, span) }?;
        self.compiled.insert(text.into(), expression.clone());
        Ok(expression)
    }

    /// Compiles, and notes the names read so that they can be checked against the case's.
    pub fn expression(&mut self, text: &str, span: Span) -> Option<Expression> {
        let compiled = self.compile(text, span);
        let expression = self.check(compiled)?;
        self.uses.extend(expression.names().into_iter().map(|name| (name, span)));
        Some(expression)
    }

    pub fn unknown_key(&mut self, entry: &Entry, known: &[&'static str]) {
        if self.is_full() {
            return;
        }
        let problem = Diagnostic::new(entry.span, format!("unknown key {}", quote(&entry.key)));
        self.report(match entry.key.split_once(':') {
            Some((key, value)) => problem.help(format!("put a space after the colon: `{key}: {value}`")),
            None if matches!(entry.value.kind, Kind::Null) && !entry.key.starts_with(char::is_alphabetic) => {
                problem.help("a `,` ends a value here: write `4_096` for `4,096`, and quote text that holds a comma")
            }
            None => problem.suggest(&entry.key, known.iter().copied()),
        });
    }
}

/// Hands out a map's fields, then reports the keys that nothing asked for and the fields that were missing.
pub struct Fields<'n, 'a> {
    node: &'n Node<'a>,
    /// The field that a lone scalar stands for.
    shorthand: Option<&'static str>,
    known: Vec<&'static str>,
    missing: Vec<&'static str>,
}

impl<'n, 'a> Fields<'n, 'a> {
    pub fn new(node: &'n Node<'a>, shorthand: Option<&'static str>, decoder: &mut Decoder) -> Option<Self> {
        match node.kind {
            Kind::Map(_) | Kind::Null => {}
            Kind::Scalar(_) if shorthand.is_some() => {}
            _ => return decoder.expected("a map such as `{key: value}`", node),
        }
        Some(Self { node, shorthand, known: Vec::with_capacity(16), missing: vec![] })
    }

    pub fn node(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.known.push(key);
        if self.node.scalar().is_some() && self.shorthand == Some(key) { Some(self.node) } else { self.node.get(key) }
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
        let is_unknown = |entry: &&Entry| !self.known.contains(&&*entry.key) && !ignore(&entry.key);
        let unknown: Vec<&Entry> = self.node.entries().iter().filter(is_unknown).collect();
        for entry in &unknown {
            decoder.unknown_key(entry, &self.known);
            // A misspelt key is one mistake, not two.
            let meant = super::nearest(entry.key.split(':').next().unwrap_or_default(), self.known.iter().copied());
            self.missing.retain(|&key| Some(key) != meant);
        }
        for key in &self.missing {
            decoder
                .report(Diagnostic::new(self.node.span, format!("missing `{key}`")).help(format!("add `{key}: ...`")));
        }
        unknown.is_empty()
    }
}

/// A set of fields. Several may share one map.
pub trait Record: Sized {
    /// The field that a lone scalar stands for.
    const SHORTHAND: Option<&'static str> = None;

    fn take(fields: &mut Fields, decoder: &mut Decoder) -> Option<Self>;

    fn fields() -> Vec<Field>;
}

pub fn decode_record<T: Record>(node: &Node, decoder: &mut Decoder) -> Option<T> {
    let mut fields = Fields::new(node, T::SHORTHAND, decoder)?;
    let record = T::take(&mut fields, decoder);
    let all_known = fields.finish(decoder, |_| false);
    record.filter(|_| all_known)
}

pub fn record_form<T: Record>() -> Form {
    let record = Form::Record(T::fields());
    if T::SHORTHAND.is_some() { Form::Either(vec![Form::Scalar("name"), record]) } else { record }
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

        impl $crate::spec::decode::Record for $name {
            $(const SHORTHAND: Option<&'static str> = Some(stringify!($shorthand));)?

            fn take(
                _fields: &mut $crate::spec::decode::Fields,
                _decoder: &mut $crate::spec::decode::Decoder,
            ) -> Option<Self> {
                $(let $field = _fields.take(stringify!($field).trim_start_matches("r#"), _decoder);)*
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
            fn decode(node: &$crate::spec::yaml::Node, decoder: &mut $crate::spec::decode::Decoder) -> Option<Self> {
                $crate::spec::decode::decode_record(node, decoder)
            }

            fn form() -> $crate::spec::form::Form {
                $crate::spec::decode::record_form::<Self>()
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

            fn decode_as(
                key: &str,
                node: &$crate::spec::yaml::Node,
                decoder: &mut $crate::spec::decode::Decoder,
            ) -> Option<Self> {
                match key {
                    $($key => $crate::spec::decode::Decode::decode(node, decoder).map(Self::$variant),)+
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

impl<T: Decode> Decode for Option<T> {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        T::decode(node, decoder).map(Some)
    }

    fn form() -> Form {
        T::form()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        T::decode(node, decoder).map(Box::new)
    }

    fn form() -> Form {
        T::form()
    }
}

/// Decodes every item, even after one has failed.
pub fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        let Kind::List(items) = &node.kind else { return decoder.expected("a list", node) };
        all(items.iter().map(|item| T::decode(item, decoder)))
    }

    fn form() -> Form {
        Form::List(Box::new(T::form()))
    }
}

/// A list, for which one item may stand; empty if it is left out.
#[derive(Clone, Debug)]
pub struct Several<T>(pub Vec<T>);

impl<T: Decode> Decode for Several<T> {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        match node.kind {
            Kind::List(_) => Vec::decode(node, decoder).map(Self),
            _ => T::decode(node, decoder).map(|item| Self(vec![item])),
        }
    }

    fn form() -> Form {
        Form::Either(vec![T::form(), Vec::<T>::form()])
    }

    fn absent() -> Option<Self> {
        Some(Self(vec![]))
    }
}

/// An entry of a map whose keys the author chooses.
#[derive(Clone, Debug)]
pub struct Named<T> {
    pub name: Arc<str>,
    pub span: Span,
    pub value: T,
}

/// A map whose keys the author chooses; empty if it is left out.
#[derive(Clone, Debug)]
pub struct Table<T>(pub Vec<Named<T>>);

impl<T: Decode> Decode for Table<T> {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        if !matches!(node.kind, Kind::Map(_) | Kind::Null) {
            return decoder.expected("a map such as `{name: value}`", node);
        }
        let named = |entry: &Entry| {
            T::decode(&entry.value, decoder).map(|value| Named { name: (*entry.key).into(), span: entry.span, value })
        };
        all(node.entries().iter().map(named)).map(Self)
    }

    fn form() -> Form {
        Form::Map(Box::new(T::form()), vec![])
    }

    fn absent() -> Option<Self> {
        Some(Self(vec![]))
    }
}
