//! The races of a whole run, one for each pair of source lines, and what could not be judged.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::memory::Buffer;
use super::site::Site;
use super::source::{self, Line, Symbols};
use super::task::Task;
use crate::order::AccessKind;

/// One of a race's two accesses.
pub struct RacingAccess {
    pub site: Site,
    pub kind: AccessKind,
}

pub struct Race {
    pub earlier: RacingAccess,
    pub later: RacingAccess,
    pub buffer: Option<Rc<Buffer>>,
    /// Ordering that no call shows may prevent it.
    pub may_be_ordered: bool,
}

/// Why a race is only a possible race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    GuessedAccess,
    UnseenOrdering,
    /// Two launches of one kernel write the same bytes, which atomics make sound.
    MayBeAtomic,
}

/// The races between two source lines.
pub struct Finding {
    /// The first race that is certain, or else the first race.
    pub race: Race,
    /// The stacks of the earlier access and of the later.
    pub stacks: [Rc<[Line]>; 2],
    /// The user's own line that allocated the memory.
    pub allocated_at: Option<Line>,
    /// The least time that the host took from one of the two lines to the other.
    pub gap: Duration,
}

#[derive(Default)]
pub struct Findings {
    by_lines: BTreeMap<[Line; 2], Finding>,
    pub symbols: Symbols,
    /// How many copies, memsets and launches ran.
    pub work: u64,
    /// What could not be judged, and how often.
    pub unjudged: BTreeMap<String, u64>,
}

impl Race {
    /// A later launch can still turn a kernel's access into a guess, so this is not stored.
    pub fn uncertainty(&self) -> Option<Uncertainty> {
        let accesses = [&self.earlier, &self.later];
        let [first, second] =
            accesses.map(|it| it.site.kernel().filter(|_| it.kind == AccessKind::Write));
        let may_be_atomic = first
            .zip(second)
            .is_some_and(|(a, b)| Rc::ptr_eq(a, b) && !a.is_elementwise);
        let is_guess = accesses.iter().any(|it| !it.site.is_certain());
        (is_guess.then_some(Uncertainty::GuessedAccess))
            .or(self.may_be_ordered.then_some(Uncertainty::UnseenOrdering))
            .or(may_be_atomic.then_some(Uncertainty::MayBeAtomic))
    }
}

impl Finding {
    /// The user's own line of the earlier access, and of the later.
    pub fn lines(&self) -> [Line; 2] {
        let own = |stack: &Rc<[Line]>| source::inwards(stack).next().cloned();
        self.stacks.each_ref().map(|it| own(it).unwrap_or_default())
    }
}

impl Findings {
    pub fn add(&mut self, race: Race) {
        if race.earlier.site.is_private() && race.later.site.is_private() {
            return self.unjudged("accesses that two streams of NVIDIA's libraries share");
        }
        let [earlier, later] = [&race.earlier, &race.later].map(|it| &it.site.call);
        let allocation = (race.buffer.as_ref()).map(|it| self.symbols.lines(&it.made_by.stack));
        let new = Finding {
            stacks: [earlier, later].map(|it| self.symbols.lines(&it.stack)),
            allocated_at: allocation.and_then(|it| source::inwards(&it).next().cloned()),
            gap: later.time - earlier.time,
            race,
        };
        let mut lines = new.lines();
        lines.sort();
        let is_certain = |finding: &Finding| finding.race.uncertainty().is_none();
        match self.by_lines.get_mut(&lines) {
            Some(old) if is_certain(old) || !is_certain(&new) => {
                // The same two lines may also race the other way round.
                if old.lines() == new.lines() {
                    old.gap = old.gap.min(new.gap);
                }
            }
            _ => drop(self.by_lines.insert(lines, new)),
        }
    }

    pub fn count_work(&mut self, task: &Task) {
        let is_work = matches!(
            task,
            Task::Transfer { .. } | Task::Kernel(_) | Task::LaunchGraph(_) | Task::Unjudged
        );
        self.work += u64::from(is_work);
    }

    pub fn unjudged(&mut self, what: &str) {
        // This runs for many calls, and `entry` would allocate the key each time.
        match self.unjudged.get_mut(what) {
            Some(count) => *count += 1,
            None => drop(self.unjudged.insert(what.into(), 1)),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.by_lines.values()
    }
}
