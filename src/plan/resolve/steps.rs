//! Walks lists of steps, and sends each operation to its topic.

use std::sync::Arc;

use super::conditional::ConditionalFields;
use super::graph::NodeList;
use super::state::given;
use super::{
    Resolved, Resolver, call, capture, conditional, context, copy, edit, expect, graph, launch,
    managed, memory, optional, pool, sharing, stream, together, virtual_memory,
};
use crate::plan::{Op, Work};
use crate::spec::scalars::Word;
use crate::spec::steps::{Operation, RepeatStep, Steps, WrittenStep};
use crate::spec::words::{MemoryKind, WaitUntil};
use crate::spec::{case, limits};

/// Resolves steps into the instance or, if there is one, into a graph's list of nodes.
pub fn steps<'a>(r: &mut Resolver<'a, '_>, steps: &'a Steps, nodes: &mut Option<NodeList>) {
    r.namespace.add_lost(&steps.lost_names);
    let outer = r.here.clone();
    for written in &steps.list {
        if r.progress.has_given_up() {
            break;
        }
        if let Err(stop) = step(r, written, nodes) {
            r.progress.report(stop, r.scope);
        }
        r.here.clone_from(&outer);
    }
}

fn step<'a>(
    r: &mut Resolver<'a, '_>,
    step: &'a WrittenStep,
    nodes: &mut Option<NodeList>,
) -> Resolved<()> {
    let options = &step.options;
    r.here.origin.span = step.span;
    let id = optional(&options.id, |id| id.get(r.scope))?;
    let is_left_out =
        r.progress.leaves_out(step.span, id.as_deref()) || !r.scope.flag(&options.when, true)?;
    let is_counted = !is_left_out && !matches!(step.operation, Operation::Repeat(_));
    r.progress.count(is_counted.into(), step.span)?;
    if is_left_out {
        return match (nodes, id) {
            (Some(nodes), Some(id)) => nodes.bypass(r.find(), id, options),
            _ => Ok(()),
        };
    }
    r.here.origin.id = id.or(r.here.origin.id.take());
    if nodes.is_some() {
        let place = given!(options => thread, within, gpu, process);
        r.here.forbid(place, "a graph's node")?;
    } else {
        r.here
            .forbid(given!(options => after), "a step outside a graph")?;
        context::enter(r, options)?;
        if let Some(errors) = &options.error {
            r.here.errors = errors.get(r.scope.api, r.scope)?;
        }
    }
    match (&step.operation, nodes) {
        (Operation::Repeat(written), nodes) => {
            r.here.forbid(given!(options => error, after), "`repeat`")?;
            repeat(r, written, nodes)
        }
        (Operation::View(view), nodes) => {
            r.here
                .forbid(nodes.as_ref().and(given!(options => error)), "`view`")?;
            memory::view(r, view)
        }
        (_, Some(nodes)) => graph::node(r, step, nodes),
        (written, None) => operation(r, written),
    }
}

fn repeat<'a>(
    r: &mut Resolver<'a, '_>,
    repeat: &'a RepeatStep,
    nodes: &mut Option<NodeList>,
) -> Resolved<()> {
    let times = repeat.times.get(r.scope)?;
    if times > limits::STEPS {
        return Err(case::too_many_steps(repeat.times.0.span).into());
    }
    if r.scope.flag(&repeat.together, false)? {
        r.here
            .forbid_if(nodes.is_some(), "together", "a `repeat` of a graph's nodes")?;
        return together::resolve(r, times, |r, number| round(r, repeat, number, nodes));
    }
    for number in 0..times {
        if r.progress.has_given_up() || repeat.steps.list.is_empty() {
            break;
        }
        round(r, repeat, number, nodes);
    }
    Ok(())
}

fn round<'a>(
    r: &mut Resolver<'a, '_>,
    repeat: &'a RepeatStep,
    number: u64,
    nodes: &mut Option<NodeList>,
) {
    let counter: Arc<str> = repeat.counter().into();
    let outer = r.here.origin.rounds.clone();
    let rounds = outer.iter().cloned().chain([(counter.clone(), number)]);
    r.here.origin.rounds = rounds.collect();
    r.scope.locals.push((counter, number.into()));
    steps(r, &repeat.steps, nodes);
    r.scope.locals.pop();
    r.here.origin.rounds = outer;
}

