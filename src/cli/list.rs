//! `cuspec list`.

use super::exit::{Error, Exit};
use super::options::ShardOptions;
use super::output;
use super::schedule::Schedule;
use super::selection::{ModelSelection, Selected, nothing_selected, report_broken};
use crate::results::Settings;
use crate::results::text::printable;
use crate::spec::case::Case;

#[derive(clap::Args)]
pub struct ListCommand {
    /// After the ids of each case, print its rule, its source and its tags
    #[arg(long)]
    long: bool,
    /// Print them in the order of a run with this seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    #[command(flatten)]
    selection: ModelSelection,
    #[command(flatten)]
    sharding: ShardOptions,
}

impl ListCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let (Selected { suite, points, .. }, _) = self.selection.load()?;
        let mut settings = Settings {
            shard: self.sharding.shard,
            shuffle: self.shuffle,
            ..Settings::default()
        };
        let ordered = Schedule::new(&suite, &points, &mut settings).points();
        let cases = ordered.chunk_by(|one, next| (one.spec, one.case) == (next.spec, next.case));
        output::lines(cases.flat_map(|points| {
            let details = self.long.then(|| details(suite.case(points[0])));
            let ids = points.iter().map(|&point| suite.id(point));
            ids.chain(details.into_iter().flatten())
        }))?;
        let exit = report_broken(&suite).or_else(|| points.is_empty().then(nothing_selected));
        Ok(exit.unwrap_or(Exit::Success))
    }
}

fn details(case: &Case) -> Vec<String> {
    let tags = case.tags.join(", ");
    let keys = [
        ("about", case.about.as_deref().unwrap_or_default()),
        ("source", case.source.as_deref().unwrap_or_default()),
        ("tags", &tags),
    ];
    let line = |(key, text): (&str, &str)| {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        (!text.is_empty()).then(|| format!("    {key}: {}", printable(&text)))
    };
    keys.into_iter().filter_map(line).collect()
}
