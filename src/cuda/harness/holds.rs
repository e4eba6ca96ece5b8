//! The pinned flags that hold kernels spin on.

use std::sync::atomic::{AtomicU32, Ordering};

use super::{Harness, PATIENCE};
use crate::cuda::tables::{Status, out};
use crate::plan::HoldId;

/// The first flag is set by a hold that gives up. Each hold then has its own, which the host sets to release it.
#[derive(Default)]
pub struct Flags {
    address: u64,
    capacity: usize,
    in_use: usize,
}

impl Harness {
    pub(super) fn reset_holds(&mut self, holds: usize) -> Status {
        const FEWEST: usize = 1024;
        let in_use = if holds == 0 { 0 } else { holds + 1 };
        if in_use > self.holds.capacity {
            let capacity = in_use.next_power_of_two().max(FEWEST);
            let old = std::mem::take(&mut self.holds);
            // SAFETY: between instances no kernel reads the old flags.
            let address = unsafe {
                if old.capacity > 0 {
                    self.common.host_free(old.address)?;
                }
                out(|address| self.common.host_alloc(address, (capacity * size_of::<AtomicU32>()) as u64, 0))?
            };
            self.holds = Flags { address, capacity, in_use };
        }
        self.holds.in_use = in_use;
        self.flags().iter().for_each(|flag| flag.store(0, Ordering::SeqCst));
        Ok(())
    }

    /// The hold kernel's arguments: its own flag, the flag for giving up, and after how long.
    pub fn hold_arguments(&self, hold: HoldId) -> [u64; 3] {
        [self.flags()[hold.0 + 1].as_ptr() as u64, self.holds.address, PATIENCE.as_nanos() as u64]
    }

    pub fn release(&self, hold: HoldId) {
        self.flags().get(hold.0 + 1).inspect(|flag| flag.store(1, Ordering::SeqCst));
    }

    pub fn release_all_holds(&self) {
        self.flags().iter().skip(1).for_each(|flag| flag.store(1, Ordering::SeqCst));
    }

    pub(super) fn a_hold_gave_up(&self) -> bool {
        self.flags().first().is_some_and(|flag| flag.load(Ordering::SeqCst) != 0)
    }

    fn flags(&self) -> &[AtomicU32] {
        if self.holds.in_use == 0 {
            return &[];
        }
        // SAFETY: the pinned block has room for at least that many, and the GPU touches them a word at a time.
        unsafe { std::slice::from_raw_parts(self.holds.address as *const AtomicU32, self.holds.in_use) }
    }
}
