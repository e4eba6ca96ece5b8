//! The arguments of work that CUDA refuses, in a stream and in a graph alike.

use crate::model::bytes::{Area, migrations, transfers};
use crate::model::handles::Graphs;
use crate::model::memory::Memory;
use crate::model::step::{CurrentStep, Fault, Prediction, known_if, require, unknown, valid_if};
use crate::plan::{
    BoxCopy, BufferId, Launch, LaunchOptions, Location, Memset, Node, Op, Region, Route, Step,
    StreamId, Surface, Update, Work, WorkKind,
};
use crate::spec::words::PointerKind::{Device, Managed, Pageable, Pinned};
use crate::spec::words::{Advice, Attachment, Cuda, MemoryKind};
use crate::spec::{Attribute, ErrorCode};

const INVALID_CONFIGURATION: ErrorCode = ErrorCode(9);

/// The model does not read a kernel's code, whose `__launch_bounds__` or registers can refuse a
/// launch that is within the device's limits.
pub const OWN_KERNEL: &str = "a launch of a spec's own kernel";

/// Whether the step launches such a kernel, or gives one to a graph or an executable.
pub fn launches_own_kernel(step: &Step, graphs: &Graphs) -> bool {
    let is_one = |work: &Work| match *work {
        Work::LaunchGraph(id) | Work::UploadGraph(id) => graphs.exec(id).graph.has_own_kernel,
        Work::Child { graph, .. } => graphs.get(graph).has_own_kernel,
        _ => matches!(work, Work::Kernel(Launch::Own { .. })),
    };
    let is_added = |node: &Node| node.errors.is_empty() && is_one(&node.work);
    match step.op {
        Op::Enqueue { ref work, .. } => is_one(work),
        Op::Instantiate { graph, .. } => graphs.get(graph).has_own_kernel,
        Op::Update(ref update) => match **update {
            Update::ExecNode { ref to, .. } | Update::GraphNode { ref to, .. } => is_one(to),
            Update::Whole { graph, .. } => graphs.get(graph).has_own_kernel,
            Update::Enable { .. } => false,
        },
        _ => step.nodes().into_iter().any(is_added),
    }
}

fn route_of(work: &Work) -> Option<Route> {
    match work {
        Work::Copy { route, .. } => Some(*route),
        Work::CopyBox(copy) => Some(copy.route),
        _ => None,
    }
}

pub fn is_peer(work: &Work) -> bool {
    route_of(work) == Some(Route::Peer)
}

/// Whether the work is a copy that leaves its direction to CUDA.
pub fn is_unified_copy(at: CurrentStep, work: &Work) -> bool {
    let ends = transfers(work).next().zip(route_of(work));
    ends.is_some_and(|((from, to), route)| at.instance.is_unified(from.hull(), to.hull(), route))
}

/// CUDA 12's runtime refuses a bad launch before the driver sees it, with a code of its own.
pub fn runtime_checks_launches(at: CurrentStep) -> bool {
    at.is_runtime() && at.instance.cuda == Cuda::V12
}

/// Whether the calls for managed memory accept the region.
pub fn counts_as_managed(at: CurrentStep, region: Region) -> bool {
    let accepts_any = at.facts.has(Attribute::PageableMemoryAccess);
    at.kind(region) == MemoryKind::Managed || (accepts_any && at.kind(region).is_host_visible())
}

pub fn check(at: CurrentStep, memory: &Memory, work: &Work, is_node: bool) -> Prediction {
    match *work {
        _ if work.kind() == WorkKind::Copy => check_copy(at, memory, work, is_node),
        _ if work.kind() == WorkKind::Migration => {
            let batch = migrations(work);
            valid_if(!batch.is_empty())?;
            batch.into_iter().try_for_each(|(region, to)| {
                check_managed(at, region, to)?;
                let situation = "moving pages on a device without concurrent managed access";
                known_if(at.facts.has(Attribute::ConcurrentManagedAccess), situation)
            })
        }
        Work::Memset(ref memset) => check_memset(at, memory, memset),
        Work::Kernel(Launch::Own {
            grid,
            block,
            options,
            ..
        }) if !fits_device(at, grid, block) => {
            match runtime_checks_launches(at) && !is_node {
                // These launches go through other calls, and have further reasons to be refused.
                _ if options != LaunchOptions::default() => unknown(OWN_KERNEL),
                true => Err(INVALID_CONFIGURATION.into()),
                false => Err(ErrorCode::INVALID_VALUE.into()),
            }
        }
        Work::WriteValue { to: word, .. } | Work::WaitValue { on: word, .. } => {
            let is_usable = matches!(memory.pointer_kind(at, word), Device | Pinned);
            let is_pooled = at.buffer(word.buffer).pool.is_some();
            valid_if(is_usable && !is_pooled && word.offset.is_multiple_of(word.size))
        }
        _ => Ok(()),
    }
}

