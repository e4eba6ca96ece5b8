//! A spec file's own kernels.

use std::sync::Arc;

use super::containers::Named;
use super::decode::Decoder;
use super::diagnostic::quote;
use super::document::KernelSource;
use super::steps::launch::BuiltInKernel;
use super::words::{KernelLanguage, Keyword};
use super::{Diagnostic, Source, Span, names};

/// One of a file's own kernels.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The entry's name.
    pub name: String,
    pub language: KernelLanguage,
    pub code: String,
    /// Where each line of `code` stands in the spec; never empty.
    pub lines: Vec<Span>,
}

pub(super) fn decode_kernel(
    kernel: Named<KernelSource>,
    source: &Source,
    decoder: &mut Decoder,
) -> Option<Arc<Kernel>> {
    let Named { name, span, value } = kernel;
    if !names::is_identifier(&name) || BuiltInKernel::from_word(&name).is_some() {
        let message = format!("{} cannot name a kernel", quote(&name));
        let help = "use the entry's name, which must not be that of a built-in kernel";
        return decoder.fail_at(span, message, help);
    }
    let (language, code) = match (value.cuda, value.ptx) {
        (Some(code), None) => (KernelLanguage::Cuda, code),
        (None, Some(code)) => (KernelLanguage::Ptx, code),
        _ => return decoder.fail_at(span, "a kernel has one source", "give `cuda` or `ptx`"),
    };
    if code.text.trim().is_empty() || code.text.contains('\0') {
        let message = "a kernel's source must be text, and not empty";
        return decoder.fail(Diagnostic::new(code.span, message));
    }
    let lines = locate_lines(&code.text, code.span, source);
    Some(Arc::new(Kernel {
        name: name.to_string(),
        language,
        code: code.text.to_string(),
        lines,
    }))
}

/// The lines of a block scalar follow its `|` one for one. Other styles get the place where the
/// text starts.
fn locate_lines(code: &str, start: Span, source: &Source) -> Vec<Span> {
    let first = source.line(start) + u32::from(source.slice(start).starts_with('|'));
    let locate = |(number, line): (u32, &str)| {
        let whole = source.line_span(number);
        let indent = source.slice(whole).strip_suffix(line).map(str::len);
        indent.map_or(start, |indent| Span {
            start: whole.start + indent as u32,
            ..whole
        })
    };
    (first..).zip(code.lines()).map(locate).collect()
}
