//! The bytes in buffers: data as C++, and the fills and reads that order none of the steps' work.

use super::arguments;
use super::text::{self, size};
use super::writer::Writer;
use crate::calls::Slot;
use crate::plan::{Data, Expected, Extent, Region};
use crate::spec::units::MIB;
use crate::spec::words::{ElementType, MemoryKind};

/// Poison goes through host memory, which a buffer as large as the GPU's might not fit in.
const LARGEST_POISONED: u64 = 256 * MIB;

/// An expression for the first `bytes` of `data`.
fn bytes_of(data: &Data, bytes: u64) -> String {
    let kind = text::element_type(data.element());
    let bytes = size(bytes);
    match *data {
        Data::Element { element, bits } => format!(
            "repeated<{kind}>({bytes}, {})",
            text::element(element, bits)
        ),
        Data::List { element, ref bytes } => {
            let bits = |chunk: &[u8]| {
                chunk
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            };
            let values = bytes
                .chunks(element.size() as usize)
                .map(|chunk| text::element(element, bits(chunk)));
            format!("listed<{kind}>({{{}}})", text::list(values))
        }
        Data::Ramp(_) => format!("ramp<{kind}>({bytes})"),
        Data::Random(seed) => format!("random_bytes({bytes}, {})", text::integer(seed.into())),
    }
}

/// Without data, it poisons the region.
pub fn fill(w: &mut Writer, region: Region, data: Option<&Data>) {
    let bytes = match data {
        _ if !w.draft.may_succeed() => return,
        Some(data) => bytes_of(data, region.size),
        None if region.size <= LARGEST_POISONED => format!("poison({})", size(region.size)),
        None => return,
    };
    let (place, target) = reach(w, region);
    w.draft.line(format!("write_{place}({target}, {bytes});"));
}

/// The argument of `run_host_write`.
pub fn host_write(w: &mut Writer, to: Region, data: &Data) -> String {
    format!(
        "new HostWrite{{{}, {}}}",
        arguments::host_pointer(w, to),
        bytes_of(data, to.size)
    )
}

pub fn expect(
    w: &mut Writer,
    region: Region,
    equals: &Expected,
    element: ElementType,
    tolerance: Option<f64>,
) {
    let actual = read(w, region);
    let wanted = match equals {
        Expected::Data(data) => bytes_of(data, region.size),
        Expected::Buffer(other) => read(w, *other),
    };
    let tolerance = tolerance.map(|tolerance| text::element(ElementType::F64, tolerance.to_bits()));
    let arguments = [text::element_type(element), actual, wanted]
        .into_iter()
        .chain(tolerance);
    w.draft
        .line(format!("EXPECT_CONTENTS({});", text::list(arguments)));
}

fn read(w: &mut Writer, region: Region) -> String {
    match reach(w, region) {
        ("box", source) => format!("read_box({source})"),
        (place, source) => format!("read_{place}({source}, {})", size(region.size)),
    }
}

/// Which pair of helpers reads and writes a region, and their first argument.
fn reach(w: &mut Writer, region: Region) -> (&'static str, String) {
    let buffer = w.instance.buffer(region.buffer);
    if buffer.kind.is_host_visible() {
        return ("host", arguments::host_pointer(w, region));
    }
    w.prologue.stage(region.size);
    let Some(Extent {
        bytes,
        rows,
        slices,
    }) = buffer.extent
    else {
        return ("device", arguments::address(w, region));
    };
    let name = arguments::of_slot(w, Slot::Buffer(region.buffer), "");
    let memory = match buffer.kind {
        MemoryKind::Array => name,
        _ => format!(
            "nullptr, {name}, {}",
            arguments::of_slot(w, Slot::Pitch(region.buffer), "")
        ),
    };
    ("box", format!("{{{bytes}, {rows}, {slices}, {memory}}}"))
}
