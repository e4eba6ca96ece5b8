//! The kinds of field with a structure of their own: DATA, LOCATION, NUMBER, extents and regexes.

use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::containers::Several;
use super::decode::{Decode, Decoder};
use super::expression::{Evaluated, Lookup};
use super::form::{Field, Form};
use super::record::{Fields, records};
use super::scalars::{self, Choice, NameOrNumber, NoNames, Number, Size, Word};
use super::words::{ElementType, Keyword, keywords};
use super::yaml::{YamlEntry, YamlKind, YamlNode};
use super::{Diagnostic, Span};

/// The one entry of a map that may have only one of these keys.
pub(super) fn only_entry<'n, 'a>(
    node: &'n YamlNode<'a>,
    keys: &[&'static str],
    decoder: &mut Decoder,
) -> Option<&'n YamlEntry<'a>> {
    match node.entries() {
        [entry] if keys.contains(&&*entry.key) => Some(entry),
        [entry] => {
            decoder.unknown_key(entry, keys);
            None
        }
        _ => {
            let keys = keys.join("`, `");
            decoder.expected(&format!("a map with one of the keys `{keys}`"), node)
        }
    }
}

pub(super) fn element_fields(form: fn() -> Form) -> impl Iterator<Item = Field> {
    ElementType::words().map(move |word| Field::optional(word, "A value of this type.", form()))
}

/// DATA, as a spec writes it.
#[derive(Clone, Debug)]
pub struct WrittenData {
    pub span: Span,
    pub pattern: Pattern,
}

/// The forms that DATA can take.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// An expression may give a list too.
    Element(ElementType, Number),
    List(ElementType, Vec<Number>),
    Ramp(Choice<ElementType>),
    Random(Number),
}

impl Decode for WrittenData {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let span = node.span;
        if node.scalar().is_some() {
            let pattern = Pattern::Element(ElementType::U8, Number::decode(node, decoder)?);
            return Some(Self { span, pattern });
        }
        if let YamlKind::List(_) = node.kind {
            let help = "write it like `{u8: [1, 2, 3]}`";
            return decoder.fail_at(span, "a list needs its type", help);
        }
        let keys: Vec<_> = ElementType::words().chain(["ramp", "random"]).collect();
        let YamlEntry { key, value, .. } = only_entry(node, &keys, decoder)?;
        let pattern = match (ElementType::from_word(key), &value.kind) {
            (Some(element), YamlKind::List(_)) => {
                Pattern::List(element, Decode::decode(value, decoder)?)
            }
            (Some(element), _) => Pattern::Element(element, Decode::decode(value, decoder)?),
            _ if key == "ramp" => Pattern::Ramp(Decode::decode(value, decoder)?),
            _ => Pattern::Random(Decode::decode(value, decoder)?),
        };
        Some(Self { span, pattern })
    }

    fn form() -> Form {
        Form::Named("DATA", || {
            let types = Choice::<ElementType>::form();
            let ramp = Field::optional("ramp", "0, 1, 2, ... in this type.", types);
            let random = Field::optional("random", "Random bytes from this seed.", Number::form());
            let fields = element_fields(Several::<Number>::form).chain([ramp, random]);
            Form::Either(vec![Number::form(), Form::Record(fields.collect())])
        })
    }
}

/// DATA, or a buffer.
#[derive(Clone, Debug)]
pub enum Contents {
    Data(WrittenData),
    /// A byte or a buffer's name.
    Scalar(NameOrNumber),
}

impl Decode for Contents {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        match node.kind {
            YamlKind::Scalar(_) => NameOrNumber::decode(node, decoder).map(Self::Scalar),
            _ => WrittenData::decode(node, decoder).map(Self::Data),
        }
    }

    fn form() -> Form {
        Form::Either(vec![WrittenData::form(), Form::Scalar("name")])
    }
}

keywords! {
    LocationWord { Host = "host", Device = "device", None = "none" }
}

records! {
    NumaNode {
        /// The NUMA node's number.
        numa: Size,
    }

    GpuNumber {
        /// The run's Nth GPU. 0 is that of `--device`.
        gpu: Size,
    }
}

/// A LOCATION, as a spec writes it.
#[derive(Clone, Debug)]
pub enum WrittenLocation {
    Side(Choice<LocationWord>),
    Numa(Size),
    Gpu(Size),
}

impl Decode for WrittenLocation {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        match node.kind {
            YamlKind::Map(_) if node.get("gpu").is_some() => {
                GpuNumber::decode(node, decoder).map(|number| Self::Gpu(number.gpu))
            }
            YamlKind::Map(_) => NumaNode::decode(node, decoder).map(|node| Self::Numa(node.numa)),
            _ if is_a_number(node) => bare_gpu_number(node, decoder),
            _ => Choice::decode(node, decoder).map(Self::Side),
        }
    }

    fn form() -> Form {
        Form::Named("LOCATION", || {
            let words = Choice::<LocationWord>::form();
            Form::Either(vec![words, NumaNode::form(), GpuNumber::form()])
        })
    }
}

