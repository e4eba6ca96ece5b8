//! Runs tasks once nothing blocks them, and makes the host wait for them.

use std::cmp::Reverse;

use super::WorkRunner;
use crate::exec::HazardKind;
use crate::model::schedule::{Actor, Site, TaskId};
use crate::model::step::stream_text;
use crate::order::{Queued, SyncScope};
use crate::plan::{HoldId, Work};
use crate::spec::Diagnostic;

impl WorkRunner<'_> {
    /// Puts work on the site's stream, where it also follows `others`.
    pub fn append(&mut self, site: Site, queued: Queued, others: &[TaskId], work: &Work) -> TaskId {
        let stream = self.at.stream_of(&site).expect("work has a stream");
        // The nodes of an idle graph follow the legacy stream, so a sync must not wait for them.
        let (waits_for, nodes) = match queued {
            Queued::IdleGraph => (&[][..], others),
            _ => (others, &[][..]),
        };
        let mut slot = self.schedule.slot(stream, queued, waits_for);
        slot.after.extend(nodes);
        let task = self.submit(site, &slot.after, work);
        self.schedule.detector.streams.append(slot, task);
        task
    }

    pub fn append_empty(&mut self, site: &Site, queued: Queued, others: &[TaskId]) -> TaskId {
        self.append(site.clone(), queued, others, &Work::Empty)
    }

    /// Lets the step's own thread do something.
    pub fn as_host<T>(&mut self, act: impl FnOnce(&mut Self, Actor) -> T) -> T {
        let (site, stamp) = (&self.at.site(None), &self.schedule.act());
        let host = Actor {
            site,
            stamp,
            task: None,
            after: &[],
        };
        act(self, host)
    }

    /// Issues work that follows `after`.
    pub fn submit(&mut self, site: Site, after: &[TaskId], work: &Work) -> TaskId {
        self.at.budget.may_block_more(self.schedule.blocked_count());
        let id = self.schedule.next_id();
        if matches!(work, Work::Hold(_) | Work::WaitValue { .. })
            || after.iter().any(|&id| self.schedule.is_blocked(id))
        {
            self.schedule.add_blocked(site, after, work.clone());
        } else {
            self.run(id, site, after, work);
        }
        self.run_woken();
        id
    }

    fn run(&mut self, id: TaskId, site: Site, after: &[TaskId], work: &Work) {
        let stamp = self.schedule.stamp_after(after);
        let actor = Actor {
            site: &site,
            stamp: &stamp,
            task: Some(id),
            after,
        };
        let (stamp, nanoseconds) = self.perform_node(actor, work);
        self.schedule.complete(id, site, after, stamp, nanoseconds);
    }

    /// Runs each woken task that is no longer blocked, and those that this wakes in turn.
    pub fn run_woken(&mut self) {
        while let Some((id, site, mut after, work)) = self.schedule.next_woken() {
            let is_open = match work {
                _ if self.machine.holds.is_deadlocked => true,
                Work::Hold(hold) => self.machine.holds.pass(hold, id),
                Work::WaitValue { on, value, until } => {
                    self.poll_word(id, &site, &mut after, on, (until, value))
                }
                _ => true,
            };
            if is_open {
                self.run(id, site, &after, &work);
            }
        }
    }

    pub fn wait_for(&mut self, tasks: &[TaskId]) {
        self.machine.holds.note_host_wait(self.at.step.index);
        if let Some(&blocked) = tasks.iter().find(|&&id| self.schedule.is_blocked(id)) {
            self.deadlock(blocked, "waits", "this call waits for that work");
        }
        self.schedule.wait_for(tasks);
    }

    /// The call may block until the task has run, which orders nothing.
    pub fn may_wait_for(&mut self, task: TaskId, why: &str) {
        self.machine.holds.note_host_wait(self.at.step.index);
        if self.schedule.is_blocked(task) {
            self.deadlock(task, "may wait", why);
        }
    }

    /// Memory may be mapped into every context of a process, so a change to it may wait for all.
    pub fn may_wait_for_device(&mut self) {
        let (at, schedule) = (self.at, &*self.schedule);
        let is_ours = |&task: &_| at.is_in_this_process(schedule.task(task).site.caller.context);
        let charge = || at.spend(1, "calls beside another process's held work");
        let blocked = schedule.blocked().find(|task| is_ours(task) || !charge());
        if let Some(task) = blocked {
            self.may_wait_for(task, "this call may wait for all work on the device");
        }
    }

    fn deadlock(&mut self, blocked: TaskId, waits: &str, why: &str) {
        let at = self.at;
        let blocker = self.schedule.blocker_of(blocked);
        let stream = stream_text(at, &blocker.site);
        let (state, label, help) = match blocker.blocked().map(|blocked| &blocked.work) {
            Some(Work::Hold(_)) => ("is held", "held here", format!("release {stream}")),
            _ => (
                "waits for a value",
                "nothing has written this value yet",
                "write it".into(),
            ),
        };
        let message = format!("the host {waits} for work that cannot run while {stream} {state}");
        let diagnostic = Diagnostic::new(at.span(), message)
            .label(why)
            .related(blocker.site.span(), label)
            .help(help + " before this step");
        at.report(HazardKind::Deadlock, Some(blocker.site.step), diagnostic);
        self.unblock_all();
    }

    /// Teardown waits for the device, so whatever is still blocked once the holds are released is
    /// blocked for good.
    pub fn check_nothing_is_stuck(&mut self) {
        let at = self.at;
        let Some(blocked) = self.schedule.blocked().next() else {
            return;
        };
        let site = &self.schedule.blocker_of(blocked).site;
        let message = format!("{} may wait for ever", stream_text(at, site));
        let label = "nothing is certain to write this value";
        let why = Diagnostic::new(site.span(), message).label(label);
        at.findings.add(HazardKind::Deadlock, site.step, None, why);
        self.unblock_all();
    }

    /// Lets all work run after a deadlock, so that its hazards are found too.
    fn unblock_all(&mut self) {
        self.machine.holds.is_deadlocked = true;
        let pending: Vec<TaskId> = self.schedule.pending().collect();
        self.schedule.wake(pending);
        self.run_woken();
    }

    /// Releases one hold, or with `None` all.
    pub fn release(&mut self, hold: Option<HoldId>) {
        self.schedule.wake(self.machine.holds.release(hold));
        self.run_woken();
    }

    pub fn sync(&mut self, scope: SyncScope) {
        let mut tasks = self.schedule.awaited(scope);
        if let SyncScope::Context(_) = scope {
            // A deadlock then names the latest work that cannot run.
            tasks.sort_unstable_by_key(|&task| Reverse(task));
        }
        self.wait_for(&tasks);
        if let SyncScope::Stream(stream) = scope
            && let Some(task) = self.schedule.detector.streams.may_block_on(stream)
        {
            let why = "an earlier call on this stream may have waited for the legacy stream";
            self.may_wait_for(task, why);
        }
    }
}
