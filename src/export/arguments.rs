//! A call's arguments as C++, by the types of its parameters.

use super::text::{self, size};
use super::writer::Writer;
use super::{contexts, images, kernel};
use crate::calls::{CudaCall, Slot, Value};
use crate::catalogue::{Field, Shape, Type};
use crate::plan::{BufferId, KernelHandle, Region, SavedPlace, SavedType};
use crate::spec::words::{Api, ElementType, MemoryKind};

/// The two types that an address can have.
const POINTER: &str = "char*";
const INTEGER: &str = "CUdeviceptr";

/// A struct that is this small, and that passes by value, is written in place.
const LARGEST_INLINE_STRUCT: usize = 32;

/// A field of a struct that a call writes.
pub struct WrittenField {
    pub slot: Slot,
    pub place: String,
    /// The statement that copies it to the slot's variable.
    pub keep: String,
}

fn type_name(of_type: Type) -> String {
    text::type_name(SavedType::Catalogue(of_type))
}

/// Declares whatever the arguments point to, and gives the text of each.
pub fn of_call(w: &mut Writer, call: &CudaCall, written: &mut Vec<WrittenField>) -> Vec<String> {
    let pairs = call
        .function
        .parameters(w.instance.cuda)
        .iter()
        .zip(&call.arguments);
    pairs
        .map(|(&(name, of_type), value)| of_argument(w, name, of_type, value, written))
        .collect()
}

fn of_argument(
    w: &mut Writer,
    name: &'static str,
    of_type: Type,
    value: &Value,
    written: &mut Vec<WrittenField>,
) -> String {
    let pointee = of_type.pointee();
    match value {
        Value::Struct(fields) if let Some(all) = inline_fields(of_type, fields) => {
            let given = |field: &Field| fields.iter().find(|(name, _)| *name == field.name);
            let texts = all
                .iter()
                .map(|field| match (given(field), field.of_type.shape) {
                    (Some((_, value)), _) => {
                        of_argument(w, field.name, field.of_type, value, written)
                    }
                    (None, Shape::Signed | Shape::Unsigned) => "0".into(),
                    (None, _) => "{}".into(),
                });
            format!("{}{{{}}}", type_name(of_type), text::list(texts))
        }
        Value::Save(new) => {
            let variable = w
                .variables
                .of(Slot::Saved(new.id), &text::type_name(new.element));
            let (places, initials) = match (&new.initial, new.count) {
                (Some(Value::Array(all)), Some(_)) => (
                    (0..all.len())
                        .map(|index| format!("{variable}[{index}]"))
                        .collect(),
                    &all[..],
                ),
                (initial, _) => (vec![variable.clone()], initial.as_slice()),
            };
            for (place, initial) in places.iter().zip(initials) {
                match new.element {
                    SavedType::Catalogue(element) => assign(w, place, element, initial, written),
                    SavedType::Element(_) => {
                        let text = scalar(w, initial, None);
                        w.draft.line(format!("{place} = {text};"));
                    }
                }
            }
            pointer_as(
                of_type,
                new.element,
                if new.count.is_some() {
                    variable
                } else {
                    format!("&{variable}")
                },
            )
        }
        Value::PointerTo(place) => {
            let pointer = format!("&{}", saved(w, place));
            // For a whole array, that is the address of its first element too.
            format!("({}){pointer}", of_type.name)
        }
        Value::Array(elements) if elements.is_empty() => "nullptr".into(),
        Value::Struct(_) => {
            let local = w.draft.local("params");
            let struct_type = pointee.unwrap_or(of_type);
            w.draft
                .line(format!("{} {local} = {{}};", type_name(struct_type)));
            assign(w, &local, struct_type, value, written);
            format!("{}{local}", if pointee.is_some() { "&" } else { "" })
        }
        Value::Array(elements) => {
            let element = pointee.expect("only a pointer takes a list");
            let texts = text::list(
                elements
                    .iter()
                    .map(|each| of_argument(w, name, element, each, written)),
            );
            let element_name = match elements.first() {
                Some(&Value::Element(element, _)) => text::element_type(element),
                _ => type_name(element),
            };
            let local = w.draft.local(name);
            // A linker writes to its options until it is destroyed.
            let lasts = if name.ends_with("Values") {
                "static "
            } else {
                ""
            };
            w.draft
                .line(format!("{lasts}{element_name} {local}[] = {{{texts}}};"));
            local
        }
        &Value::Out(slot) => {
            let wanted = pointee
                .filter(|pointee| pointee.shape != Shape::Void)
                .map(type_name);
            let (variable, actual) = destination(w, slot, wanted.clone());
            let is_exact = wanted.is_none_or(|wanted| wanted == actual);
            if is_exact {
                format!("&{variable}")
            } else {
                format!("({})&{variable}", of_type.name)
            }
        }
        // A file descriptor, which CUDA takes in a pointer.
        Value::Saved(place)
            if pointee.is_some() && place.of_type == SavedType::Element(ElementType::I32) =>
        {
            format!("({})intptr_t({})", of_type.name, saved(w, place))
        }
        _ if needs_a_cast(value, of_type) => {
            format!("({})({})", of_type.name, scalar(w, value, Some(of_type)))
        }
        _ => scalar(w, value, Some(of_type)),
    }
}

