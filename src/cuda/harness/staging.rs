//! The pinned memory through which fills and reads reach the device.

use crate::spec::units::KIB;

/// Hands out room that no queued copy uses.
pub struct Staging {
    start: u64,
    used: u64,
    /// Whether the harness's stream has work that has not been waited for.
    is_busy: bool,
}

impl Staging {
    /// Small enough to stay in the CPU's cache.
    pub const SIZE: u64 = 512 * KIB;

    pub fn at(start: u64) -> Self {
        Self {
            start,
            used: 0,
            is_busy: false,
        }
    }

    /// The address after its last byte.
    pub fn end(&self) -> u64 {
        self.start + Self::SIZE
    }

    pub fn has_room(&self, size: u64) -> bool {
        self.used + size <= Self::SIZE
    }

    /// The address of `size` bytes, for a copy that is about to be queued.
    pub fn take(&mut self, size: u64) -> u64 {
        let address = self.start + self.used;
        self.used += size.next_multiple_of(256);
        self.note_work();
        address
    }

    pub fn note_work(&mut self) {
        self.is_busy = true;
    }

    pub fn note_idle(&mut self) {
        *self = Self::at(self.start);
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }
}
