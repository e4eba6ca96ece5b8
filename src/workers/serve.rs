//! The start of a worker: its threads, its errand and its backend.
//!
//! The main thread drives the device. A second thread reads requests and may plan ahead of it. A
//! third sends what waits in the outbox, and frees the instances that have run.

use std::io::{self, BufReader};
use std::panic::resume_unwind;
use std::sync::mpsc::{channel, sync_channel};
use std::time::Duration;

use super::backend::{BackendChoice, StartError};
use super::children::Children;
use super::protocol::{Errand, Message, WorkerSetup, decode};
use super::server::Server;
use crate::cuda::{self, Bare, Installation};
use crate::exec::Device;
use crate::judge::hardware::LocalDevice;
use crate::model::Model;
use crate::os::process::{Parent, limit_address_space, sleep_unless_orphaned};
use crate::os::threads;
use crate::plan::Facts;

/// Planning a small instance takes about as long as running it, so the planner needs the lead that it
/// gains while the context is made.
const BATCHES_AHEAD: usize = 256;
const FLUSH_INTERVAL: Duration = Duration::from_millis(20);

/// Serves the parent until it closes the pipe. `arguments` are those after `WORKER_ARGUMENT`.
pub fn serve(arguments: impl Iterator<Item = String>) -> io::Result<()> {
    serve_with(arguments, Model::new)
}

/// `without_gpu` makes the device of a worker that has no GPU.
pub(super) fn serve_with<D: Device + 'static>(
    arguments: impl Iterator<Item = String>,
    without_gpu: fn(&Facts) -> D,
) -> io::Result<()> {
    let parent = Parent::adopt(arguments)?;
    let mut requests = BufReader::with_capacity(1 << 16, parent.requests);
    let Some(setup) = decode::<WorkerSetup>(&mut requests)? else {
        return Ok(());
    };
    let messages = parent.messages.try_clone()?;
    // The server and the device last until the process ends, which releases them fastest.
    let server = Server::new(
        parent.messages,
        parent.shared,
        parent.output,
        parent.descriptors,
        &setup.backend,
    );
    let server: &Server = Box::leak(Box::new(server));
    cuda::observe(server);
    let (queue, tasks) = sync_channel(BATCHES_AHEAD);
    let reader = threads::deep_stack("planner").spawn(move || server.read(requests, &queue))?;
    let (finished, to_free) = channel();
    // Passes wait in the outbox, and must not stay there while a slow instance runs.
    let flush_often = move || {
        loop {
            _ = server.flush();
            to_free.try_iter().for_each(drop);
            sleep_unless_orphaned(&messages, FLUSH_INTERVAL);
        }
    };
    std::thread::Builder::new()
        .name("flusher".into())
        .spawn(flush_often)?;
    setup.address_space.map(limit_address_space).transpose()?;
    match &setup.errand {
        Errand::Serve | Errand::SurveyAndServe => {}
        &Errand::FindStubs(from) => {
            let tell = |stub| _ = server.send_now(Message::Stub(Some(stub)));
            cuda::find_stubs(&setup.backend.cuda, from, tell);
            return server.send_now(Message::Stub(None));
        }
        Errand::Diagnose(stubs) => {
            let (text, is_usable) = cuda::diagnose(&setup.backend.cuda, stubs);
            return server.send_now(Message::Diagnosis(text, is_usable));
        }
    }

    let (device, native_page_size) = match server.start(&setup, without_gpu)? {
        Ok(started) => started,
        Err(error) => return server.send_now(Message::NotStarted(error)),
    };
    // What was printed while starting belongs to no instance.
    server.take_output();
    server.send_now(Message::Ready)?;
    let mut children = native_page_size.map(|_| Children::new(server, &setup.backend));
    let mut local = LocalDevice {
        device,
        watcher: server,
        native_page_size,
        others: children.as_mut().map(|children| children as _),
        is_broken: false,
    };
    if server.work(&mut local, tasks, &finished)? {
        let panicked = |_| io::Error::other("planning panicked");
        reader.join().map_err(panicked)??;
    }
    Ok(())
}

/// A device, and the host's page size if the device is a GPU.
type Started = Result<(&'static mut dyn Device, Option<u64>), StartError>;

impl Server {
    fn start<D: Device + 'static>(
        &'static self,
        setup: &WorkerSetup,
        without_gpu: fn(&Facts) -> D,
    ) -> io::Result<Started> {
        fn kept(device: impl Device + 'static) -> &'static mut dyn Device {
            Box::leak(Box::new(device))
        }
        if setup.is_bare && setup.backend.choice != BackendChoice::Model {
            let facts = &self.judge().options.facts;
            let found = Installation::unstarted(&setup.backend.cuda, facts.clone());
            let device = found.map(|it| (kept(Bare::new(it)), Some(facts.page_size)));
            return Ok(device.map_err(StartError::from));
        }
        let (mut found, installation) = match setup.backend.find() {
            Ok(found) => found,
            Err(error) => return Ok(Err(error)),
        };
        let facts = found.facts.clone();
        let is_first = matches!(setup.errand, Errand::SurveyAndServe);
        let surveyor = installation
            .as_ref()
            .filter(|_| is_first)
            .map(Installation::surveyor);
        // The survey's thousands of lookups need no context, so they go on while that is made.
        let announcer = std::thread::Builder::new().spawn(move || {
            found.platform.survey = surveyor.map(|survey| survey()).unwrap_or_default();
            self.send_now(Message::Found(Box::new(found)))
        })?;
        let opened = installation.map(Installation::open);
        announcer
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(match opened {
            None => Ok((self.traced(kept(without_gpu(&facts))), None)),
            Some(Ok(gpu)) => Ok((kept(gpu), Some(facts.page_size))),
            Some(Err(error)) => Err(error.into()),
        })
    }
}
