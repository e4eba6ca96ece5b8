//! Saved values: their parts, and where they may be passed.

use super::argument::wrong_argument;
use super::scalar::{plain, split_path};
use super::signature::{HandleKind, Parameter, Takes, plain_name};
use crate::catalogue::Shape;
use crate::plan::resolve::state::Referent;
use crate::plan::resolve::{Resolved, Resolver, mistake};
use crate::plan::{RawArgument, SavedId, SavedPlace, SavedType, SavedValue, Term};
use crate::spec::words::ElementType;
use crate::spec::{Diagnostic, Span, quote};

pub fn unnamed(of_type: SavedType) -> Parameter {
    Parameter { name: "", of_type }
}

pub fn holds_an_address(place: &SavedPlace) -> bool {
    unnamed(place.of_type).is_address()
}

/// Whether it is what `as: u64` saves, which may be an address or a handle as well as a number.
pub fn is_untyped_word(of_type: SavedType) -> bool {
    of_type == SavedType::Element(ElementType::U64)
}

/// Whether a value of one type may be copied to the other.
fn is_convertible(from: SavedType, to: SavedType) -> bool {
    use Takes::{DeviceAddress, Enum, Handle, Integer, Untyped};
    let is_same = plain_name(from) == plain_name(to)
        && from.size() == to.size()
        && (from == to || !to.name().is_empty());
    match (unnamed(from).takes(), unnamed(to).takes()) {
        (Takes::Array(_), _) => false,
        (Integer | Enum(_), Integer | Enum(_))
        | (DeviceAddress | Untyped, DeviceAddress | Untyped) => true,
        (Takes::Float, Takes::Float) => from.size() == to.size(),
        (Integer, DeviceAddress | Untyped | Handle(_)) => is_untyped_word(from),
        (DeviceAddress | Untyped | Handle(_), Integer) => is_untyped_word(to),
        // A `CUkernel` may be launched in place of a `CUfunction`.
        (Handle(_), Handle(HandleKind::Kernel)) => {
            ["kernel", "function"].contains(&&*plain_name(from))
        }
        _ => is_same,
    }
}

/// Follows a path such as `.Width`, `[1].type` or `.1.type` into a saved value.
fn place(saved: &SavedValue, id: SavedId, path: &str, span: Span) -> Resolved<SavedPlace> {
    let mut place = SavedPlace::whole(id, saved.element);
    let mut count = saved.count;
    for part in path.split(['.', '[', ']']).filter(|part| !part.is_empty()) {
        let lacks = |what| {
            format!(
                "`{}{}` has no {what} {}",
                saved.name,
                place.path,
                quote(part)
            )
        };
        if let (None, Shape::Array(element)) = (count, place.of_type.shape()) {
            count = Some(place.of_type.size() / element.size);
            place.of_type = SavedType::Catalogue(element);
        }
        if let Some(count) = count.take() {
            let Some(index) = part.parse::<usize>().ok().filter(|&index| index < count) else {
                let help = format!("its elements are 0 to {}", count - 1);
                return mistake(span, lacks("element"), help);
            };
            place.offset += index * place.of_type.size();
            place.path = format!("{}[{index}]", place.path).into();
            continue;
        }
        let fields = match place.of_type.shape() {
            Shape::Struct(fields) => fields,
            _ => &[],
        };
        let Some(field) = fields.iter().find(|field| field.name == part) else {
            let problem = Diagnostic::new(span, lacks("field"));
            let names = fields.iter().map(|field| field.name);
            return Err(problem.suggest(part, names).into());
        };
        place.offset += field.offset;
        place.of_type = SavedType::Catalogue(field.of_type);
        place.path = format!("{}.{part}", place.path).into();
    }
    Ok(place)
}

/// Whether the place is the whole of an array that `count` made.
fn is_array(saved: &SavedValue, place: &SavedPlace) -> bool {
    saved.count.is_some() && place.path.is_empty()
}

pub fn describe_place(saved: &SavedValue, place: &SavedPlace) -> String {
    let array = if is_array(saved, place) { "[]" } else { "" };
    let (name, path) = (&saved.name, &place.path);
    match place.of_type.name() {
        "" => format!("`{name}{path}`, which is a union"),
        of_type => format!("`{name}{path}`, whose type is `{of_type}{array}`"),
    }
}

/// Passes a saved value by value or by pointer, as the parameter's type says.
pub fn saved_argument(
    all: &[SavedValue],
    parameter: Parameter,
    id: SavedId,
    path: &str,
    span: Span,
) -> Resolved<RawArgument> {
    let saved = &all[id.0];
    let place = place(saved, id, path, span)?;
    let (of_type, is_array) = (place.of_type, is_array(saved, &place));
    let is_by_pointer = match parameter.takes() {
        Takes::Pointer(pointee) => {
            let is_struct = matches!(pointee.shape, Shape::Struct(_));
            let pointee = SavedType::Catalogue(pointee);
            (is_convertible(of_type, pointee) || is_struct && of_type == pointee)
                && of_type.size() == pointee.size()
        }
        Takes::Text => is_array && of_type.name() == "char",
        Takes::Untyped => parameter.points_to_a_value() || is_array,
        _ => false,
    };
    let is_by_value = is_convertible(of_type, parameter.of_type)
        || parameter.holds_a_number() && unnamed(of_type).takes() == Takes::Integer
        || parameter.is_kernel() && plain_name(of_type) == "kernel";
    if is_by_pointer && saved.is_counter {
        let found = "a counter, which only its callback may change";
        wrong_argument(parameter, span, found)
    } else if is_by_pointer {
        Ok(RawArgument::PointerTo(place))
    } else if is_by_value && !is_array {
        Ok(RawArgument::Saved(place))
    } else {
        wrong_argument(parameter, span, &describe_place(saved, &place))
    }
}

/// The saved value, or the part of one, that `NAME` or `NAME.PATH` names.
pub fn saved_place(r: &Resolver, text: &str, span: Span) -> Resolved<SavedPlace> {
    let (head, path) = split_path(text);
    let wanted = "a value that a `call` saved";
    let id = r.find().pick(&plain(head, span), wanted, |it| match it {
        Referent::Saved(id) => Some(id),
        _ => None,
    })?;
    place(&r.instance.saved[id.0], id, path, span)
}

/// Reads a place as text, as bytes or as a number, as its type says.
pub fn saved_term(all: &[SavedValue], place: SavedPlace) -> Term<RawArgument> {
    let element = match place.of_type.shape() {
        _ if is_array(&all[place.id.0], &place) => Some(place.of_type),
        Shape::Array(element) => Some(SavedType::Catalogue(element)),
        Shape::Struct(_) => return Term::SavedBytes(place),
        _ => None,
    };
    // UUIDs, LUIDs and IPC handles are arrays of `char` too, but a zero does not end them.
    let binary_fields = [".bytes", ".luid", ".reserved"];
    let is_binary = binary_fields.iter().any(|it| place.path.ends_with(it));
    match element {
        Some(element) if element.size() == 1 && !is_binary => Term::SavedText(place),
        Some(_) => Term::SavedBytes(place),
        None if place.of_type.points_to_text() => Term::SavedText(place),
        None => Term::Scalar(RawArgument::Saved(place)),
    }
}