fn fits_device(at: CurrentStep, grid: [u32; 3], block: [u32; 3]) -> bool {
    use Attribute::*;
    let fits = |sizes: [u32; 3], limits: [Attribute; 3]| {
        (0..3).all(|axis| (1..=at.facts.get(limits[axis])).contains(&sizes[axis].into()))
    };
    fits(grid, [MaxGridDimX, MaxGridDimY, MaxGridDimZ])
        && fits(block, [MaxBlockDimX, MaxBlockDimY, MaxBlockDimZ])
        && block.into_iter().map(i64::from).product::<i64>() <= at.facts.get(MaxThreadsPerBlock)
}

fn check_copy(at: CurrentStep, memory: &Memory, work: &Work, is_node: bool) -> Prediction {
    match work {
        Work::CopyBox(copy) if copy.extent.volume() > 0 => {
            let sides = [&copy.from, &copy.to];
            let [from, to] = sides.map(|side| check_layout(at, side, copy, is_node));
            let may_differ = from.is_err() && to.is_err() && at.is_runtime();
            let is_null = sides.iter().any(|it| it.region.buffer == BufferId::NULL);
            match from.and(to) {
                Err(fault) if fault.is_certain() && (may_differ || is_null) => Err(bad_pitch(at))?,
                result => result?,
            }
        }
        Work::CopyBatch(all) => valid_if(!all.is_empty() && all.iter().all(|it| it.0.size > 0))?,
        _ => {}
    }
    let mut ends = transfers(work).flat_map(|(from, to)| [from, to]);
    ends.clone().try_for_each(|it| check_operand(memory, it))?;
    let is_on_device = |it: Area| matches!(memory.pointer_kind(at, it.hull()), Device | Managed);
    let is_known = !is_peer(work) || ends.all(|it| it.size() == 0 || is_on_device(it));
    known_if(is_known, "a peer copy of host memory")
}

/// A refusal of a pitch, where the reference does not say which of the runtime's codes it gets.
fn bad_pitch(at: CurrentStep) -> Fault {
    match at.is_runtime() {
        true => Fault::one_of(&[ErrorCode::INVALID_VALUE, ErrorCode::INVALID_PITCH_VALUE]),
        false => ErrorCode::INVALID_VALUE.into(),
    }
}

fn is_above_max_pitch(at: CurrentStep, pitch: u64) -> bool {
    i128::from(pitch) > at.facts.get(Attribute::MaxPitch).into()
}

fn check_layout(at: CurrentStep, side: &Surface, copy: &BoxCopy, is_node: bool) -> Prediction {
    if at.kind(side.region) == MemoryKind::Array {
        return Ok(());
    }
    let (extent, pitch, rows) = (copy.extent, side.pitch, side.rows);
    let is_one_row = extent.rows == 1 && extent.slices == 1;
    let too_small = match at.is_runtime() {
        true => ErrorCode::INVALID_PITCH_VALUE,
        false => ErrorCode::INVALID_VALUE,
    };
    // The driver takes 0 to mean tightly packed.
    let runtime_refuses = at.is_runtime() && ((pitch == 0 && !is_one_row) || extent.slices > 1);
    if (pitch == 0 || rows == 0) && !runtime_refuses {
        return unknown("a pitch or a slice height of 0");
    }
    if is_above_max_pitch(at, pitch) {
        known_if(!is_one_row, "a single row with a pitch above the maximum")?;
        return Err(bad_pitch(at));
    }
    require(pitch >= extent.bytes || !is_one_row, bad_pitch(at))?;
    require(pitch >= extent.bytes, too_small)?;
    require(extent.slices == 1 || rows >= extent.rows, too_small)?;
    let leaves_row = pitch < side.origin.bytes + extent.bytes;
    let leaves_slice = rows < side.origin.rows + extent.rows;
    // The driver checks origins only for memory from its older allocators.
    let is_mapped =
        |it: Region| at.buffer(it.buffer).pool.is_some() || at.kind(it) == MemoryKind::Virtual;
    let is_unchecked = is_mapped(copy.from.region) || is_mapped(copy.to.region);
    if is_unchecked && (leaves_row || (leaves_slice && copy.three_d)) {
        return unknown("an origin beyond the layout, with pool or virtual memory");
    }
    if leaves_row {
        // The runtime's 2D calls take an address, and so never see an origin. Its nodes do.
        valid_if(at.is_runtime() && !copy.three_d)?;
        known_if(!is_node, "a node whose rows start beyond their pitch")?;
    }
    valid_if(!leaves_slice || extent.slices == 1)?;
    let fits = !leaves_slice || !copy.three_d;
    known_if(fits, "a single slice that is taller than its slice height")
}

