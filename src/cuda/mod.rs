//! `Device` on real CUDA: loading, driver and runtime tables, kernels.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::exec::{Device, Refusal, Reply, Teardown};
use crate::plan::{Facts, Instance, Step};

/// Which GPU and which libraries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub device: u32,
    pub cudart: Vec<PathBuf>,
    pub driver: Option<PathBuf>,
}

/// Why there is no GPU backend.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    /// Neither an NVIDIA driver nor an NVIDIA GPU on the PCI bus: the one case in which `auto` takes the model.
    #[error("this machine has no NVIDIA GPU and no NVIDIA driver")]
    NoGpu,
    /// An option names a file that is not that library.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Broken(String),
}

/// A started driver with no context yet, so that planning can go on while the context is made.
pub struct Installation {
    pub facts: Facts,
    pub device_name: String,
    pub driver_release: Option<String>,
}

impl Installation {
    pub fn load(_options: &Options) -> Result<Self, Unavailable> {
        todo!()
    }

    /// Makes the context. The calling thread becomes the instances' main thread.
    pub fn open(self) -> Result<Gpu, Unavailable> {
        todo!()
    }
}

/// What `cuspec doctor` prints: what was found, where, and what to install for the rest. True if a GPU can be used.
pub fn diagnose(_options: &Options) -> (String, bool) {
    todo!()
}

pub struct Gpu {}

impl Device for Gpu {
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
