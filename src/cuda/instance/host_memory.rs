//! Pageable buffers, and the host function that writes host memory.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::cuda::harness::write_host;
use crate::os::host;
use crate::plan::Data;

/// Whole pages of host memory, so that registering one buffer never touches another.
pub struct Pageable {
    /// It has one page to spare, within which the buffer starts. Asking the C heap for aligned
    /// memory takes several times as long.
    block: NonNull<u8>,
    layout: Layout,
}

impl Pageable {
    pub fn new(size: u64) -> Option<Self> {
        let page = host::page_size();
        let pages = size.max(1).div_ceil(page) + 1;
        let layout = Layout::array::<u8>(pages.checked_mul(page)? as usize).ok()?;
        // SAFETY: the size is not zero.
        let block = NonNull::new(unsafe { alloc::alloc(layout) })?;
        Some(Self { block, layout })
    }

    pub fn address(&self) -> u64 {
        (self.block.as_ptr() as u64).next_multiple_of(host::page_size())
    }
}

impl Drop for Pageable {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.block.as_ptr(), self.layout) }
    }
}

/// What a `callback` does.
pub struct HostWrite {
    pub address: u64,
    pub size: u64,
    pub data: Data,
}

/// # Safety
/// `write` is a [`HostWrite`] whose range may be written.
pub unsafe extern "C" fn run_host_write(write: *const HostWrite) {
    // SAFETY: the caller's promise.
    unsafe {
        let HostWrite {
            address,
            size,
            data,
        } = &*write;
        write_host(*address, *size, data, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pageable_buffer_has_whole_pages_of_its_block() {
        let page = host::page_size();
        for size in [0, 1, page, page + 1, 100 * page] {
            let memory = Pageable::new(size).unwrap();
            let end_of_block = memory.block.as_ptr() as u64 + memory.layout.size() as u64;
            assert!(memory.address().is_multiple_of(page));
            assert!(memory.address() + size.max(1).next_multiple_of(page) <= end_of_block);
        }
        assert!(Pageable::new(u64::MAX).is_none());
    }
}
