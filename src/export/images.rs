//! The images and files that calls are given, and the handles of a kernel that is loaded from one.

use super::kernel::source_name;
use super::variables::Variable;
use super::writer::Writer;
use super::{kernel, text};
use crate::calls::{KernelRef, Slot};
use crate::plan::{Image, ImagePart, Instance, KernelHandle, KernelId, Op, RawArgument};
use crate::spec::steps::call::ImageForm;
use crate::spec::words::{Api, KernelLanguage};

/// Its first mention makes the image, before the first step.
pub fn part(w: &mut Writer, index: usize, part: ImagePart) -> String {
    let slot = Slot::Image(index, ImagePart::Bytes);
    let (image, is_new) = w
        .variables
        .identifier(Variable::Slot(slot), &slot.name(Some(w.instance)));
    if is_new {
        let bytes = match w.instance.images[index] {
            Image::Kernel(id, form) => code_of(w.instance, id, form),
            Image::File { ref bytes, .. } => {
                format!("std::string({}_{}, {})", FILE, index + 1, bytes.len())
            }
        };
        w.prologue.add(format!("std::string {image} = {bytes};"));
    }
    let is_ptx = matches!(w.instance.images[index], Image::Kernel(_, ImageForm::Ptx));
    match part {
        ImagePart::Bytes => format!("{image}.data()"),
        ImagePart::Size if is_ptx => format!("({image}.size() + 1)"),
        ImagePart::Size => format!("{image}.size()"),
        ImagePart::Path => format!("ImageFile({image}).path"),
    }
}

/// A kernel by another handle than the one that the instance's API launches.
pub fn kernel_as(w: &mut Writer, id: KernelId, handle: KernelHandle) -> String {
    let kernel = kernel::handle(w, KernelRef::Own(id));
    match (w.instance.api, handle) {
        (Api::Runtime, KernelHandle::Function) => format!("function_of({kernel})"),
        (Api::Runtime, _) => format!("CUkernel({kernel})"),
        (Api::Driver, _) => format!("kernel_of[{kernel}]"),
    }
}

const FILE: &str = "spec_file";

/// The code that gives a kernel in this form, as a `std::string`.
pub fn code_of(instance: &Instance, id: KernelId, form: ImageForm) -> String {
    let source = source_name(instance, id.0);
    match (instance.kernels[id.0].language, form) {
        (KernelLanguage::Ptx, ImageForm::Ptx) => source,
        (KernelLanguage::Ptx, ImageForm::Cubin) => format!("link_ptx({source})"),
        (KernelLanguage::Ptx, ImageForm::Fatbin) => format!("make_fatbin(\"\", 0, {source})"),
        (KernelLanguage::Cuda, ImageForm::Fatbin) => format!("compile_fatbin({source})"),
        (KernelLanguage::Cuda, _) => format!("compile({source}).{form}"),
    }
}

/// The bytes of each `{file}`.
pub fn file_definitions(instance: &Instance) -> impl Iterator<Item = String> {
    instance
        .images
        .iter()
        .zip(1..)
        .filter_map(|(image, number)| {
            let Image::File { bytes, .. } = image else {
                return None;
            };
            let lines = Vec::from_iter(bytes.chunks(64).map(text::bytes));
            Some(format!(
                "const char* {FILE}_{number} = \"\"\n    {};",
                lines.join("\n    ")
            ))
        })
}

/// Whether a call depends on the kernel's module or on its name. Compiling it into the program would
/// change both, so it is loaded from an image as a run loads it.
pub fn needs_its_own_module(instance: &Instance, id: KernelId) -> bool {
    let launched = match instance.api {
        Api::Runtime => KernelHandle::Entry,
        Api::Driver => KernelHandle::Function,
    };
    // A kernel's symbols are in another module than the kernel as a launch names it.
    let source = |id: KernelId| &instance.kernels[id.0].code;
    let mut found = instance
        .symbols
        .iter()
        .any(|it| source(it.kernel) == source(id));
    for step in &instance.steps {
        let mut look = |argument: &RawArgument, is_special: bool| {
            found |= matches!(*argument, RawArgument::Kernel(it, handle) if it == id && (is_special || handle != launched));
        };
        match &step.op {
            Op::Raw(call) => {
                let is_special = ["GetName", "GetModule"]
                    .iter()
                    .any(|it| call.function.name().contains(it));
                call.walk(&mut |argument| look(argument, is_special));
            }
            Op::Expect {
                query: crate::plan::Query::Saved(check),
                ..
            } => {
                check
                    .leaves()
                    .into_iter()
                    .filter_map(|it| it.scalar())
                    .for_each(|it| look(it, false));
            }
            _ => {}
        }
    }
    found
}
