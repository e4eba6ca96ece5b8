//! What `main` does before the first step and after the last.

use std::collections::{BTreeSet, HashMap};

use super::contexts::ProgramContext;
use super::writer::Writer;
use super::{contexts, processes, step, text};
use crate::calls::{BuiltIn, Function};
use crate::effects::is_query;
use crate::plan::{Instance, Op, Step, ThreadId, Work};
use crate::spec::ErrorCode;
use crate::spec::words::Api;

/// The one part of a run's survey of the driver that has been seen to change later lookups.
const SURVEY: [&str; 2] = [
    "// The run asked for functions that the driver lacks, which makes some layers load another library.",
    r#"in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);"#,
];

/// What the steps need to have in place. It is complete only once they are all written.
#[derive(Default)]
pub struct Prologue {
    /// The statements that come before the first step.
    statements: Vec<String>,
    /// The statements that load kernels into each context but the first.
    openings: HashMap<ProgramContext, Vec<String>>,
    /// The most bytes that one fill or check moves to or from the GPU.
    staging: Option<u64>,
    /// The functions that the steps call, but for those of the harness.
    functions: BTreeSet<Function>,
}

impl Prologue {
    pub fn add(&mut self, statement: String) {
        self.statements.push(statement);
    }

    pub fn add_to_opening(&mut self, context: ProgramContext, statement: String) {
        self.openings.entry(context).or_default().push(statement);
    }

    /// The statements that ready a new context, which is current, for the steps.
    pub fn take_opening(&mut self, context: ProgramContext) -> Vec<String> {
        let stream = self.staging.map(|_| "add_private_stream();".into());
        let kernels = self.openings.remove(&context).unwrap_or_default();
        stream.into_iter().chain(kernels).collect()
    }

    pub fn stage(&mut self, size: u64) {
        self.staging = self.staging.max(Some(size));
    }

    pub fn note_call(&mut self, function: Function) {
        self.functions.insert(function);
    }

    pub fn functions(&self) -> &BTreeSet<Function> {
        &self.functions
    }
}

/// The statements of `main`.
pub fn main(w: &mut Writer) -> Vec<String> {
    let steps = step::all(w);
    [beginning(w), steps, ending(w)].concat()
}

fn beginning(w: &mut Writer) -> Vec<String> {
    let instance = w.instance;
    let mut lines = vec![];
    for (name, value) in &instance.env {
        let [name, value] = [name, value].map(|it| text::string(it));
        lines.push(format!("set_variable({name}, {value});"));
    }
    if let Some(cap) = instance.address_space {
        lines.push(format!("limit_address_space({});", text::size(cap)));
    }
    if instance.uses_managed_memory() {
        lines.push("require_page_size();".into());
    }
    lines.extend(processes::start(w));
    lines.push("open_driver();".into());
    if !instance.is_bare {
        lines.extend(SURVEY.map(String::from));
    }
    let start: &[_] = match instance.api == Api::Runtime {
        _ if instance.is_bare => &[],
        true => &["cudaSetDevice(0)"],
        false => &[
            "cuInit(0)",
            "WRITES(cuDeviceGet(&device, 0), device)",
            "WRITES(cuDevicePrimaryCtxRetain(&context, device), context)",
            "cuCtxSetCurrent(context)",
        ],
    };
    lines.extend(start.iter().map(|call| format!("CHECK({call});")));
    for function in &w.prologue.functions {
        if instance.api == Api::Runtime && function.api() == Api::Driver {
            lines.push(format!("(void)&{};  // Finds it now.", function.spelling));
        }
    }
    if w.lowered.longest_delay > BuiltIn::WATCHDOG_LIMIT {
        lines.push("require_no_watchdog();".into());
    }
    if let Some(size) = w.prologue.staging {
        lines.push(format!("prepare_staging({});", text::size(size.max(1))));
    }
    if w.lowered.holds > 0 {
        let allocate = w.pick("cudaHostAlloc", "cuMemHostAlloc");
        lines.push(format!(
            "CHECK(WRITES({allocate}((void**)&hold_flags, 4 * (HOLDS + 1), 0), hold_flags));"
        ));
        lines.push("std::fill_n(hold_flags, HOLDS + 1, 0);".into());
    }
    lines.append(&mut w.prologue.statements);
    lines.extend(contexts::open_other_gpus(w));
    lines.extend(processes::wait_until_started(w));
    if w.lowered.measures_address_space {
        lines.push("long long address_space_at_start = address_space();".into());
    }
    lines
}

/// Waits for all work, as a run's teardown does, since a kernel's fault may show only then.
fn ending(w: &mut Writer) -> Vec<String> {
    let (instance, mut lines) = (w.instance, vec![String::new()]);
    if can_drain(instance) && !instance.is_bare {
        for process in instance
            .topology
            .processes()
            .filter(|_| w.lowered.holds > 0)
        {
            let release = "for (int hold = 1; hold <= HOLDS; hold++) release(hold);";
            lines.extend(processes::run_in(w, process, vec![release.into()]));
        }
        // A `call` may have made another context current, or none.
        let changes = |step: &Step| matches!(&step.op, Op::Raw(call) if !is_query(call.function));
        let is_lost = instance.steps.iter().any(changes);
        for id in contexts::live(w) {
            let mut drain = Vec::from_iter(contexts::enter(w, id, ThreadId::MAIN));
            if is_lost && drain.is_empty() {
                drain.push(contexts::make_current(w, contexts::of(w, id)));
            }
            let sync = w.pick("cudaDeviceSynchronize", "cuCtxSynchronize");
            drain.push(format!("CHECK({sync}());"));
            let process = instance.topology.context(id).process;
            lines.extend(processes::run_in(w, process, drain));
        }
    }
    lines.push("finish(0);".into());
    lines
}

/// Whether a last sync is sure to end, and ought to succeed.
fn can_drain(instance: &Instance) -> bool {
    let mut open_captures = 0;
    for step in &instance.steps {
        if step.errors.iter().any(|error| error.ends_the_context()) {
            return false;
        }
        for op in step.ops() {
            match op {
                Op::Enqueue {
                    work: Work::WaitValue { .. },
                    ..
                } => return false,
                Op::BeginCapture { .. } if step.accepts(ErrorCode::NONE) => open_captures += 1,
                Op::EndCapture { .. } if step.errors.is_empty() => open_captures -= 1,
                _ => {}
            }
        }
    }
    open_captures <= 0
}