fn assign(
    w: &mut Writer,
    place: &str,
    of_type: Type,
    value: &Value,
    written: &mut Vec<WrittenField>,
) {
    match value {
        _ if value.is_zero() => {}
        Value::Array(elements) if let Shape::Array(element) = of_type.shape => {
            for (index, value) in elements.iter().enumerate() {
                assign(w, &format!("{place}[{index}]"), element, value, written);
            }
        }
        Value::Struct(fields)
            if of_type.pointee().is_none()
                && (!place.contains('.') || inline_fields(of_type, fields).is_none()) =>
        {
            for (name, value) in fields {
                let field = of_type.field(name).expect("the struct has this field");
                assign(w, &format!("{place}.{name}"), field.of_type, value, written);
            }
        }
        &Value::Written(slot) => {
            let (variable, actual) = destination(w, slot, Some(type_name(of_type)));
            let cast = if actual == type_name(of_type) {
                String::new()
            } else {
                format!("({actual})")
            };
            written.push(WrittenField {
                slot,
                place: place.into(),
                keep: format!("{variable} = {cast}{place};"),
            });
        }
        _ => {
            let text = of_argument(w, "list", of_type, value, written);
            w.draft.line(format!("{place} = {text};"));
        }
    }
}

/// The variable that a call fills, and its type. The call's own type is used if any will do.
fn destination(w: &mut Writer, slot: Slot, wanted: Option<String>) -> (String, String) {
    let of_type = match slot {
        Slot::Buffer(buffer) | Slot::Base(buffer) if has_address(w, buffer) => {
            address_type(w, buffer).into()
        }
        Slot::Local(_, element) if wanted.is_none() => text::element_type(element),
        _ => wanted.unwrap_or_default(),
    };
    let Slot::Local(name, _) = slot else {
        return (w.variables.of(slot, &of_type), of_type);
    };
    let local = w.draft.local(name);
    w.draft.line(format!("{of_type} {local} = {{}};"));
    w.draft.keep_in_local(slot, local.clone());
    (local, of_type)
}

/// A number, a handle or an address. With no type, it is a kernel's argument or is compared.
pub fn scalar(w: &mut Writer, value: &Value, of_type: Option<Type>) -> String {
    let wanted = of_type.map(|of_type| {
        if of_type.shape == Shape::Unsigned {
            INTEGER
        } else {
            POINTER
        }
    });
    match *value {
        Value::Number(number) => text::integer(number),
        Value::Bytes(bytes) => size(bytes),
        Value::Element(element, bits) if of_type.is_some() => text::element(element, bits),
        Value::Element(element, bits) => format!(
            "{}({})",
            text::element_type(element),
            text::element(element, bits)
        ),
        Value::Address(0) if wanted != Some(INTEGER) => "nullptr".into(),
        Value::Address(address) => convert(address.to_string(), INTEGER, wanted),
        Value::Constant(constant) => constant.name().into(),
        Value::Flags(ref flags) if flags.is_empty() => "0".into(),
        Value::Flags(ref flags) => Vec::from_iter(flags.iter().map(|flag| flag.name())).join(" | "),
        Value::Within {
            buffer,
            rows,
            bytes,
        } => within(w, buffer, rows, bytes, wanted),
        Value::Body(node, index) => {
            format!("{}[{index}]", w.variables.of(Slot::Bodies(node), ""))
        }
        Value::Arguments(ref all) => {
            format!(
                "arguments({})",
                text::list(all.iter().map(|each| scalar(w, each, None)))
            )
        }
        Value::Slot(Slot::Base(buffer)) => {
            let actual = address_type(w, buffer);
            convert(w.variables.of(Slot::Base(buffer), actual), actual, wanted)
        }
        Value::Slot(Slot::DeviceAddress(buffer, offset)) => {
            let host = within(w, buffer, 0, offset, Some(POINTER));
            convert(format!("mapped_address({host})"), INTEGER, wanted)
        }
        Value::Slot(slot) => of_slot(w, slot, &of_type.map(type_name).unwrap_or_default()),
        Value::Float(number) => text::element(ElementType::F64, number.to_bits()),
        Value::Text(ref words) => text::string(words),
        Value::Indirect(ref inner) => format!("new auto({})", scalar(w, inner, None)),
        Value::Saved(ref place) => saved(w, place),
        Value::PointerTo(ref place) => format!("&{}", saved(w, place)),
        Value::Out(_) | Value::Written(_) | Value::Save(_) | Value::Struct(_) | Value::Array(_) => {
            unreachable!("these need a place of their own")
        }
    }
}

