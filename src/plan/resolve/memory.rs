//! Buffers: allocation, views, frees and registration.

use super::state::{ContextOwned, Life, NewName, Referent, given, plain_buffer, push};
use super::{BufferView, Resolved, Resolver, buffers, data, mistake, optional, surface};
use crate::plan::scope::Scope;
use crate::plan::{Buffer, BufferId, Data, Extent, Handle, Op, PoolId, Region, StreamId, Work};
use crate::spec::scalars::{Choice, Size, Word, keyword};
use crate::spec::steps::memory as written;
use crate::spec::values::WrittenData;
use crate::spec::words::{Keyword, MemoryFlag, MemoryKind, PoolKind};
use crate::spec::{Diagnostic, Several, Span};

pub fn flags(
    scope: &Scope,
    flags: &Several<Choice<MemoryFlag>>,
    allowed: &[MemoryFlag],
) -> Resolved<Vec<MemoryFlag>> {
    let check = |choice: &Choice<MemoryFlag>| match choice.get(scope)? {
        flag if allowed.contains(&flag) => Ok(flag),
        flag => {
            let message = format!("the flag `{flag}` does not apply here");
            let problem = Diagnostic::new(choice.span(), message).help("remove it");
            let words = allowed.iter().map(|flag| flag.word());
            Err(problem.suggest("", words).into())
        }
    };
    flags.0.iter().map(check).collect()
}

pub const PINNED_FLAGS: &[MemoryFlag] = &[
    MemoryFlag::Portable,
    MemoryFlag::Mapped,
    MemoryFlag::WriteCombined,
];

pub fn alignment(scope: &Scope, field: &Option<Size>) -> Resolved<Option<u64>> {
    optional(field, |written| match written.get(scope)? {
        align if align.is_power_of_two() => Ok(align),
        align => {
            let message = format!("{align} is not a power of two");
            mistake(written.0.span, message, "an alignment must be one")
        }
    })
}

pub fn add_named_buffer(r: &mut Resolver, name: NewName, buffer: Buffer) -> Resolved<BufferId> {
    let id = add_buffer(r, buffer)?;
    if r.instance.buffer(id).ends_with_its_context() && !r.here.may_fail() {
        r.add_to_context(ContextOwned::BufferOfAStep(id));
    }
    r.bind(name, Referent::Buffer(r.instance.whole(id)));
    Ok(id)
}

pub fn add_buffer(r: &mut Resolver, mut buffer: Buffer) -> Resolved<BufferId> {
    r.memory.allocate(&buffer, &r.here)?;
    let process = r.find().current().process;
    let topology = &mut r.instance.topology;
    let maker = match buffer.pool {
        Some(PoolId::DEFAULT) => buffer.context,
        Some(pool) => topology.owner(Handle::Pool(pool)),
        None => r.here.context,
    };
    buffer.context = match buffer.ends_with_its_context() {
        true => topology.memory_context(maker),
        false => topology.primary(process, topology.context(maker).gpu),
    };
    Ok(BufferId(push(&mut r.instance.buffers, buffer)))
}

