//! The tree that a YAML file is read into.

use std::borrow::Cow;
use std::ops::Range;

use crate::spec::diagnostic::quote;
use crate::spec::{Diagnostic, Span};

/// A scalar, a list or a map, with its place in the file.
#[derive(Debug)]
pub struct YamlNode<'a> {
    /// The scalar's span; for a list or a map, the span of its first scalar.
    pub span: Span,
    pub kind: YamlKind<'a>,
    /// Which of the mistakes that [`super::parse`] returns were found in this node.
    pub mistakes: Range<usize>,
}

/// What a node holds.
#[derive(Debug)]
pub enum YamlKind<'a> {
    Null,
    /// The text as spelled: `0x10` and `12.10` stay as they are, and quotes make no difference.
    Scalar(Cow<'a, str>),
    List(Vec<YamlNode<'a>>),
    /// The entries, with merge keys applied, and each key once.
    Map(Vec<YamlEntry<'a>>),
}

/// A key of a map, and its value.
#[derive(Debug)]
pub struct YamlEntry<'a> {
    pub key: Cow<'a, str>,
    pub span: Span,
    pub value: YamlNode<'a>,
}

impl<'a> YamlNode<'a> {
    pub fn new(span: Span, kind: YamlKind<'a>) -> Self {
        Self {
            span,
            kind,
            mistakes: 0..0,
        }
    }

    pub fn scalar(&self) -> Option<&str> {
        match &self.kind {
            YamlKind::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[YamlEntry<'a>] {
        match &self.kind {
            YamlKind::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Self] {
        match &self.kind {
            YamlKind::List(items) => items,
            _ => &[],
        }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let values = self.entries().iter().map(|entry| &entry.value);
        self.items().iter().chain(values)
    }

    pub fn get(&self, key: &str) -> Option<&YamlNode<'a>> {
        Some(&self.entries().iter().find(|entry| entry.key == key)?.value)
    }

    pub fn describe(&self) -> String {
        match &self.kind {
            YamlKind::Null => "nothing".into(),
            YamlKind::Scalar(text) => quote(text),
            YamlKind::List(_) => "a list".into(),
            YamlKind::Map(_) => "a map".into(),
        }
    }
}

/// A mistake that does not stop the reading. Aliases may repeat it a million times, so it is small.
#[derive(Debug)]
pub enum YamlMistake<'a> {
    DuplicateKey {
        key: Cow<'a, str>,
        span: Span,
        first: Span,
    },
    /// A key that is no scalar, and what it is instead.
    ComplexKey(Span, String),
    /// What `<<` names is no map.
    BadMerge(Span),
    /// A value that starts with `!`. Its node is [`YamlKind::Null`].
    Tag(Span),
}

impl YamlMistake<'_> {
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::DuplicateKey { key, span, first } => {
                Diagnostic::new(*span, format!("duplicate key {}", quote(key)))
                    .related(*first, "first given here")
                    .help("keep one of them")
            }
            Self::ComplexKey(span, found) => {
                Diagnostic::new(*span, format!("a key must be a word, not {found}"))
                    .help("put quotes around a `{{ }}` that runs over several lines")
            }
            Self::Tag(span) => {
                let message = "YAML reads a leading `!` as a tag, which specs do not use";
                let help = "write `not x` for `!x`, or put the text in quotes";
                Diagnostic::new(*span, message).help(help)
            }
            Self::BadMerge(span) => {
                Diagnostic::new(*span, "`<<` merges maps").help("write `<<: *anchor`")
            }
        }
    }
}
