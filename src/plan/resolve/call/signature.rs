//! What a parameter or a field takes, from its C type and, for a `void*`, from its name.

use crate::catalogue::{Constant, EntryPoint, Function, Shape, Type};
use crate::plan::{Handle, KernelHandle, RawArgument, SavedType};
use crate::spec::Span;

/// The parameters and fields that hold a kernel's arguments.
pub const KERNEL_ARGUMENTS: [&str; 3] = ["kernelParams", "args", "extra"];

/// A parameter, a field, or an element of one.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub of_type: SavedType,
}

/// An argument that has been read, with its parameter and its place in the spec.
#[derive(Clone)]
pub struct Passed {
    pub parameter: Parameter,
    pub span: Span,
    pub value: RawArgument,
}

/// The kinds of C type that take different arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Integer,
    Float,
    Enum(&'static [Constant]),
    /// A `CUdeviceptr`.
    DeviceAddress,
    /// A `void*`: a buffer's address, or a pointer to a value whose type C does not give.
    Untyped,
    /// A `const char*`.
    Text,
    Handle(HandleKind),
    Callback,
    Pointer(Type),
    Array(Type),
    Struct,
}

impl Takes {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Float | Self::Enum(_))
    }
}

/// The handles that a name in a spec can stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HandleKind {
    Stream,
    Event,
    Pool,
    Physical,
    Graph,
    Exec,
    Node,
    Condition,
    Array,
    Context,
    Kernel,
    /// Only a `call` can make one.
    Other,
}

impl From<Handle> for HandleKind {
    fn from(handle: Handle) -> Self {
        match handle {
            Handle::Stream(_) => Self::Stream,
            Handle::Event(_) => Self::Event,
            Handle::Pool(_) => Self::Pool,
            Handle::Physical(_) => Self::Physical,
            Handle::Graph(_) => Self::Graph,
            Handle::Exec(_) => Self::Exec,
            Handle::Context(_) => Self::Context,
        }
    }
}

/// A type's name in a form that is the same for both APIs, and with `const` or without.
pub fn plain_name(of_type: SavedType) -> String {
    let name = of_type.name().replace("const", "").replace([' ', '_'], "");
    let name = name.to_ascii_lowercase();
    let bare = name.strip_prefix("cuda").or(name.strip_prefix("cu"));
    let name = bare.unwrap_or(&name);
    // The runtime's handles end in `_t`.
    let is_suffixed = of_type.name().ends_with("_t") && of_type.name().contains("cuda");
    name[..name.len() - usize::from(is_suffixed)].replace("memorypool", "mempool")
}

/// Whether the type is a texture or a surface object, which C has as a plain number.
pub fn is_texture_or_surface(of_type: SavedType) -> bool {
    ["texobject", "textureobject", "surfobject", "surfaceobject"].contains(&&*plain_name(of_type))
}

impl Parameter {
    pub fn new(name: &'static str, of_type: Type) -> Self {
        Self {
            name,
            of_type: SavedType::Catalogue(of_type),
        }
    }

    pub fn takes(self) -> Takes {
        let handle = match &*plain_name(self.of_type) {
            "deviceptr" => return Takes::DeviceAddress,
            "stream" => Some(HandleKind::Stream),
            "event" => Some(HandleKind::Event),
            "mempool" => Some(HandleKind::Pool),
            "memgenericallocationhandle" => Some(HandleKind::Physical),
            "graph" => Some(HandleKind::Graph),
            "graphexec" => Some(HandleKind::Exec),
            "graphnode" => Some(HandleKind::Node),
            "graphconditionalhandle" => Some(HandleKind::Condition),
            "array" => Some(HandleKind::Array),
            "context" => Some(HandleKind::Context),
            "function" if self.of_type.name().contains("CU") => Some(HandleKind::Kernel),
            _ => None,
        };
        if let Some(kind) = handle {
            return Takes::Handle(kind);
        }
        match self.of_type.shape() {
            Shape::Signed | Shape::Unsigned | Shape::Void => Takes::Integer,
            Shape::Float => Takes::Float,
            Shape::Enum(members) => Takes::Enum(members),
            Shape::Handle => Takes::Handle(HandleKind::Other),
            Shape::Callback => Takes::Callback,
            Shape::Pointer(pointee) if pointee.shape == Shape::Void => Takes::Untyped,
            Shape::Pointer(pointee) if pointee.name == "const char" => Takes::Text,
            Shape::Pointer(pointee) => Takes::Pointer(pointee),
            Shape::Array(element) => Takes::Array(element),
            Shape::Struct(_) => Takes::Struct,
        }
    }

    /// Whether it points to something that CUDA only reads.
    pub fn is_const(self) -> bool {
        matches!(self.of_type.shape(), Shape::Pointer(pointee) if pointee.is_const)
    }

