//! All that the model remembers between steps. Each field keeps one topic's state.

use super::handles::{Captures, Claims, Events, Gone, Graphs, Threads};
use super::memory::Memory;
use super::schedule::Schedule;
use super::step::CurrentStep;
use super::work::{Machine, WorkRunner};
use crate::plan::{Instance, Op, Step};
use crate::spec::ErrorCode;

/// Whether the step lets the run go on after either result, and the result can affect safety.
pub fn may_go_either_way(step: &Step) -> bool {
    // An allocation that may fail binds no name, so nothing can use it.
    let is_inert = matches!(step.op, Op::Expect { .. } | Op::Alloc { .. })
        || matches!(step.op, Op::Configure { .. } | Op::Trim { .. });
    step.may_fail() && step.accepts(ErrorCode::NONE) && !is_inert
}

#[derive(Clone)]
pub struct State {
    pub memory: Memory,
    pub schedule: Schedule,
    pub machine: Machine,
    pub events: Events,
    pub graphs: Graphs,
    pub captures: Captures,
    pub threads: Threads,
    pub gone: Gone,
    pub claims: Claims,
    /// Why part of the state is unknown, after a call whose result or effects the model cannot tell.
    pub uncertainty: Option<String>,
    /// How many steps [may go either way](may_go_either_way).
    pub two_way_steps: usize,
    /// This is a copy, on which a rehearsal plays.
    pub is_rehearsal: bool,
}

impl State {
    pub fn new(instance: &Instance) -> Self {
        let steps = instance.steps.iter();
        Self {
            memory: Memory::new(instance),
            schedule: Schedule::default(),
            machine: Machine::new(instance),
            events: Events::new(instance),
            graphs: Graphs::new(instance),
            captures: Captures::default(),
            threads: Threads::default(),
            gone: Gone::default(),
            claims: Claims::default(),
            uncertainty: None,
            two_way_steps: steps.filter(|it| may_go_either_way(it)).count(),
            is_rehearsal: false,
        }
    }

    pub fn runner<'a>(&'a mut self, at: CurrentStep<'a>) -> WorkRunner<'a> {
        WorkRunner {
            at,
            memory: &self.memory,
            schedule: &mut self.schedule,
            machine: &mut self.machine,
        }
    }
}
