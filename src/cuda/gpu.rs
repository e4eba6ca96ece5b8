//! The [`Device`]: what lasts from one instance to the next, and how an instance begins and ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::admission::{check_delays, check_functions, check_holds, check_managed_memory};
use super::api::StartedApi;
use super::executor::{Executor, Status, if_supported};
use super::harness::{Anchors, HOLD_GAVE_UP, Harness, HoldTest, Holds, Load};
use super::instance::{Calling, HostThread, Run, RunState};
use super::kernels::{Images, Kernels, has_too_many_symbols};
use super::loading::Installation;
use super::options::Unavailable;
use crate::calls::{BuiltIn, KernelRef, LoweredInstance, Slot};
use crate::catalogue::names::*;
use crate::exec::{Device, Refusal, Reply, Sharing, Teardown};
use crate::os::host;
use crate::plan::{
    ContextId, Disturbance, Export, HoldId, Instance, Op, ProcessId, Step, ThreadId,
};
use crate::spec::units::format_time;
use crate::spec::words::{Api, Cuda};
use crate::spec::{Attribute, ErrorCode};

const DELAY: KernelRef = KernelRef::BuiltIn(BuiltIn::Delay);

pub struct Gpu {
    pub(super) harness: Harness,
    /// The harness's functions, which steps use while they hold the harness itself.
    driver: Arc<Executor>,
    apis: BTreeMap<(Api, Cuda, bool), Result<Arc<StartedApi>, Refusal>>,
    kernels: Kernels,
    anchors: Anchors,
    holds: Holds,
    launches_block: bool,
    /// The test and the load are made when first needed, if the driver supports them.
    hold_test: Option<Option<HoldTest>>,
    load: Option<Option<Load>>,
    offered: Option<Arc<LoweredInstance>>,
    /// The process whose steps this device takes.
    process: ProcessId,
    running: Option<Running>,
}

/// What lasts from `begin` to `end`.
struct Running {
    api: Arc<StartedApi>,
    lowered: Arc<LoweredInstance>,
    state: RunState,
    threads: Vec<HostThread>,
    /// The result of waiting for all work, once that is done.
    wound_down: Option<Status>,
}

impl Installation {
    /// Makes the context. The calling thread becomes the instances' main thread.
    pub fn open(self) -> Result<Gpu, Unavailable> {
        let name = self.device_name.clone();
        let harness = Harness::new(self).map_err(|failed| {
            Unavailable::Broken(format!("cannot start on the {name}: {failed}"))
        })?;
        let blocking = std::env::var("CUDA_LAUNCH_BLOCKING").unwrap_or_default();
        Ok(Gpu {
            holds: Holds::new(&harness),
            kernels: Kernels::new(&harness.installation.facts),
            driver: harness.driver.clone(),
            harness,
            apis: BTreeMap::new(),
            anchors: Anchors::default(),
            launches_block: blocking.trim().parse::<i64>().is_ok_and(|value| value != 0),
            hold_test: None,
            load: None,
            offered: None,
            process: ProcessId::MAIN,
            running: None,
        })
    }
}

impl Gpu {
    pub(super) fn api(
        &mut self,
        api: Api,
        cuda: Cuda,
        ptds: bool,
    ) -> Result<Arc<StartedApi>, Refusal> {
        let start = || StartedApi::new(&self.harness.installation, api, cuda, ptds).map(Arc::new);
        self.apis
            .entry((api, cuda, ptds))
            .or_insert_with(start)
            .clone()
    }

    /// Tries a hold, once. Gives `None` if the driver does not support what the test needs.
    fn hold_test(&mut self) -> Status<Option<HoldTest>> {
        if self.hold_test.is_none() {
            let mut test = || {
                let hold = self.kernels.built_in(&self.harness, BuiltIn::Hold)?;
                let delay = self.kernels.built_in(&self.harness, BuiltIn::Delay)?;
                self.holds.test(&self.harness, hold.driver, delay.driver)
            };
            self.hold_test = Some(if_supported(test())?);
        }
        Ok(self.hold_test.flatten())
    }

