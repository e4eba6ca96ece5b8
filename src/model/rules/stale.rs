//! Finds calls that hand CUDA something which is gone, either directly or inside a graph.
//!
//! Such a call is unsafe whether or not its work ever runs, and whatever result the step expects.

use super::operands::Operands;
use crate::model::graph::{BuiltGraph, Resource};
use crate::model::handles::Gone;
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::plan::{BufferId, EventId, Op, Shared, Work};
use crate::spec::Diagnostic;

/// The danger in what this step hands to CUDA, if there is one.
pub fn find(at: CurrentStep, state: &State) -> Option<Diagnostic> {
    let (gone, graphs) = (&state.gone, &state.graphs);
    let mut operands = Operands::of(at.step);
    if let Op::Export(id) = at.step.op
        && let Shared::Memory(buffer) | Shared::PoolMemory(buffer) = at.topology().export(id).of
    {
        operands.buffers.push(buffer);
    }
    for &event in &operands.awaited {
        state.events.check_record_is_known(at, event);
    }
    let of_buffer = |&id: &BufferId| {
        let message = |name, _| format!("{name} is used after it is freed");
        let note = "once the call that frees it has returned, no new call may use its address";
        let diagnostic = if_gone(at, gone, Resource::Buffer(id), message)?;
        Some(diagnostic.label("used here").note(note))
    };
    let of_event = |&id: &EventId| {
        let (original, name) = (state.events.import_of(id)?, &at.instance.names.events[id.0]);
        let message = |_, _| format!("`{name}` is used after its original is destroyed");
        if_gone(at, gone, Resource::Event(original), message)
    };
    let of_context = |&id: &_| if_gone(at, gone, Resource::Context(id), graph_uses);
    let read = operands.graphs.iter().map(|&id| graphs.get(id));
    let mut read = read.chain(operands.exec.map(|id| &graphs.exec(id).graph));
    let mut events = operands.awaited.iter().chain(&operands.events);
    read.find_map(|graph| of_graph(at, gone, graph))
        .or_else(|| operands.buffers.iter().find_map(of_buffer))
        .or_else(|| of_import(at, state))
        .or_else(|| events.find_map(of_event))
        .or_else(|| operands.contexts(at, graphs).iter().find_map(of_context))
}

/// Reports the resource if it is gone. `message` gets its name, and a word for how it ended.
fn if_gone(
    at: CurrentStep,
    gone: &Gone,
    resource: Resource,
    message: impl FnOnce(String, &'static str) -> String,
) -> Option<Diagnostic> {
    let &end = gone.resources().get(&resource)?;
    let quote = |name: &str| format!("`{name}`");
    let (name, fate) = match resource {
        Resource::Context(id) => (at.topology().describe(id), "destroyed"),
        Resource::Pool(id) => (quote(&at.instance.names.pools[id.0]), "destroyed"),
        Resource::Event(id) => (quote(&at.instance.names.events[id.0]), "destroyed"),
        Resource::Buffer(id) => (quote(&at.buffer(id).name), "freed"),
        Resource::Registration(id, _) => (quote(&at.buffer(id).name), "unregistered"),
        Resource::Mapping(id, _) => (quote(&at.buffer(id).name), "unmapped"),
    };
    Some(Diagnostic::new(at.span(), message(name, fate)).related(end, format!("{fate} here")))
}

fn graph_uses(name: String, fate: &str) -> String {
    format!("this graph uses {name}, which has been {fate}")
}

fn of_graph(at: CurrentStep, gone: &Gone, graph: &BuiltGraph) -> Option<Diagnostic> {
    if graph.summary.get().is_none() && !at.spend(graph.size, "uses of large graphs") {
        return None;
    }
    let needs = &graph.summary().needs;
    // The intersection of the two costs as much as the smaller one.
    let mut both = [gone.resources(), needs];
    both.sort_by_key(|resources| resources.len());
    let [fewer, more] = both;
    at.spend(fewer.len() as u64, "uses of large graphs");
    // A launch checks addresses as its nodes run, when they may have been mapped again.
    let is_launch = matches!(at.work(), Some(Work::LaunchGraph(_)));
    let is_address = |it: &Resource| matches!(it, Resource::Buffer(_) | Resource::Mapping(..));
    let is_stale = |it: &&Resource| more.contains_key(it) && !(is_launch && is_address(it));
    let resource = *fewer.keys().find(is_stale)?;
    let mut diagnostic = if_gone(at, gone, resource, graph_uses)?;
    let node = (needs[&resource], "used here".into());
    diagnostic.related.insert(0, node);
    Some(match is_launch {
        true => diagnostic.label("launched here"),
        false => diagnostic.label("the graph is used here"),
    })
}

/// The danger in a step that opens or closes an import.
fn of_import(at: CurrentStep, state: &State) -> Option<Diagnostic> {
    let buffers = &state.memory.buffers;
    match at.step.op {
        Op::Import { export, .. } => {
            let original = match at.topology().export(export).of {
                Shared::Memory(id) | Shared::PoolMemory(id) => Resource::Buffer(id),
                Shared::Event(id) => Resource::Event(id),
                Shared::Pool(id) => Resource::Pool(id),
                // The export itself keeps physical memory alive.
                Shared::Physical(_) => return None,
            };
            let message = |name, fate| format!("{name} is imported after it is {fate}");
            if_gone(at, &state.gone, original, message)
        }
        Op::Free(region) if !buffers.get(region.buffer).is_allocated => {
            at.buffer(region.buffer).import_of?;
            let open = buffers.open_handles(at).next()?;
            let name = &open.name;
            let message = format!("this may close `{name}`, which may have the same address");
            Some(Diagnostic::new(at.span(), message).related(open.span, "imported here"))
        }
        _ => None,
    }
}
