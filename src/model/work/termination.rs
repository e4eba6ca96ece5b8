//! Finds the races on which the end of a loop or of a wait depends.
//!
//! A *counter* is a buffer that a `count_down` or a `wait_value` uses. A race on one, or on a buffer
//! that is copied into one, can make a loop as long as any u32, or a wait endless. So at teardown
//! the copies are followed back from the counters, and a race on any buffer reached is dangerous.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::schedule::MemoryAccess;
use crate::model::step::CurrentStep;
use crate::plan::BufferId;
use crate::spec::words::MemoryKind;

#[derive(Clone, Default)]
pub struct Termination {
    /// Whether the instance can have a counter. If not, nothing need be noted.
    has_counters: bool,
    counters: BTreeSet<BufferId>,
    /// Each buffer that has been copied to, with the buffer it was copied from.
    flows: BTreeSet<[BufferId; 2]>,
    races: Vec<[Arc<MemoryAccess>; 2]>,
}

impl Termination {
    pub fn new(has_counters: bool) -> Self {
        Self {
            has_counters,
            ..Self::default()
        }
    }

    pub fn note_counter(&mut self, buffer: BufferId) {
        self.counters.insert(buffer);
    }

    pub fn note_flow(&mut self, from: BufferId, to: BufferId) {
        if self.has_counters {
            self.flows.insert([to, from]);
        }
    }

    pub fn note_race(&mut self, earlier: &Arc<MemoryAccess>, later: &Arc<MemoryAccess>) {
        let is_repeat = |[_, last]: &[Arc<MemoryAccess>; 2]| last.region() == later.region();
        if self.has_counters && !self.races.last().is_some_and(is_repeat) {
            self.races.push([earlier.clone(), later.clone()]);
        }
    }

    pub fn check(&self, at: CurrentStep) {
        // Buffers that may be names for the same bytes count as one.
        let family = |id: BufferId| match at.buffer(id) {
            buffer if buffer.kind == MemoryKind::Virtual => BufferId(usize::MAX),
            buffer => buffer.import_of.unwrap_or(id),
        };
        let mut sources = BTreeSet::from_iter(self.counters.iter().copied().map(family));
        let flows = BTreeSet::from_iter(self.flows.iter().map(|flow| flow.map(family)));
        let mut unvisited = Vec::from_iter(sources.iter().copied());
        while let Some(to) = unvisited.pop() {
            let into_it = flows.range([to, BufferId::NULL]..=[to, BufferId(usize::MAX)]);
            unvisited.extend(into_it.map(|it| it[1]).filter(|&from| sources.insert(from)));
        }
        let decides =
            |access: &Arc<MemoryAccess>| sources.contains(&family(access.region().buffer));
        if let Some([earlier, later]) = self.races.iter().find(|race| race.iter().any(decides)) {
            at.findings.race([earlier, later], None, true);
        }
    }
}
