//! `cuspec doctor`.

use super::exit::{Error, Exit};
use super::options::Hardware;
use super::output;
use crate::cuda::{self, Installation, Unavailable};
use crate::run::Choice;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    hardware: Hardware,
}

impl Arguments {
    /// Exits as a run on the same backend would if it could not start.
    pub fn execute(self) -> Result<Exit, Error> {
        let (choice, libraries) = (self.hardware.choice(), self.hardware.libraries());
        let (text, has_gpu) = cuda::diagnose(&libraries);
        output::lines([text.trim_end()])?;
        if has_gpu || choice == Choice::Model {
            return Ok(Exit::Success);
        }
        Ok(match Installation::load(&libraries) {
            Err(Unavailable::NoGpu) if choice == Choice::Auto => Exit::Success,
            Err(Unavailable::Usage(_)) => Exit::BadInput,
            _ => Exit::Unavailable,
        })
    }
}
