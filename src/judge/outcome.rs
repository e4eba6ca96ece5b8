//! How the outcome of one run, on the model or on hardware, becomes a finding.

use super::finding::{Finding, kind_of};
use crate::exec::{Damage, Failure, Hazard, Outcome};
use crate::plan::Instance;
use crate::spec::words::VerdictKind;

/// Whether the hazard comes after a call that the model expects to fail. The model can only guess
/// what happens from there on.
pub(super) fn is_guess(hazard: &Hazard, outcome: &Outcome) -> bool {
    outcome.refused_step.is_some_and(|step| step < hazard.step)
}

impl Finding {
    /// What one run comes to. It is `None` if the run passed.
    pub fn of(instance: &Instance, outcome: &Outcome) -> Option<Self> {
        let teardown = &outcome.teardown;
        if let Some(hazard) = teardown.hazards.first()
            && !is_guess(hazard, outcome)
        {
            return Some(hazard.into());
        }
        if let Some(reason) = &teardown.inconclusive {
            return Some(Self::plain(VerdictKind::Inconclusive, reason));
        }
        if let Some(failure) = &outcome.failure {
            let kind = kind_of(failure.error);
            // The harness may merely be the first to meet a fault in the case's own work.
            let is_fault = failure.error.is_some() && failure.error == teardown.sticky;
            let culprit = failure.culprit.filter(|it| !(it.by_harness && is_fault));
            let finding = Self {
                step: Some(failure.step),
                error: failure.error,
                damage: failure.damage,
                suspects: failure.suspects.clone(),
                ..Self::new(kind, failure.diagnostic.clone()).blaming(culprit)
            };
            return Some(match teardown.bytes_came_late {
                true => finding.late(failure),
                false => finding,
            });
        }
        // Only a step that names the error excuses it: `error: any` is about that step's own call.
        let is_named = |error| instance.steps.iter().any(|it| it.errors.contains(&error));
        if let Some(failed) = &teardown.failed
            && !teardown.sticky.is_some_and(is_named)
        {
            return Some(Self::from(&**failed).prefixed("in teardown"));
        }
        if let Some(error) = teardown.sticky
            && !is_named(error)
        {
            let message =
                format!("work that was still running after the last step failed with `{error}`");
            return Some(Self {
                error: Some(error),
                ..Self::plain(VerdictKind::CudaError, message)
            });
        }
        let (_, reason) = outcome.unmodelled.as_ref()?;
        Some(Self::plain(VerdictKind::Unmodelled, reason))
    }

    /// Blames the last wait for bytes that came late. With no wait, the writer itself had to block.
    fn late(mut self, failure: &Failure) -> Self {
        if failure.damage != Some(Damage::Wrong) {
            return self;
        }
        self.damage = Some(Damage::Late);
        self.suspects.clear();
        if let Some(wait) = failure.wait {
            self.message += &format!(", since `{wait}` returned before they arrived");
            self.function = Some(wait.name().into());
        }
        self.noted("the bytes were right once all work had finished")
    }
}
