//! The work that a call gives a stream or a graph node.

use super::memory::{self, Use};
use super::{Translator, graphs, objects};
use crate::effects::{Allocator, Command, Fill, KernelLaunch, Memcpy, Value, is_query};
use crate::plan::resolve::call::operand::{CallValue, clamped};
use crate::plan::resolve::call::saved::holds_an_address;
use crate::plan::resolve::call::saves::Leftover;
use crate::plan::resolve::call::signature::Passed;
use crate::plan::resolve::memory as typed;
use crate::plan::resolve::{Resolved, capture, copy, graph, launch, optional, stream, used_after};
use crate::plan::{
    Argument, BoxCopy, KernelId, Launch, Memset, Op, PoolId, RawArgument, Region, Route, StreamId,
    Work, WorkKind,
};
use crate::spec::words::Attachment;

fn kernel(kernel: KernelId, args: Vec<Argument>) -> Work {
    Work::Kernel(Launch::Own {
        kernel,
        grid: [1; 3],
        block: [1; 3],
        args,
        options: Default::default(),
    })
}

/// Work that uses these buffers in a way that the model does not know.
pub fn unknown_work(args: Vec<Argument>) -> Work {
    kernel(KernelId::UNKNOWN, args)
}

fn access(region: Region, writes: bool) -> Argument {
    match writes {
        true => Argument::Out(region),
        false => Argument::In(region),
    }
}

/// A function that is not in the table uses its buffers as work on its stream, or else on the
/// default one. A query uses only those that are declared.
pub fn assume_accesses(t: &mut Translator, passed: &[Passed]) -> Resolved<()> {
    let (mut uses, mut stream) = (t.declared.to_vec(), None);
    let is_bare = |region| !t.declared.iter().any(|&(other, _)| other == region);
    for each in passed {
        each.value.walk(&mut |part| {
            let known = match part {
                RawArgument::Saved(place) => t.known.values.get(&place.start()),
                part => Some(part),
            };
            match known {
                Some(&RawArgument::Stream(id)) => _ = stream.get_or_insert(id),
                Some(&RawArgument::Address(it)) if is_bare(it) && !is_query(t.call.function) => {
                    uses.push((it, !each.parameter.is_const()));
                }
                _ => {}
            }
        });
    }
    if !uses.is_empty() {
        let args = uses.into_iter().map(|(it, writes)| access(it, writes));
        let work = unknown_work(args.collect());
        let op = capture::enqueue(t.r, work, stream.unwrap_or_default())?;
        t.call.ops.push(op);
    }
    Ok(())
}

pub fn queue(
    t: &mut Translator,
    stream: Option<CallValue>,
    commands: Vec<Command<CallValue>>,
) -> Resolved<()> {
    let stream = optional(&stream, CallValue::stream)?;
    for work in works(t, commands, stream)? {
        let op = match stream {
            None if work.kind() != WorkKind::Kernel => Op::Blocking(work),
            _ => capture::enqueue(t.r, work, stream.unwrap_or_default())?,
        };
        t.call.ops.push(op);
    }
    Ok(())
}

/// With no stream and outside a graph, the commands are synchronous.
pub fn works(
    t: &mut Translator,
    commands: Vec<Command<CallValue>>,
    stream: Option<StreamId>,
) -> Resolved<Vec<Work>> {
    let mut works = vec![];
    for command in commands {
        match (work(t, command, stream)?, works.last_mut()) {
            (Some(Work::CopyBatch(more)), Some(Work::CopyBatch(batch))) => batch.extend(more),
            (work, _) => works.extend(work),
        }
    }
    Ok(works)
}