fn is_a_number(node: &YamlNode) -> bool {
    node.scalar().is_some_and(|it| it.parse::<u32>().is_ok())
}

fn bare_gpu_number<T>(node: &YamlNode, decoder: &mut Decoder) -> Option<T> {
    let help = format!("write `{{gpu: {}}}`", node.scalar()?);
    decoder.fail_at(node.span, "a number alone names no GPU", help)
}

/// The other side of a `peer_access`.
#[derive(Clone, Debug)]
pub enum WrittenPeer {
    Gpu(Size),
    Context(Word),
}

impl Decode for WrittenPeer {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        match node.kind {
            YamlKind::Map(_) => {
                GpuNumber::decode(node, decoder).map(|number| Self::Gpu(number.gpu))
            }
            _ if is_a_number(node) => bare_gpu_number(node, decoder),
            _ => Word::decode(node, decoder).map(Self::Context),
        }
    }

    fn form() -> Form {
        Form::Either(vec![GpuNumber::form(), Word::form()])
    }
}

/// NUMBER: an exact value, or bounds.
#[derive(Clone, Debug)]
pub struct Range<T> {
    pub span: Span,
    pub at_least: Option<T>,
    pub at_most: Option<T>,
}

impl<T: Decode + Clone> Decode for Range<T> {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        if !matches!(node.kind, YamlKind::Map(_)) {
            let exact = Some(T::decode(node, decoder)?);
            return Some(Self {
                span: node.span,
                at_least: exact.clone(),
                at_most: exact,
            });
        }
        if node.entries().is_empty() {
            let message = "with no bounds, this expectation cannot fail";
            return decoder.fail_at(node.span, message, "give `at_least`, `at_most` or both");
        }
        let mut fields = Fields::new(node, None, decoder)?;
        let at_least = fields.take("at_least", decoder);
        let at_most = fields.take("at_most", decoder);
        fields.finish(decoder, |_| false).then_some(Self {
            span: node.span,
            at_least: at_least?,
            at_most: at_most?,
        })
    }

    fn form() -> Form {
        Form::Named("NUMBER", || {
            let bound = |key, help| Field::optional(key, help, Number::form());
            let bounds = vec![
                bound("at_least", "The least that passes."),
                bound("at_most", "The most that passes."),
            ];
            Form::Either(vec![Number::form(), Form::Record(bounds)])
        })
    }
}

/// One to three numbers: an extent, an origin, a grid or a block.
#[derive(Clone, Debug)]
pub struct Dimensions {
    pub span: Span,
    numbers: Vec<Number>,
}

impl Dimensions {
    pub fn get(&self, scope: &dyn Lookup) -> Evaluated<Vec<u64>> {
        let mut sizes = vec![];
        for number in &self.numbers {
            let value = number.get(scope)?;
            let span = number.0.span;
            if value.is_number() {
                sizes.push(scalars::size(&value, span)?);
            }
            for item in value.try_iter().into_iter().flatten().take(4) {
                sizes.push(scalars::size(&item, span)?);
            }
        }
        match sizes.len() {
            1..=3 => Ok(sizes),
            _ => Err(Diagnostic::new(self.span, "expected one to three numbers").into()),
        }
    }
}

impl Decode for Dimensions {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        Some(Self {
            span: node.span,
            numbers: Several::decode(node, decoder)?.0,
        })
    }

    fn form() -> Form {
        Several::<Size>::form()
    }
}

/// A regex, which is compiled at once unless it holds a `{{ }}`.
#[derive(Clone, Debug)]
pub enum RegexField {
    Compiled(Arc<Regex>),
    Template(Word),
}

impl RegexField {
    pub fn get(&self, scope: &dyn Lookup) -> Evaluated<Arc<Regex>> {
        let word = match self {
            Self::Compiled(regex) => return Ok(regex.clone()),
            Self::Template(word) => word,
        };
        let mut builder = RegexBuilder::new(&word.get(scope)?);
        let regex = builder.size_limit(1 << 20).build().map_err(|error| {
            let text = error.to_string();
            let reason = text.lines().last().unwrap_or_default();
            let message = format!("invalid regex: {}", reason.trim_start_matches("error: "));
            Diagnostic::new(word.span(), message)
        })?;
        Ok(regex.into())
    }
}

impl Decode for RegexField {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        match Word::decode(node, decoder)? {
            plain @ Word::Plain(_) => decoder
                .check(Self::Template(plain).get(&NoNames))
                .map(Self::Compiled),
            template => Some(Self::Template(template)),
        }
    }

    fn form() -> Form {
        Form::Scalar("regex")
    }
}
