//! `cuspec diff`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::exit::{Error, Exit, is_in_ci};
use super::output;
use crate::report::current_results;
use crate::results::text::{counted, one_line};
use crate::results::{CauseGroup, Change, Comparison, Conclusion, Record, Results, Standing, json};

/// How many instances of one cause are named without `--all`.
const MOST_IDS: usize = 3;
/// How many causes of one change are shown without it, if they are failures and if not.
const MOST_FAILING: usize = 10;
const MOST_OTHERS: usize = 3;

#[derive(clap::Args)]
pub struct DiffCommand {
    /// The earlier run's results.json, or its folder
    old: PathBuf,
    /// The later run's results.json, or its folder
    new: PathBuf,
    /// Name every cause and every instance, and not only a few
    #[arg(long, short = 'v', visible_alias = "verbose")]
    all: bool,
}

impl DiffCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let old = json::read(&current_results(&self.old))?;
        let mut new = json::read(&current_results(&self.new))?;
        let diff = Comparison::new(&old);
        diff.apply(&mut new, |_| true);
        new.settings.ci |= is_in_ci();
        let mut lines = heading("old", &self.old, &old, &new);
        lines.extend(heading("new", &self.new, &new, &old));
        let mut totals = vec![];
        let changes = diff.changes(&new);
        let changed = HashSet::<&str>::from_iter(changes.values().flatten().map(|it| &*it.id));
        let in_both = new.records.iter().filter(|it| diff.before(it).is_some());
        let unchanged = in_both.filter(|it| !changed.contains(&*it.id)).count();
        for (&change, records) in &changes {
            // These changes are of the old run's failures.
            let run = match change {
                Change::Fixed | Change::PassesOnModel | Change::FailToXfail => &old,
                _ => &new,
            };
            let instances = counted(records.len(), "instance");
            lines.push(String::new());
            if matches!(change, Change::Gone | Change::New) {
                lines.push(format!("{change}: {instances}"));
                let mut records = records.clone();
                records.sort_by_key(|record| &record.id);
                let ids = self.ids(&records, MOST_IDS);
                lines.extend(ids.iter().map(|id| format!("         {id}")));
            } else {
                let groups = CauseGroup::all(records.iter().copied(), &run.platform.survey);
                let causes = counted(groups.len(), "cause");
                lines.push(format!("{change}: {instances}, {causes}"));
                lines.extend(self.describe_all(&diff, change, &groups));
            }
            totals.push(format!("{} {change}", records.len()));
        }
        totals.push(format!("{unchanged} unchanged"));
        let Conclusion { standing, reason } = Conclusion::of(&new, Some(&diff));
        lines.extend([String::new(), totals.join(", ")]);
        lines.extend(reason.or_else(|| {
            let is_worse = changes.keys().any(|&it| it <= Change::FailsDifferently);
            (standing != Standing::Green && !is_worse)
                .then(|| "the new run is not green, even with the old one as its baseline".into())
        }));
        output::lines(lines.iter().map(|line| one_line(line)))?;
        Ok(standing.into())
    }

    fn describe_all(
        &self,
        diff: &Comparison,
        change: Change,
        groups: &[CauseGroup],
    ) -> Vec<String> {
        let most = match change {
            _ if self.all => groups.len(),
            Change::NewlyFails | Change::Fixed => MOST_FAILING,
            _ => MOST_OTHERS,
        };
        let (shown, rest) = groups.split_at(groups.len().min(most));
        let is_long = groups.len() > MOST_OTHERS;
        let ids = if is_long { 1 } else { MOST_IDS };
        let describe = |group| self.describe(diff, change, group, ids);
        let mut lines = Vec::from_iter(shown.iter().flat_map(describe));
        if !rest.is_empty() {
            let count: usize = rest.iter().map(|group| group.records.len()).sum();
            let causes = counted(rest.len(), "other cause");
            lines.push(format!("{count:>7}  of {causes}; -v prints them all"));
        }
        lines
    }

    fn ids(&self, records: &[&Record], most: usize) -> Vec<String> {
        let shown = if self.all { records.len() } else { most };
        let mut ids = Vec::from_iter(records.iter().take(shown).map(|record| record.id.clone()));
        if records.len() > shown && shown > 1 {
            ids.push(format!("and {} more", records.len() - shown));
        }
        ids
    }

    fn describe(
        &self,
        diff: &Comparison,
        change: Change,
        group: &CauseGroup,
        ids: usize,
    ) -> Vec<String> {
        let records = &group.records;
        let mut details = vec![];
        let example = records[0];
        if change == Change::FailsDifferently {
            let before = diff.before(example);
            details.extend(before.map(|old| format!("was {}", failure(old))));
            details.push(format!("now {}", failure(example)));
        } else if !example.message.is_empty() && group.cause.subject != Some(&example.message) {
            details.push(example.message.clone());
        }
        details.extend(self.ids(records, ids));
        let mut lines = vec![format!("{:>7}  {}", records.len(), group.title())];
        lines.extend(details.iter().map(|detail| format!("           {detail}")));
        lines
    }
}

fn failure(record: &Record) -> String {
    let step = record.step.as_ref().map(|step| format!(" at {step}"));
    let step = step.unwrap_or_default();
    format!("{}{step}: {}", record.verdict, record.message)
}

/// Says what a run tested. Of its libraries, variables and options it lists those that differ.
fn heading(label: &str, path: &Path, run: &Results, other: &Results) -> Vec<String> {
    let platform = &run.platform;
    let mut lines = vec![format!(
        "{label}: {}, on the {} backend: {}, {}",
        path.display(),
        platform.backend,
        platform.device,
        platform.software()
    )];
    let ours = circumstances(run);
    let theirs = circumstances(other);
    lines.extend(ours.difference(&theirs).map(|line| format!("     {line}")));
    lines
}

fn circumstances(run: &Results) -> BTreeSet<String> {
    let libraries = run.platform.libraries.iter();
    let variables = run.platform.environment.iter();
    libraries
        .map(|(name, file)| format!("{name}: {file}"))
        .chain(variables.map(|(name, value)| format!("{name}={value}")))
        .chain(run.settings.flags())
        .collect()
}
