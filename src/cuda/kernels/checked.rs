//! Checks a spec's kernels where there is no GPU.

use super::compiler::Compiler;
use crate::exec::{Device, Refusal, Reply, Teardown};
use crate::plan::{Facts, Instance, KernelId, Step};

/// A model that refuses a wrong kernel, as a GPU would. Without NVRTC, it checks only PTX.
pub struct CheckedKernels<D> {
    model: D,
    compiler: Compiler,
}

impl<D> CheckedKernels<D> {
    pub fn new(model: D, facts: &Facts) -> Self {
        let compiler = Compiler::new(facts);
        Self { model, compiler }
    }
}

impl<D: Device> Device for CheckedKernels<D> {
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal> {
        for id in (0..instance.kernels.len()).map(KernelId) {
            if let Err(mistake @ Refusal::Spec(_)) = self.compiler.binary(instance, id) {
                return Err(mistake);
            }
        }
        self.model.begin(instance)
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply {
        self.model.step(instance, step)
    }

    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        self.model.together(instance, rounds)
    }

    fn end(&mut self, instance: &Instance) -> Teardown {
        self.model.end(instance)
    }
}
