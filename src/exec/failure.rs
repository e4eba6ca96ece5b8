//! A step whose reply was not the one that it wanted, and the CUDA function to blame.

use super::device::{CallError, FailedCall};
use super::wrong_bytes::WrongBytes;
use super::{mismatch, wrong_bytes};
use crate::calls::{self, CudaCall, Culprit, Function, last_writer, main_call, node_call};
use crate::plan::{Answer, Expected, Instance, NodeId, Op, Origin, Query, Region, Step, Want};
use crate::spec::words::keywords;
use crate::spec::{Diagnostic, ErrorCode};

#[derive(Clone, Debug)]
pub struct Failure {
    pub step: usize,
    /// What the call returned, for a `cuda_error`. A `mismatch` has none.
    pub error: Option<ErrorCode>,
    pub culprit: Option<Culprit>,
    pub diagnostic: Diagnostic,
    /// Set if a buffer's contents are wrong.
    pub damage: Option<Damage>,
    /// The other functions that may have corrupted those bytes.
    pub suspects: Vec<Function>,
    /// The host's last wait for them, which is to blame if they only came late.
    pub wait: Option<Function>,
}

keywords! {
    /// How a buffer's contents are wrong.
    Damage {
        Wrong = "wrong",
        /// Bytes changed that lie outside every range which a step writes.
        Stray = "stray",
        /// The bytes were right once all work had finished.
        Late = "late",
    }
}

/// The function to blame, and its call with the arguments.
type Blamed = Option<(Culprit, String)>;

fn own_call(instance: &Instance, step: &Step) -> Blamed {
    blame(instance, main_call(instance, step))
}

fn blame(instance: &Instance, call: Option<CudaCall>) -> Blamed {
    let call = call?;
    let culprit = Culprit {
        function: call.function,
        by_harness: false,
    };
    Some((culprit, call.describe(Some(instance))))
}

impl Failure {
    fn new(
        step: &Step,
        error: Option<ErrorCode>,
        blamed: Blamed,
        mut diagnostic: Diagnostic,
    ) -> Self {
        let (culprit, call) = blamed.unzip();
        diagnostic
            .notes
            .extend(call.map(|call| format!("the call: {call}")));
        Self {
            step: step.index,
            error,
            culprit,
            diagnostic,
            damage: None,
            suspects: vec![],
            wait: None,
        }
    }

    /// The step as a whole gave this result.
    pub(super) fn wrong_result(instance: &Instance, step: &Step, result: ErrorCode) -> Self {
        Self::of_result(
            step,
            (&step.origin, &step.errors),
            result,
            own_call(instance, step),
        )
    }

    pub(super) fn wrong_node_result(
        instance: &Instance,
        step: &Step,
        id: NodeId,
        result: ErrorCode,
    ) -> Self {
        let node = step
            .nodes()
            .into_iter()
            .find(|node| node.id == id)
            .expect("the node is the step's");
        Self::of_result(
            step,
            (&node.origin, &node.errors),
            result,
            blame(instance, node_call(instance, step, id)),
        )
    }

    pub(super) fn failed_call(step: &Step, failed: FailedCall) -> Self {
        let blamed = Some((failed.culprit, failed.text.clone()));
        let mut failure = match failed.code() {
            Some(code) if !failed.culprit.by_harness => {
                Self::of_result(step, (&step.origin, &step.errors), code, blamed)
            }
            None if let CallError::NotCalled(why) = &failed.error => {
                let diagnostic = Diagnostic::new(step.origin.span, failed.to_string());
                Self::new(step, None, blamed, diagnostic.label(why))
            }
            // A call that should have failed owes no result, so its success is the fault.
            None if matches!(step.op, Op::Raw(_))
                && !failed.culprit.by_harness
                && !step.accepts(ErrorCode::NONE) =>
            {
                Self::of_result(step, (&step.origin, &step.errors), ErrorCode::NONE, blamed)
            }
            code => {
                let label = match failed.culprit.by_harness {
                    true => "this step is not to blame: cuspec made the call around it",
                    false => "the result still holds what cuspec put there before the call",
                };
                let diagnostic = Diagnostic::new(step.origin.span, failed.to_string());
                Self::new(step, code, blamed, diagnostic.label(label))
            }
        };
        let node = failed
            .node
            .map(|span| (span, "while adding this node".into()));
        failure.diagnostic.related.extend(node);
        failure
    }

