//! A `matrix` as it is written: axes, their values, and the rules of `exclude`.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::Value;

use super::containers::{Named, Several, Table, all};
use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::expression::parse_literal;
use super::form::{Field, Form};
use super::literal::{self, Literal};
use super::names::BUILT_IN_AXES;
use super::scalars::keyword;
use super::words::{Api, Cuda, Keyword};
use super::yaml::{YamlEntry, YamlKind, YamlNode};
use super::{Diagnostic, Span, limits, names};

pub const PAGE_SIZES: [u64; 3] = [4 << 10, 16 << 10, 64 << 10];

/// A value of an axis.
#[derive(Clone, Debug)]
pub struct AxisValue {
    pub span: Span,
    /// The value as it appears in ids.
    pub spelling: Arc<str>,
    pub value: Value,
}

impl AxisValue {
    /// A literal, or else the text itself.
    pub fn new(text: &str) -> Self {
        let literal = Literal::parse(text).ok().flatten();
        Self {
            span: Span::default(),
            spelling: text.split_whitespace().collect::<String>().into(),
            value: literal.map_or_else(|| text.into(), Literal::value),
        }
    }

    /// Compares the types too, because to minijinja `true` equals 1.
    pub fn is_among<'v>(&self, others: impl IntoIterator<Item = &'v Self>) -> bool {
        let mut others = others.into_iter().map(|other| &other.value);
        others.any(|other| self.value.kind() == other.kind() && self.value == *other)
    }
}

impl Decode for AxisValue {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let text = decoder.scalar("a number, size, time, boolean or word", node)?;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte);
        let is_word = !text.is_empty() && text.bytes().all(is_allowed);
        if decoder.check(parse_literal(text, node.span))?.is_none() && !is_word {
            let message = format!("an axis takes literals, and {} is not one", quote(text));
            let help = "words are letters, digits and `_.+-`; compute other values in `vars`";
            return decoder.fail_at(node.span, message, help);
        }
        Some(Self {
            span: node.span,
            ..Self::new(text)
        })
    }

    fn form() -> Form {
        Form::Scalar("literal")
    }
}

/// The name of an axis, and its values.
pub type Axis = Named<Arc<[AxisValue]>>;

type Exclusion = Table<Several<AxisValue>>;

/// The `matrix` of a file or a case, as written.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    pub axes: Vec<Axis>,
    pub exclude: Option<Vec<Exclusion>>,
}

impl Decode for Matrix {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        if !matches!(node.kind, YamlKind::Map(_) | YamlKind::Null) {
            return decoder.expected("a map of axes, such as `{size: [4KiB, 1MiB]}`", node);
        }
        let axes = node.entries().iter().filter(|entry| entry.key != "exclude");
        let axes = all(axes.map(|entry| axis(entry, decoder)));
        let mut exclude = None;
        if let Some(list) = node.get("exclude")
            && exclude.insert(Several::decode(list, decoder)?.0).len() > limits::EXCLUSIONS
        {
            let message = "`exclude` is over the limit of 1,000 entries";
            return decoder.fail(Diagnostic::new(list.span, message));
        }
        axes.map(|axes| Self { axes, exclude })
    }

    fn form() -> Form {
        let literals = Several::<AxisValue>::form;
        let apis = Form::List(Box::new(Form::Words(Api::words().collect())));
        let api = "Which API each step goes through. Default: both.";
        let cuda = "12, 13: the major version whose entry points are called. Default: both.";
        let ptds = "`off`, `on`: the per-thread default stream. Default: both.";
        let page_size = "`4KiB`, `16KiB`, `64KiB`. Default: the host's, left out of the id.";
        let exclude = "Partial combinations to leave out.";
        let fields = vec![
            Field::optional("api", api, apis),
            Field::optional("cuda", cuda, literals()),
            Field::optional("ptds", ptds, literals()),
            Field::optional("page_size", page_size, literals()),
            Field::optional("exclude", exclude, Several::<Exclusion>::form()),
        ];
        Form::Map(Box::new(literals()), fields)
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}

fn axis(entry: &YamlEntry, decoder: &mut Decoder) -> Option<Axis> {
    let (name, span) = (&*entry.key, entry.span);
    if !BUILT_IN_AXES.contains(&name) {
        if let Some(known) = misspelt_key(name) {
            let message = format!("the axis `{name}` looks like a misspelling of `{known}`");
            let help = format!("did you mean `{known}`? If not, choose another name");
            return decoder.fail_at(span, message, help);
        }
        decoder.check(names::check_variable(name, span))?;
    }
    let values = Several::decode(&entry.value, decoder)?.0.into_iter();
    let values = all(values.map(|value| built_in_value(name, value, decoder)))?;
    if values.is_empty() {
        let message = format!("the axis `{name}` has no values");
        return decoder.fail_at(span, message, "list at least one");
    }
    let mut seen = HashSet::new();
    let is_repeat = |it: &&AxisValue| !seen.insert((it.value.kind() as u8, it.value.to_string()));
    if let Some(again) = values.iter().find(is_repeat) {
        let message = format!("`{name}` has the value {} twice", quote(&again.spelling));
        let help = "remove one: each instance needs an id of its own";
        return decoder.fail_at(again.span, message, help);
    }
    let (name, value) = (name.into(), values.into());
    Some(Named { name, span, value })
}

/// The built-in key of a matrix that the name of an author's axis is too close to.
fn misspelt_key(name: &str) -> Option<&'static str> {
    let is_near = |known: &&str| {
        let most = known.len().div_ceil(4).min(2);
        name.len() < 16 && strsim::osa_distance(&name.to_lowercase(), known) <= most
    };
    let mut keys = BUILT_IN_AXES.into_iter().chain(["exclude"]);
    keys.find(is_near).or((name == "ptsz").then_some("ptds"))
}

/// Checks a value if its axis is a built-in one.
fn built_in_value(axis: &str, mut value: AxisValue, decoder: &mut Decoder) -> Option<AxisValue> {
    let is_page_size = |it: &Value| it.is_integer() && PAGE_SIZES.map(Value::from).contains(it);
    let choices = match axis {
        "api" => {
            decoder.check(keyword::<Api>(&value.spelling, value.span))?;
            return Some(value);
        }
        "ptds" if let Some(is_on) = literal::boolean(&value.spelling) => {
            value.spelling = if is_on { "on" } else { "off" }.into();
            return Some(value);
        }
        "ptds" => "`off` or `on`",
        "cuda" if Cuda::from_word(&value.spelling).is_none() => "`12` or `13`",
        "page_size" if !is_page_size(&value.value) => "`4KiB`, `16KiB` or `64KiB`",
        _ => return Some(value),
    };
    let message = format!("`{axis}` cannot be {}", quote(&value.spelling));
    decoder.fail_at(value.span, message, format!("expected {choices}"))
}
