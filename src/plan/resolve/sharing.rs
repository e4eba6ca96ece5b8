//! Exports, and their imports in other processes.

use super::state::{NewName, Referent, given, push};
use super::{Resolved, Resolver, context, memory, mistake, pool, stream};
use crate::plan::{Buffer, BufferId, Export, ExportId, Handle, Op, PoolId, Shared};
use crate::spec::scalars::Word;
use crate::spec::steps::sharing as written;
use crate::spec::words::MemoryKind;

pub fn export(r: &mut Resolver, step: &written::ExportStep) -> Resolved<Op> {
    let (name, word) = (r.declare(&step.name)?, &step.of);
    let wanted = "a buffer, an event, a pool or physical memory";
    let shared = r.find().pick(word, wanted, |referent| match referent {
        Referent::Buffer(_) => Some(None),
        Referent::Handle(it @ Handle::Event(id)) => Some(Some((Shared::Event(id), it))),
        Referent::Handle(it @ Handle::Pool(id)) => Some(Some((Shared::Pool(id), it))),
        Referent::Handle(it @ Handle::Physical(id)) => Some(Some((Shared::Physical(id), it))),
        _ => None,
    })?;
    let of = match shared {
        None => exported_memory(r, word)?,
        Some((of, handle)) if r.memory.is_shareable(handle) => of,
        Some((of, handle)) => {
            let help = match handle {
                Handle::Event(_) => "create it with `interprocess: true, timing: false`",
                _ => "create it with `shareable: true`",
            };
            let message = "this was not made to be shared";
            r.here.refuse(word.span(), message, help).map(|()| of)?
        }
    };
    let ticket = context::reserve_saved(&mut r.instance, name.text.clone());
    let context = r.here.context;
    let export = Export {
        of,
        context,
        ticket,
    };
    let id = ExportId(push(&mut r.instance.topology.exports, export));
    r.bind(name, Referent::Export(id));
    Ok(Op::Export(id))
}

fn exported_memory(r: &Resolver, word: &Word) -> Resolved<Shared> {
    let (here, region, span) = (&r.here, r.buffers().linear(word)?, word.span());
    let buffer = r.instance.buffer(region.buffer);
    if region != r.instance.whole(region.buffer) || buffer.align.is_some() {
        let message = "CUDA exports only whole allocations, and this is a part of one";
        let help = "export a buffer that has no `align`, and make a `view` of its import";
        return mistake(span, message, help);
    }
    match buffer.pool {
        Some(pool) if r.memory.is_shareable(Handle::Pool(pool)) => {
            return Ok(Shared::PoolMemory(region.buffer));
        }
        _ if buffer.import_of.is_some() => {
            let help = "import the first export again";
            here.refuse(span, "imported memory cannot be exported", help)?;
        }
        Some(_) => {
            let help = "allocate it from a `pool` with `shareable: true`";
            here.refuse(span, "this buffer's pool is not shareable", help)?;
        }
        None if buffer.kind != MemoryKind::Device => {
            let help = "allocate it with `kind: device`, or export physical memory";
            r.buffers().refuse_kind(region, span, "device", help)?;
        }
        None => {}
    }
    Ok(Shared::Memory(region.buffer))
}

pub fn import(r: &mut Resolver, step: &written::ImportStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let export = r.find().pick(&step.from, "an export", |it| match it {
        Referent::Export(id) => Some(id),
        _ => None,
    })?;
    let original = r.instance.topology.export(export).of;
    let stray = given!(step => pool).filter(|_| !matches!(original, Shared::PoolMemory(_)));
    r.here.forbid(stray, "an import of what is not in a pool")?;
    let into = match original {
        Shared::Memory(of) => Shared::Memory(imported_buffer(r, name, of, None)?),
        Shared::PoolMemory(of) => {
            let place = "an import of a pool's memory";
            let pool = imported_pool(r, r.here.required(&step.pool, "pool", place)?, of)?;
            Shared::PoolMemory(imported_buffer(r, name, of, Some(pool))?)
        }
        Shared::Event(_) => {
            let id = stream::add_event(&mut r.instance, &name.text, false);
            r.bind_handle(name, Handle::Event(id));
            Shared::Event(id)
        }
        Shared::Pool(of) => {
            let id = pool::add_pool(r, &name.text, r.memory.pool_kind(of), Some(of));
            r.bind_handle(name, Handle::Pool(id));
            Shared::Pool(id)
        }
        Shared::Physical(of) => {
            let (names, size) = (&mut r.instance.names, r.memory.physical_size(of));
            let id = r.memory.add_physical(names, &name.text, size);
            r.bind_handle(name, Handle::Physical(id));
            Shared::Physical(id)
        }
    };
    Ok(Op::Import { export, into })
}

/// CUDA trusts that the pool is the one which the memory came from.
fn imported_pool(r: &Resolver, word: &Word, of: BufferId) -> Resolved<PoolId> {
    let (pool, original) = (r.find().pool(word)?, r.instance.buffer(of));
    if r.memory.original_pool(pool) != original.pool {
        let message = format!("this is not an import of the pool of `{}`", original.name);
        return mistake(word.span(), message, "export that pool, and import it here");
    }
    Ok(pool)
}

fn imported_buffer(
    r: &mut Resolver,
    name: NewName,
    of: BufferId,
    pool: Option<PoolId>,
) -> Resolved<BufferId> {
    let buffer = Buffer {
        name: name.text.clone(),
        span: r.here.span(),
        pool,
        import_of: Some(of),
        ..r.instance.buffer(of).clone()
    };
    memory::add_named_buffer(r, name, buffer)
}
