//! The variables of `main`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::contexts::ProgramContext;
use super::identifiers::Identifiers;
use super::text;
use crate::calls::{KernelRef, Slot};
use crate::plan::{GpuId, Instance, NodeId, Op, ProcessId, ThreadId};

/// What a variable of `main` holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Slot(Slot),
    Thread(ThreadId),
    Process(ProcessId),
    Primary(GpuId),
    /// A kernel, as one context has loaded it.
    Kernel(KernelRef, ProgramContext),
}

pub struct Variables<'a> {
    instance: &'a Instance,
    identifiers: Identifiers<'a>,
    named: HashMap<Variable, String>,
    /// The `id` of each node that has one.
    node_ids: HashMap<NodeId, Arc<str>>,
    declarations: Vec<String>,
}

impl<'a> Variables<'a> {
    /// `needed` is as for [`Identifiers`].
    pub fn new(instance: &'a Instance, needed: Option<&'a HashSet<String>>) -> Self {
        let mut node_ids = HashMap::new();
        for step in &instance.steps {
            if let Op::Enqueue { node, .. } = step.op {
                node_ids.extend(node.zip(step.origin.id.clone()));
            }
            node_ids.extend(
                step.nodes()
                    .iter()
                    .filter_map(|node| Some((node.id, node.origin.id.clone()?))),
            );
        }
        Self {
            instance,
            identifiers: Identifiers::new(needed),
            named: HashMap::new(),
            node_ids,
            declarations: vec![],
        }
    }

    /// The declarations of the variables that were first named since the last call.
    pub fn take_declarations(&mut self) -> Vec<String> {
        std::mem::take(&mut self.declarations)
    }

    /// The variable's identifier, and whether this is its first mention.
    pub fn identifier(&mut self, variable: Variable, name: &str) -> (String, bool) {
        let is_new = !self.named.contains_key(&variable);
        let identifier = self
            .named
            .entry(variable)
            .or_insert_with(|| self.identifiers.fresh(name));
        (identifier.clone(), is_new)
    }

    /// The slot's variable. Its first mention declares it, with this type, ahead of the step.
    pub fn of(&mut self, slot: Slot, of_type: &str) -> String {
        let name = match slot {
            Slot::Node(node, _) if let Some(id) = self.node_ids.get(&node) => id.to_string(),
            _ => slot.name(Some(self.instance)),
        };
        let (identifier, is_new) = self.identifier(Variable::Slot(slot), &name);
        if is_new {
            self.declarations.push(match slot {
                Slot::Saved(id) => {
                    let saved = &self.instance.saved[id.0];
                    let count = saved
                        .count
                        .map(|count| format!("[{count}]"))
                        .unwrap_or_default();
                    // Only the call that saves a ticket or a resource knows its type.
                    let of_type = match of_type {
                        "" => &text::type_name(saved.element),
                        known => known,
                    };
                    format!("{of_type} {identifier}{count} = {{}};")
                }
                _ => format!("{of_type} {identifier} = {{}};"),
            });
        }
        identifier
    }
}
