//! `cuspec doctor`.

use super::exit::{Error, Exit};
use super::options::Hardware;
use super::output;
use crate::cuda;
use crate::plan::Suite;
use crate::run::{Backend, Cause, Runner, Unavailable};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    hardware: Hardware,
}

impl Arguments {
    /// Exits as a run on the same backend would if it could not start.
    pub fn execute(self) -> Result<Exit, Error> {
        let (choice, libraries) = (self.hardware.choice(), self.hardware.libraries());
        // A worker goes first, so that a library which crashes is a finding.
        let started = Runner::start(choice, libraries.clone())?.connect(&Suite::from_sources([]));
        if let Err(error @ Unavailable { cause: Cause::LostWorker, .. }) = started {
            return Err(error.into());
        }
        let (text, has_gpu) = cuda::diagnose(&libraries);
        output::lines([text.trim_end()])?;
        Ok(if started?.platform.backend == Backend::Gpu && !has_gpu { Exit::Unavailable } else { Exit::Success })
    }
}
