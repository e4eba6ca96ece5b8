//! The owners of what CUDA knows about memory. They change when a call is made, whether or not its
//! work has run. What the bytes hold is in `work`.

mod buffers;
mod mappings;
mod pages;
mod peers;
mod permissions;
mod placement;
mod pools;
mod reach;
mod registrations;

use crate::model::bytes::{Area, transfers};
use crate::model::step::CurrentStep;
use crate::order::Residence;
use crate::plan::{BufferId, Instance, Region, Work};
use crate::spec::words::{MemoryKind, PointerKind};
pub use buffers::Buffers;
pub use mappings::{Mapping, Mappings};
use pages::Pages;
use peers::Peers;
pub use permissions::Permissions;
use placement::Placement;
pub use placement::check_host_room;
use pools::Pools;
pub use pools::{PoolKey, Sharing};
pub use reach::{Engine, Obstacle};
use registrations::Registrations;

/// The owners side by side, for the questions that need several of them.
#[derive(Clone)]
pub struct Memory {
    pub buffers: Buffers,
    pub registrations: Registrations,
    pub mappings: Mappings,
    pub placement: Placement,
    pub pools: Pools,
    pub pages: Pages,
    pub peers: Peers,
}

impl Memory {
    pub fn new(instance: &Instance) -> Self {
        Self {
            buffers: Buffers::new(instance),
            registrations: Registrations::new(instance),
            mappings: Mappings::new(instance),
            placement: Placement::default(),
            pools: Pools::default(),
            pages: Pages::default(),
            peers: Peers::default(),
        }
    }

    /// What CUDA takes the region's first byte for.
    pub fn pointer_kind(&self, at: CurrentStep, region: Region) -> PointerKind {
        let is_registered = || {
            let registration = self.registrations.of(region.buffer).get(region.offset);
            registration.is_some_and(|(_, made)| made.counts_in(at, at.target_context()))
        };
        match at.kind(region) {
            _ if region.buffer == BufferId::NULL => PointerKind::Pageable,
            MemoryKind::Pageable if !is_registered() => PointerKind::Pageable,
            MemoryKind::Virtual if !self.mappings.is_mapped(region.first(1)) => {
                PointerKind::Pageable
            }
            MemoryKind::Pageable | MemoryKind::Pinned => PointerKind::Pinned,
            MemoryKind::Managed => PointerKind::Managed,
            MemoryKind::Device | MemoryKind::Pitched | MemoryKind::Array | MemoryKind::Virtual => {
                PointerKind::Device
            }
        }
    }

    pub fn residence(&self, at: CurrentStep, area: Area) -> Residence {
        match self.pointer_kind(at, area.hull()) {
            PointerKind::Pinned if at.buffer(area.buffer).pool.is_some() => Residence::PinnedPool,
            PointerKind::Pinned => Residence::Pinned,
            PointerKind::Pageable => Residence::Pageable,
            PointerKind::Managed => Residence::Managed,
            PointerKind::Device => Residence::Device,
        }
    }

    /// Whether the work copies an array or unregistered pageable memory.
    pub fn is_indirect_copy(&self, at: CurrentStep, work: &Work) -> bool {
        let is_indirect = |area: Area| {
            at.kind(area.hull()) == MemoryKind::Array
                || self.residence(at, area) == Residence::Pageable
        };
        transfers(work).any(|(from, to)| is_indirect(from) || is_indirect(to))
    }

    /// Whether the region is managed memory with a page that is advised to stay on the host.
    pub fn prefers_host(&self, at: CurrentStep, region: Region) -> bool {
        at.kind(region) == MemoryKind::Managed
            && self.pages.prefers_host(self.buffers.pages(at, region))
    }
}
