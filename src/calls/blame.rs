//! Which call to blame for a failure.

use std::collections::BTreeMap;

use super::action::{Action, CudaCall, Handling};
use super::lower::Lowering;
use crate::catalogue::Function;
use crate::catalogue::names::{cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool};
use crate::plan::{
    Argument, BufferId, Extent, Instance, Launch, NodeId, Op, Query, RawArgument, Region, Step,
    Surface, Update, Work,
};
use crate::spec::ErrorCode;

/// The function that failed, and who called it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Culprit {
    pub function: Function,
    /// The harness called it, and not a step.
    pub by_harness: bool,
}

impl Culprit {
    /// The culprit as a number that is never 0, for memory that processes share.
    pub fn to_bits(self) -> u64 {
        (self.function.index() as u64 + 1) << 1 | u64::from(self.by_harness)
    }

    pub fn from_bits(bits: u64) -> Option<Self> {
        let index = usize::try_from(bits >> 1).ok()?.checked_sub(1)?;
        Some(Self {
            function: Function::all().nth(index)?,
            by_harness: bits & 1 == 1,
        })
    }
}

/// The call that a step stands for. For a check of a saved value, that is the call that gave it.
/// A graph that is built node by node has no such one call.
pub fn main_call(instance: &Instance, step: &Step) -> Option<CudaCall> {
    if let Op::Expect {
        query: Query::Saved(check),
        ..
    } = &step.op
    {
        let places = check
            .subject
            .leaves()
            .into_iter()
            .filter_map(|it| it.place());
        let ids = Vec::from_iter(places.map(|place| place.id));
        let writes_it = |earlier: &&Step| {
            let Op::Raw(call) = &earlier.op else {
                return false;
            };
            let mut found = call.extras.returns.is_some_and(|id| ids.contains(&id));
            let mut look = |argument: &RawArgument| match argument {
                RawArgument::Save(id, _) | RawArgument::Counter(id) => found |= ids.contains(id),
                RawArgument::PointerTo(part) => found |= ids.contains(&part.id),
                _ => {}
            };
            call.arguments
                .iter()
                .for_each(|argument| argument.walk(&mut look));
            found
        };
        return main_call(
            instance,
            instance.steps[..step.index].iter().rfind(writes_it)?,
        );
    }
    if !step.nodes().is_empty() {
        return None;
    }
    let finds_a_handle = [cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool];
    let actions = Lowering::for_one_step(instance, step).step(step);
    let mut calls = actions.iter().filter_map(|action| action.step_call());
    calls
        .find(|call| !finds_a_handle.contains(&call.function))
        .cloned()
}

/// The call that adds a node which has an `error`.
pub fn node_call(instance: &Instance, step: &Step, node: NodeId) -> Option<CudaCall> {
    Lowering::for_one_step(instance, step)
        .step(step)
        .into_iter()
        .find_map(|action| match action {
            Action::Call(call, Handling::MustFail(added, _)) if added == node => Some(call),
            _ => None,
        })
}

/// A buffer and an offset in it. No offset stands for any.
type Byte = (BufferId, Option<u64>);

/// The last of the first `steps` steps that should have written one of these bytes.
pub fn last_writer<'a>(instance: &'a Instance, steps: usize, bytes: &[Byte]) -> Option<&'a Step> {
    let bytes = &*with_aliases(instance, bytes);
    let writes = |work: &Work| bytes.iter().any(|&byte| writes(work, byte));
    let mut last = None;
    let mut open_captures = 0_usize;
    // Once any graph may write the byte, so may every launch.
    let mut graphs_write = false;
    for step in &instance.steps[..steps] {
        let is_writer = match &step.op {
            Op::BeginCapture { .. } if !step.may_fail() => {
                open_captures += 1;
                false
            }
            Op::EndCapture { .. } => {
                open_captures = open_captures.saturating_sub(1);
                false
            }
            _ if step.may_fail() => false,
            Op::Raw(call) => call.ops.iter().any(
                |op| matches!(op, Op::Enqueue { work, .. } | Op::Blocking(work) if writes(work)),
            ),
            Op::Write { to, .. } => bytes.iter().any(|&byte| holds(*to, byte)),
            Op::Enqueue {
                work: Work::LaunchGraph(_),
                ..
            } => graphs_write,
            Op::Enqueue { work, .. } if open_captures > 0 => {
                graphs_write |= writes(work);
                false
            }
            Op::Enqueue { work, .. } | Op::Blocking(work) => writes(work),
            Op::Update(update) => {
                if let Update::ExecNode { to, .. } | Update::GraphNode { to, .. } = &**update {
                    graphs_write |= writes(to);
                }
                false
            }
            _ => {
                graphs_write |= step.nodes().iter().any(|node| writes(&node.work));
                false
            }
        };
        if is_writer {
            last = Some(step);
        }
    }
    last
}

/// The functions of the first `steps` steps that move or order bytes, the latest first. Any of them
/// may have corrupted what the last writer passed on.
pub fn suspects(instance: &Instance, steps: usize) -> Vec<Function> {
    let moves = |step: &&Step| match &step.op {
        Op::Enqueue { work, .. } => !matches!(
            work,
            Work::Hold(_) | Work::Delay { .. } | Work::Alloc(_) | Work::Free(_)
        ),
        Op::Raw(call) => !call.ops.is_empty(),
        op => matches!(
            op,
            Op::Blocking(_) | Op::Update(_) | Op::Edit { .. } | Op::Sync(_) | Op::Poll(_)
        ),
    };
    let earlier = instance.steps[..steps].iter().rev().filter(moves);
    let mut functions = vec![];
    for call in earlier.filter_map(|step| main_call(instance, step)) {
        if !functions.contains(&call.function) {
            functions.push(call.function);
        }
    }
    functions
}

