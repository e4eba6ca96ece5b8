//! The holds of an instance, and the work that waits at each.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::schedule::TaskId;
use crate::plan::HoldId;

#[derive(Clone, Default)]
pub struct Holds {
    released: BTreeSet<HoldId>,
    /// The task that waits at each hold.
    parked: BTreeMap<HoldId, Vec<TaskId>>,
    are_all_released: bool,
    /// The steps in which the host has waited for work, or may have.
    waiting_steps: BTreeSet<usize>,
    /// After a deadlock no hold or wait stops anything, so that the model can go on.
    pub is_deadlocked: bool,
}

impl Holds {
    /// Returns whether the hold is released. If it is not, the task waits there.
    pub fn pass(&mut self, hold: HoldId, task: TaskId) -> bool {
        let is_open = self.are_all_released || self.released.contains(&hold);
        if !is_open {
            self.parked.entry(hold).or_default().push(task);
        }
        is_open
    }

    /// Releases one hold, or with `None` all. Returns the tasks that waited there.
    pub fn release(&mut self, hold: Option<HoldId>) -> Vec<TaskId> {
        let Some(hold) = hold else {
            self.are_all_released = true;
            return Vec::from_iter(std::mem::take(&mut self.parked).into_values().flatten());
        };
        self.released.insert(hold);
        self.parked.remove(&hold).unwrap_or_default()
    }

    pub fn note_host_wait(&mut self, step: usize) {
        self.waiting_steps.insert(step);
    }

    pub fn may_have_waited_in(&self, step: usize) -> bool {
        self.waiting_steps.contains(&step)
    }
}
