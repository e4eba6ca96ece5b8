//! A call's arguments as the table of effects reads them.
//!
//! Fields are found by offset, as CUDA finds them, so it does not matter through which member of a
//! union a spec wrote one.

use std::ops::Range;
use std::rc::Rc;

use super::saves::{KnownValues, SavedAt};
use super::signature::Passed;
use crate::catalogue::{Shape, Type};
use crate::effects::Value;
use crate::plan::resolve::{Resolved, Stop};
use crate::plan::{Extent, PoolId, RawArgument, Region, SavedPlace, StreamId};
use crate::spec::{Diagnostic, Span};

/// No allocation is this large, and sums of such sizes cannot overflow.
pub const LARGEST: u64 = 1 << 60;

pub fn clamped(numbers: [u64; 3]) -> Extent {
    numbers.map(|number| number.min(LARGEST)).into()
}

/// The parts of one struct or scalar, which do not overlap. Bytes in none are 0.
type Parts<'c> = Vec<(Range<usize>, Part<'c>)>;

#[derive(Clone, Copy)]
enum Part<'c> {
    Written(&'c RawArgument),
    /// A copy of the saved bytes from here on.
    Saved(SavedAt),
    Unknown,
}

fn lay_out<'c>(value: &'c RawArgument, of_type: Type, start: usize, parts: &mut Parts<'c>) {
    let bytes = start..start + of_type.size;
    match (value, of_type.shape) {
        (RawArgument::Struct(fields), Shape::Struct(_)) => {
            for (name, value) in fields {
                if let Some(field) = of_type.field(name) {
                    lay_out(value, field.of_type, start + field.offset, parts);
                }
            }
        }
        (RawArgument::Saved(place), _) => parts.push((bytes, Part::Saved(place.start()))),
        _ => parts.push((bytes, Part::Written(value))),
    }
}

/// An argument, or a field or an element within one.
#[derive(Clone)]
pub struct CallValue<'c> {
    known: &'c KnownValues,
    parts: Rc<Parts<'c>>,
    offset: usize,
    of_type: Type,
    /// Where the parts start, if they lie in a saved value.
    saved: Option<SavedAt>,
    /// The parameter's or the field's name.
    pub name: &'static str,
    /// The whole argument's.
    pub span: Span,
}

impl<'c> CallValue<'c> {
    pub fn new(passed: &'c Passed, of_type: Type, known: &'c KnownValues) -> Self {
        let empty = Self {
            known,
            parts: Rc::default(),
            offset: 0,
            of_type,
            saved: None,
            name: passed.parameter.name,
            span: passed.span,
        };
        empty.holding(Some(&passed.value), of_type, None)
    }

    /// A new operand in the same argument. It is 0 if it has no value.
    fn holding(
        &self,
        value: Option<&'c RawArgument>,
        of_type: Type,
        saved: Option<SavedAt>,
    ) -> Self {
        let mut parts = vec![];
        if let Some(value) = value {
            lay_out(value, of_type, 0, &mut parts);
        }
        Self {
            parts: parts.into(),
            offset: 0,
            of_type,
            saved,
            ..self.clone()
        }
    }

    fn filled(&self, part: Part<'c>, of_type: Type, saved: Option<SavedAt>) -> Self {
        Self {
            parts: vec![(0..of_type.size, part)].into(),
            ..self.holding(None, of_type, saved)
        }
    }

