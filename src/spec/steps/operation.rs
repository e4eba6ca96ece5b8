//! Every operation, with its key and its help. Its fields are in its topic's file.

use super::{Repeat, copy, expect, graph, launch, managed, memory, pool, stream};
use crate::spec::record::keyed;
use crate::spec::scalars::{Choice, Word};
use crate::spec::words::CaptureMode;

keyed! {
    Operation {
        /// Allocates a buffer. With `stream`, or as a graph's node, it is stream-ordered and takes no `kind` or `fill`.
        "alloc" => Alloc(Box<memory::Alloc>),
        /// Names a part of a linear buffer, usable wherever a buffer is. Makes no call.
        "view" => View(memory::View),
        /// Frees a buffer, with the call that suits its kind.
        "free" => Free(memory::Free),
        /// Page-locks a pageable buffer or view, which then counts as pinned.
        "register" => Register(memory::Register),
        /// Undoes `register`.
        "unregister" => Unregister(Word),
        /// The host writes host-visible memory.
        "write" => Write(memory::Write),
        /// Reserves a range of virtual addresses: a buffer with no memory behind it until `map`. `free` gives it back.
        "reserve" => Reserve(memory::Reserve),
        /// Creates physical device memory, for `map`. `destroy` releases it.
        "create" => Create(memory::Create),
        /// Maps physical memory at a reserved range. The GPU may touch it only after `access`.
        "map" => Map(memory::Map),
        /// Sets what the GPU may do with a mapped range.
        "access" => Access(memory::Access),
        /// Undoes `map`.
        "unmap" => Unmap(Word),
        /// Copies between linear buffers.
        "copy" => Copy(Box<copy::Copy>),
        /// Copies a rectangle.
        "copy_2d" => Copy2d(Box<copy::CopyBox>),
        /// Copies a box.
        "copy_3d" => Copy3d(Box<copy::CopyBox>),
        /// Queues several copies in one call. Sources are read in stream order. Needs CUDA 12.8.
        "copy_batch" => CopyBatch(copy::CopyBatch),
        /// Sets memory to a value.
        "memset" => Memset(Box<copy::Memset>),
        /// Creates a stream.
        "stream" => Stream(stream::Stream),
        /// Creates an event.
        "event" => Event(Box<stream::Event>),
        /// Records an event in a stream.
        "record" => Record(stream::EventUse),
        /// Makes a stream wait for what an event holds now.
        "wait" => Wait(stream::EventUse),
        /// The host waits for a stream, an event or the `device`.
        "sync" => Sync(Word),
        /// The host queries a stream or an event until it is done, which orders as `sync` does.
        "poll" => Poll(Word),
        /// Destroys a stream, event, pool, graph, executable graph or physical memory.
        "destroy" => Destroy(Word),
        /// Queues a kernel that takes at least this long.
        "delay" => Delay(stream::Delay),
        /// Nothing queued on this stream from here on runs until `release`. A hold gives up by itself after a few
        /// seconds, and the instance is then `inconclusive`.
        "hold" => Hold(Word),
        /// Ends the stream's oldest hold. All that the host did before the release comes before the held work.
        "release" => Release(Word),
        /// The stream writes a word, after its earlier work.
        "write_value" => WriteValue(stream::WriteValue),
        /// The stream waits until a word in memory meets a condition.
        "wait_value" => WaitValue(Box<stream::WaitValue>),
        /// Launches a kernel or an executable graph.
        "launch" => Launch(Box<launch::Launch>),
        /// Queues a host function that writes host-visible memory.
        "callback" => Callback(launch::Callback),
        /// Moves the pages of managed memory.
        "prefetch" => Prefetch(managed::Prefetch),
        /// Several prefetches in one call. Needs CUDA 13.
        "prefetch_batch" => PrefetchBatch(managed::PrefetchBatch),
        /// Gives up the contents of managed memory. Needs CUDA 13.
        "discard" => Discard(managed::Discard),
        /// Several discards in one call. Needs CUDA 13.
        "discard_batch" => DiscardBatch(managed::DiscardBatch),
        /// Sets or unsets advice on the pages of managed memory.
        "advise" => Advise(Box<managed::Advise>),
        /// Says which streams may use managed memory.
        "attach" => Attach(managed::Attach),
        /// Creates a memory pool. `default_pool` is built in.
        "pool" => Pool(pool::Pool),
        /// Sets attributes of a pool, or resets the high-water marks of `graph_memory`.
        "configure" => Configure(Box<pool::Configure>),
        /// Gives a pool's unused memory back, or that of `graph_memory`.
        "trim" => Trim(pool::Trim),
        /// Builds a graph.
        "graph" => Graph(graph::Graph),
        /// Copies a graph. The copy's nodes keep their ids.
        "clone" => Clone(graph::Clone),
        /// Starts to capture a stream's work into a graph.
        "begin_capture" => BeginCapture(graph::BeginCapture),
        /// Ends a capture. Steps in it that have an `id` name their nodes.
        "end_capture" => EndCapture(graph::EndCapture),
        /// Sets the calling thread's own capture mode.
        "capture_mode" => CaptureMode(Choice<CaptureMode>),
        /// Makes an executable graph.
        "instantiate" => Instantiate(graph::Instantiate),
        /// Uploads an executable graph without running it.
        "upload" => Upload(graph::Upload),
        /// Changes a node or a whole executable graph, for later launches: `{exec, node, to}`, `{graph, node, to}`,
        /// `{exec, node, enabled}` or `{exec, graph}`.
        "update" => Update(Box<graph::Update>),
        /// A graph node that does nothing.
        "empty" => Empty(graph::Empty),
        /// A graph node that runs another graph.
        "child" => Child(graph::Child),
        /// A graph node that runs one of two bodies. Needs CUDA 12.3, or 12.8 with `else`.
        "if" => If(graph::If),
        /// A graph node that runs its body for as long as the condition is not 0. Needs CUDA 12.3.
        "while" => While(graph::While),
        /// A graph node that runs the branch that the condition numbers, or none. Needs CUDA 12.8.
        "switch" => Switch(graph::Switch),
        /// Repeats steps or graph nodes.
        "repeat" => Repeat(Repeat),
        /// Checks something from the host. It orders nothing, and synchronises no work.
        "expect" => Expect(Box<expect::Expect>),
    }
}