    /// Fills the slots that are the harness's to fill.
    fn initial_state(
        &mut self,
        api: &StartedApi,
        instance: &Instance,
        lowered: &LoweredInstance,
    ) -> Result<RunState, Refusal> {
        let mut kernels = vec![];
        for &kernel in &lowered.kernels {
            kernels.push((
                kernel,
                self.kernels
                    .handles(&self.harness, &api.executor, instance, kernel)?,
            ));
        }
        let delay = self.kernels.loaded(BuiltIn::Delay);
        let delay_switch = match delay.filter(|_| lowered.kernels.contains(&DELAY)) {
            Some(delay) => self.kernels.delay_switch(&self.harness, delay)?,
            None => None,
        };
        kernels.extend(
            delay
                .filter(|_| self.load.is_some())
                .map(|delay| (DELAY, delay)),
        );
        let has_no_library = kernels.iter().any(|(_, handles)| handles.runtime == 0);
        if has_no_library && (lowered.needs_libraries || !instance.topology.is_single()) {
            let reason =
                "a `CUkernel`, or a kernel in a second context, needs `cuLibraryLoadData`".into();
            return Err(Refusal::Absent {
                function: cuLibraryLoadData,
                reason,
            });
        }
        let mut state = RunState::new(kernels.clone());
        state.delay_switch = delay_switch;
        let slots = &mut state.slots;
        slots.reserve(instance.steps.len());
        for (kernel, handles) in kernels {
            handles.fill(kernel, instance.api, slots);
        }
        slots.add_counters(instance);
        let (compiler, harness) = (&mut self.kernels.compiler, Some(&self.harness));
        state.images = Images::new(compiler, harness, instance, lowered, slots)?;
        for hold in (0..lowered.holds).map(HoldId) {
            slots.set(Slot::HoldFlag(hold), self.holds.flag_address(hold));
            slots.set(Slot::GaveUpFlag, self.holds.gave_up_address());
            slots.set(Slot::HoldLimit, self.holds.limit.as_nanos() as u64);
        }
        let installation = &self.harness.installation;
        for gpu in instance.topology.gpus() {
            slots.set(Slot::Device(gpu), installation.devices[gpu.0]);
        }
        slots.set(
            Slot::Context(ContextId::MAIN),
            self.harness.current_handle(),
        );
        slots.set(
            Slot::NumaNode,
            installation.facts.get(Attribute::HostNumaId).max(0) as u64,
        );
        Ok(state)
    }

    fn running(&mut self) -> &mut Running {
        self.running.as_mut().expect("`begin` comes first")
    }

    fn spawn_thread(&self) -> Result<HostThread, Refusal> {
        let thread = HostThread::spawn()?;
        // SAFETY: a context may be current on any number of threads.
        unsafe { thread.run(|| self.harness.make_current()) }?;
        Ok(thread)
    }

    /// Does `work` on one of the running instance's threads.
    fn on_thread<T>(
        &mut self,
        instance: &Instance,
        thread: ThreadId,
        work: impl FnOnce(&mut Run) -> T,
    ) -> T {
        let Running {
            api,
            lowered,
            state,
            threads,
            ..
        } = self.running.as_mut().expect("`begin` comes first");
        let mut run = Run {
            instance,
            thread,
            calling: Calling {
                instance,
                api: &api.executor,
                driver: &self.driver,
                is_harness: false,
            },
            harness: &mut self.harness,
            holds: &self.holds,
            load: self.load.as_ref().and_then(Option::as_ref),
            lowered,
            threads,
            state,
        };
        match thread.0.checked_sub(1) {
            None => work(&mut run),
            // SAFETY: a `Run` holds only plain data and CUDA's handles.
            Some(index) => unsafe { threads[index].run(|| work(&mut run)) },
        }
    }

    fn why_inconclusive(&self) -> Option<String> {
        let what = match (self.holds.gave_up(), self.harness.got_stuck()) {
            (true, _) => format!("{HOLD_GAVE_UP} {}", self.holds.waited()),
            (_, true) => format!(
                "a fill or a read was still stuck behind a `wait_value` after {}",
                format_time(BuiltIn::HOLD_LIMIT.as_nanos() as i128)
            ),
            _ => return None,
        };
        Some(format!(
            "{what}; either the driver orders streams that CUDA does not, \
             or so many wait at once that CUDA_DEVICE_MAX_CONNECTIONS must be raised"
        ))
    }
}

impl Device for Gpu {
    fn offer(&mut self, lowered: Arc<LoweredInstance>) {
        self.offered = Some(lowered);
    }

    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal> {
        if instance.is_bare {
            return Err(Refusal::Broken(
                "a `bare` case cannot run where CUDA has started".into(),
            ));
        }
        let lowered = self
            .offered
            .take()
            .unwrap_or_else(|| Arc::new(LoweredInstance::new(instance)));
        let api = self.api(instance.api, instance.cuda, instance.ptds)?;

        let has_value_waits = lowered.calls_any(&[cuStreamWaitValue32, cuStreamWaitValue64]);
        self.harness.begin_instance(has_value_waits);
        check_functions(&api.executor, instance, &lowered)?;
        if lowered.holds > 0 || has_value_waits {
            if self.launches_block {
                let reason = "under CUDA_LAUNCH_BLOCKING=1 the host cannot get past a `hold` or a `wait_value`";
                return Err(Refusal::Inconclusive(reason.into()));
            }
            self.hold_test()?
                .map_or(Ok(()), |test| check_holds(test, lowered.holds > 0))?;
        }
        check_delays(&self.harness, &lowered)?;
        check_managed_memory(&self.harness, lowered.managed_peak)?;
        self.holds.choose_limit(lowered.longest_delay);
        let mut state = self.initial_state(&api, instance, &lowered)?;
        self.holds.reset(lowered.holds);
        let reads_host_flags = lowered.calls_any(&[cudaHostGetFlags, cuMemHostGetFlags]);
        self.anchors
            .prepare(&mut self.harness, instance, reads_host_flags);
        let threads = (1..instance.names.threads.len()).map(|_| self.spawn_thread());
        let threads = threads.collect::<Result<_, _>>()?;
        if lowered.calls_any(&[cudaGetLastError, cudaPeekAtLastError]) {
            api.clear_last_error();
        }
        if lowered.measures_address_space {
            let unreadable =
                || Refusal::Unsupported("the size of the address space cannot be read".into());
            state.address_space_at_start = host::address_space_used().ok_or_else(unreadable)?;
        }
        self.running = Some(Running {
            api,
            lowered,
            state,
            threads,
            wound_down: None,
        });
        if !instance.topology.is_single() {
            let process = self.process;
            let opened =
                self.on_thread(instance, ThreadId::MAIN, |run| run.open_primaries(process));
            if let Err(failed) = opened {
                self.end(instance);
                return Err(failed.into());
            }
        }
        Ok(())
    }

