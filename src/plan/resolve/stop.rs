//! How the resolving of a step stops short.

use crate::spec::{Diagnostic, Span};

/// Why a step could not be resolved.
pub enum Stop {
    /// The step does not fit the steps before it, or its fields do not fit each other.
    Mistake(Box<Diagnostic>),
    /// A field is wrong whatever the other steps say.
    BadField(Box<Diagnostic>),
    /// The step uses what an earlier mistake failed to make, so there is nothing new to report.
    Consequence,
}

pub type Resolved<T> = Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(problem: Diagnostic) -> Self {
        Self::Mistake(problem.into())
    }
}

/// The error of evaluating a field.
impl From<Box<Diagnostic>> for Stop {
    fn from(problem: Box<Diagnostic>) -> Self {
        Self::BadField(problem)
    }
}

pub fn mistake<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Resolved<T> {
    Err(Diagnostic::new(span, message).help(help).into())
}

/// The mistake of a use at `span` of something that was `how` ("freed" or "destroyed") at `end`.
pub fn used_after<T>(span: Span, message: impl Into<String>, how: &str, end: Span) -> Resolved<T> {
    let problem = Diagnostic::new(span, message).related(end, format!("{how} here"));
    Err(problem.help("move this step up, or that one down").into())
}
