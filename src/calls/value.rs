//! The arguments of a call, with slots for what only a run knows.

use std::sync::Arc;
use std::time::Duration;

use crate::catalogue::Constant;
use crate::plan::{
    BufferId, ConditionId, ContextId, EventId, ExecId, GpuId, GraphId, HoldId, ImagePart,
    KernelHandle, KernelId, NodeId, PhysicalId, PoolId, SavedId, SavedPlace, SavedType, StreamId,
};
use crate::spec::words::{ElementType, keywords};

/// An argument or a field. The type of its parameter says how it is laid out and printed.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(i128),
    /// A number that reads best as a size.
    Bytes(u64),
    /// A number with a type of its own, for places whose C type gives none: a kernel's argument, or
    /// what a `void*` points to. Its bytes are the low ones.
    Element(ElementType, u64),
    /// A pointer or a handle that is already known.
    Address(u64),
    Constant(Constant),
    /// All of these bits together.
    Flags(Vec<Constant>),
    Slot(Slot),
    /// An address in a buffer: its start, plus `rows` times its pitch, plus `bytes`.
    Within {
        buffer: BufferId,
        rows: u64,
        bytes: u64,
    },
    /// The graph of one body of a conditional node.
    Body(NodeId, usize),
    /// A pointer through which the call fills a slot.
    Out(Slot),
    /// A field that the call writes, and that is then kept in a slot.
    Written(Slot),
    /// A struct or a pointer to one. The fields that are not listed are zero.
    Struct(Vec<(&'static str, Value)>),
    /// A pointer to these elements, or the first elements of an array field.
    Array(Vec<Value>),
    /// A kernel's arguments: a pointer to a pointer to each.
    Arguments(Vec<Value>),

    // The rest occur in a `call` step, and where calls pass on more than a number.
    Float(f64),
    Text(Arc<str>),
    /// A pointer to this address or handle.
    Indirect(Box<Value>),
    /// A copy of a saved value, or of a part of one.
    Saved(Box<SavedPlace>),
    PointerTo(Box<SavedPlace>),
    /// A pointer to a new saved value.
    Save(Box<NewSaved>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewSaved {
    pub id: SavedId,
    pub element: SavedType,
    /// The value is an array of this many elements.
    pub count: Option<usize>,
    /// What it holds before the call. With a count, this is an [`Value::Array`].
    pub initial: Option<Value>,
}

/// A place for something that only a run knows. One that was never filled holds 0.
///
/// The handles come first, in the order in which teardown destroys them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Exec(ExecId),
    Graph(GraphId),
    Physical(PhysicalId),
    Pool(PoolId),
    Event(EventId),
    Stream(StreamId),

    /// A buffer's address, or an array's handle.
    Buffer(BufferId),
    /// What CUDA allocated for a buffer whose `align` puts its start further in.
    Base(BufferId),
    Pitch(BufferId),
    /// The address by which the GPU knows this offset in a host buffer.
    DeviceAddress(BufferId, u64),
    Condition(ConditionId),
    /// A node, or its twin in a clone.
    Node(NodeId, Option<GraphId>),
    /// Why the last update of a whole executable failed. A call that fails fills this slot alone.
    UpdateResult(ExecId),
    /// The list of a conditional node's graphs.
    Bodies(NodeId),
    /// A value that a `call` has saved. It may be larger than a number, so the slot only names it.
    Saved(SavedId),
    /// What one step reads from CUDA, by a name for it.
    Local(&'static str, ElementType),

    /// The harness fills this for a primary context.
    Context(ContextId),
    GreenContext(ContextId),

    // The harness fills the rest.
    Device(GpuId),
    /// The NUMA node nearest to the GPU.
    NumaNode,
    /// The kernel, as it is loaded in the step's context.
    Kernel(KernelRef),
    /// One of the file's kernels, by another handle than the one that the instance's API launches.
    KernelAs(KernelId, KernelHandle),
    /// A part of the image at this index of the instance's.
    Image(usize, ImagePart),
    /// The host address that stands for one of the instance's symbols.
    Symbol(usize),
    /// The host function that adds one to this saved value.
    Counter(SavedId),
    /// The address of the word that releases a hold.
    HoldFlag(HoldId),
    /// The address of the word that a hold sets when it gives up.
    GaveUpFlag,
    /// The nanoseconds after which it does so.
    HoldLimit,
    /// The host function that every `callback` runs, and its argument.
    HostFunction,
    HostWrite,
    /// The path of a file that CUDA may write.
    File,
    /// The address of a list of [`Slot::PROCESSORS`] device numbers.
    Processors,
}

impl Slot {
    pub const PROCESSORS: usize = 64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KernelRef {
    BuiltIn(BuiltIn),
    Own(KernelId),
}

keywords! {
    /// The kernels that cuspec brings, by the names of their entries.
    BuiltIn {
        Fill = "fill",
        Add = "add",
        Copy = "copy",
        Delay = "delay",
        Hold = "hold",
        SetCondition = "set_condition",
        CountDown = "count_down",
    }
}

impl BuiltIn {
    /// How long a hold waits for its release before it gives up.
    pub const HOLD_LIMIT: Duration = Duration::from_secs(3);
    /// The longest hold or delay on a GPU with a watchdog. Windows resets the GPU after 2 s.
    pub const WATCHDOG_LIMIT: Duration = Duration::from_millis(1500);
}

impl Value {
    pub const NULL: Self = Self::Address(0);

    /// A pointer through which a call writes the whole of a saved value.
    pub fn save(place: &SavedPlace) -> Self {
        Self::Save(Box::new(NewSaved {
            id: place.id,
            element: place.of_type,
            count: None,
            initial: None,
        }))
    }

    /// The flags that are set, of these.
    pub fn flags(all: impl IntoIterator<Item = (Constant, bool)>) -> Self {
        Self::Flags(
            all.into_iter()
                .filter_map(|(flag, is_set)| is_set.then_some(flag))
                .collect(),
        )
    }

    /// Gives a struct one more field.
    pub fn add_field(&mut self, name: &'static str, value: impl Into<Self>) {
        let Self::Struct(fields) = self else {
            unreachable!("only a struct has fields");
        };
        fields.push((name, value.into()));
    }

    /// Whether it is certain to be 0, so that a struct need not list it.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Number(0) | Self::Bytes(0) | Self::Address(0) => true,
            Self::Flags(flags) => flags.is_empty(),
            Self::Struct(fields) => fields.iter().all(|(_, value)| value.is_zero()),
            _ => false,
        }
    }

    /// Shows `visit` this value and every value within it.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match self {
            Self::Indirect(inner) => inner.walk(visit),
            Self::Save(new) => new.initial.iter().for_each(|initial| initial.walk(visit)),
            Self::Struct(fields) => fields.iter().for_each(|(_, value)| value.walk(visit)),
            Self::Array(all) | Self::Arguments(all) => all.iter().for_each(|each| each.walk(visit)),
            _ => {}
        }
    }
}

