//! Sends each kind of step to the file of its topic.

use super::builder::Builder;
use super::launch::Invocation;
use super::{
    context, copy, graph, launch, managed, memory, memset, pool, query, raw, sharing, stream,
};
use crate::calls::action::{Action, Handling};
use crate::calls::value::{Slot, values};
use crate::catalogue::names::*;
use crate::plan::{Handle, NodeId, Op, PoolId, Step, StreamId, Work};
use crate::spec::ErrorCode;

pub fn lower(b: &mut Builder, step: &Step) {
    match step.op {
        Op::Alloc { buffer, ref fill } => memory::allocate(b, buffer, fill.as_ref()),
        Op::Free(region) => memory::free(b, region, step.accepts(ErrorCode::NONE)),
        Op::Register { region, ref flags } => memory::register(b, region, flags),
        Op::Unregister(region) => memory::unregister(b, region),
        Op::Write { to, ref data } => b.act(Action::Fill(to, Some(data.clone()))),
        Op::Blocking(ref work) => lower_work(b, work, None),
        Op::Enqueue {
            ref work,
            stream,
            node,
        } => enqueue(b, work, stream, node),
        Op::CreateStream {
            stream,
            blocking,
            priority,
        } => stream::create(b, stream, blocking, priority),
        Op::CreateEvent {
            event,
            timing,
            blocking_sync,
            interprocess,
        } => stream::create_event(b, event, timing, blocking_sync, interprocess),
        Op::Sync(target) => stream::sync(b, target),
        Op::Poll(target) => stream::ask_if_done(b, target, Handling::Poll),
        Op::Release(hold) => b.act(Action::Release(hold)),
        Op::Destroy(handle) => destroy(b, handle),
        Op::Advise {
            region,
            advice,
            set,
            to,
        } => managed::advise(b, region, advice, set, to),
        Op::CreatePool {
            pool,
            kind,
            max_size,
            shareable,
        } => pool::create(b, pool, kind, max_size, shareable),
        Op::Configure {
            pool,
            attribute,
            value,
        } => pool::configure(b, pool, attribute, value),
        Op::Trim { pool, keep } => pool::trim(b, pool, keep),
        Op::SetPoolAccess {
            pool,
            of,
            protection,
        } => pool::set_access(b, pool, of, protection),
        Op::CreatePhysical {
            physical,
            size,
            shareable,
        } => memory::create_physical(b, physical, size, shareable),
        Op::Map {
            region,
            physical,
            offset,
        } => memory::map(b, region, physical, offset),
        Op::SetAccess {
            region,
            of,
            protection,
        } => memory::set_access(b, region, of, protection),
        Op::Unmap(region) => memory::unmap(b, region),
        Op::CreateGraph {
            graph,
            ref conditions,
            ref nodes,
        } => graph::create(b, graph, conditions, nodes),
        Op::CloneGraph { clone, of } => graph::clone(b, clone, of),
        Op::BeginCapture {
            stream,
            mode,
            ref into,
        } => graph::begin_capture(b, stream, mode, into.as_ref()),
        Op::EndCapture { stream, graph } => graph::end_capture(b, stream, graph),
        Op::SetCaptureMode(mode) => graph::set_capture_mode(b, mode),
        Op::Instantiate {
            exec,
            graph,
            auto_free,
            node_priority,
            upload,
        } => graph::instantiate(b, exec, graph, auto_free, node_priority, upload),
        Op::CreateCondition {
            condition,
            stream,
            default,
        } => graph::create_captured_condition(b, condition, default, stream),
        Op::CaptureConditional {
            stream,
            kind,
            condition,
            node,
            ref bodies,
        } => graph::capture_conditional(b, stream, kind, condition, node, bodies),
        Op::Update(ref update) => graph::update(b, update),
        Op::Edit { graph, ref edit } => graph::edit(b, graph, edit),
        Op::CreateContext(context) => context::create(b, context),
        Op::PeerAccess { to, enable } => context::peer_access(b, to, enable),
        Op::Export(id) => sharing::export(b, b.instance.topology.export(id)),
        Op::Import { export, into } => sharing::import(b, b.instance.topology.export(export), into),
        Op::Raw(ref call) => raw::lower(b, call),
        Op::Expect { ref query, .. } => query::lower(b, query),
        // This is the harness's work, and no instance has it as a step.
        Op::Disturb(_) => {}
    }
}

