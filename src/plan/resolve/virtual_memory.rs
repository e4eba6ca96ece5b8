//! Virtual memory: reservations, physical memory and mappings.

use super::state::plain_buffer;
use super::{Resolved, Resolver, memory};
use crate::plan::{Handle, Op, PhysicalId, Region};
use crate::spec::Span;
use crate::spec::steps::memory as written;
use crate::spec::units::format_size;
use crate::spec::words::MemoryKind;

pub fn reserve(r: &mut Resolver, step: &written::ReserveStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let size = step.size.get(r.scope)?;
    let mut buffer = plain_buffer(name.text.clone(), MemoryKind::Virtual, size, r.here.span());
    buffer.align = memory::alignment(r.scope, &step.align)?;
    let buffer = memory::add_named_buffer(r, name, buffer)?;
    Ok(Op::Alloc { buffer, fill: None })
}

pub fn create(r: &mut Resolver, step: &written::CreateStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let size = step.size.get(r.scope)?;
    let names = &mut r.instance.names;
    let physical = r.memory.add_physical(names, &name.text, size);
    let shareable = r.scope.flag(&step.shareable, false)?;
    r.memory
        .set_shareable(Handle::Physical(physical), shareable);
    r.bind_handle(name, Handle::Physical(physical));
    Ok(Op::CreatePhysical {
        physical,
        size,
        shareable,
    })
}

pub fn map(r: &mut Resolver, step: &written::MapStep) -> Resolved<Op> {
    let region = r.buffers().of_kind(&step.buffer, MemoryKind::Virtual)?;
    let physical = r.find().physical(&step.to)?;
    let offset = r.scope.size(&step.offset)?.unwrap_or(0);
    r.memory.map(region.buffer);
    map_region(r, region, physical, offset, step.to.span())
}

pub fn map_region(
    r: &Resolver,
    region: Region,
    physical: PhysicalId,
    offset: u64,
    span: Span,
) -> Resolved<Op> {
    let size = r.memory.physical_size(physical);
    if offset + region.size > size {
        let size = format_size(size);
        let message = format!("the mapping runs past the end of {size} of physical memory");
        r.here.refuse(span, message, "map a smaller `view`")?;
    }
    Ok(Op::Map {
        region,
        physical,
        offset,
    })
}
