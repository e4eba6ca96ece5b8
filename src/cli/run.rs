//! `cuspec run`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::options::{Hardware, Hunting, Rerun, Sharding, Strictness, settings};
use super::selection::Selection;
use super::session::{Ending, Session};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Where to write junit.xml, results.json, report.html and summary.md
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    hunting: Hunting,
    #[command(flatten)]
    strictness: Strictness,
    #[command(flatten)]
    ending: Ending,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Error> {
        let settings = settings(&self.hunting, &self.strictness, &self.sharding);
        let session = Session {
            selection: self.selection,
            choice: self.hardware.choice(),
            libraries: self.hardware.libraries(),
            rerun: Rerun::new(&["cuspec"], &self.hardware, &settings),
            settings,
            ending: self.ending,
            every_page_size: false,
            out: Some(self.out),
        };
        session.execute()
    }
}
