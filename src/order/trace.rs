//! The detector over a trace of calls, in which work starts as soon as it is queued.
//!
//! Threads share one clock, so what one has waited for, all have, until `clocks.fork` parts them.
//! A query that succeeds is a `sync`. A host function that has begun is `clocks.wait_for` of the
//! stamp that it was queued with.

use std::sync::Arc;

use super::access::{Access, AccessKind, Rows};
use super::clock::{Epoch, Stamp, Thread};
use super::copies::{CopyOrder, HostWait, SourceRead};
use super::detector::{Detector, Mark};
use super::streams::{Context, Queued, Stream, SyncScope};

/// An allocation, and bytes of it.
pub type Operand = (u64, Rows);

/// A copy, or with no source a memset. Memory that the user does not follow is left out.
pub struct TracedCopy<'a> {
    pub order: CopyOrder,
    pub from: Option<Operand>,
    pub to: Option<Operand>,
    /// For a synchronous copy between two GPUs: the operands' contexts and the current one.
    pub peers: &'a [Context],
}

fn end_of(work: &Stamp) -> Option<Epoch> {
    Some(work.epoch)
}

impl<S: Clone> Detector<S> {
    /// Queues work that also follows `waits_for`. Its accesses are made with the stamp returned.
    pub fn enqueue(
        &mut self,
        thread: Thread,
        stream: Stream,
        queued: Queued,
        waits_for: &[Stamp],
    ) -> Stamp {
        let host = self.clocks.host(thread).clone();
        // A sync after a marker must acquire the issuing thread's clock too.
        let needs_host =
            queued != Queued::DeviceWork && !self.clocks.host_has_waited_for(host.epoch);
        let with_host = needs_host.then(|| [waits_for, std::slice::from_ref(&host)].concat());
        let waits_for = with_host.as_deref().unwrap_or(waits_for);
        let slot = self.slot(stream, queued, waits_for, end_of);
        let work = self.clocks.start(slot.after.iter().chain([&host]));
        self.streams.append(slot, work.clone());
        work
    }

    pub fn record(&mut self, thread: Thread, stream: Stream, event: u64, is_timed: bool) {
        let queued = match is_timed {
            true => Queued::DeviceWork,
            false => Queued::Marker,
        };
        let work = self.enqueue(thread, stream, queued, &[]);
        self.set_mark(Mark::Event(event), Some(work));
    }

    /// A wait for an event that holds nothing does nothing, even on the legacy stream.
    pub fn wait_event(&mut self, thread: Thread, stream: Stream, event: u64) {
        if let Some(record) = self.marked(Mark::Event(event)) {
            self.enqueue(thread, stream, Queued::Marker, &[record]);
        }
    }

    /// Queues a launch of an executable graph as one piece of work.
    pub fn launch_graph(
        &mut self,
        thread: Thread,
        stream: Stream,
        queued: Queued,
        exec: u64,
    ) -> Stamp {
        let earlier = self.marked(Mark::Launch(exec));
        let work = self.enqueue(thread, stream, queued, earlier.as_slice());
        self.set_mark(Mark::Launch(exec), Some(work.clone()));
        work
    }

    pub fn sync(&mut self, thread: Thread, scope: SyncScope) {
        for work in self.awaited(scope, end_of) {
            self.clocks.wait_for(thread, &work);
        }
    }

    /// Queues a copy or a memset of at least one byte, with its accesses and the host's wait.
    pub fn transfer(&mut self, thread: Thread, stream: Stream, site: S, copy: TracedCopy) -> Stamp {
        let (order, peers) = (copy.order, copy.peers);
        if order.source_read == SourceRead::Staged {
            self.sync(thread, SyncScope::Stream(stream));
        }
        let call = self.clocks.act(thread);
        let earlier = self.before_peer_copy(peers, end_of);
        let work = self.enqueue(thread, stream, Queued::DeviceWork, &earlier);
        self.streams.after_peer_copy(peers, &work);
        if let Some(from) = copy.from {
            let span = order.source_read.span(&call, &work);
            self.access_during(span, site.clone(), AccessKind::Read, from, true);
        }
        if let Some(to) = copy.to {
            self.access_during([&work; 2], site, AccessKind::Write, to, true);
        }
        if order.host == HostWait::Waits {
            self.clocks.wait_for(thread, &work);
        }
        work
    }

    /// Makes an access of any kind, by queued work or by the host's `clocks.act`.
    pub fn access(&mut self, by: &Stamp, site: S, kind: AccessKind, operand: Operand) {
        self.access_during([by; 2], site, kind, operand, false);
    }

    fn access_during(
        &mut self,
        [start, end]: [&Stamp; 2],
        site: S,
        kind: AccessKind,
        (allocation, rows): Operand,
        is_copy: bool,
    ) {
        let access = Arc::new(Access {
            site,
            kind,
            allocation,
            range: rows.hull(),
            end: end.epoch,
            is_copy,
            accessor: 0,
        });
        if kind != AccessKind::Allocate {
            self.check_alive(allocation, &access, start);
        }
        match kind {
            AccessKind::Allocate => self.note_alloc_or_free(&access, start),
            AccessKind::Free => {
                self.revoke(&access, start, |_| true);
                self.note_alloc_or_free(&access, start);
            }
            AccessKind::Unregister | AccessKind::Unmap => self.revoke(&access, start, |_| true),
            _ => {
                self.touch(allocation, rows, &access, start);
                self.note_use(&access, end);
            }
        }
    }
}
