//! The libraries that were found, and the GPU that was chosen.

use std::path::PathBuf;
use std::sync::Arc;

use super::driver::{DriverLibrary, broken_driver, no_driver};
use super::facts::{device_name, facts, impossible};
use super::runtime::{RuntimeLibrary, Runtimes};
use super::search::Search;
use super::survey::Survey;
use crate::calls::values;
use crate::catalogue::names::*;
use crate::cuda::executor::{EntryPoints, Executor};
use crate::cuda::options::{Options, Unavailable};
use crate::exec::Refusal;
use crate::os::library::{WHY_RUNTIMES_IGNORE_IT, runtime_name};
use crate::plan::Facts;
use crate::spec::ErrorCode;
use crate::spec::units::format_version;
use crate::spec::words::{Api, Cuda, Keyword};

/// A started driver with no context yet, so that planning can go on while the context is made.
pub struct Installation {
    pub facts: Facts,
    pub device_name: String,
    pub driver_release: Option<String>,
    /// What each loaded library is, and its file.
    pub libraries: Vec<(String, PathBuf)>,
    /// Libraries that were passed over, and facts that cannot be true.
    pub warnings: Vec<String>,
    /// What the harness calls: CUDA 12's entry points, which every supported driver has.
    pub(in crate::cuda) driver: Arc<Executor>,
    /// The handle of each of the run's GPUs, by `GpuId`.
    pub(in crate::cuda) devices: Vec<u64>,
    pub(in crate::cuda) holds_given_up: u32,
    driver_library: Arc<DriverLibrary>,
    runtimes: Runtimes,
}

impl Installation {
    pub fn load(options: &Options) -> Result<Self, Unavailable> {
        let mut runtimes = RuntimeLibrary::load_named(&options.cudart)?;
        let driver_library = Arc::new(DriverLibrary::open(options.driver.as_deref())?);
        let driver = Arc::new(Executor::new(driver_library.clone(), Cuda::V12, false));
        let version = start(&driver, options)?;
        let passed_over = RuntimeLibrary::add_installed(&mut runtimes, &Search::of_this_process());
        let devices = choose_devices(&driver, options.device)?;
        let device = devices[0];
        let libraries = Facts {
            driver_version: version,
            runtime_versions: runtimes
                .iter()
                .map(|(&cuda, found)| (cuda, found.version))
                .collect(),
            ..Facts::nominal()
        };
        let facts = facts(&driver, &devices, libraries);
        let files = runtimes
            .iter()
            .map(|(cuda, found)| (format!("libcudart {cuda}"), found.file()));
        let files = driver_library.files().chain(files);
        Ok(Self {
            warnings: [passed_over, impossible(&facts)].concat(),
            facts,
            device_name: device_name(&driver, device),
            driver_release: driver_library.release(),
            libraries: files
                .filter_map(|(name, file)| Some((name, file?)))
                .collect(),
            driver,
            devices,
            holds_given_up: options.holds_given_up,
            driver_library,
            runtimes,
        })
    }

    /// The same libraries, with CUDA not started in them. Another process has found the facts.
    pub fn unstarted(options: &Options, facts: Facts) -> Result<Self, Unavailable> {
        let mut runtimes = RuntimeLibrary::load_named(&options.cudart)?;
        let driver_library = Arc::new(DriverLibrary::open(options.driver.as_deref())?);
        RuntimeLibrary::add_installed(&mut runtimes, &Search::of_this_process());
        Ok(Self {
            facts,
            device_name: String::new(),
            driver_release: None,
            libraries: vec![],
            warnings: vec![],
            driver: Arc::new(Executor::new(driver_library.clone(), Cuda::V12, false)),
            devices: vec![options.device.into()],
            holds_given_up: 0,
            driver_library,
            runtimes,
        })
    }

    /// What takes the survey, on any thread.
    pub fn surveyor(&self) -> impl FnOnce() -> Survey + Send + use<> {
        let (library, version) = (self.driver_library.clone(), self.facts.driver_version);
        move || Survey::of(&library, version)
    }

    pub(in crate::cuda) fn executor(
        &self,
        api: Api,
        cuda: Cuda,
        ptds: bool,
    ) -> Result<Executor, Refusal> {
        if cuda == Cuda::V13 && self.facts.driver_version < 13000 {
            let has = format_version(self.facts.driver_version);
            let reason = format!("CUDA {cuda} needs a newer driver than this one, for {has}");
            return Err(Refusal::Unsupported(reason));
        }
        let library: Arc<dyn EntryPoints> = match (api, self.runtimes.get(&cuda)) {
            (Api::Driver, _) => self.driver_library.clone(),
            (Api::Runtime, Some(runtime)) if self.driver_library.serves_runtimes() => {
                runtime.clone()
            }
            (Api::Runtime, Some(_)) => {
                return Err(Refusal::Unsupported(format!(
                    "libcudart would not use the `--driver` library, {WHY_RUNTIMES_IGNORE_IT}"
                )));
            }
            (Api::Runtime, None) => {
                let help = RuntimeLibrary::how_to_install(cuda);
                let name = runtime_name(cuda.word());
                return Err(Refusal::Missing(format!("{name} was not found: {help}")));
            }
        };
        Ok(Executor::new(library, cuda, ptds))
    }
}

/// Gives the driver's version.
fn start(driver: &Executor, options: &Options) -> Result<u32, Unavailable> {
    const IS_STUB: &str = "is only the toolkit's stub";
    // SAFETY: these take only a number and an out pointer.
    let started = unsafe {
        driver
            .call(cuInit, values![0])
            .and_then(|_| driver.call(cuDriverGetVersion, vec![Executor::OUT]))
    };
    let version = started.map_err(|failed| {
        let is_stub = failed.returned(ErrorCode(CUDA_ERROR_STUB_LIBRARY.value() as u32));
        match &options.driver {
            Some(file) if is_stub => {
                Unavailable::Broken(format!("--driver {} {IS_STUB}", file.display()))
            }
            None if is_stub => no_driver(IS_STUB),
            _ => {
                let problem = match failed.code() {
                    Some(code) => format!("returned `{code}` ({})", code.0),
                    None => failed.error.to_string(),
                };
                broken_driver(&format!(
                    "does not start: {} {problem}",
                    failed.culprit.function
                ))
            }
        }
    })? as u32;
    if version < 12000 {
        return Err(broken_driver(&format!(
            "is for CUDA {}, and 12.0 is the least",
            format_version(version)
        )));
    }
    Ok(version)
}

/// The handles of the chosen GPU and of those after it.
fn choose_devices(driver: &Executor, ordinal: u32) -> Result<Vec<u64>, Unavailable> {
    let broken = |failed| Unavailable::Broken(format!("the driver cannot list its GPUs: {failed}"));
    // SAFETY: it takes only an out pointer.
    let count =
        unsafe { driver.call(cuDeviceGetCount, vec![Executor::OUT]) }.map_err(broken)? as u32;
    match count.checked_sub(1) {
        None => Err(Unavailable::Broken("the NVIDIA driver sees no GPU".into())),
        Some(last) if ordinal > last => Err(Unavailable::Usage(format!(
            "--device {ordinal}: the last GPU is number {last}"
        ))),
        Some(_) => {
            // SAFETY: it takes only a number and an out pointer.
            let get = |number| unsafe { driver.call(cuDeviceGet, values![Executor::OUT, number]) };
            (ordinal..count)
                .map(get)
                .collect::<Result<_, _>>()
                .map_err(broken)
        }
    }
}
