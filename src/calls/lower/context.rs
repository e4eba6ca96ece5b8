//! Contexts and peer access. Only the driver has functions that make a context.

use super::builder::Builder;
use super::sharing;
use crate::calls::action::{Action, Handling};
use crate::calls::value::Value::{Array, Out};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::names::*;
use crate::plan::{ContextId, ContextKind, Region, SavedId};

/// What a peer copy calls the owner of a region: its GPU on the runtime API, and else its
/// context.
pub fn peer(b: &Builder, region: Region) -> Slot {
    let topology = &b.instance.topology;
    let context = b.instance.buffer(region.buffer).context;
    let device = Slot::Device(topology.context(context).gpu);
    b.pick(device, Slot::Context(context))
}

pub fn create(b: &mut Builder, id: ContextId) {
    let device = b.device();
    if let ContextKind::Green {
        multiprocessors,
        resources,
        ..
    } = b.instance.topology.context(id).kind
    {
        return create_green_context(b, id, multiprocessors, resources);
    }
    let mut arguments = vec![Out(Slot::Context(id))];
    arguments.extend((!b.is_cuda_12()).then_some(Value::NULL));
    arguments.extend(values![0, device]);
    b.call(cuCtxCreate, arguments);
    // Creating a context pushes it, and a step leaves the current context as it was.
    b.call_with(Handling::Harness, cuCtxPopCurrent, vec![Value::NULL]);
}

fn create_green_context(b: &mut Builder, id: ContextId, least: u32, resources: [SavedId; 3]) {
    let device = b.device();
    let green = Slot::GreenContext(id);
    let [all, part, description] = resources;
    let all = sharing::place_for(b, all, cuDeviceGetDevResource, 1);
    let part = sharing::place_for(b, part, cuDevSmResourceSplitByCount, 0);
    let description = sharing::place_for(b, description, cuDevResourceGenerateDesc, 0);
    b.call(
        cuDeviceGetDevResource,
        values![device, Value::save(&all), CU_DEV_RESOURCE_TYPE_SM],
    );
    let all = Value::PointerTo(all);
    b.call(
        cuDevSmResourceSplitByCount,
        values![
            Value::save(&part),
            Array(values![1]),
            all,
            Value::NULL,
            0,
            least
        ],
    );
    b.call(
        cuDevResourceGenerateDesc,
        values![Value::save(&description), Value::PointerTo(part), 1],
    );
    b.call(
        cuGreenCtxCreate,
        values![
            Out(green),
            Value::Saved(description),
            device,
            CU_GREEN_CTX_DEFAULT_STREAM
        ],
    );
    b.call(cuCtxFromGreenCtx, values![Out(Slot::Context(id)), green]);
}

pub fn destroy(b: &mut Builder, id: ContextId) {
    match b.instance.topology.context(id).kind {
        ContextKind::Green { .. } => b.call(cuGreenCtxDestroy, values![Slot::GreenContext(id)]),
        _ => b.call(cuCtxDestroy, values![Slot::Context(id)]),
    }
    b.act(Action::Forget(Slot::Context(id)));
}

/// The runtime can name only a GPU's primary context.
pub fn peer_access(b: &mut Builder, to: ContextId, enable: bool) {
    let peer = b.instance.topology.context(to);
    let (functions, peer) = if b.is_runtime() && peer.kind == ContextKind::Primary {
        let functions = [cudaDeviceEnablePeerAccess, cudaDeviceDisablePeerAccess];
        (functions, Slot::Device(peer.gpu))
    } else {
        let functions = [cuCtxEnablePeerAccess, cuCtxDisablePeerAccess];
        (functions, Slot::Context(to))
    };
    match enable {
        true => b.call(functions[0], values![peer, 0]),
        false => b.call(functions[1], values![peer]),
    }
}