pub fn alloc(r: &mut Resolver, step: &written::AllocStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let (here, scope) = (&r.here, &*r.scope);
    let place = "an `alloc` without a `stream`";
    here.forbid(given!(step => pool), place)?;
    let kind = here.required(&step.kind, "kind", place)?;
    let kind: MemoryKind = keyword(kind.get(scope)?.word(), kind.span())?;
    let mut buffer = plain_buffer(name.text.clone(), kind, 0, here.span());
    if let (MemoryKind::Array, Some(size), None) = (kind, &step.size, &step.extent) {
        here.forbid(given!(step => align), "an array")?;
        buffer.size = size.get(scope)?;
        buffer.extent = Some(Extent::row(buffer.size));
        buffer.is_one_dimensional = true;
    } else if matches!(kind, MemoryKind::Pitched | MemoryKind::Array) {
        let place = "a pitched buffer or an array, which has an `extent`,";
        here.forbid(given!(step => size, align), place)?;
        let extent = here.required(&step.extent, "extent", "a pitched buffer or an array")?;
        let (extent, _) = surface::extent(scope, extent)?;
        (buffer.size, buffer.extent) = (extent.volume(), Some(extent));
    } else {
        let place = "a linear buffer, which has a `size`,";
        here.forbid(given!(step => extent), place)?;
        let size = here.required(&step.size, "size", "a linear buffer")?;
        (buffer.size, buffer.align) = (size.get(scope)?, alignment(scope, &step.align)?);
    }
    let allowed = match kind {
        MemoryKind::Pinned => PINNED_FLAGS,
        MemoryKind::Managed => &[MemoryFlag::AttachHost],
        _ => &[],
    };
    buffer.flags = flags(scope, &step.flags, allowed)?;
    let fill = optional(&step.fill, |fill| data::data(scope, fill, buffer.size))?;
    let buffer = add_named_buffer(r, name, buffer)?;
    Ok(Op::Alloc { buffer, fill })
}

pub fn pool_memory(kind: PoolKind) -> MemoryKind {
    match kind {
        PoolKind::Device => MemoryKind::Device,
        PoolKind::Pinned => MemoryKind::Pinned,
        PoolKind::Managed => MemoryKind::Managed,
    }
}

/// Adds a buffer that is allocated from a pool in stream order, or by a graph.
pub fn add_ordered_buffer(
    r: &mut Resolver,
    mut buffer: Buffer,
    pool: PoolId,
    stream: StreamId,
) -> Resolved<BufferId> {
    buffer.pool = Some(pool);
    buffer.context = r.instance.context_of_stream(stream, r.here.context);
    let id = add_buffer(r, buffer)?;
    if r.find().is_deferred(stream) {
        r.lifetimes.set_life(id, Life::InGraph { freed: false });
    }
    Ok(id)
}

pub fn ordered_alloc(r: &mut Resolver, step: &written::AllocStep) -> Resolved<Work> {
    let name = r.declare(&step.name)?;
    let (here, place) = (&r.here, "a stream-ordered `alloc`");
    here.forbid(given!(step => kind, fill, extent, align), place)?;
    here.forbid_if(!step.flags.0.is_empty(), "flags", place)?;
    here.forbid(here.graph.and(given!(step => pool)), "a graph's allocation")?;
    let pool = optional(&step.pool, |pool| r.find().pool(pool))?.unwrap_or(PoolId::DEFAULT);
    let size = here.required(&step.size, "size", place)?.get(r.scope)?;
    let kind = pool_memory(r.memory.pool_kind(pool));
    let buffer = plain_buffer(name.text.clone(), kind, size, here.span());
    let id = add_ordered_buffer(r, buffer, pool, r.find().stream_or_default(&step.stream)?)?;
    r.bind(name, Referent::Buffer(r.instance.whole(id)));
    Ok(Work::Alloc(id))
}

pub fn view(r: &mut Resolver, step: &written::ViewStep) -> Resolved<()> {
    let name = r.declare(&step.name)?;
    if r.here.graph.is_none() {
        r.here.forbid_error("view")?;
    }
    let b = r.buffers();
    let of = buffers::check_real(b.linear_or_1d_array(&step.of)?, &step.of)?;
    let offset = b.scope.size(&step.offset)?.unwrap_or(0);
    let rest = of.size.saturating_sub(offset);
    let size = b.scope.size(&step.size)?.unwrap_or(rest);
    b.check_fits(u128::from(offset + size), of, &step.of)?;
    let offset = of.offset + offset;
    r.bind(name, Referent::Buffer(Region { offset, size, ..of }));
    Ok(())
}

