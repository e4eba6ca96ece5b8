//! The kinds of field that hold one scalar. What is a literal is checked on decoding, and the rest
//! on evaluation.

use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::expression::{Evaluated, Expression, Lookup, as_literal, to_text, whole_number};
use super::form::Form;
use super::literal::Literal::{Boolean, Bytes, Float, Integer, Nanoseconds};
use super::literal::{self, Literal};
use super::words::{Keyword, UNLIMITED};
use super::yaml::{YamlKind, YamlNode};
use super::{Diagnostic, Span};

/// Leaves room to add sizes and offsets without overflow.
const LARGEST_SIZE: i128 = 1 << 60;

/// Text that is never evaluated.
#[derive(Clone, Debug)]
pub struct Text {
    pub span: Span,
    pub text: Arc<str>,
}

impl Decode for Text {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        Some(Self {
            span: node.span,
            text: decoder.scalar("text", node)?.into(),
        })
    }

    fn form() -> Form {
        Form::Scalar("text")
    }
}

/// An expression and where it was written.
#[derive(Clone, Debug)]
pub struct Formula {
    pub span: Span,
    pub expression: Expression,
}

impl Formula {
    /// Decodes a field in which text without `{{ }}` is an expression.
    fn bare(what: &str, node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let text = decoder.scalar(what, node)?;
        let expression = decoder.expression(text, node.span)?;
        let (span, is_condition) = (node.span, what == "a condition");
        decoder
            .checks
            .add_bare(span, text, &expression, is_condition);
        Some(Self { span, expression })
    }

    /// Decodes a field in which text without `{{ }}` is only text.
    fn quoted(what: &str, node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let text = decoder.scalar(what, node)?;
        let span = node.span;
        let expression = match text.contains("{{") {
            true => decoder.expression(text, span)?,
            false => Expression::Constant(text.into()),
        };
        Some(Self { span, expression })
    }

    pub fn constant(&self) -> Option<&Value> {
        match &self.expression {
            Expression::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn value(&self, scope: &dyn Lookup) -> Evaluated<Value> {
        as_literal(self.expression.evaluate(scope, self.span)?, self.span)
    }

    /// Where bare text is an expression, so is the text that a template such as `"{{ n }} * 2"`
    /// makes.
    fn bare_value(&self, scope: &dyn Lookup) -> Evaluated<Value> {
        let value = self.value(scope)?;
        match (&self.expression, value.as_str()) {
            (Expression::Template(_), Some(text)) => {
                Expression::bare(text, self.span)?.evaluate(scope, self.span)
            }
            _ => Ok(value),
        }
    }
}

/// A var's value: a literal or text, with any `{{ }}` evaluated, or a list of those.
impl Decode for Formula {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let expression = if let YamlKind::List(_) = node.kind {
            let items = Vec::<Self>::decode(node, decoder)?.into_iter();
            Expression::List(items.map(|item| item.expression).collect())
        } else {
            let formula = Self::quoted("a literal or text", node, decoder)?;
            match formula.constant() {
                Some(_) => Expression::Constant(decoder.check(formula.value(&NoNames))?),
                None => formula.expression,
            }
        };
        let span = node.span;
        Some(Self { span, expression })
    }

    fn form() -> Form {
        Form::Named("VAR", || {
            Form::Either(vec![Form::Scalar("value"), Vec::<Self>::form()])
        })
    }
}

/// A scope with no names, in which only constants can be evaluated.
pub struct NoNames;

impl Lookup for NoNames {
    fn lookup(&self, _: &str) -> Option<Value> {
        None
    }
}

/// A name, or other text, with any `{{ }}` evaluated.
#[derive(Clone, Debug)]
pub enum Word {
    Plain(Text),
    Template(Formula),
}

impl Word {
    pub fn span(&self) -> Span {
        match self {
            Self::Plain(Text { span, .. }) | Self::Template(Formula { span, .. }) => *span,
        }
    }

    pub fn plain(&self) -> Option<&str> {
        match self {
            Self::Plain(plain) => Some(&plain.text),
            Self::Template(_) => None,
        }
    }

    pub fn get(&self, scope: &dyn Lookup) -> Evaluated<Arc<str>> {
        match self {
            Self::Plain(plain) => Ok(plain.text.clone()),
            Self::Template(formula) => {
                Ok(to_text(&formula.expression.evaluate(scope, formula.span)?))
            }
        }
    }
}

impl Decode for Word {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        match decoder.scalar("a name", node)? {
            text if text.contains("{{") => {
                Formula::quoted("a name", node, decoder).map(Self::Template)
            }
            _ => Text::decode(node, decoder).map(Self::Plain),
        }
    }

    fn form() -> Form {
        Form::Scalar("name")
    }
}

/// A word from a closed set.
#[derive(Clone, Debug)]
pub struct Choice<T>(Word, PhantomData<T>);

impl<T: Keyword> Choice<T> {
    pub fn span(&self) -> Span {
        self.0.span()
    }

    pub fn get(&self, scope: &dyn Lookup) -> Evaluated<T> {
        keyword(&self.0.get(scope)?, self.span())
    }
}

pub fn keyword<T: Keyword>(word: &str, span: Span) -> Evaluated<T> {
    T::from_word(word).ok_or_else(|| {
        let problem = Diagnostic::new(span, format!("{} is not a choice here", quote(word)));
        problem.suggest(word, T::words()).into()
    })
}

