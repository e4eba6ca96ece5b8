//! What each buffer, and each piece of physical memory, holds.

use std::ops::Range;

use crate::model::bytes::{Area, Bytes, Unknown};
use crate::model::memory::Mappings;
use crate::order::RangeMap;
use crate::plan::Instance;

/// The bytes of one allocation.
#[derive(Clone, Default)]
struct Store {
    /// For each written range: all the bytes of the write that it is a part of, and the offset at
    /// which those would start. So writing a row slices no tree, however fragmented the store is.
    written: RangeMap<(Bytes, u64)>,
    /// The last box that was loaded or stored. While the same box is used again and again, its rows
    /// are not visited.
    cached_box: Option<(Area, Bytes)>,
    /// `written` lacks the bytes of the cached box.
    is_behind: bool,
}

/// Joins parts that each come with their position. The gaps were never written.
fn join(parts: impl IntoIterator<Item = (u64, Bytes)>, size: u64) -> Bytes {
    let gap = |from, to| (from < to).then(|| Bytes::unknown(Unknown::Unwritten, to - from));
    let (mut all, mut at) = (vec![], 0);
    for (position, part) in parts {
        all.extend(gap(at, position));
        at = position.saturating_add(part.size());
        all.push(part);
    }
    all.extend(gap(at, size));
    Bytes::concat(&all)
}

impl Store {
    /// A range in several pieces is kept as one afterwards, so that no later load joins them again.
    fn load(&mut self, range: Range<u64>) -> Bytes {
        let (written, first, mut count) = (self.written.within(range.clone()), range.start, 0);
        let parts = written.map(|(part, (bytes, start))| {
            count += 1;
            let within = part.start.wrapping_sub(*start)..part.end.wrapping_sub(*start);
            (part.start - first, bytes.slice(within))
        });
        let bytes = join(parts, range.end - first);
        if count > 1 {
            self.written.set(range, (bytes.clone(), first));
        }
        bytes
    }
}

/// Every store, in the numbering of [`Mappings`].
#[derive(Clone)]
pub struct Stores(Vec<Store>);

impl Stores {
    pub fn new(instance: &Instance) -> Self {
        let count = instance.buffers.len() + instance.names.physicals.len();
        Self(vec![Store::default(); count])
    }

    /// The area's rows, one after another.
    pub fn load(&mut self, mappings: &Mappings, area: Area) -> Bytes {
        let cached = self.take_cached(mappings, area);
        let bytes = cached.unwrap_or_else(|| self.load_rows(mappings, area));
        if let Some(store) = cache_for(mappings, area) {
            self.0[store].cached_box = Some((area, bytes.clone()));
        }
        bytes
    }

    pub fn store(&mut self, mappings: &Mappings, area: Area, bytes: Bytes) {
        self.take_cached(mappings, area);
        match cache_for(mappings, area).map(|store| &mut self.0[store]) {
            Some(store) => (store.cached_box, store.is_behind) = (Some((area, bytes)), true),
            None => self.store_rows(mappings, area, bytes),
        }
    }

    /// Empties the cache of the area's buffer. Returns its bytes if it holds this area, which the
    /// caller then caches again.
    fn take_cached(&mut self, mappings: &Mappings, area: Area) -> Option<Bytes> {
        let store = &mut self.0[mappings.store_of(area.buffer)?];
        let (cached, bytes) = store.cached_box.take()?;
        if cached == area {
            return Some(bytes);
        }
        if std::mem::take(&mut store.is_behind) {
            self.store_rows(mappings, cached, bytes);
        }
        None
    }

    fn load_rows(&mut self, mappings: &Mappings, area: Area) -> Bytes {
        if area.rows.are_too_many() {
            return Bytes::unknown(Unknown::TooIntricate, area.size());
        }
        let mut parts = vec![];
        mappings.segments(area, |(store, range, position)| {
            parts.push((position, self.0[store].load(range)))
        });
        join(parts, area.size())
    }

    fn store_rows(&mut self, mappings: &Mappings, area: Area, mut bytes: Bytes) {
        if area.rows.are_too_many() {
            bytes = Bytes::unknown(Unknown::TooIntricate, area.hull().size);
        }
        mappings.segments(area, |(store, range, position)| {
            let start = range.start.wrapping_sub(position);
            self.0[store].written.set(range, (bytes.clone(), start));
        });
    }
}

/// The store that may cache the area. Mapped rows may be reached through other addresses too, so
/// they are never cached.
fn cache_for(mappings: &Mappings, area: Area) -> Option<usize> {
    let store = mappings.store_of(area.buffer);
    store.filter(|_| area.rows.is_strided())
}
