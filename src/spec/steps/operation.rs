//! Every operation, with its key and its help. Its fields are in its topic's file.

use super::{
    RepeatStep, call, copy, expect, graph, launch, managed, memory, pool, sharing, stream,
};
use crate::spec::record::keyed;
use crate::spec::scalars::{Choice, Word};
use crate::spec::words::CaptureMode;

keyed! {
    Operation {
        /// Allocates a buffer. With `stream`, or as a graph's node, it is stream-ordered and takes
        /// no `kind` or `fill`.
        "alloc" => Alloc(Box<memory::AllocStep>),
        /// Names a part of a linear buffer, usable wherever a buffer is. Makes no call. A part of a
        /// 1D array is usable only in `copy`.
        "view" => View(memory::ViewStep),
        /// Frees a buffer, with the call that suits its kind.
        "free" => Free(memory::FreeStep),
        /// Page-locks a pageable buffer or view, which then counts as pinned.
        "register" => Register(memory::RegisterStep),
        /// Undoes `register`.
        "unregister" => Unregister(Word),
        /// The host writes host-visible memory.
        "write" => Write(memory::WriteStep),
        /// Reserves a range of virtual addresses: a buffer with no memory behind it until `map`.
        /// `free` gives it back.
        "reserve" => Reserve(memory::ReserveStep),
        /// Creates physical device memory, for `map`. `destroy` releases it.
        "create" => Create(memory::CreateStep),
        /// Maps physical memory at a reserved range. The GPU may touch it only after `access`.
        "map" => Map(memory::MapStep),
        /// Sets what the GPU may do with a mapped range.
        "access" => Access(memory::AccessStep),
        /// Undoes `map`.
        "unmap" => Unmap(Word),
        /// Copies between linear buffers and 1D arrays.
        "copy" => Copy(Box<copy::CopyStep>),
        /// Copies a rectangle.
        "copy_2d" => Copy2d(Box<copy::CopyBoxStep>),
        /// Copies a box.
        "copy_3d" => Copy3d(Box<copy::CopyBoxStep>),
        /// Queues several copies in one call. Sources are read in stream order. Needs CUDA 12.8.
        "copy_batch" => CopyBatch(copy::CopyBatchStep),
        /// Sets memory to a value.
        "memset" => Memset(Box<copy::MemsetStep>),
        /// Creates a stream.
        "stream" => Stream(stream::StreamStep),
        /// Creates an event.
        "event" => Event(Box<stream::EventStep>),
        /// Records an event in a stream.
        "record" => Record(stream::RecordOrWaitStep),
        /// Makes a stream wait for what an event holds now.
        "wait" => Wait(stream::RecordOrWaitStep),
        /// The host waits for a stream, an event or the `device`.
        "sync" => Sync(Word),
        /// The host queries a stream or an event until it is done, which orders as `sync` does.
        "poll" => Poll(Word),
        /// Destroys a stream, event, pool, graph, executable graph, physical memory or context.
        "destroy" => Destroy(Word),
        /// Queues a kernel that takes at least this long.
        "delay" => Delay(stream::DelayStep),
        /// Nothing queued on this stream from here on runs until `release`. A hold gives up by
        /// itself after a few seconds, and the instance is then `inconclusive`.
        "hold" => Hold(Word),
        /// Ends the stream's oldest hold. All that the host did before the release comes before the
        /// held work.
        "release" => Release(Word),
        /// The stream writes a word, after its earlier work.
        "write_value" => WriteValue(stream::WriteValueStep),
        /// The stream waits until a word in memory meets a condition.
        "wait_value" => WaitValue(Box<stream::WaitValueStep>),
        /// Launches a kernel or an executable graph.
        "launch" => Launch(Box<launch::LaunchStep>),
        /// Queues a host function that writes host-visible memory.
        "callback" => Callback(launch::CallbackStep),
        /// Moves the pages of managed memory.
        "prefetch" => Prefetch(managed::PrefetchStep),
        /// Several prefetches in one call. Needs CUDA 13.
        "prefetch_batch" => PrefetchBatch(managed::PrefetchBatchStep),
        /// Gives up the contents of managed memory. Needs CUDA 13.
        "discard" => Discard(managed::DiscardStep),
        /// Several discards in one call. Needs CUDA 13.
        "discard_batch" => DiscardBatch(managed::DiscardBatchStep),
        /// Sets or unsets advice on the pages of managed memory.
        "advise" => Advise(Box<managed::AdviseStep>),
        /// Says which streams may use managed memory.
        "attach" => Attach(managed::AttachStep),
        /// Creates a memory pool. `default_pool` is built in.
        "pool" => Pool(pool::PoolStep),
        /// Sets attributes of a pool, or resets the high-water marks of `graph_memory`.
        "configure" => Configure(Box<pool::ConfigureStep>),
        /// Gives a pool's unused memory back, or that of `graph_memory`.
        "trim" => Trim(pool::TrimStep),
        /// Builds a graph.
        "graph" => Graph(graph::GraphStep),
        /// Copies a graph. The copy's nodes keep their ids.
        "clone" => Clone(graph::CloneStep),
        /// Changes a graph's definition, built or captured. It unlinks, removes, adds and links, in
        /// that order. Executables and copies that were made from the graph do not change.
        "edit" => Edit(Box<graph::EditStep>),
        /// Starts to capture a stream's work into a graph.
        "begin_capture" => BeginCapture(graph::BeginCaptureStep),
        /// Ends a capture. Steps in it that have an `id` name their nodes.
        "end_capture" => EndCapture(graph::EndCaptureStep),
        /// Gives a condition to the graph that a stream is capturing, for a captured `if`, `while`
        /// or `switch`. Needs CUDA 12.3.
        "condition" => Condition(graph::ConditionStep),
        /// Sets the calling thread's own capture mode.
        "capture_mode" => CaptureMode(Choice<CaptureMode>),
        /// Makes an executable graph.
        "instantiate" => Instantiate(graph::InstantiateStep),
        /// Uploads an executable graph without running it.
        "upload" => Upload(graph::UploadStep),
        /// Changes a node or a whole executable graph, for later launches: `{exec, node, to}`,
        /// `{graph, node, to}`, `{exec, node, enabled}` or `{exec, graph}`.
        "update" => Update(Box<graph::UpdateStep>),
        /// A graph node that does nothing.
        "empty" => Empty(graph::EmptyStep),
        /// A graph node that runs another graph.
        "child" => Child(graph::ChildStep),
        /// A graph node that runs one of two bodies. Needs CUDA 12.3, or 12.8 with `else`.
        "if" => If(graph::IfStep),
        /// A graph node that runs its body for as long as the condition is not 0. Needs CUDA 12.3.
        "while" => While(graph::WhileStep),
        /// A graph node that runs the branch that the condition numbers, or none. Needs CUDA 12.8.
        "switch" => Switch(graph::SwitchStep),
        /// Creates a context on the step's GPU, for `within`. `destroy` ends it, with its streams,
        /// events and memory.
        "context" => Context(sharing::ContextStep),
        /// Lets the step's GPU or context reach the memory of another.
        "peer_access" => PeerAccess(sharing::PeerAccessStep),
        /// Gives a handle by which another process can import something.
        "export" => Export(sharing::ExportStep),
        /// Opens an export, which is then used like the original. `free` or `destroy` closes it.
        "import" => Import(sharing::ImportStep),
        /// Calls any function of the driver or the runtime API. The model checks its ordering
        /// and its bounds, but not its result.
        "call" => Call(Box<call::CallStep>),
        /// Repeats steps or graph nodes.
        "repeat" => Repeat(RepeatStep),
        /// Checks something from the host. It orders nothing, and synchronises no work.
        "expect" => Expect(Box<expect::Expect>),
    }
}
