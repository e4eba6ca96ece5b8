//! Pools, stream-ordered memory, and the graph allocator's counters.

use super::builder::Builder;
use super::memory::{access_flags, padded_size};
use super::{managed, sharing};
use crate::calls::value::Value::{Array, Bytes, Element, Out};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{BufferId, Location, PoolId, PoolRef, Region};
use crate::spec::words::{ElementType, PoolAttribute, PoolKind, Protection};

pub fn create(b: &mut Builder, id: PoolId, kind: PoolKind, max_size: Option<u64>, shareable: bool) {
    let pool = Slot::Pool(id);
    let mut properties = properties(b, kind, max_size);
    if shareable {
        properties.add_field("handleTypes", sharing::descriptor_type(b));
    }
    b.either(
        cudaMemPoolCreate,
        cuMemPoolCreate,
        vec![Out(pool), properties],
    );
    if kind == PoolKind::Pinned {
        set_access(b, id, b.own_location(), Protection::ReadWrite);
    }
}

pub fn set_access(b: &mut Builder, id: PoolId, of: Location, protection: Protection) {
    let flags = flags_of(b, protection);
    let access = values!["location": managed::location_of(b, of), "flags": flags];
    let arguments = values![handle(b, id), access, 1];
    b.either(cudaMemPoolSetAccess, cuMemPoolSetAccess, arguments);
}

pub fn flags_of(b: &Builder, protection: Protection) -> Constant {
    let runtime = match protection {
        Protection::None => cudaMemAccessFlagsProtNone,
        Protection::Read => cudaMemAccessFlagsProtRead,
        Protection::ReadWrite => cudaMemAccessFlagsProtReadWrite,
    };
    b.pick(runtime, access_flags(protection))
}

pub fn properties(b: &Builder, kind: PoolKind, max_size: Option<u64>) -> Value {
    let pinned = b.pick(cudaMemAllocationTypePinned, CU_MEM_ALLOCATION_TYPE_PINNED);
    let managed = b.pick(cudaMemAllocationTypeManaged, CU_MEM_ALLOCATION_TYPE_MANAGED);
    let (allocation_type, location) = match kind {
        PoolKind::Device => (pinned, managed::location_of(b, b.own_location())),
        PoolKind::Pinned => (pinned, managed::numa_location(b, Slot::NumaNode.into())),
        // A location here would become the memory's preferred one.
        PoolKind::Managed => (managed, Value::Struct(vec![])),
    };
    let max_size = Bytes(max_size.unwrap_or(0));
    values!["allocType": allocation_type, "location": location, "maxSize": max_size]
}

/// A pool's handle. That of the default pool is asked for first.
pub fn handle(b: &mut Builder, id: PoolId) -> Value {
    if id == PoolId::DEFAULT {
        let arguments = values![Out(Slot::Pool(id)), b.device()];
        b.either(
            cudaDeviceGetDefaultMemPool,
            cuDeviceGetDefaultMemPool,
            arguments,
        );
    }
    Slot::Pool(id).into()
}

pub fn configure(b: &mut Builder, pool: PoolRef, attribute: PoolAttribute, value: u64) {
    let function = match pool {
        PoolRef::Pool(_) => b.pick(cudaMemPoolSetAttribute, cuMemPoolSetAttribute),
        PoolRef::GraphMemory => {
            b.pick(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute)
        }
    };
    let (owner, constant, element) = attribute_of(b, pool, attribute);
    b.call(
        function,
        values![owner, constant, Array(vec![Element(element, value)])],
    );
}

/// Reads an attribute into the slot that it returns.
pub fn read_attribute(b: &mut Builder, pool: PoolRef, attribute: PoolAttribute) -> Slot {
    let function = match pool {
        PoolRef::Pool(_) => b.pick(cudaMemPoolGetAttribute, cuMemPoolGetAttribute),
        PoolRef::GraphMemory => {
            b.pick(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute)
        }
    };
    let (owner, constant, element) = attribute_of(b, pool, attribute);
    let value = Slot::Local("value", element);
    b.call(function, values![owner, constant, Out(value)]);
    value
}

/// The pool or the device that has an attribute, the attribute's constant, and its type.
fn attribute_of(
    b: &mut Builder,
    pool: PoolRef,
    attribute: PoolAttribute,
) -> (Value, Constant, ElementType) {
    use PoolAttribute::*;
    let of_graphs = pool == PoolRef::GraphMemory;
    #[rustfmt::skip]
    let (runtime, driver) = match attribute {
        Used if of_graphs => (cudaGraphMemAttrUsedMemCurrent, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT),
        UsedHigh if of_graphs => (cudaGraphMemAttrUsedMemHigh, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH),
        Reserved if of_graphs => (cudaGraphMemAttrReservedMemCurrent, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT),
        ReservedHigh if of_graphs => (cudaGraphMemAttrReservedMemHigh, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH),
        Used => (cudaMemPoolAttrUsedMemCurrent, CU_MEMPOOL_ATTR_USED_MEM_CURRENT),
        UsedHigh => (cudaMemPoolAttrUsedMemHigh, CU_MEMPOOL_ATTR_USED_MEM_HIGH),
        Reserved => (cudaMemPoolAttrReservedMemCurrent, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT),
        ReservedHigh => (cudaMemPoolAttrReservedMemHigh, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH),
        ReleaseThreshold => (cudaMemPoolAttrReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD),
        ReuseFollowEventDependencies =>
            (cudaMemPoolReuseFollowEventDependencies, CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES),
        ReuseAllowOpportunistic =>
            (cudaMemPoolReuseAllowOpportunistic, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC),
        ReuseAllowInternalDependencies =>
            (cudaMemPoolReuseAllowInternalDependencies, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES),
    };
    let element = match attribute {
        Used | UsedHigh | Reserved | ReservedHigh | ReleaseThreshold => ElementType::U64,
        _ => ElementType::I32,
    };
    let owner = match pool {
        PoolRef::Pool(id) => handle(b, id),
        PoolRef::GraphMemory => b.device().into(),
    };
    (owner, b.pick(runtime, driver), element)
}

pub fn trim(b: &mut Builder, pool: PoolRef, keep: u64) {
    match pool {
        PoolRef::Pool(id) => {
            let arguments = vec![handle(b, id), Bytes(keep)];
            b.either(cudaMemPoolTrimTo, cuMemPoolTrimTo, arguments);
        }
        PoolRef::GraphMemory => {
            b.either(
                cudaDeviceGraphMemTrim,
                cuDeviceGraphMemTrim,
                values![b.device()],
            );
        }
    }
}

pub fn allocate_async(b: &mut Builder, id: BufferId, stream: Value) {
    let buffer = b.instance.buffer(id);
    let base = Out(b.base(id));
    let size = Bytes(padded_size(buffer));
    match buffer.pool {
        None | Some(PoolId::DEFAULT) => {
            b.either(cudaMallocAsync, cuMemAllocAsync, vec![base, size, stream]);
        }
        Some(pool) => {
            let arguments = values![base, size, Slot::Pool(pool), stream];
            b.either(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, arguments);
        }
    }
    b.align(id);
}

pub fn free_async(b: &mut Builder, region: Region, stream: Value) {
    b.either(
        cudaFreeAsync,
        cuMemFreeAsync,
        vec![b.address_to_free(region), stream],
    );
}
