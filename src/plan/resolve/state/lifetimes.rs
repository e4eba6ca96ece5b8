//! Which buffers have been freed, and which handles destroyed.

use foldhash::HashMap;

use super::StepSettings;
use crate::plan::{BufferId, GraphId, Handle};
use crate::spec::Span;

/// Whether a buffer may still be used.
#[derive(Clone, Copy)]
pub enum Life {
    Live,
    Freed(Span),
    /// Freed in stream order. Whether a later use is ordered before that is for the model to say.
    FreedInStreamOrder(Span),
    /// Each launch makes the buffer live again, so only the model can follow it.
    InGraph {
        freed: bool,
    },
}

/// What nodes are added to: a graph, or the capture of this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    Capture(usize),
    Graph(GraphId),
}

/// The steps that have ended buffers and handles.
#[derive(Default)]
pub struct Lifetimes {
    /// The buffers that are not plainly live.
    buffers: HashMap<BufferId, Life>,
    destroyed: HashMap<Handle, Span>,
    /// The graph of each capture, and what holds each body of a captured conditional node.
    outer: HashMap<Container, Container>,
}

impl Lifetimes {
    pub fn life(&self, buffer: BufferId) -> Life {
        self.buffers.get(&buffer).copied().unwrap_or(Life::Live)
    }

    pub fn set_life(&mut self, buffer: BufferId, life: Life) {
        self.buffers.insert(buffer, life);
    }

    /// Notes that the step ends the buffer's context. A buffer that is freed already keeps that step.
    pub fn end_with_context(&mut self, buffer: BufferId, step: Span) {
        self.set_life(buffer, Life::Freed(self.freed_at(buffer).unwrap_or(step)));
    }

    pub fn freed_at(&self, buffer: BufferId) -> Option<Span> {
        match self.life(buffer) {
            Life::Freed(at) => Some(at),
            _ => None,
        }
    }

    /// Notes that the step destroys the handle, unless it must fail.
    pub fn destroy(&mut self, handle: Handle, step: &StepSettings) {
        if step.may_succeed() {
            self.invalidate(handle, step.span());
        }
    }

    /// Notes that the handle is of no more use, whatever the step's result.
    pub fn invalidate(&mut self, handle: Handle, at: Span) {
        self.destroyed.insert(handle, at);
    }

    /// The step that destroyed the handle or, for a graph, one around it.
    pub fn destroyed_at(&self, handle: Handle) -> Option<Span> {
        match handle {
            Handle::Graph(graph) => self.ended_at(Container::Graph(graph)),
            _ => self.destroyed.get(&handle).copied(),
        }
    }

    pub fn ended_at(&self, container: Container) -> Option<Span> {
        self.outwards(container).find_map(|each| match each {
            Container::Graph(graph) => self.destroyed.get(&Handle::Graph(graph)).copied(),
            Container::Capture(_) => None,
        })
    }

    pub fn nest(&mut self, inner: Container, outer: Container) {
        self.outer.insert(inner, outer);
    }

    /// The outermost graph around this one, or the open capture that will make it.
    pub fn root(&self, container: Container) -> Container {
        self.outwards(container).last().unwrap_or(container)
    }

    pub fn root_of(&self, graph: GraphId) -> Container {
        self.root(Container::Graph(graph))
    }

    pub fn outwards(&self, container: Container) -> impl Iterator<Item = Container> {
        std::iter::successors(Some(container), |inner| self.outer.get(inner).copied())
    }
}
