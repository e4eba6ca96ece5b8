//! `cuspec watch`. Every platform knows its options.

#[cfg(has_watch)]
mod linux;

use std::ffi::OsString;
use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::reports::DEFAULT_OUT;

#[derive(clap::Args)]
pub struct WatchCommand {
    /// Where to write the reports, and each race as a spec
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// The driver library to use in place of libcuda.so.1
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,
    /// A YAML list of races to count as xfail
    #[arg(long, value_name = "FILE")]
    known: Option<String>,
    /// An earlier results.json, whose races are reported but do not fail this run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Run the program again for each race, with the earlier access delayed, to see whether it fails
    #[arg(long)]
    show: bool,
    /// Only provoke one race: run the program once, with the GPU work of this line delayed
    #[arg(long, value_name = "FILE:LINE", conflicts_with_all = ["show", "out", "known", "baseline"], value_parser = clap::builder::NonEmptyStringValueParser::new())]
    delay: Option<String>,
    /// The line of the race's later access, whose stream is not delayed
    #[arg(long, value_name = "FILE:LINE", requires = "delay")]
    behind: Option<String>,
    /// How far behind the host the delayed work runs [default: 50]
    #[arg(long, value_name = "N", requires = "delay", value_parser = clap::value_parser!(u64).range(1..=1000))]
    delay_ms: Option<u64>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[cfg(not(has_watch))]
impl WatchCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let why = "`cuspec watch` runs only on Linux, with glibc";
        Err(Error::Unavailable(why.into()))
    }
}