impl<T: Keyword> Decode for Choice<T> {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let choice = Self(Word::decode(node, decoder)?, PhantomData);
        if let Some(word) = choice.0.plain() {
            decoder.check_word(word, choice.get(&NoNames))?;
        }
        Some(choice)
    }

    fn form() -> Form {
        Form::Words(T::words().collect())
    }
}

pub fn wrong_value(what: &str, value: &Value, span: Span) -> Box<Diagnostic> {
    let found = quote(&to_text(value));
    let problem = Diagnostic::new(span, format!("expected {what}, found {found}"));
    Box::new(match value.kind() {
        ValueKind::Number if whole_number(value).is_none() => {
            problem.help("`//` divides and rounds down")
        }
        ValueKind::String => problem.help("a var is text unless its expression is in `{{ }}`"),
        _ => problem,
    })
}

pub fn integer(value: &Value, range: RangeInclusive<i128>, span: Span) -> Evaluated<i128> {
    match whole_number(value) {
        Some(number) if range.contains(&number) => Ok(number),
        Some(number) => {
            let help = match range.into_inner() {
                (least, LARGEST_SIZE) => format!("it must be from {least} to 2^60"),
                (least, most) => format!("it must be from {least} to {most}"),
            };
            let problem = Diagnostic::new(span, format!("{number} is out of range"));
            Err(problem.help(help).into())
        }
        None => Err(wrong_value("a whole number", value, span)),
    }
}

pub fn size(value: &Value, span: Span) -> Evaluated<u64> {
    integer(value, 0..=LARGEST_SIZE, span).map(|number| number as u64)
}

impl Size {
    /// Its value, which must lie in a narrower range than a size's.
    pub fn within(&self, scope: &dyn Lookup, range: RangeInclusive<u32>) -> Evaluated<u32> {
        let range = (*range.start()).into()..=(*range.end()).into();
        Ok(integer(&self.get(scope)?.into(), range, self.0.span)? as u32)
    }
}

/// Defines fields that take a bare expression: their name in the reference, the literals that they
/// refuse, and how a value converts.
macro_rules! bare_expressions {
    ($(
        $(#[$doc:meta])*
        $name:ident($what:literal, refuses $refused:pat) -> $type:ty = $convert:ident;
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(pub Formula);

        impl $name {
            pub fn get(&self, scope: &dyn Lookup) -> Evaluated<$type> {
                $convert(&self.0.bare_value(scope)?, self.0.span)
            }
        }

        impl Decode for $name {
            fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
                let field = Self(Formula::bare(concat!("a ", $what), node, decoder)?);
                if field.0.constant().is_some() {
                    if let Some(Ok(Some($refused))) = node.scalar().map(Literal::parse) {
                        return decoder.fail(wrong_unit($what, node));
                    }
                    decoder.check(field.get(&NoNames))?;
                }
                Some(field)
            }

            fn form() -> Form {
                Form::Scalar($what)
            }
        }
    )+};
}

fn wrong_unit(what: &str, node: &YamlNode) -> Diagnostic {
    let message = format!("expected a {what}, found {}", node.describe());
    let problem = Diagnostic::new(node.span, message);
    match what {
        "time" => problem.help("a time has a unit, as in `200us`, `2ms` or `1s`"),
        "condition" => problem.help("write `true`, `false` or an expression"),
        _ => problem,
    }
}

fn limit(value: &Value, span: Span) -> Evaluated<u64> {
    match value.as_str() {
        Some(UNLIMITED) => Ok(u64::MAX),
        _ => size(value, span),
    }
}

fn time(value: &Value, span: Span) -> Evaluated<u64> {
    match f64::try_from(value.clone()) {
        Ok(time) if value.is_number() && !value.is_integer() => size(&time.round().into(), span),
        _ => size(value, span),
    }
}

fn number(value: &Value, span: Span) -> Evaluated<Value> {
    match value.kind() {
        ValueKind::Number | ValueKind::Seq | ValueKind::Iterable => Ok(value.clone()),
        _ => Err(wrong_value("a number", value, span)),
    }
}

fn condition(value: &Value, span: Span) -> Evaluated<bool> {
    match value.kind() {
        ValueKind::Bool | ValueKind::Number => Ok(value.is_true()),
        _ => value
            .as_str()
            .and_then(literal::boolean)
            .ok_or_else(|| wrong_value("true or false", value, span)),
    }
}

bare_expressions! {
    /// Bytes, or a count.
    Size("size", refuses Nanoseconds(_) | Boolean(_)) -> u64 = size;

    /// A size, or `unlimited`, which is `u64::MAX`.
    Limit("size or `unlimited`", refuses Nanoseconds(_) | Boolean(_)) -> u64 = limit;

    /// Nanoseconds.
    Time("time", refuses Bytes(_) | Integer(1..) | Float(_) | Boolean(_)) -> u64 = time;

    /// Any number, whose range depends on where it is used.
    Number("number", refuses Boolean(_)) -> Value = number;

    /// True or false. A number is true unless it is 0, so that an attribute can be a condition.
    Condition("condition", refuses Nanoseconds(_) | Bytes(_)) -> bool = condition;
}

/// A scalar that is a name in some places and a number in others, which only planning can tell.
#[derive(Clone, Debug)]
pub struct NameOrNumber {
    pub word: Word,
    pub number: Evaluated<Number>,
}

impl Decode for NameOrNumber {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let text = decoder.scalar("a name or a number", node)?;
        let (span, compiled) = (node.span, decoder.compile(text, node.span));
        let number = compiled.map(|expression| Number(Formula { span, expression }));
        Word::decode(node, decoder).map(|word| Self { word, number })
    }

    fn form() -> Form {
        Form::Scalar("name or number")
    }
}
