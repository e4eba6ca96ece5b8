//! Allocation, registration and virtual memory. Only the driver has functions for virtual memory.

use super::builder::Builder;
use super::managed::location_for;
use super::surface::runtime_extent;
use crate::calls::action::Action;
use crate::calls::value::Value::{Bytes, Out, Written};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{Buffer, BufferId, Data, Extent, Location, PhysicalId, Region};
use crate::spec::words::MemoryFlag::{Mapped, Portable, ReadOnly, WriteCombined};
use crate::spec::words::{Api, MemoryFlag, MemoryKind, Protection};

/// How much to ask for, so that an aligned buffer fits. Size 0 stays as written.
pub fn padded_size(buffer: &Buffer) -> u64 {
    if buffer.size == 0 {
        0
    } else {
        buffer.size.saturating_add(buffer.align.unwrap_or(0))
    }
}

/// The driver's description of an array of bytes. With one slice it is 2D.
pub fn array_shape(extent: Extent) -> Value {
    values![
        "Width": extent.bytes,
        "Height": extent.rows,
        "Depth": if extent.slices == 1 { 0 } else { extent.slices },
        "Format": CU_AD_FORMAT_UNSIGNED_INT8,
        "NumChannels": 1,
    ]
}

/// The driver's description of plain physical memory on a device.
pub fn physical_properties(device: Value) -> Value {
    values!["type": CU_MEM_ALLOCATION_TYPE_PINNED, "location": driver_location(device)]
}

pub fn driver_location(device: Value) -> Value {
    values!["type": CU_MEM_LOCATION_TYPE_DEVICE, "id": device]
}

pub fn access_flags(protection: Protection) -> Constant {
    match protection {
        Protection::None => CU_MEM_ACCESS_FLAGS_PROT_NONE,
        Protection::Read => CU_MEM_ACCESS_FLAGS_PROT_READ,
        Protection::ReadWrite => CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
    }
}

fn chosen(all: &[(Constant, MemoryFlag)], flags: &[MemoryFlag]) -> Value {
    Value::flags(
        all.iter()
            .map(|(constant, flag)| (*constant, flags.contains(flag))),
    )
}

pub fn allocate(b: &mut Builder, id: BufferId, fill: Option<&Data>) {
    let buffer = b.instance.buffer(id);
    let base = b.base(id);
    let size = padded_size(buffer);
    match buffer.kind {
        MemoryKind::Device => b.either(cudaMalloc, cuMemAlloc, vec![Out(base), Bytes(size)]),
        MemoryKind::Pinned => {
            let flags = chosen(&pinned_flags(b), &buffer.flags);
            b.either(
                cudaHostAlloc,
                cuMemHostAlloc,
                vec![Out(base), Bytes(size), flags],
            );
        }
        MemoryKind::Managed => {
            let flags = match buffer.flags.contains(&MemoryFlag::AttachHost) {
                true => b.pick(cudaMemAttachHost, CU_MEM_ATTACH_HOST),
                false => b.pick(cudaMemAttachGlobal, CU_MEM_ATTACH_GLOBAL),
            };
            let arguments = values![Out(base), Bytes(size), flags];
            b.either(cudaMallocManaged, cuMemAllocManaged, arguments);
        }
        MemoryKind::Virtual => {
            let alignment = Bytes(buffer.align.unwrap_or(0));
            let arguments = values![Out(base), Bytes(buffer.size), alignment, 0, 0];
            b.call(cuMemAddressReserve, arguments);
        }
        MemoryKind::Pageable => b.act(Action::AllocatePageable {
            buffer: id,
            into: base,
            size,
        }),
        MemoryKind::Pitched => allocate_pitched(b, id),
        MemoryKind::Array => {
            let extent = buffer.extent.unwrap_or_default();
            // CUDA takes a height of 0 for an array of one dimension.
            let rows = if buffer.is_one_dimensional {
                0
            } else {
                extent.rows
            };
            allocate_array(b, base, Extent { rows, ..extent });
        }
    }
    b.align(id);
    if fill.is_some() || buffer.kind != MemoryKind::Virtual {
        b.act(Action::Fill(b.instance.whole(id), fill.cloned()));
    }
}

pub fn pinned_flags(b: &Builder) -> [(Constant, MemoryFlag); 3] {
    let portable = b.pick(cudaHostAllocPortable, CU_MEMHOSTALLOC_PORTABLE);
    let mapped = b.pick(cudaHostAllocMapped, CU_MEMHOSTALLOC_DEVICEMAP);
    let combined = b.pick(cudaHostAllocWriteCombined, CU_MEMHOSTALLOC_WRITECOMBINED);
    [
        (portable, Portable),
        (mapped, Mapped),
        (combined, WriteCombined),
    ]
}

