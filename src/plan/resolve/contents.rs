//! Expectations on the bytes of a buffer.

use minijinja::Value;

use super::{BufferView, Resolved, data, mistake, optional};
use crate::plan::scope::Scope;
use crate::plan::{Expected, Query, Region};
use crate::spec::names;
use crate::spec::scalars::{NameOrNumber, Number, Word};
use crate::spec::steps::expect::ExpectBuffer;
use crate::spec::values::{Contents, Pattern, WrittenData};
use crate::spec::words::ElementType;

pub fn query(b: BufferView, written: &ExpectBuffer) -> Resolved<Query> {
    let (scope, region) = (b.scope, b.real(&written.buffer)?);
    let data = |written: &_| data::data(scope, written, region.size).map(Expected::Data);
    let place = "an `expect` of a buffer";
    let equals = match b.here.required(&written.equals, "equals", place)? {
        Contents::Data(written) => data(written)?,
        Contents::Scalar(scalar) if is_name(scope, scalar)? => {
            Expected::Buffer(other_buffer(b, &scalar.word, region)?)
        }
        Contents::Scalar(scalar) => data(&WrittenData {
            span: scalar.word.span(),
            pattern: Pattern::Element(ElementType::U8, scalar.number.clone()?),
        })?,
    };
    let element = match &equals {
        Expected::Data(data) => scope.choice(&written.element, data.element())?,
        Expected::Buffer(_) => scope.choice(&written.element, ElementType::U8)?,
    };
    data::whole_elements(element, region.size, written.buffer.span())?;
    let tolerance = optional(&written.tolerance, |number| {
        let value = f64::from_bits(data::bits(scope, ElementType::F64, number)?);
        if element.is_float() && value.is_finite() && value >= 0.0 {
            return Ok(value);
        }
        let message = "a tolerance is for floats, and is not negative";
        let help = "expect a value like `{f32: 1.5}`, or give `element: f32` to compare two \
                    buffers";
        mistake(number.0.span, message, help)
    })?;
    Ok(Query::Contents {
        region,
        equals,
        element,
        tolerance,
    })
}

fn is_name(scope: &Scope, scalar: &NameOrNumber) -> Resolved<bool> {
    let is_number = |number: &Number| number.0.constant().is_some_and(Value::is_number);
    Ok(match &scalar.word {
        Word::Template(formula) => formula.value(scope)?.as_str().is_some(),
        Word::Plain(_) if scalar.number.as_ref().is_ok_and(is_number) => false,
        Word::Plain(plain) => names::is_name(&plain.text),
    })
}

fn other_buffer(b: BufferView, word: &Word, region: Region) -> Resolved<Region> {
    let other = b.real(word)?;
    let (ours, theirs) = (region.size, other.size);
    if other == region {
        let help = "compare it with DATA or another buffer";
        return mistake(word.span(), "a buffer always equals itself", help);
    }
    if ours != theirs {
        let message = format!("the buffers differ in size: {ours} and {theirs} bytes");
        return mistake(word.span(), message, "compare with a `view`");
    }
    Ok(other)
}
