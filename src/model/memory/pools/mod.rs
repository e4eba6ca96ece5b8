//! Pools, and the allocator that serves graphs: naming, making and destroying them.

mod allocation;
mod attributes;
mod blocks;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

use super::placement::{Placement, round_up};
use super::{Memory, Permissions};
use crate::model::schedule::Schedule;
use crate::model::step::{CurrentStep, Home, Prediction, known_if, unknown, valid_if};
use crate::plan::{ContextId, Handle, PoolId, PoolRef};
use crate::spec::words::PoolKind;
use usage::{UNIT, Usage};

/// Names a pool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PoolKey {
    home: Home,
    /// `None` is the allocator that serves graphs.
    pool: Option<PoolId>,
}

impl PoolKey {
    /// The pool that `pool` means in this context.
    pub fn new(at: CurrentStep, pool: PoolRef, context: ContextId) -> Self {
        let (pool, home) = match pool {
            PoolRef::GraphMemory => (None, at.home_of(context)),
            PoolRef::Pool(PoolId::DEFAULT) => (Some(PoolId::DEFAULT), at.home_of(context)),
            PoolRef::Pool(id) => (Some(id), at.home_of(at.topology().owner(Handle::Pool(id)))),
        };
        Self { home, pool }
    }

    /// The pool that an id means in this step.
    pub fn of(at: CurrentStep, id: PoolId) -> Self {
        Self::new(at, PoolRef::Pool(id), at.step.context)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sharing {
    #[default]
    Private,
    Shareable,
    Exported,
    Imported,
}

#[derive(Clone, Default)]
pub struct Pool {
    /// `None` for the default pool and the graph allocator.
    kind: Option<PoolKind>,
    /// What each GPU may do with its memory, unless that is as for a new pool.
    pub access: Option<Permissions>,
    pub sharing: Sharing,
    is_destroyed: bool,
    /// The addresses that it has reserved, which the built-in pools do when they are first used.
    address_space: u64,
    next_address: u64,
    /// Addresses that were freed, by size.
    free_addresses: BTreeMap<u64, Vec<u64>>,
    pub usage: Usage,
}

impl Pool {
    /// A destroyed pool gives its addresses back once it has no memory.
    fn end_if_empty(&mut self, placement: &mut Placement) {
        if self.is_destroyed && self.usage.is_empty() {
            placement.give_back(0, std::mem::take(&mut self.address_space));
        }
    }
}

/// Every pool that the instance has used.
#[derive(Clone, Default)]
pub struct Pools {
    all: BTreeMap<PoolKey, Pool>,
    /// Stands for any pool that the instance has not used.
    unused: Pool,
    /// The pools that the next synchronisation may shrink.
    shrinkable: BTreeSet<PoolKey>,
}

fn cap_of(max_size: Option<u64>) -> Option<u64> {
    let size = max_size.filter(|&size| size != 0 && size != u64::MAX)?;
    Some(round_up(size, UNIT))
}

/// A pool reserves twice as many addresses as it could ever serve bytes.
fn addresses_for(at: CurrentStep, cap: Option<u64>) -> u64 {
    cap.unwrap_or(at.facts.device_memory).saturating_mul(2)
}

/// A new pool's kind and `max_size`, and whether it is shareable.
type Settings = (PoolKind, Option<u64>, bool);

impl Pools {
    pub fn get(&self, key: PoolKey) -> &Pool {
        self.all.get(&key).unwrap_or(&self.unused)
    }

    pub fn get_mut(&mut self, key: PoolKey) -> &mut Pool {
        self.all.entry(key).or_default()
    }

    /// A new pool's own GPU has full access. For a pinned pool, the harness gives it.
    pub fn access(&self, key: PoolKey) -> Permissions {
        let changed = self.get(key).access.clone();
        changed.unwrap_or_else(|| Permissions::full(Some(key.home.1)))
    }

    /// An import has none of the access that was given to the original.
    pub fn import(&mut self, original: PoolKey, import: PoolKey) {
        let (kind, pool) = (self.get(original).kind, self.get_mut(import));
        (pool.kind, pool.sharing) = (kind, Sharing::Imported);
        pool.access = Some(match kind {
            None | Some(PoolKind::Device) => Permissions::full(Some(original.home.1)),
            Some(PoolKind::Pinned | PoolKind::Managed) => Permissions::default(),
        });
    }
}

impl Memory {
    pub fn check_create_pool(&self, at: CurrentStep, settings: Settings) -> Prediction {
        let (kind, max_size, is_shareable) = settings;
        if is_shareable && kind != PoolKind::Device {
            return unknown("a shareable pool that is not of device memory");
        }
        let cap = cap_of(max_size);
        valid_if(kind != PoolKind::Managed || cap.is_none())?;
        let fits = cap.is_none_or(|cap| cap <= at.facts.device_memory);
        known_if(fits, "a cap above the device's memory")?;
        self.placement.check_room(at, 0, addresses_for(at, cap))
    }

    pub fn create_pool(&mut self, at: CurrentStep, id: PoolId, settings: Settings) {
        let ((kind, max_size, is_shareable), key) = (settings, PoolKey::of(at, id));
        *self.pools.get_mut(key) = Pool {
            kind: Some(kind),
            access: (kind == PoolKind::Managed).then(|| Permissions::full(None)),
            sharing: match is_shareable {
                true => Sharing::Shareable,
                false => Sharing::Private,
            },
            usage: Usage::new(cap_of(max_size), is_shareable),
            ..Pool::default()
        };
        self.open_pool(at, key);
    }

    /// Whether there is room for the addresses that the pool takes when it is first used.
    fn check_opening(&self, at: CurrentStep, key: PoolKey) -> Prediction {
        let is_open = self.pools.get(key).next_address != 0;
        let addresses = if is_open { 0 } else { addresses_for(at, None) };
        self.placement.check_room(at, 0, addresses)
    }

    /// Gives the pool, with its addresses reserved.
    pub fn open_pool(&mut self, at: CurrentStep, key: PoolKey) -> &mut Pool {
        let pool = self.pools.get_mut(key);
        if pool.next_address == 0 {
            pool.address_space = addresses_for(at, cap_of(Some(pool.usage.cap())));
            self.placement.take(0, pool.address_space);
            pool.next_address = self.placement.new_range(pool.address_space);
        }
        pool
    }

    pub fn destroy_pool(&mut self, at: CurrentStep, schedule: &Schedule, id: PoolId) {
        let pool = self.pools.get_mut(PoolKey::of(at, id));
        pool.is_destroyed = id != PoolId::DEFAULT;
        pool.usage.destroy(schedule);
        pool.end_if_empty(&mut self.placement);
    }
}
