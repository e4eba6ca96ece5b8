//! What the model has found so far: the first hazard, and the first dangerous one.
//!
//! A race is kept as data, and put into words only if it is still kept when its step ends.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::exec::{Hazard, HazardKind};
use crate::model::schedule::MemoryAccess;
use crate::plan::ConditionId;
use crate::spec::{Diagnostic, Span};

#[derive(Clone)]
pub struct RacingPair {
    /// The condition that the accesses use, if they use no buffer.
    pub condition: Option<ConditionId>,
    /// In the order of their steps.
    pub accesses: [Arc<MemoryAccess>; 2],
}

/// A hazard, with the race that its diagnostic has yet to be made from.
type Kept = Option<(Hazard, Option<RacingPair>)>;

/// The hazards that will be reported.
#[derive(Clone, Default)]
pub struct Findings {
    first: RefCell<Kept>,
    first_danger: RefCell<Kept>,
    /// Why the model cannot tell whether the instance ends, if that is so.
    undecided: RefCell<Option<String>>,
    /// The kinds of hazard that a `call` may have prevented, unseen by the model.
    suppressed: RefCell<BTreeSet<HazardKind>>,
}

/// Chooses between the hazards of one step. The order in which they are found must not, because
/// in a launch it follows the order in which the graph's nodes happen to be listed.
fn rank(hazard: &Hazard) -> u8 {
    match (hazard.kind, hazard.dangerous) {
        (HazardKind::Race, true) => 4,
        (HazardKind::Misuse, _) => 3,
        (HazardKind::Deadlock, _) => 2,
        (HazardKind::Race, false) => 1,
        (HazardKind::Unguaranteed, _) => 0,
    }
}

impl Findings {
    pub fn has_danger(&self) -> bool {
        self.first_danger.borrow().is_some()
    }

    /// From now on, hazards of this kind are kept only if they are dangerous.
    pub fn suppress(&self, kind: HazardKind) {
        self.suppressed.borrow_mut().insert(kind);
    }

    pub fn keep(&self, hazard: Hazard, race: Option<RacingPair>) {
        if !hazard.dangerous && self.suppressed.borrow().contains(&hazard.kind) {
            return;
        }
        let as_danger = hazard.dangerous.then_some(&self.first_danger);
        for kept in as_danger.into_iter().chain([&self.first]) {
            let mut kept = kept.borrow_mut();
            let is_worse = |old: &Hazard| old.step == hazard.step && rank(old) < rank(&hazard);
            if kept.as_ref().is_none_or(|(old, _)| is_worse(old)) {
                *kept = Some((hazard.clone(), race.clone()));
            }
        }
    }

    /// Adds a hazard. Unless it is only unguaranteed, it must never reach a GPU.
    pub fn add(&self, kind: HazardKind, step: usize, earlier: Option<usize>, why: Diagnostic) {
        let hazard = Hazard {
            kind,
            dangerous: kind != HazardKind::Unguaranteed,
            step,
            earlier,
            diagnostic: why,
        };
        self.keep(hazard, None);
    }

    /// Adds a race, on a buffer or else `on` a condition. `both` are in the order in which they ran.
    pub fn race(&self, both: [&Arc<MemoryAccess>; 2], on: Option<ConditionId>, dangerous: bool) {
        let (mut accesses, condition) = (both.map(Arc::clone), on);
        accesses.sort_by_key(|access| access.site.step);
        let hazard = Hazard {
            kind: HazardKind::Race,
            dangerous,
            step: accesses[1].site.step,
            earlier: Some(accesses[0].site.step),
            diagnostic: Diagnostic::new(Span::default(), ""),
        };
        let pair = RacingPair {
            condition,
            accesses,
        };
        self.keep(hazard, Some(pair));
    }

    pub fn describe_races(&self, describe: impl Fn(&RacingPair) -> Diagnostic) {
        for kept in [&self.first, &self.first_danger] {
            if let Some((hazard, race)) = &mut *kept.borrow_mut()
                && let Some(race) = race.take()
            {
                hazard.diagnostic = describe(&race);
            }
        }
    }

    pub fn cannot_decide(&self, why: String) {
        self.undecided.borrow_mut().get_or_insert(why);
    }

    pub fn take_undecided(&self) -> Option<String> {
        self.undecided.take()
    }

    /// The first hazard and, if that is not dangerous, the first that is.
    pub fn take(&self) -> Vec<Hazard> {
        let first = self.first.take().filter(|(first, _)| !first.dangerous);
        let both = first.into_iter().chain(self.first_danger.take());
        both.map(|(hazard, _)| hazard).collect()
    }
}
