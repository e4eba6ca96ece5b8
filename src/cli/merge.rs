//! `cuspec merge`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::session::publish;
use crate::report::{self, Terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the joint reports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// An earlier results.json, in place of any that the shards were given
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Each shard's folder of reports, or its results.json
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Error> {
        let shards = self.shards.iter().map(|shard| report::read(shard)).collect::<Result<_, _>>();
        let mut results = shards.and_then(report::merge).inspect_err(|_| self.remove_old_reports())?;
        let fixed = match &self.baseline {
            Some(baseline) => report::apply_baseline(&mut results, &report::read(baseline)?)?,
            None => vec![],
        };
        let mut terminal = Terminal::start(&results.platform, &results.settings, false, results.records.len());
        results.records.iter().for_each(|record| terminal.record(record));
        publish(terminal, &results, &fixed, Some(&self.out))
    }

    /// After a refusal they would be taken for this run's. They stay if they are among its inputs.
    fn remove_old_reports(&self) {
        let Ok(out) = self.out.canonicalize() else { return };
        let mut inputs = self.shards.iter().chain(&self.baseline).filter_map(|input| input.canonicalize().ok());
        if !inputs.any(|input| input == out || (input.is_file() && input.parent() == Some(&out))) {
            _ = report::clear(&out);
        }
    }
}