/// A `Vec<Value>` of anything that converts to a [`Value`]; or with `name: value`, a struct.
macro_rules! values {
    ($($name:literal: $value:expr),+ $(,)?) => {
        $crate::calls::Value::Struct(vec![$(($name, $crate::calls::Value::from($value))),+])
    };
    ($($value:expr),* $(,)?) => {
        vec![$($crate::calls::Value::from($value)),*]
    };
}
pub(crate) use values;

macro_rules! conversions {
    ($($source:ty => |$name:ident| $value:expr,)+) => {$(
        impl From<$source> for Value {
            fn from($name: $source) -> Self {
                $value
            }
        }
    )+};
}

conversions! {
    i32 => |number| Self::Number(number.into()),
    u32 => |number| Self::Number(number.into()),
    u64 => |number| Self::Number(number.into()),
    usize => |number| Self::Number(number as i128),
    Constant => |constant| Self::Constant(constant),
    Slot => |slot| Self::Slot(slot),
    EventId => |event| Self::Slot(Slot::Event(event)),
    GraphId => |graph| Self::Slot(Slot::Graph(graph)),
    ExecId => |exec| Self::Slot(Slot::Exec(exec)),
    PhysicalId => |physical| Self::Slot(Slot::Physical(physical)),
    ConditionId => |condition| Self::Slot(Slot::Condition(condition)),
}
