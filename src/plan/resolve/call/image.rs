//! Reads the arguments that are code or other bytes: text, `{image}`, `{file}` and `{size_of}`;
//! and `{symbol}`, which names a part of a kernel's code.

use std::io::Read;
use std::path::{Component, Path};

use super::argument::{check_keys, expect_scalar, wrong_argument};
use super::computed;
use super::scalar::check_not_a_variable;
use super::signature::{Parameter, Takes};
use crate::catalogue::Function;
use crate::catalogue::names::cuLinkAddData;
use crate::plan::resolve::state::intern;
use crate::plan::resolve::{Resolved, Resolver, Stop, launch, mistake, optional};
use crate::plan::{Image, ImagePart, KernelId, RawArgument, Symbol};
use crate::spec::scalars::{NameOrNumber, Word, keyword};
use crate::spec::steps::call::{CallArgument, ImageForm};
use crate::spec::words::KernelLanguage;
use crate::spec::{Diagnostic, limits, names, nearest, quote};

fn takes_code(function: Option<Function>, parameter: Parameter) -> bool {
    let is_linked = function == Some(cuLinkAddData) && parameter.name == "data";
    let is_named = ["image", "code", "fatCubin"].contains(&parameter.name);
    parameter.takes() == Takes::Untyped && (is_linked || is_named)
}

fn takes_bytes(function: Option<Function>, parameter: Parameter) -> bool {
    let is_a_source = parameter.is_const() && ["src", "srcHost", "pSrc"].contains(&parameter.name);
    takes_code(function, parameter) || parameter.takes() == Takes::Untyped && is_a_source
}

/// The scalar as text, if the parameter takes bytes and the scalar names nothing.
pub fn text(
    r: &Resolver,
    function: Option<Function>,
    parameter: Parameter,
    scalar: &NameOrNumber,
) -> Resolved<Option<RawArgument>> {
    if !takes_bytes(function, parameter) {
        return Ok(None);
    }
    let (text, span) = (computed::written(r, scalar)?, scalar.word.span());
    let first = text.split(['.', '[', ' ', '+']).next().unwrap_or_default();
    let is_a_name = r.namespace.binding(first).is_some() || r.namespace.get(&text).is_some();
    if is_a_name || r.namespace.has_lost(first) || text.parse::<f64>().is_ok() {
        return Ok(None);
    }
    if r.spec.kernel(&text).is_some() {
        let message = format!(
            "{} takes code, and `{text}` is a kernel",
            parameter.quoted()
        );
        let help = format!("write `{{image: {text}, as: cubin}}`");
        return mistake(span, message, help);
    }
    if scalar.word.plain().is_some() && names::is_name(&text) {
        check_not_a_variable(r, &scalar.word)?;
        let own = r.namespace.own().map(|(name, _)| name);
        if r.scope.case.names_memory(&text)
            || nearest(&text, own.chain(["nullptr", "null"])).is_some()
        {
            return Ok(None);
        }
    }
    Ok(Some(RawArgument::Text(scalar.word.get(r.scope)?)))
}

/// The map as an image, a path or a size, if it is one.
pub fn argument(
    r: &mut Resolver,
    function: Option<Function>,
    parameter: Parameter,
    map: &CallArgument,
) -> Resolved<Option<RawArgument>> {
    let is_a_path = ["fname", "fileName", "path"].contains(&parameter.name);
    let (part, map) = match (parameter.takes(), map.get("size_of")) {
        (Takes::Integer, Some(of)) => {
            check_keys(map, &["size_of"], "a `size_of`")?;
            (ImagePart::Size, of)
        }
        _ if map.get("image").or(map.get("file")).is_none() => return Ok(None),
        _ if takes_bytes(function, parameter) => (ImagePart::Bytes, map),
        (Takes::Text, _) if is_a_path => (ImagePart::Path, map),
        _ => return wrong_argument(parameter, map.span(), "an image or a file"),
    };
    let image = match (map.get("image"), map.get("file")) {
        (Some(kernel), _) => of_kernel(r, &expect_scalar(kernel, "a kernel")?.word, map)?,
        (None, Some(path)) => {
            check_keys(map, &["file"], "a `file`")?;
            of_file(r, &expect_scalar(path, "a path")?.word)?
        }
        (None, None) => {
            let help = "write `{image: KERNEL, as: cubin}` or `{file: PATH}`";
            return mistake(map.span(), "`size_of` takes an image or a file", help);
        }
    };
    let room = match (&image, part) {
        (Image::File { bytes, .. }, ImagePart::Size) => {
            return Ok(Some(RawArgument::Number(bytes.len() as i128)));
        }
        (Image::File { bytes, .. }, ImagePart::Bytes) => Some(bytes.len() + 1),
        _ => None,
    };
    let index = intern(&mut r.instance.images, image, Image::eq);
    Ok(Some(RawArgument::Image { index, part, room }))
}

