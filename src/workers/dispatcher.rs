//! Hands instances to workers, collects their records, and replaces the workers that are lost.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use super::backend::StartError;
use super::lanes::{Lanes, is_slow, most_starting, room};
use super::launcher::Launcher;
use super::lock;
use super::loss::LostWorker;
use super::protocol::{Environment, Job, Message, Request};
use super::remote::Remote;
use super::worker::{ReceiveError, Worker};
use crate::calls;
use crate::judge::{Unwatched, Verdict};
use crate::model::Model;
use crate::os::threads;
use crate::plan::{Point, Variant};
use crate::results::{Backend, FunctionSet, Record};

const LARGEST_BATCH: usize = 512;
/// How often a lane that has not started looks at the pace of the run.
const TICK: Duration = Duration::from_millis(20);

/// Takes each instance's place in the run, its record and the functions that it calls. It says
/// whether to go on.
pub type RecordSink<'a> = dyn FnMut(usize, Record, FunctionSet) -> ControlFlow<()> + Send + 'a;

/// Jobs that a long-lived worker declined. Those with the same environment share a group, and each
/// one that needs fresh processes is alone.
type DeclinedJobs = Vec<(Option<Environment>, Vec<Job>)>;

pub struct Dispatcher<'a> {
    launcher: &'a Launcher<'a>,
    lanes: Lanes,
    /// How many jobs there are, and how many have a record.
    total: usize,
    done: AtomicUsize,
    waiting: Mutex<VecDeque<Job>>,
    declined: Mutex<DeclinedJobs>,
    sink: Mutex<&'a mut RecordSink<'a>>,
}