    /// `origin` and `errors` are the step's, or those of one of its nodes.
    fn of_result(
        step: &Step,
        (origin, errors): (&Origin, &[ErrorCode]),
        result: ErrorCode,
        blamed: Blamed,
    ) -> Self {
        let name = |code: &ErrorCode| match *code {
            ErrorCode::NONE => "success".into(),
            ErrorCode::ANY => "any error".into(),
            code => format!("`{code}`"),
        };
        let expected = match errors {
            [] => name(&ErrorCode::NONE),
            errors => errors.iter().map(name).collect::<Vec<_>>().join(" or "),
        };
        let source = blamed
            .as_ref()
            .map(|(culprit, _)| format!(" from `{}`", culprit.function));
        let got = name(&result);
        let message = format!(
            "expected {expected}, got {got}{}",
            source.unwrap_or_default()
        );
        let mut diagnostic = Diagnostic::new(origin.span, message).label(format!(
            "this call returned {got} ({})",
            result.0.cast_signed()
        ));
        if errors.contains(&ErrorCode::ANY) && result != ErrorCode::NONE {
            diagnostic = diagnostic.help(format!(
                "`any` leaves out `not_supported` and the errors that end the context; \
                 to accept this one, write `error: [any, {result}]`"
            ));
        }
        Self::new(step, Some(result), blamed, diagnostic)
    }

    pub(super) fn wrong_answer(
        instance: &Instance,
        step: &Step,
        query: &Query,
        want: &Want,
        answer: &Answer,
    ) -> Self {
        if let (
            Query::Contents {
                region,
                equals,
                element,
                ..
            },
            Answer::Compared(Some(difference)),
        ) = (query, answer)
        {
            let found = WrongBytes {
                instance,
                step,
                region: *region,
                element: *element,
                difference,
            };
            return Self::wrong_contents(found, equals);
        }
        let diagnostic = mismatch::describe(instance, step.origin.span, query, want, answer);
        Self::new(step, None, own_call(instance, step), diagnostic).naming("from")
    }

    fn wrong_contents(found: WrongBytes, equals: &Expected) -> Self {
        let (instance, step, region) = (found.instance, found.step, found.region);
        // Of two buffers that differ, either may be the wrong one.
        let mut sides = vec![region];
        if let Expected::Buffer(other) = *equals {
            sides.push(other);
        }
        let writer_at = |offset: Option<u64>| {
            let byte = |side: &Region| (side.buffer, offset.map(|it| side.offset + it));
            last_writer(
                instance,
                step.index,
                &Vec::from_iter(sides.iter().map(byte)),
            )
        };
        let writer = writer_at(Some(found.difference.first[0].offset));
        let mut diagnostic = wrong_bytes::describe(found, writer);
        let call_of = |step: Option<&Step>| main_call(instance, step?);
        let neighbour = writer_at(None);
        let (call, damage, role) = match (call_of(writer), call_of(neighbour)) {
            (Some(call), _) => (Some(call), Damage::Wrong, "last written by"),
            _ if sides.len() == 1 && wrong_bytes::are_untouched(found, writer) => {
                return Self::new(step, None, None, diagnostic);
            }
            (None, Some(call)) => {
                let label = |it: &Step| (it.origin.span, "this must leave them alone".into());
                diagnostic.related.extend(neighbour.map(label));
                (Some(call), Damage::Stray, "outside the range of")
            }
            (None, None) => {
                let call = calls::provider(instance, step.index, region.buffer);
                (call, Damage::Wrong, "in memory from")
            }
        };
        let wait = writer.and_then(|writer| calls::last_wait(instance, writer, step));
        Self {
            damage: Some(damage),
            suspects: calls::suspects(instance, step.index),
            wait: call_of(wait).map(|call| call.function),
            ..Self::new(step, None, blame(instance, call), diagnostic).naming(role)
        }
    }

    /// Ends the message with the culprit's name, after these words.
    fn naming(mut self, role: &str) -> Self {
        if let Some(culprit) = self.culprit {
            self.diagnostic.message += &format!(" ({role} `{}`)", culprit.function);
        }
        self
    }
}