fn work(
    t: &mut Translator,
    command: Command<CallValue>,
    on: Option<StreamId>,
) -> Resolved<Option<Work>> {
    let is_node = t.r.here.graph.is_some();
    // The memory that the command writes, and any that a graph keeps, is in use after the call.
    let is_deferred = t.r.find().is_deferred(on.unwrap_or_default());
    let usage = |is_late| match is_late || is_deferred {
        true => Use::Later,
        false => Use::DuringTheCall,
    };
    Ok(match command {
        Command::Copy(copy) => {
            // A single copy stages a pageable source before it returns.
            let usages = [copy.is_batched && !copy.reads_at_once, on.is_some()].map(usage);
            transfer(t, &copy, usages)?
        }
        Command::Memset(memset) => set(t, &memset, usage(on.is_some()))?,
        Command::Kernel(launch) => {
            let id = match launch.function.value() {
                Some(&RawArgument::Kernel(id, _)) => id,
                _ => KernelId::UNKNOWN,
            };
            Some(kernel(id, kernel_arguments(t, &launch)?))
        }
        Command::Read(ref bytes) | Command::Write(ref bytes) => {
            let writes = matches!(command, Command::Write(_));
            let region = memory::region(t, bytes, launch::check_reachable)?;
            region.map(|region| unknown_work(vec![access(region, writes)]))
        }
        Command::Record { event, external } => {
            let external = external && !is_node;
            t.event(&event)
                .map(|event| Work::Record { event, external })
        }
        Command::Wait { event, external } => {
            let external = external && !is_node;
            t.event(&event).map(|event| Work::Wait { event, external })
        }
        Command::Allocate(into, size, source) => {
            let pool = match &source {
                Allocator::Pool(pool) => pool.pool().unwrap_or(PoolId::DEFAULT),
                Allocator::Current | Allocator::Graph(_) => PoolId::DEFAULT,
            };
            let kind = match source {
                Allocator::Graph(kind) => kind,
                _ => t.r.memory.pool_kind(pool),
            };
            let Some(buffer) = objects::sized(t, &into, typed::pool_memory(kind), &size)? else {
                return Ok(None);
            };
            let id = typed::add_ordered_buffer(t.r, buffer, pool, on.unwrap_or_default())?;
            t.learn(&into, RawArgument::Address(t.r.instance.whole(id)));
            t.add_leftover(Leftover::Memory(id));
            Some(Work::Alloc(id))
        }
        Command::Free(at) => memory::free(t, &at, Some(on.unwrap_or_default()))?.map(Work::Free),
        Command::Prefetch(bytes, to) => {
            let to = t.location(to);
            memory::managed(t, &bytes)?.map(|region| Work::Prefetch { region, to })
        }
        Command::Discard(bytes, to) => {
            let to = to.map(|to| t.location(to));
            memory::managed(t, &bytes)?.map(|region| Work::Discard(vec![(region, to)]))
        }
        Command::Attach(bytes, flags) => {
            let kinds = [Attachment::Global, Attachment::Host, Attachment::Single];
            let to = kinds.get(flags.trailing_zeros() as usize);
            let given = memory::managed(t, &bytes)?;
            let region = match given {
                Some(Region { size: 0, .. }) => bytes.0.region(),
                given => given,
            };
            let both = region.zip(to);
            both.map(|(region, &to)| Work::Attach { region, to })
        }
        Command::WriteValue(word, value) => {
            memory::region(t, &word, stream::check_word)?.map(|to| match value.number() {
                Some(value) => Work::WriteValue { to, value },
                None => unknown_work(vec![Argument::Out(to)]),
            })
        }
        Command::WaitValue(word, value, until) => {
            let word = memory::region(t, &word, stream::check_word)?;
            word.map(|on| Work::WaitValue { on, value, until })
        }
        Command::LaunchGraph(exec) => graphs::exec(t, &exec)?.map(Work::LaunchGraph),
        Command::UploadGraph(exec) => graphs::exec(t, &exec)?.map(Work::UploadGraph),
        Command::Child { graph, moved } => {
            let id = graphs::graph(t, &graph)?;
            optional(&id, |&id| graph::child(t.r, id, moved, graph.span))?
        }
        Command::Loop if t.r.here.may_succeed() => {
            let message = "a loop that a `call` adds may never end";
            let help = "use the `while` step, whose body the model follows";
            return t.r.here.mistake(message, help);
        }
        Command::Loop | Command::HostFunction | Command::Other => {
            Some(Work::Delay { nanoseconds: 0 })
        }
    })
}

