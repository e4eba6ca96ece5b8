//! An instance's contexts in this process: opening them, moving between them, and ending them.
//!
//! An instance that has only the main context lists none, and none of this runs.

use std::collections::BTreeMap;

use super::run::{Run, Stop};
use crate::calls::{Action, KernelRef, Slot, Value};
use crate::catalogue::names::cuKernelGetFunction;
use crate::cuda::executor::{Executor, Status};
use crate::cuda::harness::{Harness, OpenContext};
use crate::cuda::kernels::Handles;
use crate::plan::{Answer, ContextId, ContextKind, Handle, Op, ProcessId, Step, ThreadId};

#[derive(Default)]
pub struct Contexts {
    /// The instance's kernels, as they are loaded in the main context.
    kernels: Vec<(KernelRef, Handles)>,
    live: BTreeMap<ContextId, LiveContext>,
    /// The context that the harness is in, and the thread that made it current.
    entered: Option<(ContextId, ThreadId)>,
}

struct LiveContext {
    open: OpenContext,
    /// The instance's kernels, as they are loaded in this context.
    kernels: Vec<(KernelRef, Handles)>,
}

impl Contexts {
    pub fn new(kernels: Vec<(KernelRef, Handles)>) -> Self {
        Self {
            kernels,
            ..Self::default()
        }
    }

    /// The live contexts, or the main one if none is listed.
    pub fn ids(&self) -> Vec<ContextId> {
        let listed = self.live.keys().copied();
        listed
            .chain(self.live.is_empty().then_some(ContextId::MAIN))
            .collect()
    }
}

impl Run<'_> {
    /// Opens the primary contexts that the steps of a process run in.
    pub fn open_primaries(&mut self, process: ProcessId) -> Status {
        for (id, context) in self.instance.topology.contexts() {
            if context.process == process && context.kind == ContextKind::Primary {
                let open = self.harness.primary(context.gpu)?;
                self.add_context(id, open)?;
            }
        }
        Ok(())
    }

    /// Loads the kernels at once, since loading one later could wait for the case's work.
    fn add_context(&mut self, id: ContextId, open: OpenContext) -> Status {
        self.state.slots.set(Slot::Context(id), open.handle);
        self.state.contexts.entered = None;
        // SAFETY: no step has destroyed it yet, and teardown leaves it before it does.
        unsafe { self.harness.enter(open.clone()) }?;
        let mut kernels = self.state.contexts.kernels.clone();
        // They are already loaded in the context that the harness started in.
        if open.handle != self.harness.home().handle {
            for (_, handles) in &mut kernels {
                let arguments = vec![Executor::OUT, Value::Address(handles.runtime)];
                // SAFETY: the kernel is never unloaded, and CUDA refuses a null one.
                let load = |harness: &mut Harness| unsafe {
                    harness.driver.call(cuKernelGetFunction, arguments)
                };
                handles.driver = self.harness.relaxed(load)?;
            }
        }
        self.state
            .contexts
            .live
            .insert(id, LiveContext { open, kernels });
        Ok(())
    }

    /// Makes a context current on this thread. One that is gone, or was never made, is passed over.
    pub fn enter(&mut self, id: ContextId) -> Status {
        let Some(context) = self.state.contexts.live.get(&id) else {
            return Ok(());
        };
        if self.state.contexts.entered == Some((id, self.thread)) {
            return Ok(());
        }
        // SAFETY: it is listed, so it is live, and no step destroys its own context.
        unsafe { self.harness.enter(context.open.clone()) }?;
        for &(kernel, handles) in &context.kernels {
            handles.fill(kernel, self.instance.api, &mut self.state.slots);
        }
        self.state.contexts.entered = Some((id, self.thread));
        Ok(())
    }

    /// The driver's handle of a kernel in a context.
    pub fn kernel_in(&self, id: ContextId, kernel: KernelRef) -> Option<u64> {
        let context = self.state.contexts.live.get(&id);
        let kernels = context.map_or(&self.state.contexts.kernels, |context| &context.kernels);
        let (_, handles) = kernels.iter().find(|(each, _)| *each == kernel)?;
        Some(handles.driver)
    }

    /// A step that must succeed takes a context that an earlier instance left, if there is one.
    pub(super) fn create_context(
        &mut self,
        step: &Step,
        id: ContextId,
        actions: &[Action],
    ) -> Result<Answer, Stop> {
        let context = self.instance.topology.context(id);
        if let ContextKind::Green { primary, .. } = context.kind {
            self.perform_all(actions, false)?;
            let primary = &self.state.contexts.live[&primary];
            let open = primary
                .open
                .with_handle(self.state.slots.get(Slot::Context(id)));
            let kernels = primary.kernels.clone();
            self.state
                .contexts
                .live
                .insert(id, LiveContext { open, kernels });
            return Ok(Answer::Done);
        }
        let may_reuse = !step.may_fail() && !self.harness.has_captured();
        let open = match may_reuse.then(|| self.harness.take_spare(context.gpu)) {
            Some(Some(spare)) => spare,
            _ => {
                self.perform_all(actions, false)?;
                self.state.contexts.entered = None;
                // SAFETY: CUDA has just made it.
                unsafe { self.harness.open(self.state.slots.get(Slot::Context(id))) }?
            }
        };
        self.add_context(id, open)?;
        Ok(Answer::Done)
    }

    /// Forgets a destroyed context, and the handles that have gone with it.
    pub(super) fn forget_context(&mut self, id: ContextId) {
        let instance = self.instance;
        let state = &mut *self.state;
        state.contexts.live.remove(&id);
        let goes_too = |slot: &Slot| match *slot {
            Slot::Stream(stream) => instance.topology.owner(Handle::Stream(stream)) == id,
            Slot::Event(event) => instance.topology.owner(Handle::Event(event)) == id,
            // CUDA does not say what becomes of these, so they are left alone.
            Slot::Exec(exec) => instance.topology.owner(Handle::Exec(exec)) == id,
            _ => false,
        };
        let gone: Vec<_> = state.slots.filled().filter(goes_too).collect();
        gone.into_iter().for_each(|slot| state.slots.forget(slot));
    }

    /// Goes back to the context that instances start in, and ends or keeps those that steps made.
    pub(super) fn end_contexts(&mut self) -> Status {
        if self.state.contexts.live.is_empty() {
            return Ok(());
        }
        self.harness.go_home()?;
        for (id, LiveContext { open, .. }) in std::mem::take(&mut self.state.contexts.live) {
            let context = self.instance.topology.context(id);
            let is_kept = match context.kind {
                ContextKind::Primary => true,
                ContextKind::Created { .. } => self.harness.keep_spare(context.gpu, open),
                ContextKind::Green { .. } => false,
            };
            if !is_kept {
                self.release((id, Op::Destroy(Handle::Context(id))));
            }
        }
        Ok(())
    }
}
