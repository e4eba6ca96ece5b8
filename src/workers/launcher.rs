//! Starts the workers of one run, and sees them off.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use super::backend::{BackendRequest, StartError};
use super::lock;
use super::loss::LostWorker;
use super::protocol::{Errand, Job, Message, Request, WorkerSetup};
use super::worker::{SETUP_TIMEOUT, Worker};
use super::wrapper::WrapperExit;
use crate::cuda::HOLD_GAVE_UP;
use crate::judge::Judge;
use crate::os::signals::interrupted;
use crate::plan::{Instance, Point, Suite};
use crate::results::{Backend, Record};
use crate::spec::words::VerdictKind;

pub struct Launcher<'a> {
    pub judge: Judge<'a>,
    pub backend: &'a BackendRequest,
    stopping: AtomicBool,
    /// What a run learns outlasts its workers: how many holds gave up, and which cases hung.
    holds_given_up: AtomicU32,
    hung: Mutex<HashSet<(u32, u32)>>,
    wrapper_exits: Mutex<Vec<WrapperExit>>,
}

impl<'a> Launcher<'a> {
    pub fn new(judge: Judge<'a>, backend: &'a BackendRequest) -> Self {
        Self {
            judge,
            backend,
            stopping: AtomicBool::new(false),
            holds_given_up: AtomicU32::new(backend.cuda.holds_given_up),
            hung: Mutex::default(),
            wrapper_exits: Mutex::default(),
        }
    }

    /// A worker that has been sent the suite and the options. Given an instance, it has the process
    /// that the instance asks for.
    pub fn start(&self, instance: Option<&Instance>) -> Result<Worker, StartError> {
        let mut backend = self.backend.clone();
        backend.cuda.holds_given_up = self.holds_given_up.load(Ordering::Relaxed);
        let setup = WorkerSetup {
            backend,
            address_space: instance.and_then(|it| it.address_space),
            errand: Errand::Serve,
            is_bare: instance.is_some_and(|it| it.is_bare),
        };
        let mut worker = Worker::spawn(&setup, instance.map_or(&[], |it| &it.env))?;
        send_suite(&mut worker, self.judge.suite)?;
        self.send_options(worker)
    }

    pub fn send_options(&self, mut worker: Worker) -> Result<Worker, StartError> {
        worker.send(&Request::Options(Box::new(self.judge.options.clone())))?;
        worker.is_on_gpu = self.judge.options.backend == Backend::Gpu;
        Ok(worker)
    }

    pub fn note_holds(&self, record: &Record) {
        let controls = record.controls.iter().map(|control| &control.message);
        let mut messages = controls.chain([&record.message]);
        if messages.any(|message| message.contains(HOLD_GAVE_UP)) {
            self.holds_given_up.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn note_loss(&self, point: Point, lost: &LostWorker) {
        if lost.kind == VerdictKind::Timeout && self.judge.suite.case(point).timeout.is_none() {
            lock(&self.hung).insert((point.spec, point.case));
        }
    }

    /// The places of the jobs whose cases have hung.
    pub fn likely_to_hang(&self, jobs: &[Job]) -> HashSet<usize> {
        let hung = lock(&self.hung);
        let has_hung = |(_, point): &&Job| hung.contains(&(point.spec, point.case));
        jobs.iter().filter(has_hung).map(|job| job.0).collect()
    }

    /// Asks a worker to exit. It waits only for a wrapper, whose last words are a result.
    pub fn close(&self, worker: &mut Worker) {
        worker.close();
        if !self.is_wrapped() {
            return;
        }
        let started = Instant::now();
        let status = loop {
            let status = worker.wait(Duration::from_millis(20));
            if status.is_some() || interrupted() || started.elapsed() > SETUP_TIMEOUT {
                break status;
            }
        };
        let mut exits = lock(&self.wrapper_exits);
        for message in worker.last_messages() {
            if let Message::ChildEnded(exit) = message {
                exits.push(exit);
            }
        }
        exits.push(WrapperExit::new(status, worker.last_output()));
    }

    pub fn is_wrapped(&self) -> bool {
        !self.backend.wrapper.is_empty()
    }

    pub fn take_wrapper_exits(&self) -> Vec<WrapperExit> {
        std::mem::take(&mut lock(&self.wrapper_exits))
    }

    /// Makes every thread give up on its worker.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    pub fn was_stopped(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    pub fn is_stopping(&self) -> bool {
        interrupted() || self.was_stopped()
    }
}

pub fn send_suite(worker: &mut Worker, suite: &Suite) -> Result<(), StartError> {
    worker.send(&Request::Suite(suite.files().to_vec()))
}
