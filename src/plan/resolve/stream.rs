//! Streams, events and holds.

use std::sync::Arc;

use super::state::{Referent, push};
use super::{BufferView, Finder, Resolved, Resolver, capture, context, data, mistake, optional};
use crate::plan::scope::Scope;
use crate::plan::{
    Context, ContextId, EventId, Handle, Instance, Op, PoolId, Region, StreamId, SyncTarget, Work,
};
use crate::spec::Span;
use crate::spec::expression::Evaluated;
use crate::spec::scalars::{Number, Word, integer};
use crate::spec::steps::stream as written;
use crate::spec::values::WrittenData;
use crate::spec::words::{ElementType, MemoryKind};

/// Kernels must end in bounded time, since a GPU may be shared.
const LONGEST_DELAY: u64 = 10_000_000_000;

pub fn create_stream(r: &mut Resolver, step: &written::StreamStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let blocking = r.scope.flag(&step.blocking, true)?;
    let priority = optional(&step.priority, |number| priority(r.scope, number))?;
    let stream = StreamId(push(&mut r.instance.names.streams, name.text.clone()));
    r.bind_handle(name, Handle::Stream(stream));
    Ok(Op::CreateStream {
        stream,
        blocking,
        priority,
    })
}

pub fn priority(scope: &Scope, number: &Number) -> Evaluated<i32> {
    let range = i32::MIN.into()..=i32::MAX.into();
    Ok(integer(&number.get(scope)?, range, number.0.span)? as i32)
}

pub fn add_event(instance: &mut Instance, name: &Arc<str>, has_timing: bool) -> EventId {
    instance.timed_events.push(has_timing);
    EventId(push(&mut instance.names.events, name.clone()))
}

pub fn create_event(r: &mut Resolver, step: &written::EventStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let timing = r.scope.flag(&step.timing, true)?;
    let blocking_sync = r.scope.flag(&step.blocking_sync, false)?;
    let interprocess = r.scope.flag(&step.interprocess, false)?;
    let event = add_event(&mut r.instance, &name.text, timing);
    r.memory.set_shareable(Handle::Event(event), interprocess);
    r.bind_handle(name, Handle::Event(event));
    Ok(Op::CreateEvent {
        event,
        timing,
        blocking_sync,
        interprocess,
    })
}

pub fn sync_target(find: Finder, word: &Word, or_device: bool) -> Resolved<SyncTarget> {
    let wanted = match or_device {
        true => "a stream, an event or `device`",
        false => "a stream or an event",
    };
    find.pick(word, wanted, |referent| match referent {
        Referent::Handle(Handle::Stream(stream)) => Some(SyncTarget::Stream(stream)),
        Referent::Handle(Handle::Event(event)) => Some(SyncTarget::Event(event)),
        Referent::Device if or_device => Some(SyncTarget::Device),
        _ => None,
    })
}

pub fn destroy(r: &mut Resolver, word: &Word) -> Resolved<Op> {
    let wanted = "a stream, event, pool, graph or context (a buffer takes `free`)";
    let handle = r.find().pick(word, wanted, |referent| match referent {
        Referent::Handle(handle) => Some(handle),
        _ => None,
    })?;
    match handle {
        Handle::Stream(StreamId::DEFAULT | StreamId::LEGACY | StreamId::PER_THREAD)
        | Handle::Pool(PoolId::DEFAULT) => {
            let message = "a built-in stream or pool cannot be destroyed";
            r.here.refuse(word.span(), message, "remove this step")?;
            return Ok(Op::Destroy(handle));
        }
        Handle::Graph(_) => _ = r.find().whole_graph(word)?,
        Handle::Context(id) => context::end(r, id, word.span())?,
        _ => {}
    }
    r.lifetimes.destroy(handle, &r.here);
    Ok(Op::Destroy(handle))
}

pub fn delay(scope: &Scope, step: &written::DelayStep) -> Resolved<Work> {
    let nanoseconds = step.r#for.get(scope)?;
    if nanoseconds > LONGEST_DELAY {
        let (span, help) = (step.r#for.0.span, "to keep a stream busy, `hold` it");
        return mistake(span, "the delay is over the limit of 10 s", help);
    }
    Ok(Work::Delay { nanoseconds })
}

pub fn hold(r: &mut Resolver, word: &Word) -> Resolved<Op> {
    let stream = r.find().stream(word)?;
    let queue = r.find().queue(stream);
    if r.captures.of(queue).is_some() {
        let help = "hold the stream that the graph is launched on";
        return r.here.mistake("a hold cannot be captured", help);
    }
    let hold = r.holds.add(queue, word.get(r.scope)?, &r.here);
    capture::enqueue(r, Work::Hold(hold), stream)
}

/// Any thread may release a hold, and so may the name of a stream that has been destroyed since.
pub fn release(r: &mut Resolver, word: &Word) -> Resolved<()> {
    r.here.forbid_error("release")?;
    let name = word.get(r.scope)?;
    let queue = r.find().stream(word).map(|stream| r.find().queue(stream));
    let Some((hold, queue)) = r.holds.release(queue.as_ref().ok().copied(), &name) else {
        queue?;
        // A control that drops the hold need not drop its release.
        if !r.progress.is_whole() {
            return Ok(());
        }
        let help = format!("add `- hold: {name}` earlier");
        return mistake(word.span(), format!("`{name}` is not held"), help);
    };
    // The hold's flag is in the memory of its own process.
    let held_in = ContextId(queue.context.id as usize);
    let Context { process, gpu, .. } = *r.instance.topology.context(held_in);
    if process != r.find().current().process {
        r.here.context = r.instance.topology.primary(process, gpu);
    }
    r.emit(Op::Release(hold));
    Ok(())
}

/// The word that `write_value` or `wait_value` works on, and the value.
pub fn word(b: BufferView, word: &Word, value: &WrittenData) -> Resolved<(Region, u64)> {
    let (element, value) = data::single(b.scope, value, &[ElementType::U32, ElementType::U64])?;
    let (whole, size) = (b.real_linear(word)?, element.size());
    b.check_fits(size.into(), whole, word)?;
    Ok((check_word(b, whole.first(size), word.span())?, value))
}

pub fn check_word(b: BufferView, region: Region, span: Span) -> Resolved<Region> {
    if !region.offset.is_multiple_of(region.size) || !b.is_reachable(region) {
        let message = format!("the GPU cannot reach an aligned u{} here", 8 * region.size);
        return mistake(span, message, "use device or pinned memory");
    }
    if b.kind(region) == MemoryKind::Managed {
        let help = "CUDA does not support managed memory here";
        b.refuse_kind(region, span, "device or pinned", help)?;
    }
    Ok(region)
}
