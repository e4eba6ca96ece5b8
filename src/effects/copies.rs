//! The operands of copies and memsets, in each of the ways that the two APIs describe them.

use super::commands::Commands;
use super::fields::{Members, is, number};
use super::{BoxSide, ByteRange, Command, Fill, Known, Memcpy, Space, Value};
use crate::catalogue::names::*;

/// The paths of a width, a height and a depth, for [`Members::triple`].
pub const EXTENT: &str = "ByteCount|count|size|N|WidthInBytes|Width|width|extent.width \
    Height|height|extent.height Depth|extent.depth";

fn flat<V>(base: V) -> BoxSide<V> {
    BoxSide {
        base,
        space: Space::Address,
        origin: [0; 3],
        pitch: 0,
        rows: 0,
    }
}

fn transfer<V>([from, to]: [BoxSide<V>; 2], extent: [u64; 3], dimensions: u8) -> Memcpy<V> {
    Memcpy {
        from,
        to,
        extent,
        dimensions,
        is_peer: false,
        is_batched: false,
        reads_at_once: false,
    }
}

fn pitch<V: Value>(fields: &Members<V>, paths: &str, base: &V) -> Known<u64, V> {
    fields
        .find(paths)
        .map_or(Ok(0), |pitch| pitch.pitch_of(base).ok_or(pitch))
}

/// Converts the width, and each array's origin, from elements to bytes. Returns an element's size.
fn in_bytes<V: Value>(sides: &mut [BoxSide<V>; 2], extent: &mut [u64; 3]) -> Known<u64, V> {
    let mut largest = 1;
    for side in sides.iter_mut().filter(|side| side.space == Space::Array) {
        let size = side.base.element_size().ok_or_else(|| side.base.clone())?;
        side.origin[0] = side.origin[0].saturating_mul(size);
        largest = largest.max(size);
    }
    extent[0] = extent[0].saturating_mul(largest);
    Ok(largest)
}

/// One end of a single copy. `end` is `src` or `dst`, and stands for `*` in a path. `way` is how
/// the function's name speaks of that end, as in `FromArray`.
fn side<V: Value>(name: &str, fields: &Members<V>, end: &str, way: &str) -> Known<BoxSide<V>, V> {
    let named = |paths: &str| paths.replace('*', end);
    let is_named = |what| {
        name.split_once(way)
            .is_some_and(|(_, rest)| rest.starts_with(what))
    };
    // The runtime's description of a box has both an array and a pointer for each end.
    let is_array = |array: V| fields.find("srcPos").is_none() || !array.is_null();
    let kind = fields.find(&named("*MemoryType"));
    let (space, base) = match kind.as_ref().map(number).transpose()? {
        Some(kind) if is(kind, CU_MEMORYTYPE_HOST) => (Space::Address, "*Host"),
        Some(kind) if is(kind, CU_MEMORYTYPE_ARRAY) => (Space::Array, "*Array"),
        Some(_) => (Space::Address, "*Device"),
        _ if fields.find(&named("*Array")).is_some_and(is_array) => (Space::Array, "*Array"),
        _ if is_named("Array") || name.contains("ArrayToArray") => (Space::Array, "*"),
        _ if is_named("Symbol") => (Space::Symbol, "symbol"),
        _ => (Space::Address, "*|*Ptr.ptr|*Device|*Host"),
    };
    let base = fields.get(&named(base));
    // An offset that names no end belongs to the array or the symbol.
    let origin = match (space, end) {
        (Space::Address, _) => "*XInBytes|*Pos.x *Y|*Pos.y *Z|*Pos.z",
        (_, "src") if name.contains("ArrayToArray") => "wOffsetSrc hOffsetSrc",
        _ if name.contains("ArrayToArray") => "wOffsetDst hOffsetDst",
        _ => "*XInBytes|*Pos.x|*Offset|wOffset|offset *Y|*Pos.y|hOffset *Z|*Pos.z",
    };
    let pitches = format!("{end}Pitch|{end}Ptr.pitch|{}pitch", &end[..1]);
    Ok(BoxSide {
        origin: fields.triple(&named(origin), 0)?,
        pitch: pitch(fields, &pitches, &base)?,
        rows: fields.number(&named("*Height|*Ptr.ysize"))?,
        base,
        space,
    })
}

