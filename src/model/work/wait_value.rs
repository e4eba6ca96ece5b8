//! Streams that wait for a value in memory.
//!
//! A wait can see the last write that happens before it, and any later one. It is certain to end if
//! one of those satisfies it, and so do all after that one. It then follows the first such write.

use super::WorkRunner;
use super::words::{WaitTest, Written};
use crate::exec::HazardKind::{Deadlock, Unguaranteed};
use crate::model::schedule::{Actor, Site, TaskId};
use crate::model::step::{CurrentStep, cannot_decide, stream_text};
use crate::plan::Region;
use crate::spec::Diagnostic;

const EFFORT_NAME: &str = "unordered waits and writes on one word";

impl WorkRunner<'_> {
    /// Returns whether the wait is over. If so, `after` gains what it is certain to follow. If not,
    /// the next write to the word wakes it.
    pub(super) fn poll_word(
        &mut self,
        task: TaskId,
        site: &Site,
        after: &mut Vec<TaskId>,
        on: Region,
        test: WaitTest,
    ) -> bool {
        self.machine.termination.note_counter(on.buffer);
        let (at, schedule) = (self.at, &*self.schedule);
        let word = &*self.machine.words.at(on);
        let precedes = |written: &Written| {
            let stamps = after.iter().filter_map(|&id| schedule.task(id).stamp());
            let mut stamps = stamps.chain([schedule.host()]);
            stamps.any(|stamp| schedule.clocks().happens_before(written.epoch, stamp))
        };
        // The writes are ordered among themselves, or else their race is already a danger.
        let last_before = word.values().partition_point(precedes).checked_sub(1);
        let visible = word.deciding_values(last_before.unwrap_or(0), test);
        let effort = visible.len() as u64;
        let satisfies = |written: &Written| word.satisfies(written, test);
        let first = visible.iter().position(satisfies);
        let is_uncomputable =
            |written: &&Written| written.value.is_err_and(|why| !why.is_undefined());
        if let Some(written) = visible.iter().find(is_uncomputable)
            && let Err(why) = written.value
        {
            after.extend(&written.implies_done);
            cannot_decide(at, site, on, why);
            return true;
        }
        let Some(first) = first else {
            self.machine.words.at(on).park(task);
            return !at.spend(effort, EFFORT_NAME);
        };
        let satisfying = &visible[first];
        let writer = &satisfying.site;
        let is_later = writer.stream.is_some() && writer.step >= site.step && !precedes(satisfying);
        let is_queued_later = is_later || at.instance.run_at_once(writer.step, site.step);
        if let Some(undoing) = visible[first..].iter().find(|it| !satisfies(it)) {
            may_miss_value(at, site, &undoing.site);
        } else if is_queued_later {
            after.extend(&satisfying.implies_done);
            may_hold_up_writer(at, site, writer);
        } else if last_before.is_none() || visible[..first].iter().any(|it| it.value.is_err()) {
            let word = at.instance.describe(on);
            let message = format!("this wait may end early: {word} holds no known value");
            let why = Diagnostic::new(site.span(), message).help("give the buffer a `fill`");
            at.findings.add(Unguaranteed, site.step, None, why);
        } else {
            after.extend(&satisfying.implies_done);
        }
        at.spend(effort, EFFORT_NAME);
        true
    }

    pub(super) fn note_words_written(&mut self, actor: Actor, region: Region) {
        let mappings = &self.memory.mappings;
        for word in self.machine.words.aliasing(self.at, mappings, region) {
            // A larger write may still be going on when this word of it is seen.
            let whole = actor.task.filter(|_| region.size <= word.size);
            let implies_done = whole.map_or_else(|| actor.after.to_vec(), |id| vec![id]);
            self.note_word_written(actor, word, implies_done);
        }
    }

    /// A mapping gives the words at its addresses the values that the physical memory holds.
    pub fn note_mapped(&mut self, region: Region) {
        for word in self.machine.words.within(region) {
            self.as_host(|it, host| it.note_word_written(host, word, vec![]));
        }
        self.run_woken();
    }

    fn note_word_written(&mut self, actor: Actor, region: Region, implies_done: Vec<TaskId>) {
        let value = self.load(region.into()).number(0, region.size);
        let word = self.machine.words.at(region);
        let (undone, looked_at) = word.write(Written {
            value,
            site: actor.site.clone(),
            epoch: actor.stamp.epoch,
            implies_done,
        });
        let parked = word.take_parked();
        let effort = 1 + looked_at + parked.len();
        self.schedule.wake(parked);
        self.at.spend(4 * effort as u64, EFFORT_NAME);
        let clocks = self.schedule.clocks();
        let may_follow = |(epoch, _): &&(_, _)| !clocks.happens_before(*epoch, actor.stamp);
        match (undone.iter().find(may_follow), value) {
            (None, _) => {}
            (Some((_, waiter)), Err(why)) if !why.is_undefined() => {
                cannot_decide(self.at, waiter, region, why)
            }
            (Some((_, waiter)), _) => may_miss_value(self.at, waiter, actor.site),
        }
    }
}

fn deadlock(at: CurrentStep, waiter: &Site, writer: &Site, why: Diagnostic) {
    let (why, earlier) = (why.label("waits here"), Some(writer.step));
    at.findings.add(Deadlock, waiter.step, earlier, why);
}

fn may_miss_value(at: CurrentStep, waiter: &Site, writer: &Site) {
    let stream = stream_text(at, waiter);
    let message = format!("{stream} may miss its value and wait for ever");
    let label = "this may replace the value before the wait sees it";
    let why = Diagnostic::new(waiter.span(), message).related(writer.span(), label);
    deadlock(at, waiter, writer, why);
}

fn may_hold_up_writer(at: CurrentStep, waiter: &Site, writer: &Site) {
    let stream = stream_text(at, waiter);
    let message = format!("{stream} waits for a value that only work queued later writes");
    let why = Diagnostic::new(waiter.span(), message)
        .related(writer.span(), "this may be stuck behind the wait")
        .note("CUDA does not see this dependency, and may run both on one hardware queue")
        .help("queue the write before the wait, or write the value from the host");
    deadlock(at, waiter, writer, why);
}