fn enqueue(b: &mut Builder, work: &Work, stream: StreamId, node: Option<NodeId>) {
    lower_work(b, work, Some(stream));
    // In a capture these make edges, and no node.
    let is_edge = matches!(
        work,
        Work::Record {
            external: false,
            ..
        } | Work::Wait {
            external: false,
            ..
        }
    );
    if let Some(node) = node.filter(|&node| !is_edge && b.node_uses.is_used(node)) {
        b.act(Action::FindCapturedNode(node, stream));
    }
}

/// Only copies and memsets come without a stream.
fn lower_work(b: &mut Builder, work: &Work, on: Option<StreamId>) {
    let stream = b.stream(on.unwrap_or(StreamId::DEFAULT));
    match *work {
        Work::Copy { from, to, route } => copy::linear(b, from, to, route, on),
        Work::CopyBox(ref copy) => copy::copy_box(b, copy, on),
        Work::Memset(ref memset) => memset::lower(b, memset, on),
        Work::CopyBatch(ref copies) => copy::batch(b, copies, stream),
        Work::Kernel(ref launch) => launch::invocation(b, launch).launch(b, stream),
        Work::Delay { nanoseconds } => Invocation::delay(nanoseconds).launch(b, stream),
        Work::Hold(hold) => Invocation::hold(hold).launch(b, stream),
        Work::Callback { to, ref data } => launch::callback(b, to, data, stream),
        Work::Record { event, external } => stream::record(b, event, external, stream),
        Work::Wait { event, external } => stream::wait(b, event, external, stream),
        Work::Alloc(buffer) => pool::allocate_async(b, buffer, stream),
        Work::Free(region) => pool::free_async(b, region, stream),
        Work::Prefetch { region, to } => managed::prefetch(b, region, to, stream),
        Work::PrefetchBatch(ref prefetches) => managed::prefetch_batch(b, prefetches, stream),
        Work::Discard(ref discards) => managed::discard(b, discards, stream),
        Work::Attach { region, to } => managed::attach(b, region, to, stream),
        Work::WriteValue { to, value } => stream::write_value(b, to, value, stream),
        Work::WaitValue { on, value, until } => stream::wait_value(b, on, value, until, stream),
        Work::LaunchGraph(exec) => b.either(cudaGraphLaunch, cuGraphLaunch, values![exec, stream]),
        Work::UploadGraph(exec) => b.either(cudaGraphUpload, cuGraphUpload, values![exec, stream]),
        Work::Empty | Work::Child { .. } | Work::Conditional { .. } => {
            unreachable!("planning allows this only as a graph's node")
        }
    }
}

fn destroy(b: &mut Builder, handle: Handle) {
    let (runtime, driver, slot) = match handle {
        Handle::Stream(id) => (cudaStreamDestroy, cuStreamDestroy, Slot::Stream(id)),
        Handle::Event(id) => (cudaEventDestroy, cuEventDestroy, Slot::Event(id)),
        Handle::Pool(id) => (cudaMemPoolDestroy, cuMemPoolDestroy, Slot::Pool(id)),
        Handle::Physical(id) => (cuMemRelease, cuMemRelease, Slot::Physical(id)),
        Handle::Graph(id) => (cudaGraphDestroy, cuGraphDestroy, Slot::Graph(id)),
        Handle::Exec(id) => (cudaGraphExecDestroy, cuGraphExecDestroy, Slot::Exec(id)),
        Handle::Context(id) => return context::destroy(b, id),
    };
    let argument = match handle {
        Handle::Stream(id) => b.stream(id),
        Handle::Pool(PoolId::DEFAULT) => pool::handle(b, PoolId::DEFAULT),
        _ => slot.into(),
    };
    b.either(runtime, driver, vec![argument]);
    b.act(Action::Forget(slot));
}
