//! Managed memory: prefetch, discard, advice and attachment.

use super::builder::Builder;
use crate::calls::value::Value::{Array, Bytes};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::names::*;
use crate::plan::{Location, Region};
use crate::spec::words::{Advice, Api, Attachment, MemoryKind};

/// A location in the struct that an API takes.
pub fn location_for(api: Api, location: Location) -> Value {
    let (runtime, driver, id) = match location {
        Location::Host => (cudaMemLocationTypeHost, CU_MEM_LOCATION_TYPE_HOST, 0.into()),
        Location::Device(gpu) => (
            cudaMemLocationTypeDevice,
            CU_MEM_LOCATION_TYPE_DEVICE,
            Slot::Device(gpu).into(),
        ),
        Location::Numa(node) => (
            cudaMemLocationTypeHostNuma,
            CU_MEM_LOCATION_TYPE_HOST_NUMA,
            Value::from(node),
        ),
    };
    values!["type": if api == Api::Runtime { runtime } else { driver }, "id": id]
}

pub fn location_of(b: &Builder, location: Location) -> Value {
    location_for(b.instance.api, location)
}

pub fn numa_location(b: &Builder, node: Value) -> Value {
    let kind = b.pick(cudaMemLocationTypeHostNuma, CU_MEM_LOCATION_TYPE_HOST_NUMA);
    values!["type": kind, "id": node]
}

/// The number that stands for the host among devices' numbers.
pub fn host_number(b: &Builder) -> Value {
    b.pick(cudaCpuDeviceId, CU_DEVICE_CPU).into()
}

/// CUDA 12's plain calls take a device's number. That cannot name a NUMA node, so there it has
/// the `_v2` calls, which take a location as CUDA 13's plain calls do.
fn as_device_number(b: &Builder, location: Location) -> Option<Value> {
    match location {
        Location::Host if b.is_cuda_12() => Some(host_number(b)),
        Location::Device(gpu) if b.is_cuda_12() => Some(Slot::Device(gpu).into()),
        _ => None,
    }
}

pub fn prefetch(b: &mut Builder, region: Region, to: Location, stream: Value) {
    let at = b.address(region);
    let size = Bytes(region.size);
    if let Some(device) = as_device_number(b, to) {
        let arguments = vec![at, size, device, stream];
        return b.either(cudaMemPrefetchAsync, cuMemPrefetchAsync, arguments);
    }
    let arguments = values![at, size, location_of(b, to), 0, stream];
    match b.is_cuda_12() {
        true => b.either(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2, arguments),
        false => b.either(cudaMemPrefetchAsync, cuMemPrefetchAsync, arguments),
    }
}

pub fn advise(b: &mut Builder, region: Region, advice: Advice, set: bool, to: Location) {
    use Advice::*;
    #[rustfmt::skip]
    let (runtime, driver) = match (advice, set) {
        (ReadMostly, true) => (cudaMemAdviseSetReadMostly, CU_MEM_ADVISE_SET_READ_MOSTLY),
        (ReadMostly, false) => (cudaMemAdviseUnsetReadMostly, CU_MEM_ADVISE_UNSET_READ_MOSTLY),
        (PreferredLocation, true) => (cudaMemAdviseSetPreferredLocation, CU_MEM_ADVISE_SET_PREFERRED_LOCATION),
        (PreferredLocation, false) => (cudaMemAdviseUnsetPreferredLocation, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION),
        (AccessedBy, true) => (cudaMemAdviseSetAccessedBy, CU_MEM_ADVISE_SET_ACCESSED_BY),
        (AccessedBy, false) => (cudaMemAdviseUnsetAccessedBy, CU_MEM_ADVISE_UNSET_ACCESSED_BY),
    };
    let advice = b.pick(runtime, driver);
    let number = as_device_number(b, to);
    let function = match b.is_cuda_12() && number.is_none() {
        true => b.pick(cudaMemAdvise_v2, cuMemAdvise_v2),
        false => b.pick(cudaMemAdvise, cuMemAdvise),
    };
    let place = number.unwrap_or_else(|| location_of(b, to));
    b.call(
        function,
        values![b.address(region), Bytes(region.size), advice, place],
    );
}

pub fn prefetch_batch(b: &mut Builder, prefetches: &[(Region, Location)], stream: Value) {
    let arguments = batch_with_locations(b, prefetches, stream);
    b.either(
        cudaMemPrefetchBatchAsync,
        cuMemPrefetchBatchAsync,
        arguments,
    );
}

pub fn discard(b: &mut Builder, discards: &[(Region, Option<Location>)], stream: Value) {
    let with_location = |&(region, to): &(Region, Option<Location>)| Some((region, to?));
    let prefetches: Vec<_> = discards.iter().filter_map(with_location).collect();
    if prefetches.is_empty() {
        let (starts, sizes) = b.ranges(discards.iter().map(|entry| entry.0));
        let arguments = values![starts, sizes, discards.len(), 0, stream];
        return b.either(cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync, arguments);
    }
    let function = b.pick(
        cudaMemDiscardAndPrefetchBatchAsync,
        cuMemDiscardAndPrefetchBatchAsync,
    );
    b.call(function, batch_with_locations(b, &prefetches, stream));
}

fn batch_with_locations(b: &Builder, entries: &[(Region, Location)], stream: Value) -> Vec<Value> {
    let count = entries.len();
    let (starts, sizes) = b.ranges(entries.iter().map(|entry| entry.0));
    let locations = Array(entries.iter().map(|&(_, to)| location_of(b, to)).collect());
    let indices = Array((0..count).map(Value::from).collect());
    values![starts, sizes, count, locations, indices, count, 0, stream]
}

pub fn attach(b: &mut Builder, region: Region, to: Attachment, stream: Value) {
    let flags = match to {
        Attachment::Global => b.pick(cudaMemAttachGlobal, CU_MEM_ATTACH_GLOBAL),
        Attachment::Host => b.pick(cudaMemAttachHost, CU_MEM_ATTACH_HOST),
        Attachment::Single => b.pick(cudaMemAttachSingle, CU_MEM_ATTACH_SINGLE),
    };
    // Managed memory attaches only whole. Size 0 means that, and takes in what `align` added.
    let is_whole = region == b.instance.whole(region.buffer);
    let (at, size) = match is_whole && b.kind(region) == MemoryKind::Managed {
        true => (b.address_to_free(region), 0),
        false => (b.address(region), region.size),
    };
    let arguments = values![stream, at, Bytes(size), flags];
    b.either(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, arguments);
}
