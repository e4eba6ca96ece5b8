//! The contexts, GPUs, processes and streams that a step's ids stand for.

use super::CurrentStep;
use crate::model::graph::Caller;
use crate::model::schedule::Site;
use crate::order::{Context, Stream};
use crate::plan::{ContextId, EventId, GpuId, Handle, Instance, Op, ProcessId, Step, StreamId};

/// A lower number is a higher priority.
const HIGHEST_PRIORITY: i32 = -5;

/// What a stream is created with.
#[derive(Clone, Copy)]
pub struct StreamSettings {
    pub is_blocking: bool,
    pub priority: i32,
}

impl StreamSettings {
    /// The settings of every stream, by its id.
    pub fn of(instance: &Instance) -> Vec<Self> {
        let built_in = Self {
            is_blocking: true,
            priority: 0,
        };
        let mut all = vec![built_in; instance.names.streams.len()];
        for op in instance.steps.iter().flat_map(Step::ops) {
            if let Op::CreateStream {
                stream,
                blocking,
                priority,
            } = *op
            {
                all[stream.0].is_blocking = blocking;
                all[stream.0].priority = priority.unwrap_or(0).clamp(HIGHEST_PRIORITY, 0);
            }
        }
        all
    }
}

/// A GPU in a process. Each has a default pool and a graph allocator.
pub type Home = (ProcessId, GpuId);

impl CurrentStep<'_> {
    pub fn context_of_event(&self, event: EventId) -> ContextId {
        self.topology().owner(Handle::Event(event))
    }

    /// This step's thread, in the context of the stream or else of the step.
    pub fn caller(&self, stream: Option<StreamId>) -> Caller {
        let stream = stream.unwrap_or(StreamId::DEFAULT);
        Caller {
            thread: self.step.thread,
            context: self.instance.context_of_stream(stream, self.step.context),
        }
    }

    pub fn gpu_of(&self, context: ContextId) -> GpuId {
        self.topology().context(context).gpu
    }

    pub fn process_of(&self, context: ContextId) -> ProcessId {
        self.topology().context(context).process
    }

    pub fn is_in_this_process(&self, context: ContextId) -> bool {
        self.process_of(context) == self.process_of(self.step.context)
    }

    pub fn is_green(&self, context: ContextId) -> bool {
        self.topology().memory_context(context) != context
    }

    /// Whether two contexts are the same, once each green one is taken for its primary.
    pub fn is_same_context(&self, context: ContextId, other: ContextId) -> bool {
        let topology = self.topology();
        topology.memory_context(context) == topology.memory_context(other)
    }

    /// The context that this step's work or node goes to.
    pub fn target_context(&self) -> ContextId {
        self.caller(self.work().and(self.step.op.stream())).context
    }

    pub fn home_of(&self, context: ContextId) -> Home {
        (self.process_of(context), self.gpu_of(context))
    }

    /// A context as the detector names it.
    pub fn context(&self, id: ContextId) -> Context {
        let [whole, id] = [self.topology().memory_context(id), id].map(|it| it.0 as u32);
        Context { whole, id }
    }

    /// The stream that an id means in this step.
    pub fn resolve(&self, stream: StreamId) -> Stream {
        self.resolve_for(stream, self.caller(Some(stream)))
    }

    pub fn stream_of(&self, site: &Site) -> Option<Stream> {
        Some(self.resolve_for(site.stream?, site.caller))
    }

    fn resolve_for(&self, stream: StreamId, caller: Caller) -> Stream {
        let is_blocking = self.streams[stream.0].is_blocking;
        self.instance
            .resolve_stream(stream, is_blocking, caller.thread, caller.context)
    }

    pub fn is_legacy(&self, stream: StreamId) -> bool {
        self.resolve(stream).is_legacy()
    }
}
