//! A whole instance as actions, and what a GPU must have in place before the first.

use std::borrow::Cow;
use std::time::Duration;

use super::action::{Action, Reading};
use super::lower::{Lowering, functions_of, padded_size};
use super::value::{KernelRef, Slot, Value};
use crate::catalogue::Function;
use crate::os::cache::CacheLines;
use crate::plan::{BufferId, ImagePart, Instance, KernelHandle, Op, Step, Work};
use crate::spec::words::MemoryKind;

/// An instance's actions. Any thread can make them, so that the one which drives the GPU need not.
#[derive(Default)]
pub struct LoweredInstance {
    actions: Vec<Action>,
    /// Where each step's actions end.
    ends: Vec<usize>,
    /// The functions that the steps call, each once and in alphabetical order.
    pub functions: Vec<Function>,
    pub kernels: Vec<KernelRef>,
    /// A call takes one of the kernels as a `CUkernel`.
    pub needs_libraries: bool,
    /// The images that a call takes by their path.
    pub files: Vec<usize>,
    /// The number of holds: one more than the highest `HoldId`.
    pub holds: usize,
    pub measures_address_space: bool,
    /// The most managed memory that may be allocated at once.
    pub managed_peak: u64,
    pub longest_delay: Duration,
}

impl LoweredInstance {
    pub fn new(instance: &Instance) -> Self {
        let mut lowered = Self {
            ends: Vec::with_capacity(instance.steps.len()),
            managed_peak: managed_peak(instance),
            longest_delay: longest_delay(instance),
            ..Self::default()
        };
        let lowering = Lowering::new(instance);
        let mut actions = Vec::with_capacity(2 * instance.steps.len());
        for step in &instance.steps {
            lowering.append(step, &mut actions);
            lowered.ends.push(actions.len());
        }
        actions.iter().for_each(|action| lowered.note_needs(action));
        lowered.functions = functions_of(&actions);
        Self { actions, ..lowered }
    }

    fn note_needs(&mut self, action: &Action) {
        self.measures_address_space |= matches!(action, Action::Read(Reading::AddressSpaceGrowth));
        action.walk(&mut |value| {
            let kernel = match *value {
                Value::Slot(Slot::Kernel(kernel)) => kernel,
                Value::Slot(Slot::KernelAs(id, handle)) => {
                    self.needs_libraries |= handle == KernelHandle::Kernel;
                    KernelRef::Own(id)
                }
                Value::Slot(Slot::HoldFlag(hold)) => {
                    return self.holds = self.holds.max(hold.0 + 1);
                }
                Value::Slot(Slot::Image(index, ImagePart::Path)) => return self.files.push(index),
                _ => return,
            };
            if !self.kernels.contains(&kernel) {
                self.kernels.push(kernel);
            }
        });
    }

    /// A step that a wrapper adds or changes is not one of the instance's, and is lowered now.
    pub fn actions(&self, instance: &Instance, step: &Step) -> Cow<'_, [Action]> {
        if !instance
            .steps
            .get(step.index)
            .is_some_and(|own| std::ptr::eq(own, step))
        {
            return Lowering::for_one_step(instance, step).step(step).into();
        }
        let start = step
            .index
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous]);
        self.actions[start..self.ends[step.index]].into()
    }

    /// Lists the memory that a run reads most.
    pub fn list_memory(&self, lines: &mut CacheLines) {
        lines.add(self);
        lines.add(&*self.functions);
        lines.add(&*self.ends);
        for action in &self.actions {
            lines.add(action);
            if let Some(call) = action.step_call() {
                lines.add(&*call.arguments);
            }
            action.walk(&mut |value| {
                if let Value::Struct(fields) = value {
                    lines.add(&**fields);
                }
            });
        }
    }

    pub fn calls_any(&self, functions: &[Function]) -> bool {
        functions
            .iter()
            .any(|function| self.functions.contains(function))
    }
}

fn longest_delay(instance: &Instance) -> Duration {
    let all = instance.steps.iter().flat_map(Step::all_work);
    let delays = all.filter_map(|(work, _)| match *work {
        Work::Delay { nanoseconds } => Some(nanoseconds),
        _ => None,
    });
    Duration::from_nanos(delays.max().unwrap_or(0))
}

fn managed_peak(instance: &Instance) -> u64 {
    if !instance.uses_managed_memory() {
        return 0;
    }
    let size = |id: BufferId| {
        let buffer = instance.buffer(id);
        if buffer.kind == MemoryKind::Managed {
            padded_size(buffer)
        } else {
            0
        }
    };
    let mut now = 0_u64;
    let mut peak = 0;
    for step in &instance.steps {
        now = match step.op {
            Op::Alloc { buffer, .. }
            | Op::Enqueue {
                work: Work::Alloc(buffer),
                ..
            } => now.saturating_add(size(buffer)),
            // Only a synchronous free that must succeed is sure to have given its memory back.
            // In a round of `together`, it may come after what the other rounds allocate.
            Op::Free(region) if !step.may_fail() && instance.together_at(step.index).is_none() => {
                now.saturating_sub(size(region.buffer))
            }
            _ => now,
        };
        peak = peak.max(now);
    }
    peak
}
