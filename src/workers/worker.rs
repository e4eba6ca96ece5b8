//! The parent's handle on one worker. It exchanges messages, and notices a crash or a hang.

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::backend::StartError;
use super::loss::{LostWorker, with_output};
use super::progress::{Position, Progress};
use super::protocol::{Message, WorkerSetup, encode};
use super::wrapper::strict;
use crate::judge::too_slow;
use crate::os::descriptors::DescriptorChannel;
use crate::os::process::{Child, describe_exit, was_interrupted};
use crate::results::secrets::shown_command;
use crate::results::text::one_line;
use crate::spec::words::VerdictKind;

/// How often the parent looks at a worker that sends nothing.
const TICK: Duration = Duration::from_millis(20);
/// The limit on all that a case's `timeout` does not cover: starting CUDA, planning, compiling.
pub const SETUP_TIMEOUT: Duration = Duration::from_secs(120);
/// The limit for a worker that a signal stops before it has met any `timeout`.
const STOPPED_TIMEOUT: Duration = Duration::from_secs(5);
/// The limit for a call of an instance whose case has hung already, and names no `timeout`.
const HUNG_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Worker {
    child: Child,
    pub progress: Arc<Progress>,
    /// The places of the jobs that get [`HUNG_TIMEOUT`].
    pub likely_to_hang: HashSet<usize>,
    outgoing: ByteQueue,
    incoming: ByteQueue,
    is_open: bool,
    pub is_on_gpu: bool,
    heartbeat: u64,
    /// How long the heartbeat has stayed the same.
    stalled: Duration,
}

#[derive(Default)]
struct ByteQueue {
    bytes: Vec<u8>,
    taken: usize,
}

impl ByteQueue {
    fn rest(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    /// Drops what has been taken, and gives the rest to append to.
    fn compact(&mut self) -> &mut Vec<u8> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        &mut self.bytes
    }
}

/// Why no message came. Either way the worker is of no further use.
pub enum ReceiveError {
    /// The run is stopping.
    Stopped,
    Lost(Box<LostWorker>),
}

impl Worker {
    pub fn spawn(
        setup: &WorkerSetup,
        environment: &[(String, String)],
    ) -> Result<Self, StartError> {
        let wrapper = &strict(&setup.backend.wrapper);
        let cannot_start = |error| match wrapper.first() {
            Some(program) => {
                let program = shown_command(program);
                StartError::usage(format!("--wrap cannot start `{program}`: {error}"))
            }
            None => StartError::machine(format!("cannot start a worker process: {error}")),
        };
        let (child, shared) = Child::spawn(wrapper, environment).map_err(cannot_start)?;
        let mut worker = Self {
            child,
            progress: Arc::new(Progress(shared)),
            likely_to_hang: HashSet::new(),
            outgoing: ByteQueue::default(),
            incoming: ByteQueue::default(),
            is_open: true,
            is_on_gpu: false,
            heartbeat: 0,
            stalled: Duration::ZERO,
        };
        worker.send(setup)?;
        Ok(worker)
    }

    /// It never waits. What the pipe does not take now goes out during [`Self::receive`].
    pub fn send(&mut self, request: &impl Serialize) -> Result<(), StartError> {
        // Only a path that is not UTF-8 can fail to encode.
        encode(request, self.outgoing.compact())
            .map_err(|error| StartError::usage(error.to_string()))?;
        self.stalled = Duration::ZERO;
        self.write();
        Ok(())
    }

    /// Waits for the next message, or until `stop` returns true. It prints a trace meanwhile.
    pub fn receive(&mut self, stop: &dyn Fn() -> bool) -> Result<Message, ReceiveError> {
        loop {
            match self.receive_or_trace(stop)? {
                // A reader that has left, as `head` does, is no reason to stop the run.
                Message::Trace(line) => _ = writeln!(std::io::stdout(), "{}", one_line(&line)),
                message => return Ok(message),
            }
        }
    }

