//! The contexts that calls make current, and the memory and handles that end with one.

use std::collections::HashSet;

use super::saved::{holds_an_address, unnamed};
use super::signature::{Passed, Takes, is_texture_or_surface, plain_name};
use crate::catalogue::Function;
use crate::effects::gives_ownership;
use crate::plan::resolve::state::{ContextOwned, ContextRef, Referent};
use crate::plan::resolve::{Resolved, Resolver};
use crate::plan::{RawArgument, SavedId, SavedPlace, SavedType};

/// Follows the thread's stack of contexts, and gives a new handle to the current one.
pub fn note(r: &mut Resolver, function: Function, passed: &[Passed]) -> Resolved<()> {
    let Some(first) = passed.first().filter(|_| r.here.may_succeed()) else {
        return Ok(());
    };
    let (given, written) = match first.value {
        RawArgument::Saved(ref place) => (Some(r.contexts.held_by(place.id)), None),
        RawArgument::Context(id) => (Some(ContextRef::OfAStep(id)), None),
        RawArgument::Save(id, _) => {
            let place = SavedPlace::whole(id, r.instance.saved[id.0].element);
            (None, Some(place))
        }
        RawArgument::PointerTo(ref place) => (None, Some(place.clone())),
        _ => (None, None),
    };
    let saved = written.as_ref().map(|place| place.id);
    let current = r.contexts.current(&r.here, &r.instance.topology);
    let stack = r.contexts.stack(&r.here);
    match (function.name(), written) {
        ("cuCtxCreate", _) => stack.push(saved.map(ContextRef::Saved)),
        ("cuCtxPushCurrent", _) => stack.push(given),
        ("cuCtxSetCurrent" | "cudaSetDevice", _) => {
            stack.pop();
            stack.extend((first.value != RawArgument::Null).then_some(given));
        }
        ("cuCtxPopCurrent", _) => {
            stack.pop();
            r.contexts.set_alias(saved, current);
        }
        ("cuCtxGetCurrent", _) => r.contexts.set_alias(saved, current),
        ("cuCtxDestroy", _) if let Some(context) = given => {
            stack.pop_if(|top| *top == given);
            end(r, context)?;
        }
        (_, Some(new)) if gives_ownership(function) && ends_with_its_context(new.of_type) => {
            r.add_to_context(ContextOwned::Saved(new.start()));
        }
        _ => {}
    }
    Ok(())
}

fn ends_with_its_context(handle: SavedType) -> bool {
    let handles = ["stream", "event", "module", "array", "mipmappedarray"];
    handles.contains(&&*plain_name(handle)) || is_texture_or_surface(handle)
}

/// Ends what was made in a context. Teardown releases what steps make, so that must be gone by now.
pub fn end(r: &mut Resolver, context: ContextRef) -> Resolved<()> {
    let (here, mut freed) = (r.here.span(), HashSet::new());
    let mut made_by_steps = vec![];
    for resource in r.contexts.end(context) {
        match resource {
            ContextOwned::Saved(at) => r.saves.destroy(at, here),
            ContextOwned::BufferOfACall(id) => _ = freed.insert(id),
            ContextOwned::BufferOfAStep(id) => {
                made_by_steps.push(Referent::Buffer(r.instance.whole(id)))
            }
            ContextOwned::HandleOfAStep(handle) => made_by_steps.push(Referent::Handle(handle)),
        }
    }
    for (&at, value) in &r.saves.known().values {
        if matches!(value, RawArgument::Address(region) if freed.contains(&region.buffer)) {
            r.saves.destroy(at, here);
        }
    }
    for id in freed {
        r.lifetimes.end_with_context(id, here);
    }
    match made_by_steps.iter().find(|it| it.is_live(&r.lifetimes)) {
        Some(live) => {
            let message = format!("this also ends {}, which another step made", live.noun());
            r.here.mistake(message, "`free` or `destroy` that first")
        }
        None => Ok(()),
    }
}

/// Ends all saved memory and handles, but for those that CUDA keeps apart from any context.
pub fn end_all(r: &mut Resolver) {
    let here = r.here.span();
    for (&at, value) in &r.saves.known().values {
        match *value {
            RawArgument::Address(it) => r.lifetimes.end_with_context(it.buffer, here),
            RawArgument::Number(_) | RawArgument::Pitch(_) => continue,
            _ => {}
        }
        r.saves.destroy(at, here);
    }
    for (id, saved) in (0..).map(SavedId).zip(&r.instance.saved) {
        let is_a_handle = matches!(unnamed(saved.element).takes(), Takes::Handle(_));
        let lasts = ["context", "library", "kernel"].contains(&&*plain_name(saved.element));
        let is_an_address = holds_an_address(&SavedPlace::whole(id, saved.element));
        if is_a_handle && !lasts || is_an_address || is_texture_or_surface(saved.element) {
            for index in 0..saved.count.unwrap_or(1) {
                r.saves.destroy((id, index * saved.element.size()), here);
            }
        }
    }
}