/// The last wait of the host between a writer and the step that reads its bytes. One for the
/// writer's own stream is preferred.
pub fn last_wait<'a>(instance: &'a Instance, writer: &Step, reader: &Step) -> Option<&'a Step> {
    let is_wait = |op: &Op| match op {
        Op::Expect { query, .. } => matches!(query, Query::StreamIdle(_) | Query::EventDone(_)),
        op => matches!(op, Op::Sync(_) | Op::Poll(_)),
    };
    let between = instance.steps[writer.index..reader.index].iter();
    let waits = between.filter(|step| match &step.op {
        Op::Raw(call) => call.ops.iter().any(is_wait),
        op => is_wait(op),
    });
    waits.max_by_key(|step| step.op.stream() == instance.stream_of(writer))
}

/// The call that last allocated, imported or registered a buffer, before this step.
pub fn provider(instance: &Instance, steps: usize, id: BufferId) -> Option<CudaCall> {
    let provides = |step: &&Step| match step.op {
        Op::Register { region, .. } | Op::Map { region, .. } => region.buffer == id,
        _ => step.origin.span == instance.buffer(id).span,
    };
    main_call(instance, instance.steps[..steps].iter().rfind(provides)?)
}

/// The call to blame for a crash in a step while no call was under way. If the host was using a
/// buffer, that is the call which gave it. Otherwise it is the latest.
pub fn call_behind_crash(instance: &Instance, step: usize) -> Option<CudaCall> {
    let taken = instance.steps.len().min(step + 1);
    let used = instance.steps.get(step).and_then(|step| match &step.op {
        Op::Write { to: region, .. }
        | Op::Expect {
            query: Query::Contents { region, .. },
            ..
        } => Some(region.buffer),
        _ => None,
    });
    let mut latest = instance.steps[..taken].iter().rev();
    used.and_then(|buffer| provider(instance, taken, buffer))
        .or_else(|| latest.find_map(|step| main_call(instance, step)))
}

/// The functions that an instance calls only to see them fail.
pub fn only_refused(instance: &Instance) -> Vec<Function> {
    let must_fail = |step: &Step| !step.accepts(ErrorCode::NONE);
    let has_refusal =
        |step: &Step| must_fail(step) || step.nodes().iter().any(|node| !node.errors.is_empty());
    if !instance.steps.iter().any(has_refusal) {
        return vec![];
    }
    let lowering = Lowering::without_nodes(instance);
    let mut is_refused = BTreeMap::new();
    for step in &instance.steps {
        for action in lowering.step(step) {
            if let Action::Call(call, handling) = action {
                let fails = must_fail(step) || matches!(handling, Handling::MustFail(..));
                *is_refused.entry(call.function).or_insert(true) &= fails;
            }
        }
    }
    is_refused.retain(|_, is_refused| *is_refused);
    is_refused.into_keys().collect()
}

/// The same bytes under every name that they have through imports.
fn with_aliases(instance: &Instance, bytes: &[Byte]) -> Vec<Byte> {
    let original = |id| instance.buffer(id).import_of.unwrap_or(id);
    let names = |&(id, offset): &Byte| {
        let all = (0..instance.buffers.len()).map(BufferId);
        all.filter(move |&other| original(other) == original(id))
            .map(move |other| (other, offset))
    };
    bytes.iter().flat_map(names).collect()
}

fn writes(work: &Work, byte: Byte) -> bool {
    let is_in = |region: &Region| holds(*region, byte);
    match work {
        Work::Copy { to, .. } | Work::Callback { to, .. } | Work::WriteValue { to, .. } => {
            is_in(to)
        }
        Work::CopyBox(copy) => box_holds(copy.to, copy.extent, byte),
        Work::CopyBatch(copies) => copies.iter().any(|(_, to)| is_in(to)),
        Work::Memset(memset) => box_holds(memset.to, memset.extent, byte),
        Work::Discard(ranges) => ranges.iter().any(|(region, _)| is_in(region)),
        Work::Kernel(launch) => match launch {
            Launch::Fill { buffer, .. } | Launch::Add { buffer, .. } => is_in(buffer),
            Launch::Copy { to, .. } | Launch::CountDown { counter: to, .. } => is_in(to),
            Launch::SetCondition { .. } => false,
            Launch::Own { args, .. } => args.iter().any(
                |argument| matches!(argument, Argument::Out(to) | Argument::InOut(to) if is_in(to)),
            ),
        },
        _ => false,
    }
}

fn holds(region: Region, (buffer, offset): Byte) -> bool {
    region.buffer == buffer && offset.is_none_or(|at| (region.offset..region.end()).contains(&at))
}

fn box_holds(surface: Surface, extent: Extent, byte: Byte) -> bool {
    if !holds(surface.region, byte) {
        return false;
    }
    let Some(offset) = byte.1 else {
        return true;
    };
    let Some(distance) = offset.checked_sub(surface.offset_of(0, 0)) else {
        return false;
    };
    // A pitch counts only between rows, and a height only between slices.
    let pitch = surface.pitch.max(extent.bytes).max(1);
    let height = surface.rows.max(extent.rows).max(1);
    let row = distance / pitch;
    distance % pitch < extent.bytes && row % height < extent.rows && row / height < extent.slices
}
