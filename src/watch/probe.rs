//! Which launches run as probes, and which memory is sampled around them.
//! `shim/probe.c` carries a probe out, and `kernels` says what follows from it.

use super::graphs::{Graph, Graphs};
use super::kernels::{Launch, Pointer};
use super::memory::Memory;
use super::ring::{Action, Window};
use super::task::Task;

pub const ROW_BYTES: u64 = 64;
const WINDOW_ROWS: u64 = 64;
const MOST_WINDOWS: usize = 32;
/// How many launches of one executable graph may be probes.
const GRAPH_PROBES: u32 = 3;

/// The answer to the shim's question about a launch. With no windows, it runs as any other.
#[derive(Default)]
pub struct Probe {
    windows: Vec<Window>,
    launches_to_skip: u64,
}

impl Probe {
    /// No probe now, and the next question after this many launches.
    pub fn later(launches_to_skip: u64) -> Self {
        Self {
            windows: vec![],
            launches_to_skip,
        }
    }

    pub fn of(task: &Task, graphs: &mut Graphs, memory: &Memory) -> Self {
        match task {
            Task::Kernel(launch) => Self::of_kernel(launch, memory),
            &Task::LaunchGraph(exec) if let Some(graph) = graphs.exec(exec) => {
                Self::of_graph(graph, memory)
            }
            _ => Self::later(u64::MAX),
        }
    }

    fn of_kernel(launch: &Launch, memory: &Memory) -> Self {
        let pointers = launch.pointers(memory);
        let wanted = pointers.with_threads().filter(|_| pointers.needs_probe());
        let windows = windows(&Vec::from_iter(wanted), memory);
        Self {
            launches_to_skip: launch.kernel.launches_to_skip(windows.len()),
            windows,
        }
    }

    /// A kernel that only ever runs in a graph has no other chance of a probe.
    fn of_graph(graph: &mut Graph, memory: &Memory) -> Self {
        graph.probes += 1;
        if graph.probes > GRAPH_PROBES {
            // The handle may come back as another executable's.
            return Self::later(64);
        }
        let unlearned = graph.tasks().filter_map(|task| match task {
            Task::Kernel(launch) if !launch.kernel.was_probed() => Some(launch.pointers(memory)),
            _ => None,
        });
        let unlearned = Vec::from_iter(unlearned.take(MOST_WINDOWS));
        let pointers = Vec::from_iter(unlearned.iter().flat_map(|it| it.with_threads()));
        Self {
            windows: windows(&pointers, memory),
            launches_to_skip: 0,
        }
    }

    pub fn actions(&self) -> Vec<Action> {
        let samples = self.windows.iter().copied().map(Action::Sample);
        samples
            .chain([Action::Skip(self.launches_to_skip)])
            .collect()
    }

    /// The first byte that changed in each row of each window, with the window's address.
    pub fn changed_bytes(&self, changes: &[u8]) -> Vec<(u64, u64)> {
        let mut changed = vec![];
        for (window, rows) in self
            .windows
            .iter()
            .zip(changes.chunks(WINDOW_ROWS as usize))
        {
            for (row, &first) in (0..).zip(rows).filter(|&(_, &first)| first > 0) {
                let byte = window.address + row * window.pitch + u64::from(first) - 1;
                changed.push((window.address, byte));
            }
        }
        changed
    }
}

/// Windows from each pointer to the next. A thread is taken to cover a row at most.
fn windows(pointers: &[(&Pointer, u64)], memory: &Memory) -> Vec<Window> {
    let window = |&(pointer, threads): &(&Pointer, u64)| {
        let address = pointer.address;
        let later = (pointers.iter()).filter(|(it, _)| it.is_trusted && it.address > address);
        let room = memory.readable(&pointer.buffer, address);
        let reach = later.fold(room, |reach, (it, _)| reach.min(it.address - address));
        let reach = reach.min(threads.saturating_mul(ROW_BYTES)).min(1 << 30);
        let pitch = (reach / WINDOW_ROWS / ROW_BYTES).max(1) * ROW_BYTES;
        let width = reach.min(ROW_BYTES);
        (width > 0).then(|| Window {
            address,
            pitch,
            width,
            rows: ((reach - width) / pitch + 1).min(WINDOW_ROWS),
        })
    };
    Vec::from_iter(pointers.iter().filter_map(window).take(MOST_WINDOWS))
}
