//! A worker's crash or hang, and the finding that it gives the instance which was running.

use std::time::Duration;

use super::backend::{StartError, StartErrorKind};
use super::progress::Position;
use crate::calls::{call_behind_crash, main_call};
use crate::judge::finding::Finding;
use crate::plan::Instance;
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, Span};

pub struct LostWorker {
    pub kind: VerdictKind,
    pub message: String,
    /// For how long the run had been going.
    pub time: Duration,
    /// The end of what it printed since its last record.
    pub output: String,
    pub position: Position,
    pub is_on_gpu: bool,
}

impl LostWorker {
    /// `instance` is the one that was running, if it is known. The finding points at `case` if no
    /// step was running.
    pub fn finding(&self, instance: Option<&Instance>, case: Span) -> Finding {
        let step = self.position.step;
        let running = step.and_then(|index| instance?.steps.get(index));
        let (span, label) = match (running, step) {
            (Some(step), _) => (step.origin.span, "during this step"),
            (None, Some(_)) => (case, "while its work was drained and released"),
            (None, None) => (case, "while none of its steps was running"),
        };
        let mut diagnostic = Diagnostic::new(span, &self.message).label(label);
        if let Some(call) = instance
            .zip(running)
            .and_then(|(of, step)| main_call(of, step))
            && self
                .position
                .call
                .is_some_and(|it| !it.by_harness && it.function == call.function)
        {
            diagnostic = diagnostic.note(format!("the call: {}", call.describe(instance)));
        }
        let mut finding = Finding::new(self.kind, diagnostic).blaming(self.position.call);
        if let Some((instance, step)) = instance.zip(step)
            && self.position.call.is_none()
            && self.is_on_gpu
            && let Some(call) = call_behind_crash(instance, step)
        {
            finding.message += &format!(", after `{}`", call.function);
            finding.function = Some(call.function.name().into());
            let call = call.describe(Some(instance));
            finding = finding.noted(format!(
                "no call was under way; the likeliest cause is {call}"
            ));
        }
        finding.step = running.map(|step| step.index);
        if step.is_none() {
            finding.in_harness = true;
        } else if self.kind == VerdictKind::Timeout {
            // If the harness hangs here, it is waiting for the case's own work.
            finding.in_harness = false;
        }
        finding
    }

    /// For a worker that was lost before it was ready.
    pub fn at_start(&self) -> StartError {
        let reason = format!("the backend did not start: {}", self.message);
        StartError {
            reason: with_output(reason, &self.output),
            kind: StartErrorKind::LostWorker,
        }
    }
}

pub fn with_output(reason: String, output: &str) -> String {
    match output {
        "" => reason,
        output => format!("{reason}\n{output}"),
    }
}
