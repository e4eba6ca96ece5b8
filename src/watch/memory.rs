//! The allocation that each address lies in.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::site::Call;
use super::task::Region;
use crate::order::{RangeMap, Residence};

/// One allocation.
pub struct Block {
    /// Its name for the detector. An address that is handed out again gets a new one.
    pub id: u64,
    pub bytes: Range<u64>,
    pub kind: BlockKind,
    pub made_by: Rc<Call>,
    /// One of NVIDIA's libraries made it for itself, and orders its use in ways of its own.
    pub is_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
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

impl BlockKind {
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
    by_address: RangeMap<Rc<Block>>,
    arrays: HashMap<u64, Rc<Block>>,
    by_id: HashMap<u64, Rc<Block>>,
    mapped: RangeMap<()>,
    /// From the lowest address that was ever allocated to the highest.
    extent: Option<Range<u64>>,
    count: u64,
}

impl Memory {
    /// For an array, `bytes` starts at its handle. Returns the blocks that the new one shows to be
    /// gone, as after a reset of the device.
    pub fn add(
        &mut self,
        bytes: Range<u64>,
        kind: BlockKind,
        made_by: Rc<Call>,
        is_private: bool,
    ) -> Vec<Rc<Block>> {
        let gone = match kind {
            BlockKind::Array => Vec::from_iter(self.arrays.get(&bytes.start).cloned()),
            _ => Vec::from_iter(self.by_address.within(bytes.clone()).map(|it| it.1.clone())),
        };
        gone.iter().for_each(|block| self.remove(block));
        self.count += 1;
        let block = Rc::new(Block {
            id: self.count,
            bytes: bytes.clone(),
            kind,
            made_by,
            is_private,
        });
        self.by_id.insert(block.id, block.clone());
        if kind == BlockKind::Array {
            self.arrays.insert(bytes.start, block);
        } else {
            let old = self.extent.take().unwrap_or(bytes.clone());
            self.extent = Some(old.start.min(bytes.start)..old.end.max(bytes.end));
            self.by_address.set(bytes, block);
        }
        gone
    }

    pub fn remove(&mut self, block: &Block) {
        self.by_id.remove(&block.id);
        match block.kind {
            BlockKind::Array => drop(self.arrays.remove(&block.bytes.start)),
            _ => self.by_address.remove(block.bytes.clone()),
        }
    }

    pub fn set_mapped(&mut self, bytes: Range<u64>, is_mapped: bool) {
        match is_mapped {
            true => self.mapped.set(bytes, ()),
            false => self.mapped.remove(bytes),
        }
    }

    /// Most words of a kernel's arguments are no addresses, which the extent shows at once.
    pub fn at(&self, address: u64) -> Option<&Rc<Block>> {
        self.extent.as_ref().filter(|it| it.contains(&address))?;
        Some(self.by_address.get(address)?.1)
    }

    /// The block that a free of this address or handle ends.
    pub fn starting_at(&self, start: u64) -> Option<Rc<Block>> {
        let linear = self.at(start).filter(|block| block.bytes.start == start);
        linear.or(self.arrays.get(&start)).cloned()
    }

    pub fn holding(&self, region: Region) -> Option<&Rc<Block>> {
        match region.array {
            Some(handle) => self.arrays.get(&handle),
            None => self.at(region.rows.hull().start),
        }
    }

    pub fn with_id(&self, id: u64) -> Option<&Rc<Block>> {
        self.by_id.get(&id)
    }

    /// How many bytes from `address` on have memory that a copy can read.
    pub fn readable(&self, block: &Block, address: u64) -> u64 {
        let end = match block.kind {
            BlockKind::Virtual => self.mapped.get(address).map_or(address, |it| it.0.end),
            BlockKind::Pinned | BlockKind::ReadOnly | BlockKind::Array => address,
            BlockKind::Device | BlockKind::Ordered | BlockKind::Managed => block.bytes.end,
        };
        end - address
    }

    /// The blocks that end with a context. A pool's outlive it.
    pub fn made_in(&self, context: u32) -> Vec<Rc<Block>> {
        let is_its = |block: &&Rc<Block>| {
            block.made_by.context == context && block.kind != BlockKind::Ordered
        };
        self.by_id.values().filter(is_its).cloned().collect()
    }
}