fn operation<'a>(r: &mut Resolver<'a, '_>, operation: &'a Operation) -> Resolved<()> {
    let op = match operation {
        Operation::Alloc(step) if step.stream.is_none() => memory::alloc(r, step)?,
        Operation::Free(step) if step.stream.is_none() => {
            Op::Free(memory::free(r, &step.buffer, None)?)
        }
        Operation::Register(step) => memory::register(r, step)?,
        Operation::Unregister(word) => {
            memory::unregister(r, r.buffers().of_kind(word, MemoryKind::Pageable)?)
        }
        Operation::Write(step) => {
            r.here.forbid_error("write")?;
            let (to, data) = memory::host_write(r.buffers(), &step.buffer, &step.data)?;
            Op::Write { to, data }
        }
        Operation::Reserve(step) => virtual_memory::reserve(r, step)?,
        Operation::Create(step) => virtual_memory::create(r, step)?,
        Operation::Map(step) => virtual_memory::map(r, step)?,
        Operation::Access(step) => Op::SetAccess {
            region: r.buffers().of_kind(&step.buffer, MemoryKind::Virtual)?,
            of: managed::accessor(r.find(), &step.r#for)?,
            protection: step.mode.get(r.scope)?,
        },
        Operation::Unmap(word) => Op::Unmap(r.buffers().of_kind(word, MemoryKind::Virtual)?),
        Operation::Stream(step) => stream::create_stream(r, step)?,
        Operation::Event(step) => stream::create_event(r, step)?,
        Operation::Sync(word) => Op::Sync(stream::sync_target(r.find(), word, true)?),
        Operation::Poll(word) => Op::Poll(stream::sync_target(r.find(), word, false)?),
        Operation::Destroy(word) => stream::destroy(r, word)?,
        Operation::Hold(word) => stream::hold(r, word)?,
        Operation::Release(word) => return stream::release(r, word),
        Operation::Advise(step) => managed::advise(r.buffers(), step)?,
        Operation::Pool(step) => pool::create(r, step)?,
        Operation::Configure(step) => return pool::configure(r, step),
        Operation::Trim(step) => pool::trim(r.find(), step)?,
        Operation::Graph(step) => graph::create(r, step)?,
        Operation::Clone(step) => graph::clone(r, step)?,
        Operation::BeginCapture(step) => capture::begin(r, step)?,
        Operation::EndCapture(step) => capture::end(r, step)?,
        Operation::Condition(step) => conditional::create_condition(r, step)?,
        Operation::CaptureMode(mode) => Op::SetCaptureMode(mode.get(r.scope)?),
        Operation::Instantiate(step) => graph::instantiate(r, step)?,
        Operation::Update(step) => return edit::update(r, step),
        Operation::Edit(step) => return edit::edit(r, step),
        Operation::Context(step) => context::create(r, step)?,
        Operation::PeerAccess(step) => context::peer_access(r, step)?,
        Operation::Export(step) => sharing::export(r, step)?,
        Operation::Import(step) => sharing::import(r, step)?,
        Operation::Call(step) => call::call(r, step)?,
        Operation::Expect(step) => return expect::expect(r, step),
        _ => match ConditionalFields::of(operation) {
            Some(node) => conditional::capture(r, &node)?,
            None => submit(r, operation)?,
        },
    };
    r.emit(op);
    Ok(())
}

/// Work outside a graph: queued on its stream, or else synchronous if it has such a form.
fn submit(r: &mut Resolver, operation: &Operation) -> Resolved<Op> {
    match work(r, operation)? {
        Some((work @ (Work::Copy { .. } | Work::CopyBox(_) | Work::Memset(_)), None)) => {
            Ok(Op::Blocking(work))
        }
        Some((work, stream)) => capture::enqueue(r, work, r.find().stream_or_default(stream)?),
        None => {
            let help = "move it into the `nodes` of a `graph`";
            r.here.mistake("this operation is a graph's node", help)
        }
    }
}

/// The work of an operation that can go to a stream, and its `stream` field.
pub fn work<'o>(
    r: &mut Resolver,
    operation: &'o Operation,
) -> Resolved<Option<(Work, &'o Option<Word>)>> {
    let (b, find) = (r.buffers(), r.find());
    Ok(Some(match operation {
        Operation::Alloc(step) => (memory::ordered_alloc(r, step)?, &step.stream),
        Operation::Free(step) => {
            let region = memory::free(r, &step.buffer, Some(&step.stream))?;
            (Work::Free(region), &step.stream)
        }
        Operation::Copy(step) => (copy::linear(b, step)?, &step.stream),
        Operation::Copy2d(step) => (copy::of_box(b, step, false)?, &step.stream),
        Operation::Copy3d(step) => (copy::of_box(b, step, true)?, &step.stream),
        Operation::CopyBatch(step) => (copy::batch(b, step)?, &step.stream),
        Operation::Memset(step) => (copy::memset(b, step)?, &step.stream),
        Operation::Record(step) => {
            let event = find.event(&step.event)?;
            let external = b.scope.flag(&step.external, false)?;
            (Work::Record { event, external }, &step.stream)
        }
        Operation::Wait(step) => {
            let event = find.event(&step.event)?;
            let external = b.scope.flag(&step.external, false)?;
            (Work::Wait { event, external }, &step.stream)
        }
        Operation::Delay(step) => (stream::delay(b.scope, step)?, &step.stream),
        Operation::WriteValue(step) => {
            let (to, value) = stream::word(b, &step.buffer, &step.value)?;
            (Work::WriteValue { to, value }, &step.stream)
        }
        Operation::WaitValue(step) => {
            let (on, value) = stream::word(b, &step.buffer, &step.value)?;
            let until = b.scope.choice(&step.until, WaitUntil::Equal)?;
            (Work::WaitValue { on, value, until }, &step.stream)
        }
        Operation::Launch(step) => (launch::launch(r, step)?, &step.stream),
        Operation::Callback(step) => {
            let (to, data) = memory::host_write(b, &step.buffer, &step.data)?;
            (Work::Callback { to, data }, &step.stream)
        }
        Operation::Prefetch(step) => {
            let (region, to) = managed::prefetch(b, &step.buffer, &step.to)?;
            (Work::Prefetch { region, to }, &step.stream)
        }
        Operation::PrefetchBatch(step) => (managed::prefetch_batch(b, step)?, &step.stream),
        Operation::Discard(step) => {
            let entry = (&step.buffer, &step.to);
            (managed::discard(b, [entry])?, &step.stream)
        }
        Operation::DiscardBatch(step) => {
            let entries = step.discards.iter().map(|each| (&each.buffer, &each.to));
            (managed::discard(b, entries)?, &step.stream)
        }
        Operation::Attach(step) => {
            let region = b.of_kind(&step.buffer, MemoryKind::Managed)?;
            let to = step.to.get(b.scope)?;
            (Work::Attach { region, to }, &step.stream)
        }
        Operation::Upload(step) => (Work::UploadGraph(find.exec(&step.graph)?), &step.stream),
        _ => return Ok(None),
    }))
}
