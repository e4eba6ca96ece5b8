//! A worker's work: one thread turns the parent's requests into tasks, and another does them.

use std::io::{self, BufRead};
use std::sync::mpsc::{Receiver, Sender, SyncSender};

use super::protocol::{Job, Message, PartRequest, Request, decode};
use super::server::Server;
use crate::cuda::CheckedKernels;
use crate::exec::Device;
use crate::judge::finding::Finding;
use crate::judge::hardware::{Declined, Hardware, LocalDevice, Trial, TrialResult};
use crate::judge::{Gated, Judge, PageSizes, SafeInstance, Unwatched, Verdict};
use crate::model::Model;
use crate::os::cache::CacheLines;
use crate::plan::Suite;
use crate::results::{Backend, FunctionSet, Record, Status};

/// Gated instances are handed over in batches of about this many steps, since each handover may
/// wake a thread.
const STEPS_IN_BATCH: usize = 256;

/// A job, with all that can be done for it without the device.
pub struct GatedJob {
    job: Job,
    gated: Gated,
    functions: FunctionSet,
}

impl GatedJob {
    fn new(job: Job, gated: Gated) -> Self {
        Self {
            job,
            functions: FunctionSet::of(&gated),
            gated,
        }
    }
}

/// From the thread that reads requests to the one that drives the device.
pub enum DeviceTask {
    GateAndJudge(Vec<Job>),
    Judge(Vec<GatedJob>, CacheLines),
    Run(Trial),
    Part(PartRequest),
    Flush,
}

impl DeviceTask {
    fn judge(batch: Vec<GatedJob>) -> Self {
        let mut lines = CacheLines::default();
        for job in &batch {
            lines.add(job);
            job.gated.list_memory(&mut lines);
        }
        Self::Judge(batch, lines)
    }
}