pub fn of_slot(w: &mut Writer, slot: Slot, of_type: &str) -> String {
    match slot {
        _ if let Some(local) = w.draft.local_for(slot) => local,
        Slot::Context(id) => contexts::handle(w, contexts::of(w, id)),
        Slot::Device(gpu) => contexts::device_of(w, gpu),
        Slot::HostFunction => slot.name(Some(w.instance)),
        Slot::UpdateResult(_) => w.variables.of(slot, "CUgraphExecUpdateResultInfo") + ".result",
        Slot::NumaNode => "nearest_numa_node()".into(),
        Slot::Kernel(kernel) => kernel::handle(w, kernel),
        Slot::KernelAs(id, handle @ (KernelHandle::Function | KernelHandle::Kernel)) => {
            images::kernel_as(w, id, handle)
        }
        Slot::Image(index, part) => images::part(w, index, part),
        Slot::Symbol(index) => {
            let home = kernel::home(w.instance, w.instance.symbols[index].kernel.0);
            format!("(const void*)&{home}::{}", slot.name(Some(w.instance)))
        }
        Slot::Counter(id) => format!("Counter<{}>()", id.0),
        Slot::GaveUpFlag => "&hold_flags[0]".into(),
        Slot::HoldLimit => "hold_limit()".into(),
        Slot::HoldFlag(hold) => format!("&hold_flags[{}]", hold.0 + 1),
        _ => w.variables.of(slot, of_type),
    }
}

pub fn saved(w: &mut Writer, place: &SavedPlace) -> String {
    match w.instance.saved[place.id.0].is_counter {
        true => format!("Counter<{}>::count.load()", place.id.0),
        false => w.variables.of(Slot::Saved(place.id), "") + &place.path,
    }
}

fn has_address(w: &Writer, buffer: BufferId) -> bool {
    w.instance.buffer(buffer).kind != MemoryKind::Array
}

pub fn address_type(w: &Writer, buffer: BufferId) -> &'static str {
    let is_pointer = w.instance.api == Api::Runtime || w.instance.buffer(buffer).kind.is_on_host();
    if is_pointer { POINTER } else { INTEGER }
}

fn within(w: &mut Writer, buffer: BufferId, rows: u64, bytes: u64, wanted: Option<&str>) -> String {
    if buffer == BufferId::NULL {
        return convert(bytes.to_string(), INTEGER, wanted);
    }
    let actual = address_type(w, buffer);
    let mut text = w.variables.of(Slot::Buffer(buffer), actual);
    if rows > 0 {
        text += &format!(
            " + {} * {}",
            size(rows),
            of_slot(w, Slot::Pitch(buffer), "size_t")
        );
    }
    if bytes > 0 {
        text += &format!(" + {}", size(bytes));
    }
    convert(text, actual, wanted)
}

/// A region's address as the host uses it.
pub fn host_pointer(w: &mut Writer, region: Region) -> String {
    within(w, region.buffer, 0, region.offset, Some(POINTER))
}

/// A region's address in the type that the instance's API takes.
pub fn address(w: &mut Writer, region: Region) -> String {
    within(
        w,
        region.buffer,
        0,
        region.offset,
        Some(w.pick(POINTER, INTEGER)),
    )
}

/// The fields of a struct that can be written in place, as a list: a small one that is no union.
fn inline_fields(of_type: Type, given: &[(&str, Value)]) -> Option<&'static [Field]> {
    let Shape::Struct(all) = of_type.shape else {
        return None;
    };
    let is_flat = all
        .iter()
        .all(|field| !matches!(field.of_type.shape, Shape::Array(_)));
    let overlaps = all.windows(2).any(|pair| pair[1].offset <= pair[0].offset);
    let has_results = given
        .iter()
        .any(|(_, value)| matches!(value, Value::Written(_)));
    (of_type.size <= LARGEST_INLINE_STRUCT && is_flat && !overlaps && !has_results).then_some(all)
}

/// Whether C++ would refuse the value where this type is wanted, though C takes its bits.
fn needs_a_cast(value: &Value, wanted: Type) -> bool {
    match (value, wanted.shape) {
        (Value::Constant(constant), Shape::Enum(members)) => !members.contains(constant),
        (
            Value::Number(_) | Value::Flags(_),
            Shape::Enum(_) | Shape::Pointer(_) | Shape::Handle,
        ) => true,
        (Value::Number(number), Shape::Unsigned) => *number < 0,
        (Value::Text(_), Shape::Pointer(pointee)) => !pointee.is_const,
        (Value::Float(_), _) => wanted.size == 4,
        (Value::Within { .. }, Shape::Pointer(pointee)) => pointee.shape != Shape::Void,
        (Value::Saved(place), _) => text::type_name(place.of_type) != type_name(wanted),
        _ => false,
    }
}

/// A pointer to `actual`, as the pointer that is wanted.
fn pointer_as(wanted: Type, actual: SavedType, pointer: String) -> String {
    let fits = |pointee: Type| {
        pointee.shape == Shape::Void || type_name(pointee) == text::type_name(actual)
    };
    if wanted.pointee().is_some_and(fits) {
        pointer
    } else {
        format!("({}){pointer}", wanted.name)
    }
}

fn convert(address: String, actual: &str, wanted: Option<&str>) -> String {
    match wanted {
        Some(wanted) if wanted != actual && address.contains(' ') => {
            format!("({wanted})({address})")
        }
        Some(wanted) if wanted != actual => format!("({wanted}){address}"),
        _ => address,
    }
}
