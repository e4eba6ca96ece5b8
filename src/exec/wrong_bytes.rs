//! Words for a buffer that does not hold what was expected, and for where its bytes came from.

use super::comparison::{are_from, float};
use crate::plan::{
    Data, Difference, Instance, Launch, Op, Region, Step, Surface, Work, WrongElement,
};
use crate::spec::Diagnostic;
use crate::spec::words::ElementType;

/// What an expectation on a buffer found.
#[derive(Clone, Copy)]
pub struct WrongBytes<'a> {
    pub instance: &'a Instance,
    pub step: &'a Step,
    pub region: Region,
    pub element: ElementType,
    pub difference: &'a Difference,
}

/// `writer` is the step that should last have written the first wrong element.
pub fn describe(found: WrongBytes, writer: Option<&Step>) -> Diagnostic {
    let (instance, region, element) = (found.instance, found.region, found.element);
    let (step, difference) = (found.step, found.difference);
    let surface = as_a_box(instance, region, writer);
    let values = |wrong: &WrongElement| {
        format!(
            "expected {}, got {}",
            element_text(element, wrong.expected),
            element_text(element, wrong.actual)
        )
    };
    let place = |wrong: &WrongElement| {
        let within = surface.and_then(|surface| position(surface, region.offset + wrong.offset));
        format!("offset {}{}", wrong.offset, within.unwrap_or_default())
    };
    let first = &difference.first[0];
    let unit = if element.size() == 1 {
        "bytes"
    } else {
        "elements"
    };
    let count = format!(
        "{} of {} {unit} differ",
        difference.wrong_elements,
        region.size / element.size()
    );
    let message = format!(
        "{} differs at offset {}: {}; {count}",
        instance.describe(region),
        first.offset,
        values(first)
    );
    let mut diagnostic = Diagnostic::new(step.origin.span, message).label(format!(
        "{} at {}",
        values(first),
        place(first)
    ));
    let others = difference.first[1..]
        .iter()
        .map(|wrong| format!("at {}: {}", place(wrong), values(wrong)));
    diagnostic.notes.extend(others);
    diagnostic
        .related
        .extend(writer.map(|writer| (writer.origin.span, "last written here".into())));
    diagnostic.notes.extend(provenance(found, writer));
    diagnostic
}

/// Says where the wrong elements came from, if the spec shows that.
fn provenance(found: WrongBytes, writer: Option<&Step>) -> Option<String> {
    let (instance, own) = (found.instance, found.region.buffer);
    if let Some(buffer) = found.difference.poison_of {
        let name = &instance.buffer(buffer).name;
        return Some(match buffer == own {
            true => "these are still the poison of a new buffer: nothing has written them".into(),
            false => {
                format!("these are the poison of `{name}`, which was read before it was written")
            }
        });
    }
    let (earlier, to) = earlier_value(found)?;
    if to.buffer == own && writer.is_some_and(|writer| writer.index == earlier.index) {
        return None;
    }
    let (line, place) = (
        instance.source.line(earlier.origin.span),
        instance.describe(to),
    );
    let still = if to.buffer == own { "still " } else { "" };
    Some(format!(
        "these are {still}the values that line {line} put in {place}"
    ))
}

/// Whether the wrong elements are what `writer`, or with none the allocation, left there. The
/// expectation is then at fault, and no function.
pub fn are_untouched(found: WrongBytes, writer: Option<&Step>) -> bool {
    let (region, difference) = (found.region, found.difference);
    let known = earlier_value(found);
    let own = known.filter(|(_, to)| to.buffer == region.buffer);
    match writer {
        Some(writer) => own.is_some_and(|(earlier, _)| earlier.index == writer.index),
        None => {
            own.is_some_and(|(earlier, _)| matches!(earlier.op, Op::Alloc { .. }))
                || difference.poison_of == Some(region.buffer)
        }
    }
}

/// The rows and slices of the region: the buffer's own, or those of the box that was written to it.
fn as_a_box(instance: &Instance, region: Region, writer: Option<&Step>) -> Option<Surface> {
    if let Some(extent) = instance.buffer(region.buffer).extent {
        return Some(Surface {
            pitch: extent.bytes,
            rows: extent.rows,
            ..Surface::row(region)
        });
    }
    let (Op::Blocking(work) | Op::Enqueue { work, .. }) = &writer?.op else {
        return None;
    };
    match work {
        Work::CopyBox(copy) => Some(copy.to),
        Work::Memset(memset) if memset.dimensions > 1 => Some(memset.to),
        _ => None,
    }
    .filter(|surface| surface.region.buffer == region.buffer)
}

fn position(surface: Surface, offset: u64) -> Option<String> {
    let offset = offset.checked_sub(surface.region.offset)?;
    let row = offset.checked_div(surface.pitch)?;
    let rows = surface.rows.max(1);
    Some(format!(
        " (byte {} of row {}, slice {})",
        offset % surface.pitch,
        row % rows,
        row / rows
    ))
}

/// The latest step whose known data the wrong elements equal. One that wrote this very buffer comes
/// before one that wrote another, from which they may have been copied.
fn earlier_value<'a>(found: WrongBytes<'a>) -> Option<(&'a Step, Region)> {
    let (instance, region, element) = (found.instance, found.region, found.element);
    let (step, difference) = (found.step, found.difference);
    let end = difference.first.last()?.offset + element.size();
    let explains = |earlier: &'a Step| {
        let (to, data) = known_write(instance, earlier)?;
        let start = if to.buffer == region.buffer {
            region.offset.checked_sub(to.offset)?
        } else {
            0
        };
        (start + end <= to.size && are_from(&difference.first, element, &data, start))
            .then_some((earlier, to))
    };
    let candidates = instance.steps[..step.index].iter().filter_map(explains);
    candidates.max_by_key(|(_, to)| to.buffer == region.buffer)
}

/// What a step writes, if the spec spells that out.
fn known_write(instance: &Instance, step: &Step) -> Option<(Region, Data)> {
    let repeated = |element, value: u32| Data::Element {
        element,
        bits: value.into(),
    };
    match &step.op {
        Op::Alloc { buffer, fill } => Some((instance.whole(*buffer), fill.clone()?)),
        Op::Write { to, data }
        | Op::Enqueue {
            work: Work::Callback { to, data },
            ..
        } => Some((*to, data.clone())),
        Op::Blocking(work) | Op::Enqueue { work, .. } => match work {
            Work::Memset(memset) => {
                Some((memset.to.region, repeated(memset.element, memset.value)))
            }
            Work::Kernel(Launch::Fill { buffer, value }) => {
                Some((*buffer, repeated(ElementType::U32, *value)))
            }
            _ => None,
        },
        _ => None,
    }
}

fn element_text(element: ElementType, bits: u64) -> String {
    let unused_bits = 64 - 8 * element.size();
    match element {
        ElementType::U8 => format!("{bits} ({bits:#04x})"),
        ElementType::F32 => format!("f32 {}", f32::from_bits(bits as u32)),
        ElementType::F64 => format!("f64 {}", float(element, bits)),
        _ if element.is_signed() => {
            format!("{element} {}", (bits << unused_bits) as i64 >> unused_bits)
        }
        _ => format!("{element} {bits} ({bits:#x})"),
    }
}
