//! The forms of `expect`.

use super::call::CallArgument;
use crate::spec::containers::Several;
use crate::spec::decode::{Decode, Decoder};
use crate::spec::error_field::ErrorName;
use crate::spec::form::Form;
use crate::spec::record::{keyed, records};
use crate::spec::scalars::{Choice, Condition, Limit, NameOrNumber, Number, Size, Time, Word};
use crate::spec::values::{Contents, Range, RegexField, WrittenLocation};
use crate::spec::words::{
    CaptureStatus, ElementType, MemoryFlag, PointerKind, Protection, UpdateResult, keywords,
};
use crate::spec::yaml::YamlNode;
use crate::spec::{Diagnostic, nearest};

keyed! {
    /// Chosen by the key that names what is looked at.
    Expect {
        /// The bytes match. Bytes still in flight are a `race`, and bytes never written are
        /// `unguaranteed`.
        "buffer" => Buffer(ExpectBuffer),
        /// CUDA reports these properties of a stream.
        "stream" => Stream(ExpectStream),
        /// A query of an event says so.
        "event" => Event(ExpectEvent),
        /// CUDA reports these properties of a buffer's address.
        "pointer" => Pointer(ExpectPointer),
        /// No event's timestamp is before that of the one listed before it.
        "order" => Order(ExpectOrder),
        /// The time between two events. A `delay` guarantees a least time, and nothing guarantees a
        /// most.
        "elapsed" => Elapsed(ExpectElapsed),
        /// Managed memory has these attributes. A range reports a location only if all its pages
        /// agree.
        "range" => Range(ExpectManagedRange),
        /// No two of the buffers touch the same page.
        "distinct_pages" => DistinctPages(ExpectDistinctPages),
        /// A pool has these attributes.
        "pool" => Pool(Box<ExpectPool>),
        /// How much the process's address space has grown since the instance began.
        "address_space_growth" => AddressSpaceGrowth(ExpectAddressSpaceGrowth),
        /// A stream's capture status.
        "capture" => Capture(ExpectCapture),
        /// A graph's shape. Nodes in children and bodies do not count.
        "graph" => Graph(ExpectGraph),
        /// Whether a node of an executable graph is enabled, or why its last update failed.
        "exec" => Exec(ExpectExec),
        /// The calling thread's last error, on the runtime API only. Each instance starts with
        /// none.
        "last_error" => LastError(ExpectLastError),
        /// A value that a `call` saved.
        "value" => Value(ExpectValue),
        /// A condition holds for values that `call` steps saved.
        "that" => That(ExpectThat),
    }
}

impl Decode for Expect {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let (entries, keys) = (node.entries(), || Self::KEYS.iter().copied());
        if let Some(subject) = entries.iter().find(|it| Self::KEYS.contains(&&*it.key)) {
            return Self::decode_as(&subject.key, node, decoder);
        }
        let misspelt = entries.iter().find(|it| nearest(&it.key, keys()).is_some());
        let (span, word) = misspelt.map_or((node.span, ""), |entry| (entry.span, &entry.key));
        let problem = Diagnostic::new(span, "this `expect` does not say what to look at");
        decoder.fail(problem.suggest(word, keys()))
    }

    fn form() -> Form {
        Form::Either(Self::variants().into_iter().map(|it| it.form).collect())
    }
}

keywords! {
    StreamActivity { Busy = "busy", Idle = "idle" }

    EventProgress { Pending = "pending", Done = "done" }
}

