//! Launches of kernels and graphs.

use std::sync::Arc;

use super::state::{given, intern};
use super::{BufferView, Resolved, Resolver, Stop, conditional, copy, data, mistake, optional};
use crate::plan::scope::Scope;
use crate::plan::{Argument, KernelId, Launch, LaunchOptions, Region, Work};
use crate::spec::scalars::{NameOrNumber, Number, Word};
use crate::spec::steps::launch::{BufferUse, BuiltInKernel, LaunchStep, WrittenArgument};
use crate::spec::values::Dimensions;
use crate::spec::words::{ElementType, Keyword};
use crate::spec::{Diagnostic, Span, quote};

pub fn launch(r: &mut Resolver, step: &LaunchStep) -> Resolved<Work> {
    let (here, args) = (&r.here, &step.args.0);
    let shape_key = given!(step => grid, block, shared, cluster, cooperative);
    if let Some(graph) = &step.graph {
        let kernels_own = given!(step => kernel).or(args.first().map(|_| "args"));
        here.forbid(kernels_own.or(shape_key), "the `launch` of a graph")?;
        return Ok(Work::LaunchGraph(r.find().exec(graph)?));
    }
    let word = here.required(&step.kernel, "kernel", "a `launch` without a `graph`")?;
    let name = word.get(r.scope)?;
    if let Some(kernel) = BuiltInKernel::from_word(&name) {
        here.forbid(shape_key, "a built-in kernel")?;
        return built_in(r, kernel, args).map(Work::Kernel);
    }
    let Some(kernel) = own_kernel(r, &name) else {
        if r.progress.has_lost(&name) {
            return Err(Stop::Consequence);
        }
        let own = r.spec.kernels.iter().map(|kernel| &*kernel.name);
        let known = own.chain(BuiltInKernel::words().map(|word| -> &str { word }));
        let problem = Diagnostic::new(word.span(), format!("unknown kernel {}", quote(&name)));
        return Err(Stop::BadField(problem.suggest(&name, known).into()));
    };
    let args = args.iter().map(|each| own_argument(r.buffers(), each));
    Ok(Work::Kernel(Launch::Own {
        kernel,
        args: args.collect::<Resolved<_>>()?,
        grid: shape(r.scope, &step.grid)?,
        block: shape(r.scope, &step.block)?,
        options: options(r, step)?,
    }))
}

fn options(r: &Resolver, step: &LaunchStep) -> Resolved<LaunchOptions> {
    let options = LaunchOptions {
        shared: optional(&step.shared, |size| size.within(r.scope, 0..=u32::MAX))?,
        cluster: optional(&step.cluster, |_| shape(r.scope, &step.cluster))?,
        cooperative: r.scope.flag(&step.cooperative, false)?,
    };
    if r.here.graph.is_some() && (options.cluster.is_some() || options.cooperative) {
        let message = "a graph's node takes no `cluster` and no `cooperative`";
        return r.here.mistake(message, "launch it in a capture");
    }
    Ok(options)
}

/// Finds one of the file's kernels, and adds it to those that the instance loads.
pub fn own_kernel(r: &mut Resolver, name: &str) -> Option<KernelId> {
    let (kernel, used) = (r.spec.kernel(name)?.clone(), &mut r.instance.kernels);
    Some(KernelId(intern(used, kernel, Arc::ptr_eq)))
}

fn shape(scope: &Scope, field: &Option<Dimensions>) -> Resolved<[u32; 3]> {
    let mut shape = [1; 3];
    let Some(written) = field else {
        return Ok(shape);
    };
    for (slot, number) in shape.iter_mut().zip(written.get(scope)?) {
        let message = || format!("{number} is out of range");
        let too_large = |_| mistake(written.span, message(), "it must fit in a u32");
        *slot = u32::try_from(number).or_else(too_large)?;
    }
    Ok(shape)
}

