//! The memory and the handles that a call creates and destroys.

use std::sync::Arc;

use super::memory::FOREIGN_BYTES;
use super::{Translator, graphs};
use crate::effects::{NewMemory, Object, Value, is_query};
use crate::plan::resolve::call::operand::{CallValue, LARGEST, clamped};
use crate::plan::resolve::call::saves::Leftover;
use crate::plan::resolve::memory as typed;
use crate::plan::resolve::state::{ContextOwned, plain_buffer, push};
use crate::plan::resolve::{Resolved, optional, pool, stream};
use crate::plan::{Buffer, Extent, GraphEdit, Handle, Op, PhysicalId, RawArgument, StreamId};
use crate::spec::words::{MemoryFlag, MemoryKind};

/// A buffer for new memory. If only a run knows its size it is not followed, and no call may touch
/// it; but managed memory is unsafe merely to allocate.
pub fn sized(
    t: &Translator,
    into: &CallValue,
    kind: MemoryKind,
    size: &CallValue,
) -> Resolved<Option<Buffer>> {
    let (name, span) = (t.name(into), t.r.here.span());
    match size.known() {
        Ok(size) => Ok(Some(plain_buffer(name, kind, size, span))),
        Err(unknown) if kind == MemoryKind::Managed => Err(unknown),
        Err(_) => Ok(None),
    }
}

pub fn allocate(
    t: &mut Translator,
    into: &CallValue,
    memory: NewMemory<CallValue>,
) -> Resolved<Option<Op>> {
    let shaped = |kind, extent: Option<Extent>| {
        let size = extent.map_or(FOREIGN_BYTES, |extent| extent.volume().min(LARGEST));
        let plain = plain_buffer(t.name(into), kind, size, t.r.here.span());
        Buffer { extent, ..plain }
    };
    let mut element_size = None;
    let buffer = match &memory {
        NewMemory::Device(size) => sized(t, into, MemoryKind::Device, size)?,
        NewMemory::Pinned(size) => sized(t, into, MemoryKind::Pinned, size)?,
        NewMemory::Reserved(size) => sized(t, into, MemoryKind::Virtual, size)?,
        NewMemory::Managed(size, is_the_hosts) => {
            let flags = Vec::from_iter(is_the_hosts.then_some(MemoryFlag::AttachHost));
            sized(t, into, MemoryKind::Managed, size)?.map(|plain| Buffer { flags, ..plain })
        }
        NewMemory::Pitched(extent, _) => Some(shaped(MemoryKind::Pitched, Some(clamped(*extent)))),
        &NewMemory::Array([width, rows, slices], size) => {
            element_size = size;
            // No format has elements of more than 16 bytes, and CUDA checks an array's bounds.
            let extent = clamped([width.saturating_mul(size.unwrap_or(16)), rows, slices]);
            Some(shaped(MemoryKind::Array, Some(extent)))
        }
        NewMemory::PartOf(array) => array.region().map(|whole| {
            element_size = array.element_size();
            shaped(MemoryKind::Array, t.r.instance.buffer(whole.buffer).extent)
        }),
        NewMemory::Foreign => Some(shaped(MemoryKind::Device, None)),
    };
    let Some(buffer) = buffer else {
        return Ok(None);
    };
    let buffer = typed::add_buffer(t.r, buffer)?;
    if t.r.instance.buffer(buffer).ends_with_its_context() {
        t.r.add_to_context(ContextOwned::BufferOfACall(buffer));
    }
    t.learn(into, RawArgument::Address(t.r.instance.whole(buffer)));
    t.new_values.element_sizes.insert(buffer, element_size);
    if let NewMemory::Pitched(_, pitch) = &memory {
        t.learn(pitch, RawArgument::Pitch(buffer));
    }
    match memory {
        NewMemory::PartOf(_) | NewMemory::Foreign => t.call.unknown_contents.push(buffer),
        _ => t.add_leftover(Leftover::Memory(buffer)),
    }
    Ok(Some(Op::Alloc { buffer, fill: None }))
}

/// Gives a new handle its context. That is never a green one, whose end would add a step that
/// destroys the handle.
fn own(t: &mut Translator, handle: Handle) {
    let topology = &mut t.r.instance.topology;
    topology.set_owner(handle, topology.memory_context(t.r.here.context));
}

