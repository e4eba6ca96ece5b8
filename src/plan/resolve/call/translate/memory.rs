//! The memory that a call's addresses name, under the checks of typed steps.

use super::{Translator, objects};
use crate::effects::{BoxSide, ByteRange, Space};
use crate::plan::resolve::call::operand::{CallValue, LARGEST, clamped};
use crate::plan::resolve::call::saves::Leftover;
use crate::plan::resolve::call::scalar::plain;
use crate::plan::resolve::memory as typed;
use crate::plan::resolve::state::plain_buffer;
use crate::plan::resolve::surface::BoxPlace;
use crate::plan::resolve::{
    BufferView, Resolved, Resolver, mistake, optional, used_after, virtual_memory,
};
use crate::plan::{Data, Extent, Op, RawArgument, Region, StreamId, Surface};
use crate::spec::Span;
use crate::spec::scalars::Word;
use crate::spec::words::{ElementType, MemoryFlag, MemoryKind};

/// When CUDA has finished with memory that is a part of a call's own arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    DuringTheCall,
    Later,
}

/// The size that stands in for one that CUDA alone knows, and checks.
pub const FOREIGN_BYTES: u64 = 1 << 36;

/// Adds a buffer for memory that no spec can name: pageable memory of some size, or else a symbol.
pub fn unnamed_buffer(
    t: &mut Translator,
    name: &str,
    size: Option<u64>,
    fill: Option<Data>,
) -> Resolved<Region> {
    let kind = size.map_or(MemoryKind::Device, |_| MemoryKind::Pageable);
    let size = size.unwrap_or(FOREIGN_BYTES);
    let buffer = typed::add_buffer(t.r, plain_buffer(name.into(), kind, size, t.r.here.span()))?;
    t.call
        .unknown_contents
        .extend(fill.is_none().then_some(buffer));
    t.call.ops.push(Op::Alloc { buffer, fill });
    Ok(t.r.instance.whole(buffer))
}

pub fn check_not_freed(r: &Resolver, region: Region, span: Span) -> Resolved<Region> {
    let Some(at) = r.lifetimes.freed_at(region.buffer) else {
        return Ok(region);
    };
    let message = format!("{} is used after it is freed", r.instance.describe(region));
    used_after(span, message, "freed", at)
}

/// Refuses a call that would leave CUDA with a pointer into its own arguments.
pub fn dangling<T>(address: &CallValue) -> Resolved<T> {
    let name = address.name;
    let message = format!("CUDA may use `{name}` after the call has returned");
    let help = "a value or a `save` lasts only for the call; use a buffer, or a synchronous copy";
    mistake(address.span, message, help)
}

/// The memory at an address: a buffer, or the bytes of an argument such as `{u32: 5}`.
fn at(t: &mut Translator, address: &CallValue, usage: Use) -> Resolved<Option<Region>> {
    let value = address.value().ok_or_else(|| address.unknown())?;
    let fill = match *value {
        // CUDA looks an address up, so a step that must fail may have a freed one.
        RawArgument::Address(region) => match check_not_freed(t.r, region, address.span) {
            Err(_) if !t.r.here.may_succeed() => return Ok(None),
            result => return result.map(Some),
        },
        RawArgument::Stale(_) => return Ok(None),
        RawArgument::Null => return t.r.buffers().refuse_null(address.span).map(|()| None),
        _ if usage == Use::Later => return dangling(address),
        RawArgument::Typed(element, ref all) => Some(Data::list(element, all)),
        RawArgument::Text(ref text) => {
            let bytes = Vec::from_iter(text.bytes().chain([0]).map(u64::from));
            Some(Data::list(ElementType::U8, &bytes))
        }
        _ => None,
    };
    let size = value.bytes_behind(&t.r.instance.saved);
    let size = size.ok_or_else(|| address.unknown())? as u64;
    unnamed_buffer(t, address.name, Some(size), fill).map(Some)
}

/// CUDA checks where its own allocations end, so a step that must fail may run past that. Nothing
/// checks the host's memory, or a view.
fn within<T>(
    b: BufferView,
    region: Region,
    address: &CallValue,
    check: impl FnOnce(&Word) -> Resolved<T>,
) -> Resolved<Option<T>> {
    let buffer = b.instance.buffer(region.buffer);
    let is_checked = !buffer.kind.is_on_host() && region.end() == buffer.size;
    match check(&plain(&buffer.name, address.span)) {
        Err(_) if is_checked && !b.here.may_succeed() => Ok(None),
        result => result.map(Some),
    }
}

