//! The results of allocating, freeing, registering, mapping, exporting and importing.

use crate::model::memory::{Mapping, Mappings, Memory, PoolKey, Sharing, check_host_room};
use crate::model::state::State;
use crate::model::step::{CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if};
use crate::plan::{
    Buffer, BufferId, ExportId, Extent, Location, PhysicalId, PoolId, Region, Shared,
};
use crate::spec::ErrorCode;
use crate::spec::words::MemoryKind::{Array, Device, Managed, Pageable, Pinned, Pitched, Virtual};

/// The most bytes, rows and slices.
const LARGEST_2D_ARRAY: [u64; 3] = [131_072, 65_536, 1];
const LARGEST_3D_ARRAY: [u64; 3] = [16_384; 3];
const LARGEST_NARROW_3D_ARRAY: [u64; 3] = [8192, 8192, 32_768];

fn is_granular(at: CurrentStep, size: u64) -> bool {
    size.is_multiple_of(at.facts.granularity)
}

fn check_array(extent: Extent) -> Prediction {
    let fits = |most: [u64; 3]| extent.zip(most.into(), u64::min) == extent;
    valid_if(extent.bytes > 0)?;
    if extent.slices <= 1 {
        return valid_if(fits(LARGEST_2D_ARRAY));
    }
    let is_usual = fits(LARGEST_3D_ARRAY);
    valid_if(extent.rows > 0 && (is_usual || fits(LARGEST_NARROW_3D_ARRAY)))?;
    known_if(is_usual, "a narrow array that is deeper than usual")
}

pub fn check_alloc(at: CurrentStep, memory: &Memory, id: BufferId) -> Prediction {
    let (buffer, placement) = (at.buffer(id), &memory.placement);
    match (buffer.kind, buffer.extent) {
        (Array, Some(extent)) => check_array(extent)?,
        (Virtual, _) => valid_if(is_granular(at, buffer.size) && buffer.size > 0)?,
        (Pinned, _) => check_host_room(buffer.size)?,
        _ if buffer.size > 0 || buffer.kind == Pageable => {}
        (Managed, _) if at.is_runtime() => unknown("0 bytes of managed memory")?,
        _ => valid_if(at.is_runtime())?,
    }
    placement.check_room(at, buffer.device_bytes(), buffer.padded_size())
}

pub fn check_free(at: CurrentStep, memory: &Memory, region: Region) -> Prediction {
    let (id, buffer) = (region.buffer, at.buffer(region.buffer));
    valid_if(region.offset == 0)?;
    valid_if(memory.buffers.get(id).is_allocated || id == BufferId::NULL)?;
    let is_handle = buffer.import_of.is_some() && buffer.pool.is_none();
    if is_handle && !at.is_same_context(buffer.context, at.step.context) {
        return unknown("closing an import in another context");
    }
    // Pageable memory reaches CUDA's free only in a step that must fail.
    valid_if(buffer.kind != Pageable || at.step.accepts(ErrorCode::NONE))?;
    let mappings = memory.mappings.of(id);
    valid_if(mappings.is_none_or(|all| region == at.instance.whole(id) && all.is_empty()))
}

pub fn check_pool_free(at: CurrentStep, memory: &Memory, region: Region) -> Prediction {
    match at.kind(region) {
        _ if at.buffer(region.buffer).pool.is_some() => check_free(at, memory, region),
        Device | Pitched => check_free(at, memory, region),
        Pageable | Pinned | Managed => Err(Fault::refused()),
        Array | Virtual => unknown("a stream-ordered free of an array or a reservation"),
    }
}

pub fn check_register(at: CurrentStep, memory: &Memory, region: Region) -> Prediction {
    const TAKEN: ErrorCode = ErrorCode::HOST_MEMORY_ALREADY_REGISTERED;
    valid_if(region.size > 0 && region.buffer != BufferId::NULL)?;
    match at.kind(region) {
        Pageable => require(memory.registrations.within(region).next().is_none(), TAKEN),
        _ => Err(Fault::one_of(&[ErrorCode::INVALID_VALUE, TAKEN])),
    }
}

pub fn check_unregister(at: CurrentStep, memory: &Memory, region: Region) -> Prediction {
    const UNKNOWN: ErrorCode = ErrorCode::HOST_MEMORY_NOT_REGISTERED;
    valid_if(region.buffer != BufferId::NULL)?;
    match memory.registrations.of(region.buffer).get(region.offset) {
        Some((_, made)) if !made.counts_in(at, at.step.context) => {
            unknown("memory that another context has registered")
        }
        Some((registered, _)) if registered.start == region.offset => Ok(()),
        None if at.kind(region) == Pageable => Err(UNKNOWN.into()),
        _ => Err(Fault::one_of(&[ErrorCode::INVALID_VALUE, UNKNOWN])),
    }
}

