//! The [`Device`] for a `bare` case. It makes the case's calls and none of its own, so it has no
//! harness and no teardown, and its process runs one instance.

use super::admission::check_functions;
use super::executor::{Executor, Slots};
use super::instance::{Calling, HostThread, Stop, run_rounds};
use super::kernels::{Compiler, Images};
use super::loading::Installation;
use crate::calls::{LoweredInstance, Slot};
use crate::exec::{Device, Refusal, Reply, Teardown};
use crate::plan::{GpuId, Instance, Step};

pub struct Bare {
    installation: Installation,
    running: Option<Running>,
    slots: Slots,
    /// The threads by `ThreadId`, less the main thread.
    threads: Vec<HostThread>,
}

struct Running {
    executor: Executor,
    lowered: LoweredInstance,
    images: Images,
}

impl Bare {
    /// CUDA must not have been started in the installation.
    pub fn new(installation: Installation) -> Self {
        Self {
            installation,
            running: None,
            slots: Slots::default(),
            threads: vec![],
        }
    }
}

impl Running {
    fn step(&self, instance: &Instance, step: &Step, slots: &mut Slots) -> Reply {
        let calling = Calling {
            instance,
            api: &self.executor,
            driver: &self.executor,
            is_harness: false,
        };
        let other =
            |_: &mut _, _: &_| unreachable!("a bare case has only calls and checks of values");
        match calling.perform(&self.lowered.actions(instance, step), slots, other) {
            Ok(answer) => Reply::Answer(answer),
            Err(Stop::Failed(failed)) => Reply::Failed(failed),
            Err(Stop::With(reply)) => reply,
        }
    }
}

impl Device for Bare {
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal> {
        if self.running.is_some() || !instance.is_bare {
            return Err(Refusal::Broken(
                "this process is for one `bare` instance".into(),
            ));
        }
        let (installation, slots) = (&self.installation, &mut self.slots);
        let lowered = LoweredInstance::new(instance);
        let executor = installation.executor(instance.api, instance.cuda, instance.ptds)?;
        check_functions(&executor, instance, &lowered)?;
        let mut compiler = Compiler::new(&installation.facts);
        let images = Images::new(&mut compiler, None, instance, &lowered, slots)?;
        slots.add_counters(instance);
        slots.set(Slot::Device(GpuId::FIRST), installation.devices[0]);
        let threads = (1..instance.names.threads.len()).map(|_| HostThread::spawn());
        self.threads = threads.collect::<Result<_, _>>()?;
        self.running = Some(Running {
            executor,
            lowered,
            images,
        });
        Ok(())
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply {
        let running = self.running.as_ref().expect("`begin` comes first");
        let mut work = || running.step(instance, step, &mut self.slots);
        match step.thread.0.checked_sub(1) {
            None => work(),
            // SAFETY: slots hold only plain data and CUDA's handles.
            Some(index) => unsafe { self.threads[index].run(work) },
        }
    }

    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        let running = self.running.as_ref().expect("`begin` comes first");
        let perform = |step: &Step, slots: &mut Slots| running.step(instance, step, slots);
        // SAFETY: a step only reads `running`.
        unsafe { run_rounds(&self.threads, &mut self.slots, rounds, perform) }
    }

    fn end(&mut self, _: &Instance) -> Teardown {
        self.running
            .iter_mut()
            .for_each(|it| it.images.remove_files());
        Teardown {
            has_leaked: true,
            ..Teardown::default()
        }
    }
}