/// `stream` is given for a stream-ordered free, or a graph's.
pub fn free(r: &mut Resolver, word: &Word, stream: Option<&Option<Word>>) -> Resolved<Region> {
    // CUDA counts how often a handle is open, so a step may expect it to refuse one more close.
    let name = word.get(r.scope)?;
    if let Some(Referent::Buffer(region)) = r.namespace.get(&name)
        && let buffer = r.instance.buffer(region.buffer)
        && (buffer.import_of.is_some() && buffer.pool.is_none())
        && r.lifetimes.freed_at(region.buffer).is_some()
        && region == r.instance.whole(region.buffer)
        && r.find().is_here(&name)
        && (stream.is_none() && !r.here.may_succeed())
    {
        return Ok(region);
    }
    let region = r.buffers().pointer(word)?;
    let stream = optional(&stream, |stream| r.find().stream_or_default(stream))?;
    free_region(r, region, word.span(), stream)
}

pub fn free_region(
    r: &mut Resolver,
    region: Region,
    span: Span,
    stream: Option<StreamId>,
) -> Resolved<Region> {
    let buffer = r.instance.buffer(region.buffer);
    let life = r.lifetimes.life(region.buffer);
    if region.buffer == BufferId::NULL {
        return Ok(region);
    }
    if let Life::FreedInStreamOrder(first) = life {
        let problem = Diagnostic::new(span, format!("`{}` is freed twice", buffer.name));
        let problem = problem.related(first, "first freed here");
        return Err(problem.help("remove one").into());
    }
    if region != r.instance.whole(region.buffer) {
        let message = format!("this is only a part of `{}`", buffer.name);
        let help = "free the whole buffer";
        // CUDA sees only the address, and the host's allocator checks nothing.
        if region.offset == 0 || buffer.kind == MemoryKind::Pageable {
            return mistake(span, message, help);
        }
        r.here.refuse(span, message, help)?;
    }
    if stream.is_some() && buffer.pool.is_none() {
        let (wanted, help) = ("device or stream-ordered", "free it without a `stream`");
        if buffer.kind != MemoryKind::Device {
            r.buffers().refuse_kind(region, span, wanted, help)?;
        }
        if buffer.import_of.is_some() {
            return mistake(span, "only a pool's memory is closed in stream order", help);
        }
    }
    if stream.is_none() && r.memory.registrations(region.buffer).next().is_some() {
        let message = format!("`{}` is still registered", buffer.name);
        return mistake(span, message, "`unregister` it first");
    }
    let life = match (life, stream) {
        _ if !r.here.may_succeed() => return Ok(region),
        (Life::InGraph { .. }, _) => Life::InGraph { freed: true },
        (_, Some(stream)) if r.find().is_deferred(stream) => life,
        _ => {
            r.memory.free(buffer);
            let at = r.here.span();
            stream.map_or(Life::Freed(at), |_| Life::FreedInStreamOrder(at))
        }
    };
    r.lifetimes.set_life(region.buffer, life);
    Ok(region)
}

pub fn register(r: &mut Resolver, step: &written::RegisterStep) -> Resolved<Op> {
    use MemoryFlag::{Mapped, Portable, ReadOnly};
    let region = r.buffers().of_kind(&step.buffer, MemoryKind::Pageable)?;
    let flags = flags(r.scope, &step.flags, &[Portable, Mapped, ReadOnly])?;
    Ok(register_region(r, region, flags))
}

pub fn register_region(r: &mut Resolver, region: Region, flags: Vec<MemoryFlag>) -> Op {
    if r.here.may_succeed() {
        let context = r.instance.topology.memory_context(r.here.context);
        r.memory.register(region, context);
    }
    Op::Register { region, flags }
}

pub fn unregister(r: &mut Resolver, region: Region) -> Op {
    if r.here.may_succeed() {
        r.memory.unregister(region);
    }
    Op::Unregister(region)
}

pub fn host_write(b: BufferView, word: &Word, written: &WrittenData) -> Resolved<(Region, Data)> {
    let to = b.real(word)?;
    if !b.kind(to).is_host_visible() {
        let help = "the host can write pageable, pinned and managed memory; use `memset` or \
                    `copy` for the rest";
        return mistake(word.span(), b.wrong_kind(to, "host-visible"), help);
    }
    Ok((to, data::data(b.scope, written, to.size)?))
}
