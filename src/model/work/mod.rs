//! Runs tasks once nothing holds them back: `runner` says when, `perform` computes what they do to
//! memory, and `checker` checks each access.

mod attachments;
mod checker;
mod conditional;
mod contents;
mod holds;
mod perform;
mod runner;
mod termination;
mod wait_value;
mod words;

use crate::model::memory::Memory;
use crate::model::schedule::Schedule;
use crate::model::step::CurrentStep;
use crate::plan::Instance;

/// The state that changes when work runs, rather than when its call is made.
#[derive(Clone)]
pub struct Machine {
    pub holds: holds::Holds,
    pub termination: termination::Termination,
    conditions: Vec<conditional::Condition>,
    contents: contents::Stores,
    words: words::Words,
    attachments: attachments::Attachments,
}

impl Machine {
    pub fn new(instance: &Instance) -> Self {
        let words = words::Words::new(instance);
        let conditions = vec![Default::default(); instance.names.conditions.len()];
        let has_counters = !words.is_empty() || !conditions.is_empty();
        Self {
            holds: Default::default(),
            termination: termination::Termination::new(has_counters),
            conditions,
            contents: contents::Stores::new(instance),
            words,
            attachments: Default::default(),
        }
    }
}

/// Runs work during one step. It cannot change what calls have made of memory.
pub struct WorkRunner<'a> {
    pub at: CurrentStep<'a>,
    pub memory: &'a Memory,
    pub schedule: &'a mut Schedule,
    pub machine: &'a mut Machine,
}
