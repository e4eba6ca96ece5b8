//! A `call` step: any function of the catalogue, with arguments that fit its signature.

use std::ops::Range;
use std::sync::Arc;

use super::handles::{
    BufferId, ConditionId, ContextId, EventId, ExecId, GraphId, KernelId, NodeId, PhysicalId,
    PoolId, Region, SavedId, StreamId,
};
use super::op::{Handle, Op};
use super::value::Term;
use crate::catalogue::{Constant, Function, Shape, Type};
use crate::spec::Span;
use crate::spec::steps::call::ImageForm;
use crate::spec::words::{ElementType, Keyword};

/// One call, as it is written and as the model sees it.
#[derive(Clone, Debug)]
pub struct RawCall {
    /// The function has an entry point in the instance's version of CUDA.
    pub function: Function,
    /// An argument for each parameter.
    pub arguments: Vec<RawArgument>,
    /// What the call does if it succeeds, as typed steps would do it. Only the model runs these.
    /// The ops may name buffers and handles that exist on a GPU only as saved values.
    pub ops: Vec<Op>,
    /// The buffers among those that `ops` allocate whose bytes only a run knows.
    pub unknown_contents: Vec<BufferId>,
    pub changes: Vec<Change>,
    pub extras: Extras<RawArgument>,
}

/// What a `call` step may do besides passing its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Extras<V> {
    /// Fills these places, in order, before the call. They are in saved values that have no name in
    /// the spec, so the gate takes a computed argument as it takes any saved one.
    pub computed: Vec<(SavedPlace, Term<V>)>,
    /// Holds the address that is called.
    pub through: Option<SavedPlace>,
    /// Keeps the text that the function returns in place of a status.
    pub returns: Option<SavedId>,
}

impl<V> Default for Extras<V> {
    fn default() -> Self {
        Self {
            computed: vec![],
            through: None,
            returns: None,
        }
    }
}

/// Code, or other bytes, that a call is given.
#[derive(Clone, Debug, PartialEq)]
pub enum Image {
    Kernel(KernelId, ImageForm),
    File { name: Arc<str>, bytes: Arc<[u8]> },
}

/// A kernel or one of its variables, as the runtime knows it in a program that nvcc has built.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub kernel: KernelId,
    /// A `__device__` or `__constant__` variable. With none, it is the kernel itself.
    pub variable: Option<Arc<str>>,
    pub span: Span,
}

/// What an argument takes of an [`Image`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ImagePart {
    /// The address of its bytes, which a zero follows.
    Bytes,
    /// The path of a temporary file that holds them.
    Path,
    Size,
}

/// The handles that one of the file's kernels can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KernelHandle {
    /// The runtime's `const void*`.
    Entry,
    Function,
    Kernel,
    Module,
    Library,
}

/// A way in which a call changes what later steps do, and that no op states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Another context is current, or none.
    Context,
    /// Whether a synchronous copy or memset of this buffer, or else of any, has ended when it
    /// returns.
    SyncMemops {
        buffer: Option<BufferId>,
        is_on: bool,
    },
    /// Work may be ordered in ways that the model does not see.
    Ordering,
    /// The next node that is captured on this stream need not follow the earlier ones.
    CutCapture(StreamId),
}

/// An argument or a field, which has been checked against its C type.
#[derive(Clone, Debug, PartialEq)]
pub enum RawArgument {
    /// A number in the range of an integer or an enum, or the value of a JIT option's `void*`.
    Number(i128),
    /// The type is `float` or `double`.
    Float(f64),
    /// All of these bits together.
    Constants(Vec<Constant>),
    Null,
    /// A pointer to this text, and a zero after it. For a `const char*` it holds no other zero.
    Text(Arc<str>),
    /// `index` is an index of [`super::Instance::images`]. `room` is the bytes behind the pointer,
    /// if planning knows that.
    Image {
        index: usize,
        part: ImagePart,
        room: Option<usize>,
    },
    /// A symbol, by its index in [`super::Instance::symbols`].
    Symbol(usize),
    /// A host function that adds one to this saved value.
    Counter(SavedId),
    /// The address of a buffer or a view, or the handle of an array.
    Address(Region),
    /// The address that a buffer had before it was freed, where CUDA only looks it up.
    Stale(Region),
    /// The pitch that CUDA chose for a pitched buffer.
    Pitch(BufferId),
    Stream(StreamId),
    Event(EventId),
    Pool(PoolId),
    Physical(PhysicalId),
    Graph(GraphId),
    Exec(ExecId),
    Condition(ConditionId),
    /// A node of this graph, which may be a clone.
    Node(GraphId, NodeId),
    /// The step's GPU.
    Device,
    Context(ContextId),
    Kernel(KernelId, KernelHandle),
    /// A copy of a saved value or of a part of one. An integer may be of another width.
    Saved(SavedPlace),
    /// A pointer to a saved value, or to a part of one.
    PointerTo(SavedPlace),
    /// A pointer to a new saved value, which is zeroed and then given any initial value. That has
    /// the saved value's own type, and is a `List` if the saved value has a count.
    Save(SavedId, Option<Box<RawArgument>>),
    /// A struct or a union, or a pointer to one. The fields that are not listed are zero.
    Struct(Vec<(&'static str, RawArgument)>),
    /// A pointer to these elements, or the first elements of an array field.
    List(Vec<RawArgument>),
    /// A `void*` that points to elements with these bits.
    Typed(ElementType, Vec<u64>),
    /// A `void*` that points to this address or handle, as a kernel's arguments do.
    Indirect(Box<RawArgument>),
}

impl From<Handle> for RawArgument {
    fn from(handle: Handle) -> Self {
        match handle {
            Handle::Stream(id) => Self::Stream(id),
            Handle::Event(id) => Self::Event(id),
            Handle::Pool(id) => Self::Pool(id),
            Handle::Physical(id) => Self::Physical(id),
            Handle::Graph(id) => Self::Graph(id),
            Handle::Exec(id) => Self::Exec(id),
            Handle::Context(id) => Self::Context(id),
        }
    }
}

impl RawArgument {
    /// Its value, if planning knows that it is a whole number. A null pointer is 0.
    pub fn number(&self) -> Option<i128> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Constants(all) => Some(all.iter().fold(0, |bits, it| bits | it.value()).into()),
            Self::Null => Some(0),
            _ => None,
        }
    }

