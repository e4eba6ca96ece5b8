//! The [`Resolver`], which holds the owners of state and the instance that is being built.

use super::call::SavedTable;
use super::state::{
    CaptureTable, ContextOwned, ContextTable, GraphTable, Lifetimes, MemoryTable, Namespace,
    NewName, OpenHolds, Progress, Referent, StepSettings,
};
use super::{BufferView, Finder, Resolved};
use crate::plan::scope::Scope;
use crate::plan::{Handle, Instance, Op, ProcessId, Step};
use crate::spec::Spec;
use crate::spec::scalars::Word;

/// What the function for a step may read and change. A function that only reads takes a
/// [`Finder`] or [`BufferView`] instead.
pub struct Resolver<'a, 's> {
    pub spec: &'a Spec,
    pub scope: &'s mut Scope<'a>,
    pub instance: Instance,
    pub here: StepSettings,
    pub progress: Progress<'a>,
    pub namespace: Namespace,
    pub lifetimes: Lifetimes,
    pub memory: MemoryTable,
    pub graphs: GraphTable,
    pub captures: CaptureTable,
    pub contexts: ContextTable,
    pub holds: OpenHolds,
    pub saves: SavedTable,
}

impl Resolver<'_, '_> {
    pub fn find(&self) -> Finder<'_> {
        Finder::new(self)
    }

    pub fn buffers(&self) -> BufferView<'_> {
        BufferView::new(self)
    }

    pub fn emit(&mut self, op: Op) {
        self.instance.steps.push(Step {
            index: self.instance.steps.len(),
            origin: self.here.origin.clone(),
            thread: self.here.thread,
            context: self.here.context,
            op,
            errors: self.here.errors.clone(),
        });
    }

    /// Checks that a name is free. Until [`Self::bind`], it stands for a step that had a mistake.
    pub fn declare(&mut self, word: &Word) -> Resolved<NewName> {
        let (text, span) = (word.get(self.scope)?, word.span());
        self.namespace.check_free(&text, span, &self.lifetimes)?;
        let name = NewName { text, span };
        self.namespace.bind(&name, Referent::Lost, ProcessId::MAIN);
        Ok(name)
    }

    pub fn bind(&mut self, name: NewName, referent: Referent) {
        let process = self.find().current().process;
        let referent = match self.here.may_fail() {
            true => Referent::Refused,
            false => referent,
        };
        self.namespace.bind(&name, referent, process);
    }

    pub fn bind_handle(&mut self, name: NewName, handle: Handle) {
        self.instance.topology.set_owner(handle, self.here.context);
        if matches!(handle, Handle::Stream(_) | Handle::Event(_)) {
            match self.here.may_fail() {
                // A failed step leaves nothing for its context's end to destroy.
                true => self.lifetimes.invalidate(handle, name.span),
                false => self.add_to_context(ContextOwned::HandleOfAStep(handle)),
            }
        }
        self.bind(name, Referent::Handle(handle));
    }

    /// Notes that the resource ends with the context that is current.
    pub fn add_to_context(&mut self, resource: ContextOwned) {
        let current = self.contexts.current(&self.here, &self.instance.topology);
        self.contexts.set_owner(resource, current);
    }
}
