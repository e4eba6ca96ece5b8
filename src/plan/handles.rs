//! What steps refer to. Each id is an index, given out once per instance: a name that is bound
//! again gets a new one.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub usize);
    )+};
}

ids! {
    BufferId,
    StreamId,
    EventId,
    PoolId,
    /// Physical memory from `create`.
    PhysicalId,
    GraphId,
    ExecId,
    ConditionId,
    /// Unique in the instance, whichever graph, body or capture the node is in.
    NodeId,
    /// One `hold` step.
    HoldId,
    KernelId,
    ThreadId,
    /// A value that a `call` saves, or that the calls of other steps pass on.
    SavedId,
    /// A created context, or the primary one of some GPU in some process.
    ContextId,
    /// One of the run's GPUs, counted from `--device`.
    GpuId,
    ProcessId,
    ExportId,
}

impl BufferId {
    /// The built-in `nullptr`: device memory of size 0 at address 0, never allocated.
    pub const NULL: Self = Self(0);
}

impl StreamId {
    /// Handle 0. Like the next two, it means a stream of the step's context.
    pub const DEFAULT: Self = Self(0);
    pub const LEGACY: Self = Self(1);
    pub const PER_THREAD: Self = Self(2);
}

impl ContextId {
    /// The primary context of the first GPU in the main process.
    pub const MAIN: Self = Self(0);
}

impl GpuId {
    pub const FIRST: Self = Self(0);
}

impl ProcessId {
    pub const MAIN: Self = Self(0);
}

impl PoolId {
    /// The default pool of the step's GPU and process or, for an allocation, of its stream's GPU.
    pub const DEFAULT: Self = Self(0);
}

impl KernelId {
    /// None of the file's kernels, but whatever a `call` does to the buffers that it is given.
    pub const UNKNOWN: Self = Self(usize::MAX);
}

impl ThreadId {
    pub const MAIN: Self = Self(0);
}

/// A range of bytes of a buffer. Pitched buffers and arrays count as their rows packed tightly, and
/// appear only whole, but for a 1D array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    pub buffer: BufferId,
    pub offset: u64,
    pub size: u64,
}

impl Region {
    pub const NULL: Self = Self {
        buffer: BufferId::NULL,
        offset: 0,
        size: 0,
    };

    pub fn end(self) -> u64 {
        self.offset + self.size
    }

    /// The first `size` bytes.
    pub fn first(self, size: u64) -> Self {
        Self { size, ..self }
    }
}

/// The size of a box, or the position of its first byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub bytes: u64,
    pub rows: u64,
    pub slices: u64,
}

impl From<[u64; 3]> for Extent {
    fn from([bytes, rows, slices]: [u64; 3]) -> Self {
        Self {
            bytes,
            rows,
            slices,
        }
    }
}

impl Extent {
    pub fn row(bytes: u64) -> Self {
        [bytes, 1, 1].into()
    }

    /// Combines the two in each dimension.
    pub fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            bytes: combine(self.bytes, other.bytes),
            rows: combine(self.rows, other.rows),
            slices: combine(self.slices, other.slices),
        }
    }

    pub fn volume(self) -> u64 {
        self.bytes
            .saturating_mul(self.rows)
            .saturating_mul(self.slices)
    }
}

/// Where managed memory can be, or who may touch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    Host,
    Device(GpuId),
    Numa(u32),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host"),
            Self::Device(GpuId::FIRST) => f.write_str("device"),
            Self::Device(gpu) => write!(f, "{{gpu: {}}}", gpu.0),
            Self::Numa(node) => write!(f, "{{numa: {node}}}"),
        }
    }
}