records! {
    ExpectBuffer {
        /// Of any kind. A pitched buffer or an array counts as its rows, tightly packed.
        buffer: Word,
        /// A bare word is a buffer: write a variable as `{u8: x}` or `"{{ x }}"`.
        equals: Option<Contents>,
        /// How far a float may be off.
        tolerance: Option<Number>,
        /// The type in which to compare two buffers. Default `u8`.
        element: Option<Choice<ElementType>>,
    }

    ExpectStream {
        /// The stream.
        stream: Word,
        /// `idle` is guaranteed only after a sync, and `busy` only behind a hold.
        is: Option<Choice<StreamActivity>>,
        /// Its priority.
        priority: Option<Range<Number>>,
        /// Whether it is ordered with the legacy stream.
        blocking: Option<Condition>,
    }

    ExpectEvent {
        /// The event.
        event: Word,
        /// `done` is guaranteed only after a sync, and `pending` only behind a hold.
        is: Option<Choice<EventProgress>>,
    }

    ExpectPointer {
        /// A buffer or a view.
        pointer: Word,
        /// Registered memory is `pinned`.
        kind: Option<Choice<PointerKind>>,
        /// Pinned memory has at least these flags.
        flags: Several<Choice<MemoryFlag>>,
        /// The address is a multiple of this.
        aligned: Option<Size>,
        /// The pitch that CUDA chose for a pitched buffer.
        pitch: Option<Range<Size>>,
        /// What the GPU may do with virtual memory.
        access: Option<Choice<Protection>>,
    }

    ExpectOrder {
        /// Two events or more.
        order: Vec<Word>,
    }

    ExpectElapsed {
        /// Two events: the start and the end.
        elapsed: Vec<Word>,
        /// The time.
        is: Option<Range<Time>>,
    }

    ExpectManagedRange {
        /// Managed memory.
        range: Word,
        /// Where it was last prefetched to.
        last_prefetch: Option<WrittenLocation>,
        /// Its preferred location.
        preferred_location: Option<WrittenLocation>,
        /// Whether it is advised as read-mostly.
        read_mostly: Option<Condition>,
        /// `device` if the device is advised as accessing it, else `host` if that is, else `none`.
        accessed_by: Option<WrittenLocation>,
    }

    ExpectDistinctPages {
        /// Two buffers or more.
        distinct_pages: Vec<Word>,
    }

    ExpectPool {
        /// A pool, or `graph_memory`, which has only the four counters.
        pool: Word,
        /// Bytes allocated from it.
        used: Option<Range<Limit>>,
        /// The high-water mark of `used`.
        used_high: Option<Range<Limit>>,
        /// Bytes of memory that it holds.
        reserved: Option<Range<Limit>>,
        /// The high-water mark of `reserved`.
        reserved_high: Option<Range<Limit>>,
        /// As in `configure`.
        release_threshold: Option<Range<Limit>>,
        /// As in `configure`.
        reuse_follow_event_dependencies: Option<Condition>,
        /// As in `configure`.
        reuse_allow_opportunistic: Option<Condition>,
        /// As in `configure`.
        reuse_allow_internal_dependencies: Option<Condition>,
        /// As in `configure`.
        access: Option<Choice<Protection>>,
    }

    ExpectAddressSpaceGrowth {
        /// Bytes.
        address_space_growth: Range<Size>,
    }

    ExpectCapture {
        /// The stream.
        capture: Word,
        /// Its status.
        is: Option<Choice<CaptureStatus>>,
    }

    ExpectGraph {
        /// A graph's definition.
        graph: Word,
        /// How many nodes it has.
        nodes: Option<Range<Size>>,
        /// How many edges it has.
        edges: Option<Range<Size>>,
        /// How many of its nodes follow no other.
        roots: Option<Range<Size>>,
        /// Found in its verbose debug print.
        dot: Option<RegexField>,
    }

    ExpectExec {
        /// An executable graph.
        exec: Word,
        /// A node's `id`, for `enabled`.
        node: Option<Word>,
        /// Whether the node runs.
        enabled: Option<Condition>,
        /// What CUDA said of the last `update: {exec, graph}`.
        update: Option<Choice<UpdateResult>>,
    }

    ExpectValue {
        /// The name of a saved value, or of a part of one: `shape.Width`, `nodes.0`.
        value: Word,
        /// A number, a constant, a name, text, another saved value or an expression; or a map of
        /// `not`, `at_least`, `at_most`, `one_of` and `matches`. See
        /// [Saved values](call.md#comparing-them).
        is: CallArgument,
        /// For a counter: how long to wait for that.
        eventually: Option<Time>,
    }

    ExpectThat {
        /// A condition, which may use saved values, buffers' addresses, `BUFFER.pitch` and CUDA's
        /// constants.
        that: NameOrNumber,
        /// For a condition on a counter: how long to wait for it.
        eventually: Option<Time>,
    }

    ExpectLastError {
        /// An error, `any` or `none`.
        last_error: ErrorName,
        /// Whether to take the error, or only peek at it. Default `false`.
        clear: Option<Condition>,
    }
}
