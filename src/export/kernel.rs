//! Kernels, built in and the spec's own: their definitions, and their loading.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::contexts::ProgramContext;
use super::images::{code_of, needs_its_own_module};
use super::variables::Variable;
use super::writer::Writer;
use super::{contexts, text};
use crate::calls::{KernelRef, Slot};
use crate::plan::Instance;
use crate::spec::steps::call::ImageForm;
use crate::spec::words::KernelLanguage;

/// What a launch takes for a kernel. Its first mention in a context loads it there, before the
/// context's first step.
pub fn handle(w: &mut Writer, kernel: KernelRef) -> String {
    let name = Slot::Kernel(kernel).name(Some(w.instance));
    let place = contexts::of(w, w.instance.topology.memory_context(w.draft.context()));
    let (function, is_new) = w
        .variables
        .identifier(Variable::Kernel(kernel, place), &name);
    let loading = match kernel {
        KernelRef::BuiltIn(_) => format!("load_kernel({name})"),
        KernelRef::Own(id) => {
            let home = home(w.instance, id.0);
            let entry = name.replace(|letter: char| !letter.is_alphanumeric(), "_");
            match w.instance.kernels[id.0].language {
                KernelLanguage::Cuda if needs_its_own_module(w.instance, id) => {
                    let [cubin, ptx] = [ImageForm::Cubin, ImageForm::Ptx]
                        .map(|form| code_of(w.instance, id, form));
                    format!("load_ptx({cubin}.data(), entry_name({ptx}, \"{entry}\").data())")
                }
                KernelLanguage::Cuda => format!("load_kernel({home}::{entry})"),
                KernelLanguage::Ptx => format!("load_ptx({home}, {})", text::string(&name)),
            }
        }
    };
    match place {
        _ if !is_new => {}
        ProgramContext::FIRST => w.prologue.add(format!("auto {function} = {loading};")),
        _ => {
            let of_type = w.pick("void*", "CUfunction");
            w.prologue.add(format!("{of_type} {function} = {{}};"));
            w.prologue
                .add_to_opening(place, format!("{function} = {loading};"));
        }
    }
    function
}

/// The first kernel with the same source as this one: entries may share theirs.
fn first_with_source(instance: &Instance, index: usize) -> usize {
    instance
        .kernels
        .iter()
        .position(|other| other.code == instance.kernels[index].code)
        .unwrap_or(index)
}

/// The namespace of a kernel in CUDA C++, or the string that holds one in PTX.
pub fn home(instance: &Instance, index: usize) -> String {
    format!(
        "spec_{}_{}",
        instance.kernels[index].language,
        first_with_source(instance, index) + 1
    )
}

/// The string that holds a kernel's source.
pub fn source_name(instance: &Instance, index: usize) -> String {
    match instance.kernels[index].language {
        KernelLanguage::Cuda => home(instance, index) + "_source",
        KernelLanguage::Ptx => home(instance, index),
    }
}

/// The sources of the spec's own kernels, each in the forms that the code has `needed`.
pub fn definitions(instance: &Instance, needed: &HashSet<String>) -> Vec<String> {
    let mut definitions = vec![];
    for (index, kernel) in instance.kernels.iter().enumerate() {
        let (home, source) = (home(instance, index), source_name(instance, index));
        if first_with_source(instance, index) != index {
            continue;
        }
        if kernel.language == KernelLanguage::Cuda && needed.contains(&home) {
            definitions.push(in_namespace(&home, &kernel.code));
        }
        if needed.contains(&source) {
            let lines = kernel
                .code
                .lines()
                .map(|line| text::string(&format!("{line}\n")));
            let lines = Vec::from_iter(lines).join("\n    ");
            definitions.push(format!("const char* {source} =\n    {lines};"));
        }
    }
    definitions
}

/// Keeps a source's names to itself: C linkage and macros would both reach out of a namespace.
fn in_namespace(namespace: &str, code: &str) -> String {
    static LEAK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r#"(?m)extern\s*"C"\s*(?<block>\{)?|"#,
            r"^[ \t]*#\s*(?:define\s+(?<macro>\w+)|(?<include>include.*))"
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut before = String::new();
    let mut after = String::new();
    let code = LEAK.replace_all(code, |found: &Captures| {
        if let Some(name) = found.name("macro").map(|name| name.as_str()) {
            before += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
            after += &format!("\n#pragma pop_macro(\"{name}\")");
            return found[0].to_owned();
        }
        before.extend(
            found
                .name("include")
                .map(|include| format!("#{}\n", include.as_str())),
        );
        found
            .name("block")
            .map_or("", |_| "extern \"C++\" {")
            .to_owned()
    });
    // The empty line ends a line splice.
    format!(
        "{before}namespace {namespace} {{\n\n{}\n\n}}  // namespace {namespace}{after}",
        code.trim_end()
    )
}
