//! A case with every axis, expression and name settled: plain data, ready for any device.

use std::ops::Range;
use std::sync::Arc;

use super::{
    BufferId, ContextId, Extent, GraphEdit, Handle, Image, Node, Op, Origin, PoolId, Region, Route,
    SavedValue, StreamId, Symbol, ThreadId, Topology, Update, Work,
};
use crate::order::{self, StreamName};
use crate::spec::words::{Api, Cuda, MemoryFlag, MemoryKind};
use crate::spec::{ErrorCode, Kernel, Source, Span};

/// One run of a case: its buffers, its handles and its steps.
#[derive(Clone, Debug)]
pub struct Instance {
    pub source: Arc<Source>,
    pub api: Api,
    pub cuda: Cuda,
    pub ptds: bool,
    pub page_size: u64,
    /// The lower of the driver's version and that of the instance's toolkit. 13000 is 13.0.
    pub version: u32,
    /// The device's attribute, which decides how some CUDA calls name managed memory.
    pub has_concurrent_managed_access: bool,
    /// The cap that the spec sets on the process's address space.
    pub address_space: Option<u64>,
    pub env: Vec<(String, String)>,
    /// The case asks to be isolated, or reads or changes state that belongs to the whole process.
    pub needs_fresh_process: bool,
    /// cuspec must not start CUDA in its process. It has only calls, and expectations on values.
    pub is_bare: bool,
    /// A call changes an attribute of one of `kernels`, so a later instance must load them anew.
    pub changes_kernels: bool,
    pub images: Vec<Image>,
    pub symbols: Vec<Symbol>,
    /// The buffers by [`BufferId`], starting with `nullptr`.
    pub buffers: Vec<Buffer>,
    /// The file's kernels that the steps use, by `KernelId`.
    pub kernels: Vec<Arc<Kernel>>,
    pub names: Names,
    pub topology: Topology,
    /// The saved values, by `SavedId`.
    pub saved: Vec<SavedValue>,
    /// Whether each event takes timestamps, by `EventId`.
    pub timed_events: Vec<bool>,
    pub steps: Vec<Step>,
    /// The `repeat`s whose rounds run at once, in the order of their steps.
    pub together: Vec<Together>,
}

/// The rounds of a `repeat` that run at once.
#[derive(Clone, Debug)]
pub struct Together {
    /// Adjacent ranges of [`Instance::steps`], none of them empty. Each has a thread that no other
    /// step uses, and runs in the main context.
    pub rounds: Vec<Range<usize>>,
}

impl Together {
    pub fn steps(&self) -> Range<usize> {
        self.rounds[0].start..self.rounds[self.rounds.len() - 1].end
    }
}

