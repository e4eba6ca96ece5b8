//! The step that is being resolved, and the mistakes that its options make or excuse.

use crate::plan::resolve::{Resolved, mistake};
use crate::plan::{ContextId, GraphId, Origin, ThreadId};
use crate::spec::{Diagnostic, ErrorCode, Span};

/// The options of the step that is being resolved.
#[derive(Clone, Default)]
pub struct StepSettings {
    pub origin: Origin,
    pub thread: ThreadId,
    pub context: ContextId,
    pub errors: Vec<ErrorCode>,
    /// The graph that the step is a node of, or will be.
    pub graph: Option<GraphId>,
}

/// The first of these optional fields that a step has, for [`StepSettings::forbid`].
macro_rules! given {
    ($step:expr => $($field:ident),+) => {
        None$(.or($step.$field.as_ref().map(|_| stringify!($field))))+
    };
}
pub(in crate::plan::resolve) use given;

impl StepSettings {
    pub fn span(&self) -> Span {
        self.origin.span
    }

    /// Whether the step expects an error. If so, arguments that CUDA validates reach it as written.
    pub fn may_fail(&self) -> bool {
        self.errors.iter().any(|&error| error != ErrorCode::NONE)
    }

    pub fn may_succeed(&self) -> bool {
        self.errors.is_empty() || self.errors.contains(&ErrorCode::NONE)
    }

    /// A mistake in the step as a whole.
    pub fn mistake<T>(&self, message: impl Into<String>, help: &str) -> Resolved<T> {
        mistake(self.span(), message, help)
    }

    /// Reports a mistake, unless the step expects CUDA to refuse it.
    pub fn refuse(&self, span: Span, message: impl Into<String>, help: &str) -> Resolved<()> {
        if self.may_fail() {
            return Ok(());
        }
        let note = "to test that CUDA refuses this, give the step an `error`";
        Err(Diagnostic::new(span, message).note(note).help(help).into())
    }

    /// Reports the key, if there is one, as a field that `subject` does not take.
    pub fn forbid(&self, key: Option<&str>, subject: &str) -> Resolved<()> {
        let Some(key) = key else { return Ok(()) };
        let help = format!("remove `{key}`");
        self.mistake(format!("{subject} takes no `{key}`"), &help)
    }

    pub fn forbid_if(&self, is_given: bool, key: &str, subject: &str) -> Resolved<()> {
        self.forbid(is_given.then_some(key), subject)
    }

    /// An operation that makes no CUDA call cannot fail.
    pub fn forbid_error(&self, operation: &str) -> Resolved<()> {
        match self.may_fail() {
            true => self.forbid(
                Some("error"),
                &format!("`{operation}`, which makes no CUDA call,"),
            ),
            false => Ok(()),
        }
    }

    pub fn required<'f, T>(
        &self,
        field: &'f Option<T>,
        key: &str,
        subject: &str,
    ) -> Resolved<&'f T> {
        let Some(value) = field else {
            let help = format!("add `{key}: ...`");
            return self.mistake(format!("{subject} needs `{key}`"), &help);
        };
        Ok(value)
    }
}
