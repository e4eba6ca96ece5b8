//! Follows the records of one process. `apply` takes each call that was made, and `questions`
//! answers the shim about one that is yet to be made.

mod apply;
mod questions;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::argument::Argument;
use super::delays::Delays;
use super::device::Device;
use super::findings::Findings;
use super::graphs::Graphs;
use super::guards::Guards;
use super::kernels::Kernels;
use super::lesson::Lesson;
use super::record::{self, Record, StackSlot};
use super::ring::Order;
use super::site::Call;
use super::source::Stack;
use super::streams::{Handles, Lane};
use super::task::Task;
use crate::effects::{Command, effects};
use crate::order::{Context, Thread};

pub struct Process<'a> {
    driver: &'a Path,
    device: Device,
    handles: Handles,
    graphs: Graphs,
    kernels: Kernels,
    stacks: HashMap<StackSlot, Rc<Stack>>,
    /// The last stack with Python frames. Autograd's threads have none, and work for that line.
    last_python: Rc<Stack>,
    last_call: Option<Rc<Call>>,
    /// The lesson that was planned last. The next call's record has its result.
    lesson: Lesson,
    /// A sync of any context then counts for all, since no call shows which context a green one is part of.
    has_green_contexts: bool,
    /// A capture may be open that cuspec does not know of, which a lesson would break.
    may_be_capturing: bool,
    /// Present in a run that provokes a race.
    delays: Option<Delays<'a>>,
}

/// The call whose record is being taken.
struct Made<'a> {
    record: &'a record::Call<'a>,
    number: u64,
    stack: Rc<Stack>,
    context: Context,
    /// The shim waits for an answer.
    asks: bool,
}

impl Made<'_> {
    fn on(&self, lane: Option<Lane>) -> Rc<Call> {
        let (function, stack) = (self.record.name(), self.stack.clone());
        Rc::new(Call {
            number: self.number,
            time: Instant::now(),
            function,
            stack,
            context: self.context.id,
            lane,
        })
    }
}

impl<'a> Process<'a> {
    pub fn new(driver: &'a Path, guards: Guards, delays: Option<Delays<'a>>) -> Self {
        Self {
            driver,
            device: Device::new(guards),
            handles: Handles::default(),
            graphs: Graphs::default(),
            kernels: Kernels::default(),
            stacks: HashMap::new(),
            last_python: Rc::default(),
            last_call: None,
            lesson: Lesson::default(),
            has_green_contexts: false,
            may_be_capturing: false,
            delays,
        }
    }

    /// Takes the next record. If the shim `asks`, the result is its answer.
    pub fn take(&mut self, record: Record, asks: bool, findings: &mut Findings) -> Vec<Order> {
        let mut orders = vec![];
        match record {
            Record::Stack(slot, stack) => drop(self.stacks.insert(slot, stack.into())),
            Record::Kernel(handle, name, parameters) => {
                self.kernels.describe(handle, name, parameters)
            }
            Record::Call(call) => orders = self.call(&call, asks, findings),
            Record::HostFunction(number) => self.device.begin_host_function(number),
            // The driver may copy by the CPU, and a host function runs in its stream's order.
            Record::Fault { native, .. } if self.stack(native).passes_through(self.driver) => {}
            Record::Fault { address, stack, .. } => {
                let call = Call::of_host(self.stack(stack));
                self.device.fault(address, call, findings);
            }
            Record::Digest { id, hash } => {
                if let Some(wait) = self.last_call.clone() {
                    self.device.hashed(id, hash, wait, findings);
                }
            }
        }
        if asks && orders.is_empty() {
            orders = self.device.orders();
        }
        orders
    }

    fn stack(&self, slot: StackSlot) -> Rc<Stack> {
        self.stacks.get(&slot).unwrap_or(&self.last_python).clone()
    }

    fn call(&mut self, record: &record::Call, asks: bool, findings: &mut Findings) -> Vec<Order> {
        let made = Made {
            record,
            number: self.last_call.as_ref().map_or(1, |last| last.number + 1),
            stack: self.stack(record.stack),
            context: self.handles.context(record.context),
            asks,
        };
        if made.stack.is_python() {
            self.last_python = made.stack.clone();
        }
        let read = record.recorded.entry.zip(record.arguments());
        let effects =
            read.map(|(entry, arguments)| effects(record.recorded.function, entry, &arguments));
        if record.is_question {
            let effects = effects.and_then(Result::ok).flatten().unwrap_or_default();
            if self.delays.is_some() {
                let orders = self.plan_delay(&made, &effects, findings);
                return orders.unwrap_or_default();
            }
            self.lesson = self.plan_lesson(&made, effects);
            return self.lesson.orders();
        }
        let call = made.on(None);
        self.device.advance(made.number);
        match effects {
            Some(Ok(effects)) => {
                self.apply_by_name(&made);
                for effect in effects.into_iter().flatten() {
                    self.apply(effect, &made, findings);
                }
            }
            _ => {
                findings.unjudged(&format!("calls of `{}` that cannot be read", record.name()));
                self.may_be_capturing |= record.name().contains("Capture");
                self.device.unreadable(&call);
            }
        }
        self.device.settle();
        self.last_call = Some(call);
        vec![]
    }

    /// A synchronous call has no handle, and uses the default stream.
    fn lane(&mut self, handle: Option<Argument>, made: &Made) -> Lane {
        let handle = handle.map_or(0, |it| it.word());
        let (thread, recorded) = (Thread(made.record.thread), made.record.recorded);
        (self.handles).lane(handle, recorded.is_per_thread, thread, made.context)
    }

    fn tasks(&self, commands: &[Command<Argument>], made: &Made) -> Vec<Task> {
        let tasks = commands.iter().flat_map(|command| match command {
            Command::Child { graph, .. } => self.graphs.as_child(graph.word()),
            _ => Vec::from_iter(Task::of(command, made.record, &self.kernels)),
        });
        tasks.collect()
    }

    fn is_by_nvidias_library(&self, made: &Made) -> bool {
        let callers = self.stacks.get(&made.record.callers);
        callers.is_some_and(|it| it.is_from_nvidias_library())
    }
}
