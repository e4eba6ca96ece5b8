//! Which names an author may choose, and which are taken.

use super::diagnostic::quote;
use super::expression::{ATTRIBUTE_PREFIX, Evaluated};
use super::words::{Keyword, UNLIMITED, keywords};
use super::{Diagnostic, Span, literal};

pub const BUILT_IN_AXES: [&str; 4] = ["api", "cuda", "ptds", "page_size"];

keywords! {
    /// What expressions may know of the machine, besides `attr.NAME`.
    Fact {
        PageSize = "page_size",
        DriverVersion = "driver_version",
        RuntimeVersion = "runtime_version",
        ComputeCapability = "compute_capability",
        DeviceMemory = "device_memory",
        AddressSpace = "address_space",
        Granularity = "granularity",
        Os = "os",
        Arch = "arch",
        GpuCount = "gpu_count",
        Wsl = "wsl",
    }
}

/// The facts that an author's axis, var or counter may hide, since stored specs use these names.
const HIDEABLE_FACTS: [Fact; 2] = [Fact::GpuCount, Fact::Wsl];

pub const JINJA_WORDS: [&str; 9] = ["and", "or", "not", "if", "else", "in", "is", "none", "None"];

/// Whether the text can name a case, a control, a buffer or a handle.
pub fn is_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

pub fn check_name(text: &str, span: Span) -> Evaluated<()> {
    if is_name(text) {
        return Ok(());
    }
    let problem = Diagnostic::new(span, format!("{} is not a name", quote(text)));
    let help = "names are ASCII letters, digits, `_` and `-`";
    Err(problem.help(help).into())
}

pub fn is_identifier(text: &str) -> bool {
    is_name(text) && !text.contains('-') && !text.starts_with(|first: char| first.is_ascii_digit())
}

pub fn is_fact(name: &str) -> bool {
    Fact::from_word(name).is_some() || name.starts_with(ATTRIBUTE_PREFIX)
}

/// Checks the name of an axis, a var or a counter, which expressions must be able to use.
pub fn check_variable(name: &str, span: Span) -> Evaluated<()> {
    let is_hideable = HIDEABLE_FACTS.iter().any(|fact| fact.word() == name);
    let is_taken = (is_fact(name) && !is_hideable)
        || JINJA_WORDS.contains(&name)
        || ["attr", UNLIMITED].contains(&name)
        || literal::boolean(name).is_some();
    let help = if !is_identifier(name) {
        "use ASCII letters, digits and `_`, and start with a letter"
    } else if BUILT_IN_AXES.contains(&name) {
        "it is a built-in axis: set it in `matrix`"
    } else if is_taken {
        "it already means something in expressions: choose another name"
    } else {
        return Ok(());
    };
    let message = format!("{} cannot name a variable", quote(name));
    Err(Diagnostic::new(span, message).help(help).into())
}
