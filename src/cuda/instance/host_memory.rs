//! The host memory that an instance owns: pageable buffers, and what calls are given pointers to.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::io;
use std::ptr::NonNull;
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::calls::Slot;
use crate::cuda::harness::write_host;
use crate::os::host;
use crate::plan::{BufferId, Data};

/// No device's number, and not the one that CUDA fills the rest of a list with.
const UNWRITTEN_PROCESSOR: i32 = i32::MIN;

/// Each method that prepares something gives its address.
#[derive(Default)]
pub struct HostMemory {
    pageable: BTreeMap<BufferId, Pageable>,
    /// Graphs keep pointers to these, so they stay until every graph is gone.
    writes: Vec<Arc<HostWrite>>,
    /// The file of [`Slot::File`], and its path as C spells it.
    file: Option<(NamedTempFile, Vec<u8>)>,
    /// The list of [`Slot::Processors`].
    processors: Vec<i32>,
}

impl HostMemory {
    pub fn allocate(&mut self, buffer: BufferId, size: u64) -> Option<u64> {
        let memory = Pageable::new(size)?;
        let address = memory.address();
        self.pageable.insert(buffer, memory);
        Some(address)
    }

    pub fn has(&self, buffer: BufferId) -> bool {
        self.pageable.contains_key(&buffer)
    }

    pub fn free(&mut self, buffer: BufferId) {
        self.pageable.remove(&buffer);
    }

    /// Keeps a buffer's pages from ever serving another.
    pub fn leak(&mut self, buffer: BufferId) {
        std::mem::forget(self.pageable.remove(&buffer));
    }

    /// Prepares the argument of [`run_host_write`].
    pub fn prepare_write(&mut self, address: u64, size: u64, data: Data) -> u64 {
        let write = Arc::new(HostWrite {
            address,
            size,
            data,
        });
        self.writes.push(write.clone());
        Arc::as_ptr(&write) as u64
    }

    /// Makes an empty file, and prepares its path.
    pub fn prepare_file(&mut self) -> io::Result<u64> {
        let file = NamedTempFile::new()?;
        let path = [file.path().as_os_str().as_encoded_bytes(), &[0]].concat();
        Ok(self.file.insert((file, path)).1.as_ptr() as u64)
    }

    pub fn take_file(&mut self) -> Option<Vec<u8>> {
        std::fs::read(self.file.take()?.0).ok()
    }

    pub fn prepare_processors(&mut self) -> u64 {
        self.processors = vec![UNWRITTEN_PROCESSOR; Slot::PROCESSORS];
        self.processors.as_mut_ptr() as u64
    }

    pub fn are_processors_written(&self) -> bool {
        self.processors.first() != Some(&UNWRITTEN_PROCESSOR)
    }

    pub fn lists_processor(&self, device: i32) -> bool {
        self.processors.contains(&device)
    }
}

/// Whole pages of host memory, so that registering one buffer never touches another.
struct Pageable {
    block: NonNull<u8>,
    layout: Layout,
}

impl Pageable {
    fn new(size: u64) -> Option<Self> {
        let page = host::page_size();
        let size = size.max(1).checked_next_multiple_of(page)?;
        let layout = Layout::from_size_align(size as usize, page as usize).ok()?;
        // SAFETY: the size is not zero.
        let block = NonNull::new(unsafe { alloc::alloc(layout) })?;
        Some(Self { block, layout })
    }

    fn address(&self) -> u64 {
        self.block.as_ptr() as u64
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
    address: u64,
    size: u64,
    data: Data,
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
    fn a_pageable_buffer_has_whole_pages() {
        let page = host::page_size();
        for size in [0, 1, page, page + 1, 100 * page] {
            let memory = Pageable::new(size).unwrap();
            assert!(memory.address().is_multiple_of(page));
            assert_eq!(
                memory.layout.size() as u64,
                size.max(1).next_multiple_of(page)
            );
        }
        assert!(Pageable::new(u64::MAX).is_none());
    }
}
