//! Brings memory that another core has written into this core's cache, without waiting for it.

const LINE_BYTES: usize = 64;

/// The addresses of some cache lines, in the order in which they will be needed. They are only
/// hints, so the memory may be gone by then.
#[derive(Default)]
pub struct CacheLines {
    lines: Vec<usize>,
    fetched: usize,
}

impl CacheLines {
    /// Lists the memory of `value` itself, but not what it points to.
    pub fn add<T: ?Sized>(&mut self, value: &T) {
        let start = std::ptr::from_ref(value).addr();
        let size = size_of_val(value);
        if size > 0 {
            let lines = start / LINE_BYTES..(start + size).div_ceil(LINE_BYTES);
            self.lines.extend(lines.map(|line| line * LINE_BYTES));
        }
    }

    /// Starts to fetch the next `count` lines.
    pub fn fetch(&mut self, count: usize) {
        let end = self.lines.len().min(self.fetched + count);
        self.lines[self.fetched..end]
            .iter()
            .copied()
            .for_each(fetch);
        self.fetched = end;
    }
}

#[cfg(target_arch = "x86_64")]
fn fetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: a prefetch changes nothing and never faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address as *const i8) }
}

/// Rust has no stable prefetch for other processors, where the reads then wait as usual.
#[cfg(not(target_arch = "x86_64"))]
fn fetch(_address: usize) {}