/// Memory must be mapped, and must not run out of a registration that it starts in.
fn check_operand(memory: &Memory, area: Area) -> Prediction {
    let hull = area.hull();
    if hull.size == 0 {
        return Ok(());
    }
    valid_if(area.buffer != BufferId::NULL && memory.mappings.is_mapped(hull))?;
    let registration = memory.registrations.of(area.buffer).get(hull.offset);
    valid_if(registration.is_none_or(|(registered, _)| hull.end() <= registered.end))
}

fn check_memset(at: CurrentStep, memory: &Memory, memset: &Memset) -> Prediction {
    let (to, extent, element_size) = (memset.to, memset.extent, memset.element.size());
    let area = Area::of_box(&to, extent);
    if area.size() == 0 {
        return Ok(());
    }
    check_operand(memory, area)?;
    if memory.pointer_kind(at, area.hull()) == Pageable {
        valid_if(at.facts.has(Attribute::PageableMemoryAccess))?;
        return unknown("a memset of pageable memory on this device");
    }
    valid_if(at.kind(to.region) != MemoryKind::Array)?;
    valid_if(to.region.offset.is_multiple_of(element_size))?;
    if memset.dimensions == 3 && to.rows < extent.rows {
        // The driver API has no 3D memset, and so no slice height to check.
        valid_if(!at.is_runtime())?;
        return unknown("slices that overlap");
    }
    let pitch_fits = to.pitch >= extent.bytes && to.pitch.is_multiple_of(element_size);
    if extent.rows == 1 {
        let is_known = pitch_fits || extent.slices == 1;
        return known_if(is_known, "slices of one row with a bad pitch");
    }
    valid_if(pitch_fits)?;
    let is_known = !is_above_max_pitch(at, to.pitch);
    known_if(is_known, "a memset with a pitch above the maximum")
}

fn check_managed(at: CurrentStep, region: Region, to: Option<Location>) -> Prediction {
    valid_if(region.size > 0 && counts_as_managed(at, region))?;
    match (at.kind(region), to) {
        (MemoryKind::Pinned, _) => unknown("pinned memory taken as managed"),
        (_, Some(Location::Numa(1..))) => unknown("a NUMA node that a host may lack"),
        _ => Ok(()),
    }
}

fn is_from_managed_pool(at: CurrentStep, region: Region) -> bool {
    at.kind(region) == MemoryKind::Managed && at.buffer(region.buffer).pool.is_some()
}

pub fn check_advise(at: CurrentStep, region: Region, advice: Advice, to: Location) -> Prediction {
    valid_if(!(advice == Advice::AccessedBy && matches!(to, Location::Numa(_))))?;
    check_managed(at, region, Some(to))?;
    if is_from_managed_pool(at, region) {
        return unknown("advice on memory from a managed pool");
    }
    let situation = "advice on a device without concurrent managed access";
    known_if(at.facts.has(Attribute::ConcurrentManagedAccess), situation)
}

pub fn check_attach(at: CurrentStep, region: Region, to: Attachment, on: StreamId) -> Prediction {
    valid_if(to != Attachment::Single || on != StreamId::DEFAULT || at.instance.ptds)?;
    let (buffer, is_empty) = (at.buffer(region.buffer), region.size == 0);
    match buffer.kind {
        _ if is_from_managed_pool(at, region) => unknown("attaching memory from a managed pool"),
        _ if buffer.align.is_some() => unknown("attaching a buffer that has an `align`"),
        MemoryKind::Managed => {
            valid_if(region.offset == 0 && (is_empty || region.size == buffer.size))
        }
        _ => check_managed(at, region, None),
    }
}
