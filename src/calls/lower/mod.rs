//! Steps to actions. [`step`] sends each kind of step to the file of its topic, whose functions add
//! its actions to a [`Builder`].

mod builder;
mod context;
mod copy;
mod graph;
mod launch;
mod managed;
mod memory;
mod memset;
mod node;
mod node_uses;
mod pool;
mod query;
mod raw;
mod sharing;
mod step;
mod stream;
mod surface;

use builder::Builder;
pub use builder::stream_value;
pub use memory::{array_shape, padded_size, physical_properties};
use node_uses::NodeUses;
pub use surface::{Surface3d, driver_copy_2d, driver_copy_3d};

use super::action::Action;
use crate::catalogue::Function;
use crate::plan::{Instance, Op, Step};
use crate::spec::words::Api;

/// Turns the steps of one instance into actions.
pub struct Lowering<'a> {
    instance: &'a Instance,
    node_uses: NodeUses,
}

impl<'a> Lowering<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Self {
            instance,
            node_uses: NodeUses::of(instance),
        }
    }

    /// A lowering that serves to list functions, or for steps that name no graph node.
    pub fn without_nodes(instance: &'a Instance) -> Self {
        Self {
            instance,
            node_uses: NodeUses::default(),
        }
    }

    /// Reads the whole instance only if this step's calls depend on other steps.
    pub fn for_one_step(instance: &'a Instance, step: &Step) -> Self {
        let mut names_nodes = matches!(step.op, Op::CloneGraph { .. });
        node_uses::for_each_named(step, |_, _| names_nodes = true);
        if names_nodes {
            Self::new(instance)
        } else {
            Self::without_nodes(instance)
        }
    }

    pub fn step(&self, step: &Step) -> Vec<Action> {
        let mut actions = vec![];
        self.append(step, &mut actions);
        actions
    }

    pub fn append(&self, step: &Step, actions: &mut Vec<Action>) {
        step::lower(&mut Builder::new(self, step.context, actions), step);
    }
}

/// The functions that an instance's steps call, each once and in alphabetical order.
pub fn functions(instance: &Instance) -> Vec<Function> {
    let lowering = Lowering::without_nodes(instance);
    let mut actions = vec![];
    instance
        .steps
        .iter()
        .for_each(|step| lowering.append(step, &mut actions));
    functions_of(&actions)
}

pub fn functions_of(actions: &[Action]) -> Vec<Function> {
    let calls = actions.iter().filter_map(Action::step_call);
    let mut functions = Vec::from_iter(calls.map(|call| call.function));
    functions.sort_unstable();
    functions.dedup();
    functions
}

/// Whether the step calls the runtime, whose last error its failure then becomes.
pub fn reaches_the_runtime(instance: &Instance, step: &Step) -> bool {
    let actions = Lowering::without_nodes(instance).step(step);
    let mut calls = actions.iter().filter_map(Action::step_call);
    calls.any(|call| call.function.api() == Api::Runtime)
}
