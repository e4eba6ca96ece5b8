//! DATA, checked against the buffer that it goes with.

use minijinja::Value;

use super::{Resolved, mistake};
use crate::plan::Data;
use crate::plan::scope::Scope;
use crate::spec::expression::Evaluated;
use crate::spec::scalars::{Number, integer, wrong_value};
use crate::spec::values::{Pattern, WrittenData};
use crate::spec::words::ElementType;
use crate::spec::{Diagnostic, Span, limits};

/// A number as the little-endian bits of an element.
pub fn element_bits(element: ElementType, value: &Value, span: Span) -> Evaluated<u64> {
    let width = 8 * element.size() as u32;
    if element.is_float() {
        let float =
            f64::try_from(value.clone()).map_err(|_| wrong_value("a number", value, span))?;
        if element == ElementType::F32 && float.is_finite() && (float as f32).is_infinite() {
            return Err(Diagnostic::new(span, format!("{float:e} is out of range for f32")).into());
        }
        return Ok(match width {
            32 => (float as f32).to_bits().into(),
            _ => float.to_bits(),
        });
    }
    let range = match element.is_signed() {
        true => -(1 << (width - 1))..=(1 << (width - 1)) - 1,
        false => 0..=(1 << width) - 1,
    };
    let number = integer(value, range, span).map_err(|problem| match element {
        ElementType::U8 if value.is_integer() => {
            problem.note("a bare number is a byte; write a wider value like `{u32: 300}`")
        }
        _ => *problem,
    })?;
    Ok(number as u64 & (u64::MAX >> (64 - width)))
}

pub fn bits(scope: &Scope, element: ElementType, number: &Number) -> Evaluated<u64> {
    element_bits(element, &number.get(scope)?, number.0.span)
}

/// Data for a buffer of this size.
pub fn data(scope: &Scope, written: &WrittenData, size: u64) -> Resolved<Data> {
    let data = match written.pattern {
        Pattern::Element(element, ref number) => match number.get(scope)? {
            value if value.is_number() => {
                let bits = element_bits(element, &value, number.0.span)?;
                Data::Element { element, bits }
            }
            list => {
                let items = list.try_iter().into_iter().flatten();
                let all = items.map(|item| element_bits(element, &item, number.0.span));
                let all: Evaluated<Vec<_>> = all.take(limits::VALUE_BYTES).collect();
                Data::list(element, &all?)
            }
        },
        Pattern::List(element, ref numbers) => {
            let all = numbers.iter().map(|number| bits(scope, element, number));
            Data::list(element, &all.collect::<Evaluated<Vec<_>>>()?)
        }
        Pattern::Ramp(ref element) => Data::Ramp(element.get(scope)?),
        Pattern::Random(ref seed) => Data::Random(bits(scope, ElementType::U64, seed)?),
    };
    if let Data::List { bytes, .. } = &data
        && let length = bytes.len() as u64
        && length != size
    {
        let message = format!("the list is {length} bytes, and the buffer is {size}");
        let help = "a list fills its buffer exactly; use a `view` for a part";
        return mistake(written.span, message, help);
    }
    whole_elements(data.element(), size, written.span)?;
    Ok(data)
}

/// Reads DATA that must be one integer of one of these types. A bare number has the first type.
pub fn single(
    scope: &Scope,
    written: &WrittenData,
    types: &[ElementType],
) -> Resolved<(ElementType, u64)> {
    let (element, number) = match written.pattern {
        Pattern::Element(ElementType::U8, ref number) => (types[0], number),
        Pattern::Element(element, ref number) if types.contains(&element) => (element, number),
        _ => {
            let others = Vec::from_iter(types[1..].iter().map(|each| format!("`{{{each}: N}}`")));
            let help = format!("write a {}, or {}", types[0], others.join(" or "));
            return mistake(written.span, "expected a single value", help);
        }
    };
    Ok((element, bits(scope, element, number)?))
}

pub fn whole_elements(element: ElementType, size: u64, span: Span) -> Resolved<()> {
    if size.is_multiple_of(element.size()) {
        return Ok(());
    }
    let message = format!("{size} bytes are not a whole number of {element} elements");
    let help = format!("make the size a multiple of {}", element.size());
    mistake(span, message, help)
}
