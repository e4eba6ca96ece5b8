//! What a device and its host are like, as far as planning needs to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalogue::Function;
use crate::spec::words::{Arch, Backend, Cuda, Keyword, Os};
use crate::spec::{Attribute, ErrorCode};

/// What planning knows of a device and its host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// Whether these describe a GPU, or what the model poses as.
    pub backend: Backend,
    /// The host's page size, used where a spec has no `page_size` axis.
    pub page_size: u64,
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
    /// How many GPUs the run can use.
    pub gpu_count: u32,
    /// Whether each of the first two GPUs can reach the other's memory.
    #[serde(default)]
    pub has_peers: bool,
    pub os: Os,
    pub arch: Arch,
    /// Whether the host is Linux under the Windows Subsystem for Linux.
    pub wsl: bool,
    /// The attributes that the driver knows. Read them with [`Self::get`].
    pub attributes: BTreeMap<Attribute, i64>,
    /// The queries that the driver failed. Their facts read as 0.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub failed_queries: Vec<FailedQuery>,
}

/// A query for a fact that the driver failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedQuery {
    pub function: Function,
    /// Absent if the function succeeded and wrote nothing.
    pub error: Option<ErrorCode>,
    pub message: String,
    /// The facts as they would be if the query had given another answer.
    pub otherwise: Facts,
}

impl Facts {
    /// The device that the model poses as, less its attributes: enough to evaluate expressions.
    pub fn nominal() -> Self {
        Self {
            page_size: 4 << 10,
            backend: Backend::Model,
            driver_version: 13000,
            runtime_versions: BTreeMap::from([(Cuda::V12, 12090), (Cuda::V13, 13000)]),
            compute_capability: 90,
            device_memory: 80 << 30,
            address_space: 1 << 47,
            granularity: 2 << 20,
            gpu_count: 2,
            has_peers: true,
            os: Os::from_word(std::env::consts::OS).unwrap_or(Os::Other),
            arch: Arch::from_word(std::env::consts::ARCH).unwrap_or(Arch::Other),
            wsl: false,
            attributes: BTreeMap::new(),
            failed_queries: vec![],
        }
    }

    /// An attribute's value. One that the driver does not know reads as 0.
    pub fn get(&self, attribute: Attribute) -> i64 {
        self.attributes.get(&attribute).copied().unwrap_or(0)
    }

    /// Whether an attribute is not 0.
    pub fn has(&self, attribute: Attribute) -> bool {
        self.get(attribute) != 0
    }

    /// The same facts, with these values for these attributes.
    pub fn with_attributes(mut self, values: impl IntoIterator<Item = (Attribute, i64)>) -> Self {
        self.attributes.extend(values);
        self
    }

    /// The version of the libcudart that was found, or else the latest that it could be.
    pub fn runtime_version(&self, cuda: Cuda) -> u32 {
        let found = self.runtime_versions.get(&cuda).copied();
        found.unwrap_or_else(|| self.latest_toolkit(cuda))
    }

    /// The latest release of a major version that the driver knows, and that any typed step needs.
    pub fn latest_toolkit(&self, cuda: Cuda) -> u32 {
        match cuda {
            Cuda::V12 => self.driver_version.clamp(12000, 12090),
            Cuda::V13 => 13000,
        }
    }
}
