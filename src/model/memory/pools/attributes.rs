//! The settings and counters of pools, and giving their memory back.

use super::usage::Usage;
use super::{PoolKey, Pools, Sharing};
use crate::exec::{HazardKind, Reply};
use crate::model::memory::Memory;
use crate::model::schedule::Schedule;
use crate::model::step::{CurrentStep, Prediction, add_sync, answer_between, known_if, valid_if};
use crate::plan::{Location, PoolRef};
use crate::spec::Diagnostic;
use crate::spec::words::PoolAttribute::{self, Reserved, ReservedHigh, Used, UsedHigh};
use crate::spec::words::{PoolKind, Protection};

fn is_counter(attribute: PoolAttribute) -> bool {
    matches!(attribute, Used | UsedHigh | Reserved | ReservedHigh)
}

fn key(at: CurrentStep, pool: PoolRef) -> PoolKey {
    PoolKey::new(at, pool, at.step.context)
}

impl Pools {
    pub fn check_is_own_pool(&self, at: CurrentStep, pool: PoolRef) -> Prediction {
        let is_own = self.get(key(at, pool)).sharing != Sharing::Imported;
        known_if(is_own, "the settings and counters of an imported pool")
    }

    /// Checks a query of an attribute, or else a change of it to `value`.
    pub fn check_attribute(
        &self,
        at: CurrentStep,
        pool: PoolRef,
        attribute: PoolAttribute,
        value: Option<u64>,
    ) -> Prediction {
        self.check_is_own_pool(at, pool)?;
        valid_if(match attribute {
            Used | Reserved => value.is_none(),
            UsedHigh | ReservedHigh => value.unwrap_or(0) == 0,
            _ => pool != PoolRef::GraphMemory,
        })
    }

    /// Checks a query of a GPU's access to a pool, or else a change of it.
    pub fn check_access(&self, key: PoolKey, of: Location, new: Option<Protection>) -> Prediction {
        let pool = self.get(key);
        let is_peer = of != Location::Device(key.home.1) && pool.sharing != Sharing::Imported;
        let is_known = match (pool.kind.unwrap_or(PoolKind::Device), new) {
            _ if !matches!(of, Location::Device(_)) => false,
            (PoolKind::Managed, _) | (_, Some(Protection::Read)) => false,
            (PoolKind::Device, Some(Protection::None)) => is_peer,
            (PoolKind::Device | PoolKind::Pinned, _) => true,
        };
        known_if(is_known, "this access to this kind of pool")
    }
}

impl Memory {
    /// Any use of the default pool's handle makes it reserve its addresses.
    pub fn usage(&mut self, at: CurrentStep, pool: PoolRef) -> &mut Usage {
        match pool {
            PoolRef::Pool(_) => &mut self.open_pool(at, key(at, pool)).usage,
            PoolRef::GraphMemory => &mut self.pools.get_mut(key(at, pool)).usage,
        }
    }

    pub fn configure_pool(&mut self, at: CurrentStep, of: PoolRef, name: PoolAttribute, to: u64) {
        let of_graphs = of == PoolRef::GraphMemory;
        self.usage(at, of).configure(name, to, of_graphs);
        if !of_graphs {
            self.pools.shrinkable.insert(key(at, of));
        }
    }

    pub fn pool_attribute(
        &mut self,
        at: CurrentStep,
        schedule: &Schedule,
        of: PoolRef,
        attribute: PoolAttribute,
    ) -> Reply {
        let usage = self.usage(at, of);
        let is_expected = is_counter(attribute) && at.want().is_some();
        let Some(task) = usage.first_in_flight(schedule).filter(|_| is_expected) else {
            let bounds = usage.bounds(attribute, of == PoolRef::GraphMemory);
            let otherwise = "how much memory an allocator reserves is the driver's choice";
            return answer_between(bounds.map(i128::from), at.want(), otherwise);
        };
        let site = &schedule.task(task).site;
        let message = format!(
            "CUDA does not promise the value of `{attribute}` while an allocation or a free \
             is in flight"
        );
        let diagnostic = Diagnostic::new(at.span(), message)
            .related(site.span(), "this may still be in flight")
            .help(add_sync(at, site, at.span()));
        at.report(HazardKind::Unguaranteed, Some(site.step), diagnostic);
        Reply::Undefined
    }

    /// At a synchronisation, pools release what they hold beyond their thresholds. Those of
    /// another GPU may or may not, and those of another process do not.
    pub fn shrink_pools(&mut self, at: CurrentStep, schedule: &Schedule) {
        let (here, shrinkable) = (at.home_of(at.step.context), &mut self.pools.shrinkable);
        at.spend(shrinkable.len() as u64, "pools with frees in flight");
        shrinkable.retain(|&key| {
            let pool = self.pools.all.entry(key).or_default();
            if key.home != here {
                if key.home.0 == here.0 {
                    pool.usage.may_have_shrunk();
                }
                return true;
            }
            let is_busy = pool.usage.sync(schedule);
            pool.end_if_empty(&mut self.placement);
            is_busy
        });
    }
}
