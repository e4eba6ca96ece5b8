//! `call` steps, whose arguments planning has already checked against the function's signature.

use super::builder::Builder;
use super::pool;
use crate::calls::action::{Handling, Reading};
use crate::calls::value::{KernelRef, NewSaved, Slot, Value};
use crate::catalogue::names::{cuFuncGetModule, cuKernelGetLibrary};
use crate::plan::{Extras, KernelHandle, KernelId, RawArgument, RawCall, ValueCheck};
use crate::spec::words::MemoryKind;

pub fn lower(b: &mut Builder, call: &RawCall) {
    let arguments = call
        .arguments
        .iter()
        .map(|argument| value(b, argument))
        .collect();
    if call.extras == Extras::default() {
        return b.call(call.function, arguments);
    }
    let computed = call.extras.computed.iter();
    let computed = computed.map(|(place, term)| (place.clone(), term.map(&mut |it| value(b, it))));
    let extras = Extras {
        computed: computed.collect(),
        through: call.extras.through.clone(),
        returns: call.extras.returns,
    };
    b.call_with(Handling::With(Box::new(extras)), call.function, arguments);
}

pub fn saved_value(b: &mut Builder, check: &ValueCheck<RawArgument>) -> Reading {
    Reading::Saved(Box::new(check.map(&mut |it| value(b, it))))
}

/// The harness loads a kernel as a function and a `CUkernel`, and looks the rest up from those.
fn kernel_as(b: &mut Builder, id: KernelId, handle: KernelHandle) -> Value {
    let slot = Slot::KernelAs(id, handle);
    let (function, from) = match handle {
        _ if handle == b.pick(KernelHandle::Entry, KernelHandle::Function) => {
            return Slot::Kernel(KernelRef::Own(id)).into();
        }
        KernelHandle::Module => (cuFuncGetModule, KernelHandle::Function),
        KernelHandle::Library => (cuKernelGetLibrary, KernelHandle::Kernel),
        _ => return slot.into(),
    };
    let arguments = vec![Value::Out(slot), kernel_as(b, id, from)];
    b.call_with(Handling::Harness, function, arguments);
    slot.into()
}

fn value(b: &mut Builder, argument: &RawArgument) -> Value {
    match *argument {
        RawArgument::Number(number) => Value::Number(number),
        RawArgument::Float(number) => Value::Float(number),
        RawArgument::Constants(ref all) if all.len() == 1 => all[0].into(),
        RawArgument::Constants(ref all) => Value::Flags(all.clone()),
        RawArgument::Null => Value::NULL,
        RawArgument::Text(ref text) => Value::Text(text.clone()),
        RawArgument::Address(region) if b.kind(region) == MemoryKind::Array => {
            Slot::Buffer(region.buffer).into()
        }
        RawArgument::Address(region) | RawArgument::Stale(region) => b.address(region),
        RawArgument::Pitch(buffer) => Slot::Pitch(buffer).into(),
        RawArgument::Stream(stream) => b.stream(stream),
        RawArgument::Event(event) => event.into(),
        RawArgument::Pool(pool) => pool::handle(b, pool),
        RawArgument::Physical(physical) => physical.into(),
        RawArgument::Graph(graph) => graph.into(),
        RawArgument::Exec(exec) => exec.into(),
        RawArgument::Condition(condition) => condition.into(),
        RawArgument::Node(graph, node) => b.node_uses.in_graph(graph, node).into(),
        RawArgument::Device => b.device().into(),
        RawArgument::Context(context) => Slot::Context(context).into(),
        RawArgument::Kernel(kernel, handle) => kernel_as(b, kernel, handle),
        RawArgument::Image { index, part, .. } => Slot::Image(index, part).into(),
        RawArgument::Symbol(index) => Slot::Symbol(index).into(),
        RawArgument::Counter(id) => Slot::Counter(id).into(),
        RawArgument::Saved(ref place) => Value::Saved(Box::new(place.clone())),
        RawArgument::PointerTo(ref place) => Value::PointerTo(Box::new(place.clone())),
        RawArgument::Save(id, ref initial) => {
            let saved = &b.instance.saved[id.0];
            let initial = initial.as_ref().map(|initial| value(b, initial));
            Value::Save(Box::new(NewSaved {
                id,
                element: saved.element,
                count: saved.count,
                initial,
            }))
        }
        RawArgument::Struct(ref fields) => Value::Struct(
            fields
                .iter()
                .map(|(name, field)| (*name, value(b, field)))
                .collect(),
        ),
        RawArgument::List(ref items) => {
            Value::Array(items.iter().map(|item| value(b, item)).collect())
        }
        RawArgument::Typed(element, ref all) => Value::Array(
            all.iter()
                .map(|&bits| Value::Element(element, bits))
                .collect(),
        ),
        RawArgument::Indirect(ref inner) => Value::Indirect(Box::new(value(b, inner))),
    }
}
