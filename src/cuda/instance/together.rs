//! Runs the rounds of a `together` at once.
//!
//! A round makes its own CUDA calls with no lock held, and with a copy of the slots, which is enough
//! since it cannot name what another round makes. They take a lock for the harness and for the
//! rest of the run's state. The harness waits only for its own stream, so that orders none of their work.

use std::sync::{Barrier, Mutex, PoisonError};

use super::run::Run;
use super::threads::{HostThread, run_all};
use crate::calls::Action;
use crate::cuda::executor::Slots;
use crate::exec::{Reply, is_wanted};
use crate::plan::{Op, Step};

/// Runs each round on its thread until a reply is unwanted, and then keeps what all have made.
/// `threads` are by `ThreadId`, less the main thread.
///
/// # Safety
/// `perform` may be called on several threads at once, and holds nothing that is tied to one.
pub unsafe fn run_rounds(
    threads: &[HostThread],
    slots: &mut Slots,
    rounds: &[&[Step]],
    perform: impl Fn(&Step, &mut Slots) -> Reply,
) -> Vec<Vec<Reply>> {
    let (before, start, perform) = (&slots.clone(), &Barrier::new(rounds.len()), &perform);
    let jobs = rounds.iter().map(|&steps| {
        let job = move || {
            let (mut own, mut replies) = (before.clone(), vec![]);
            start.wait();
            for step in steps {
                replies.push(perform(step, &mut own));
                if !is_wanted(step, &replies[replies.len() - 1]) {
                    break;
                }
            }
            (own, replies)
        };
        (&threads[steps[0].thread.0 - 1], job)
    });
    // SAFETY: each round has a thread of its own, and the rest is the caller's promise.
    let results = unsafe { run_all(jobs) };
    let keep = |(own, replies)| {
        slots.take_changes(before, own);
        replies
    };
    results.into_iter().map(keep).collect()
}

impl Run<'_> {
    pub fn together(&mut self, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        let (instance, calling) = (self.instance, self.calling);
        let (lowered, threads) = (self.lowered, self.threads);
        let mut slots = std::mem::take(&mut self.state.slots);
        let shared = Mutex::new(&mut *self);
        let perform = |step: &Step, slots: &mut Slots| {
            let turn = || {
                let mut run = shared.lock().unwrap_or_else(PoisonError::into_inner);
                run.thread = step.thread;
                run
            };
            let actions = lowered.actions(instance, step);
            // An instance has one file and one list, which a query keeps until it is read.
            let is_shared =
                |it: &Action| matches!(it, Action::PrepareFile | Action::PrepareProcessors);
            if matches!(step.op, Op::Disturb(_)) || actions.iter().any(is_shared) {
                return turn().with_slots(slots, |run| run.step(step));
            }
            if let Err(failed) = turn().with_slots(slots, |run| run.prepare(step)) {
                return Reply::Failed(failed);
            }
            let result = calling.perform(&actions, slots, |slots, action| {
                turn().with_slots(slots, |run| run.perform_other(action))
            });
            turn().with_slots(slots, |run| run.conclude(step, result))
        };
        // SAFETY: a `Run` holds only plain data and CUDA's handles, and is behind a lock.
        let replies = unsafe { run_rounds(threads, &mut slots, rounds, perform) };
        self.state.slots = slots;
        replies
    }
}