fn of_kernel(r: &mut Resolver, word: &Word, map: &CallArgument) -> Resolved<Image> {
    check_keys(map, &["image", "as"], "an `image`")?;
    let form = optional(&map.get("as"), |written| {
        let word = &expect_scalar(written, "`ptx`, `cubin` or `fatbin`")?.word;
        Resolved::Ok(keyword(&word.get(r.scope)?, word.span())?)
    })?;
    let form = form.unwrap_or(ImageForm::Ptx);
    Ok(Image::Kernel(kernel(r, word)?, form))
}

/// `{symbol: VARIABLE, of: KERNEL}`, or `{symbol: KERNEL}`.
pub fn symbol(r: &mut Resolver, parameter: Parameter, map: &CallArgument) -> Resolved<RawArgument> {
    check_keys(map, &["symbol", "of"], "a `symbol`")?;
    let word = |key| optional(&map.get(key), |it| expect_scalar(it, "a name"));
    let takes_a_variable = parameter.takes() == Takes::Untyped && parameter.name == "symbol";
    let (of, variable) = match (word("symbol")?, word("of")?) {
        (Some(kernel), None) if parameter.is_kernel() => (&kernel.word, None),
        (Some(variable), Some(kernel)) if takes_a_variable => {
            (&kernel.word, Some(variable.word.get(r.scope)?))
        }
        _ => {
            let message = format!("{} cannot take this symbol", parameter.quoted());
            let help = "the runtime takes `{symbol: VARIABLE, of: KERNEL}` for a `symbol`, \
                        and `{symbol: KERNEL}` for a kernel";
            return mistake(map.span(), message, help);
        }
    };
    let (kernel, span) = (kernel(r, of)?, map.span());
    if r.instance.kernels[kernel.0].language != KernelLanguage::Cuda {
        let help = "write this kernel under `cuda`";
        return mistake(of.span(), "only CUDA C++ has symbols", help);
    }
    if !variable.as_deref().is_none_or(names::is_identifier) {
        let help = "write it as the kernel's source does";
        return mistake(span, "this is not a variable's name", help);
    }
    let symbol = Symbol {
        kernel,
        variable,
        span,
    };
    let is_same = |a: &Symbol, b: &Symbol| (a.kernel, &a.variable) == (b.kernel, &b.variable);
    let index = intern(&mut r.instance.symbols, symbol, is_same);
    Ok(RawArgument::Symbol(index))
}

fn kernel(r: &mut Resolver, word: &Word) -> Resolved<KernelId> {
    let name = word.get(r.scope)?;
    match launch::own_kernel(r, &name) {
        Some(kernel) => Ok(kernel),
        None if r.progress.has_lost(&name) => Err(Stop::Consequence),
        None => {
            let message = format!("the file has no kernel {}", quote(&name));
            let problem = Diagnostic::new(word.span(), message).help("add it under `kernels`");
            let known = r.spec.kernels.iter().map(|kernel| &*kernel.name);
            Err(Stop::BadField(problem.suggest(&name, known).into()))
        }
    }
}

/// An export holds the file's bytes, so the path may not lead out of the spec's folder.
fn of_file(r: &Resolver, word: &Word) -> Resolved<Image> {
    let name = word.get(r.scope)?;
    let mut used = 0;
    for image in &r.instance.images {
        match image {
            Image::File { name: known, .. } if *known == name => return Ok(image.clone()),
            Image::File { bytes, .. } => used += bytes.len(),
            Image::Kernel(..) => {}
        }
    }
    let refuse = |problem: &str, help: &str| {
        let problem = Diagnostic::new(word.span(), format!("the file {} {problem}", quote(&name)));
        Err(Stop::BadField(problem.help(help).into()))
    };
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(&*name).components().all(is_inside) {
        let help = "give a path from the spec's folder, without `..`";
        return refuse("is not beside the spec", help);
    }
    let path = Path::new(&*r.spec.source.path).with_file_name(&*name);
    let (mut bytes, most) = (vec![], limits::IMAGE_BYTES - used);
    let read = path.metadata().and_then(|found| match found.is_file() {
        true => std::fs::File::open(&path)?
            .take(most as u64 + 1)
            .read_to_end(&mut bytes),
        false => Err(std::io::Error::other("it is not a plain file")),
    });
    if let Err(error) = read {
        let help = "its path starts at the spec's folder";
        return refuse(&format!("cannot be read: {error}"), help);
    }
    if bytes.len() > most {
        return refuse("is over the limit of 64 MiB in all", "use a smaller one");
    }
    let bytes = bytes.into();
    Ok(Image::File { name, bytes })
}
