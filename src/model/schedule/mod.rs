//! Tasks: each piece of work that has been issued, whether it has run, and the detector that orders
//! them.
//!
//! A task runs as soon as it is issued, unless it is *blocked*: it is, or follows, a hold or a
//! `wait_value` that is not satisfied. It gets its stamp when it runs.

mod delays;
mod rounds;
mod site;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use crate::order::{
    AccessKind, Clocks, Context, Detector, Epoch, Queued, Slot, Stamp, Stream, SyncScope, Thread,
};
use crate::plan::{BufferId, Work};
use delays::{Delays, Moment};
use rounds::Fork;
pub use site::{Actor, MemoryAccess, Site};

/// Names a task. Tasks are numbered in the order in which they are issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(usize);

/// One piece of work that has been issued.
#[derive(Clone)]
pub struct Task {
    pub site: Site,
    /// What came of running it, or else what keeps it from running.
    progress: Result<Ran, Box<Blocked>>,
}

#[derive(Clone)]
struct Ran {
    stamp: Stamp,
    moment: Moment,
    during_step: usize,
}

/// A task that cannot run yet, with all that is needed to run it later.
#[derive(Clone)]
pub struct Blocked {
    pub after: Vec<TaskId>,
    pub work: Work,
    /// How many of `after` are blocked too.
    missing: usize,
    /// The blocked tasks that have this one in their `after`.
    followers: Vec<TaskId>,
}

impl Task {
    pub fn blocked(&self) -> Option<&Blocked> {
        Some(self.progress.as_ref().err()?)
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        Some(&self.progress.as_ref().ok()?.stamp)
    }

    fn moment(&self) -> Option<Moment> {
        Some(self.progress.as_ref().ok()?.moment)
    }

    /// Whether the task had been issued, and had not run, when this step began.
    pub fn was_blocked_before(&self, step: usize) -> bool {
        self.site.step < step && !matches!(&self.progress, Ok(ran) if ran.during_step < step)
    }
}

/// Every task of an instance, and the order between them.
#[derive(Clone, Default)]
pub struct Schedule {
    pub detector: Detector<Site, TaskId>,
    delays: Delays,
    /// The index of the step being made, or at teardown the count of steps.
    pub now: usize,
    /// The thread of the step being made.
    thread: Thread,
    /// Present while the rounds of a `together` are played.
    fork: Option<Fork>,
    tasks: Vec<Task>,
    blocked: usize,
    /// Blocked tasks that may be able to run.
    woken: BinaryHeap<Reverse<TaskId>>,
    /// The host has waited for every task with a lower id.
    first_pending: usize,
    /// The index of the step that destroyed each stream, and each context with its streams.
    destroyed_streams: BTreeMap<Stream, usize>,
    destroyed_contexts: BTreeMap<Context, usize>,
}

fn end_of(tasks: &[Task]) -> impl Fn(&TaskId) -> Option<Epoch> {
    |id| Some(tasks[id.0].stamp()?.epoch)
}

impl Schedule {
    pub fn clocks(&self) -> &Clocks {
        &self.detector.clocks
    }

    pub fn slot(&mut self, on: Stream, queued: Queued, after: &[TaskId]) -> Slot<TaskId> {
        self.detector.slot(on, queued, after, end_of(&self.tasks))
    }

    /// The tasks that a sync waits for.
    pub fn awaited(&mut self, scope: SyncScope) -> Vec<TaskId> {
        self.detector.awaited(scope, end_of(&self.tasks))
    }

    pub fn before_peer_copy(&mut self, contexts: &[Context]) -> Vec<TaskId> {
        let end_of = end_of(&self.tasks);
        self.detector.before_peer_copy(contexts, end_of)
    }

    pub fn destroy_stream(&mut self, stream: Stream) {
        self.destroyed_streams.insert(stream, self.now);
    }

    pub fn destroy_context(&mut self, context: Context) {
        self.destroyed_contexts.insert(context, self.now);
    }

    /// The index of the step that destroyed the stream, if one has.
    pub fn destroyed_at(&self, stream: Stream) -> Option<usize> {
        let of_context = self.destroyed_contexts.get(&stream.context);
        self.destroyed_streams.get(&stream).or(of_context).copied()
    }

    /// The access that freed the buffer, unless it has been allocated since.
    pub fn free_of(&self, buffer: BufferId) -> Option<&Arc<MemoryAccess>> {
        let life = self.detector.last_alloc_or_free(buffer.0 as u64);
        life.filter(|access| access.kind == AccessKind::Free)
    }

    pub fn task(&self, id: TaskId) -> &Task {
        &self.tasks[id.0]
    }

    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub fn next_id(&self) -> TaskId {
        TaskId(self.tasks.len())
    }

    pub fn is_blocked(&self, id: TaskId) -> bool {
        self.task(id).blocked().is_some()
    }

    /// The clock of the current step's thread.
    pub fn host(&self) -> &Stamp {
        self.clocks().host(self.thread)
    }

