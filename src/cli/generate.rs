//! `cuspec generate`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::output::{self, Saved, save_new};
use crate::generate::{Neighbour, generate};

/// Specs are made and written this many at a time, so that memory stays bounded.
const BATCH: u32 = 1000;

#[derive(clap::Args)]
pub struct GenerateCommand {
    /// The same seed gives the same specs, with one version of cuspec
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many specs to write, each a file of one instance
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// Make each spec use one or two of these too (comma-separated)
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    with: Vec<Neighbour>,
    /// The folder to write them in
    dir: PathBuf,
}

impl GenerateCommand {
    pub fn execute(mut self) -> Result<Exit, Error> {
        self.with.sort_unstable();
        self.with.dedup();
        let Self {
            seed,
            count,
            with,
            dir,
        } = self;
        for first in (0..count).step_by(BATCH as usize) {
            for (name, text) in generate(seed, first..count.min(first + BATCH), &with) {
                let path = dir.join(name).with_extension("yaml");
                if save_new(&path, text.as_bytes())? == Saved::OtherKept {
                    let why = format!(
                        "`{}` exists and differs; it is left as it is",
                        path.display()
                    );
                    return Err(Error::usage(why));
                }
            }
        }
        let dir = dir.display();
        output::lines([format!("{count} specs of seed {seed} are in {dir}")])?;
        Ok(Exit::Success)
    }
}
