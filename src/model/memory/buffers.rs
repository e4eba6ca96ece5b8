//! Which buffers are allocated and where, and what imports and graphs have made of them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::placement::round_up;
use super::{Permissions, PoolKey};
use crate::model::bytes::{Area, footprint};
use crate::model::graph::BuiltGraph;
use crate::model::step::{CurrentStep, add_step};
use crate::plan::{Buffer, BufferId, ContextId, Instance, PoolRef, Region, Work};
use crate::spec::Diagnostic;

/// What calls have done to one buffer.
#[derive(Clone, Default)]
pub struct BufferState {
    /// The buffers that have been imported from this one.
    pub imports: Vec<BufferId>,
    /// Whether the calls so far leave it allocated, whether or not their work has run.
    pub is_allocated: bool,
    pub address: u64,
    has_sync_memops: bool,
    /// A graph's node allocates the buffer. The fields below are for such a buffer.
    pub of_graph: bool,
    /// What each GPU may do with it.
    pub graph_access: Permissions,
    /// The step that began the graph which allocates it.
    pub made_in: usize,
    /// The steps that began the graphs which free it.
    pub freed_in: BTreeSet<usize>,
    /// A graph that allocates or frees it has been destroyed.
    pub is_orphaned: bool,
}

#[derive(Clone)]
pub struct Buffers {
    /// Every buffer of the instance, by its id.
    all: Vec<BufferState>,
    /// The contexts in which every buffer counts as having `SYNC_MEMOPS`.
    with_sync_memops: BTreeSet<ContextId>,
}

impl Buffers {
    pub fn new(instance: &Instance) -> Self {
        Self {
            all: vec![BufferState::default(); instance.buffers.len()],
            with_sync_memops: BTreeSet::new(),
        }
    }

    pub fn get(&self, id: BufferId) -> &BufferState {
        &self.all[id.0]
    }

    /// Returns whether the buffer was allocated before.
    pub fn set_allocated(&mut self, id: BufferId, is_allocated: bool) -> bool {
        std::mem::replace(&mut self.all[id.0].is_allocated, is_allocated)
    }

    pub fn set_address(&mut self, id: BufferId, address: u64) {
        self.all[id.0].address = address;
    }

    /// With no buffer, this sets the flag of the step's context.
    pub fn set_sync_memops(&mut self, at: CurrentStep, buffer: Option<BufferId>, is_on: bool) {
        match buffer {
            Some(id) => self.all[id.0].has_sync_memops = is_on,
            None if is_on => _ = self.with_sync_memops.insert(at.step.context),
            None => _ = self.with_sync_memops.remove(&at.step.context),
        }
    }

    pub fn has_sync_memops(&self, at: CurrentStep, work: &Work) -> bool {
        let is_set = |(area, _): (Area, _)| self.get(area.buffer).has_sync_memops;
        self.with_sync_memops.contains(&at.step.context) || footprint(work).any(is_set)
    }

    pub fn add_import(&mut self, original: BufferId, import: BufferId) {
        self.all[original.0].imports.push(import);
    }

    /// `graph` is the step that began the node's graph, here and in [`Self::add_free_node`].
    pub fn add_alloc_node(&mut self, id: BufferId, graph: usize, access: Permissions) {
        let buffer = &mut self.all[id.0];
        (buffer.of_graph, buffer.made_in, buffer.graph_access) = (true, graph, access);
    }

    pub fn add_free_node(&mut self, id: BufferId, graph: usize) {
        self.all[id.0].freed_in.insert(graph);
    }

    /// Notes that a graph is destroyed, which orphans the buffers that it allocates or frees.
    pub fn note_destroyed(&mut self, graph: &BuiltGraph) {
        if graph.has_memory_nodes() {
            graph.walk(&mut |node| {
                if let Work::Alloc(buffer) | Work::Free(Region { buffer, .. }) = *node.work() {
                    self.all[buffer.0].is_orphaned = true;
                }
            });
        }
    }

    pub fn address(&self, region: Region) -> u64 {
        let start = self.get(region.buffer).address;
        start.saturating_add(region.offset)
    }

    /// The addresses of the whole pages that hold the region.
    pub fn pages(&self, at: CurrentStep, region: Region) -> Range<u64> {
        let start = self.address(region);
        let page = at.instance.page_size.max(1);
        start / page * page..round_up(start.saturating_add(region.size), page)
    }

    /// What a stream-ordered buffer, or a graph's, is allocated from.
    pub fn pool_of(&self, at: CurrentStep, id: BufferId) -> PoolKey {
        let buffer = at.buffer(id);
        let pool = buffer.pool.filter(|_| !self.get(id).of_graph);
        let pool = pool.map_or(PoolRef::GraphMemory, PoolRef::Pool);
        PoolKey::new(at, pool, buffer.context)
    }

    /// The buffers that this step's process has open by an IPC handle.
    pub fn open_handles<'a>(&'a self, at: CurrentStep<'a>) -> impl Iterator<Item = &'a Buffer> {
        let all = at.instance.buffers.iter().zip(&self.all);
        let live = all.filter_map(|(buffer, state)| state.is_allocated.then_some(buffer));
        let handles = live.filter(|buffer| buffer.import_of.is_some() && buffer.pool.is_none());
        handles.filter(move |buffer| at.is_in_this_process(buffer.context))
    }

    /// An open import of the same handle into the same context. The two are one mapping.
    pub fn open_twin(&self, at: CurrentStep, id: BufferId) -> Option<BufferId> {
        let buffer = at.buffer(id);
        let mut imports = self.get(buffer.import_of?).imports.iter().copied();
        imports.find(|&other| {
            self.get(other).is_allocated && at.buffer(other).context == buffer.context
        })
    }

    /// The reference leaves a free undefined until every import is closed.
    pub fn check_imports_are_closed(&self, at: CurrentStep, original: BufferId) {
        let mut imports = self.get(original).imports.iter();
        let Some(&open) = imports.find(|&&import| self.get(import).is_allocated) else {
            return;
        };
        let (name, import) = (&at.buffer(original).name, at.buffer(open));
        let (importer, alias) = (at.topology().describe(import.context), &import.name);
        let message = format!("`{name}` is freed while {importer} has it open as `{alias}`");
        let help = add_step(at, "free", alias, import.context.into(), at.span());
        let diagnostic = Diagnostic::new(at.span(), message)
            .label("freed here")
            .related(import.span, "imported here");
        at.misuse(None, diagnostic.help(help));
    }
}
