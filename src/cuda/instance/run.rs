//! What an instance has made so far, and where its buffers are.

use super::calling::Calling;
use super::contexts::Contexts;
use super::host_memory::HostMemory;
use super::leftovers::Leftovers;
use super::threads::HostThread;
use crate::calls::{KernelRef, LoweredInstance, Reading, Slot};
use crate::catalogue::names::{CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
use crate::cuda::executor::Slots;
use crate::cuda::harness::{Harness, Holds, Load, Storage};
use crate::cuda::kernels::{Handles, Images};
use crate::effects::may_leave_something;
use crate::exec::{FailedCall, Reply};
use crate::plan::{
    BufferId, Data, Export, Instance, Op, ProcessId, Region, Step, StreamId, ThreadId,
};
use crate::spec::words::MemoryKind;

#[derive(Default)]
pub struct RunState {
    pub slots: Slots,
    pub images: Images,
    pub address_space_at_start: u64,
    /// The address of the word that ends delays, if the instance has any.
    pub delay_switch: Option<u64>,
    /// The first call of the teardown that could not release what must have been there.
    pub failed_release: Option<Box<FailedCall>>,
    pub raw_calls: RawCalls,
    /// The comparison that found wrong bytes.
    pub(super) wrong_contents: Option<Reading>,
    /// Those bytes were right once all work had finished.
    pub bytes_came_late: bool,
    pub(super) contexts: Contexts,
    pub(super) host: HostMemory,
    pub(super) leftovers: Leftovers,
    /// The poison of each buffer that has no `fill`.
    pub(super) poisons: Vec<(BufferId, Data)>,
    /// The slots of graphs that conditional nodes own, and destroy.
    pub(super) borrowed: Vec<Slot>,
    pub(super) descriptors: Vec<i32>,
    pub(super) changed_capture_mode: bool,
}

impl RunState {
    /// `kernels` are those that the instance needs, as they are loaded in the main context.
    pub fn new(kernels: Vec<(KernelRef, Handles)>) -> Self {
        Self {
            contexts: Contexts::new(kernels),
            ..Self::default()
        }
    }

    /// Keeps an export's handle from another process.
    pub fn keep_ticket(&mut self, export: Export, words: &[u64]) {
        self.slots.save(export.ticket, words);
        self.note_ticket(export);
    }

    pub(super) fn note_ticket(&mut self, export: Export) {
        if export.of.is_descriptor() {
            let words = self.slots.saved_words(export.ticket);
            self.descriptors
                .extend(words.first().map(|&word| word as i32));
        }
    }
}

/// The `call` steps so far. Teardown does not know what they made or changed.
#[derive(Default)]
pub struct RawCalls {
    /// Some call that may leave something behind has succeeded.
    changed_something: bool,
    /// How many calls have had the result that their step wants.
    passed: usize,
}

impl RawCalls {
    pub(super) fn note(&mut self, step: &Step, succeeded: bool, passed: bool) {
        if let Op::Raw(call) = &step.op {
            self.changed_something |= succeeded && may_leave_something(call.function);
            self.passed += usize::from(passed);
        }
    }

    pub(super) fn changed_something(&self) -> bool {
        self.changed_something
    }

    /// Whether a call may have made something that a later one, which did not pass, was to release.
    pub fn have_leaked(&self, instance: &Instance, process: ProcessId) -> bool {
        let is_own_call = |step: &&Step| {
            matches!(step.op, Op::Raw(_))
                && instance.topology.context(step.context).process == process
        };
        self.changed_something && self.passed < instance.steps.iter().filter(is_own_call).count()
    }
}

/// Everything that a step needs, on the thread that it runs on.
pub struct Run<'a> {
    pub instance: &'a Instance,
    pub thread: ThreadId,
    pub calling: Calling<'a>,
    pub harness: &'a mut Harness,
    pub holds: &'a Holds,
    pub load: Option<&'a Load>,
    pub lowered: &'a LoweredInstance,
    /// The threads by [`ThreadId`], less the main thread.
    pub threads: &'a [HostThread],
    pub state: &'a mut RunState,
}

impl AsMut<Slots> for Run<'_> {
    fn as_mut(&mut self) -> &mut Slots {
        &mut self.state.slots
    }
}

/// Why a step ended early.
pub enum Stop {
    Failed(Box<FailedCall>),
    /// Something other than a call's error, and the reply that says so.
    With(Reply),
}

impl Stop {
    pub fn inconclusive(reason: String) -> Self {
        Self::With(Reply::Inconclusive(reason))
    }
}

impl From<Box<FailedCall>> for Stop {
    fn from(failed: Box<FailedCall>) -> Self {
        Self::Failed(failed)
    }
}

impl Run<'_> {
    pub(super) fn address(&self, region: Region) -> u64 {
        let is_array = self.instance.buffer(region.buffer).kind == MemoryKind::Array;
        let start = if is_array {
            0
        } else {
            self.state.slots.get(Slot::Buffer(region.buffer))
        };
        start + region.offset
    }

    pub(super) fn storage(&self, region: Region) -> Storage {
        let buffer = self.instance.buffer(region.buffer);
        let slots = &self.state.slots;
        if let Some(extent) = buffer.extent {
            let pitch =
                (buffer.kind != MemoryKind::Array).then(|| slots.get(Slot::Pitch(region.buffer)));
            return Storage::Rows {
                start: slots.get(Slot::Buffer(region.buffer)),
                pitch,
                extent,
            };
        }
        // Without concurrent access, the host faults on managed memory while any kernel runs.
        let faults =
            buffer.kind == MemoryKind::Managed && !self.instance.has_concurrent_managed_access;
        match self.address(region) {
            address if buffer.kind.is_host_visible() && !faults && address != 0 => {
                Storage::Host(address)
            }
            address => Storage::Linear(address),
        }
    }

    /// The handle that means this stream to the harness, whose handle 0 is always the legacy one.
    pub fn explicit_stream(&self, id: StreamId) -> u64 {
        match (id, self.instance.ptds) {
            (StreamId::DEFAULT, true) | (StreamId::PER_THREAD, _) => {
                CU_STREAM_PER_THREAD.value() as u64
            }
            (StreamId::DEFAULT, false) | (StreamId::LEGACY, _) => CU_STREAM_LEGACY.value() as u64,
            _ => self.state.slots.get(Slot::Stream(id)),
        }
    }

    pub fn may_be_capturing(&self, stream: StreamId) -> bool {
        // SAFETY: the stream is planned.
        unsafe { self.harness.may_be_capturing(self.explicit_stream(stream)) }
    }
}
