//! What each CUDA function reads, writes, allocates, frees, queues and waits for.
//!
//! [`effects`] is the inverse of `calls/`, and knows nothing of specs. It reads arguments through
//! [`Value`], so they may be a `call` step's names or a running program's words. Addresses and
//! handles pass through it unread.
//!
//! `table` has a row for each function. `commands` and `copies` read the work that streams and
//! graph nodes share. `fields` finds a parameter or a field by any name that the two APIs give it.

mod commands;
mod copies;
mod fields;
mod table;
#[cfg(test)]
mod tests;

pub use table::{effects, gives_ownership, has_any, is_query, may_leave_something};

use crate::spec::words::{CaptureMode, PoolKind, WaitUntil};

/// An argument, or a part of one.
pub trait Value: Clone {
    /// An integer, or 0 for a null pointer or handle. `None` if only a run could tell.
    fn number(&self) -> Option<u64>;

    /// A field of this struct, or of the one that it points to. `None` if the type has no such
    /// field. The fields behind a null pointer are 0.
    fn field(&self, name: &str) -> Option<Self>;

    /// An element of the array that it points to. `None` if that cannot be read.
    fn element(&self, index: u64) -> Option<Self>;

    /// The bytes in one element of the CUDA array that it is a handle of.
    fn element_size(&self) -> Option<u64>;

    /// Its value as the pitch of the memory at `base`. 0 leaves the pitch to that memory's shape.
    fn pitch_of(&self, _base: &Self) -> Option<u64> {
        self.number()
    }

    fn is_null(&self) -> bool {
        self.number() == Some(0)
    }
}

/// The error is a value on which the effects depend, and which [`Value`] could not give.
pub type Known<T, V> = Result<T, V>;

/// An address, and how many bytes lie there. A reader that can do without the size need not know
/// it.
#[derive(Clone, Debug)]
pub struct ByteRange<V>(pub V, pub Known<u64, V>);

/// One thing that a call does, if it succeeds. `into`, or the first part of an effect that makes
/// something, is where CUDA writes the result.
#[derive(Clone, Debug)]
pub enum Effect<V> {
    /// Work for a stream. With none, it is a synchronous copy or memset on the default stream.
    Queue(Option<V>, Vec<Command<V>>),
    Synchronize(Awaited<V>),
    /// Succeeds only if there is nothing to wait for.
    Query(Awaited<V>),
    Allocate(V, NewMemory<V>),
    Free(V),
    /// Pins host memory, and if the flag is set, for the GPU only to read.
    Register(ByteRange<V>, bool),
    Unregister(V),
    /// Maps physical memory, from an offset in it.
    Map(ByteRange<V>, V, V),
    Unmap(ByteRange<V>),
    /// The number is a `CUmemAccess_flags`.
    SetAccess(ByteRange<V>, Processor<V>, u64),
    SetPoolAccess(V, Processor<V>, u64),
    /// The number is a `CUmem_advise`.
    Advise(ByteRange<V>, u64, Processor<V>),
    /// CUDA gives back what it was given.
    Alias {
        into: V,
        of: V,
    },
    /// CUDA gives back the start of an address's allocation.
    Base {
        into: V,
        of: V,
    },
    Create(V, Object<V>),
    Destroy(V),
    /// Captures a stream, perhaps into a graph and after some of its nodes.
    BeginCapture(V, CaptureMode, Option<(V, Vec<V>)>),
    EndCapture {
        stream: V,
        into: V,
    },
    AddNode(AddedNode<V>),
    /// Changes a node in an executable, or with none, in its graph.
    SetNode(Option<V>, V, Vec<Command<V>>),
    /// Turns an executable's node on or off.
    EnableNode(V, V, bool),
    /// Adds an edge to a graph, from one node to another.
    Link(V, [V; 2]),
    Unlink(V, [V; 2]),
    UpdateExec {
        exec: V,
        graph: V,
    },
    /// Changes what later calls do.
    Change(Setting<V>),
}

#[derive(Clone, Debug)]
pub struct AddedNode<V> {
    pub into: V,
    pub graph: V,
    pub after: Vec<V>,
    pub commands: Vec<Command<V>>,
}

/// What a stream or a graph node does.
#[derive(Clone, Debug)]
pub enum Command<V> {
    Copy(Memcpy<V>),
    Memset(Fill<V>),
    Kernel(KernelLaunch<V>),
    /// A read or a write that has no command of its own.
    Read(ByteRange<V>),
    Write(ByteRange<V>),
    HostFunction,
    Record {
        event: V,
        external: bool,
    },
    Wait {
        event: V,
        external: bool,
    },
    /// Where CUDA writes the address, the size, and where the memory comes from.
    Allocate(V, V, Allocator<V>),
    Free(V),
    Prefetch(ByteRange<V>, Processor<V>),
    /// Discards, and then perhaps prefetches.
    Discard(ByteRange<V>, Option<Processor<V>>),
    /// No bytes mean the whole allocation. The number is a `CUmemAttach_flags`.
    Attach(ByteRange<V>, u64),
    WriteValue(ByteRange<V>, V),
    WaitValue(ByteRange<V>, u64, WaitUntil),
    LaunchGraph(V),
    UploadGraph(V),
    Child {
        graph: V,
        moved: bool,
    },
    /// A `while` node.
    Loop,
    /// Work that takes its turn, and touches no memory that its arguments name.
    Other,
}

