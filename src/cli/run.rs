//! `cuspec run`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::options::{Rerun, RunOptions};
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
    options: RunOptions,
    #[command(flatten)]
    ending: Ending,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Error> {
        let settings = self.options.settings();
        let session = Session {
            selection: self.selection,
            choice: self.options.hardware.choice(),
            libraries: self.options.hardware.libraries(),
            rerun: Rerun::new(&["cuspec"], &self.options.hardware, &settings),
            settings,
            ending: self.ending,
            every_page_size: false,
            out: Some(self.out),
        };
        session.execute()
    }
}
