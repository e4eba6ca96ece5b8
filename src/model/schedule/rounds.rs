//! Plays the rounds of a `together` one after another, without letting that order them.
//!
//! Each round has a clock of its own, and sees the streams as they were before the first. Two
//! rounds may reach a shared stream in either order, so neither follows the other there, and
//! neither's sync is sure to wait for the other. What comes after the rounds follows them all.

use super::delays::Moment;
use super::{Schedule, TaskId};
use crate::order::{Streams, Thread};
use crate::plan::{Instance, Step, Together};

const MAIN: Thread = Thread(0);

/// The streams and the last wait, as one thread sees them.
type View = (Streams<TaskId>, Option<Moment>);

#[derive(Clone)]
pub struct Fork {
    /// The index of the step after the last round.
    end: usize,
    start: View,
    finished: Vec<(Thread, View)>,
}

impl Schedule {
    /// Moves on to a step, or with `None` to the teardown.
    pub fn enter(&mut self, instance: &Instance, step: Option<&Step>) {
        self.now = step.map_or(instance.steps.len(), |step| step.index);
        let thread = step.map_or(MAIN, |step| Thread(step.thread.0 as u32));
        if thread == self.thread {
            return;
        }
        if let Some(fork) = &mut self.fork {
            let streams = std::mem::replace(&mut self.detector.streams, fork.start.0.clone());
            let last_wait = std::mem::replace(&mut self.delays.host, fork.start.1);
            fork.finished.push((self.thread, (streams, last_wait)));
        }
        if let Some(fork) = self.fork.take_if(|fork| fork.end <= self.now) {
            self.join(fork.finished);
        }
        self.thread = thread;
        if let Some(together) = instance.together_at(self.now) {
            self.begin_round(together);
        }
    }

    fn begin_round(&mut self, together: &Together) {
        self.fork.get_or_insert_with(|| Fork {
            end: together.steps().end,
            start: (self.detector.streams.clone(), self.delays.host),
            finished: vec![],
        });
        self.detector.clocks.fork(MAIN, self.thread);
    }

    fn join(&mut self, rounds: Vec<(Thread, View)>) {
        for &(thread, _) in &rounds {
            self.detector.clocks.join(MAIN, thread);
        }
        let last_waits = rounds.iter().filter_map(|(_, (_, last_wait))| *last_wait);
        self.delays.add_wait(last_waits);
        let mut merged = Streams::default();
        for (_, (mut streams, _)) in rounds {
            streams.forget_finished(|&task| self.host_has_waited_for(task));
            merged.merge(streams, |one, other| self.after_both(one, other));
        }
        self.detector.streams = merged;
    }

    /// A task that ends when both have.
    fn after_both(&mut self, one: TaskId, other: TaskId) -> TaskId {
        let both @ [first, last] = [one.min(other), one.max(other)];
        if let [Some(earlier), Some(later)] = both.map(|id| self.task(id).stamp())
            && !self.clocks().happens_before(earlier.epoch, later)
        {
            let (id, stamp) = (self.next_id(), self.stamp_after(&both));
            self.complete(id, self.task(first).site.clone(), &both, stamp, 0);
            return id;
        }
        last
    }
}
