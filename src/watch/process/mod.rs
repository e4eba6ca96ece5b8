//! Follows the records of one process. `apply` takes each call that was made, and `questions`
//! answers the shim about one that is yet to be made.

mod apply;
mod questions;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::argument::Argument;
use super::delays::Holds;
use super::findings::Findings;
use super::graphs::Graphs;
use super::guards::Guards;
use super::kernels::Kernels;
use super::probe::Probe;
use super::record::{self, Record, StackSlot};
use super::ring::Action;
use super::site::Call;
use super::source::Stack;
use super::streams::{Handles, Lane};
use super::task::Task;
use super::tracker::Tracker;
use crate::effects::{Command, effects};
use crate::order::{Context, Thread};

pub struct Process<'a> {
    driver: &'a Path,
    tracker: Tracker,
    handles: Handles,
    graphs: Graphs,
    kernels: Kernels,
    stacks: HashMap<StackSlot, Rc<Stack>>,
    /// The last stack with Python frames. Autograd's threads have none, and work for that line.
    last_python: Rc<Stack>,
    last_call: Option<Rc<Call>>,
    /// The probe that was planned last. The next call's record has its result.
    probe: Probe,
    /// A sync of any context then counts for all, since no call shows which context a green one is part of.
    has_green_contexts: bool,
    /// A capture may be open that cuspec does not know of, which a probe would break.
    may_be_capturing: bool,
    /// Present in a run that provokes a race.
    holds: Option<Holds<'a>>,
}

/// The call whose record is being taken.
struct CurrentCall<'a> {
    record: &'a record::Call<'a>,
    number: u64,
    stack: Rc<Stack>,
    context: Context,
    /// The shim waits for an answer.
    asks: bool,
}

impl CurrentCall<'_> {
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
    pub fn new(driver: &'a Path, guards: Guards, holds: Option<Holds<'a>>) -> Self {
        Self {
            driver,
            tracker: Tracker::new(guards),
            handles: Handles::default(),
            graphs: Graphs::default(),
            kernels: Kernels::default(),
            stacks: HashMap::new(),
            last_python: Rc::default(),
            last_call: None,
            probe: Probe::default(),
            has_green_contexts: false,
            may_be_capturing: false,
            holds,
        }
    }

    /// Takes the next record. If the shim `asks`, the result is its answer.
    pub fn take(&mut self, record: Record, asks: bool, findings: &mut Findings) -> Vec<Action> {
        let mut actions = vec![];
        match record {
            Record::Stack(slot, stack) => drop(self.stacks.insert(slot, stack.into())),
            Record::Kernel(handle, name, parameters) => {
                self.kernels.describe(handle, name, parameters)
            }
            Record::Call(call) => actions = self.call(&call, asks, findings),
            Record::HostFunction(number) => self.tracker.begin_host_function(number),
            // The driver may copy by the CPU, and a host function runs in its stream's order.
            Record::Fault { native, .. } if self.stack(native).passes_through(self.driver) => {}
            Record::Fault { address, stack, .. } => {
                let call = Call::of_host(self.stack(stack));
                self.tracker.fault(address, call, findings);
            }
            Record::Digest { id, hash } => {
                if let Some(wait) = self.last_call.clone() {
                    self.tracker.hashed(id, hash, wait, findings);
                }
            }
        }
        if asks && actions.is_empty() {
            actions = self.tracker.actions();
        }
        actions
    }

    fn stack(&self, slot: StackSlot) -> Rc<Stack> {
        self.stacks.get(&slot).unwrap_or(&self.last_python).clone()
    }

    fn call(&mut self, record: &record::Call, asks: bool, findings: &mut Findings) -> Vec<Action> {
        let current = CurrentCall {
            record,
            number: self.last_call.as_ref().map_or(1, |last| last.number + 1),
            stack: self.stack(record.stack),
            context: self.handles.context(record.context),
            asks,
        };
        if current.stack.is_python() {
            self.last_python = current.stack.clone();
        }
        let read = record.recorded.entry.zip(record.arguments());
        let effects =
            read.map(|(entry, arguments)| effects(record.recorded.function, entry, &arguments));
        if record.is_question {
            let effects = effects.and_then(Result::ok).flatten().unwrap_or_default();
            if self.holds.is_some() {
                let actions = self.plan_delay(&current, &effects, findings);
                return actions.unwrap_or_default();
            }
            self.probe = self.plan_probe(&current, effects);
            return self.probe.actions();
        }
        let call = current.on(None);
        self.tracker.advance(current.number);
        match effects {
            Some(Ok(effects)) => {
                self.apply_by_name(&current);
                for effect in effects.into_iter().flatten() {
                    self.apply(effect, &current, findings);
                }
            }
            _ => {
                findings.unjudged(&format!("calls of `{}` that cannot be read", record.name()));
                self.may_be_capturing |= record.name().contains("Capture");
                self.tracker.unreadable(&call);
            }
        }
        self.tracker.settle();
        self.last_call = Some(call);
        vec![]
    }

    /// A synchronous call has no handle, and uses the default stream.
    fn lane(&mut self, handle: Option<Argument>, current: &CurrentCall) -> Lane {
        let handle = handle.map_or(0, |it| it.word());
        let (thread, recorded) = (Thread(current.record.thread), current.record.recorded);
        (self.handles).lane(handle, recorded.is_per_thread, thread, current.context)
    }

    fn tasks(&self, commands: &[Command<Argument>], current: &CurrentCall) -> Vec<Task> {
        let tasks = commands.iter().flat_map(|command| match command {
            Command::Child { graph, .. } => self.graphs.as_child(graph.word()),
            _ => Vec::from_iter(Task::of(command, current.record, &self.kernels)),
        });
        tasks.collect()
    }

    fn is_by_nvidia_library(&self, current: &CurrentCall) -> bool {
        let callers = self.stacks.get(&current.record.callers);
        callers.is_some_and(|it| it.is_from_nvidia_library())
    }
}
