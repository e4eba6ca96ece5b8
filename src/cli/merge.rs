//! `cuspec merge`.

use std::path::PathBuf;

use super::exit::{Error, Exit, is_in_ci};
use super::reports::{Out, compare, publish};
use crate::report::{Terminal, current_results};
use crate::results::{json, merge};

#[derive(clap::Args)]
pub struct MergeCommand {
    /// Where to write the joint reports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// An earlier results.json, in place of any that the shards were given
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Each shard's folder of reports, or its results.json
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// Print every failure, and not only a few examples and the summary
    #[arg(short, long)]
    verbose: bool,
}

impl MergeCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let shards = Vec::from_iter(self.shards.iter().map(|shard| current_results(shard)));
        let out = Out::open(&self.out, self.baseline.as_deref(), &shards)?;
        let shards = shards.iter().map(|shard| json::read(shard));
        let mut results = merge(shards.collect::<Result<_, _>>()?)?;
        results.settings.ci |= is_in_ci();
        let mut covers_baseline = true;
        if let Some(path) = &self.baseline {
            let earlier = json::read(path)?;
            covers_baseline = results.has_target_of(&earlier);
            // Without the specs, an instance that is gone looks like one that was not selected.
            compare(&earlier, &results)?.apply(&mut results, |_| {
                covers_baseline = false;
                true
            });
        }
        let mut terminal = Terminal::new(&results, results.records.len(), self.verbose);
        for record in &results.records {
            terminal.record(record);
        }
        publish(terminal, &results, Some(out), covers_baseline)
    }
}
