//! Expressions and tests over values that only a run knows.
//!
//! `V` is a number, a handle or an address: an argument here, and a value once it is lowered.

use std::sync::Arc;
use std::time::Duration;

use minijinja::Value;
use regex::Regex;

use super::raw::SavedPlace;
use crate::spec::Span;
use crate::spec::expression::{Bindings, Evaluated, Expression};

/// Something that a run can compare, or compute with.
#[derive(Clone, Debug, PartialEq)]
pub enum Term<V> {
    Scalar(V),
    Text(Arc<str>),
    /// An array of characters up to its first zero, or what a `const char*` points to.
    SavedText(SavedPlace),
    /// All the bytes of a struct or an array.
    SavedBytes(SavedPlace),
    Computed(Box<Computation<V>>),
}

/// An expression that is evaluated when its step runs.
#[derive(Clone, Debug)]
pub struct Computation<V> {
    /// As the spec has it.
    pub text: Arc<str>,
    /// It reads the names in `fixed`, and each input by its [`input_name`].
    pub expression: Expression,
    pub fixed: Vec<(Arc<str>, Value)>,
    /// Each input, after its spelling in the spec.
    pub inputs: Vec<(Arc<str>, Term<V>)>,
}

/// What `expect: {value}` and `expect: {that}` ask.
#[derive(Clone, Debug)]
pub struct ValueCheck<V> {
    /// The subject as the spec has it.
    pub name: Arc<str>,
    pub subject: Term<V>,
    pub test: ValueTest<V>,
    /// How long the test may take to come true.
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub enum ValueTest<V> {
    /// The subject is a condition.
    IsTrue,
    Equal(Term<V>),
    AtLeast(Term<V>),
    AtMost(Term<V>),
    Matches(Arc<Regex>),
    Not(Box<Self>),
    OneOf(Vec<Self>),
    All(Vec<Self>),
}

pub fn input_name(index: usize) -> Arc<str> {
    format!("input__{index}").into()
}

impl<V: PartialEq> PartialEq for Computation<V> {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.fixed, &self.inputs) == (&other.text, &other.fixed, &other.inputs)
    }
}

impl<V> Computation<V> {
    /// The values of all its names, given one for each input.
    pub fn bindings(&self, inputs: impl IntoIterator<Item = Value>) -> Bindings {
        let inputs = (0..).map(input_name).zip(inputs);
        Bindings(inputs.chain(self.fixed.iter().cloned()).collect())
    }

    pub fn evaluate(&self, inputs: impl IntoIterator<Item = Value>, at: Span) -> Evaluated<Value> {
        self.expression.evaluate(&self.bindings(inputs), at)
    }
}

impl<V> Term<V> {
    pub fn map<W>(&self, convert: &mut dyn FnMut(&V) -> W) -> Term<W> {
        match self {
            Self::Scalar(value) => Term::Scalar(convert(value)),
            Self::Text(text) => Term::Text(text.clone()),
            Self::SavedText(place) => Term::SavedText(place.clone()),
            Self::SavedBytes(place) => Term::SavedBytes(place.clone()),
            Self::Computed(it) => {
                let inputs = it.inputs.iter();
                let inputs = inputs.map(|(name, input)| (name.clone(), input.map(convert)));
                Term::Computed(Box::new(Computation {
                    text: it.text.clone(),
                    expression: it.expression.clone(),
                    fixed: it.fixed.clone(),
                    inputs: inputs.collect(),
                }))
            }
        }
    }

    /// The term itself or, if it is computed, its inputs.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Computed(it) => it.inputs.iter().map(|(_, input)| input).collect(),
            _ => vec![self],
        }
    }

    pub fn scalar(&self) -> Option<&V> {
        match self {
            Self::Scalar(value) => Some(value),
            _ => None,
        }
    }
}

impl<V> ValueTest<V> {
    fn map<W>(&self, convert: &mut dyn FnMut(&V) -> W) -> ValueTest<W> {
        match self {
            Self::IsTrue => ValueTest::IsTrue,
            Self::Equal(other) => ValueTest::Equal(other.map(convert)),
            Self::AtLeast(other) => ValueTest::AtLeast(other.map(convert)),
            Self::AtMost(other) => ValueTest::AtMost(other.map(convert)),
            Self::Matches(regex) => ValueTest::Matches(regex.clone()),
            Self::Not(test) => ValueTest::Not(Box::new(test.map(convert))),
            Self::OneOf(all) => ValueTest::OneOf(all.iter().map(|it| it.map(convert)).collect()),
            Self::All(all) => ValueTest::All(all.iter().map(|it| it.map(convert)).collect()),
        }
    }

    fn leaves(&self) -> Vec<&Term<V>> {
        match self {
            Self::IsTrue | Self::Matches(_) => vec![],
            Self::Equal(other) | Self::AtLeast(other) | Self::AtMost(other) => other.leaves(),
            Self::Not(test) => test.leaves(),
            Self::OneOf(all) | Self::All(all) => all.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The tests that must each hold.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::All(all) => all,
            one => std::slice::from_ref(one),
        }
    }
}

impl<V> ValueCheck<V> {
    pub fn map<W>(&self, convert: &mut dyn FnMut(&V) -> W) -> ValueCheck<W> {
        ValueCheck {
            name: self.name.clone(),
            subject: self.subject.map(convert),
            test: self.test.map(convert),
            timeout: self.timeout,
        }
    }

    /// Every term in it that is not computed from others.
    pub fn leaves(&self) -> Vec<&Term<V>> {
        [self.subject.leaves(), self.test.leaves()].concat()
    }
}
