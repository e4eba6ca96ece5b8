//! What a `call` may not do, because it would harm the harness or the instances after it.

use super::bare::RESETS;
use super::operand::CallValue;
use super::saved::{holds_an_address, unnamed};
use super::saves::{Leftover, SavedAt};
use super::signature::{Parameter, Passed, Takes, is_texture_or_surface, plain_name};
use crate::catalogue::{EntryPoint, Function};
use crate::effects::{ByteRange, Command, Effect, Value, gives_ownership, has_any, is_query};
use crate::plan::resolve::{Resolved, Resolver, mistake};
use crate::plan::{RawArgument, Region, SavedPlace, SavedValue};

/// Why no spec may call the function, if that is so.
pub fn why_refused(function: Function, entry: &EntryPoint, is_bare: bool) -> Option<&'static str> {
    let is_named = |parts| has_any(function.name(), parts);
    Some(if !entry.returns_status && !is_named("cudaGetError") {
        "it returns no error code, and a step is judged by one"
    } else if !is_bare && (is_named(RESETS) || is_named("PrimaryCtxRelease")) {
        "it can destroy the context that cuspec itself uses; a case with `bare: true` may call it"
    } else if is_named("cuCheckpoint") {
        "it suspends a whole process"
    } else if is_named("CoredumpSet|DumpToFile|DebugDotPrint|ProfilerInitialize") {
        "it makes CUDA write a file that the spec names; for a graph, use `expect: {graph, dot}`"
    } else {
        return None;
    })
}

/// Whether the parameter is an address that the function asks about, and does not follow.
pub fn only_looks_up(function: Option<Function>, parameter: Parameter) -> bool {
    let is_named = ["ptr", "dptr", "devPtr", "p", "pHost"].contains(&parameter.name);
    function.is_some_and(is_query) && parameter.is_address() && is_named
}

/// The saved module, library, linker or array whose end is that of a new handle or address too.
pub fn parent(function: Function, passed: &[Passed], new: &SavedValue) -> Option<SavedAt> {
    let parts = "ModuleGet|LibraryGet|Enumerate|KernelGetFunction|LinkComplete|\
                 ArrayGetLevel|ArrayLevel|GetPlane";
    let takes = unnamed(new.element).takes();
    if !has_any(function.name(), parts) || takes.is_numeric() {
        return None;
    }
    passed.iter().find_map(|each| match &each.value {
        RawArgument::Saved(place) => {
            let parents = "module|library|kernel|linkstate|array";
            has_any(&plain_name(place.of_type), parents).then(|| place.start())
        }
        _ => None,
    })
}

/// Whether the parameter or field points to as many entries as a count beside it says. The
/// catalogue holds only signatures, so this goes by its name.
fn is_list(name: &str) -> bool {
    let others = "from|to|edgeData|dependencyData|map|desc|name|pciBusId|data|device_arr";
    let is_plural = name.ends_with('s') && !name.ends_with("Params") && !name.ends_with("Status");
    let is_suffixed = name.ends_with("Array") || name.ends_with("List");
    (is_plural || is_suffixed || others.split('|').any(|other| other == name)) && !is_count(name)
}

fn is_count(name: &str) -> bool {
    let is_number_of = name.starts_with("num") || name.starts_with("pNum");
    is_number_of && !has_any(name, "Levels|Channels|Blocks|bytes")
        || ["count", "len", "dataSize", "accessDescCount"].contains(&name)
}

/// CUDA trusts a count, so a list that is too short is a mistake even with an `error`.
pub fn check_counts(passed: &[Passed], saved: &[SavedValue]) -> Resolved<()> {
    for (index, list) in passed.iter().enumerate() {
        let mut neighbours = passed[index..].iter().chain(passed[..index].iter().rev());
        let is_its_size = |name| (list.parameter.name, name) == ("data", "size");
        let count =
            neighbours.find(|it| is_count(it.parameter.name) || is_its_size(it.parameter.name));
        let Some(count) = count.filter(|_| is_list(list.parameter.name)) else {
            continue;
        };
        let needed = match &count.value {
            RawArgument::Save(_, Some(initial)) => initial,
            RawArgument::List(items) if !items.is_empty() => &items[0],
            value => value,
        };
        if let (&RawArgument::Number(needed), Some(room)) = (needed, room(list, saved))
            && needed > room as i128
        {
            let (count, name) = (count.parameter.name, list.parameter.name);
            let message = format!("`{count}` is {needed}, but `{name}` has room for {room}");
            let help = "list more entries, or give its `save` a larger `count`";
            return mistake(list.span, message, help);
        }
    }
    Ok(())
}

