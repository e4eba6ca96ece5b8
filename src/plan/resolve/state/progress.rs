//! How far the walk over a case's steps has come: what it leaves out, and what it has found wrong.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::plan::resolve::{NotPlanned, Resolved, Stop};
use crate::plan::scope::Scope;
use crate::spec::case::Case;
use crate::spec::expression::Evaluated;
use crate::spec::{Diagnostic, Span, case, limits};

/// Which form of a case to resolve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    Whole,
    Control(usize),
    /// Less the step or node whose [`crate::plan::Origin::span`] this is.
    Without(Span),
}

/// What decoding left out of a case that is resolved only to find its other mistakes.
#[derive(Clone, Copy)]
pub struct Undecoded<'a> {
    /// With steps missing, much may seem wrong that is not.
    pub lacks_steps: bool,
    /// Keys of the file that did not decode, and may name kernels.
    pub lost_names: &'a HashSet<Box<str>>,
}

/// The variant that is being resolved, the count of its steps, and its mistakes.
pub struct Progress<'a> {
    variant: Variant,
    undecoded: Option<Undecoded<'a>>,
    /// The ids that a control drops, and whether a step has each.
    dropped: HashMap<Arc<str>, (Span, bool)>,
    steps: u64,
    /// Counts the steps that are left out too, since a `repeat` of those still takes time.
    visits: u64,
    problems: Vec<Diagnostic>,
    unsupported: Option<String>,
}

impl<'a> Progress<'a> {
    pub fn new(
        scope: &Scope,
        variant: Variant,
        undecoded: Option<Undecoded<'a>>,
    ) -> Evaluated<Self> {
        let mut dropped = HashMap::new();
        if let Variant::Control(index) = variant {
            for id in &scope.case.controls[index].drop.0 {
                dropped.insert(id.get(scope)?, (id.span(), false));
            }
        }
        Ok(Self {
            variant,
            undecoded,
            dropped,
            steps: 0,
            visits: 0,
            problems: vec![],
            unsupported: None,
        })
    }

    pub fn is_whole(&self) -> bool {
        self.variant == Variant::Whole
    }

    /// Whether the name is that of a key of the file that did not decode.
    pub fn has_lost(&self, name: &str) -> bool {
        self.undecoded
            .is_some_and(|undecoded| undecoded.lost_names.contains(name))
    }

    /// Whether the variant lacks the step that is written here and has this id.
    pub fn leaves_out(&mut self, span: Span, id: Option<&str>) -> bool {
        self.visits += 1;
        let dropped = id.and_then(|id| self.dropped.get_mut(id));
        dropped.map(|(_, found)| *found = true).is_some() || self.variant == Variant::Without(span)
    }

    pub fn count(&mut self, steps: u64, span: Span) -> Resolved<()> {
        self.steps += steps;
        match self.is_too_long() {
            true => Err(case::too_many_steps(span).into()),
            false => Ok(()),
        }
    }

    fn is_too_long(&self) -> bool {
        self.steps > limits::STEPS || self.visits > 20 * limits::STEPS
    }

    pub fn has_given_up(&self) -> bool {
        self.problems.len() >= limits::DIAGNOSTICS || self.is_too_long()
    }

    /// Makes the instance `unsupported`. Later steps are still checked.
    pub fn skip<T>(&mut self, reason: String) -> Resolved<T> {
        self.unsupported.get_or_insert(reason);
        Err(Stop::Consequence)
    }

    /// Keeps the mistake of a step that stopped, if it is sure to be one.
    pub fn report(&mut self, stop: Stop, scope: &Scope) {
        let lacks_a_name = scope.has_missed_a_name.take();
        let problem = match (stop, self.undecoded) {
            (Stop::Consequence, _) => return,
            // Decoding has reported the name, or the key that was to define it.
            (_, Some(_)) if lacks_a_name => return,
            (Stop::Mistake(_), Some(undecoded)) if undecoded.lacks_steps => return,
            (Stop::Mistake(problem) | Stop::BadField(problem), _) => *problem,
        };
        if self.problems.iter().all(|known| known.span != problem.span) {
            self.problems.push(problem);
        }
    }

    /// The mistakes if there are any, and else any reason why the instance cannot run.
    pub fn finish(mut self, case: &Case) -> Result<(), NotPlanned> {
        // Decoding has checked the ids that are written out; this is for those made by `{{ }}`.
        self.dropped.retain(|_, (_, found)| !*found);
        if !self.dropped.is_empty() {
            for id in case.steps.all().flat_map(|step| &step.options.id) {
                id.plain().and_then(|id| self.dropped.remove(id));
            }
            for (id, &(span, _)) in &self.dropped {
                self.problems.push(case::unknown_id(id, span));
            }
            self.problems.sort_by_key(|problem| problem.span);
        }
        match self.unsupported {
            _ if !self.problems.is_empty() => Err(NotPlanned::Invalid(self.problems)),
            Some(reason) => Err(NotPlanned::Unsupported(reason)),
            None => Ok(()),
        }
    }
}
