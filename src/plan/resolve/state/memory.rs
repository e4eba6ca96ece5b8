//! What later steps need to know of memory: its managed total, registrations, pools and mappings.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::{StepSettings, push};
use crate::plan::resolve::Resolved;
use crate::plan::{Buffer, BufferId, ContextId, Handle, Names, PhysicalId, PoolId, Region};
use crate::spec::units::{MIB, format_size};
use crate::spec::words::{MemoryKind, PoolKind};
use crate::spec::{Span, limits};

pub fn plain_buffer(name: Arc<str>, kind: MemoryKind, size: u64, span: Span) -> Buffer {
    Buffer {
        name,
        kind,
        size,
        extent: None,
        is_one_dimensional: false,
        align: None,
        flags: vec![],
        pool: None,
        context: ContextId::MAIN,
        import_of: None,
        span,
    }
}

/// What the buffer counts for against the limit on managed memory.
fn managed_size(buffer: &Buffer) -> u64 {
    match buffer.kind {
        MemoryKind::Managed => buffer.size + buffer.align.unwrap_or(0),
        _ => 0,
    }
}

/// The state of an instance's memory, less the buffers themselves.
#[derive(Default)]
pub struct MemoryTable {
    managed_bytes: u64,
    /// The most that `managed_bytes` has been in this round of a `together`.
    managed_peak: u64,
    /// Each registration's end and the context that made it, by its buffer and start.
    registered: BTreeMap<(BufferId, u64), (u64, ContextId)>,
    /// The reserved ranges that a `map` step has mapped memory into.
    mapped: HashSet<BufferId>,
    /// The size of each piece of physical memory, by `PhysicalId`.
    physical_sizes: Vec<u64>,
    /// The kind of each pool that may not be a plain device pool, and the original of an imported
    /// pool.
    pools: HashMap<PoolId, (PoolKind, Option<PoolId>)>,
    /// The events, pools and physical memory that were made to be exported.
    shareable: HashSet<Handle>,
}

impl MemoryTable {
    pub fn allocate(&mut self, buffer: &Buffer, step: &StepSettings) -> Resolved<()> {
        let bytes = self.managed_bytes + managed_size(buffer);
        if bytes > limits::MANAGED_BYTES {
            let (wanted, limit) = (format_size(bytes), limits::MANAGED_BYTES / MIB);
            let message = format!("{wanted} of managed memory is over the limit of {limit} MiB");
            let help = "use less: oversubscribing managed memory can hang a GPU";
            return step.mistake(message, help);
        }
        if step.may_succeed() {
            self.managed_bytes = bytes;
            self.managed_peak = self.managed_peak.max(bytes);
        }
        Ok(())
    }

    pub fn free(&mut self, buffer: &Buffer) {
        self.managed_bytes -= managed_size(buffer);
    }

    pub fn begin_round(&mut self) {
        self.managed_peak = self.managed_bytes;
    }

    /// Rounds that run together may all be at their peaks at once. So the managed bytes that this
    /// one has freed count until [`Self::end_rounds`]. Returns how many those are.
    pub fn end_round(&mut self) -> u64 {
        self.managed_peak - std::mem::replace(&mut self.managed_bytes, self.managed_peak)
    }

    pub fn end_rounds(&mut self, freed_bytes: u64) {
        self.managed_bytes -= freed_bytes;
    }

    pub fn register(&mut self, region: Region, context: ContextId) {
        let start = (region.buffer, region.offset);
        let entry = self.registered.entry(start);
        entry.or_insert((region.end(), context));
    }

    pub fn unregister(&mut self, region: Region) {
        self.registered.remove(&(region.buffer, region.offset));
    }

    /// The offset at which each of the buffer's registrations starts.
    pub fn registrations(&self, buffer: BufferId) -> impl Iterator<Item = u64> {
        let own = self.registered.range((buffer, 0)..=(buffer, u64::MAX));
        own.map(|(&(_, start), _)| start)
    }

    pub fn is_registered(&self, region: Region) -> bool {
        let starts = (region.buffer, 0)..=(region.buffer, region.offset);
        let earlier = self.registered.range(starts);
        earlier.rev().any(|(_, &(end, _))| region.end() <= end)
    }

    pub fn end_context(&mut self, context: ContextId) {
        self.registered.retain(|_, (_, owner)| *owner != context);
    }

    pub fn map(&mut self, buffer: BufferId) {
        self.mapped.insert(buffer);
    }

    pub fn is_mapped(&self, buffer: BufferId) -> bool {
        self.mapped.contains(&buffer)
    }

    pub fn add_physical(&mut self, names: &mut Names, name: &Arc<str>, size: u64) -> PhysicalId {
        self.physical_sizes.push(size);
        PhysicalId(push(&mut names.physicals, name.clone()))
    }

    pub fn physical_size(&self, physical: PhysicalId) -> u64 {
        self.physical_sizes[physical.0]
    }

    pub fn add_pool(&mut self, pool: PoolId, kind: PoolKind, import_of: Option<PoolId>) {
        self.pools.insert(pool, (kind, import_of));
    }

    pub fn pool_kind(&self, pool: PoolId) -> PoolKind {
        self.pools.get(&pool).map_or(PoolKind::Device, |it| it.0)
    }

    pub fn original_pool(&self, pool: PoolId) -> Option<PoolId> {
        self.pools.get(&pool)?.1
    }

    pub fn set_shareable(&mut self, handle: Handle, is_shareable: bool) {
        self.shareable.extend(is_shareable.then_some(handle));
    }

    pub fn is_shareable(&self, handle: Handle) -> bool {
        self.shareable.contains(&handle)
    }
}