fn allocate_pitched(b: &mut Builder, id: BufferId) {
    let buffer = b.instance.buffer(id);
    let mut extent = buffer.extent.unwrap_or_default();
    if extent.volume() > 0 {
        let padding = buffer.align.unwrap_or(0).div_ceil(extent.bytes);
        extent.rows = extent.rows.saturating_add(padding);
    }
    let base = b.base(id);
    let pitch = Slot::Pitch(id);
    if !b.is_runtime() {
        let rows = extent.rows.saturating_mul(extent.slices);
        b.call(
            cuMemAllocPitch,
            values![Out(base), Out(pitch), extent.bytes, rows, 4],
        );
    } else if extent.slices == 1 {
        b.call(
            cudaMallocPitch,
            values![Out(base), Out(pitch), extent.bytes, extent.rows],
        );
    } else {
        let pitched = values!["ptr": Written(base), "pitch": Written(pitch)];
        b.call(cudaMalloc3D, vec![pitched, runtime_extent(extent)]);
    }
}

fn allocate_array(b: &mut Builder, array: Slot, extent: Extent) {
    if !b.is_runtime() {
        return b.call(cuArray3DCreate, vec![Out(array), array_shape(extent)]);
    }
    let format = values!["x": 8, "f": cudaChannelFormatKindUnsigned];
    if extent.slices == 1 {
        b.call(
            cudaMallocArray,
            values![Out(array), format, extent.bytes, extent.rows, 0],
        );
    } else {
        b.call(
            cudaMalloc3DArray,
            values![Out(array), format, runtime_extent(extent), 0],
        );
    }
}

/// Pageable memory is ours to free, unless the step is meant to fail: then CUDA's free gets it.
pub fn free(b: &mut Builder, region: Region, may_succeed: bool) {
    let id = region.buffer;
    let buffer = b.instance.buffer(id);
    let address = b.address_to_free(region);
    match buffer.kind {
        _ if buffer.import_of.is_some() && buffer.pool.is_none() => {
            b.either(cudaIpcCloseMemHandle, cuIpcCloseMemHandle, vec![address]);
        }
        MemoryKind::Pageable if may_succeed && region.offset == 0 => {
            b.act(Action::FreePageable(id, b.base(id)));
        }
        MemoryKind::Pinned if buffer.pool.is_none() => {
            b.either(cudaFreeHost, cuMemFreeHost, vec![address]);
        }
        MemoryKind::Array => b.either(cudaFreeArray, cuArrayDestroy, values![Slot::Buffer(id)]),
        MemoryKind::Virtual => b.call(cuMemAddressFree, vec![address, Bytes(region.size)]),
        _ => b.either(cudaFree, cuMemFree, vec![address]),
    }
}

pub fn register(b: &mut Builder, region: Region, flags: &[MemoryFlag]) {
    let portable = b.pick(cudaHostRegisterPortable, CU_MEMHOSTREGISTER_PORTABLE);
    let mapped = b.pick(cudaHostRegisterMapped, CU_MEMHOSTREGISTER_DEVICEMAP);
    let read_only = b.pick(cudaHostRegisterReadOnly, CU_MEMHOSTREGISTER_READ_ONLY);
    let all = [
        (portable, Portable),
        (mapped, Mapped),
        (read_only, ReadOnly),
    ];
    let arguments = vec![b.address(region), Bytes(region.size), chosen(&all, flags)];
    b.either(cudaHostRegister, cuMemHostRegister, arguments);
}

pub fn unregister(b: &mut Builder, region: Region) {
    b.either(
        cudaHostUnregister,
        cuMemHostUnregister,
        vec![b.address(region)],
    );
}

pub fn create_physical(b: &mut Builder, id: PhysicalId, size: u64, shareable: bool) {
    let mut properties = physical_properties(b.device().into());
    if shareable {
        properties.add_field(
            "requestedHandleTypes",
            CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        );
    }
    b.call(
        cuMemCreate,
        values![Out(Slot::Physical(id)), Bytes(size), properties, 0],
    );
}

pub fn map(b: &mut Builder, region: Region, physical: PhysicalId, offset: u64) {
    let at = b.address(region);
    b.call(
        cuMemMap,
        values![at, Bytes(region.size), Bytes(offset), physical, 0],
    );
}

pub fn unmap(b: &mut Builder, region: Region) {
    b.call(cuMemUnmap, vec![b.address(region), Bytes(region.size)]);
}

pub fn set_access(b: &mut Builder, region: Region, of: Location, protection: Protection) {
    let location = location_for(Api::Driver, of);
    let access = values!["location": location, "flags": access_flags(protection)];
    b.call(
        cuMemSetAccess,
        values![b.address(region), Bytes(region.size), access, 1],
    );
}
