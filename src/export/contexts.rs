//! The GPUs and contexts that steps run in: opening them, and making them current.
//!
//! Every process opens the primary context of every GPU that the instance names.

use std::collections::HashMap;

use super::variables::Variable;
use super::writer::Writer;
use crate::calls::Slot;
use crate::plan::{ContextId, ContextKind, GpuId, Handle, Op, ProcessId, Step, ThreadId};
use crate::spec::words::Api;

/// A context, as the program of one process knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ProgramContext {
    Primary(GpuId),
    Made(ContextId),
}

impl ProgramContext {
    /// Where every thread starts.
    pub const FIRST: Self = Self::Primary(GpuId::FIRST);
}

/// The context of each thread that has had a step.
#[derive(Default)]
pub struct CurrentContexts(HashMap<(ProcessId, ThreadId), ProgramContext>);

pub fn of(w: &Writer, id: ContextId) -> ProgramContext {
    let context = w.instance.topology.context(id);
    match context.kind {
        ContextKind::Primary => ProgramContext::Primary(context.gpu),
        ContextKind::Created { .. } | ContextKind::Green { .. } => ProgramContext::Made(id),
    }
}

pub fn device_of(w: &mut Writer, gpu: GpuId) -> String {
    let name = Slot::Device(gpu).name(Some(w.instance));
    match gpu {
        _ if w.instance.api == Api::Runtime => gpu.0.to_string(),
        GpuId::FIRST => name,
        _ => {
            w.variables
                .identifier(Variable::Slot(Slot::Device(gpu)), &name)
                .0
        }
    }
}

/// On the runtime API, a call takes no primary context but that of its own step.
pub fn handle(w: &mut Writer, context: ProgramContext) -> String {
    match context {
        ProgramContext::Made(id) => w.variables.of(Slot::Context(id), "CUcontext"),
        ProgramContext::Primary(_) if w.instance.api == Api::Runtime => "current_context()".into(),
        ProgramContext::FIRST => "context".into(),
        ProgramContext::Primary(gpu) => {
            let name = format!("context_{}", gpu.0);
            w.variables.identifier(Variable::Primary(gpu), &name).0
        }
    }
}

pub fn make_current(w: &mut Writer, context: ProgramContext) -> String {
    match context {
        ProgramContext::Primary(gpu) if w.instance.api == Api::Runtime => {
            format!("CHECK(cudaSetDevice({}));", gpu.0)
        }
        _ => format!("CHECK(cuCtxSetCurrent({}));", handle(w, context)),
    }
}

/// The statement that makes a context current on a thread of its process, unless it is.
pub fn enter(w: &mut Writer, id: ContextId, thread: ThreadId) -> Option<String> {
    let process = w.instance.topology.context(id).process;
    let context = of(w, id);
    let before = w.current.0.insert((process, thread), context);
    (before.unwrap_or(ProgramContext::FIRST) != context).then(|| make_current(w, context))
}

/// The statements that open the GPUs after the first.
pub fn open_other_gpus(w: &mut Writer) -> Vec<String> {
    let gpus = w.instance.topology.gpus();
    if gpus.len() == 1 {
        return vec![];
    }
    let mut lines = vec![format!("require_gpus({});", gpus.len())];
    for gpu in gpus.skip(1) {
        let context = ProgramContext::Primary(gpu);
        if w.instance.api == Api::Driver {
            let device = device_of(w, gpu);
            let context = handle(w, context);
            lines.extend([
                format!("CUdevice {device};"),
                format!("CUcontext {context};"),
                format!(
                    "CHECK(WRITES(cuDeviceGet(&{device}, {}), {device}));",
                    gpu.0
                ),
                format!(
                    "CHECK(WRITES(cuDevicePrimaryCtxRetain(&{context}, {device}), {context}));"
                ),
            ]);
        }
        lines.push(make_current(w, context));
        lines.extend(w.prologue.take_opening(context));
    }
    lines.push(make_current(w, ProgramContext::FIRST));
    lines
}

/// The statements that follow a step which has made a context. They end in the step's own.
pub fn open_new_context(w: &mut Writer, step: &Step) -> Vec<String> {
    let context = match step.op {
        Op::CreateContext(id) if !step.may_fail() => ProgramContext::Made(id),
        _ => return vec![],
    };
    let lines = w.prologue.take_opening(context);
    if lines.is_empty() {
        return lines;
    }
    let back = make_current(w, of(w, step.context));
    [vec![make_current(w, context)], lines, vec![back]].concat()
}

/// The contexts that are left after the last step.
pub fn live(w: &Writer) -> Vec<ContextId> {
    let contexts = w.instance.topology.contexts();
    let primaries = contexts.filter(|(_, context)| context.kind == ContextKind::Primary);
    let mut live: Vec<_> = primaries.map(|(id, _)| id).collect();
    for step in &w.instance.steps {
        match step.op {
            Op::CreateContext(id) if !step.may_fail() => live.push(id),
            Op::Destroy(Handle::Context(id)) => live.retain(|&other| other != id),
            _ => {}
        }
    }
    live
}
