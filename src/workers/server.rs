//! What the threads of a worker share: the ways to tell the parent something, and what it has sent.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::backend::BackendRequest;
use super::lock;
use super::progress::Progress;
use super::protocol::{Job, Message, encode};
use crate::calls::Culprit;
use crate::exec::{Device, Observer, Traced};
use crate::judge::{Judge, JudgeOptions, RunWatcher};
use crate::os::cache::CacheLines;
use crate::os::descriptors::DescriptorChannel;
use crate::os::output::OutputFile;
use crate::os::shared::SharedWords;
use crate::plan::{Point, Suite, Variant};

/// More cache lines than a small step reads, so that fetching keeps ahead of the steps.
const LINES_PER_STEP: usize = 16;

pub struct Server {
    /// They are encoded when they are flushed, which spares the device's thread most of that.
    outbox: Mutex<Vec<Message>>,
    pipe: Mutex<BufWriter<File>>,
    output: OutputFile,
    pub descriptors: DescriptorChannel,
    pub progress: Progress,
    pub is_wrapped: bool,
    /// Set when the parent has sent both.
    pub suite_and_options: OnceLock<(Suite, JudgeOptions)>,
    /// The memory of the instances that run next, which the planner's core wrote.
    upcoming: Mutex<CacheLines>,
    /// Under `--trace`, this holds the instance that is running.
    traced: Option<Mutex<Option<Point>>>,
}

impl Server {
    pub fn new(
        messages: File,
        shared: SharedWords,
        output: OutputFile,
        descriptors: DescriptorChannel,
        backend: &BackendRequest,
    ) -> Self {
        Self {
            outbox: Mutex::default(),
            pipe: Mutex::new(BufWriter::with_capacity(1 << 15, messages)),
            output,
            descriptors,
            progress: Progress(shared),
            is_wrapped: !backend.wrapper.is_empty(),
            suite_and_options: OnceLock::new(),
            upcoming: Mutex::default(),
            traced: backend.trace.then(Mutex::default),
        }
    }

    /// Waits until the parent has sent the suite and the options.
    pub fn judge(&self) -> Judge<'_> {
        let (suite, options) = self.suite_and_options.wait();
        Judge { suite, options }
    }

    /// Says which job the device's thread turns to.
    pub fn turn_to(&self, (place, point): Job) {
        self.progress.set_job(Some(place));
        if let Some(traced) = &self.traced {
            *lock(traced) = Some(point);
        }
    }

    /// Starts to fetch the memory of a batch. Each step fetches some more.
    pub fn prepare_for(&self, mut batch: CacheLines) {
        batch.fetch(4 * LINES_PER_STEP);
        *lock(&self.upcoming) = batch;
    }

    /// It is `None` while CUDA starts, which takes hundreds of calls that no spec is about.
    fn traced_point(&self) -> Option<Point> {
        *lock(self.traced.as_ref()?)
    }

    /// Under `--trace`, makes a model show the calls that a GPU would get.
    pub fn traced(&'static self, model: &'static mut dyn Device) -> &'static mut dyn Device {
        match self.traced.is_some() {
            true => Box::leak(Box::new(Traced::new(model, self))),
            false => model,
        }
    }

    /// The end of what was printed since the last call.
    pub fn take_output(&self) -> String {
        let (text, end) = self.output.tail_from(self.progress.output_start());
        self.progress.set_output_start(end);
        text
    }

    /// Puts a message in the outbox.
    pub fn send(&self, message: Message) {
        lock(&self.outbox).push(message);
    }

    pub fn send_now(&self, message: Message) -> io::Result<()> {
        self.send(message);
        self.flush()
    }

    pub fn flush(&self) -> io::Result<()> {
        // The pipe is locked first, so that two threads' messages keep their order.
        let mut pipe = lock(&self.pipe);
        let messages = std::mem::take(&mut *lock(&self.outbox));
        for message in &messages {
            encode(message, &mut *pipe)?;
        }
        pipe.flush()
    }
}

impl Observer for Server {
    fn calling(&self, call: Option<Culprit>) {
        self.progress.set_call(call);
    }

    fn is_tracing(&self) -> bool {
        self.traced_point().is_some()
    }

    fn trace(&self, line: &str) {
        // The call that follows may never return, so the line must not wait in the outbox.
        _ = self.send_now(Message::Trace(line.into()));
    }
}

impl RunWatcher for Server {
    fn preparing(&self, variant: Variant, timeout: Duration) {
        if let Some(point) = self.traced_point() {
            let suite = self.judge().suite;
            let mut heading = format!("TRACE {}", suite.id(point));
            if let Variant::Control(index) = variant {
                heading += &format!(
                    ", control `{}`",
                    suite.case(point).controls[index].name.text
                );
            }
            self.trace(&heading);
        }
        self.progress.preparing(variant, timeout);
    }

    fn started(&self) {
        self.progress.started();
    }

    fn at_step(&self, index: usize) {
        self.progress.at_step(index);
        lock(&self.upcoming).fetch(LINES_PER_STEP);
    }

    fn finished(&self) {
        self.progress.finished();
    }
}
