//! Performs a step's actions.

use super::calling::Calling;
use super::host_memory::run_host_write;
use super::run::{Run, Stop};
use crate::calls::{Action, Slot, Value, values};
use crate::catalogue::names::cuMemHostGetDevicePointer;
use crate::cuda::executor::{Caller, Executor, Slots, Status, if_supported};
use crate::exec::{CallError, Reply};
use crate::plan::{Answer, Handle, Op, Region, Step, Work};
use crate::spec::ErrorCode;
use crate::spec::words::MemoryKind;

impl Run<'_> {
    pub fn step(&mut self, step: &Step) -> Reply {
        if let Op::Disturb(disturbance) = step.op {
            self.disturb(step, disturbance);
            return Reply::DONE;
        }
        let actions = &self.lowered.actions(self.instance, step);
        if let Err(failed) = self.prepare(step) {
            return Reply::Failed(failed);
        }
        let result = match step.op {
            Op::CreateContext(id) => self.create_context(step, id, actions),
            _ => self.perform_all(actions, false),
        };
        self.conclude(step, result)
    }

    pub(super) fn prepare(&mut self, step: &Step) -> Status {
        self.enter(step.context)?;
        match step.op {
            // These steps cannot tell whether an earlier fill has finished.
            Op::Alloc { .. } | Op::CreateStream { .. } | Op::CreateEvent { .. } => Ok(()),
            _ => self.harness.settle(),
        }
    }

    pub(super) fn conclude(&mut self, step: &Step, result: Result<Answer, Stop>) -> Reply {
        // A buffer whose fill failed must still be freed.
        match &result {
            Err(Stop::Failed(failed)) if failed.culprit.by_harness => self.note_success(step),
            Err(_) => self.note_failure(step),
            Ok(_) => self.note_success(step),
        }
        let (reply, passed) = match result {
            Ok(answer) => (Reply::Answer(answer), step.accepts(ErrorCode::NONE)),
            Err(Stop::Failed(failed)) => match failed.code() {
                Some(code) if failed.is_accepted_by(step) => (Reply::Error(code), true),
                _ => (Reply::Failed(failed), false),
            },
            Err(Stop::With(reply)) => (reply, false),
        };
        self.state
            .raw_calls
            .note(step, matches!(reply, Reply::Answer(_)), passed);
        reply
    }

    pub(super) fn note_success(&mut self, step: &Step) {
        match step.op {
            Op::Destroy(Handle::Context(id)) => self.forget_context(id),
            Op::Export(id) => self.state.note_ticket(self.instance.topology.export(id)),
            Op::SetCaptureMode(_) => self.state.changed_capture_mode = true,
            Op::BeginCapture { .. } | Op::Raw(_) => self.harness.note_capture(),
            _ => {}
        }
        let is_captured = matches!(
            step.op,
            Op::Enqueue { work: Work::Alloc(_) | Work::Free(_), stream, .. } if self.may_be_capturing(stream)
        );
        self.state.leftovers.note(self.instance, step, is_captured);
    }

    fn note_failure(&mut self, step: &Step) {
        match step.op {
            // CUDA does not say whether a graph outlives a failed capture into it.
            Op::EndCapture { graph, .. } => self.state.slots.forget(Slot::Graph(graph)),
            // A graph that could not be built is not left half built.
            Op::CreateGraph { graph, .. } if self.state.slots.get(Slot::Graph(graph)) != 0 => {
                self.release((step.context, Op::Destroy(Handle::Graph(graph))));
            }
            _ => {}
        }
    }

    pub(super) fn perform_all(
        &mut self,
        actions: &[Action],
        is_harness: bool,
    ) -> Result<Answer, Stop> {
        let calling = Calling {
            is_harness,
            ..self.calling
        };
        let result = calling.perform(actions, self, Self::perform_other);
        let mut calls = actions.iter().filter_map(Action::step_call);
        if result.is_ok()
            && !self.state.host.are_processors_written()
            && let Some(call) = calls.find(|it| it.arguments.contains(&Slot::Processors.into()))
        {
            let unwritten = CallError::Unwritten("data".into());
            return Err(Caller::step_of(self.instance)
                .failure(call, unwritten)
                .into());
        }
        result
    }

    /// Does `work` with these slots in place of the instance's.
    pub(super) fn with_slots<T>(
        &mut self,
        slots: &mut Slots,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        std::mem::swap(slots, &mut self.state.slots);
        let result = work(self);
        std::mem::swap(slots, &mut self.state.slots);
        result
    }

    pub(super) fn perform_other(&mut self, action: &Action) -> Result<Option<Answer>, Stop> {
        match action {
            Action::Read(reading) => self.read(reading).map(Some),
            _ => self.do_on_host(action).map(|()| None),
        }
    }

    fn do_on_host(&mut self, action: &Action) -> Result<(), Stop> {
        let state = &mut *self.state;
        match *action {
            Action::Call(..) | Action::Read(_) | Action::Node(_) => {}
            Action::Borrow(graph, ref handle) => {
                state
                    .slots
                    .set(Slot::Graph(graph), state.slots.bits(handle).unwrap_or(0));
                state.borrowed.push(Slot::Graph(graph));
            }
            Action::Forget(slot) => state.slots.forget(slot),
            Action::AllocatePageable { buffer, into, size } => {
                let no_memory = Stop::With(Reply::Error(ErrorCode::OUT_OF_MEMORY));
                state
                    .slots
                    .set(into, state.host.allocate(buffer, size).ok_or(no_memory)?);
            }
            // While CUDA still has some of it registered, it stays until teardown.
            Action::FreePageable(buffer, _) => {
                if state
                    .leftovers
                    .registered()
                    .all(|part| part.buffer != buffer)
                {
                    state.host.free(buffer);
                }
            }
            Action::Align(buffer, alignment) => {
                let start = state
                    .slots
                    .get(Slot::Base(buffer))
                    .next_multiple_of(alignment);
                state.slots.set(Slot::Buffer(buffer), start);
            }
            Action::Fill(region, ref data) => {
                let data = data.clone().unwrap_or_else(|| {
                    let poison = self.harness.poison();
                    state.poisons.push((region.buffer, poison.clone()));
                    poison
                });
                // SAFETY: the region is planned, and a step that could free it waits for the fill.
                unsafe { self.harness.fill(self.storage(region), region.size, &data) }?;
            }
            Action::Release(hold) => self.holds.release(hold),
            Action::FindDeviceAddress(region) => {
                let slot = Slot::DeviceAddress(region.buffer, region.offset);
                let address = self.device_address(region)?;
                self.state.slots.set(slot, address);
            }
            Action::FindCapturedNode(node, stream) => {
                // SAFETY: the stream is planned.
                let found = unsafe {
                    self.harness
                        .last_captured_node(self.explicit_stream(stream))
                }?;
                self.state.slots.set(Slot::Node(node, None), found);
            }
            Action::PrepareHostWrite(to, ref data) => {
                let address = self.address(to);
                let write = self
                    .state
                    .host
                    .prepare_write(address, to.size, data.clone());
                self.state
                    .slots
                    .set(Slot::HostFunction, run_host_write as *const () as u64);
                self.state.slots.set(Slot::HostWrite, write);
            }
            Action::PrepareFile => {
                let no_file =
                    |error| Stop::inconclusive(format!("cannot make a temporary file: {error}"));
                state
                    .slots
                    .set(Slot::File, state.host.prepare_file().map_err(no_file)?);
            }
            Action::PrepareProcessors => state
                .slots
                .set(Slot::Processors, state.host.prepare_processors()),
        }
        Ok(())
    }

    /// The address by which the GPU knows a region of host memory.
    fn device_address(&self, region: Region) -> Status<u64> {
        let address = self.address(region);
        let arguments = values![Executor::OUT, Value::Address(address), 0];
        // SAFETY: CUDA only looks the address up.
        let found = unsafe {
            self.harness
                .driver
                .call(cuMemHostGetDevicePointer, arguments)
        };
        let covers = |part: Region| {
            part.buffer == region.buffer && (part.offset..part.end()).contains(&region.offset)
        };
        let is_pinned = self.instance.buffer(region.buffer).kind == MemoryKind::Pinned
            || self.state.leftovers.registered().any(covers);
        match found {
            // A GPU that can reach pageable memory knows it by the host's address.
            Err(failed) if failed.code().is_some() && !is_pinned => Ok(address),
            found => Ok(if_supported(found)?.unwrap_or(address)),
        }
    }
}
