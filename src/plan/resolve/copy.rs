//! Copies and memsets.

use super::state::{StepSettings, given};
use super::surface::{BoxPlace, overlap};
use super::{BufferView, Resolved, data, mistake, surface};
use crate::plan::{BoxCopy, BufferId, Extent, Memset, Region, Route, Surface, Work};
use crate::spec::Span;
use crate::spec::scalars::{Condition, Size, Word};
use crate::spec::steps::copy as written;
use crate::spec::words::{ElementType, MemoryKind};

fn route(b: BufferView, unified: &Option<Condition>, peer: &Option<Condition>) -> Resolved<Route> {
    let (unified, peer) = (b.scope.flag(unified, false)?, b.scope.flag(peer, false)?);
    let here = b.here;
    here.forbid_if(unified && peer, "unified", "a peer copy")?;
    here.forbid_if(peer && here.graph.is_some(), "peer", "a graph's node")?;
    Ok(match (unified, peer) {
        (_, true) => Route::Peer,
        (true, _) => Route::Unified,
        _ => Route::Directed,
    })
}

/// Checks one side of a copy that takes this route.
pub fn check_peer(b: BufferView, route: Route, region: Region, span: Span) -> Resolved<()> {
    if route == Route::Peer && b.kind(region).is_on_host() {
        let help = "a peer copy is between devices: remove `peer`";
        b.refuse_kind(region, span, "device", help)?;
    }
    Ok(())
}

pub fn check_apart(b: BufferView, from: &Surface, to: &Surface, extent: Extent) -> Resolved<()> {
    if from.region.buffer == BufferId::NULL || !overlap(from, to, extent) {
        return Ok(());
    }
    let help = "CUDA leaves that undefined: copy through another buffer";
    b.here
        .mistake("the source and the destination overlap", help)
}

/// The source and destination of a linear copy, which `find` looks up, cut to its size.
pub fn sides(
    b: BufferView,
    words: [&Word; 2],
    size: &Option<Size>,
    find: impl Fn(&Word) -> Resolved<Region>,
) -> Resolved<(Region, Region)> {
    let (from, to) = (find(words[0])?, find(words[1])?);
    let has_source = from.buffer != BufferId::NULL;
    let whole = if has_source { from.size } else { to.size };
    let size = b.scope.size(size)?.unwrap_or(whole);
    for (region, word) in [from, to].into_iter().zip(words) {
        if region.buffer != BufferId::NULL {
            b.check_fits(size.into(), region, word)?;
        }
    }
    let (from, to) = (from.first(size), to.first(size));
    check_apart(b, &Surface::row(from), &Surface::row(to), Extent::row(size))?;
    Ok((from, to))
}

pub fn linear(b: BufferView, step: &written::CopyStep) -> Resolved<Work> {
    let side = |word: &Word| b.check_validated(b.linear_or_1d_array(word)?, word);
    let (from, to) = sides(b, [&step.from, &step.to], &step.size, side)?;
    let route = route(b, &step.unified, &step.peer)?;
    if b.kind(from) == MemoryKind::Array || b.kind(to) == MemoryKind::Array {
        let place = "a `copy` with an array";
        b.here
            .forbid_if(route == Route::Unified, "unified", place)?;
        b.here.forbid_if(route == Route::Peer, "peer", place)?;
        if b.here.graph.is_some() {
            let message = "a graph has no linear copy with an array";
            return b.here.mistake(message, "use `copy_2d`");
        }
    }
    check_peer(b, route, from, step.from.span())?;
    check_peer(b, route, to, step.to.span())?;
    Ok(Work::Copy { from, to, route })
}

pub fn batch(b: BufferView, step: &written::CopyBatchStep) -> Resolved<Work> {
    check_batch(b.here, step.copies.len())?;
    let linear = |word: &Word| b.linear(word);
    let copies = step.copies.iter();
    let copies = copies.map(|copy| sides(b, [&copy.from, &copy.to], &copy.size, linear));
    Ok(Work::CopyBatch(copies.collect::<Resolved<_>>()?))
}