impl Server {
    /// Reads requests until the pipe closes, and turns them into tasks.
    pub(super) fn read(
        &self,
        mut requests: impl BufRead,
        queue: &SyncSender<DeviceTask>,
    ) -> io::Result<()> {
        let Some(Request::Suite(files)) = decode(&mut requests)? else {
            return Ok(());
        };
        let suite = Suite::from_files(files);
        let Some(Request::Options(options)) = decode(&mut requests)? else {
            return Ok(());
        };
        self.suite_and_options.get_or_init(|| (suite, *options));
        let push = |task| {
            queue
                .send(task)
                .map_err(|_| io::ErrorKind::BrokenPipe.into())
        };
        while let Some(request) = decode(&mut requests)? {
            match request {
                Request::Judge { jobs, ahead: true } => self.gate_ahead(jobs, &push)?,
                Request::Judge { jobs, ahead: false } => push(DeviceTask::GateAndJudge(jobs))?,
                Request::Run(trial) => push(DeviceTask::Run(trial))?,
                Request::Part(request) => {
                    push(DeviceTask::Part(request))?;
                    continue;
                }
                Request::Suite(_) | Request::Options(_) => {
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
            push(DeviceTask::Flush)?;
        }
        Ok(())
    }

    fn gate_ahead(
        &self,
        jobs: Vec<Job>,
        push: &dyn Fn(DeviceTask) -> io::Result<()>,
    ) -> io::Result<()> {
        let judge = self.judge();
        let mut model = Model::new(&judge.options.facts);
        let mut batch = vec![];
        let mut steps = 0;
        for job @ (place, point) in jobs {
            self.progress.set_job_ahead(Some(place));
            let gated = judge.gate(point, &mut model, &Unwatched);
            steps += gated.size();
            batch.push(GatedJob::new(job, gated));
            if steps >= STEPS_IN_BATCH {
                push(DeviceTask::judge(std::mem::take(&mut batch)))?;
                steps = 0;
            }
        }
        self.progress.set_job_ahead(None);
        push(DeviceTask::judge(batch))
    }

    /// Does the tasks. It returns true when they have run out, and false if the device broke first.
    pub(super) fn work(
        &'static self,
        local: &mut LocalDevice,
        tasks: Receiver<DeviceTask>,
        finished: &Sender<Vec<GatedJob>>,
    ) -> io::Result<bool> {
        let mut models = None;
        for task in &tasks {
            let judge = self.judge();
            match task {
                DeviceTask::GateAndJudge(jobs) => {
                    let (model, page_sizes) = models.get_or_insert_with(|| {
                        let facts = &judge.options.facts;
                        let model: Box<dyn Device> = match judge.options.backend {
                            Backend::Model => {
                                Box::new(CheckedKernels::new(Model::new(facts), facts))
                            }
                            Backend::Gpu => Box::new(Model::new(facts)),
                        };
                        (self.traced(Box::leak(model)), PageSizes::new(judge.options))
                    });
                    for job @ (_, point) in jobs {
                        self.turn_to(job);
                        let gated = judge.gate(point, *model, self);
                        let worst = page_sizes.judge(judge.suite, &gated, local, &self.progress);
                        if !self.answer(&mut GatedJob::new(job, gated), worst, local)? {
                            return Ok(false);
                        }
                    }
                }
                DeviceTask::Judge(mut batch, lines) => {
                    self.prepare_for(lines);
                    for gated in &mut batch {
                        self.turn_to(gated.job);
                        if !self.answer(gated, None, local)? {
                            return Ok(false);
                        }
                    }
                    // Freeing the planner's memory here would keep the device waiting.
                    _ = finished.send(batch);
                }
                DeviceTask::Run(trial) => {
                    self.turn_to((0, trial.point));
                    let result = Box::new(run_trial(judge, &trial, local));
                    self.send(Message::Ran {
                        result,
                        output: self.take_output(),
                        is_broken: local.is_broken,
                    });
                }
                DeviceTask::Part(PartRequest::Begin(trial, process)) => {
                    self.turn_to((0, trial.point));
                    let requests = tasks.iter().map_while(|task| match task {
                        DeviceTask::Part(request) => Some(request),
                        _ => None,
                    });
                    self.play_part(local, &trial, process, requests)?;
                }
                DeviceTask::Part(_) => return Err(io::ErrorKind::InvalidData.into()),
                DeviceTask::Flush => self.flush()?,
            }
            self.progress.set_job(None);
        }
        Ok(true)
    }

    /// Judges a job unless `verdict` is given, and tells the parent. It returns false if the worker
    /// must end.
    fn answer(
        &self,
        ready: &mut GatedJob,
        verdict: Option<Verdict>,
        local: &mut LocalDevice,
    ) -> io::Result<bool> {
        let (place, point) = ready.job;
        let functions = std::mem::take(&mut ready.functions);
        let gated = &ready.gated;
        let judge = self.judge();
        let on_gpu = judge.options.backend == Backend::Gpu;
        let verdict = match verdict {
            Some(verdict) => Ok(verdict),
            None if on_gpu => judge.judge(gated, &mut SharedGpu(local)),
            None => judge.judge(gated, local),
        };
        let output = self.take_output();
        match verdict {
            Ok(verdict) => {
                let fails = Status::of(verdict.kind()).fails();
                let record = Record::new(judge.suite, point, verdict);
                let record = record.with_output(&output, self.is_wrapped);
                self.send(Message::Judged(place, Box::new(record), functions));
                // What a crash finds in the outbox is run again, and a failure might not recur.
                if fails {
                    self.flush()?;
                }
            }
            Err(Declined) => {
                let shares = gated
                    .instance()
                    .filter(|instance| !judge.isolates(instance));
                let environment = shares.map(|instance| instance.env.clone());
                self.send(Message::Declined(place, environment));
            }
        }
        if on_gpu && local.is_broken {
            self.send_now(Message::Broken)?;
            return Ok(false);
        }
        Ok(true)
    }
}

/// The GPU of a long-lived worker. It declines what needs a process of its own.
struct SharedGpu<'a, 'b>(&'a mut LocalDevice<'b>);

impl Hardware for SharedGpu<'_, '_> {
    fn run(&mut self, instance: SafeInstance, trial: &Trial) -> Result<TrialResult, Declined> {
        if self.0.is_broken || trial.isolated || !instance.env.is_empty() {
            return Err(Declined);
        }
        self.0.run(instance, trial)
    }
}

fn run_trial(judge: Judge, trial: &Trial, local: &mut LocalDevice) -> TrialResult {
    let program = match judge.gate_again(trial.point, trial.variant, trial.steps) {
        Ok(program) => program,
        Err(finding) => return (*finding).into(),
    };
    match program.safe() {
        Some(instance) => local.observe(instance, trial),
        None => Finding::not_started("the worker was sent steps that are not safe to run").into(),
    }
}