/// CUDA checks nothing that a kernel is given, so this is a mistake even on a step with an `error`.
pub fn check_reachable(b: BufferView, region: Region, span: Span) -> Resolved<Region> {
    if b.is_reachable(region) {
        return Ok(region);
    }
    let name = b.instance.describe(region);
    let message = format!("a kernel cannot reach {name}, which is pageable");
    let help = "`register` it, or use another kind of memory";
    mistake(span, message, help)
}

fn kernel_buffer(b: BufferView, word: &Word) -> Resolved<Region> {
    check_reachable(b, b.real_linear(word)?, word.span())
}

fn own_argument(b: BufferView, argument: &WrittenArgument) -> Resolved<Argument> {
    Ok(match argument {
        WrittenArgument::Buffer(BufferUse::In, word) => Argument::In(kernel_buffer(b, word)?),
        WrittenArgument::Buffer(BufferUse::Out, word) => Argument::Out(kernel_buffer(b, word)?),
        WrittenArgument::Buffer(BufferUse::InOut, word) => Argument::InOut(kernel_buffer(b, word)?),
        &WrittenArgument::Scalar(element, ref number) => {
            let bits = data::bits(b.scope, element, number)?;
            Argument::Scalar { element, bits }
        }
        WrittenArgument::Bare(scalar) => {
            let message = "this argument does not say how the kernel uses it";
            let help = "write a buffer like `{in: a}`, `{out: a}` or `{inout: a}`, and a value \
                        like `{u32: 5}`";
            return mistake(scalar.word.span(), message, help);
        }
    })
}

fn built_in(r: &Resolver, kernel: BuiltInKernel, args: &[WrittenArgument]) -> Resolved<Launch> {
    let usage = match kernel {
        BuiltInKernel::Fill | BuiltInKernel::Add => "[BUFFER, VALUE]",
        BuiltInKernel::Copy => "[FROM, TO]",
        BuiltInKernel::SetCondition => "[CONDITION, VALUE]",
        BuiltInKernel::CountDown => "[CONDITION, BUFFER]",
    };
    let misused = || {
        let problem = Diagnostic::new(r.here.span(), format!("wrong arguments for `{kernel}`"));
        Stop::from(problem.help(format!("write `args: {usage}`")))
    };
    let [first, second] = args else {
        return Err(misused());
    };
    let name = |argument| match argument {
        &WrittenArgument::Bare(NameOrNumber { ref word, .. })
        | &WrittenArgument::Buffer(_, ref word) => Ok(word),
        WrittenArgument::Scalar(..) => Err(misused()),
    };
    let bits = |number: &Number| Ok(data::bits(r.scope, ElementType::U32, number)? as u32);
    let value = || match second {
        WrittenArgument::Bare(scalar) => bits(&scalar.number.clone()?),
        WrittenArgument::Scalar(ElementType::U32, number) => bits(number),
        _ => Err(misused()),
    };
    let (b, first) = (r.buffers(), name(first)?);
    Ok(match kernel {
        BuiltInKernel::Fill => Launch::Fill {
            buffer: elements(b, first)?,
            value: value()?,
        },
        BuiltInKernel::Add => Launch::Add {
            buffer: elements(b, first)?,
            value: value()?,
        },
        BuiltInKernel::Copy => {
            let (from, to) =
                copy::sides(b, [first, name(second)?], &None, |word| elements(b, word))?;
            Launch::Copy { from, to }
        }
        BuiltInKernel::SetCondition => Launch::SetCondition {
            condition: conditional::condition(r, first)?,
            value: value()?,
        },
        BuiltInKernel::CountDown => {
            let counter = elements(b, name(second)?)?;
            b.check_fits(4, counter, name(second)?)?;
            Launch::CountDown {
                condition: conditional::condition(r, first)?,
                counter: counter.first(4),
            }
        }
    })
}

/// A buffer of u32 elements.
fn elements(b: BufferView, word: &Word) -> Resolved<Region> {
    let region = kernel_buffer(b, word)?;
    data::whole_elements(ElementType::U32, region.size, word.span())?;
    if !region.offset.is_multiple_of(4) {
        let help = "make its offset a multiple of 4";
        return mistake(word.span(), "this view is not aligned for u32", help);
    }
    Ok(region)
}
