//! What each effect of a call does to the process's state.

use super::{CurrentCall, Process};
use crate::catalogue::names::CU_CTX_SYNC_MEMOPS;
use crate::effects::{Awaited, ByteRange, Command, Effect, NewMemory, Object, Setting};
use crate::order::{Mark, SyncScope, Thread};
use crate::watch::argument::Argument;
use crate::watch::findings::Findings;
use crate::watch::memory::BufferKind;
use crate::watch::task::Task;
use crate::watch::tracker::Queuing;

impl Process<'_> {
    fn queue(
        &mut self,
        stream: Option<Argument>,
        commands: &[Command<Argument>],
        current: &CurrentCall,
        findings: &mut Findings,
    ) {
        let lane = self.lane(stream, current);
        let is_external = matches!(
            commands,
            [Command::Record { external: true, .. } | Command::Wait { external: true, .. }]
        );
        let changed = self.probe.changed_bytes(current.record.changes);
        let written = Vec::from_iter(changed.iter().map(|&(_, byte)| byte));
        let call = &current.on(Some(lane));
        let mut by = Queuing {
            call,
            lane,
            is_synchronous: stream.is_none(),
            can_guard: current.asks,
            written: &written,
            host_function: current.record.host_function,
            handles: &self.handles,
            findings,
        };
        for task in self.tasks(commands, current) {
            if self.graphs.capture(lane.stream, &task, is_external) {
                continue;
            }
            by.findings.count_work(&task);
            match task {
                Task::Kernel(launch) => {
                    let pointers = launch.pointers(&self.tracker.memory);
                    if !current.record.changes.is_empty() {
                        pointers.learn(&changed);
                    }
                    self.tracker.launch(&pointers, &mut by);
                }
                Task::LaunchGraph(exec) if let Some(graph) = self.graphs.exec(exec) => {
                    self.tracker.launch_graph(exec, graph, &mut by);
                    // A reader's access counts as the byte at its pointer.
                    let at_pointers = changed.iter().filter(|(pointer, byte)| byte - pointer < 8);
                    graph.written.extend(at_pointers.map(|it| it.0));
                }
                _ => self.tracker.queue(&task, &mut by),
            }
        }
        // Work that is in fact captured would look as if it ran.
        if self.may_be_capturing {
            self.tracker.unreadable(call);
        }
    }

    fn wait(&mut self, awaited: Awaited<Argument>, current: &CurrentCall) {
        let scope = match awaited {
            Awaited::Stream(stream) => SyncScope::Stream(self.lane(Some(stream), current).stream),
            Awaited::Event(event) => {
                if self.handles.event(event.word()).is_shared {
                    self.tracker.unreadable(&current.on(None));
                }
                SyncScope::Event(event.word())
            }
            Awaited::Context(_) if self.has_green_contexts => return self.sync_all(),
            Awaited::Context(handle) => {
                let named = handle.map(|it| it.word()).filter(|&it| it != 0);
                SyncScope::Context(named.map_or(current.context, |it| self.handles.context(it)))
            }
        };
        self.tracker.sync(scope);
    }

    fn allocate(&mut self, start: u64, size: u64, kind: BufferKind, current: &CurrentCall) {
        let is_private = self.is_by_nvidia_library(current);
        let (bytes, call) = (start..start.saturating_add(size), current.on(None));
        self.tracker.allocate(bytes, kind, &call, is_private);
    }

    /// A plain free waits for the device on every driver, and programs rely on that.
    fn free(&mut self, start: u64) {
        if let Some(buffer) = self.tracker.memory.starting_at(start) {
            if buffer.kind != BufferKind::Ordered {
                self.sync_all();
            }
            self.tracker.forget(&buffer);
        }
    }

    fn sync_all(&mut self) {
        for context in self.handles.contexts() {
            self.tracker.sync(SyncScope::Context(context));
        }
    }

    pub(super) fn apply(
        &mut self,
        effect: Effect<Argument>,
        current: &CurrentCall,
        findings: &mut Findings,
    ) {
        let bytes = |ByteRange(address, size): ByteRange<Argument>| {
            address.word()..address.word().saturating_add(size.unwrap_or(0))
        };
        match effect {
            Effect::Queue(stream, commands) => self.queue(stream, &commands, current, findings),
            Effect::Synchronize(awaited) | Effect::Query(awaited) => self.wait(awaited, current),
            Effect::Allocate(into, memory) => {
                let (size, kind) = match memory {
                    NewMemory::Device(size) => (size.word(), BufferKind::Device),
                    NewMemory::Pinned(size) => (size.word(), BufferKind::Pinned),
                    NewMemory::Reserved(size) => (size.word(), BufferKind::Virtual),
                    NewMemory::Pitched([_, rows, _], pitch) => {
                        (pitch.result().saturating_mul(rows), BufferKind::Device)
                    }
                    NewMemory::Managed(size, _) => {
                        findings
                            .unjudged("managed allocations, whose use by the host is not watched");
                        (size.word(), BufferKind::Managed)
                    }
                    NewMemory::Array(..) => {
                        findings.unjudged("arrays, whose use by kernels is not watched");
                        (0, BufferKind::Array)
                    }
                    NewMemory::PartOf(_) | NewMemory::Foreign => return,
                };
                self.allocate(into.result(), size, kind, current);
            }
            Effect::Register(ByteRange(address, size), is_read_only) => {
                let kind = match is_read_only {
                    true => BufferKind::ReadOnly,
                    false => BufferKind::Pinned,
                };
                self.allocate(address.word(), size.unwrap_or(0), kind, current);
            }
            Effect::Free(start) | Effect::Unregister(start) => self.free(start.word()),
            Effect::Map(range, ..) => self.tracker.memory.set_mapped(bytes(range), true),
            Effect::Unmap(range) => {
                self.sync_all();
                self.tracker.memory.set_mapped(bytes(range), false);
            }
            Effect::Create(into, object) => {
                let handle = into.result();
                match object {
                    Object::Stream { blocking } => {
                        let is_private = self.is_by_nvidia_library(current);
                        self.handles
                            .create_stream(handle, blocking, is_private, current.context)
                    }
                    Object::Event { timing } => self.handles.create_event(handle, timing),
                    Object::Graph => self.graphs.create(handle, None),
                    Object::Clone(original) => self.graphs.create(handle, Some(original.word())),
                    Object::Exec { graph, .. } => self.graphs.instantiate(handle, graph.word()),
                    _ => {}
                }
            }
            Effect::BeginCapture(stream, ..) => {
                let stream = self.lane(Some(stream), current).stream;
                self.graphs.begin_capture(stream);
            }
            Effect::EndCapture { stream, into } => {
                let stream = self.lane(Some(stream), current).stream;
                let graph = Some(into.result()).filter(|&graph| graph != 0);
                self.graphs.end_capture(stream, graph);
            }
            Effect::AddNode(node) => {
                let tasks = self.tasks(&node.commands, current);
                self.graphs
                    .add_node(node.graph.word(), node.into.result(), tasks);
            }
            Effect::SetNode(exec, node, commands) => {
                let (exec, tasks) = (exec.map(|it| it.word()), self.tasks(&commands, current));
                self.graphs.set_node(exec, node.word(), tasks);
            }
            Effect::EnableNode(exec, node, is_on) => {
                self.graphs.enable_node(exec.word(), node.word(), is_on);
            }
            Effect::UpdateExec { exec, graph } => self.graphs.update(exec.word(), graph.word()),
            Effect::Change(Setting::SyncMemops(of, value))
                if of.is_some() || value.word() & CU_CTX_SYNC_MEMOPS.value() as u64 != 0 =>
            {
                self.tracker.set_sync_memops(of.map(|it| it.word()));
            }
            // A change to a capture's edges orders nothing outside its graph.
            Effect::Change(Setting::Ordering) if !current.record.name().contains("Capture") => {
                let name = current.record.name();
                findings.unjudged(&format!(
                    "calls of `{name}`, whose ordering is not followed"
                ));
                self.tracker.unreadable(&current.on(None));
            }
            _ => {}
        }
    }

    /// Applies what `effects/` does not say: what matters only to `watch`, and which kind of handle
    /// a call destroys.
    pub(super) fn apply_by_name(&mut self, current: &CurrentCall) {
        let (first, second) = (current.record.word(0), current.record.word(1));
        match current.record.name() {
            "cuEventElapsedTime" => {
                self.tracker.sync(SyncScope::Event(second));
                self.tracker.sync(SyncScope::Event(current.record.word(2)));
            }
            "cuIpcGetEventHandle" => self.handles.share_event(second),
            "cuGreenCtxCreate" => self.has_green_contexts = true,
            "cuStreamDestroy" => {
                let thread = Thread(current.record.thread);
                let lane = self.handles.lane(first, false, thread, current.context);
                self.graphs.end_capture(lane.stream, None);
                self.handles.destroy_stream(first);
            }
            "cuEventDestroy" => {
                self.handles.destroy_event(first);
                self.tracker.forget_mark(Mark::Event(first));
            }
            "cuGraphDestroy" | "cuGraphExecDestroy" => {
                self.graphs.destroy(first);
                self.tracker.forget_mark(Mark::Launch(first));
            }
            "cuGraphDestroyNode" => self.graphs.set_node(None, first, vec![]),
            name @ ("cuCtxDestroy" | "cuDevicePrimaryCtxReset") => {
                let named = (name == "cuCtxDestroy").then(|| self.handles.context(first));
                self.sync_all();
                for buffer in self
                    .tracker
                    .memory
                    .made_in(named.unwrap_or(current.context).id)
                {
                    self.tracker.forget(&buffer);
                }
            }
            // The last release frees the context's pinned memory.
            "cuDevicePrimaryCtxRelease" => self.tracker.end_guards(),
            _ => {}
        }
    }
}
