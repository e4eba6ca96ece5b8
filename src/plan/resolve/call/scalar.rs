//! Reads the arguments that are one word: numbers, constants and names.
//!
//! The author's own names come first, so that none of CUDA's words takes a name from them.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::argument::wrong_argument;
use super::node::{live_graphs, node_argument};
use super::saved::saved_argument;
use super::signature::{HandleKind, Parameter, Takes};
use crate::catalogue::{Constant, Shape};
use crate::plan::resolve::state::Referent;
use crate::plan::resolve::{BufferView, Resolved, Resolver, Stop, data, launch, mistake, optional};
use crate::plan::{BufferId, RawArgument, Region, StreamId};
use crate::spec::expression::{Expression, to_text};
use crate::spec::scalars::{NameOrNumber, Text, Word, integer};
use crate::spec::words::{ElementType, MemoryKind, UNLIMITED};
use crate::spec::{Diagnostic, Span, names, nearest, quote};

/// A scalar, once its vars and any `{{ }}` have been evaluated.
pub enum Evaluation {
    Number(Value),
    /// A name or a constant, perhaps with a path after it.
    Name(Arc<str>),
}

pub fn plain(text: &str, span: Span) -> Word {
    let text = text.into();
    Word::Plain(Text { span, text })
}

/// Splits a name from the path after it, such as `.Width` or `[1]`.
pub fn split_path(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[']).unwrap_or(text.len()))
}

/// Where a var and a step have one name, the var is meant if `prefers_number` says so.
pub fn evaluate(r: &Resolver, scalar: &NameOrNumber, prefers_number: bool) -> Resolved<Evaluation> {
    let value = match &scalar.word {
        Word::Template(formula) => formula.value(r.scope)?,
        Word::Plain(Text { text, span }) => {
            let (head, _) = split_path(text);
            let expression = scalar.number.as_ref().ok().map(|it| &it.0.expression);
            let used = expression.map(Expression::names).unwrap_or_default();
            let undefined = used.iter().find(|name| !r.scope.defines(name));
            let is_evaluable = expression.is_some() && undefined.is_none();
            let is_path = names::is_name(head) && !text.contains(' ');
            let is_own = is_path && r.namespace.get(head).is_some() && head != UNLIMITED;
            if is_path && !is_evaluable && !head.starts_with(char::is_numeric)
                || is_own && !(is_evaluable && prefers_number)
            {
                return Ok(Evaluation::Name(text.clone()));
            }
            optional(&undefined, |name| check_not_in_expression(name, *span))?;
            scalar.number.clone()?.0.value(r.scope)?
        }
    };
    Ok(match value.as_str() {
        Some(UNLIMITED) => Evaluation::Number(u64::MAX.into()),
        Some(text) => Evaluation::Name(text.into()),
        None if value.kind() == ValueKind::Bool => {
            Evaluation::Number(u8::from(value.is_true()).into())
        }
        None => Evaluation::Number(value),
    })
}

/// A constant looks like a name that any expression could use, but is not.
fn check_not_in_expression(name: &str, span: Span) -> Resolved<()> {
    if Constant::named(name).is_some() {
        let message = format!("the constant `{name}` cannot stand in an expression");
        return mistake(span, message, "to combine flags, write a list: `[A, B]`");
    }
    Ok(())
}

pub fn scalar_argument(
    r: &mut Resolver,
    parameter: Parameter,
    scalar: &NameOrNumber,
) -> Resolved<RawArgument> {
    let (span, takes) = (scalar.word.span(), parameter.takes());
    if takes == Takes::Text {
        let text = scalar.word.get(r.scope)?;
        return match r.namespace.get(split_path(&text).0) {
            _ if &*text == "nullptr" => Ok(RawArgument::Null),
            _ if text.contains('\0') => wrong_argument(parameter, span, "a zero byte"),
            Some(Referent::Saved(_) | Referent::Lost | Referent::Refused) => {
                named(r, parameter, &text, span)
            }
            _ => Ok(RawArgument::Text(text)),
        };
    }
    // An id may be any text, even a number.
    if takes == Takes::Handle(HandleKind::Node)
        && let Some(node) = node_argument(r, &scalar.word)?
    {
        return Ok(node);
    }
    match evaluate(r, scalar, takes.is_numeric())? {
        Evaluation::Number(value) => number(parameter, &value, span),
        Evaluation::Name(name) => named(r, parameter, &name, span),
    }
}

/// The bits of one element of `{u32: ...}`.
pub fn element_argument(
    r: &Resolver,
    element: ElementType,
    scalar: &NameOrNumber,
) -> Resolved<u64> {
    let span = scalar.word.span();
    let value = match evaluate(r, scalar, true)? {
        Evaluation::Number(value) => value,
        Evaluation::Name(name) => match Constant::named(&name) {
            Some(constant) => constant.value().into(),
            None => return Err(unknown_word(r, &name, span, None, "a number or a constant")),
        },
    };
    Ok(data::element_bits(element, &value, span)?)
}

pub fn named(
    r: &mut Resolver,
    parameter: Parameter,
    text: &str,
    span: Span,
) -> Resolved<RawArgument> {
    let (head, path) = split_path(text);
    if r.namespace.get(head).is_none() {
        return unbound(r, parameter, text, span);
    }
    let referent = r.find().pick(&plain(head, span), "an argument", Some)?;
    let takes = parameter.takes();
    let is_pitched = |region| r.buffers().kind(region) == MemoryKind::Pitched;
    let wrong_kind = || {
        let found = format!("{}, which is {}", quote(text), referent.noun());
        wrong_argument(parameter, span, &found)
    };
    let (kind, handle) = match (referent, takes) {
        (Referent::Saved(id), _) => {
            return saved_argument(&r.instance.saved, parameter, id, path, span);
        }
        (Referent::Buffer(region), Takes::Integer) if path == ".pitch" && is_pitched(region) => {
            return Ok(RawArgument::Pitch(region.buffer));
        }
        _ if !path.is_empty() => return wrong_argument(parameter, span, &quote(text)),
        (Referent::Buffer(region), _) => return buffer(r.buffers(), parameter, region, span),
        (Referent::Device, Takes::Integer) if parameter.of_type.size() == 4 => {
            return Ok(RawArgument::Device);
        }
        (Referent::Handle(handle), _) => (handle.into(), handle.into()),
        (Referent::Condition(id, _), _) => (HandleKind::Condition, RawArgument::Condition(id)),
        _ => return wrong_kind(),
    };
    match takes {
        Takes::Handle(wanted) if wanted == kind => Ok(handle),
        Takes::Untyped if parameter.points_to_a_value() => Ok(RawArgument::Indirect(handle.into())),
        _ => wrong_kind(),
    }
}

pub fn buffer(
    b: BufferView,
    parameter: Parameter,
    region: Region,
    span: Span,
) -> Resolved<RawArgument> {
    let takes = parameter.takes();
    if region.buffer == BufferId::NULL {
        return match takes.is_numeric() || matches!(takes, Takes::Array(_) | Takes::Struct) {
            true => wrong_argument(parameter, span, "`nullptr`"),
            false => Ok(RawArgument::Null),
        };
    }
    let address = RawArgument::Address(b.check_whole_array(region, span)?);
    let kind = b.kind(region);
    let is_array = kind == MemoryKind::Array;
    let fits = match takes {
        Takes::Handle(handle) => handle == HandleKind::Array && is_array,
        Takes::DeviceAddress | Takes::Untyped => !is_array && !parameter.is_kernel(),
        // The host follows such a pointer, with no check.
        Takes::Pointer(to) => {
            let is_number = matches!(to.shape, Shape::Signed | Shape::Unsigned | Shape::Float);
            is_number && kind.is_host_visible() && region.size >= to.size as u64
        }
        _ => false,
    };
    if !fits {
        let found = format!("{}, which is {kind} memory", b.instance.describe(region));
        return wrong_argument(parameter, span, &found);
    }
    Ok(match (takes, parameter.name) {
        (Takes::Untyped, "kernelParams" | "args") => RawArgument::Indirect(Box::new(address)),
        _ => address,
    })
}

/// A name that no step has bound: a kernel, a condition, a constant or a word of CUDA's.
fn unbound(
    r: &mut Resolver,
    parameter: Parameter,
    text: &str,
    span: Span,
) -> Resolved<RawArgument> {
    let takes = parameter.takes();
    let found = match (takes, text) {
        _ if let Some(handle) = parameter.kernel_handle() => {
            launch::own_kernel(r, text).map(|id| RawArgument::Kernel(id, handle))
        }
        (Takes::Handle(HandleKind::Context), "context") => {
            Some(RawArgument::Context(r.here.context))
        }
        (Takes::Handle(HandleKind::Stream), "CU_STREAM_LEGACY" | "cudaStreamLegacy") => {
            Some(RawArgument::Stream(StreamId::LEGACY))
        }
        (Takes::Handle(HandleKind::Stream), "CU_STREAM_PER_THREAD" | "cudaStreamPerThread") => {
            Some(RawArgument::Stream(StreamId::PER_THREAD))
        }
        (Takes::Handle(HandleKind::Condition), _) => {
            let mut conditions = live_graphs(r).flat_map(|graph| r.graphs.conditions(graph));
            let found = conditions.rfind(|(known, _)| **known == *text);
            found.map(|&(_, id)| RawArgument::Condition(id))
        }
        _ => None,
    };
    let members = match takes {
        Takes::Enum(members) => Some(members),
        _ => None,
    };
    match (found, Constant::named(text), members) {
        (Some(found), ..) => Ok(found),
        _ if r.spec.kernel(text).is_some() => {
            wrong_argument(parameter, span, &format!("`{text}`, which is a kernel"))
        }
        (_, None, _) => Err(unknown_word(r, text, span, members, parameter.advice())),
        (_, Some(constant), Some(members)) if !members.contains(&constant) => {
            let message = format!("`{text}` is not a `{}`", parameter.of_type.name());
            let note = "to pass a value that the type does not have, write its number";
            let problem = Diagnostic::new(span, message).note(note);
            let names = members.iter().map(|member| member.name());
            Err(problem.suggest(text, names).into())
        }
        (_, _, None) if takes != Takes::Integer => wrong_argument(parameter, span, "a constant"),
        (_, Some(constant), _) => Ok(RawArgument::Constants(vec![constant])),
    }
}

/// Refuses a variable's name where a bare word is text, since its value is more likely meant.
pub fn check_not_a_variable(r: &Resolver, word: &Word) -> Resolved<()> {
    let Some(name) = word.plain().filter(|it| r.scope.case.has_variable(it)) else {
        return Ok(());
    };
    let help = format!("for its value, write `\"{{{{ {name} }}}}\"`");
    mistake(word.span(), format!("`{name}` is only text here"), help)
}

/// `members` are the constants that would fit, if only some would.
fn unknown_word(
    r: &Resolver,
    text: &str,
    span: Span,
    members: Option<&[Constant]>,
    advice: &str,
) -> Stop {
    if r.namespace.has_lost(split_path(text).0) {
        return Stop::Consequence;
    }
    let is_cudas = text.starts_with("CU") || text.starts_with("cuda");
    let message = match is_cudas {
        true => format!("unknown CUDA constant {}", quote(text)),
        false => format!("nothing is named {}", quote(text)),
    };
    let mut problem = Diagnostic::new(span, message).help(format!("this takes {advice}"));
    let near = match members {
        _ if text.eq_ignore_ascii_case("null") => Some("nullptr"),
        Some(members) => {
            let names = members.iter().map(|member| member.name());
            return Stop::BadField(problem.suggest(text, names).into());
        }
        None if is_cudas => nearest(text, Constant::all().map(|it| -> &str { it.name() })),
        None => {
            let mut own = Vec::from_iter(r.namespace.own().map(|(name, _)| name));
            own.extend(r.spec.kernels.iter().map(|kernel| &*kernel.name));
            let ids = live_graphs(r).flat_map(|graph| r.graphs.ids(graph).keys());
            own.extend(ids.map(|id| &**id));
            own.sort_unstable();
            nearest(text, own.into_iter().take(1000).chain(["nullptr"]))
        }
    };
    // A kernel or a node may have this very name, and not be what the place takes.
    if near == Some(text) {
        let name = quote(text);
        problem.message = format!("{name} is a kernel or a node, and cannot stand here");
    } else if let Some(near) = near {
        problem = problem.help(format!("did you mean `{near}`?"));
    }
    Stop::BadField(problem.into())
}

fn number(parameter: Parameter, value: &Value, span: Span) -> Resolved<RawArgument> {
    let bits = 8 * parameter.of_type.size() as u32;
    let range = match (parameter.takes(), parameter.of_type.shape()) {
        (Takes::Float, _) => {
            let float = data::element_bits(ElementType::F64, value, span)?;
            return Ok(RawArgument::Float(f64::from_bits(float)));
        }
        (Takes::Integer, Shape::Signed) => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        (Takes::Integer, _) => 0..=(1 << bits) - 1,
        (Takes::Enum(_), _) => -(1 << (bits - 1))..=(1 << bits) - 1,
        (Takes::Untyped, _) if parameter.holds_a_number() => 0..=u64::MAX.into(),
        _ => return wrong_argument(parameter, span, &quote(&to_text(value))),
    };
    Ok(RawArgument::Number(integer(value, range, span)?))
}