pub fn physical(t: &mut Translator, name: Arc<str>, size: u64) -> PhysicalId {
    let physical =
        t.r.memory
            .add_physical(&mut t.r.instance.names, &name, size);
    own(t, Handle::Physical(physical));
    t.call.ops.push(Op::CreatePhysical {
        physical,
        size,
        shareable: false,
    });
    physical
}

/// What is made from a graph that the model cannot follow is not followed either.
pub fn create(
    t: &mut Translator,
    into: &CallValue,
    object: Object<CallValue>,
) -> Resolved<Option<Op>> {
    let name = t.name(into);
    let source = match &object {
        Object::Clone(graph) | Object::Exec { graph, .. } | Object::Twin(_, graph) => {
            match graph.value() {
                Some(RawArgument::Graph(_)) => graphs::graph(t, graph)?,
                _ => None,
            }
        }
        _ => None,
    };
    let names = &mut t.r.instance.names;
    let handle;
    let op = match (object, source) {
        (Object::Stream { blocking }, _) => {
            let stream = StreamId(push(&mut names.streams, name.clone()));
            handle = Handle::Stream(stream);
            Op::CreateStream {
                stream,
                blocking,
                priority: None,
            }
        }
        (Object::Event { timing }, _) => {
            let event = stream::add_event(&mut t.r.instance, &name, timing);
            handle = Handle::Event(event);
            Op::CreateEvent {
                event,
                timing,
                blocking_sync: false,
                interprocess: false,
            }
        }
        (Object::Pool(kind), _) => {
            let pool = pool::add_pool(t.r, &name, kind, None);
            if is_query(t.call.function) {
                t.new_values.shared_pools.insert(pool);
            }
            handle = Handle::Pool(pool);
            Op::CreatePool {
                pool,
                kind,
                max_size: None,
                shareable: false,
            }
        }
        (Object::Physical(size), _) if let Ok(size) = size.known() => {
            let physical = physical(t, name, size);
            t.add_leftover(Leftover::Physical(physical));
            return Ok(t.learn(into, RawArgument::Physical(physical)));
        }
        (Object::Graph, _) => {
            let graph = t.r.graphs.add(names, &name, None);
            handle = Handle::Graph(graph);
            Op::CreateGraph {
                graph,
                conditions: vec![],
                nodes: vec![],
            }
        }
        (Object::Clone(_), Some(of)) => {
            let clone = t.r.graphs.add(names, &name, Some(of));
            handle = Handle::Graph(clone);
            Op::CloneGraph { clone, of }
        }
        (
            Object::Exec {
                auto_free, upload, ..
            },
            Some(graph),
        ) => {
            let upload = optional(&upload, CallValue::stream)?;
            let exec = t.r.graphs.add_exec(names, &name, graph);
            handle = Handle::Exec(exec);
            Op::Instantiate {
                exec,
                graph,
                auto_free,
                upload,
                node_priority: false,
            }
        }
        (Object::Twin(node, _), Some(clone))
            if let Some(&RawArgument::Node(_, id)) = node.value() =>
        {
            return Ok(t.learn(into, RawArgument::Node(clone, id)));
        }
        _ => return Ok(None),
    };
    own(t, handle);
    t.learn(into, handle.into());
    Ok(Some(op))
}

pub fn destroy(t: &mut Translator, operand: &CallValue) -> Option<Op> {
    let handle = match *operand.value()? {
        RawArgument::Stream(id) => Handle::Stream(id),
        RawArgument::Event(id) => Handle::Event(id),
        RawArgument::Pool(id) => Handle::Pool(id),
        RawArgument::Graph(id) => Handle::Graph(id),
        RawArgument::Exec(id) => Handle::Exec(id),
        RawArgument::Physical(id) => {
            t.remove_leftover(Leftover::Physical(id));
            Handle::Physical(id)
        }
        RawArgument::Node(graph, node) => {
            let edit = GraphEdit::Remove(node);
            return Some(Op::Edit { graph, edit });
        }
        _ => return None,
    };
    t.r.lifetimes.destroy(handle, &t.r.here);
    Some(Op::Destroy(handle))
}
