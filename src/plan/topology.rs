//! Where steps run: the contexts, GPUs and processes of an instance, and what passes between them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::handles::{
    BufferId, ContextId, EventId, ExportId, GpuId, PhysicalId, PoolId, ProcessId, SavedId,
};
use super::op::Handle;

/// An instance's contexts and processes. The default is one context, and allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    /// The contexts after the main one, by [`ContextId`].
    pub(super) contexts: Vec<Context>,
    /// The names of the processes after the main one, by [`ProcessId`].
    pub(super) processes: Vec<Arc<str>>,
    /// The context that each handle was made in, unless that is the main one.
    pub(super) owners: BTreeMap<Handle, ContextId>,
    pub(super) last_gpu: GpuId,
    pub(super) exports: Vec<Export>,
}

/// A context, which is on one GPU and in one process.
#[derive(Clone, Debug, PartialEq)]
pub struct Context {
    pub process: ProcessId,
    pub gpu: GpuId,
    pub kind: ContextKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ContextKind {
    /// A primary context exists before the first step, and after the last.
    Primary,
    Created {
        name: Arc<str>,
    },
    /// A part of a GPU, with streams of its own and the memory of the GPU's primary context.
    Green {
        name: Arc<str>,
        multiprocessors: u32,
        primary: ContextId,
        /// Where its CUDA calls keep the GPU's resource, its own part of that, and the description.
        resources: [SavedId; 3],
    },
}

/// What an `export` step gives to other processes.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub of: Shared,
    /// The context of the step.
    pub context: ContextId,
    /// The saved value that holds the IPC handle or the descriptor. It has the export's name.
    pub ticket: SavedId,
}

/// Something that is exported, or the new thing that importing it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shared {
    /// A whole buffer, by an IPC handle.
    Memory(BufferId),
    /// A whole buffer from a shareable pool, which the importer must have imported too.
    PoolMemory(BufferId),
    Event(EventId),
    /// A pool, by a file descriptor.
    Pool(PoolId),
    /// Physical memory, by a file descriptor.
    Physical(PhysicalId),
}

impl Shared {
    /// Whether it is shared by a file descriptor, which must be sent and closed as one.
    pub fn is_descriptor(self) -> bool {
        matches!(self, Self::Pool(_) | Self::Physical(_))
    }
}

static MAIN: Context = Context {
    process: ProcessId::MAIN,
    gpu: GpuId::FIRST,
    kind: ContextKind::Primary,
};

impl Topology {
    pub fn context(&self, id: ContextId) -> &Context {
        id.0.checked_sub(1)
            .map_or(&MAIN, |index| &self.contexts[index])
    }

    pub fn contexts(&self) -> impl Iterator<Item = (ContextId, &Context)> {
        (0..)
            .map(ContextId)
            .zip([&MAIN].into_iter().chain(&self.contexts))
    }

    pub(super) fn add(&mut self, context: Context) -> ContextId {
        self.contexts.push(context);
        ContextId(self.contexts.len())
    }

    /// A GPU's primary context in a process, which is added if no step has used it yet.
    pub(super) fn primary(&mut self, process: ProcessId, gpu: GpuId) -> ContextId {
        let kind = ContextKind::Primary;
        let primary = Context { process, gpu, kind };
        let found = self.contexts().find(|(_, context)| **context == primary);
        found.map(|(id, _)| id).unwrap_or_else(|| self.add(primary))
    }

    pub(super) fn set_owner(&mut self, handle: Handle, context: ContextId) {
        if context != ContextId::MAIN {
            self.owners.insert(handle, context);
        }
    }

    /// Whether every step runs in the main context.
    pub fn is_single(&self) -> bool {
        self.contexts.is_empty()
    }

    /// The context whose address space `id` works in. Only a green context has none of its own.
    pub fn memory_context(&self, id: ContextId) -> ContextId {
        match self.context(id).kind {
            ContextKind::Green { primary, .. } => primary,
            ContextKind::Primary | ContextKind::Created { .. } => id,
        }
    }

    /// The context that made a handle. Built-in streams and the default pool have no owner: they
    /// mean those of the step's context.
    pub fn owner(&self, handle: Handle) -> ContextId {
        self.owners.get(&handle).copied().unwrap_or_default()
    }

    /// Every GPU up to the last one that the instance names.
    pub fn gpus(&self) -> impl ExactSizeIterator<Item = GpuId> + use<> {
        (0..self.last_gpu.0 + 1).map(GpuId)
    }

    /// The main process included.
    pub fn processes(&self) -> impl ExactSizeIterator<Item = ProcessId> + use<> {
        (0..self.processes.len() + 1).map(ProcessId)
    }

    pub fn process_name(&self, id: ProcessId) -> &str {
        id.0.checked_sub(1)
            .map_or("main", |index| &self.processes[index])
    }

    pub fn export(&self, id: ExportId) -> Export {
        self.exports[id.0]
    }

    pub fn exports(&self) -> impl Iterator<Item = (ExportId, Export)> {
        (0..).map(ExportId).zip(self.exports.iter().copied())
    }

    /// The keys that make a step run in a context, each as `key: value`.
    pub fn step_keys(&self, id: ContextId) -> Vec<String> {
        let Context { process, gpu, kind } = self.context(id);
        let place = match kind {
            ContextKind::Primary => (*gpu != GpuId::FIRST).then(|| format!("gpu: {}", gpu.0)),
            ContextKind::Created { name } | ContextKind::Green { name, .. } => {
                Some(format!("within: {name}"))
            }
        };
        let process = (*process != ProcessId::MAIN)
            .then(|| format!("process: {}", self.process_name(*process)));
        place.into_iter().chain(process).collect()
    }

    /// A context for a message: ``context `other` ``, `GPU 1`, ``GPU 0 in process `child` ``.
    pub fn describe(&self, id: ContextId) -> String {
        let Context { process, gpu, kind } = self.context(id);
        let place = match kind {
            ContextKind::Primary => format!("GPU {}", gpu.0),
            ContextKind::Created { name } | ContextKind::Green { name, .. } => {
                format!("context `{name}`")
            }
        };
        match *process {
            ProcessId::MAIN => place,
            _ => format!("{place} in process `{}`", self.process_name(*process)),
        }
    }
}