impl Instance {
    pub fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0]
    }

    pub fn whole(&self, buffer: BufferId) -> Region {
        Region {
            buffer,
            offset: 0,
            size: self.buffer(buffer).size,
        }
    }

    /// The `together` that the step with this index is in.
    pub fn together_at(&self, step: usize) -> Option<&Together> {
        let earlier = self.together.partition_point(|it| it.steps().end <= step);
        let next = self.together.get(earlier);
        next.filter(|it| it.steps().contains(&step))
    }

    /// Whether the steps with these indices are in two rounds of one `together`.
    pub fn run_at_once(&self, one: usize, other: usize) -> bool {
        let together = self.together_at(one);
        let has_both = together.is_some_and(|it| it.steps().contains(&other));
        has_both && self.steps[one].thread != self.steps[other].thread
    }

    /// Keeps only the first steps.
    pub fn truncate(&mut self, steps: usize) {
        self.steps.truncate(steps);
        self.together.retain_mut(|Together { rounds }| {
            rounds.retain(|round| round.start < steps);
            rounds.iter_mut().for_each(|it| it.end = it.end.min(steps));
            !rounds.is_empty()
        });
    }

    /// A region for a message: `` `dev` ``, or ``bytes 16..32 of `dev` ``.
    pub fn describe(&self, region: Region) -> String {
        let name = &self.buffer(region.buffer).name;
        if region == self.whole(region.buffer) {
            format!("`{name}`")
        } else {
            format!("bytes {}..{} of `{name}`", region.offset, region.end())
        }
    }

    /// The context of a stream that a step in `current` names.
    pub fn context_of_stream(&self, stream: StreamId, current: ContextId) -> ContextId {
        match stream {
            StreamId::DEFAULT | StreamId::LEGACY | StreamId::PER_THREAD => current,
            _ => self.topology.owner(Handle::Stream(stream)),
        }
    }

    /// The stream that a step's op acts on. libcudart has no per-thread variant of `cudaMemcpyPeer`
    /// or `cudaMemcpyPeerAsync`, so there the default stream is the legacy one even with `ptds`.
    pub fn stream_of(&self, step: &Step) -> Option<StreamId> {
        let (Op::Blocking(work) | Op::Enqueue { work, .. }) = &step.op else {
            return step.op.stream();
        };
        let api = || match &self.steps[step.index].op {
            Op::Raw(call) => call.function.api(),
            _ => self.api,
        };
        let is_peer = matches!(
            work,
            Work::Copy {
                route: Route::Peer,
                ..
            }
        );
        match step.op.stream()? {
            StreamId::DEFAULT if is_peer && self.ptds && api() == Api::Runtime => {
                Some(StreamId::LEGACY)
            }
            stream => Some(stream),
        }
    }

    /// The stream that an id means to a thread whose context is `current`. `is_blocking` counts
    /// only for a stream that a step created.
    pub fn resolve_stream(
        &self,
        stream: StreamId,
        is_blocking: bool,
        thread: ThreadId,
        current: ContextId,
    ) -> order::Stream {
        let (id, is_per_thread) = (stream.0 as u64, self.ptds);
        let name = match stream {
            StreamId::DEFAULT => StreamName::Default { is_per_thread },
            StreamId::LEGACY => StreamName::Legacy,
            StreamId::PER_THREAD => StreamName::PerThread,
            _ => StreamName::Created { id, is_blocking },
        };
        let context = self.context_of_stream(stream, current);
        let [id, whole] = [context, self.topology.memory_context(context)].map(|it| it.0 as u32);
        let thread = order::Thread(thread.0 as u32);
        order::Stream::resolve(name, order::Context { whole, id }, thread)
    }

    /// Whether CUDA is left to infer a copy's direction.
    pub fn is_unified(&self, from: Region, to: Region, route: Route) -> bool {
        let managed = |region: Region| self.buffer(region.buffer).kind == MemoryKind::Managed;
        route == Route::Unified || managed(from) || managed(to)
    }

    /// How far the work enters the stream that it is queued on.
    pub fn presence(&self, work: &Work) -> Presence {
        match work {
            Work::Copy { from, .. } if from.size == 0 => Presence::Nothing,
            Work::CopyBox(copy) if copy.extent.volume() == 0 => Presence::Nothing,
            Work::Memset(memset) if memset.extent.volume() == 0 => Presence::Nothing,
            Work::Record { event, .. } if !self.timed_events[event.0] => Presence::Marker,
            Work::Wait { .. } => Presence::Marker,
            Work::Alloc(_) | Work::Attach { .. } => Presence::Bookkeeping,
            _ => Presence::Device,
        }
    }

    /// Whether no step could fail, since each only handles the host's own memory.
    pub fn tests_nothing(&self) -> bool {
        self.steps.iter().all(|step| match step.op {
            Op::Alloc { buffer, .. } | Op::Free(Region { buffer, .. }) => {
                self.buffer(buffer).kind == MemoryKind::Pageable && !step.may_fail()
            }
            Op::Write { .. } => true,
            _ => false,
        })
    }

    pub fn uses_managed_memory(&self) -> bool {
        self.buffers.iter().any(|it| it.kind == MemoryKind::Managed)
    }
}

/// How far a piece of work enters its stream. Only [`Presence::Device`] gives the device work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// A copy or a memset of no bytes.
    Nothing,
    /// A wait, or a record of an event without timing.
    Marker,
    /// A stream-ordered allocation, or an attachment.
    Bookkeeping,
    /// All other work.
    Device,
}