    /// How many bytes it points to, if it is a buffer or a part of the call's own arguments.
    pub fn bytes_behind(&self, saved: &[SavedValue]) -> Option<usize> {
        Some(match self {
            Self::Typed(element, bits) => bits.len() * element.size() as usize,
            Self::Text(text) => text.len() + 1,
            Self::Image { room, .. } => (*room)?,
            Self::Address(region) => region.size as usize,
            Self::PointerTo(place) => place.size(saved),
            Self::Save(id, _) => saved[id.0].size(),
            _ => return None,
        })
    }

    /// Shows `visit` this argument and every argument within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Save(_, Some(inner)) | Self::Indirect(inner) => inner.walk(visit),
            Self::Struct(fields) => fields.iter().for_each(|(_, field)| field.walk(visit)),
            Self::List(items) => items.iter().for_each(|item| item.walk(visit)),
            _ => {}
        }
    }
}

/// Memory that a call writes through `{save: NAME}`, and that lasts for the instance.
#[derive(Clone, Debug)]
pub struct SavedValue {
    pub name: Arc<str>,
    pub element: SavedType,
    /// The number of elements, if the value is an array.
    pub count: Option<usize>,
    /// A callback adds to it, on whichever thread CUDA chooses.
    pub is_counter: bool,
}

impl SavedValue {
    pub fn new(name: Arc<str>, element: SavedType, count: Option<usize>) -> Self {
        Self {
            name,
            element,
            count,
            is_counter: false,
        }
    }

    pub fn size(&self) -> usize {
        self.element.size() * self.count.unwrap_or(1)
    }
}

/// A type of CUDA's or, behind a `void*`, the one that `as` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SavedType {
    Catalogue(Type),
    Element(ElementType),
}

impl SavedType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Catalogue(of_type) => of_type.name,
            Self::Element(element) => element.word(),
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Catalogue(of_type) => of_type.size,
            Self::Element(element) => element.size() as usize,
        }
    }

    /// Whether it is `const char*`.
    pub fn points_to_text(self) -> bool {
        matches!(self.shape(), Shape::Pointer(pointee) if pointee.name == "const char")
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Catalogue(of_type) => of_type.shape,
            Self::Element(element) if element.is_float() => Shape::Float,
            Self::Element(element) if element.is_signed() => Shape::Signed,
            Self::Element(_) => Shape::Unsigned,
        }
    }
}

/// A saved value, or a field or an element of one.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedPlace {
    pub id: SavedId,
    /// What C writes after the value's name to reach it, such as `[1].type`.
    pub path: Arc<str>,
    /// Bytes from the start of the value.
    pub offset: usize,
    /// For a whole array, this is the type of its first element.
    pub of_type: SavedType,
}

impl SavedPlace {
    /// The place's size in bytes, given the instance's saved values.
    pub fn size(&self, saved: &[SavedValue]) -> usize {
        if self.path.is_empty() {
            saved[self.id.0].size()
        } else {
            self.of_type.size()
        }
    }

    /// The saved value, and the place's offset in it.
    pub fn start(&self) -> (SavedId, usize) {
        (self.id, self.offset)
    }

    pub fn bytes(&self, saved: &[SavedValue]) -> Range<(SavedId, usize)> {
        self.start()..(self.id, self.offset + self.size(saved))
    }

    pub fn whole(id: SavedId, of_type: SavedType) -> Self {
        Self {
            id,
            path: "".into(),
            offset: 0,
            of_type,
        }
    }
}

impl Term<RawArgument> {
    /// The saved value that it reads, unless it is computed.
    pub fn place(&self) -> Option<&SavedPlace> {
        match self {
            Self::Scalar(RawArgument::Saved(place))
            | Self::SavedText(place)
            | Self::SavedBytes(place) => Some(place),
            _ => None,
        }
    }
}

impl RawCall {
    /// Shows `visit` every argument, all that is within one, and all that one is computed from.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a RawArgument)) {
        let computed = self.extras.computed.iter();
        let inputs = computed.flat_map(|(_, term)| term.leaves());
        for argument in self.arguments.iter().chain(inputs.filter_map(Term::scalar)) {
            argument.walk(visit);
        }
    }
}
