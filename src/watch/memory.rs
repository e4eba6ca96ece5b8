//! The allocation that each address lies in.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::site::Call;
use super::task::Region;
use crate::order::{RangeMap, Residence};

/// One allocation.
pub struct Buffer {
    /// Its name for the detector. An address that is handed out again gets a new one.
    pub id: u64,
    pub bytes: Range<u64>,
    pub kind: BufferKind,
    pub made_by: Rc<Call>,
    /// One of NVIDIA's libraries made it for itself, and orders its use in ways of its own.
    pub is_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Device,
    /// From a pool. Its allocation and its free are work on a stream.
    Ordered,
    /// A reservation of addresses, of which only the mapped ones have memory.
    Virtual,
    Array,
    Managed,
    Pinned,
    /// Registered for reading only, so its protection is not cuspec's to change.
    ReadOnly,
}

impl BufferKind {
    pub fn residence(self) -> Residence {
        match self {
            Self::Device | Self::Ordered | Self::Virtual | Self::Array => Residence::Device,
            Self::Managed => Residence::Managed,
            Self::Pinned | Self::ReadOnly => Residence::Pinned,
        }
    }
}

#[derive(Default)]
pub struct Memory {
    by_address: RangeMap<Rc<Buffer>>,
    arrays: HashMap<u64, Rc<Buffer>>,
    by_id: HashMap<u64, Rc<Buffer>>,
    mapped: RangeMap<()>,
    /// From the lowest address that was ever allocated to the highest.
    extent: Option<Range<u64>>,
    count: u64,
}

impl Memory {
    /// For an array, `bytes` starts at its handle. Returns the buffers that the new one shows to be
    /// gone, as after a reset of the device.
    pub fn add(
        &mut self,
        bytes: Range<u64>,
        kind: BufferKind,
        made_by: Rc<Call>,
        is_private: bool,
    ) -> Vec<Rc<Buffer>> {
        let gone = match kind {
            BufferKind::Array => Vec::from_iter(self.arrays.get(&bytes.start).cloned()),
            _ => Vec::from_iter(self.by_address.within(bytes.clone()).map(|it| it.1.clone())),
        };
        gone.iter().for_each(|buffer| self.remove(buffer));
        self.count += 1;
        let buffer = Rc::new(Buffer {
            id: self.count,
            bytes: bytes.clone(),
            kind,
            made_by,
            is_private,
        });
        self.by_id.insert(buffer.id, buffer.clone());
        if kind == BufferKind::Array {
            self.arrays.insert(bytes.start, buffer);
        } else {
            let old = self.extent.take().unwrap_or(bytes.clone());
            self.extent = Some(old.start.min(bytes.start)..old.end.max(bytes.end));
            self.by_address.set(bytes, buffer);
        }
        gone
    }

    pub fn remove(&mut self, buffer: &Buffer) {
        self.by_id.remove(&buffer.id);
        match buffer.kind {
            BufferKind::Array => drop(self.arrays.remove(&buffer.bytes.start)),
            _ => self.by_address.remove(buffer.bytes.clone()),
        }
    }

    pub fn set_mapped(&mut self, bytes: Range<u64>, is_mapped: bool) {
        match is_mapped {
            true => self.mapped.set(bytes, ()),
            false => self.mapped.remove(bytes),
        }
    }

    /// Most words of a kernel's arguments are no addresses, which the extent shows at once.
    pub fn at(&self, address: u64) -> Option<&Rc<Buffer>> {
        self.extent.as_ref().filter(|it| it.contains(&address))?;
        Some(self.by_address.get(address)?.1)
    }

    /// The buffer that a free of this address or handle ends.
    pub fn starting_at(&self, start: u64) -> Option<Rc<Buffer>> {
        let linear = self.at(start).filter(|buffer| buffer.bytes.start == start);
        linear.or(self.arrays.get(&start)).cloned()
    }

    pub fn holding(&self, region: Region) -> Option<&Rc<Buffer>> {
        match region.array {
            Some(handle) => self.arrays.get(&handle),
            None => self.at(region.rows.hull().start),
        }
    }

    pub fn with_id(&self, id: u64) -> Option<&Rc<Buffer>> {
        self.by_id.get(&id)
    }

    /// How many bytes from `address` on have memory that a copy can read.
    pub fn readable(&self, buffer: &Buffer, address: u64) -> u64 {
        let end = match buffer.kind {
            BufferKind::Virtual => self.mapped.get(address).map_or(address, |it| it.0.end),
            BufferKind::Pinned | BufferKind::ReadOnly | BufferKind::Array => address,
            BufferKind::Device | BufferKind::Ordered | BufferKind::Managed => buffer.bytes.end,
        };
        end - address
    }

    /// The buffers that end with a context. A pool's outlive it.
    pub fn made_in(&self, context: u32) -> Vec<Rc<Buffer>> {
        let is_its = |buffer: &&Rc<Buffer>| {
            buffer.made_by.context == context && buffer.kind != BufferKind::Ordered
        };
        self.by_id.values().filter(is_its).cloned().collect()
    }
}
