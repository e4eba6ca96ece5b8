//! Hands each access to the detector, checks what the detector does not know of, and files the
//! races that it finds.

use std::sync::Arc;

use super::WorkRunner;
use crate::exec::HazardKind::{Misuse, Race};
use crate::model::bytes::Area;
use crate::model::memory::Engine;
use crate::model::schedule::{Actor, MemoryAccess};
use crate::model::step::describe_access;
use crate::order::{Access, AccessKind, RaceKind, Stamp};
use crate::plan::{BufferId, Region};

impl WorkRunner<'_> {
    /// Checks and records one use of memory. Returns whether it is free of hazards.
    pub fn touch(&mut self, actor: Actor, engine: Engine, area: Area, kind: AccessKind) -> bool {
        if area.size() == 0 {
            return true;
        }
        let call = self.schedule.act();
        let [start, end] = match kind {
            AccessKind::Read => actor.site.source_read.span(&call, actor.stamp),
            _ => [actor.stamp; 2],
        };
        let access = Arc::new(Access {
            end: end.epoch,
            is_copy: engine == Engine::Copy,
            ..actor.access(area.hull(), kind)
        });
        let is_there = self.check_alive(&access, start)
            && self.memory.check_reachable(self.at, &access, engine);
        if matches!(kind, AccessKind::Read | AccessKind::Write) {
            self.check_attachment(actor, engine, area.hull());
        }
        let (mappings, detector) = (&self.memory.mappings, &mut self.schedule.detector);
        let rows = match mappings.store_of(area.buffer) {
            Some(store) => detector.touch(store as u64, area.rows, &access, start),
            None => {
                mappings.segments(area, |(store, range, _)| {
                    _ = detector.touch(store as u64, range.into(), &access, start)
                });
                area.rows.count() * u64::from(area.rows.is_strided())
            }
        };
        detector.note_use(&access, end);
        self.at.budget.spend_on_rows(rows);
        self.file_races() && is_there
    }

    /// Takes memory away from the users that pass the test. Returns the access that does so.
    pub fn revoke(
        &mut self,
        by: Actor,
        from: Region,
        kind: AccessKind,
        loses: impl Fn(&MemoryAccess) -> bool,
    ) -> Arc<MemoryAccess> {
        let access = Arc::new(by.access(from, kind));
        self.schedule.detector.revoke(&access, by.stamp, loses);
        self.file_races();
        access
    }

    pub fn allocate(&mut self, actor: Actor, buffer: BufferId) {
        let access = Arc::new(actor.access(self.at.instance.whole(buffer), AccessKind::Allocate));
        self.schedule
            .detector
            .note_alloc_or_free(&access, actor.stamp);
        self.file_races();
    }

    pub fn free(&mut self, actor: Actor, buffer: BufferId) {
        if buffer != BufferId::NULL {
            let access = Arc::new(actor.access(self.at.instance.whole(buffer), AccessKind::Free));
            // Closing an import does not touch the original.
            self.check_life(buffer, &access, actor.stamp);
            self.revoke(actor, access.region(), access.kind, |_| true);
            self.check_follows_imports(&access, actor.stamp);
            self.schedule
                .detector
                .note_alloc_or_free(&access, actor.stamp);
        }
    }

    /// A stream-ordered free of an import must end before that of its original begins.
    fn check_follows_imports(&self, free: &Arc<MemoryAccess>, start: &Stamp) {
        let (at, buffers) = (self.at, &self.memory.buffers);
        for &import in &buffers.get(free.region().buffer).imports {
            match self.schedule.free_of(import) {
                Some(close) if self.schedule.clocks().happens_before(close.end, start) => {}
                Some(close) => at.findings.race([close, free], None, true),
                // The call has been reported, if the import is still open.
                None if buffers.get(import).is_allocated => {}
                None => {
                    let name = &at.buffer(import).name;
                    let problem = format!("before the free of its import `{name}` can run");
                    let diagnostic = describe_access(at, free, &problem);
                    at.misuse(None, diagnostic.help("make this free wait for that one"));
                }
            }
        }
    }

    /// An import needs its original to be alive too.
    fn check_alive(&mut self, access: &Arc<MemoryAccess>, start: &Stamp) -> bool {
        let buffer = access.region().buffer;
        let original = self.at.buffer(buffer).import_of;
        let mut both = [buffer].into_iter().chain(original);
        both.all(|buffer| self.check_life(buffer, access, start))
    }

    fn check_life(&mut self, buffer: BufferId, access: &Arc<MemoryAccess>, start: &Stamp) -> bool {
        let (at, detector) = (self.at, &mut self.schedule.detector);
        if detector.last_alloc_or_free(buffer.0 as u64).is_some() {
            detector.check_alive(buffer.0 as u64, access, start);
            return self.file_races();
        }
        let label = match self.memory.buffers.get(buffer).of_graph {
            true => "allocated only when its graph runs",
            false => "this has not run",
        };
        let why = describe_access(at, access, "before it is allocated");
        let why = why.related(at.buffer(buffer).span, label);
        at.findings.add(Race, access.site.step, None, why);
        false
    }

    /// Moves the detector's races to the findings. Returns whether there were none.
    fn file_races(&mut self) -> bool {
        let (at, races) = (self.at, self.schedule.detector.take_races());
        for race in &races {
            let (earlier, later) = (&race.earlier, &race.later);
            match race.kind {
                RaceKind::Bytes => {
                    self.machine.termination.note_race(earlier, later);
                    at.findings.race([earlier, later], None, false);
                }
                RaceKind::UseAfterFree if earlier.site.step <= later.site.step => {
                    let of_graph = self.memory.buffers.get(earlier.region().buffer).of_graph;
                    let (free, used) = (&earlier.site, &later.site);
                    let is_race = of_graph || used.node.is_some();
                    let kind = if is_race { Race } else { Misuse };
                    let why = describe_access(at, later, "after it is freed");
                    let why = why.related(free.span(), "freed here");
                    at.findings.add(kind, used.step, Some(free.step), why);
                }
                // A use that was queued before the free, and held until after it, races with it.
                RaceKind::UseAfterFree | RaceKind::Lifetime => {
                    at.findings.race([earlier, later], None, true)
                }
            }
        }
        races.is_empty()
    }
}