    /// A driver that lacks what a disturbance needs runs the instance undisturbed.
    fn prepare_to_disturb(&mut self) -> Result<(), Refusal> {
        if self.load.is_none() {
            if_supported(self.kernels.built_in(&self.harness, BuiltIn::Delay))?;
            let driver = &self.harness.driver;
            let tried =
                Load::new(driver).and_then(|load| load.start(driver, true, 1).map(|()| load));
            self.load = Some(if_supported(tried)?);
        }
        Ok(())
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply {
        let is_a_load = matches!(step.op, Op::Disturb(Disturbance::CopyLoad { .. }));
        let thread = if is_a_load {
            ThreadId::MAIN
        } else {
            step.thread
        };
        let reply = self.on_thread(instance, thread, |run| run.step(step));
        self.why_inconclusive().map_or(reply, Reply::Inconclusive)
    }

    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        let mut replies = self.on_thread(instance, ThreadId::MAIN, |run| run.together(rounds));
        if let Some(reason) = self.why_inconclusive() {
            replies
                .iter_mut()
                .for_each(|it| it.fill(Reply::Inconclusive(reason.clone())));
        }
        replies
    }

    fn end(&mut self, instance: &Instance) -> Teardown {
        self.wind_down(instance);
        let wound_down = self.running().wound_down.take().unwrap_or(Ok(()));
        let tear_down = |()| self.on_thread(instance, ThreadId::MAIN, |run| run.tear_down());
        let stopped = wound_down.and_then(tear_down).err();
        let mut running = self.running.take().expect("`begin` comes first");
        let sticky = stopped
            .as_ref()
            .map(|failed| failed.code().unwrap_or(ErrorCode::ILLEGAL_STATE));
        // An error that ends the context comes from the case's own work, whichever call meets it.
        let is_fault = sticky.is_some_and(ErrorCode::ends_the_context);
        let teardown = Teardown {
            hazards: vec![],
            inconclusive: self.why_inconclusive(),
            sticky,
            failed: stopped
                .filter(|_| !is_fault)
                .or(running.state.failed_release.take()),
            has_leaked: running.state.raw_calls.have_leaked(instance, self.process)
                || has_too_many_symbols(),
            caveat: running.api.caveat.clone().or(self.harness.caveat()),
            bytes_came_late: running.state.bytes_came_late,
        };
        if sticky.is_some() || teardown.has_leaked {
            // CUDA may still use host memory and callbacks' data, so those must stay.
            running.state.images.remove_files();
            std::mem::forget(running);
        }
        teardown
    }

    fn is_serial(&mut self) -> bool {
        self.launches_block
            || matches!(self.hold_test(), Ok(Some(test)) if test.stops_other_streams)
    }

    fn sharing(&mut self) -> Option<&mut dyn Sharing> {
        Some(self)
    }
}

impl Sharing for Gpu {
    fn play(&mut self, process: ProcessId) {
        self.process = process;
    }

    fn ticket(&mut self, export: Export) -> Vec<u64> {
        self.running().state.slots.saved_words(export.ticket)
    }

    fn keep_ticket(&mut self, export: Export, words: &[u64]) {
        self.running().state.keep_ticket(export, words);
    }

    fn wind_down(&mut self, instance: &Instance) {
        if self.running().wound_down.is_some() {
            return;
        }
        self.holds.release_all();
        for thread in 0..instance.names.threads.len().max(1) {
            self.on_thread(instance, ThreadId(thread), |run| run.abandon_captures());
        }
        let result = self.on_thread(instance, ThreadId::MAIN, |run| run.wind_down());
        self.running().wound_down = Some(result);
    }
}
