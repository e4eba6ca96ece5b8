//! What judging needs from a GPU: one run of an instance.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::gate::SafeInstance;
use super::timed::{self, RunWatcher};
use crate::exec::{Device, LargePages, Perturbation, Perturbed, Until};
use crate::plan::{Point, Variant};

/// One run to make. It names its instance, so that the same one can be planned elsewhere.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub point: Point,
    pub variant: Variant,
    /// How many of the steps to run.
    pub steps: usize,
    pub timeout: Duration,
    pub perturbation: Option<Perturbation>,
    /// The run needs a device that has run nothing else.
    pub isolated: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialResult {
    /// `None` if the run passed.
    pub finding: Option<Finding>,
    /// Something that weakens the result without changing it.
    pub caveat: Option<String>,
    /// A perturbed control passed, and the device runs one stream's work at a time.
    pub is_serial: bool,
}

impl From<Finding> for TrialResult {
    fn from(finding: Finding) -> Self {
        Self {
            finding: Some(finding),
            ..Self::default()
        }
    }
}

/// This hardware cannot make the run: it needs other hardware, or the whole run is stopping.
#[derive(Clone, Copy, Debug)]
pub struct Declined;

pub trait Hardware {
    fn run(&mut self, instance: SafeInstance, trial: &Trial) -> Result<TrialResult, Declined>;
}

/// The second processes of a worker that is on a GPU.
pub trait OtherProcesses {
    /// A device that gives `own` the main process's steps, and sends the others theirs.
    fn around<'a>(&'a mut self, own: &'a mut dyn Device, trial: &Trial) -> Box<dyn Device + 'a>;

    /// The crash or hang of one of them, if the last run had one.
    fn take_loss(&mut self) -> Option<Finding>;
}

/// Gives `work` the device with the larger pages and the perturbation that a run asks for.
pub fn with_wrappers<T>(
    device: &mut dyn Device,
    native_page_size: Option<u64>,
    instance: SafeInstance,
    trial: &Trial,
    work: impl FnOnce(&mut dyn Device) -> T,
) -> T {
    if let Some(calls) = instance.calls() {
        device.offer(calls);
    }
    let mut large_pages;
    let mut device: &mut dyn Device = device;
    if native_page_size.is_some_and(|size| instance.page_size > size) {
        large_pages = LargePages::new(device);
        device = &mut large_pages;
    }
    match trial.perturbation {
        Some(perturbation) => work(&mut Perturbed::new(device, perturbation)),
        None => work(device),
    }
}

/// A device that is at hand. It makes every run that it is asked for, whatever ran before.
pub struct LocalDevice<'a> {
    pub device: &'a mut dyn Device,
    pub watcher: &'a dyn RunWatcher,
    /// Larger pages than this are emulated. A device that has every page size has no native one.
    pub native_page_size: Option<u64>,
    /// The second processes, or `None` for a device that takes the steps of every process.
    pub others: Option<&'a mut dyn OtherProcesses>,
    /// A run has left the device unusable.
    pub is_broken: bool,
}

impl LocalDevice<'_> {
    pub fn observe(&mut self, instance: SafeInstance, trial: &Trial) -> TrialResult {
        let run = |device: &mut dyn Device| {
            let (variant, timeout, until) = (trial.variant, trial.timeout, Until::FirstFailure);
            timed::run(device, &instance, variant, timeout, until, self.watcher)
        };
        let is_shared = instance.topology.processes().len() > 1;
        let others = self.others.as_mut().filter(|_| is_shared);
        let result = with_wrappers(self.device, self.native_page_size, instance, trial, |own| {
            let Some(others) = others else {
                return run(own);
            };
            let result = run(&mut *others.around(own, trial));
            others.take_loss().map_or(result, |loss| Err(loss.into()))
        });
        match result {
            Ok(outcome) => {
                self.is_broken |= outcome.teardown.sticky.is_some() || outcome.teardown.has_leaked;
                let finding = Finding::of(&instance, &outcome);
                let has_escaped = matches!(trial.variant, Variant::Control(_))
                    && trial.perturbation.is_some()
                    && finding.is_none()
                    && !self.is_broken;
                TrialResult {
                    finding,
                    caveat: outcome.teardown.caveat,
                    is_serial: has_escaped && self.device.is_serial(),
                }
            }
            Err(finding) => {
                self.is_broken |= finding.ends_the_worker();
                (*finding).into()
            }
        }
    }
}

impl Hardware for LocalDevice<'_> {
    fn run(&mut self, instance: SafeInstance, trial: &Trial) -> Result<TrialResult, Declined> {
        Ok(self.observe(instance, trial))
    }
}
