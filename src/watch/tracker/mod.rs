//! Gives one process's work to the detector, and takes the races that it finds.

mod copies;
mod launches;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::findings::{Findings, Race, RacingAccess};
use super::guards::Guards;
use super::kernels::Confidence;
use super::memory::{Buffer, BufferKind, Memory};
use super::ring::Action;
use super::site::{Actor, Call, Site};
use super::streams::{Handles, Lane};
use super::task::{Region, Task};
use super::unseen::Unseen;
use crate::order::{
    AccessKind, CallForm, Detector, Mark, Queued, Reporting, Residence, Stamp, SyncScope, Thread,
};

/// A download of no more than this may be a flag that the host polls.
const FLAG_BYTES: u64 = 8;
/// The program's locks cannot be seen, so what one of its threads has waited for, all have.
const HOST: Thread = Thread(0);

pub struct Tracker {
    pub memory: Memory,
    detector: Detector<Site>,
    guards: Guards,
    unseen: Unseen,
    /// The host functions that have not begun, by their numbers.
    host_functions: HashMap<u64, Stamp>,
    /// The buffers whose synchronous copies and memsets have ended when they return, or `None` for all.
    sync_memops: HashSet<Option<u64>>,
    /// Work in one context has used another's memory, so a probe would not run alone.
    pub spans_contexts: bool,
}

/// A call that queues work, and what is known of it.
pub struct Queuing<'a> {
    pub call: &'a Rc<Call>,
    pub lane: Lane,
    pub is_synchronous: bool,
    /// Whether the shim waits for an answer, and so can start a guard.
    pub can_guard: bool,
    /// The bytes that it wrote, if it ran as a probe.
    pub written: &'a [u64],
    /// The number of the host function that it queues, if it queues one.
    pub host_function: u64,
    pub handles: &'a Handles,
    pub findings: &'a mut Findings,
}

impl Queuing<'_> {
    fn site(&self, actor: Actor) -> Site {
        let call = self.call.clone();
        Site { call, actor }
    }
}

impl Tracker {
    pub fn new(guards: Guards) -> Self {
        Self {
            memory: Memory::default(),
            detector: Detector::new(Reporting::EveryRace),
            guards,
            unseen: Unseen::default(),
            host_functions: HashMap::new(),
            sync_memops: HashSet::new(),
            spans_contexts: false,
        }
    }

    /// Comes before each call, with its number.
    pub fn advance(&mut self, call: u64) {
        self.unseen.advance(call, &self.detector.clocks);
    }

    /// Comes after each call.
    pub fn settle(&mut self) {
        self.guards.void_unseen(&self.detector.clocks, &self.unseen);
    }

    pub fn actions(&mut self) -> Vec<Action> {
        self.guards.actions(&self.detector.clocks)
    }

    pub fn sync(&mut self, scope: SyncScope) {
        self.detector.sync(HOST, scope);
    }

    /// Notes a call that may have waited for anything.
    pub fn unreadable(&mut self, call: &Call) {
        self.unseen.unreadable(call.number);
    }

    pub fn end_guards(&mut self) {
        self.guards.void(&(0..u64::MAX));
    }

    pub fn forget_mark(&mut self, mark: Mark) {
        self.detector.set_mark(mark, None);
    }

    pub fn set_sync_memops(&mut self, address: Option<u64>) {
        let buffer = address.map(|it| self.memory.at(it).map_or(0, |buffer| buffer.id));
        self.sync_memops.insert(buffer);
    }

    pub fn allocate(
        &mut self,
        bytes: Range<u64>,
        kind: BufferKind,
        call: &Rc<Call>,
        is_private: bool,
    ) {
        for gone in self.memory.add(bytes, kind, call.clone(), is_private) {
            self.forget(&gone);
        }
    }

    /// Memory that is handed out again starts with no history.
    pub fn forget(&mut self, buffer: &Buffer) {
        if self.memory.with_id(buffer.id).is_some() {
            self.memory.remove(buffer);
        }
        self.detector.forget(buffer.id);
        self.sync_memops.remove(&Some(buffer.id));
        self.guards.note_write(buffer.bytes.clone(), None);
    }

