//! Which context is current, as calls push and pop them, and what was made in each.

use std::collections::{BTreeMap, HashMap};

use super::StepSettings;
use crate::plan::{BufferId, ContextId, Handle, SavedId, ThreadId, Topology};

/// A context that a call or a step may destroy.
#[derive(Clone, Copy, PartialEq)]
pub enum ContextRef {
    /// The one that `cuCtxCreate` saved here.
    Saved(SavedId),
    OfAStep(ContextId),
}

/// Something that ends with the context that it was made in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ContextOwned {
    /// The handle at this offset of a saved value.
    Saved((SavedId, usize)),
    BufferOfACall(BufferId),
    BufferOfAStep(BufferId),
    HandleOfAStep(Handle),
}

#[derive(Default)]
pub struct ContextTable {
    /// What calls have pushed, by their steps' thread and context. `None` is an unknown context.
    stacks: HashMap<(ThreadId, ContextId), Vec<Option<ContextRef>>>,
    /// The contexts that calls have looked up, by where each was saved.
    aliases: HashMap<SavedId, ContextRef>,
    owners: BTreeMap<ContextOwned, ContextRef>,
}

impl ContextTable {
    pub fn stack(&mut self, step: &StepSettings) -> &mut Vec<Option<ContextRef>> {
        self.stacks.entry((step.thread, step.context)).or_default()
    }

    /// The context that owns what the step makes. It is `None` for the main one, which never ends.
    pub fn current(&self, step: &StepSettings, topology: &Topology) -> Option<ContextRef> {
        let stack = self.stacks.get(&(step.thread, step.context));
        let top = stack.and_then(|stack| stack.last().copied());
        match top.unwrap_or(Some(ContextRef::OfAStep(step.context)))? {
            ContextRef::OfAStep(ContextId::MAIN) => None,
            ContextRef::OfAStep(id) => Some(ContextRef::OfAStep(topology.memory_context(id))),
            saved => Some(saved),
        }
    }

    pub fn set_alias(&mut self, id: Option<SavedId>, context: Option<ContextRef>) {
        self.aliases.extend(id.zip(context));
    }

    /// The context that a saved value holds.
    pub fn held_by(&self, id: SavedId) -> ContextRef {
        *self.aliases.get(&id).unwrap_or(&ContextRef::Saved(id))
    }

    pub fn set_owner(&mut self, resource: ContextOwned, owner: Option<ContextRef>) {
        match owner {
            Some(owner) => self.owners.insert(resource, owner),
            None => self.owners.remove(&resource),
        };
    }

    /// Takes out all that was made in the context.
    pub fn end(&mut self, context: ContextRef) -> Vec<ContextOwned> {
        let ended = self.owners.extract_if(.., |_, owner| *owner == context);
        ended.map(|(resource, _)| resource).collect()
    }
}
