//! Threads, contexts, GPUs and processes: where a step runs, and what ends with a context.

use std::sync::Arc;

use super::state::{ContextRef, Referent, push};
use super::{Resolved, Resolver, call, mistake, optional};
use crate::plan::scope::Scope;
use crate::plan::{
    BufferId, Context, ContextId, ContextKind, Handle, Instance, Op, ProcessId, SavedId, SavedType,
    SavedValue, ThreadId,
};
use crate::spec::scalars::Word;
use crate::spec::steps::StepOptions;
use crate::spec::steps::sharing as written;
use crate::spec::values::WrittenPeer;
use crate::spec::words::{ElementType, MemoryKind};
use crate::spec::{Span, limits, names};

/// Moves to the thread and the context that a step's options name.
pub fn enter(r: &mut Resolver, options: &StepOptions) -> Resolved<()> {
    if let Some(word) = &options.thread {
        // Reports call the instance's own thread `main`, so that is what the name means.
        let threads = &mut r.instance.names.threads;
        let limit = format!("{} threads", limits::THREADS);
        r.here.thread = ThreadId(index_of(
            r.scope,
            word,
            threads,
            limits::THREADS + 1,
            &limit,
        )?);
    }
    if options.process.is_some() || options.gpu.is_some() {
        let Context { process, gpu, .. } = *r.find().current();
        let process = optional(&options.process, |word| self::process(r, word))?.unwrap_or(process);
        let gpu = optional(&options.gpu, |number| r.find().gpu(number))?.unwrap_or(gpu);
        r.here.context = r.instance.topology.primary(process, gpu);
    }
    if let Some(word) = &options.within {
        let wanted = r.find().current().gpu;
        r.here.context = r.find().context(word)?;
        let gpu = r.find().current().gpu;
        if options.gpu.is_some() && gpu != wanted {
            let message = format!("this context is on GPU {}", gpu.0);
            return mistake(word.span(), message, "remove `gpu`");
        }
    }
    Ok(())
}

/// The index of a name in a list of at most `most`, to which it is added if it is new.
fn index_of(
    scope: &Scope,
    word: &Word,
    list: &mut Vec<Arc<str>>,
    most: usize,
    limit: &str,
) -> Resolved<usize> {
    let name = word.get(scope)?;
    names::check_name(&name, word.span())?;
    match list.iter().position(|known| *known == name) {
        Some(index) => Ok(index),
        None if list.len() < most => Ok(push(list, name)),
        None => over_the_limit(word.span(), limit),
    }
}

pub fn over_the_limit<T>(span: Span, limit: &str) -> Resolved<T> {
    let message = format!("the case is over the limit of {limit}");
    mistake(span, message, "use fewer")
}

fn process(r: &mut Resolver, word: &Word) -> Resolved<ProcessId> {
    let topology = &mut r.instance.topology;
    if *word.get(r.scope)? == *topology.process_name(ProcessId::MAIN) {
        return Ok(ProcessId::MAIN);
    }
    let most = limits::OTHER_PROCESSES;
    let limit = format!("{most} other processes");
    let index = index_of(r.scope, word, &mut topology.processes, most, &limit)?;
    Ok(ProcessId(index + 1))
}

/// A place for a value that a step's CUDA calls pass to each other. They know its type.
pub fn reserve_saved(instance: &mut Instance, name: Arc<str>) -> SavedId {
    let element = SavedType::Element(ElementType::U8);
    let value = SavedValue::new(name, element, None);
    SavedId(push(&mut instance.saved, value))
}

pub fn create(r: &mut Resolver, step: &written::ContextStep) -> Resolved<Op> {
    let new = r.declare(&step.name)?;
    let Context { process, gpu, .. } = *r.find().current();
    let (instance, name) = (&mut r.instance, new.text.clone());
    let is_made = |(_, context): &(_, &Context)| context.kind != ContextKind::Primary;
    if instance.topology.contexts().filter(is_made).count() == limits::CONTEXTS {
        return over_the_limit(r.here.span(), &format!("{} contexts", limits::CONTEXTS));
    }
    let kind = match &step.sms {
        None => ContextKind::Created { name },
        Some(count) => ContextKind::Green {
            multiprocessors: count.within(r.scope, 1..=u32::MAX)?,
            primary: instance.topology.primary(process, gpu),
            resources: ["all_sms", "sms", "description"]
                .map(|part| reserve_saved(instance, format!("{name}_{part}").into())),
            name,
        },
    };
    let context = instance.topology.add(Context { process, gpu, kind });
    r.bind_handle(new, Handle::Context(context));
    Ok(Op::CreateContext(context))
}

/// Ends the names of what goes with a context. CUDA leaves a green context's streams and events
/// behind, so they get steps of their own.
pub fn end(r: &mut Resolver, context: ContextId, span: Span) -> Resolved<()> {
    let place = "the `destroy` of a context";
    r.here.forbid_if(r.here.may_fail(), "error", place)?;
    if context == r.here.context {
        let message = "a context cannot be destroyed from within it";
        return mistake(span, message, "remove `within`");
    }
    let is_green = r.instance.topology.memory_context(context) != context;
    for (handle, owner) in r.instance.topology.owners.clone() {
        let is_bound = matches!(handle, Handle::Stream(_) | Handle::Event(_));
        if is_bound && owner == context && r.lifetimes.destroyed_at(handle).is_none() {
            r.lifetimes.destroy(handle, &r.here);
            if is_green {
                r.emit(Op::Destroy(handle));
            }
        }
    }
    for (id, buffer) in (0..).map(BufferId).zip(&r.instance.buffers) {
        if buffer.context == context && buffer.ends_with_its_context() {
            r.lifetimes.end_with_context(id, r.here.span());
        }
    }
    r.memory.end_context(context);
    call::end_context(r, ContextRef::OfAStep(context))
}

pub fn peer_access(r: &mut Resolver, step: &written::PeerAccessStep) -> Resolved<Op> {
    let to = match &step.to {
        WrittenPeer::Gpu(number) => {
            let (process, gpu) = (r.find().current().process, r.find().gpu(number)?);
            r.instance.topology.primary(process, gpu)
        }
        WrittenPeer::Context(word) => r.find().context(word)?,
    };
    let enable = r.scope.flag(&step.enable, true)?;
    Ok(Op::PeerAccess { to, enable })
}

/// `expect` reads a buffer where it lives. This moves there, if the word names one.
pub fn enter_home_of(r: &mut Resolver, word: &Word) -> Resolved<()> {
    if let Some(Referent::Buffer(region)) = r.namespace.get(&word.get(r.scope)?) {
        let (buffer, here) = (r.instance.buffer(region.buffer), r.find().current());
        let Context { process, gpu, .. } = *r.instance.topology.context(buffer.context);
        let is_on_another_gpu = buffer.kind != MemoryKind::Pageable && gpu != here.gpu;
        if buffer.ends_with_its_context() {
            r.here.context = buffer.context;
        } else if process != here.process || is_on_another_gpu {
            r.here.context = r.instance.topology.primary(process, gpu);
        }
    }
    Ok(())
}
