//! The steps that would order two accesses.

use crate::model::graph::{BuiltNode, Caller};
use crate::model::schedule::{MemoryAccess, Site, Task};
use crate::model::state::State;
use crate::model::step::{CurrentStep, add_step, add_sync, step_text, stream_name};
use crate::plan::StreamId;
use crate::spec::Span;

/// Where to add a step: on a stream or else on the host, by which caller, and before what.
type Insertion = (Option<StreamId>, Caller, Span);

/// `first` comes no later than `second` in the spec.
pub fn suggest(
    at: CurrentStep,
    state: &State,
    first: &MemoryAccess,
    second: &MemoryAccess,
) -> String {
    let (from, to, steps) = (&first.site, &second.site, &at.instance.steps);
    if let (true, Some(from), Some(to)) = (from.step == to.step, &from.node, &to.node) {
        return suggest_edge(at, from, to);
    }
    let round = |it: &Site| at.instance.together_at(it.step).map(|_| it.caller.thread);
    if round(from) != round(to) {
        let place = round(from).map_or("before", |_| "at the end of");
        let sync = step_text(at, "sync", stream_name(at, from), from.caller);
        return format!("add `- {sync}` {place} the rounds of `together`");
    }
    let (here, now) = (to.step_span, state.schedule.now);
    if can_sync(at, state, from, to.step) {
        return add_sync(at, from, here);
    }
    let is_held = |task: &Task| task.site.step == from.step && task.was_blocked_before(to.step);
    let needs_host = second.starts_with_call() || state.machine.holds.may_have_waited_in(to.step);
    if needs_host && state.schedule.tasks().iter().any(is_held) {
        // The host must not wait for held work, so the second access has to go first.
        let release = steps.get(now).filter(|_| to.step < now);
        if let Some(release) = release.filter(|_| can_sync(at, state, to, now)) {
            return add_sync(at, to, release.origin.span);
        }
        let (stream, line) = (stream_name(at, from), at.line(here));
        return format!("let `{stream}` run, and sync it, before line {line}");
    }
    let next = steps.get(from.step + 1).map_or(here, |it| it.origin.span);
    let waiter = to.stream.filter(|_| !second.starts_with_call());
    let record = (from.stream, from.caller, next);
    suggest_event(at, record, (waiter, to.caller, here))
}

/// Whether the host could wait for the site's stream just before this step.
fn can_sync(at: CurrentStep, state: &State, site: &Site, step: usize) -> bool {
    let Some(stream) = at.stream_of(site) else {
        return false;
    };
    let is_waited_for = |other| other == stream || stream.is_barrier_for(other);
    let tasks = state.schedule.tasks().iter();
    let mut blocked = tasks.filter(|task| task.was_blocked_before(step));
    let destroyed = state.schedule.destroyed_at(stream);
    destroyed.is_none_or(|destroyed| destroyed >= step)
        && state.captures.streams().all(|(other, _)| other != stream)
        && !blocked.any(|task| at.stream_of(&task.site).is_some_and(is_waited_for))
}

/// Records a new event, and has a stream, or else the host, wait for it.
fn suggest_event(at: CurrentStep, from: Insertion, to: Insertion) -> String {
    let ((recorded_on, recorder, record), (waiting, waiter, wait)) = (from, to);
    let numbered = (2..).map(|number| format!("ordered{number}"));
    let mut names = ["ordered".to_owned()].into_iter().chain(numbered);
    let is_free = |name: &String| !at.instance.source.text.contains(&format!("name: {name}"));
    let event = names.find(is_free).unwrap_or_default();
    let on = |event: &str, stream: StreamId| {
        let stream = &at.instance.names.streams[stream.0];
        format!("{{event: {event}, stream: {stream}}}")
    };
    let home = Caller::from(recorder.context);
    let is_remote = at.process_of(home.context) != at.process_of(waiter.context);
    let is_shared = waiting.is_some() && is_remote;
    let made = match is_shared {
        true => format!("{{name: {event}, interprocess: true, timing: false}}"),
        false => format!("{{name: {event}}}"),
    };
    let recorded = on(&event, recorded_on.unwrap_or(StreamId::DEFAULT));
    let mut steps = vec![
        add_step(at, "event", &made, home, record),
        add_step(at, "record", &recorded, recorder, record),
    ];
    let mut awaited = event.clone();
    if is_shared {
        awaited += "_import";
        let export = format!("{{name: {event}_export, of: {event}}}");
        let import = format!("{{name: {awaited}, from: {event}_export}}");
        steps.push(add_step(at, "export", &export, home, record));
        steps.push(add_step(at, "import", &import, waiter.context.into(), wait));
    }
    steps.push(match waiting {
        Some(stream) => add_step(at, "wait", &on(&awaited, stream), waiter, wait),
        None => add_step(at, "sync", &event, home, wait),
    });
    steps.join(" and ")
}

fn suggest_edge(at: CurrentStep, from: &BuiltNode, to: &BuiltNode) -> String {
    let [first, second] = [from, to].map(|node| at.line(node.origin.span));
    let place = |(stream, caller)| (Some(stream), caller, to.origin.span);
    let list = format!("the `after` of the node on line {second}");
    match (from.captured_on, to.captured_on, &from.origin.id) {
        (Some(recorder), Some(waiter), _) => suggest_event(at, place(recorder), place(waiter)),
        (.., Some(id)) => format!("add `{id}` to {list}"),
        _ => format!("give the node on line {first} an `id`, and add it to {list}"),
    }
}
