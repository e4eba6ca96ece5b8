//! `--last-failed`: the last run in a folder of reports, and its failures.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::exit::Error;
use super::output;
use super::selection::Selected;
use crate::os::paths::entries;
use crate::plan::Point;
use crate::report;
use crate::results::text::one_line;
use crate::results::{Id, Record, Results, Target, case_id, contrast, json};

/// A run's results, with only the records that are to run again.
pub struct LastRun {
    results: Results,
    folder: PathBuf,
}

impl LastRun {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let mut results = json::read(&report::last_results(folder))?;
        let mut records = std::mem::take(&mut results.records);
        // Any instance may be what a wrapper complained of.
        match records.iter().position(|it| it.id == Record::WRAPPER_ID) {
            Some(wrapper) => drop(records.remove(wrapper)),
            None => records.retain(|record| results.fails(record)),
        }
        if records.is_empty() {
            let folder = folder.display();
            output::complain(&format!("nothing failed in the last run in {folder}"));
        }
        Ok(Self {
            results: Results { records, ..results },
            folder: folder.into(),
        })
    }

    pub fn is_clean(&self) -> bool {
        self.results.records.is_empty()
    }

    /// Its reports. They are not green, so they can stay until the next run has its own.
    pub fn files(&self) -> Vec<PathBuf> {
        entries(&self.folder)
    }

    pub fn spec_files(&self) -> impl Iterator<Item = &Path> {
        self.results.records.iter().map(|it| Path::new(&*it.file))
    }

    /// Refuses a run whose pass would say nothing about these failures.
    pub fn check_target(&self, run: &Results) -> Result<(), Error> {
        let [ours, theirs] = [&self.results, run].map(|it| it.settings.device.unwrap_or(0));
        let devices =
            (ours != theirs).then(|| contrast("--device", &ours.to_string(), &theirs.to_string()));
        let targets = Target::of(&self.results).difference(&Target::of(run));
        match targets.or(devices) {
            Some(difference) => Err(Error::usage(format!(
                "--last-failed must test what the last run tested, but they differ in {difference}"
            ))),
            None => Ok(()),
        }
    }

    /// Keeps the instances that failed, and all those of a file or a case that had mistakes. A
    /// failure that the specs no longer have is an error, since it would vanish untested.
    pub fn keep_failures(&self, selected: &mut Selected) -> Result<(), Error> {
        let failures = &self.results.records;
        let mut is_gone = selected.is_gone();
        let is_lost = |record: &&Record| {
            !Path::new(&*record.file).exists() || Id::of(record).is_instance() && is_gone(record)
        };
        if let Some(lost) = failures.iter().find(is_lost) {
            return Err(Error::usage(format!(
                "--last-failed: `{}` failed in the last run, and the specs no longer have it",
                one_line(&lost.id)
            )));
        }
        drop(is_gone);
        let failed = HashSet::<&str>::from_iter(failures.iter().map(|record| &*record.id));
        let suite = &selected.suite;
        selected.points.retain(|&point: &Point| {
            let file = format!("{}::(file)", suite.source(point).stem);
            let ids = [suite.id(point), case_id(suite, point), file];
            ids.iter().any(|id| failed.contains(id.as_str()))
        });
        Ok(())
    }
}
