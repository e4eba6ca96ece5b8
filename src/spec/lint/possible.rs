//! The values that a name, or a part of an expression, can have in some instance of a case.
//!
//! Each set is an upper bound over every instance, control and machine, so a comparison that fits none
//! of its values can never be right.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::spec::expression::whole_number;
use crate::spec::literal::{Literal, integer_value};
use crate::spec::names::Fact;
use crate::spec::words::{
    Advice, Arch, Attachment, CaptureMode, ElementType, Keyword, MemoryFlag, MemoryKind, Os,
    Protection, UNLIMITED, WaitUntil,
};

/// The type of a value in an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueType {
    Unknown,
    Boolean,
    /// A number with no unit, which may count bytes or nanoseconds too.
    Number,
    Size,
    Time,
    Text,
    None,
    List,
}

impl ValueType {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Size | Self::Time)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Unknown => "anything",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::Size => "a size",
            Self::Time => "a time",
            Self::Text => "text",
            Self::None => "no value",
            Self::List => "a list",
        }
    }
}

/// A set of values.
#[derive(Clone, Debug, Default)]
pub struct Possible {
    pub types: BTreeSet<ValueType>,
    /// The bits of each number that is known, as an `f64`.
    pub number_bits: BTreeSet<u64>,
    /// Whether the set has numbers besides the known ones.
    pub has_other_numbers: bool,
    pub has_fractions: bool,
    /// A range that holds all the numbers, and the help for one that lies outside it.
    pub bounds: Option<(Range<f64>, &'static str)>,
    pub words: BTreeSet<Arc<str>>,
    /// Whether the set has text besides `words`.
    pub has_other_text: bool,
    pub has_empty_text: bool,
    pub has_true: bool,
    /// What the items of a list can be.
    pub items: Option<Box<Possible>>,
    /// The fact or built-in axis that these are the values of, directly or through vars.
    pub built_in: Option<&'static str>,
    /// Whether the values depend on facts and built-in axes alone, which no author cuts down.
    pub is_of_built_ins: bool,
    /// Whether the values depend on a version of CUDA or on the compute capability.
    pub is_version: bool,
    /// Whether the values were found by evaluation.
    pub is_computed: bool,
}

impl Possible {
    pub fn numbers(&self) -> Vec<f64> {
        Vec::from_iter(self.number_bits.iter().map(|&bits| f64::from_bits(bits)))
    }

    pub fn is_unknown(&self) -> bool {
        self.types.is_empty() || self.types.contains(&ValueType::Unknown)
    }

    pub fn is_only(&self, value_type: ValueType) -> bool {
        self.types.iter().eq(&[value_type])
    }

    /// Any value of this type.
    pub fn any(value_type: ValueType) -> Self {
        Self {
            types: [value_type].into(),
            has_other_numbers: value_type.is_numeric(),
            has_fractions: value_type.is_numeric(),
            has_other_text: value_type == ValueType::Text,
            has_empty_text: value_type == ValueType::Text,
            has_true: value_type == ValueType::Boolean,
            ..Self::default()
        }
    }

    /// Any whole number.
    pub fn whole() -> Self {
        Self {
            has_fractions: false,
            ..Self::any(ValueType::Number)
        }
    }

    pub fn list(items: Self) -> Self {
        Self {
            items: Some(items.into()),
            ..Self::any(ValueType::List)
        }
    }

    pub fn literal(literal: Literal) -> Self {
        let value_type = match literal {
            Literal::Boolean(has_true) => {
                return Self {
                    has_true,
                    ..Self::any(ValueType::Boolean)
                };
            }
            Literal::Integer(_) | Literal::Float(_) => ValueType::Number,
            Literal::Bytes(_) => ValueType::Size,
            Literal::Nanoseconds(_) => ValueType::Time,
        };
        Self {
            types: [value_type].into(),
            number_bits: literal.number().map(f64::to_bits).into_iter().collect(),
            has_fractions: literal.number().is_some_and(|number| number.fract() != 0.0),
            ..Self::default()
        }
    }

    pub fn text<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let words: BTreeSet<Arc<str>> = words.into_iter().map(Arc::from).collect();
        // `unlimited` is the largest size, so it may be compared with one.
        let size = words.contains(UNLIMITED).then_some(ValueType::Size);
        Self {
            types: size.into_iter().chain([ValueType::Text]).collect(),
            has_empty_text: words.contains(""),
            words,
            ..Self::default()
        }
    }

    /// The literal that the text spells, or else the text.
    pub fn spelled(text: &str) -> Self {
        match Literal::parse(text) {
            Ok(Some(literal)) => Self::literal(literal),
            _ => Self::text([text]),
        }
    }

