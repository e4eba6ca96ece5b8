//! Releases what the steps have left behind, when the instance is over.

use std::mem::take;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use super::leftovers::{OpenCapture, Release, destroy};
use super::run::{Run, Stop};
use crate::calls::{Lowering, Slot, Value};
use crate::catalogue::names::*;
use crate::cuda::executor::{Executor, Status, if_supported};
use crate::cuda::harness::{Harness, Storage};
use crate::os::descriptors::close_descriptor;
use crate::plan::{Data, Handle, Op, PoolId, Region, Step, StreamId};
use crate::spec::words::{CaptureMode, ElementType};

impl Run<'_> {
    /// Ends the captures that this thread left open, which no other may do, and restores its mode.
    pub fn abandon_captures(&mut self) {
        let mut captures = self.state.leftovers.captures_of(self.thread);
        let is_unknown = self.state.raw_calls.changed_something();
        if is_unknown {
            // A `call` may have made another context current, or begun a capture on any stream.
            _ = self.harness.make_current();
            for context in self.state.contexts.ids() {
                _ = self.enter(context);
                let streams = (0..self.instance.names.streams.len()).map(StreamId);
                let open = streams.filter(|&id| {
                    self.instance.context_of_stream(id, context) == context
                        && self.explicit_stream(id) != 0
                        && self.may_be_capturing(id)
                });
                let thread = self.thread;
                captures.extend(open.map(|stream| OpenCapture {
                    stream,
                    context,
                    thread,
                    into: None,
                }));
            }
        }
        for OpenCapture {
            stream,
            context,
            into,
            ..
        } in captures
        {
            _ = self.enter(context);
            let driver = &self.harness.driver;
            let stream = Value::Address(self.explicit_stream(stream));
            // SAFETY: a destroyed stream is not listed, and on a capture that has ended the call
            // just fails. A graph that it gives is new, unless it is in a slot.
            unsafe {
                let slots = &mut self.state.slots;
                match (
                    driver.call(cuStreamEndCapture, vec![stream, Executor::OUT]),
                    into,
                ) {
                    (Ok(graph), _) if slots.filled().any(|slot| slots.get(slot) == graph) => {}
                    (Ok(graph), _) => _ = driver.call(cuGraphDestroy, vec![Value::Address(graph)]),
                    (Err(_), Some(graph)) => slots.forget(Slot::Graph(graph)),
                    (Err(_), None) => {}
                }
            }
        }
        if self.state.changed_capture_mode || is_unknown {
            let context = self.state.contexts.ids()[0];
            self.release((context, Op::SetCaptureMode(CaptureMode::Global)));
        }
    }

    /// Waits for all work, and closes what was imported. Holds are released and captures ended by
    /// now. An error is the wait's, and is sticky.
    pub fn wind_down(&mut self) -> Status {
        let waits = self.state.leftovers.take_value_waits();
        if !waits.is_empty() {
            self.end_value_waits(&waits)?;
        }
        if self.instance.topology.is_single() {
            self.wait_without_delays()?;
            self.compare_again();
        } else {
            for context in self.state.contexts.ids() {
                self.enter(context)?;
                self.harness.wait_for_device()?;
            }
            self.harness.note_idle();
        }
        self.release_all(self.state.leftovers.imports(self.instance));
        Ok(())
    }

    /// Gives back all that is left after [`Self::wind_down`].
    pub fn tear_down(&mut self) -> Status {
        for slot in take(&mut self.state.borrowed) {
            self.state.slots.forget(slot);
        }
        let instance = self.instance;
        self.release_all(self.state.leftovers.memory(instance));
        for release in self.state.leftovers.graph_memory(instance) {
            _ = self.try_release(release);
        }
        let with_handle = |slot| Some((slot, handle_in(slot)?));
        let mut handles = Vec::from_iter(self.state.slots.filled().filter_map(with_handle));
        handles.sort_unstable_by_key(|&(slot, _)| slot);
        for (_, handle) in handles {
            let release = destroy(instance, handle);
            match handle {
                // A `call` may have moved the graph into another, which then owns it.
                Handle::Graph(_) if self.state.raw_calls.changed_something() => {
                    _ = self.try_release(release)
                }
                _ => self.release(release),
            }
        }
        self.release_all(self.state.leftovers.graph_trims(instance));
        for descriptor in take(&mut self.state.descriptors) {
            // SAFETY: CUDA or another process gave it to this instance, and it is listed once.
            unsafe { close_descriptor(descriptor) };
        }
        // Pages that CUDA would not unregister must never serve another buffer.
        for region in self.state.leftovers.registered() {
            self.state.host.leak(region.buffer);
        }
        self.end_contexts()
    }

    /// Waits for the device, and meanwhile ends the delays that still run, as they do when a
    /// control fails. If the driver refuses to set their switch, the wait is only longer.
    fn wait_without_delays(&mut self) -> Status {
        // SAFETY: the switch is a word of a module that is never unloaded.
        let set = |harness: &mut Harness, switch, value| unsafe {
            harness.fill(Storage::Linear(switch), 4, &Data::byte(value))
        };
        let switch = self.state.delay_switch;
        let switch = switch.filter(|&switch| set(self.harness, switch, 1).is_ok());
        self.harness.wait_for_device()?;
        self.harness.note_idle();
        // Like any fill, this is over before a later step could launch a delay.
        switch.map_or(Ok(()), |switch| set(self.harness, switch, 0))
    }

    fn release_all(&mut self, releases: Vec<Release>) {
        releases
            .into_iter()
            .for_each(|release| self.release(release));
    }

    /// Releases something that is certainly there, so a failure counts against the driver.
    pub(super) fn release(&mut self, release: Release) {
        if let Err(failed) = if_supported(self.try_release(release)) {
            self.state.failed_release.get_or_insert(failed);
        }
    }

    fn try_release(&mut self, (context, op): Release) -> Status {
        // An allocation of no bytes may have no address.
        let is_null = matches!(op, Op::Free(region) if self.state.slots.get(Slot::Buffer(region.buffer)) == 0);
        let Some(last) = self.instance.steps.last().filter(|_| !is_null) else {
            return Ok(());
        };
        let step = Step {
            context,
            thread: self.thread,
            ..last.with_op(op)
        };
        let actions = Lowering::without_nodes(self.instance).step(&step);
        self.enter(context)?;
        match self.perform_all(&actions, true) {
            Ok(_) => self.note_success(&step),
            Err(Stop::Failed(failed)) => return Err(failed),
            Err(Stop::With(_)) => {}
        }
        Ok(())
    }

    /// CUDA cannot say which waits are pending, and one may be queued behind another on the same
    /// word. So while a second thread waits for the device, this one writes each wait its value in turn.
    fn end_value_waits(&mut self, waits: &[(Region, u64)]) -> Status {
        const PAUSE: Duration = Duration::from_micros(500);
        let driver = self.harness.driver.clone();
        let handle = |id| self.state.slots.get(Slot::Context(id));
        let contexts = Vec::from_iter(self.state.contexts.ids().into_iter().map(handle));
        let (sender, idle) = channel();
        thread::scope(|scope| {
            // SAFETY: no context ends before this thread, and each may be current on many.
            let wait_for = move |context| unsafe {
                driver.call(cuCtxSetCurrent, vec![Value::Address(context)])?;
                driver.call(cuCtxSynchronize, vec![]).map(drop)
            };
            let wait = move || sender.send(contexts.into_iter().try_for_each(wait_for));
            _ = thread::Builder::new().spawn_scoped(scope, wait);
            for &(word, value) in waits.iter().cycle() {
                match idle.recv_timeout(PAUSE) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => self.write_word(word, value),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            waits
                .iter()
                .for_each(|&(word, value)| self.write_word(word, value));
            Ok(())
        })
    }

    fn write_word(&mut self, word: Region, value: u64) {
        _ = self.enter(self.instance.buffer(word.buffer).context);
        // Stream-ordered memory may be gone. The driver checks an address, but the host would
        // fault.
        let is_live =
            self.state.leftovers.is_allocated(word.buffer) || self.state.host.has(word.buffer);
        let storage = if is_live {
            self.storage(word)
        } else {
            Storage::Linear(self.address(word))
        };
        let data = Data::List {
            element: ElementType::U8,
            bytes: value.to_le_bytes().into(),
        };
        // SAFETY: as above; a synchronous free forgets the waits on its buffer.
        _ = unsafe { self.harness.fill(storage, word.size, &data) };
    }
}

fn handle_in(slot: Slot) -> Option<Handle> {
    match slot {
        Slot::Exec(id) => Some(Handle::Exec(id)),
        Slot::Graph(id) => Some(Handle::Graph(id)),
        Slot::Physical(id) => Some(Handle::Physical(id)),
        Slot::Pool(id) if id != PoolId::DEFAULT => Some(Handle::Pool(id)),
        Slot::Event(id) => Some(Handle::Event(id)),
        Slot::Stream(id) => Some(Handle::Stream(id)),
        _ => None,
    }
}
