//! Expectations: what is asked, what comes back and what is wanted.

use std::sync::Arc;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{
    BufferId, Data, EventId, ExecId, GpuId, GraphId, Location, NodeId, PoolId, RawArgument, Region,
    StreamId, ValueCheck,
};

use crate::spec::ErrorCode;
use crate::spec::words::{
    CaptureStatus, ElementType, MemoryFlag, PointerKind, PoolAttribute, Protection, UpdateResult,
};

/// A question that the host asks. It orders nothing. Each variant names the kind of [`Answer`] that
/// it gets.
#[derive(Clone, Debug)]
pub enum Query {
    /// `Compared`. The sizes agree, and are a multiple of the element's. Floats compare by bits
    /// without a tolerance.
    Contents {
        region: Region,
        equals: Expected,
        element: ElementType,
        tolerance: Option<f64>,
    },
    /// `Flag`: `not_ready` is false, not an error.
    StreamIdle(StreamId),
    /// `Flag`, likewise.
    EventDone(EventId),
    /// `Number`.
    StreamPriority(StreamId),
    /// `Flag`.
    StreamBlocking(StreamId),
    /// `PointerKind`.
    PointerKind(Region),
    /// `Flags`: those of `portable`, `mapped` and `write_combined` that CUDA reports for pinned
    /// memory.
    HostFlags(Region),
    /// `Protection`: what the step's GPU may do with virtual memory.
    Access(Region),
    /// `Number`: the pitch that CUDA chose for a pitched buffer.
    Pitch(Region),
    /// `Addresses`, of each region's first byte. No CUDA call.
    Addresses(Vec<Region>),
    /// `Number`, in nanoseconds; negative if `end` came first.
    Elapsed { start: EventId, end: EventId },
    /// `Flag` for `ReadMostly`, else `Location`.
    Range {
        region: Region,
        attribute: RangeAttribute,
    },
    /// `Number`; booleans are 0 and 1.
    Pool {
        pool: PoolRef,
        attribute: PoolAttribute,
    },
    /// `Number`: bytes since the instance began.
    AddressSpaceGrowth,
    /// `Capture`.
    Capture(StreamId),
    /// `Number`.
    GraphNodes(GraphId),
    /// `Number`.
    GraphEdges(GraphId),
    /// `Number`: nodes that follow no other.
    GraphRoots(GraphId),
    /// `Text`: the verbose debug print.
    GraphDot(GraphId),
    /// `Flag`.
    NodeEnabled { exec: ExecId, node: NodeId },
    /// `UpdateResult`, of the executable's last whole update. There has been one. No CUDA call.
    UpdateResult(ExecId),
    /// `Protection`: what the step's GPU may do with the memory of a pool.
    PoolAccess(PoolId),
    /// `Error`; the call itself succeeds.
    LastError { clear: bool },
    /// `Done` if the test holds, and else `Text` that says what was expected and what was found.
    Saved(Box<ValueCheck<RawArgument>>),
}

/// What a buffer is compared with.
#[derive(Clone, Debug)]
pub enum Expected {
    Data(Data),
    Buffer(Region),
}

/// A property of a range of managed memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeAttribute {
    LastPrefetch,
    PreferredLocation,
    ReadMostly,
    /// One of the accessors that CUDA lists: this GPU if it is there, else the host, else the first
    /// of the instance's other GPUs, else none.
    AccessedBy(GpuId),
}

/// A memory pool, or the allocator of graphs' memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoolRef {
    Pool(PoolId),
    GraphMemory,
}

/// What a device replies to a step that succeeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// The op was not a query.
    Done,
    Compared(Option<Difference>),
    Flag(bool),
    Number(i128),
    /// `Numa` only where CUDA reports a NUMA node as the location's type.
    Location(Option<Location>),
    PointerKind(PointerKind),
    Flags(Vec<MemoryFlag>),
    Protection(Protection),
    Capture(CaptureStatus),
    UpdateResult(UpdateResult),
    Addresses(Vec<u64>),
    Text(String),
    Error(ErrorCode),
}

/// How two buffers differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// The first few wrong elements, in order. There is at least one.
    pub first: Vec<WrongElement>,
    /// In the whole region.
    pub wrong_elements: u64,
    /// The buffer whose poison those first elements are, if they are any buffer's.
    pub poison_of: Option<BufferId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongElement {
    /// From the start of the region.
    pub offset: u64,
    /// The element's bits.
    pub actual: u64,
    pub expected: u64,
}

/// The answers that satisfy an expectation.
#[derive(Clone, Debug)]
pub enum Want {
    /// Contents want `Compared(None)`.
    Exactly(Answer),
    /// Inclusive. An open end is `i128::MIN` or `i128::MAX`.
    Between {
        least: i128,
        most: i128,
        unit: Unit,
    },
    /// At least these flags.
    HasFlags(Vec<MemoryFlag>),
    Matches(Arc<Regex>),
    AlignedTo(u64),
    /// No two of the regions, which have these sizes, touch the same page.
    DistinctPages {
        sizes: Vec<u64>,
        page_size: u64,
    },
}

/// How a number is shown in a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Count,
    Bytes,
    Nanoseconds,
}

impl Want {
    pub fn is_met_by(&self, answer: &Answer) -> bool {
        match (self, answer) {
            (Self::Exactly(Answer::Error(wanted)), Answer::Error(error)) => wanted.covers(*error),
            (Self::Exactly(wanted), _) => wanted == answer,
            (Self::Between { least, most, .. }, Answer::Number(number)) => {
                (least..=most).contains(&number)
            }
            (Self::HasFlags(wanted), Answer::Flags(flags)) => {
                wanted.iter().all(|flag| flags.contains(flag))
            }
            (Self::Matches(pattern), Answer::Text(text)) => pattern.is_match(text),
            (Self::AlignedTo(alignment), Answer::Addresses(all)) => {
                all.iter().all(|at| at.is_multiple_of(*alignment))
            }
            (Self::DistinctPages { sizes, page_size }, Answer::Addresses(addresses)) => {
                let first_and_last = |(at, size): (&u64, &u64)| {
                    (at / page_size, (at + size.max(&1) - 1) / page_size)
                };
                let mut pages: Vec<_> = addresses.iter().zip(sizes).map(first_and_last).collect();
                pages.sort_unstable();
                pages.windows(2).all(|pair| pair[0].1 < pair[1].0)
            }
            _ => false,
        }
    }
}