/// A memset. The bytes of one element are the low ones of `value`.
#[derive(Clone, Debug)]
pub struct Fill<V> {
    pub to: BoxSide<V>,
    /// Bytes, rows and slices.
    pub extent: [u64; 3],
    pub element_size: u64,
    pub value: V,
}

/// A kernel's launch.
#[derive(Clone, Debug)]
pub struct KernelLaunch<V> {
    pub function: V,
    /// Points to a pointer to each argument.
    pub parameters: V,
    /// Points to the bytes of all the arguments, if they come through `extra`.
    pub packed: Option<V>,
}

#[derive(Clone, Debug)]
pub enum Allocator<V> {
    /// The device's current pool.
    Current,
    Pool(V),
    Graph(PoolKind),
}

/// A copy. A linear one has one row, which in an array runs on from one row to the next.
#[derive(Clone, Debug)]
pub struct Memcpy<V> {
    pub from: BoxSide<V>,
    pub to: BoxSide<V>,
    /// Bytes, rows and slices.
    pub extent: [u64; 3],
    pub dimensions: u8,
    pub is_peer: bool,
    /// The parts of a batch are not ordered among themselves.
    pub is_batched: bool,
    /// The source has been read when the call returns.
    pub reads_at_once: bool,
}

/// Where a copy or a memset starts, and how its rows lie.
#[derive(Clone, Debug)]
pub struct BoxSide<V> {
    pub base: V,
    pub space: Space,
    /// Bytes, rows and slices from `base`.
    pub origin: [u64; 3],
    /// Bytes from one row to the next, or 0 if they adjoin or the memory has a shape.
    pub pitch: u64,
    /// Rows from one slice to the next, or 0 likewise.
    pub rows: u64,
}

/// What a [`BoxSide::base`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Address,
    Array,
    /// A module's variable, by the runtime's name for it.
    Symbol,
}

/// Memory that a call gives. Sizes stay values, since a reader may do without them.
#[derive(Clone, Debug)]
pub enum NewMemory<V> {
    Device(V),
    Pinned(V),
    /// With the flag set, it starts attached to the host.
    Managed(V, bool),
    /// Addresses with nothing mapped.
    Reserved(V),
    /// A width in bytes, rows and slices; and where CUDA writes the pitch.
    Pitched([u64; 3], V),
    /// A width in elements, rows and slices; and an element's size, which some formats lack.
    Array([u64; 3], Option<u64>),
    /// A level of a mipmapped array, or a plane of an array.
    PartOf(V),
    /// Device memory whose size CUDA alone knows: a module's variable, or an import.
    Foreign,
}

/// What a new handle stands for.
#[derive(Clone, Debug)]
pub enum Object<V> {
    Stream {
        blocking: bool,
    },
    Event {
        timing: bool,
    },
    /// From a query, it is a pool that the process already has.
    Pool(PoolKind),
    /// Physical memory of this size.
    Physical(V),
    Graph,
    Clone(V),
    /// `upload` is the stream that it is uploaded on.
    Exec {
        graph: V,
        auto_free: bool,
        upload: Option<V>,
    },
    /// A node's twin in a clone.
    Twin(V, V),
}

/// What the host waits for.
#[derive(Clone, Debug)]
pub enum Awaited<V> {
    Stream(V),
    Event(V),
    /// This context, or else the current one.
    Context(Option<V>),
}

#[derive(Clone, Debug)]
pub enum Processor<V> {
    Host,
    /// A device's ordinal.
    Device(V),
}

/// State on which later calls depend.
#[derive(Clone, Debug)]
pub enum Setting<V> {
    /// The thread's current context or device.
    Context,
    /// Whether synchronous copies and memsets have ended when they return: for an allocation, by
    /// the boolean that the value points to; or for the context, by its new flags.
    SyncMemops(Option<V>, V),
    /// The pool from which the device allocates when none is named.
    CurrentPool(V),
    /// Whether there is access to the memory of a context, or of a device's primary one.
    PeerAccess(V, bool),
    /// Work is ordered in a way that no other effect states.
    Ordering,
    /// The next node that is captured on this stream need not follow the earlier ones.
    CutCapture(V),
    /// An attribute of this stream or pool, which lasts as long as that does.
    Of(V),
    /// An attribute of this function or kernel, which lasts as long as its module does.
    OfKernel(V),
    /// A limit, a flag or an attribute of a device, a context or a thread.
    Process,
}
