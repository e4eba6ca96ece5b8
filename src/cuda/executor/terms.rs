//! Computes with saved values, and tests them.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::{Duration, Instant};

use minijinja::value::ValueKind;

use super::slots::Slots;
use crate::calls::Value;
use crate::catalogue::{Constant, Shape};
use crate::plan::{Answer, Computation, Instance, SavedPlace, Term, ValueCheck, ValueTest};
use crate::spec::Span;
use crate::spec::expression::whole_number;

/// What a term holds at one moment.
#[derive(Clone, PartialEq)]
enum Held {
    Integer(i128),
    Float(f64),
    /// A null `const char*` has no text.
    Text(Option<Arc<str>>),
    Bytes(Vec<u8>),
}

/// The error says why there is no value, in words for a failure.
type Found<T> = Result<T, String>;

impl Held {
    fn float(&self) -> Option<f64> {
        match *self {
            Self::Integer(whole) => Some(whole as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Written as suits a value of this shape.
    fn show(&self, shape: Shape) -> String {
        let is = |number| move |it: &&Constant| i128::from(it.value()) == number;
        match (self, shape) {
            (&Self::Integer(number), Shape::Enum(all))
                if let Some(it) = all.iter().find(is(number)) =>
            {
                it.name().into()
            }
            (Self::Integer(number), Shape::Handle | Shape::Pointer(_)) => format!("{number:#x}"),
            (Self::Integer(number), _) => number.to_string(),
            (Self::Float(number), _) => format!("{number:?}"),
            (Self::Text(Some(text)), _) => format!("{text:?}"),
            (Self::Text(None), _) => "nullptr".into(),
            (Self::Bytes(bytes), _) => {
                let shown = String::from_iter(bytes.iter().take(64).map(|it| format!("{it:02x}")));
                shown + if bytes.len() > 64 { "..." } else { "" }
            }
        }
    }
}

fn shape_of(term: &Term<Value>) -> Shape {
    match term {
        Term::Scalar(Value::Saved(place)) => place.of_type.shape(),
        Term::Scalar(Value::Within { .. }) => Shape::Handle,
        _ => Shape::Signed,
    }
}

/// The values of one instance.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub instance: &'a Instance,
    pub slots: &'a Slots,
}

impl Terms<'_> {
    fn read(self, term: &Term<Value>) -> Found<Held> {
        let slots = self.slots;
        let bytes = |place: &SavedPlace| {
            let size = place.size(&self.instance.saved);
            Vec::from_iter((0..size).map(|index| slots.saved_byte(place, index)))
        };
        Ok(match term {
            Term::Scalar(value) => match slots.float(value) {
                Some(number) => Held::Float(number),
                None => Held::Integer(slots.integer(value).unwrap_or_default()),
            },
            Term::Text(text) => Held::Text(Some(text.clone())),
            Term::SavedText(place) if place.of_type.points_to_text() => {
                Held::Text(slots.text(place))
            }
            Term::SavedText(place) => {
                let bytes = bytes(place);
                let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
                Held::Text(Some(String::from_utf8_lossy(text).into()))
            }
            Term::SavedBytes(place) => Held::Bytes(bytes(place)),
            Term::Computed(computation) => self.evaluate(computation)?,
        })
    }

    fn evaluate(self, computation: &Computation<Value>) -> Found<Held> {
        let mut inputs = vec![];
        for (name, input) in &computation.inputs {
            inputs.push(match self.read(input)? {
                Held::Integer(whole) => minijinja::Value::from(whole),
                Held::Float(number) => number.into(),
                Held::Text(Some(text)) => text.into(),
                _ => return Err(format!("`{name}` is a null pointer")),
            });
        }
        let why = |problem: &str| format!("{problem}{}", self.inputs(computation));
        let value = computation.evaluate(inputs, Span::default());
        let value = value.map_err(|problem| why(&problem.message))?;
        match (value.kind(), whole_number(&value)) {
            (ValueKind::Bool, _) => Ok(Held::Integer(value.is_true().into())),
            (_, Some(whole)) => Ok(Held::Integer(whole)),
            (ValueKind::Number, _) if let Ok(number) = value.try_into() => Ok(Held::Float(number)),
            _ => Err(why("the expression gives no number")),
        }
    }

    /// Such as ``, where `n` is 3``.
    fn inputs(self, computation: &Computation<Value>) -> String {
        let mut parts = vec![];
        for (name, input) in &computation.inputs {
            let held = self.read(input).map(|held| held.show(shape_of(input)));
            parts.push(format!("`{name}` is {}", held.unwrap_or_default()));
        }
        for (name, value) in &computation.fixed {
            let name = name.replace(crate::spec::expression::ATTRIBUTE_PREFIX, "attr.");
            parts.push(format!("`{name}` is {value}"));
        }
        let mut seen = std::collections::HashSet::new();
        parts.retain(|part| seen.insert(part.clone()));
        match parts.is_empty() {
            true => String::new(),
            false => format!(", where {}", parts.join(", ")),
        }
    }

    /// The bits that a term gives to a place, if its value fits there.
    pub fn bits_for(self, place: &SavedPlace, term: &Term<Value>) -> Found<u64> {
        let computation = match term {
            Term::Computed(computation) => computation,
            _ => {
                return Ok(term
                    .scalar()
                    .and_then(|it| self.slots.bits(it))
                    .unwrap_or(0));
            }
        };
        let (held, width) = (self.evaluate(computation)?, 8 * place.of_type.size());
        let range = match (place.of_type.shape(), held.float()) {
            (Shape::Float, Some(number)) if width == 32 => {
                return Ok((number as f32).to_bits().into());
            }
            (Shape::Float, Some(number)) => return Ok(number.to_bits()),
            (Shape::Signed, _) => -(1 << (width - 1))..1 << (width - 1),
            (Shape::Enum(_), _) => -(1 << (width - 1))..1 << width,
            _ => 0..1 << width,
        };
        match held {
            Held::Integer(whole) if range.contains(&whole) => Ok(whole as u64),
            _ => Err(format!(
                "`{}` is {}, which is no `{}`{}",
                computation.text,
                held.show(Shape::Signed),
                place.of_type.name(),
                self.inputs(computation)
            )),
        }
    }

    /// `Done` if the test holds in time, and else the words for its failure.
    pub fn answer(self, check: &ValueCheck<Value>) -> Answer {
        const PAUSE: Duration = Duration::from_micros(200);
        let start = Instant::now();
        loop {
            // The last look comes after the time is up, however long this thread has slept.
            let is_last = start.elapsed() >= check.timeout;
            match self.judge(check) {
                Ok(()) => return Answer::Done,
                Err(why) if is_last => return Answer::Text(why),
                Err(_) => std::thread::sleep(PAUSE),
            }
        }
    }

    fn judge(self, check: &ValueCheck<Value>) -> Found<()> {
        let (subject, actual) = (&check.subject, self.read(&check.subject)?);
        for test in check.test.parts() {
            if self.holds(subject, &actual, test)? {
                continue;
            }
            return Err(match subject {
                Term::Computed(it) => format!("expected true, got false{}", self.inputs(it)),
                _ => {
                    let shape = shape_of(subject);
                    format!(
                        "expected {}, got {}",
                        self.wanted(test, shape),
                        actual.show(shape)
                    )
                }
            });
        }
        Ok(())
    }

    fn holds(self, subject: &Term<Value>, actual: &Held, test: &ValueTest<Value>) -> Found<bool> {
        let order = |other| self.order(subject, actual, &self.read(other)?);
        // The first test that gives `decisive` settles the whole.
        let any = |tests: &[ValueTest<Value>], decisive: bool| {
            let mut results = tests.iter().map(|test| self.holds(subject, actual, test));
            results
                .find(|it| *it != Ok(!decisive))
                .unwrap_or(Ok(!decisive))
        };
        Ok(match (test, actual) {
            (ValueTest::IsTrue, _) => actual.float().is_some_and(|it| it != 0.0 && !it.is_nan()),
            (ValueTest::Equal(other), _) => order(other)?.is_some_and(Ordering::is_eq),
            (ValueTest::AtLeast(other), _) => order(other)?.is_some_and(Ordering::is_ge),
            (ValueTest::AtMost(other), _) => order(other)?.is_some_and(Ordering::is_le),
            (ValueTest::Matches(regex), Held::Text(Some(text))) => regex.is_match(text),
            (ValueTest::Matches(_), _) => return Err(NO_TEXT.into()),
            (ValueTest::Not(test), _) => !self.holds(subject, actual, test)?,
            (ValueTest::OneOf(tests), _) => any(tests, true)?,
            (ValueTest::All(tests), _) => any(tests, false)?,
        })
    }

    /// A null pointer is neither equal to a text nor different from it, so that `not` cannot pass it.
    fn order(self, subject: &Term<Value>, actual: &Held, other: &Held) -> Found<Option<Ordering>> {
        let is_single = matches!(subject, Term::Scalar(Value::Saved(it)) if it.of_type.size() == 4);
        Ok(match (actual, other) {
            (Held::Integer(one), Held::Integer(other)) => Some(one.cmp(other)),
            (Held::Text(text), Held::Integer(_)) => text.is_none().then_some(Ordering::Equal),
            (Held::Text(None), _) | (_, Held::Text(None)) => return Err(NO_TEXT.into()),
            (Held::Text(_) | Held::Bytes(_), _) => (actual == other).then_some(Ordering::Equal),
            // A number in a spec is compared at the precision of the saved one.
            (Held::Float(_), _) if is_single => {
                let other = other.float().map(|number| f64::from(number as f32));
                actual.float().partial_cmp(&other)
            }
            _ => actual.float().partial_cmp(&other.float()),
        })
    }

    fn wanted(self, test: &ValueTest<Value>, shape: Shape) -> String {
        let list = |tests: &[_]| Vec::from_iter(tests.iter().map(|it| self.wanted(it, shape)));
        let other = |term: &Term<Value>| {
            let held = self
                .read(term)
                .map(|held| held.show(shape))
                .unwrap_or_default();
            let name = match term {
                Term::Text(_) => return held,
                Term::Scalar(
                    it @ (Value::Number(_)
                    | Value::Float(_)
                    | Value::Constant(_)
                    | Value::Address(_)),
                ) => return it.describe(self.instance),
                Term::Scalar(value) => value.describe(self.instance),
                Term::SavedText(it) | Term::SavedBytes(it) => {
                    Value::Saved(Box::new(it.clone())).describe(self.instance)
                }
                Term::Computed(it) => it.text.to_string(),
            };
            format!("{name} ({held})")
        };
        match test {
            ValueTest::IsTrue => "true".into(),
            ValueTest::Equal(term) => other(term),
            ValueTest::AtLeast(term) => format!("at least {}", other(term)),
            ValueTest::AtMost(term) => format!("at most {}", other(term)),
            ValueTest::Matches(regex) => format!("a match for `{regex}`"),
            ValueTest::Not(test) => format!("anything but {}", self.wanted(test, shape)),
            ValueTest::OneOf(tests) => list(tests).join(" or "),
            ValueTest::All(tests) => list(tests).join(" and "),
        }
    }
}

const NO_TEXT: &str = "expected text, got nullptr";
