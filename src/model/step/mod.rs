//! What every part of the model is given for one step.

mod budget;
mod contexts;
mod fault;
mod findings;
mod phrases;

use crate::exec::HazardKind;
use crate::model::schedule::Site;
use crate::order::SourceRead;
use crate::plan::{
    Buffer, BufferId, Facts, Instance, Op, Presence, Region, Step, StreamId, Together, Topology,
    Want, Work,
};
use crate::spec::words::{Api, MemoryKind};
use crate::spec::{Diagnostic, Span};
pub use budget::{Budget, MOST_ROUNDS};
pub use contexts::{Home, StreamSettings};
pub use fault::{
    CaptureId, Fault, Prediction, answer_between, known_if, require, unknown, valid_if,
};
pub use findings::{Findings, RacingPair};
pub use phrases::{
    add_step, add_sync, cannot_decide, describe_access, ends_too_soon, label, participle,
    step_text, stream_name, stream_text,
};

/// The step that is being made, with the facts that no step changes. It holds none of CUDA's state:
/// only findings and costs can be added through it.
#[derive(Clone, Copy)]
pub struct CurrentStep<'a> {
    pub instance: &'a Instance,
    pub facts: &'a Facts,
    pub streams: &'a [StreamSettings],
    pub step: &'a Step,
    pub findings: &'a Findings,
    pub budget: &'a Budget,
}

impl<'a> CurrentStep<'a> {
    pub fn buffer(&self, id: BufferId) -> &'a Buffer {
        self.instance.buffer(id)
    }

    pub fn topology(&self) -> &'a Topology {
        &self.instance.topology
    }

    /// The `together` that the step is in.
    pub fn together(&self) -> Option<&'a Together> {
        self.instance.together_at(self.step.index)
    }

    /// The work that the step queues, or does synchronously.
    pub fn work(&self) -> Option<&'a Work> {
        match &self.step.op {
            Op::Blocking(work) | Op::Enqueue { work, .. } => Some(work),
            _ => None,
        }
    }

    /// What the step expects of its query.
    pub fn want(&self) -> Option<&'a Want> {
        match &self.step.op {
            Op::Expect { want, .. } => want.as_ref(),
            _ => None,
        }
    }

    pub fn is_runtime(&self) -> bool {
        self.instance.api == Api::Runtime
    }

    pub fn line(&self, span: Span) -> u32 {
        self.instance.source.line(span)
    }

    pub fn span(&self) -> Span {
        self.step.origin.span
    }

    /// This step, on a stream or else on the host.
    pub fn site(&self, stream: Option<StreamId>) -> Site {
        Site {
            step: self.step.index,
            step_span: self.span(),
            caller: self.caller(stream),
            stream,
            is_synchronous: matches!(self.step.op, Op::Blocking(_)),
            source_read: SourceRead::InOrder,
            node: None,
        }
    }

    /// How many rounds run at once during this step.
    pub fn rounds(&self) -> u64 {
        self.together().map_or(1, |it| it.rounds.len() as u64)
    }

    pub fn kind(&self, region: Region) -> MemoryKind {
        self.buffer(region.buffer).kind
    }

    /// Whether the work has nothing to do. It then makes no node, and orders nothing in a stream.
    pub fn does_nothing(&self, work: &Work) -> bool {
        self.instance.presence(work) == Presence::Nothing
            || matches!(work, Work::Free(region) if region.buffer == BufferId::NULL)
    }

    /// Counts effort that is spent on `what`. Returns whether the model may go on.
    pub fn spend(&self, effort: u64, what: &str) -> bool {
        self.budget.spend(effort, what)
    }

    pub fn may_run_nodes(&self, count: u64) -> bool {
        self.budget.may_run_nodes(count, self.findings.has_danger())
    }

    /// Reports a hazard of this step. `earlier` is the index of the other step involved.
    pub fn report(&self, kind: HazardKind, earlier: Option<usize>, why: Diagnostic) {
        self.findings.add(kind, self.step.index, earlier, why);
    }

    /// Reports that this step certainly uses or ends something that it must not.
    pub fn misuse(&self, earlier: Option<usize>, why: Diagnostic) {
        self.report(HazardKind::Misuse, earlier, why);
    }
}