    /// Whether this `void*` is a kernel of the runtime API.
    pub fn is_kernel(self) -> bool {
        self.takes() == Takes::Untyped
            && ["func", "entryFuncAddr", "symbolPtr"].contains(&self.name)
    }

    /// What one of the file's kernels stands for here, if it may stand here.
    pub fn kernel_handle(self) -> Option<KernelHandle> {
        Some(match (self.takes(), &*plain_name(self.of_type)) {
            _ if self.is_kernel() => KernelHandle::Entry,
            (Takes::Handle(_), "function") => KernelHandle::Function,
            (Takes::Handle(_), "kernel") => KernelHandle::Kernel,
            (Takes::Handle(_), "module") => KernelHandle::Module,
            (Takes::Handle(_), "library") => KernelHandle::Library,
            _ => return None,
        })
    }

    pub fn is_address(self) -> bool {
        matches!(self.takes(), Takes::DeviceAddress | Takes::Untyped) && !self.is_kernel()
    }

    /// Whether it holds a kernel's arguments, or one of them.
    pub fn is_for_a_kernel(self) -> bool {
        KERNEL_ARGUMENTS.contains(&self.name)
    }

    /// Whether this `void*` points to a value, as an attribute or a kernel's argument does.
    pub fn points_to_a_value(self) -> bool {
        ["value", "data", "kernelParams", "args"].contains(&self.name)
    }

    /// Whether this `void*` may hold a plain number.
    pub fn holds_a_number(self) -> bool {
        self.name.ends_with("Values") || ["osHandle", "userData"].contains(&self.name)
    }

    /// What an author may write for it, in words for a message.
    pub fn advice(self) -> &'static str {
        const KERNEL: &str = "one of the file's kernels, a saved value or `nullptr`";
        match self.takes() {
            Takes::Integer => "a number, a constant, a list of flags or a saved value",
            Takes::Float => "a number or a saved value",
            Takes::Enum(_) => "one of its constants",
            Takes::DeviceAddress => "a buffer, `{in: B}`, `{out: B}`, a saved value or `nullptr`",
            Takes::Untyped if self.is_kernel() => "one of the file's kernels, or `nullptr`",
            Takes::Untyped if ["image", "code", "fatCubin"].contains(&self.name) => {
                "text, `{image: KERNEL, as: cubin}`, `{file: PATH}`, a saved value or `nullptr`"
            }
            Takes::Handle(_) if self.kernel_handle().is_some() => KERNEL,
            Takes::Untyped => {
                "a buffer, a value such as `{u32: 1}`, `{save: NAME, as: u32}` or `nullptr`"
            }
            Takes::Text => "text, or `nullptr`",
            Takes::Handle(HandleKind::Node) => "a node's id, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Context) => {
                "a context, `context` for the current one, a saved value or `nullptr`"
            }
            Takes::Handle(HandleKind::Other) => "a saved value, or `nullptr`",
            Takes::Handle(HandleKind::Stream) => "a stream, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Event) => "an event, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Pool) => "a pool, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Physical) => "memory from `create`, or a saved value",
            Takes::Handle(HandleKind::Graph) => "a graph, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Exec) => "an executable graph, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Condition) => "a graph's condition, or a saved value",
            Takes::Handle(HandleKind::Array) => "an array, a saved value or `nullptr`",
            Takes::Handle(HandleKind::Kernel) => KERNEL,
            Takes::Callback => "`{counter: NAME}`, or `nullptr`",
            Takes::Pointer(pointee) if matches!(pointee.shape, Shape::Struct(_)) => {
                "a map of fields, a list of maps, `{save: NAME}` or `nullptr`"
            }
            Takes::Pointer(_) => "`{save: NAME}`, a list or `nullptr`",
            Takes::Array(_) => "a list",
            Takes::Struct => "a map of fields, or a saved value",
        }
    }

    /// The parameter's type and name as C writes them, in backticks.
    pub fn quoted(self) -> String {
        let declaration = declaration(self.of_type.name(), self.name);
        format!("`{}`", declaration.trim_end())
    }
}

fn declaration(type_name: &str, name: &str) -> String {
    match type_name.ends_with('*') || type_name.is_empty() {
        true => format!("{type_name}{name}"),
        false => format!("{type_name} {name}"),
    }
}

/// A function's signature, as a note.
pub fn describe(function: Function, entry: &EntryPoint) -> String {
    let declare = |(name, of_type): &(&str, Type)| declaration(of_type.name, name);
    let parameters = Vec::from_iter(entry.parameters.iter().map(declare)).join(", ");
    format!("the signature is `{}({parameters})`", function.spelling)
}
