//! Which contexts reach each other's memory.

use std::collections::BTreeSet;

use crate::model::step::{CurrentStep, Prediction, known_if, require, unknown};
use crate::plan::{Buffer, BufferId, ContextId, ContextKind, ProcessId};
use crate::spec::ErrorCode;

/// A context that may use the memory of another, and that other.
type Pair = (ContextId, ContextId);

#[derive(Clone, Default)]
pub struct Peers {
    enabled: BTreeSet<Pair>,
    /// Some access has been disabled.
    has_ended: bool,
    /// Processes in which an import may have enabled access by itself.
    lazily_enabled: BTreeSet<ProcessId>,
}

/// Whether the call names the peer by its GPU, as the runtime does.
fn names_gpu(at: CurrentStep, to: ContextId) -> bool {
    at.is_runtime() && at.topology().context(to).kind == ContextKind::Primary
}

/// Whether the reference says which two contexts the call acts on.
fn joins_known_contexts(at: CurrentStep, to: ContextId) -> bool {
    let here = at.step.context;
    let is_primary = at.topology().context(here).kind == ContextKind::Primary;
    !at.is_green(here) && !at.is_green(to) && (is_primary || !names_gpu(at, to))
}

impl Peers {
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether a context can use a buffer of device memory. Peer access covers a context's own
    /// allocations, and not its imports.
    pub fn has_mapped(&self, at: CurrentStep, context: ContextId, id: BufferId) -> bool {
        let buffer = at.buffer(id);
        let user = at.topology().memory_context(context);
        user == buffer.context
            || id == BufferId::NULL
            || (buffer.import_of.is_none() && self.enabled.contains(&(user, buffer.context)))
    }

    pub fn note_import(&mut self, at: CurrentStep, original: &Buffer, import: &Buffer) {
        if import.pool.is_none() && at.gpu_of(import.context) != at.gpu_of(original.context) {
            self.lazily_enabled.insert(at.process_of(import.context));
        }
    }

    pub fn check(&self, at: CurrentStep, to: ContextId, enable: bool) -> Prediction {
        let here = at.step.context;
        if !joins_known_contexts(at, to) {
            return unknown("peer access with this kind of context");
        }
        if here == to {
            known_if(enable, "disabling a context's access to itself")?;
            require(!names_gpu(at, to), ErrorCode::INVALID_DEVICE)?;
        }
        let is_enabled = self.enabled.contains(&(here, to));
        let is_one_gpu = at.gpu_of(here) == at.gpu_of(to);
        if !is_one_gpu && self.lazily_enabled.contains(&at.process_of(here)) {
            return unknown("peer access after an import from another GPU");
        }
        if !enable {
            return require(is_enabled, ErrorCode::PEER_ACCESS_NOT_ENABLED);
        }
        require(!is_one_gpu, ErrorCode::PEER_ACCESS_UNSUPPORTED)?;
        let last_gpu = at.gpu_of(here).max(at.gpu_of(to));
        known_if(last_gpu.0 < 2, "peer access beyond the first two GPUs")?;
        require(!is_enabled, ErrorCode::PEER_ACCESS_ALREADY_ENABLED)
    }

    /// Returns each user and owner whose access ends. Where it is unknown which contexts the call
    /// acts on, it gives no access, and takes away all between their GPUs.
    pub fn set(&mut self, at: CurrentStep, to: ContextId, enable: bool) -> Vec<Pair> {
        let pair = (at.step.context, to);
        let is_known = joins_known_contexts(at, to);
        if enable {
            self.enabled.extend(is_known.then_some(pair));
            return vec![];
        }
        let homes = |(user, owner)| (at.home_of(user), at.home_of(owner));
        let ends = |&other: &_| other == pair || (!is_known && homes(other) == homes(pair));
        let ended: Vec<_> = self.enabled.extract_if(.., ends).collect();
        self.has_ended |= !ended.is_empty();
        ended
    }
}
