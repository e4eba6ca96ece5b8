//! `Device` on the reference model, which answers "does CUDA guarantee it?".

use crate::exec::{Device, Refusal, Reply, Teardown};
use crate::plan::{Facts, Instance, Step};

/// The device that the model poses as when it is alone.
pub fn facts() -> Facts {
    todo!()
}

pub struct Model {}

impl Model {
    pub fn new(_facts: &Facts) -> Self {
        todo!()
    }
}

impl Device for Model {
    fn begin(&mut self, _instance: &Instance) -> Result<(), Refusal> {
        todo!()
    }

    fn call(&mut self, _instance: &Instance, _step: &Step) -> Reply {
        todo!()
    }

    fn end(&mut self, _instance: &Instance) -> Teardown {
        todo!()
    }
}
