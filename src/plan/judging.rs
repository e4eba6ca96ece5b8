//! How an instance is judged: its time limit, expected failures and controls.

use std::sync::Arc;
use std::time::Duration;

use super::Instance;
use super::scope::{Scope, optional};
use crate::spec::expression::Evaluated;
use crate::spec::scalars::keyword;
use crate::spec::words::{Keyword, VerdictKind};
use crate::spec::{Diagnostic, ErrorCode, Span};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// An instance, and how to judge it.
pub struct Plan {
    pub instance: Instance,
    pub timeout: Duration,
    /// The expected failures whose `when` and `backend` hold.
    pub xfails: Vec<Xfail>,
    /// The controls whose `when` holds.
    pub controls: Vec<Control>,
}

/// A failure that the case expects.
#[derive(Clone, Debug)]
pub struct Xfail {
    pub span: Span,
    pub reason: String,
    pub verdict: VerdictKind,
    pub error: Option<ErrorCode>,
    /// The `id` of the step that must be the one to fail.
    pub at: Option<Arc<str>>,
    /// Whether a pass is an `unexpected_pass`.
    pub strict: bool,
}

/// A variant of the case with its bug put back, which must fail.
#[derive(Clone, Debug)]
pub struct Control {
    pub name: String,
    pub span: Span,
    /// Its index among the case's controls, for [`super::Variant::Control`].
    pub index: usize,
}

impl Plan {
    pub(super) fn new(instance: Instance, scope: &Scope) -> Evaluated<Self> {
        let case = scope.case;
        let holds = |when| scope.flag(when, true);
        let mut plan = Self {
            instance,
            timeout: DEFAULT_TIMEOUT,
            xfails: vec![],
            controls: vec![],
        };
        if let Some(timeout) = &case.timeout {
            plan.timeout = Duration::from_nanos(timeout.get(scope)?);
            if plan.timeout.is_zero() {
                let problem = Diagnostic::new(timeout.0.span, "nothing can run in no time");
                return Err(problem.help("the default is `30s`").into());
            }
        }
        for xfail in &case.xfails {
            let span = xfail.r#type.span();
            let verdict = keyword(xfail.r#type.get(scope)?.word(), span)?;
            let error = optional(&xfail.error, |error| error.get(scope))?;
            if error.is_some() && verdict != VerdictKind::CudaError {
                let problem = Diagnostic::new(span, format!("a `{verdict}` has no CUDA error"));
                let help = "remove `error`, or expect a `cuda_error`";
                return Err(problem.help(help).into());
            }
            let at = optional(&xfail.at, |at| at.get(scope))?;
            let backend = scope.choice(&xfail.backend, scope.facts.backend)?;
            let strict = holds(&xfail.strict)?;
            if holds(&xfail.when)? && backend == scope.facts.backend {
                plan.xfails.push(Xfail {
                    span,
                    reason: xfail.reason.text.trim().into(),
                    verdict,
                    error: error.filter(|&error| error != ErrorCode::ANY),
                    at,
                    strict,
                });
            }
        }
        for (index, control) in case.controls.iter().enumerate() {
            if holds(&control.when)? {
                plan.controls.push(Control {
                    name: control.name.text.to_string(),
                    span: control.name.span,
                    index,
                });
            }
        }
        Ok(plan)
    }
}
