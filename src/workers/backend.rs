//! Which backend a run asks for, which one a worker finds, and why it may find none.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cuda::{self, Installation};
use crate::plan::Facts;
use crate::results::secrets::shown_value;
use crate::results::{Backend, Platform};
use crate::spec::words::keywords;

keywords! {
    /// The value of `--backend`.
    BackendChoice { Auto = "auto", Gpu = "gpu", Model = "model" }
}

/// All that the command line says about the backend.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackendRequest {
    pub choice: BackendChoice,
    pub cuda: cuda::Options,
    /// The machine that the model poses as, if the model is taken.
    pub model_facts: Facts,
    /// The words of the command that each worker is started under. There may be none.
    pub wrapper: Vec<String>,
    /// How many workers to run side by side, if the user has chosen.
    pub jobs: Option<NonZeroUsize>,
    /// Print each CUDA call.
    pub trace: bool,
}

/// The backend that a worker has found. `cuspec doctor --json` prints this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackendInfo {
    pub platform: Platform,
    pub facts: Facts,
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// Why the backend did not start.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{reason}")]
pub struct StartError {
    pub reason: String,
    pub kind: StartErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StartErrorKind {
    /// The machine or its libraries are to blame.
    Machine,
    /// An option is to blame.
    Usage,
    /// Starting the backend kills or hangs the process that tries.
    LostWorker,
}

impl BackendRequest {
    /// How many workers in a row may be lost before they are ready. A wrapper's failure is a result,
    /// which another try would hide.
    pub(super) fn start_attempts(&self) -> u32 {
        if self.wrapper.is_empty() { 3 } else { 1 }
    }

    /// Loads CUDA if it is wanted and there. Only a worker calls this.
    pub(super) fn find(&self) -> Result<(BackendInfo, Option<Installation>), StartError> {
        if self.choice == BackendChoice::Model {
            return Ok((self.model(), None));
        }
        match Installation::load(&self.cuda) {
            Ok(found) => Ok((BackendInfo::gpu(&found), Some(found))),
            Err(cuda::Unavailable::NoGpu) if self.choice == BackendChoice::Auto => {
                Ok((self.model(), None))
            }
            Err(cuda::Unavailable::Usage(reason)) => Err(self.bad_option(reason)),
            Err(error) => Err(error.into()),
        }
    }

    /// What the reports say of a run that was interrupted while the backend started.
    pub(super) fn unknown(&self) -> BackendInfo {
        if self.choice == BackendChoice::Model {
            return self.model();
        }
        let mut facts = self.model_facts.clone();
        facts.driver_version = 0;
        facts.runtime_versions.clear();
        BackendInfo::new(Backend::Gpu, "unknown GPU", facts)
    }

    fn model(&self) -> BackendInfo {
        BackendInfo::new(Backend::Model, "reference model", self.model_facts.clone())
    }

    /// A bad option is bad usage only if the backend could start without it. A driver that does not
    /// load is never bad usage.
    fn bad_option(&self, reason: String) -> StartError {
        let driver_alone = cuda::Options {
            driver: self.cuda.driver.clone(),
            ..Default::default()
        };
        match Installation::load(&driver_alone) {
            Ok(_) => StartError::usage(reason),
            Err(error) => error.into(),
        }
    }
}

impl BackendInfo {
    fn new(backend: Backend, device: &str, facts: Facts) -> Self {
        let platform = Platform {
            backend,
            device: device.into(),
            driver_version: facts.driver_version,
            driver_release: None,
            runtimes: facts.runtime_versions.clone(),
            page_size: facts.page_size,
            os: facts.os.to_string(),
            arch: facts.arch.to_string(),
            libraries: BTreeMap::new(),
            environment: BTreeMap::new(),
            survey: Default::default(),
        };
        Self {
            platform,
            facts,
            warnings: vec![],
        }
    }

    fn gpu(found: &Installation) -> Self {
        let mut info = Self::new(Backend::Gpu, &found.device_name, found.facts.clone());
        info.platform.driver_release = found.driver_release.clone();
        info.platform.environment = variables_that_affect_cuda();
        let file = |(name, file): &(String, PathBuf)| (name.clone(), file.display().to_string());
        info.platform.libraries = found.libraries.iter().map(file).collect();
        info.warnings.clone_from(&found.warnings);
        info
    }
}

fn variables_that_affect_cuda() -> BTreeMap<String, String> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os()
        .map(|(name, value)| (text(name), text(value)))
        .filter(|(name, _)| name == "LD_PRELOAD" || name.starts_with("CUDA_"))
        .map(|(name, value)| {
            let shown = shown_value(&name, &value);
            (name, shown)
        })
        .collect()
}

impl StartError {
    pub(super) fn machine(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            kind: StartErrorKind::Machine,
        }
    }

    pub(super) fn usage(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            kind: StartErrorKind::Usage,
        }
    }
}

impl From<cuda::Unavailable> for StartError {
    fn from(error: cuda::Unavailable) -> Self {
        Self::machine(error.to_string())
    }
}
