//! The accesses of kernels, of graphs, and of other work that is one piece.

use super::{FLAG_BYTES, HOST, Queuing, Tracker};
use crate::order::{AccessKind, Queued, Residence, Stamp};
use crate::watch::graphs::Graph;
use crate::watch::kernels::{Confidence, Pointers};
use crate::watch::site::Actor;
use crate::watch::task::{Region, Task};

/// Managed memory of no more than this may hold a flag that the host polls.
const MANAGED_FLAG_BYTES: u64 = 256;

impl Tracker {
    /// Queues a kernel whose pointers have been read already.
    pub fn launch(&mut self, pointers: &Pointers, by: &mut Queuing) {
        let work = self.enqueue(Queued::DeviceWork, by);
        pointers.note_stream(by.lane.stream);
        let may_poll = self.run_kernel(pointers, &work, Confidence::Seen, by);
        for &byte in by.written {
            let site = by.site(Actor::Kernel(pointers.kernel().clone(), Confidence::Seen));
            self.access(&work, site, AccessKind::Write, Region::linear(byte, 1));
        }
        self.report(by.findings);
        self.note_polling(may_poll, may_poll, &work, by);
    }

    pub fn launch_graph(&mut self, exec: u64, graph: &Graph, by: &mut Queuing) {
        // Waits count as if at its start and records as if at its end, which can only hide a race.
        for wait in graph.tasks().filter(|task| matches!(task, Task::Wait(_))) {
            self.queue(wait, by);
        }
        let work = self
            .detector
            .launch_graph(HOST, by.lane.stream, Queued::DeviceWork, exec);
        for &byte in by.written.iter().chain(&graph.written) {
            let site = by.site(Actor::Graph(Confidence::Seen));
            self.access(&work, site, AccessKind::Write, Region::linear(byte, 1));
        }
        let ceiling = match graph.is_stale {
            true => Confidence::Guess,
            false => Confidence::Seen,
        };
        self.run(graph.tasks(), &work, ceiling, by);
        for record in graph.tasks().filter(|task| matches!(task, Task::Record(_))) {
            self.queue(record, by);
        }
    }

    /// Makes the accesses of tasks that are all one piece of work. None is surer than `ceiling`.
    pub(super) fn run<'a>(
        &mut self,
        tasks: impl Iterator<Item = &'a Task>,
        work: &Stamp,
        ceiling: Confidence,
        by: &mut Queuing,
    ) {
        let (mut signals, mut waits) = (false, false);
        let node = by.site(Actor::Graph(ceiling));
        for task in tasks {
            match task {
                Task::Transfer { from, to, .. } => {
                    from.inspect(|&from| self.access(work, node.clone(), AccessKind::Read, from));
                    self.access(work, node.clone(), AccessKind::Write, *to);
                    if self.residence(*to) == Residence::Pinned {
                        self.guards.note_write(to.rows.hull(), Some(work.epoch));
                        signals |= to.rows.size() <= FLAG_BYTES;
                    }
                }
                Task::Kernel(launch) => {
                    let may_poll =
                        self.run_kernel(&launch.pointers(&self.memory), work, ceiling, by);
                    (signals, waits) = (signals | may_poll, waits | may_poll);
                }
                Task::HostFunction => {
                    self.guards.note_host_function(by.lane.stream, work.epoch);
                    // The shim sees no host function of a graph begin.
                    signals |= by.call.function == "cuGraphLaunch";
                }
                Task::WriteValue => signals = true,
                Task::WaitValue => waits = true,
                Task::Allocate { .. } | Task::Free(_) => by
                    .findings
                    .unjudged("nodes that allocate or free a graph's memory"),
                Task::Unjudged | Task::LaunchGraph(_) => {
                    let name = by.call.function;
                    let what = format!("work of `{name}` whose accesses are not known");
                    by.findings.unjudged(&what);
                    let may_order =
                        matches!(task, Task::LaunchGraph(_)) || name.contains("Semaphore");
                    (signals, waits) = (signals | may_order, waits | may_order);
                }
                Task::Record(_) | Task::Wait(_) | Task::Empty => {}
            }
        }
        self.report(by.findings);
        self.note_polling(signals, waits, work, by);
    }

    /// Tells `unseen` of work that is a signal, a blind wait, or both.
    fn note_polling(&mut self, signals: bool, waits: bool, work: &Stamp, by: &Queuing) {
        if signals {
            self.unseen.signal(by.lane.stream, work.clone());
        }
        if waits {
            self.unseen.wait(by.lane.stream, work.epoch, by.call.number);
        }
    }

    /// Returns whether the kernel can reach memory that the host may poll, or set for it.
    fn run_kernel(
        &mut self,
        pointers: &Pointers,
        work: &Stamp,
        ceiling: Confidence,
        by: &mut Queuing,
    ) -> bool {
        let kernel = pointers.kernel();
        if !kernel.was_probed() && !pointers.all.is_empty() {
            by.findings
                .unjudged("launches of kernels whose writes could not be learned");
        }
        let mut may_poll = false;
        for (pointer, kind, confidence) in pointers.accesses() {
            let buffer = &pointer.buffer;
            may_poll |= pointer.is_trusted
                && match buffer.kind.residence() {
                    Residence::Pinned => true,
                    Residence::Managed => {
                        buffer.bytes.end - buffer.bytes.start <= MANAGED_FLAG_BYTES
                    }
                    _ => false,
                };
            self.spans_contexts |=
                pointer.is_trusted && buffer.made_by.context != by.lane.stream.context.id;
            let site = by.site(Actor::Kernel(kernel.clone(), confidence.min(ceiling)));
            let byte = (buffer.id, (pointer.address..pointer.address + 1).into());
            self.detector.access(work, site, kind, byte);
        }
        if may_poll {
            by.findings.unjudged(
                "launches of kernels on host memory, whose use by the host is not watched",
            );
        }
        may_poll
    }
}
