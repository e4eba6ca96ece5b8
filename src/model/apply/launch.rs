//! Launching an executable graph: each node becomes a task.

use std::collections::BTreeSet;

use super::issue::note_issued;
use crate::model::graph::{BuiltGraph, EventNodes};
use crate::model::memory::PoolKey;
use crate::model::schedule::{Site, TaskId};
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::order::{Mark, Queued};
use crate::plan::{ExecId, Launch, PoolRef, Work};

pub fn upload(at: CurrentStep, state: &mut State, site: Site, id: ExecId) {
    let marks = [Mark::Launch(id.0 as u64), Mark::Upload(id.0 as u64)];
    let earlier = marks.map(|mark| state.schedule.detector.marked(mark));
    let earlier = Vec::from_iter(earlier.into_iter().flatten());
    let mut runner = state.runner(at);
    let task = runner.append_empty(&site, Queued::DeviceWork, &earlier);
    state.schedule.detector.set_mark(marks[1], Some(task));
    let (memory, allocations) = (&mut state.memory, state.graphs.exec(id).graph.allocations());
    at.spend(allocations.len() as u64, "uses of large graphs");
    for &buffer in allocations {
        let usage = &mut memory
            .pools
            .get_mut(memory.buffers.pool_of(at, buffer))
            .usage;
        usage.reserve_for_graph(Some(at.buffer(buffer).size), task);
    }
}

pub fn launch(at: CurrentStep, state: &mut State, site: Site, id: ExecId) {
    let exec = state.graphs.exec(id).clone();
    let graph = &exec.graph;
    let queued = match graph.has_device_work() {
        _ if !at.may_run_nodes(graph.size) => return,
        true => Queued::DeviceWork,
        false => Queued::IdleGraph,
    };
    let event_nodes = EventNodes::of(graph);
    at.spend(event_nodes.comparisons, "unordered records of one event");
    let mark = Mark::Launch(id.0 as u64);
    let earlier = Vec::from_iter(state.schedule.detector.marked(mark));
    let mut start = state.runner(at).append_empty(&site, queued, &earlier);
    let is_freed_first = |&&id: &&_| exec.auto_free && state.memory.buffers.get(id).is_allocated;
    let freed = graph.allocations().iter().filter(is_freed_first);
    let mut preamble = Vec::from_iter(freed.map(|&buffer| Work::Free(at.instance.whole(buffer))));
    for &(condition, value) in &graph.conditions {
        preamble.push(Work::Kernel(Launch::SetCondition { condition, value }));
    }
    for work in preamble {
        start = state.runner(at).submit(site.clone(), &[start], &work);
        note_issued(at, state, &work, start);
    }
    let mut waits = event_nodes.sees_earlier_record.iter().copied();
    let ends = issue(at, state, &site, graph, start, &mut waits);
    for (event, records) in event_nodes.unordered_records() {
        state.events.note_unordered_records(event, records);
    }
    let end = state.runner(at).append_empty(&site, queued, &ends);
    state.schedule.detector.set_mark(mark, Some(end));
    if graph.has_memory_nodes() {
        let pool_of = |&id: &_| state.memory.buffers.pool_of(at, id);
        let mut pools = BTreeSet::from_iter(graph.allocations().iter().map(pool_of));
        pools.insert(PoolKey::new(at, PoolRef::GraphMemory, exec.context));
        for key in pools {
            let usage = &mut state.memory.pools.get_mut(key).usage;
            usage.reserve_for_graph(None, end);
        }
    }
}

/// Issues a graph's nodes after `start`, and returns its last tasks. `waits` says of each wait node
/// whether it sees the record from before the launch; it is empty if all do.
fn issue(
    at: CurrentStep,
    state: &mut State,
    site: &Site,
    graph: &BuiltGraph,
    start: TaskId,
    waits: &mut impl Iterator<Item = bool>,
) -> Vec<TaskId> {
    let mut tasks: Vec<TaskId> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        if at.budget.is_exhausted() {
            return vec![start];
        }
        let site = site.of_node(node);
        let mut after: Vec<TaskId> = node.after.iter().map(|&earlier| tasks[earlier]).collect();
        after.extend(after.is_empty().then_some(start));
        if let Work::Wait { event, .. } = *node.work()
            && waits.next().unwrap_or(true)
        {
            state.events.check_record_is_known(at, event);
            after.extend(state.events.recorded(&state.schedule, event));
        }
        let mut task = state.runner(at).submit(site.clone(), &after, node.work());
        note_issued(at, state, node.work(), task);
        if let Some(child) = node.child() {
            let ends = issue(at, state, &site, child, task, waits);
            task = state.runner(at).submit(site, &ends, &Work::Empty);
        }
        tasks.push(task);
    }
    let leaves = graph.leaves().map(|leaf| tasks[leaf]);
    leaves.chain(tasks.is_empty().then_some(start)).collect()
}