pub fn check_create_physical(at: CurrentStep, memory: &Memory, size: u64) -> Prediction {
    valid_if(size > 0 && is_granular(at, size))?;
    memory.placement.check_room(at, size, 0)
}

pub fn check_map(
    at: CurrentStep,
    mappings: &Mappings,
    region: Region,
    physical: PhysicalId,
    offset: u64,
) -> Prediction {
    valid_if(at.kind(region) == Virtual && region.size > 0)?;
    let is_aligned = [region.offset, region.size, offset].map(|bytes| is_granular(at, bytes));
    let fits = is_aligned == [true; 3] && mappings.within(region).next().is_none();
    let is_whole = offset == 0 && region.size == mappings.physical(physical).size;
    match (fits, is_whole) {
        (true, _) => require(is_whole, ErrorCode::NOT_SUPPORTED),
        (false, true) => Err(ErrorCode::INVALID_VALUE.into()),
        (false, false) => Err(Fault::refused()),
    }
}

/// The region may have gaps, but must not cut a mapping.
pub fn check_whole_mappings(mappings: &Mappings, region: Region) -> Prediction {
    let is_inside = |it: &Mapping| region.offset <= it.range.start && it.range.end <= region.end();
    valid_if(region.size > 0 && mappings.of(region.buffer).is_some())?;
    valid_if(mappings.within(region).all(|(_, it)| is_inside(it)))
}

pub fn check_set_access(mappings: &Mappings, region: Region, of: Location) -> Prediction {
    let is_of_a_gpu = matches!(of, Location::Device(_));
    known_if(is_of_a_gpu, "the host's access to virtual memory")?;
    check_whole_mappings(mappings, region)?;
    valid_if(mappings.is_mapped(region))
}

pub fn check_export(at: CurrentStep, state: &State, of: Shared) -> Prediction {
    const AGAIN: &str = "an export of what was imported";
    let (memory, events) = (&state.memory, &state.events);
    let owner = match of {
        Shared::Memory(id) => {
            let (buffer, of_graph) = (at.buffer(id), memory.buffers.get(id).of_graph);
            known_if(!of_graph, "an export of a graph's memory")?;
            valid_if(buffer.pool.is_none() && buffer.import_of.is_none() && buffer.kind != Pinned)?;
            require(buffer.kind != Managed, Fault::refused())?;
            let is_plain = buffer.kind == Device && buffer.size > 0;
            known_if(is_plain, "an export of this kind of memory")?;
            buffer.context
        }
        Shared::Event(id) => {
            known_if(events.original(id) == id, AGAIN)?;
            require(events.get(id).interprocess, ErrorCode::INVALID_HANDLE)?;
            at.context_of_event(id)
        }
        Shared::PoolMemory(id) => {
            let pool = memory.pools.get(memory.buffers.pool_of(at, id));
            let is_known = at.buffer(id).size > 0 && pool.sharing == Sharing::Exported;
            let situation = "an export of memory whose pool has not been exported";
            return known_if(is_known, situation);
        }
        Shared::Pool(id) => {
            let pool = memory.pools.get(PoolKey::of(at, id));
            valid_if(id != PoolId::DEFAULT)?;
            known_if(pool.sharing != Sharing::Imported, AGAIN)?;
            return require(pool.sharing != Sharing::Private, Fault::refused());
        }
        Shared::Physical(id) => {
            known_if(memory.mappings.original(id) == id, AGAIN)?;
            return require(memory.mappings.physical(id).is_shareable, Fault::refused());
        }
    };
    let is_own = at.is_same_context(owner, at.step.context);
    known_if(is_own, "an export from another context")
}

pub fn check_import(at: CurrentStep, memory: &Memory, from: ExportId, into: Shared) -> Prediction {
    let is_own = at.is_in_this_process(at.topology().export(from).context);
    match into {
        Shared::Memory(id) => {
            require(!is_own, ErrorCode::INVALID_CONTEXT)?;
            // Only one context on each GPU of a process may open the handles of another's GPU.
            let here = at.buffer(id).context;
            let is_beside =
                |it: &Buffer| it.context != here && at.gpu_of(it.context) == at.gpu_of(here);
            let is_alone = !memory.buffers.open_handles(at).any(is_beside);
            known_if(is_alone, "memory of one GPU that two contexts open")
        }
        Shared::PoolMemory(id) => {
            let is_first = !is_own && memory.buffers.open_twin(at, id).is_none();
            known_if(is_first, "a second name for a pool's memory in one process")
        }
        _ => known_if(!is_own, "this import in the process that exported it"),
    }
}
