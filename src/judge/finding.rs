//! Any result but a pass.

use serde::{Deserialize, Serialize};

use super::verdict::Status;
use crate::calls::{Culprit, Function};
use crate::exec::{Damage, FailedCall, Hazard, HazardKind, Refusal};
use crate::plan::{Instance, NotPlanned, Step};
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, ErrorCode};

/// A failure, an error or a skip.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: VerdictKind,
    pub message: String,
    /// The first one is shown under the heading `message`. There may be none.
    pub diagnostics: Vec<Diagnostic>,
    /// The index of the step that failed, if one did.
    pub step: Option<usize>,
    /// That step or its control, named so that a later run can tell whether it is the same.
    pub place: Option<String>,
    /// The index of the other step of a hazard.
    pub earlier: Option<usize>,
    /// What the call returned.
    pub error: Option<ErrorCode>,
    /// The CUDA function that is to blame.
    pub function: Option<String>,
    /// The finding is of cuspec's own work, such as starting CUDA, and says nothing of the case.
    pub in_harness: bool,
    /// Set if a buffer's contents are wrong.
    pub damage: Option<Damage>,
    /// The other functions that may have written those bytes.
    pub suspects: Vec<Function>,
}

impl Finding {
    /// Whether the device may still have work that never ends, so that it must run nothing more.
    pub fn ends_the_worker(&self) -> bool {
        matches!(self.kind, VerdictKind::Crash | VerdictKind::Timeout)
            || self.in_harness && self.error.is_some_and(ErrorCode::ends_the_context)
    }

    /// A finding that points at no place in the spec.
    pub fn plain(kind: VerdictKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            diagnostics: vec![],
            step: None,
            place: None,
            earlier: None,
            error: None,
            function: None,
            in_harness: false,
            damage: None,
            suspects: vec![],
        }
    }

    pub fn new(kind: VerdictKind, diagnostic: Diagnostic) -> Self {
        let mut finding = Self::plain(kind, &diagnostic.message);
        finding.diagnostics.push(diagnostic);
        finding
    }

    /// The mistakes in a spec.
    pub fn invalid(diagnostics: Vec<Diagnostic>) -> Self {
        let message = diagnostics.first().map_or("", |first| &first.message);
        let mut finding = Self::plain(VerdictKind::Spec, message);
        finding.diagnostics = diagnostics;
        finding
    }

    /// An error that kept the case from running at all.
    pub fn not_started(message: impl Into<String>) -> Self {
        Self {
            in_harness: true,
            ..Self::plain(VerdictKind::Crash, message)
        }
    }

    /// The failure of a call that the harness needs. `error` is what the call returned, if not
    /// success.
    pub fn of_harness(function: Function, error: Option<ErrorCode>, message: &str) -> Self {
        Self {
            error,
            function: Some(function.name().into()),
            in_harness: true,
            ..Self::plain(kind_of(error), message)
        }
    }

    /// Whether the case itself went wrong, as opposed to its file, its process or its machine.
    pub fn is_failure(&self) -> bool {
        let is_misuse = self.kind == VerdictKind::Spec && self.step.is_some();
        !self.in_harness && (Status::of(self.kind) == Status::Failure || is_misuse)
    }

    pub fn is_skip(&self) -> bool {
        Status::of(self.kind) == Status::Skipped
    }

    pub fn blaming(mut self, culprit: Option<Culprit>) -> Self {
        self.function = culprit.map(|culprit| culprit.function.name().into());
        self.in_harness |= culprit.is_some_and(|culprit| culprit.by_harness);
        self
    }

    pub fn prefixed(self, prefix: &str) -> Self {
        Self {
            message: format!("{prefix}: {}", self.message),
            ..self
        }
    }

    pub fn noted(mut self, note: impl Into<String>) -> Self {
        if let Some(first) = self.diagnostics.first_mut() {
            first.notes.push(note.into());
        }
        self
    }

    /// Says which step of `instance` failed, and in which round of a `repeat`.
    pub(super) fn located(mut self, instance: &Instance) -> Self {
        let Some(step) = self.step.and_then(|index| instance.steps.get(index)) else {
            return self;
        };
        let name = step_name(instance, step);
        let Some(round) = step.origin.round_note() else {
            self.place = Some(name);
            return self;
        };
        self.place = Some(format!("{name} {round}"));
        self.noted(round)
    }
}

pub(super) fn kind_of(error: Option<ErrorCode>) -> VerdictKind {
    error.map_or(VerdictKind::Mismatch, |_| VerdictKind::CudaError)
}

/// Names a step, such as `copy #2` for the second `copy`. Unlike a line or an index, the name stays
/// the same when comments or other kinds of step are added.
fn step_name(instance: &Instance, step: &Step) -> String {
    fn label<'a>(instance: &'a Instance, step: &'a Step) -> &'a str {
        let key = || instance.source.slice(step.origin.span);
        step.origin.id.as_deref().unwrap_or_else(key)
    }
    let own = label(instance, step);
    // One written step may become several.
    let number = instance.steps[..=step.index]
        .chunk_by(|one, next| one.origin.span == next.origin.span)
        .filter(|parts| label(instance, &parts[0]) == own)
        .count();
    format!("{own} #{number}")
}

impl HazardKind {
    pub fn verdict(self) -> VerdictKind {
        match self {
            Self::Race => VerdictKind::Race,
            Self::Unguaranteed => VerdictKind::Unguaranteed,
            Self::Deadlock => VerdictKind::Deadlock,
            Self::Misuse => VerdictKind::Spec,
        }
    }
}

impl From<&Hazard> for Finding {
    fn from(hazard: &Hazard) -> Self {
        Self {
            step: Some(hazard.step),
            earlier: hazard.earlier,
            ..Self::new(hazard.kind.verdict(), hazard.diagnostic.clone())
        }
    }
}

impl From<&FailedCall> for Finding {
    fn from(failed: &FailedCall) -> Self {
        Self::of_harness(failed.culprit.function, failed.code(), &failed.to_string())
    }
}

impl From<Refusal> for Finding {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Missing(reason) => Self::plain(VerdictKind::Missing, reason),
            Refusal::Unsupported(reason) => Self::plain(VerdictKind::Unsupported, reason),
            Refusal::Spec(diagnostic) => Self::new(VerdictKind::Spec, *diagnostic),
            Refusal::Inconclusive(reason) => Self::plain(VerdictKind::Inconclusive, reason),
            Refusal::Broken(reason) => Self::not_started(reason),
            Refusal::Absent { function, reason } => Self {
                function: Some(function.name().into()),
                ..Self::plain(VerdictKind::Unsupported, reason)
            },
            Refusal::Harness(failed) => (&*failed).into(),
        }
    }
}

impl From<NotPlanned> for Finding {
    fn from(not_planned: NotPlanned) -> Self {
        match not_planned {
            NotPlanned::Unsupported(reason) => Self::plain(VerdictKind::Unsupported, reason),
            NotPlanned::Invalid(diagnostics) => Self::invalid(diagnostics),
        }
    }
}