/// The bytes as a region, which then passes `check`.
pub fn region(
    t: &mut Translator,
    ByteRange(address, size): &ByteRange<CallValue>,
    check: impl FnOnce(BufferView, Region, Span) -> Resolved<Region>,
) -> Resolved<Option<Region>> {
    let Some(whole) = at(t, address, Use::Later)? else {
        return Ok(None);
    };
    let b = t.r.buffers();
    let size = size.clone().map_err(|size| size.unknown())?.min(LARGEST);
    let fits = within(b, whole, address, |word| {
        b.check_fits(size.into(), whole, word)
    })?;
    optional(&fits, |()| check(b, whole.first(size), address.span))
}

pub fn managed(t: &mut Translator, bytes: &ByteRange<CallValue>) -> Resolved<Option<Region>> {
    region(t, bytes, |b, region, span| {
        b.check_kind(region, span, MemoryKind::Managed)
    })
}

/// Addresses whose size only a run knows are not followed, and no call may touch them.
pub fn reserved(t: &mut Translator, bytes: &ByteRange<CallValue>) -> Resolved<Option<Region>> {
    match bytes.0.region() {
        Some(_) => region(t, bytes, |b, region, span| {
            b.check_kind(region, span, MemoryKind::Virtual)
        }),
        None => Ok(None),
    }
}

pub fn surface(
    t: &mut Translator,
    side: &BoxSide<CallValue>,
    extent: Extent,
    usage: Use,
) -> Resolved<Option<Surface>> {
    let region = match side.space {
        _ if extent.volume() == 0 => None,
        Space::Symbol => Some(unnamed_buffer(t, "symbol", None, None)?),
        Space::Address | Space::Array => at(t, &side.base, usage)?,
    };
    let Some(region) = region else {
        return Ok(None);
    };
    let (b, origin) = (t.r.buffers(), clamped(side.origin));
    let shape = b.instance.buffer(region.buffer).extent;
    let [pitch, rows] = [side.pitch, side.rows].map(|it| (it != 0).then_some(it.min(LARGEST)));
    let is_one_row = extent.rows == 1 && extent.slices == 1;
    let has_own_shape =
        shape.is_some_and(|it| pitch.is_none() && rows.is_none_or(|rows| rows == it.rows));
    within(b, region, &side.base, |word| {
        let mut placement = BoxPlace {
            region,
            word,
            origin,
            pitch: None,
            rows: None,
        };
        match side.space {
            Space::Array if is_one_row => return placement.array_run(b, extent.bytes),
            Space::Array => return placement.surface(b, extent),
            _ if has_own_shape && !is_one_row => return placement.surface(b, extent),
            _ => {}
        }
        // CUDA ignores the pitch of a lone row, and the height of a lone slice.
        if !is_one_row || origin.rows > 0 || origin.slices > 0 {
            placement.pitch = pitch.or(shape.map(|whole| whole.bytes));
        }
        placement.rows = rows.filter(|_| extent.slices > 1 || origin.slices > 0);
        placement.linear(b, extent)
    })
}

/// `stream` is given for a stream-ordered free, or a graph's.
pub fn free(
    t: &mut Translator,
    address: &CallValue,
    stream: Option<StreamId>,
) -> Resolved<Option<Region>> {
    let Some(Some(region)) = optional(&address.region(), |_| at(t, address, Use::Later))? else {
        return Ok(None);
    };
    t.remove_leftover(Leftover::Memory(region.buffer));
    typed::free_region(t.r, region, address.span, stream).map(Some)
}

pub fn register(
    t: &mut Translator,
    bytes: &ByteRange<CallValue>,
    is_read_only: bool,
) -> Resolved<Option<Op>> {
    Ok(region(t, bytes, |_, region, _| Ok(region))?.map(|region| {
        t.add_leftover(Leftover::Registration(region.buffer, region.offset));
        let flags = Vec::from_iter(is_read_only.then_some(MemoryFlag::ReadOnly));
        typed::register_region(t.r, region, flags)
    }))
}

pub fn unregister(t: &mut Translator, region: Region) -> Op {
    t.remove_leftover(Leftover::Registration(region.buffer, region.offset));
    typed::unregister(t.r, region)
}

pub fn map(
    t: &mut Translator,
    bytes: &ByteRange<CallValue>,
    physical: &CallValue,
    offset: &CallValue,
) -> Resolved<Option<Op>> {
    let Some(region) = reserved(t, bytes)? else {
        return Ok(None);
    };
    let offset = offset.known()?;
    let physical = match physical.value() {
        Some(&RawArgument::Physical(physical)) => physical,
        _ => objects::physical(t, "imported".into(), offset + region.size),
    };
    virtual_memory::map_region(t.r, region, physical, offset, bytes.0.span).map(Some)
}