/// How a worker's turn at a batch ended.
enum BatchEnd {
    Finished,
    /// The worker's device has become unusable.
    Broken,
    NoMessage(ReceiveError),
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        launcher: &'a Launcher<'a>,
        points: &[Point],
        lanes: Lanes,
        sink: &'a mut RecordSink<'a>,
    ) -> Self {
        Self {
            launcher,
            lanes,
            total: points.len(),
            done: AtomicUsize::new(0),
            waiting: Mutex::new(points.iter().copied().enumerate().collect()),
            declined: Mutex::default(),
            sink: Mutex::new(sink),
        }
    }

    /// Judges every instance. `first` is a worker that has the suite already. The result is a
    /// worker that is still exiting, which the caller need not wait for yet.
    pub fn run(&self, first: Option<Worker>) -> Result<Option<Worker>, StartError> {
        let first = Mutex::new(first);
        let lanes = threads::side_by_side(self.lanes.count.min(self.total), |lane| {
            if lane > 0 && self.lanes.only_if_slow {
                self.wait_until_slow();
            }
            let given = lock(&first).take_if(|_| lane == 0);
            let last = self.run_lane(given).inspect_err(|_| self.launcher.stop());
            // A worker dies with the thread that spawned it, and only lane 0's thread goes on.
            last.map(|worker| worker.filter(|_| lane == 0))
        });
        let mut exiting = None;
        for lane in lanes {
            exiting = lane?.or(exiting);
        }
        let declined = std::mem::take(&mut *lock(&self.declined));
        if !declined.is_empty() {
            self.run_declined(declined, exiting.take());
        }
        Ok(exiting)
    }

    /// Judges every instance in a fresh process. A worker must have planned each before.
    pub fn run_alone(&self, exiting: Option<Worker>) {
        let jobs = std::mem::take(&mut *lock(&self.waiting)).into_iter();
        self.run_declined(jobs.map(|job| (None, vec![job])).collect(), exiting);
    }

    /// It also returns once there is nothing left to share.
    fn wait_until_slow(&self) {
        let started = Instant::now();
        while !is_slow(started.elapsed(), self.done.load(Relaxed), self.total)
            && !lock(&self.waiting).is_empty()
            && !self.launcher.is_stopping()
        {
            std::thread::sleep(TICK);
        }
    }

    /// Keeps one worker busy until no job waits, and returns the last one, told to exit.
    fn run_lane(&self, first: Option<Worker>) -> Result<Option<Worker>, StartError> {
        let launcher = self.launcher;
        let mut idle = first
            .map(|first| launcher.send_options(first))
            .transpose()?;
        let mut ahead = launcher.judge.options.backend == Backend::Gpu;
        let mut is_ready = false;
        let mut failed_starts = 0;
        let mut batch = self.take_batch();
        while !batch.is_empty() && !launcher.is_stopping() {
            let mut worker = idle.take().map_or_else(|| launcher.start(None), Ok)?;
            let jobs = Vec::from_iter(batch.iter().copied());
            worker.likely_to_hang = launcher.likely_to_hang(&jobs);
            worker.send(&Request::Judge { jobs, ahead })?;
            match self.collect(&mut worker, &mut batch, &mut is_ready)? {
                BatchEnd::Finished => idle = Some(worker),
                BatchEnd::Broken if launcher.is_wrapped() => launcher.close(&mut worker),
                BatchEnd::Broken | BatchEnd::NoMessage(ReceiveError::Stopped) => {}
                BatchEnd::NoMessage(ReceiveError::Lost(lost)) => {
                    // With no planning ahead, the next crash is surely the running instance's.
                    ahead = false;
                    if is_ready {
                        self.blame(&lost, &mut batch);
                    } else if failed_starts + 1 == launcher.backend.start_attempts() {
                        return Err(lost.at_start());
                    }
                }
            }
            failed_starts = if is_ready { 0 } else { failed_starts + 1 };
            is_ready &= idle.is_some();
            if batch.is_empty() {
                batch = self.take_batch();
            }
        }
        if let Some(worker) = &mut idle {
            launcher.close(worker);
        }
        Ok(idle)
    }

    fn take_batch(&self) -> VecDeque<Job> {
        let mut waiting = lock(&self.waiting);
        let size = match self.lanes.count {
            1 => waiting.len(),
            lanes => waiting.len().div_ceil(8 * lanes).min(LARGEST_BATCH),
        };
        waiting.drain(..size).collect()
    }

    /// Takes jobs off the front of the batch as the worker answers them.
    fn collect(
        &self,
        worker: &mut Worker,
        batch: &mut VecDeque<Job>,
        is_ready: &mut bool,
    ) -> Result<BatchEnd, StartError> {
        while let Some(&job) = batch.front() {
            match worker.receive(&|| self.launcher.is_stopping()) {
                Ok(Message::Judged(place, record, functions)) if place == job.0 => {
                    self.deliver(place, *record, functions);
                    batch.pop_front();
                }
                Ok(Message::Declined(place, environment)) if place == job.0 => {
                    self.put_off(job, environment);
                    batch.pop_front();
                }
                Ok(Message::NotStarted(error)) => return Err(error),
                Ok(Message::Broken) => return Ok(BatchEnd::Broken),
                Ok(Message::Ready) => *is_ready = true,
                Ok(_) => {}
                Err(error) => return Ok(BatchEnd::NoMessage(error)),
            }
        }
        Ok(BatchEnd::Finished)
    }

    fn deliver(&self, place: usize, record: Record, functions: FunctionSet) {
        self.done.fetch_add(1, Relaxed);
        self.launcher.note_holds(&record);
        let mut sink = lock(&self.sink);
        if !self.launcher.was_stopped() && sink(place, record, functions).is_break() {
            self.launcher.stop();
        }
    }

    fn deliver_verdict(&self, job: Job, functions: FunctionSet, verdict: Verdict, output: &str) {
        let (place, point) = job;
        let record = Record::new(self.launcher.judge.suite, point, verdict);
        let record = record.with_output(output, self.launcher.is_wrapped());
        self.deliver(place, record, functions);
    }

    fn put_off(&self, job: Job, environment: Option<Environment>) {
        let mut groups = lock(&self.declined);
        let shared = environment.as_ref().and_then(|wanted| {
            let mut groups = groups.iter_mut();
            groups.find(|(key, _)| key.as_ref() == Some(wanted))
        });
        match shared {
            Some((_, jobs)) => jobs.push(job),
            None => groups.push((environment, vec![job])),
        }
    }

    /// Gives the crash or the hang to the job that the worker was at, or else to the next one.
    fn blame(&self, lost: &LostWorker, batch: &mut VecDeque<Job>) {
        let judge = self.launcher.judge;
        let running = batch
            .iter()
            .position(|job| Some(job.0) == lost.position.job);
        let Some(job @ (_, point)) = batch.remove(running.unwrap_or(0)) else {
            return;
        };
        let case = judge.suite.case(point).span;
        let Some(variant) = lost.position.variant.filter(|_| running.is_some()) else {
            // Planning may be what killed the worker, so the parent must not try it too.
            return self.deliver_verdict(
                job,
                FunctionSet::default(),
                lost.finding(None, case).into(),
                &lost.output,
            );
        };
        self.launcher.note_loss(point, lost);
        let verdict = Verdict {
            time: lost.time,
            ..judge.judge_unfinished(point, variant, |steps| lost.finding(steps, case))
        };
        let instance = judge
            .suite
            .resolve(point, &judge.options.facts, Variant::Whole);
        let functions = instance.as_ref().map(calls::functions).unwrap_or_default();
        self.deliver_verdict(job, functions.into(), verdict, &lost.output);
    }

    /// The parent judges these itself, since one instance may take many processes. That is safe,
    /// because a worker has already planned and gated each. That worker may still be `exiting`.
    fn run_declined(&self, groups: DeclinedJobs, exiting: Option<Worker>) {
        let judge = self.launcher.judge;
        let facts = &judge.options.facts;
        let lanes = most_starting(self.launcher.backend, judge.options).min(groups.len());
        let groups = Mutex::new(groups.into_iter());
        let gpu = RwLock::new(());
        let has_room_for_two = room(self.launcher.backend, judge.options) >= 2 * lanes;
        // Without room, no lane may start before that worker has gone.
        let exiting = Mutex::new(exiting.filter(|_| has_room_for_two));
        threads::side_by_side(lanes, |lane| {
            let mut model = Model::new(facts);
            let exiting = lock(&exiting).take_if(|_| lane == 0);
            let mut remote = Remote::new(self.launcher, &gpu, exiting, has_room_for_two);
            let jobs = std::iter::from_fn(|| lock(&groups).next()).flat_map(|(_, jobs)| jobs);
            for job @ (_, point) in jobs.take_while(|_| !self.launcher.is_stopping()) {
                let gated = judge.gate(point, &mut model, &Unwatched);
                if let Ok(verdict) = judge.judge(&gated, &mut remote) {
                    let output = std::mem::take(&mut remote.output);
                    self.deliver_verdict(job, FunctionSet::of(&gated), verdict, &output);
                }
            }
        });
    }
}
