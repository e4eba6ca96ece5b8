//! What a device and its host are like, as far as planning needs to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::spec::words::Cuda;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// The host's page size, used where a spec has no `page_size` axis.
    pub page_size: u64,
    /// Instances with a smaller `page_size` are skipped: the host's on a GPU, 0 on the model.
    pub smallest_page_size: u64,
    /// 13000 is 13.0.
    pub driver_version: u32,
    /// The version of each libcudart that was found.
    pub runtime_versions: BTreeMap<Cuda, u32>,
    /// 90 is 9.0.
    pub compute_capability: u32,
    pub device_memory: u64,
    /// The size of the process's address space, before any cap that a spec sets.
    pub address_space: u64,
    /// The least unit of virtual memory management.
    pub granularity: u64,
    /// Values by the names in [`crate::spec::ATTRIBUTES`]. One that is absent reads as 0.
    pub attributes: BTreeMap<String, i64>,
}

impl Facts {
    pub fn attribute(&self, name: &str) -> i64 {
        self.attributes.get(name).copied().unwrap_or(0)
    }

    /// The toolkit that an instance stands for: that libcudart's version, or else the major's latest the driver runs.
    pub fn runtime_version(&self, cuda: Cuda) -> u32 {
        let (first, last) = match cuda {
            Cuda::V12 => (12000, 12090),
            Cuda::V13 => (13000, 13000),
        };
        self.runtime_versions.get(&cuda).copied().unwrap_or(self.driver_version.clamp(first, last))
    }
}
