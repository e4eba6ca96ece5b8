//! Graphs, as the calls that capture and build them show them.
//!
//! A launch counts as one piece of work with the accesses of all its nodes, so edges do not matter.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::task::Task;
use crate::order::Stream;

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// A node that cuspec could not identify has changed, so any access may be out of date.
    pub is_stale: bool,
    /// Bytes that a launch was seen to write.
    pub written: Vec<u64>,
    /// How many of its launches were asked about.
    pub probes: u32,
}

#[derive(Clone)]
struct Node {
    /// 0 if only CUDA knows it, as for a captured node.
    handle: u64,
    tasks: Rc<[Task]>,
    is_enabled: bool,
}

impl Graph {
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        let enabled = self.nodes.iter().filter(|node| node.is_enabled);
        enabled.flat_map(|node| &*node.tasks)
    }

    fn add(&mut self, handle: u64, tasks: Vec<Task>) {
        self.nodes.push(Node {
            handle,
            tasks: tasks.into(),
            is_enabled: true,
        });
    }

    /// Returns whether the graph has this node.
    fn change(&mut self, handle: u64, change: impl FnOnce(&mut Node)) -> bool {
        self.written.clear();
        let node = self.nodes.iter_mut().find(|node| node.handle == handle);
        node.map(change).is_some()
    }

    /// A copy whose nodes have other handles.
    fn twin(&self) -> Self {
        let mut twin = self.clone();
        twin.nodes.iter_mut().for_each(|node| node.handle = 0);
        twin
    }
}

/// A capture, by the stream that began it.
type Capture = Stream;

#[derive(Default)]
pub struct Graphs {
    graphs: HashMap<u64, Graph>,
    execs: HashMap<u64, Graph>,
    captures: BTreeMap<Capture, Graph>,
    capturing: BTreeMap<Stream, Capture>,
    /// Events whose last record was captured. A stream that waits for one joins the capture.
    captured_events: HashMap<u64, Capture>,
}

impl Graphs {
    pub fn begin_capture(&mut self, stream: Stream) {
        self.end_capture(stream, None);
        self.captures.insert(stream, Graph::default());
        self.capturing.insert(stream, stream);
    }

    /// The handle may be that of a graph which has nodes already. A failed capture has none.
    pub fn end_capture(&mut self, stream: Stream, handle: Option<u64>) {
        self.capturing.retain(|_, capture| *capture != stream);
        self.captured_events.retain(|_, capture| *capture != stream);
        if let Some((captured, handle)) = self.captures.remove(&stream).zip(handle) {
            let graph = self.graphs.entry(handle).or_default();
            graph.nodes.extend(captured.nodes);
            graph.is_stale |= captured.is_stale;
        }
    }

    pub fn has_captures(&self) -> bool {
        !self.captures.is_empty()
    }

    /// Takes a task if it goes to a capture and so does not run now. An external record or wait is
    /// a node, and any other only an edge.
    pub fn capture(&mut self, stream: Stream, task: &Task, is_external: bool) -> bool {
        if let (Task::Wait(event), false) = (task, is_external)
            && let Some(&capture) = self.captured_events.get(event)
        {
            self.capturing.entry(stream).or_insert(capture);
        }
        let capture = self.capturing.get(&stream).copied();
        match (task, capture) {
            (&Task::Record(event), None) => drop(self.captured_events.remove(&event)),
            (_, None) => {}
            (&Task::Record(event), Some(capture)) if !is_external => {
                self.captured_events.insert(event, capture);
            }
            (Task::Wait(_), Some(_)) if !is_external => {}
            (_, Some(capture)) => {
                let tasks = match task {
                    Task::LaunchGraph(exec) => tasks_of(self.execs.get(exec)),
                    _ => vec![task.clone()],
                };
                self.captures.entry(capture).or_default().add(0, tasks);
            }
        }
        capture.is_some()
    }

    pub fn create(&mut self, handle: u64, clone_of: Option<u64>) {
        let original = clone_of.and_then(|original| self.graphs.get(&original));
        self.graphs
            .insert(handle, original.map(Graph::twin).unwrap_or_default());
    }

    /// The tasks of a node that has this graph as its child.
    pub fn as_child(&self, graph: u64) -> Vec<Task> {
        tasks_of(self.graphs.get(&graph))
    }

    pub fn add_node(&mut self, graph: u64, node: u64, tasks: Vec<Task>) {
        self.graphs.entry(graph).or_default().add(node, tasks);
    }

    /// With no tasks, the node is destroyed.
    pub fn set_node(&mut self, exec: Option<u64>, node: u64, tasks: Vec<Task>) {
        let tasks: Rc<[Task]> = tasks.into();
        self.change(exec, node, |node| node.tasks = tasks.clone());
    }

    pub fn enable_node(&mut self, exec: u64, node: u64, is_enabled: bool) {
        self.change(Some(exec), node, |node| node.is_enabled = is_enabled);
    }

    fn change(&mut self, exec: Option<u64>, node: u64, change: impl Fn(&mut Node)) {
        let mut owners = match exec {
            Some(exec) => Vec::from_iter(self.execs.get_mut(&exec)),
            None => Vec::from_iter(self.graphs.values_mut().chain(self.captures.values_mut())),
        };
        if !owners.iter_mut().any(|graph| graph.change(node, &change)) {
            owners.into_iter().for_each(|graph| graph.is_stale = true);
        }
    }

    pub fn instantiate(&mut self, exec: u64, graph: u64) {
        match self.graphs.get(&graph) {
            Some(graph) => self.execs.insert(exec, graph.clone()),
            None => self.execs.remove(&exec),
        };
    }

    /// An executable goes on naming its nodes as its first graph did.
    pub fn update(&mut self, exec: u64, graph: u64) {
        let old = self.execs.remove(&exec).unwrap_or_default();
        let Some(mut new) = self.graphs.get(&graph).map(Graph::twin) else {
            return;
        };
        new.is_stale |= old.nodes.iter().any(|node| !node.is_enabled);
        new.probes = old.probes;
        self.execs.insert(exec, new);
    }

    pub fn exec(&mut self, handle: u64) -> Option<&mut Graph> {
        self.execs.get_mut(&handle)
    }

    pub fn destroy(&mut self, handle: u64) {
        self.graphs.remove(&handle);
        self.execs.remove(&handle);
    }
}

/// The tasks of a graph that is used inside another.
fn tasks_of(graph: Option<&Graph>) -> Vec<Task> {
    match graph {
        Some(graph) if !graph.is_stale => graph.tasks().cloned().collect(),
        // It may hold anything, also a wait.
        _ => vec![Task::Unjudged, Task::WaitValue],
    }
}