    /// The one value that an expression gave.
    pub fn value(value: &Value) -> Self {
        match (value.kind(), f64::try_from(value.clone())) {
            (ValueKind::Bool, _) => Self::literal(Literal::Boolean(value.is_true())),
            (ValueKind::Number, Ok(number)) => Self::literal(Literal::Float(number)),
            (ValueKind::String, _) => Self::text(value.as_str()),
            _ => Self::any(ValueType::Unknown),
        }
    }

    pub fn fact(fact: Fact) -> Self {
        match fact {
            Fact::Os => Self::text(Os::words()),
            Fact::Arch => Self::text(Arch::words()),
            Fact::Wsl => Self::any(ValueType::Boolean),
            Fact::PageSize | Fact::DeviceMemory | Fact::AddressSpace | Fact::Granularity => Self {
                types: [ValueType::Size].into(),
                ..Self::whole()
            },
            Fact::DriverVersion
            | Fact::RuntimeVersion
            | Fact::ComputeCapability
            | Fact::GpuCount => Self::whole(),
        }
    }

    /// Makes this the union of the two.
    pub fn add(&mut self, other: &Self) {
        if self.types.is_empty() {
            return self.clone_from(other);
        }
        self.types.extend(&other.types);
        self.number_bits.extend(&other.number_bits);
        self.words.extend(other.words.iter().cloned());
        self.has_other_numbers |= other.has_other_numbers;
        self.has_fractions |= other.has_fractions;
        self.has_other_text |= other.has_other_text;
        self.has_empty_text |= other.has_empty_text;
        self.has_true |= other.has_true;
        self.is_version |= other.is_version;
        self.is_of_built_ins &= other.is_of_built_ins;
        self.is_computed &= other.is_computed;
        (self.built_in, self.bounds) = (None, None);
        if let Some(items) = &other.items {
            self.items.get_or_insert_default().add(items);
        }
    }

    /// All the values, if they are few. They include what a later release of CUDA may bring, and
    /// the words that an author may have cut from a list.
    pub fn domain(&self) -> Option<Vec<Value>> {
        Some(match self.built_in {
            Some("driver_version" | "runtime_version") => {
                let minors = |major: u32| (0..10).map(move |minor| 1000 * major + 10 * minor);
                (1..100).flat_map(minors).map(Value::from).collect()
            }
            Some("cuda") => (1..100).map(Value::from).collect(),
            Some("compute_capability") => (10..300).map(Value::from).collect(),
            Some("page_size") => (12..=21).map(|bits| Value::from(1 << bits)).collect(),
            _ if self.is_only(ValueType::Text) && !self.has_other_text => {
                Vec::from_iter(self.words_and_their_family().into_iter().map(Value::from))
            }
            _ if self.is_computed && self.is_of_built_ins && self.is_only(ValueType::Number) => {
                let exact =
                    |number: f64| whole_number(&number.into()).map_or(number.into(), integer_value);
                self.numbers().into_iter().map(exact).collect()
            }
            _ => return None,
        })
    }

    /// The set's words; and if they are all choices of one field of the language, the other choices.
    pub fn words_and_their_family(&self) -> BTreeSet<&str> {
        let families: [Vec<&str>; 10] = [
            MemoryKind::words().collect(),
            MemoryFlag::words().collect(),
            ElementType::words().collect(),
            CaptureMode::words().collect(),
            Advice::words().collect(),
            Attachment::words().collect(),
            Protection::words().collect(),
            WaitUntil::words().collect(),
            vec!["default", "legacy", "per_thread"],
            vec!["host", "device", "none"],
        ];
        let own = self.words.iter().map(|word| &**word);
        let holds_all = |family: &Vec<&str>| {
            !self.is_of_built_ins && own.clone().all(|word| family.contains(&word))
        };
        let others = families.into_iter().filter(holds_all).flatten();
        others.chain(own.clone()).collect()
    }
}

/// Whether text reads as a condition, such as `page_size > 1MiB`.
pub fn is_condition(text: &str) -> bool {
    let signs = ["==", "!=", "<", ">", " and ", " or ", " in ", "attr."];
    text.starts_with("not ") || signs.iter().any(|sign| text.contains(sign))
}

/// Whether text reads as any expression, such as `size // 2`.
pub fn is_formula(text: &str) -> bool {
    let signs = ["*", "/", "%", "(", " + ", " - "];
    is_condition(text) || signs.iter().any(|sign| text.contains(sign))
}
