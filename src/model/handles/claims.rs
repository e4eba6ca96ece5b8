//! What the rounds of a `together` have named so far, and how.
//!
//! A step *claims* each buffer, handle or stream that it names, as if it took a lock on it. Two
//! rounds whose claims conflict could give another result if their calls came in another order.

use std::collections::BTreeMap;

use crate::model::step::CurrentStep;
use crate::order::Stream;
use crate::plan::{BufferId, Handle};
use crate::spec::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Buffer(BufferId),
    Handle(Handle),
    /// A stream, whichever name it is reached by.
    Stream(Stream),
    GraphMemory,
    Device,
}

/// Two rounds may claim one subject only in the same way, and not to change it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Use,
    /// The step needs the subject to lie idle: it reads its state, or a use would end a capture.
    Quiet,
    Change,
}

/// The first step of the current `together` that made each claim.
#[derive(Clone, Default)]
pub struct Claims(BTreeMap<(Subject, Claim), usize>);

impl Claims {
    /// Notes the step's claims, and reports any that conflicts with another round's.
    pub fn add(&mut self, at: CurrentStep, claims: Vec<(Subject, Claim)>) {
        let here = at.step.index;
        if at.together().is_some_and(|it| it.steps().start == here) {
            self.0.retain(|_, step| *step == here);
        }
        for (subject, claim) in claims {
            for theirs in [Claim::Use, Claim::Quiet, Claim::Change] {
                if let Some(&step) = self.0.get(&(subject, theirs))
                    && at.instance.run_at_once(step, here)
                    && (theirs != claim || claim == Claim::Change)
                {
                    report(at, subject, step);
                }
            }
            self.0.entry((subject, claim)).or_insert(here);
        }
    }
}

fn report(at: CurrentStep, subject: Subject, earlier: usize) {
    let names = &at.instance.names;
    let name = match subject {
        Subject::Buffer(id) => format!("`{}`", at.buffer(id).name),
        Subject::Handle(Handle::Event(id)) => format!("`{}`", names.events[id.0]),
        Subject::Handle(Handle::Pool(id)) => format!("`{}`", names.pools[id.0]),
        Subject::Handle(Handle::Physical(id)) => format!("`{}`", names.physicals[id.0]),
        Subject::Handle(Handle::Graph(id)) => format!("`{}`", names.graphs[id.0]),
        Subject::Handle(Handle::Exec(id)) => format!("`{}`", names.execs[id.0]),
        Subject::Stream(stream) if stream.is_legacy() => "the legacy stream".into(),
        Subject::Stream(_) => "a stream".into(),
        Subject::GraphMemory => "the memory of graphs".into(),
        Subject::Device | Subject::Handle(_) => "the device".into(),
    };
    let message = format!("what happens to {name} depends on which round comes first");
    let diagnostic = Diagnostic::new(at.span(), message)
        .label("one round does this")
        .related(
            at.instance.steps[earlier].origin.span,
            "while another does this",
        )
        .help("give each round its own, or move the step out of the `repeat`");
    at.misuse(Some(earlier), diagnostic);
}