/// A buffer that some step allocates.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Arc<str>,
    /// For stream-ordered and graph memory, the pool's kind.
    pub kind: MemoryKind,
    /// For pitched buffers and arrays, the volume of `extent`.
    pub size: u64,
    /// Pitched buffers and arrays have one. An array of one slice is a 2D array.
    pub extent: Option<Extent>,
    /// Whether this is a 1D array, whose extent is one row, any part of which a copy may reach.
    pub is_one_dimensional: bool,
    /// A power of two that the address is a multiple of. Except for virtual memory, the harness
    /// provides it by allocating that much more and starting further in; the whole buffer is freed
    /// by its real address.
    pub align: Option<u64>,
    pub flags: Vec<MemoryFlag>,
    /// The pool of stream-ordered and graph memory.
    pub pool: Option<PoolId>,
    /// The context that allocated or imported it, which is never a green one. Memory that outlasts
    /// contexts has the primary context of its process and its GPU.
    pub context: ContextId,
    /// The buffer whose bytes an import is another name for, at an address of its own.
    pub import_of: Option<BufferId>,
    /// The step that allocates it.
    pub span: Span,
}

impl Buffer {
    /// Whether destroying the context frees it. The other kinds belong to a GPU or to the host.
    pub fn ends_with_its_context(&self) -> bool {
        self.pool.is_none() && !matches!(self.kind, MemoryKind::Pageable | MemoryKind::Virtual)
    }
}

/// The name of every handle, by its id, built-in ones included. The lengths are the counts of
/// handles.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub streams: Vec<Arc<str>>,
    pub events: Vec<Arc<str>>,
    pub pools: Vec<Arc<str>>,
    pub physicals: Vec<Arc<str>>,
    pub graphs: Vec<Arc<str>>,
    pub execs: Vec<Arc<str>>,
    pub conditions: Vec<Arc<str>>,
    pub threads: Vec<Arc<str>>,
}

/// One op, with its place in the spec and the results that it accepts.
#[derive(Clone, Debug)]
pub struct Step {
    /// The index in [`Instance::steps`]. A step that a wrapper adds has the index of the step that
    /// it goes with.
    pub index: usize,
    pub origin: Origin,
    /// Each process has threads of its own, by the same ids.
    pub thread: ThreadId,
    /// The context that is current. It is in the process that runs the step.
    pub context: ContextId,
    pub op: Op,
    /// The results that the step accepts, which may include [`ErrorCode::NONE`] and
    /// [`ErrorCode::ANY`]. Empty means success only. Test a result with [`Self::accepts`].
    pub errors: Vec<ErrorCode>,
}

impl Step {
    pub fn accepts(&self, result: ErrorCode) -> bool {
        if self.errors.is_empty() {
            result == ErrorCode::NONE
        } else {
            self.errors.iter().any(|error| error.covers(result))
        }
    }

    /// Whether the step accepts any error at all.
    pub fn may_fail(&self) -> bool {
        self.errors.iter().any(|&error| error != ErrorCode::NONE)
    }

    /// The step's op or, for a `call`, the ops that the model sees.
    pub fn ops(&self) -> &[Op] {
        match &self.op {
            Op::Raw(call) => &call.ops,
            op => std::slice::from_ref(op),
        }
    }

    /// The nodes that it adds to a graph, those in conditional bodies included.
    pub fn nodes(&self) -> Vec<&Node> {
        let (Op::CreateGraph { nodes, .. }
        | Op::Edit {
            edit: GraphEdit::Add(nodes),
            ..
        }) = &self.op
        else {
            return vec![];
        };
        let mut all: Vec<&Node> = nodes.iter().collect();
        let mut visited = 0;
        while let Some(&node) = all.get(visited) {
            if let Work::Conditional { bodies, .. } = &node.work {
                all.extend(bodies.iter().flatten());
            }
            visited += 1;
        }
        all
    }

    /// The work that it queues, builds a graph of, or sets on a node.
    pub fn all_work(&self) -> impl Iterator<Item = (&Work, &Origin)> {
        let own = match &self.op {
            Op::Enqueue { work, .. } => Some(work),
            Op::Update(update) => match &**update {
                Update::ExecNode { to, .. } | Update::GraphNode { to, .. } => Some(to),
                Update::Enable { .. } | Update::Whole { .. } => None,
            },
            _ => None,
        };
        let nodes = self.nodes().into_iter().map(|it| (&it.work, &it.origin));
        nodes.chain(own.map(|work| (work, &self.origin)))
    }

    /// The same place, thread and context, with another op that must succeed.
    pub fn with_op(&self, op: Op) -> Self {
        Self {
            index: self.index,
            origin: self.origin.clone(),
            thread: self.thread,
            context: self.context,
            op,
            errors: vec![],
        }
    }
}