    fn part(&self) -> Part<'c> {
        static ZERO: RawArgument = RawArgument::Null;
        match self.parts.iter().find(|it| it.0.contains(&self.offset)) {
            Some(&(ref bytes, Part::Saved((id, start)))) => {
                Part::Saved((id, start + self.offset - bytes.start))
            }
            Some((bytes, part)) if bytes.start == self.offset => *part,
            Some(_) => Part::Unknown,
            None => Part::Written(&ZERO),
        }
    }

    /// What it holds, with a saved value replaced by what that is known to hold.
    pub fn value(&self) -> Option<&'c RawArgument> {
        match self.part() {
            Part::Written(value) => Some(value),
            Part::Saved(at) => self.known.values.get(&at),
            Part::Unknown => None,
        }
    }

    /// The refusal of a call whose safety rests on it, when only a run knows it.
    pub fn unknown(&self) -> Stop {
        let message = format!("cuspec cannot tell before the run what `{}` is", self.name);
        let note = "whether this call is safe depends on it";
        let help = "write a number, a name, or a value that a `call` created from known sizes";
        Stop::from(Diagnostic::new(self.span, message).note(note).help(help))
    }

    /// The value as a size.
    pub fn known(&self) -> Resolved<u64> {
        Ok(self.number().ok_or_else(|| self.unknown())?.min(LARGEST))
    }

    pub fn region(&self) -> Option<Region> {
        match *self.value()? {
            RawArgument::Address(region) => Some(region),
            _ => None,
        }
    }

    pub fn pool(&self) -> Option<PoolId> {
        match *self.value()? {
            RawArgument::Pool(pool) => Some(pool),
            _ => None,
        }
    }

    pub fn stream(&self) -> Resolved<StreamId> {
        match self.value() {
            Some(&RawArgument::Stream(stream)) => Ok(stream),
            Some(RawArgument::Null) => Ok(StreamId::DEFAULT),
            _ => Err(self.unknown()),
        }
    }

    /// The saved value that it is a copy of.
    pub fn source(&self) -> Option<SavedAt> {
        match self.part() {
            Part::Saved(at) => Some(at),
            Part::Written(_) | Part::Unknown => None,
        }
    }

    /// The place in a saved value that CUDA fills, if it writes to this field or through this
    /// pointer.
    pub fn destination(&self) -> Option<SavedAt> {
        match (self.saved, self.value()) {
            (Some((id, start)), _) => Some((id, start + self.offset)),
            (None, Some(&RawArgument::Save(id, _))) => Some((id, 0)),
            (None, Some(RawArgument::PointerTo(place))) => Some(place.start()),
            _ => None,
        }
    }
}

impl<'c> Value for CallValue<'c> {
    fn number(&self) -> Option<u64> {
        let bits = self.value()?.number()? as u64;
        Some(bits & (u64::MAX >> (64 - 8 * self.of_type.size.clamp(1, 8))))
    }

    fn field(&self, name: &str) -> Option<Self> {
        let Some(pointee) = self.of_type.pointee() else {
            let field = self.of_type.field(name)?;
            return Some(Self {
                offset: self.offset + field.offset,
                of_type: field.of_type,
                name: field.name,
                ..self.clone()
            });
        };
        let unknown = || self.filled(Part::Unknown, pointee, None);
        self.element(0).unwrap_or_else(unknown).field(name)
    }

    fn element(&self, index: u64) -> Option<Self> {
        let pointee = self.of_type.pointee()?;
        let index = usize::try_from(index).ok()?;
        let item = |written: &'c RawArgument| match written {
            RawArgument::List(items) => items.get(index),
            one => (index == 0).then_some(one),
        };
        let start = index.checked_mul(pointee.size)?;
        Some(match self.value()? {
            RawArgument::Null => self.holding(None, pointee, None),
            list @ (RawArgument::List(_) | RawArgument::Struct(_)) => {
                self.holding(Some(item(list)?), pointee, None)
            }
            RawArgument::Save(id, initial) => self.holding(
                initial.as_deref().and_then(item),
                pointee,
                Some((*id, start)),
            ),
            RawArgument::PointerTo(SavedPlace { id, offset, .. }) => {
                let at = (*id, offset + start);
                self.filled(Part::Saved(at), pointee, Some(at))
            }
            _ => return None,
        })
    }

    fn element_size(&self) -> Option<u64> {
        match self.value()? {
            RawArgument::Address(array) => {
                let size = self.known.element_sizes.get(&array.buffer);
                size.copied().unwrap_or(Some(1))
            }
            _ => self.is_null().then_some(1),
        }
    }

    fn pitch_of(&self, base: &Self) -> Option<u64> {
        match (self.value()?, base.region()) {
            (&RawArgument::Pitch(of), Some(region)) if of == region.buffer => Some(0),
            _ => self.number(),
        }
    }
}