    pub fn receive_or_trace(&mut self, stop: &dyn Fn() -> bool) -> Result<Message, ReceiveError> {
        loop {
            if let Some(end) = self.end_of_message() {
                let message = serde_json::from_slice(&self.incoming.rest()[..end]);
                self.incoming.taken += end + 1;
                return match message {
                    Ok(Message::NotStarted(error)) => Ok(Message::NotStarted(StartError {
                        reason: with_output(error.reason, &self.last_output()),
                        ..error
                    })),
                    Ok(message) => Ok(message),
                    Err(error) => Err(self.crashed(&format!("sent a garbled message ({error})"))),
                };
            }
            let ending = (!self.is_open).then(|| self.how_it_ended());
            if stop() {
                return Err(ReceiveError::Stopped);
            }
            if let Some(ending) = ending {
                return Err(self.crashed(&ending));
            }
            let started = Instant::now();
            self.write();
            let writing = !self.outgoing.rest().is_empty();
            self.is_open = self.child.read(self.incoming.compact(), writing, TICK);
            // Time for which the parent itself was suspended is not the worker's fault.
            self.check_for_hang(started.elapsed().min(10 * TICK))?;
        }
    }

    /// What a worker that has exited sent after the last message that was received.
    pub fn last_messages(&mut self) -> impl Iterator<Item = Message> {
        let bytes = self.incoming.compact();
        let mut known = None;
        while known.replace(bytes.len()) != Some(bytes.len()) && self.child.read(bytes, false, TICK)
        {
        }
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.flat_map(serde_json::from_slice)
    }

    pub fn descriptors(&self) -> &DescriptorChannel {
        &self.child.descriptors
    }

    /// Asks it to exit, without waiting.
    pub fn close(&mut self) {
        self.child.close();
    }

    pub fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        self.child.wait(limit)
    }

    /// The end of what it has printed since its last record.
    pub fn last_output(&self) -> String {
        let (text, _) = self.child.output.tail_from(self.progress.output_start());
        text
    }

    fn write(&mut self) {
        if !self.outgoing.rest().is_empty() {
            self.outgoing.taken += self.child.write(self.outgoing.rest());
        }
    }

    fn end_of_message(&self) -> Option<usize> {
        self.incoming.rest().iter().position(|&byte| byte == b'\n')
    }

    /// For a worker that has closed its pipe.
    fn how_it_ended(&mut self) -> String {
        let Some(status) = self.wait(Duration::from_secs(5)) else {
            return "stopped answering".into();
        };
        if was_interrupted(status) {
            // A batch system signals every process of a job, so the parent's may be on its way.
            std::thread::sleep(Duration::from_millis(100));
        }
        describe_exit(status)
    }

    fn check_for_hang(&mut self, waited: Duration) -> Result<(), ReceiveError> {
        let position = self.progress.position();
        self.stalled = match position.heartbeat == self.heartbeat {
            true => self.stalled + waited,
            false => Duration::ZERO,
        };
        self.heartbeat = position.heartbeat;
        let full = position.timeout.unwrap_or(STOPPED_TIMEOUT);
        let is_likely = |job| position.call.is_some() && self.likely_to_hang.contains(&job);
        let timeout = match position.job.is_some_and(is_likely) {
            true => full.min(HUNG_TIMEOUT),
            false => full,
        };
        if self.stalled <= timeout || !self.is_open || self.end_of_message().is_some() {
            return Ok(());
        }
        let limit = match position.step.is_some() || self.child.is_stopped() {
            true => timeout,
            false => SETUP_TIMEOUT,
        };
        if self.stalled > limit {
            let mut message = too_slow(limit);
            if limit < full.min(SETUP_TIMEOUT) {
                message += ", the limit once its case has hung";
            }
            return Err(self.lost(VerdictKind::Timeout, message, position));
        }
        Ok(())
    }

    fn crashed(&self, ending: &str) -> ReceiveError {
        let message = format!("the worker {ending}");
        self.lost(VerdictKind::Crash, message, self.progress.position())
    }

    fn lost(&self, kind: VerdictKind, mut message: String, position: Position) -> ReceiveError {
        if let Some(call) = position.call {
            let whose = if call.by_harness {
                "the harness's own call to "
            } else {
                ""
            };
            message += &format!(", in {whose}`{}`", call.function.name());
        }
        ReceiveError::Lost(Box::new(LostWorker {
            kind,
            message,
            time: self.stalled,
            output: self.last_output(),
            position,
            is_on_gpu: self.is_on_gpu,
        }))
    }
}
