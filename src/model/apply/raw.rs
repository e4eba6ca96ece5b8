//! `call` steps. Planning has turned each into ops, which are applied here as steps of their own.

use crate::exec::{HazardKind, Reply};
use crate::model::state::State;
use crate::model::step::CurrentStep;
use crate::plan::{Change, Op, RawCall};
use crate::spec::ErrorCode;

pub fn apply_call(at: CurrentStep, state: &mut State, call: &RawCall) -> Reply {
    let reason = format!("the model does not predict what `{}` gives", call.function);
    state.uncertainty.get_or_insert_with(|| reason.clone());
    for op in &call.ops {
        let mut step = at.step.with_op(op.clone());
        // A buffer that stands in for an argument exists whatever the call's result.
        if !matches!(op, Op::Alloc { .. }) || call.ops.len() == 1 {
            step.errors.clone_from(&at.step.errors);
        }
        super::step(CurrentStep { step: &step, ..at }, state);
        if let Op::Alloc { buffer, .. } = *op
            && call.unknown_contents.contains(&buffer)
        {
            state.runner(at).hide_contents(buffer);
        }
    }
    let may_succeed = at.step.accepts(ErrorCode::NONE);
    for &change in call.changes.iter().filter(|_| may_succeed) {
        let may_add_order = match change {
            Change::SyncMemops { buffer, is_on } => {
                state.memory.buffers.set_sync_memops(at, buffer, is_on);
                continue;
            }
            Change::CutCapture(stream) => {
                state.captures.forget_dependencies(at, stream);
                continue;
            }
            // The model takes a new context for the step's own. If there is no other in the spec,
            // that can only add order, so a race that it still finds is real.
            Change::Context => !at.topology().is_single(),
            Change::Ordering => true,
        };
        at.findings.suppress(HazardKind::Unguaranteed);
        if may_add_order {
            at.findings.suppress(HazardKind::Race);
        }
    }
    Reply::Unmodelled(reason)
}