/// The entries behind a pointer, or the bytes behind a `void*`.
fn room(passed: &Passed, saved: &[SavedValue]) -> Option<usize> {
    let unit = match passed.parameter.takes() {
        Takes::Pointer(pointee) => pointee.size,
        Takes::Untyped | Takes::DeviceAddress => 1,
        _ => return None,
    };
    match &passed.value {
        RawArgument::List(items) => Some(items.len()),
        RawArgument::Struct(_) => Some(1),
        other => other.bytes_behind(saved)?.checked_div(unit),
    }
}

/// CUDA does not check a handle. It does look an address up, so a freed one may still go to a
/// query, or to a step that must fail. It looks a texture or surface object up too.
pub fn check_not_destroyed(r: &Resolver, function: Function, passed: &[Passed]) -> Resolved<()> {
    let may_take_freed = is_query(function) || !r.here.may_succeed();
    let is_looked_up = |place: &SavedPlace| {
        may_take_freed && holds_an_address(place)
            || is_texture_or_surface(place.of_type) && is_query(function) && !r.here.may_succeed()
    };
    let mut result = Ok(());
    for each in passed {
        each.value.walk(&mut |part| match part {
            RawArgument::Saved(place) if result.is_ok() && !is_looked_up(place) => {
                result = r.saves.check_not_destroyed(place.start(), each.span);
            }
            _ => {}
        });
    }
    result
}

/// Teardown releases what the other steps made, so a `call` must not do it first.
pub fn check_ownership(r: &mut Resolver, effect: &Effect<CallValue>) -> Resolved<()> {
    let (victim, is_final) = match effect {
        Effect::Free(victim) | Effect::Destroy(victim) => (victim, true),
        Effect::Queue(stream, commands) if let [Command::Free(victim)] = &commands[..] => {
            let stream = stream.as_ref().and_then(|stream| stream.stream().ok());
            (victim, stream.and_then(|id| r.find().capture(id)).is_none())
        }
        Effect::AddNode(node) if let [Command::Free(victim)] = &node.commands[..] => {
            (victim, false)
        }
        Effect::Unregister(victim) | Effect::Unmap(ByteRange(victim, _)) => (victim, false),
        _ => return Ok(()),
    };
    let is_of_a_step = match (effect, victim.region(), victim.source()) {
        (Effect::Unregister(_), Some(Region { buffer, .. }), _) => {
            let mut registrations = r.memory.registrations(buffer);
            registrations.any(|start| !r.saves.has_leftover(Leftover::Registration(buffer, start)))
        }
        (Effect::Unmap(_), Some(region), _) => r.memory.is_mapped(region.buffer),
        (_, _, Some(at)) => {
            if is_final && r.here.may_succeed() {
                r.saves.destroy(at, r.here.span());
            }
            let message = match r.saves.saver(at.0) {
                _ if !r.here.may_succeed() => return Ok(()),
                Some(saver) if gives_ownership(saver) => return Ok(()),
                Some(saver) => {
                    format!("`{saver}` only looked this up, so a `call` may not destroy it")
                }
                None => "a `call` may not free an address that is computed".into(),
            };
            return mistake(victim.span, message, "destroy what a `call` created");
        }
        _ => !victim.is_null(),
    };
    if is_of_a_step {
        let message = "a `call` may not free or destroy what another step made";
        let help = "use the step that undoes that one, or create it with a `call`";
        return mistake(victim.span, message, help);
    }
    Ok(())
}