    /// Stamps something that the current step's thread does itself.
    pub fn act(&mut self) -> Stamp {
        self.detector.clocks.act(self.thread)
    }

    /// Whether the current step's thread has waited for the task.
    pub fn host_has_waited_for(&self, id: TaskId) -> bool {
        let stamp = self.task(id).stamp();
        stamp.is_some_and(|stamp| self.clocks().happens_before(stamp.epoch, self.host()))
    }

    /// The tasks that the host has not waited for, the latest first.
    pub fn pending(&self) -> impl Iterator<Item = TaskId> {
        let recent = (self.first_pending..self.tasks.len()).rev().map(TaskId);
        recent.filter(|&id| !self.host_has_waited_for(id))
    }

    /// The latest pending task that passes the test, and how many were looked at.
    pub fn find_pending(&self, test: impl Fn(&Task) -> bool) -> (Option<&Task>, u64) {
        let mut count = 0;
        let tasks = self.pending().map(|id| self.task(id));
        (tasks.inspect(|_| count += 1).find(|task| test(task)), count)
    }

    pub fn blocked_count(&self) -> u64 {
        self.blocked as u64
    }

    /// The tasks that cannot run yet, the latest first.
    pub fn blocked(&self) -> impl Iterator<Item = TaskId> {
        let blocked = self.pending().filter(|&id| self.is_blocked(id));
        blocked.take(self.blocked)
    }

    /// The hold or the wait that a blocked task is behind, which may be the task itself.
    pub fn blocker_of(&self, mut id: TaskId) -> &Task {
        while let Some(Blocked { after, .. }) = self.task(id).blocked()
            && let Some(&earlier) = after.iter().find(|&&earlier| self.is_blocked(earlier))
        {
            id = earlier;
        }
        self.task(id)
    }

    /// The delays between two tasks, if the first is ordered before the second.
    pub fn least_time(&mut self, from: TaskId, to: TaskId) -> Option<u64> {
        self.delays
            .least_time(self.task(from).moment()?, self.task(to).moment()?)
    }

    pub fn stamp_after(&mut self, after: &[TaskId]) -> Stamp {
        let host = self.host().clone();
        let earlier = after.iter().filter_map(|id| self.tasks[id.0].stamp());
        self.detector.clocks.start(earlier.chain([&host]))
    }

    pub fn add_blocked(&mut self, site: Site, after: &[TaskId], work: Work) {
        let id = self.next_id();
        let mut missing = 0;
        for earlier in after {
            if let Err(blocked) = &mut self.tasks[earlier.0].progress {
                blocked.followers.push(id);
                missing += 1;
            }
        }
        let blocked = Blocked {
            after: after.to_vec(),
            work,
            missing,
            followers: vec![],
        };
        let progress = Err(Box::new(blocked));
        self.tasks.push(Task { site, progress });
        self.blocked += 1;
        self.wake([id]);
    }

    /// Notes that a task, blocked or new, has run for at least `time` nanoseconds.
    pub fn complete(&mut self, id: TaskId, site: Site, after: &[TaskId], stamp: Stamp, time: u64) {
        let earlier = after.iter().filter_map(|id| self.tasks[id.0].moment());
        let progress = Ok(Ran {
            stamp,
            moment: self.delays.add_work(earlier, time),
            during_step: self.now,
        });
        if id == self.next_id() {
            self.tasks.push(Task { site, progress });
        } else if let Err(was) = std::mem::replace(&mut self.tasks[id.0].progress, progress) {
            self.blocked -= 1;
            for follower in &was.followers {
                if let Err(blocked) = &mut self.tasks[follower.0].progress {
                    blocked.missing -= 1;
                }
            }
            self.wake(was.followers);
        }
    }

    pub fn wake(&mut self, tasks: impl IntoIterator<Item = TaskId>) {
        self.woken.extend(tasks.into_iter().map(Reverse));
    }

    /// The earliest woken task that waits for no other task.
    pub fn next_woken(&mut self) -> Option<(TaskId, Site, Vec<TaskId>, Work)> {
        std::iter::from_fn(|| self.woken.pop()).find_map(|Reverse(id)| {
            let task = &self.tasks[id.0];
            let blocked = task.blocked().filter(|blocked| blocked.missing == 0)?;
            let (after, work) = (blocked.after.clone(), blocked.work.clone());
            Some((id, task.site.clone(), after, work))
        })
    }

    /// The host waits for tasks that have run.
    pub fn wait_for(&mut self, tasks: &[TaskId]) {
        let tasks = || tasks.iter().map(|id| &self.tasks[id.0]);
        for stamp in tasks().filter_map(Task::stamp) {
            self.detector.clocks.wait_for(self.thread, stamp);
        }
        self.delays.add_wait(tasks().filter_map(Task::moment));
        while self.fork.is_none()
            && self.first_pending < self.tasks.len()
            && self.host_has_waited_for(TaskId(self.first_pending))
        {
            self.first_pending += 1;
        }
    }
}
