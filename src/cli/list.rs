//! `cuspec list`.

use super::exit::{Error, Exit};
use super::options::Sharding;
use super::output;
use super::selection::{Selection, nothing_selected, report_broken};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    sharding: Sharding,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Error> {
        let (suite, points) = self.selection.load()?;
        let ids = points.iter().map(|&point| suite.id(point));
        output::lines(ids.filter(|id| self.sharding.shard.is_none_or(|shard| shard.holds(id))))?;
        Ok(report_broken(&suite).or_else(|| points.is_empty().then(nothing_selected)).unwrap_or(Exit::Success))
    }
}