    fn enqueue(&mut self, queued: Queued, by: &Queuing) -> Stamp {
        self.detector.enqueue(HOST, by.lane.stream, queued, &[])
    }

    pub fn queue(&mut self, task: &Task, by: &mut Queuing) {
        let stream = by.lane.stream;
        match *task {
            Task::Transfer {
                from,
                to,
                is_batched,
                reads_at_once,
            } => {
                let form = match by.is_synchronous {
                    true => CallForm::Synchronous,
                    false if is_batched => CallForm::Batch,
                    false => CallForm::Asynchronous,
                };
                self.transfer(from, to, form, reads_at_once, by);
            }
            Task::Record(handle) => {
                let event = by.handles.event(handle);
                self.detector.record(HOST, stream, handle, event.has_timing);
                if event.is_shared
                    && let Some(record) = self.detector.marked(Mark::Event(handle))
                {
                    self.unseen.signal(stream, record);
                }
            }
            Task::Wait(event) => {
                self.detector.wait_event(HOST, stream, event);
                if by.handles.event(event).is_shared {
                    let wait = self.enqueue(Queued::Marker, by);
                    self.unseen.wait(stream, wait.epoch, by.call.number);
                }
            }
            Task::Allocate { address, size } => {
                let bytes = address..address.saturating_add(size);
                self.allocate(bytes, BufferKind::Ordered, by.call, false);
                let work = self.enqueue(Queued::Allocation, by);
                let whole = Region::linear(address, size);
                self.access(&work, by.site(Actor::Pool), AccessKind::Allocate, whole);
            }
            Task::Free(address) => {
                let work = self.enqueue(Queued::DeviceWork, by);
                if let Some(buffer) = self.memory.starting_at(address) {
                    let whole = Region::linear(address, buffer.bytes.end - address);
                    self.access(&work, by.site(Actor::Pool), AccessKind::Free, whole);
                    self.report(by.findings);
                    self.forget(&buffer);
                }
            }
            _ => {
                let work = self.enqueue(Queued::DeviceWork, by);
                if matches!(task, Task::HostFunction) {
                    self.host_functions.insert(by.host_function, work.clone());
                }
                self.run([task].into_iter(), &work, Confidence::Seen, by);
            }
        }
        self.report(by.findings);
    }

    fn residence(&self, region: Region) -> Residence {
        match self.memory.holding(region) {
            Some(buffer) => buffer.kind.residence(),
            None if region.array.is_some() => Residence::Device,
            None => Residence::Pageable,
        }
    }

    /// The buffer that holds a region, unless it is one whose use is not judged.
    fn followed(&self, region: Region) -> Option<&Rc<Buffer>> {
        self.memory
            .holding(region)
            .filter(|buffer| !buffer.is_private)
    }

    fn access(&mut self, by: &Stamp, site: Site, kind: AccessKind, region: Region) {
        if let Some(buffer) = self.followed(region).map(|buffer| buffer.id) {
            self.detector.access(by, site, kind, (buffer, region.rows));
        }
    }

    pub fn begin_host_function(&mut self, number: u64) {
        if let Some(work) = self.host_functions.remove(&number) {
            self.detector.clocks.wait_for(HOST, &work);
        }
    }

    fn report(&mut self, findings: &mut Findings) {
        for race in self.detector.take_races() {
            let [earlier, later] = [&race.earlier, &race.later].map(|it| RacingAccess {
                site: it.site.clone(),
                kind: it.kind,
            });
            let (call, end) = (earlier.site.call.number, race.earlier.end);
            let may_be_ordered = self.unseen.may_have_ended(call, end, &self.detector.clocks);
            let buffer = self.memory.with_id(race.later.allocation).cloned();
            findings.add(Race {
                earlier,
                later,
                buffer,
                may_be_ordered,
            });
        }
    }
}
