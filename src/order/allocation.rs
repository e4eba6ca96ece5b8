//! What the detector keeps for one allocation: its lifetime, its users, and the history of its
//! bytes.

use std::sync::Arc;

use super::access::{Access, AccessKind, Reporting, Rows, Starting};
use super::clock::{Clocks, Epoch, Stamp};
use super::history::{Conflicts, Frontier, History};

#[derive(Clone)]
pub struct Allocation<S> {
    /// The last access that allocated or freed the memory.
    pub alloc_or_free: Option<Arc<Access<S>>>,
    /// The accesses that must happen before the memory is taken away.
    pub users: Frontier<S>,
    reads_and_writes: History<S>,
    /// A second history, in which a prefetch counts as a read and a discard as a write.
    migrations: History<S>,
    repeats: Option<RepeatedBox<S>>,
}

/// A chain of accesses to one 2D or 3D box, each after the last, with no other access in between.
/// The first had no race, so the rest have none, and cost the same however many rows they have.
#[derive(Clone)]
struct RepeatedBox<S> {
    rows: Rows,
    last: Epoch,
    /// A chain that began with a read has not been checked against earlier reads.
    began_with_write: bool,
    /// The chain's last write and its last read since, with their starts. The history lacks them.
    unrecorded: Vec<(Arc<Access<S>>, Stamp)>,
}

impl<S> Default for Allocation<S> {
    fn default() -> Self {
        Self {
            alloc_or_free: None,
            users: Frontier::default(),
            reads_and_writes: History::default(),
            migrations: History::default(),
            repeats: None,
        }
    }
}

impl<S: Clone> Allocation<S> {
    /// Checks an access against the history, and adds it. Returns how many rows it visited.
    pub fn touch(&mut self, rows: Rows, new: &Starting<S>, conflicts: &mut Conflicts<S>) -> u64 {
        if self.repeats.as_mut().is_some_and(|it| it.extend(rows, new)) {
            return 0;
        }
        let visited = self.flush_repeats(new.clocks);
        self.record(rows, new, conflicts);
        if !rows.is_strided() {
            return visited;
        }
        let kind = new.access.kind;
        if conflicts.found.is_empty() && matches!(kind, AccessKind::Read | AccessKind::Write) {
            self.repeats = Some(RepeatedBox {
                rows,
                last: new.access.end,
                began_with_write: kind == AccessKind::Write,
                unrecorded: vec![],
            });
        }
        visited + rows.count()
    }

    /// Drops what every host thread has waited for. Returns how many entries are left.
    pub fn forget_finished(&mut self, clocks: &Clocks) -> usize {
        self.users.forget_finished(clocks)
            + self.reads_and_writes.forget_finished(clocks)
            + self.migrations.forget_finished(clocks)
    }

    fn record(&mut self, rows: Rows, new: &Starting<S>, conflicts: &mut Conflicts<S>) {
        for row in rows.ranges() {
            match new.access.kind {
                AccessKind::Read => self.reads_and_writes.read(row, new, conflicts),
                AccessKind::Write => self.reads_and_writes.write(row, new, conflicts),
                AccessKind::Prefetch => self.migrations.read(row, new, conflicts),
                AccessKind::Discard => {
                    self.reads_and_writes.write(row.clone(), new, conflicts);
                    self.migrations.write(row, new, conflicts);
                }
                _ => {}
            }
        }
    }

    /// Puts the chain of repeats into the history. Returns how many rows that took.
    fn flush_repeats(&mut self, clocks: &Clocks) -> u64 {
        let Some(chain) = self.repeats.take() else {
            return 0;
        };
        let mut none = Conflicts::new(Reporting::FirstRaces);
        for (access, start) in &chain.unrecorded {
            self.record(chain.rows, &Starting::new(access, start, clocks), &mut none);
        }
        chain.rows.count() * chain.unrecorded.len() as u64
    }
}

impl<S> RepeatedBox<S> {
    /// Adds the access to the chain, if that proves it free of races. Returns whether it did.
    fn extend(&mut self, rows: Rows, new: &Starting<S>) -> bool {
        let kind = new.access.kind;
        let is_read = kind == AccessKind::Read;
        let fits = is_read || (kind == AccessKind::Write && self.began_with_write);
        if !(fits && rows == self.rows && new.follows(self.last)) {
            return false;
        }
        self.last = new.access.end;
        self.unrecorded
            .retain(|(old, _)| is_read && old.kind == AccessKind::Write);
        self.unrecorded
            .push((new.access.clone(), new.start.clone()));
        true
    }
}