fn set(t: &mut Translator, memset: &Fill<CallValue>, usage: Use) -> Resolved<Option<Work>> {
    let mut elements = copy::MEMSET_ELEMENTS.into_iter();
    let element = elements.find(|element| element.size() == memset.element_size);
    let (extent, side) = (clamped(memset.extent), &memset.to);
    let Some((to, element)) = memory::surface(t, side, extent, usage)?.zip(element) else {
        return Ok(None);
    };
    let pitch = Some(side.pitch).filter(|_| extent.rows > 1);
    copy::check_memset(t.r.buffers(), to.region, pitch, element, side.base.span)?;
    let dimensions = 1 + u8::from(extent.volume() > extent.bytes) + u8::from(extent.slices > 1);
    Ok(Some(match memset.value.number() {
        Some(value) => Work::Memset(Box::new(Memset {
            to,
            extent,
            dimensions,
            element,
            value: value as u32,
        })),
        None => unknown_work(vec![Argument::Out(to.hull(extent))]),
    }))
}

fn transfer(
    t: &mut Translator,
    copy: &Memcpy<CallValue>,
    usages: [Use; 2],
) -> Resolved<Option<Work>> {
    let extent = clamped(copy.extent);
    let from = memory::surface(t, &copy.from, extent, usages[0])?;
    let Some((mut from, to)) = from.zip(memory::surface(t, &copy.to, extent, usages[1])?) else {
        return Ok(None);
    };
    let b = t.r.buffers();
    let route = match copy.is_peer {
        true => Route::Peer,
        false => Route::Directed,
    };
    copy::check_apart(b, &from, &to, extent)?;
    copy::check_peer(b, route, from.region, copy.from.base.span)?;
    copy::check_peer(b, route, to.region, copy.to.base.span)?;
    if copy.reads_at_once && b.kind(from.region).is_on_host() {
        from.region = memory::unnamed_buffer(t, "the staged source", Some(from.region.size), None)?;
    }
    if copy.dimensions > 1 {
        return Ok(Some(Work::CopyBox(Box::new(BoxCopy {
            from,
            to,
            extent,
            three_d: copy.dimensions == 3,
            route,
        }))));
    }
    let (from, to) = (from.hull(extent), to.hull(extent));
    Ok(Some(match copy.is_batched {
        true => Work::CopyBatch(vec![(from, to)]),
        false => Work::Copy { from, to, route },
    }))
}

/// A buffer counts as written, unless `{in}` declares it.
fn kernel_arguments(t: &Translator, launch: &KernelLaunch<CallValue>) -> Resolved<Vec<Argument>> {
    let parameters = &launch.parameters;
    let (span, mut given, mut ended) = (parameters.span, vec![], None);
    let mut items = match parameters.value() {
        Some(RawArgument::List(items)) => Vec::from_iter(items),
        Some(RawArgument::Null) => vec![],
        _ => return Err(parameters.unknown()),
    };
    if let Some(packed) = &launch.packed {
        let is_packed = |it: &&_| matches!(it, RawArgument::PointerTo(_));
        let bytes = packed.value().filter(is_packed);
        items.push(bytes.ok_or_else(|| packed.unknown())?);
    }
    for item in items {
        match item {
            RawArgument::Indirect(value) => given.push(&**value),
            RawArgument::PointerTo(place) => {
                let known = t.known.values.range(place.bytes(&t.r.instance.saved));
                if holds_an_address(place) && known.clone().next().is_none() {
                    return Err(parameters.unknown());
                }
                ended = ended.or(t.r.saves.destroyed_at(place.start()));
                given.extend(known.map(|(_, value)| value));
            }
            RawArgument::Save(_, None) => return memory::dangling(parameters),
            RawArgument::Null => {
                let message = "CUDA reads an argument from behind this `nullptr`";
                let help = "a null pointer's value is `{u64: 0}`";
                t.r.here.refuse(span, message, help)?;
            }
            _ => {}
        }
    }
    let mut args = vec![];
    for value in given {
        if let &RawArgument::Address(region) = value {
            memory::check_not_freed(t.r, region, span)?;
            launch::check_reachable(t.r.buffers(), region, span)?;
            let is_declared = |writes| t.declared.contains(&(region, writes));
            args.push(access(region, is_declared(true) || !is_declared(false)));
        }
    }
    let message = "a kernel gets what has been destroyed";
    ended.map_or(Ok(args), |at| used_after(span, message, "destroyed", at))
}
