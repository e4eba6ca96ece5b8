//! The parent's side of a run, as a command sees it.

use std::time::{Duration, Instant};

use super::backend::{BackendChoice, BackendInfo, BackendRequest, StartError};
use super::dispatcher::{Dispatcher, RecordSink};
use super::lanes::Lanes;
use super::launcher::{Launcher, send_suite};
use super::protocol::{Errand, Message, WorkerSetup};
use super::worker::{ReceiveError, Worker};
use super::wrapper::WrapperExit;
use crate::catalogue::Function;
use crate::judge::Judge;
use crate::os::signals::interrupted;
use crate::plan::{Point, Suite};
use crate::results::{Backend, layers};

/// An interrupt waits this long for the backend to say what it is, which every report must name.
const INTERRUPT_GRACE: Duration = Duration::from_secs(2);

pub struct Runner {
    setup: WorkerSetup,
    /// Whether anything stands between the workers and the machine's own driver.
    has_layer: bool,
    /// The worker that was started early.
    first: Option<Worker>,
    /// A worker that exits while the reports are written.
    exiting: Option<Worker>,
}

impl Runner {
    /// Returns at once, so that the backend starts while the caller reads specs.
    pub fn start(backend: BackendRequest) -> Result<Self, StartError> {
        let setup = WorkerSetup {
            backend,
            address_space: None,
            errand: Errand::SurveyAndServe,
            is_bare: false,
        };
        Ok(Self {
            first: Some(Worker::spawn(&setup, &[])?),
            has_layer: !setup.backend.wrapper.is_empty(),
            setup,
            exiting: None,
        })
    }

    /// Waits until the backend is known.
    pub fn connect(&mut self, suite: &Suite) -> Result<BackendInfo, StartError> {
        let started = Instant::now();
        let mut attempts = 0;
        loop {
            let mut worker = match self.first.take() {
                Some(worker) => worker,
                None => Worker::spawn(&self.setup, &[])?,
            };
            send_suite(&mut worker, suite)?;
            attempts += 1;
            match worker.receive(&|| interrupted() && started.elapsed() > INTERRUPT_GRACE) {
                Ok(Message::Found(found)) => {
                    // Later workers must not choose otherwise.
                    self.setup.backend.choice = match found.platform.backend {
                        Backend::Gpu => BackendChoice::Gpu,
                        Backend::Model => BackendChoice::Model,
                    };
                    self.has_layer |= !layers(&found.platform, None, &[]).is_empty();
                    self.first = Some(worker);
                    return Ok(*found);
                }
                Ok(Message::NotStarted(error)) => return Err(error),
                Ok(_) => return Err(StartError::machine("the worker did not name its backend")),
                Err(ReceiveError::Lost(lost))
                    if attempts == self.setup.backend.start_attempts() =>
                {
                    return Err(lost.at_start());
                }
                Err(ReceiveError::Lost(_)) => {}
                Err(ReceiveError::Stopped) => return Ok(self.setup.backend.unknown()),
            }
        }
    }

    /// Judges `points` in workers that no earlier call has used. Call [`Self::connect`] first.
    ///
    /// If `in_order`, one worker at a time runs them. An instance gets no record if an
    /// interrupt, the sink or an error ends the run before it.
    pub fn run(
        &mut self,
        judge: Judge,
        points: &[Point],
        in_order: bool,
        sink: &mut RecordSink,
    ) -> Result<Vec<WrapperExit>, StartError> {
        self.exiting = None;
        let lanes = match in_order {
            true => Lanes::ONE,
            false => Lanes::choose(&self.setup.backend, judge.options, self.has_layer),
        };
        let launcher = Launcher::new(judge, &self.setup.backend);
        self.exiting = Dispatcher::new(&launcher, points, lanes, sink).run(self.first.take())?;
        Ok(launcher.take_wrapper_exits())
    }

    /// Judges instances that [`Self::run`] has judged, each in a fresh process.
    pub fn run_alone(&mut self, judge: Judge, points: &[Point], sink: &mut RecordSink) {
        let launcher = Launcher::new(judge, &self.setup.backend);
        Dispatcher::new(&launcher, points, Lanes::ONE, sink).run_alone(self.exiting.take());
    }
}

/// What `cuspec doctor` prints, and whether the GPU can be used. A worker finds out, so that a
/// wrapper applies and a library that crashes is a finding.
pub fn diagnose(backend: BackendRequest) -> Result<(String, bool), StartError> {
    match spawn(&backend, Errand::Diagnose(find_stubs(&backend)?))?.receive(&|| false) {
        Ok(Message::Diagnosis(text, is_usable)) => Ok((text, is_usable)),
        Err(ReceiveError::Lost(lost)) => Err(lost.at_start()),
        _ => Err(StartError::machine("the worker gave no diagnosis")),
    }
}

/// A layer may crash or hang in a call before `cuInit`. A new worker then goes on after that one.
fn find_stubs(backend: &BackendRequest) -> Result<Vec<Function>, StartError> {
    const LIMIT: Duration = Duration::from_secs(10);
    let started = Instant::now();
    let mut stubs = vec![];
    let mut from = 0;
    let mut worker = spawn(backend, Errand::FindStubs(from))?;
    loop {
        match worker.receive(&|| started.elapsed() > LIMIT) {
            Ok(Message::Stub(Some(stub))) => stubs.push(stub),
            Err(ReceiveError::Lost(lost))
                if let Some(call) = lost.position.call.filter(|it| it.function.index() >= from) =>
            {
                from = call.function.index() + 1;
                worker = spawn(backend, Errand::FindStubs(from))?;
            }
            _ => return Ok(stubs),
        }
    }
}

fn spawn(backend: &BackendRequest, errand: Errand) -> Result<Worker, StartError> {
    let setup = WorkerSetup {
        backend: backend.clone(),
        address_space: None,
        is_bare: false,
        errand,
    };
    Worker::spawn(&setup, &[])
}