pub fn check_batch(here: &StepSettings, length: usize) -> Resolved<()> {
    match length {
        0 => here.refuse(here.span(), "the batch is empty", "list at least one entry"),
        _ => Ok(()),
    }
}

pub fn of_box(b: BufferView, step: &written::CopyBoxStep, three_d: bool) -> Resolved<Work> {
    let layout = [&step.from_pitch, &step.from_rows];
    let from = BoxPlace::new(b, &step.from, &step.from_origin, layout)?;
    let layout = [&step.to_pitch, &step.to_rows];
    let to = BoxPlace::new(b, &step.to, &step.to_origin, layout)?;
    let extent = match (&step.extent, from.rest(b).or(to.rest(b))) {
        (None, Some(rest)) => rest,
        (extent, _) => {
            let place = "a copy between linear buffers";
            surface::extent(b.scope, b.here.required(extent, "extent", place)?)?.0
        }
    };
    if !three_d {
        let only_3d = given!(step => from_rows, to_rows, peer);
        b.here.forbid(only_3d, "`copy_2d`")?;
        if extent.slices != 1 || from.origin.slices != 0 || to.origin.slices != 0 {
            let message = "`copy_2d` copies within one slice";
            return b.here.mistake(message, "use `copy_3d`");
        }
    }
    let route = route(b, &step.unified, &step.peer)?;
    let (from, to) = (from.surface(b, extent)?, to.surface(b, extent)?);
    check_peer(b, route, from.region, step.from.span())?;
    check_peer(b, route, to.region, step.to.span())?;
    check_apart(b, &from, &to, extent)?;
    Ok(Work::CopyBox(Box::new(BoxCopy {
        from,
        to,
        extent,
        three_d,
        route,
    })))
}

pub const MEMSET_ELEMENTS: [ElementType; 3] = [ElementType::U8, ElementType::U16, ElementType::U32];

pub fn memset(b: BufferView, step: &written::MemsetStep) -> Resolved<Work> {
    let (element, value) = data::single(b.scope, &step.value, &MEMSET_ELEMENTS)?;
    let target = BoxPlace::new(b, &step.buffer, &None, [&step.pitch, &step.rows])?;
    let (here, region, span) = (b.here, target.region, step.buffer.span());
    if b.kind(region) == MemoryKind::Array {
        let help = "give it a `fill`, or copy into it";
        return mistake(span, "CUDA has no memset for arrays", help);
    }
    let (extent, dimensions) = match (&step.extent, target.rest(b)) {
        (Some(extent), _) => surface::extent(b.scope, extent)?,
        (None, Some(whole)) => (whole, if whole.slices > 1 { 3 } else { 2 }),
        // CUDA would not look at the address for no bytes.
        (None, None) if region.buffer == BufferId::NULL => (Extent::row(element.size()), 1),
        (None, None) => (Extent::row(region.size), 1),
    };
    let (pitch, rows) = (given!(step => pitch), given!(step => rows));
    here.forbid(pitch.filter(|_| dimensions < 2), "a 1D `memset`")?;
    here.forbid(rows.filter(|_| dimensions < 3), "a `memset` without slices")?;
    if dimensions == 3 && here.graph.is_some() {
        let message = "a graph's memset has at most two dimensions";
        return here.mistake(message, "use a node for each slice");
    }
    data::whole_elements(element, extent.bytes, step.value.span)?;
    let to = target.surface(b, extent)?;
    check_memset(b, region, target.pitch, element, span)?;
    Ok(Work::Memset(Box::new(Memset {
        to,
        extent,
        dimensions,
        element,
        value: value as u32,
    })))
}

pub fn check_memset(
    b: BufferView,
    region: Region,
    pitch: Option<u64>,
    element: ElementType,
    span: Span,
) -> Resolved<()> {
    if !b.is_reachable(region) {
        let help = "`register` it, or use `write`";
        b.refuse_kind(region, span, "device, pinned or managed", help)?;
    }
    let size = element.size();
    if !(region.offset | pitch.unwrap_or(0)).is_multiple_of(size) {
        let message = format!("this is not aligned for {element}");
        b.here
            .refuse(span, message, &format!("use multiples of {size}"))?;
    }
    Ok(())
}