/// A single copy, from a function's parameters or from either API's description of a box.
pub fn copy<V: Value>(name: &str, fields: &Members<V>) -> Known<Command<V>, V> {
    let from = side(name, fields, "src", "From")?;
    let mut sides = [from, side(name, fields, "dst", "To")?];
    let mut extent = fields.triple(EXTENT, 1)?;
    if fields.find("srcPos").is_some() {
        in_bytes(&mut sides, &mut extent)?;
    }
    let given = EXTENT.split(' ').filter_map(|paths| fields.find(paths));
    Ok(Command::Copy(Memcpy {
        is_peer: name.contains("Peer"),
        is_batched: name.contains("WithAttributes"),
        reads_at_once: reads_at_once(&fields.within("attr"))?,
        ..transfer(sides, extent, given.count() as u8)
    }))
}

fn reads_at_once<V: Value>(attributes: &Members<V>) -> Known<bool, V> {
    attributes.is("srcAccessOrder", CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL)
}

pub fn copy_batch<V: Value>(call: &Members<V>) -> Commands<V> {
    let [sources, targets, sizes] = ["srcs", "dsts", "sizes"].map(|list| call.list(list, "count"));
    let (sizes, mut copies) = (sizes?, vec![]);
    let attributes = call.settings("attrs", "attrsIdxs", "numAttrs", sizes.len())?;
    let operands = sources?.into_iter().zip(targets?).zip(sizes);
    for (((from, to), size), attributes) in operands.zip(attributes) {
        copies.push(Command::Copy(Memcpy {
            is_batched: true,
            reads_at_once: attributes.as_ref().map_or(Ok(false), reads_at_once)?,
            ..transfer([flat(from), flat(to)], [number(&size)?, 1, 1], 1)
        }));
    }
    Ok(copies)
}

/// One copy of a 3D batch.
pub fn operand_copy<V: Value>(copy: &Members<V>) -> Known<Command<V>, V> {
    let side = |end| {
        let operand = copy.within(end);
        let mut side = flat(operand.get("op.ptr.ptr"));
        if operand.is("type", CU_MEMCPY_OPERAND_TYPE_ARRAY)? {
            (side.base, side.space) = (operand.get("op.array.array"), Space::Array);
            side.origin = operand.within("op.array.offset").triple("x y z", 0)?;
        } else {
            side.pitch = pitch(&operand, "op.ptr.rowLength", &side.base)?;
            side.rows = operand.number("op.ptr.layerHeight")?;
        }
        Ok(side)
    };
    let (mut sides, mut extent) = ([side("src")?, side("dst")?], copy.triple(EXTENT, 0)?);
    let element_size = in_bytes(&mut sides, &mut extent)?;
    for side in &mut sides {
        side.pitch = side.pitch.saturating_mul(element_size);
    }
    Ok(Command::Copy(Memcpy {
        is_batched: true,
        reads_at_once: reads_at_once(copy)?,
        ..transfer(sides, extent, 3)
    }))
}

pub fn fabric_batch<V: Value>(call: &Members<V>) -> Commands<V> {
    let mut accesses = vec![];
    for copy in call.list("opList", "numOps")? {
        let copy = Members::Struct(copy);
        if copy.is("src.type", CU_FABRIC_COPY_OPERAND_TYPE_POINTER)? {
            accesses.push(Command::Read(copy.bytes("src.op.ptr.ptr", "size")));
        }
        if copy.is("dst.type", CU_FABRIC_COPY_OPERAND_TYPE_POINTER)? {
            accesses.push(Command::Write(copy.bytes("dst.op.ptr.ptr", "size")));
        }
    }
    Ok(accesses)
}

pub fn decompress<V: Value>(call: &Members<V>) -> Commands<V> {
    let jobs = call.each("paramsArray", "count", |job| {
        Ok([
            Command::Read(job.bytes("src", "srcNumBytes")),
            Command::Write(job.bytes("dst", "dstNumBytes")),
            Command::Write(ByteRange(job.get("dstActBytes"), Ok(4))),
        ])
    });
    Ok(jobs?.concat())
}

pub fn memset<V: Value>(name: &str, fields: &Members<V>) -> Known<Command<V>, V> {
    let by_name = 1 + u64::from(name.ends_with("16")) + 3 * u64::from(name.ends_with("32"));
    let element_size = fields.number_or("elementSize", by_name)?;
    let mut extent = fields.triple(EXTENT, 1)?;
    extent[0] = extent[0].saturating_mul(element_size);
    let mut to = flat(fields.get("dstDevice|devPtr|dst|pitchedDevPtr.ptr"));
    to.pitch = pitch(fields, "dstPitch|pitch|pitchedDevPtr.pitch", &to.base)?;
    to.rows = fields.number("pitchedDevPtr.ysize")?;
    Ok(Command::Memset(Fill {
        to,
        extent,
        element_size,
        value: fields.get("uc|us|ui|value"),
    }))
}
