//! Runs `cuspec watch`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::{Error, Exit, WatchCommand};
use crate::cli::options::BackendOptions;
use crate::cli::output::complain;
use crate::cli::reports::{Out, compare, publish};
use crate::plan::Suite;
use crate::report::Terminal;
use crate::results::{KnownFailures, Platform, Results, Settings, Watched, json};
use crate::spec::Attribute;
use crate::watch::{Delay, Options, Program, WatchError, watch};
use crate::workers::{BackendChoice, Runner};

impl WatchCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let clock = Instant::now();
        let baseline_file = self.baseline.as_deref();
        let out = (self.delay.is_none()).then(|| Out::open(&self.out, baseline_file, &[]));
        let backend = BackendOptions {
            backend: Some(BackendChoice::Gpu),
            driver: self.driver.clone(),
            ..Default::default()
        };
        // A worker finds the driver, so that this process never loads it.
        let found = Runner::start(backend.request()?)?.connect(&Suite::from_sources([]))?;
        let driver = found.platform.libraries.get("driver");
        let driver = driver.map(PathBuf::from).unwrap_or_default();
        let facts = &found.facts;
        let shares_page_tables = facts.has(Attribute::PageableMemoryAccessUsesHostPageTables)
            || facts.has(Attribute::Integrated);
        let page_size = (!shares_page_tables).then_some(facts.page_size);
        let mut program = Program::new(&self.command, &driver, page_size)?;
        let Some(out) = out.transpose()? else {
            return self.provoke(&mut program);
        };
        let baseline = baseline_file.map(json::read).transpose()?;
        let known = self.known.as_deref().map(Path::new);
        let known = known.map(KnownFailures::read).transpose()?;
        let mut results = self.empty_results(found.platform, &backend);
        let comparison = baseline.as_ref().map(|it| compare(it, &results));
        let comparison = comparison.transpose()?;

        let options = Options {
            out: &self.out,
            driver: self.driver.as_deref(),
            show: self.show.then_some(say),
        };
        let outcome = watch(&mut program, &options)?;
        let written = out.folder.write_specs(&outcome.specs);
        (results.records, results.watched) = (outcome.records, Some(outcome.watched));
        if let Some(mut known) = known {
            let races = results.records.iter_mut().filter(|it| it.spec.is_some());
            races.for_each(|race| known.apply(race));
            results.unused_known = known.unused();
        }
        let covers_baseline = comparison.is_some_and(|comparison| {
            comparison.apply(&mut results, |_| true);
            results.has_target_of(comparison.earlier)
        });
        results.seconds = clock.elapsed().as_secs_f64();
        let mut terminal = Terminal::on_standard_error(&results);
        results.records.iter().for_each(|it| terminal.record(it));
        let exit = publish(terminal, &results, Some(out), covers_baseline);
        written?;
        exit
    }

    fn empty_results(&self, mut platform: Platform, backend: &BackendOptions) -> Results {
        // The program brings its own runtime, and the environment is its own too.
        platform
            .libraries
            .retain(|name, _| name.starts_with("driver"));
        platform.runtimes.clear();
        let settings = Settings {
            repeat: 1,
            selected: 1,
            known: self.known.clone(),
            layers: backend.layers(&platform),
            ..Settings::default()
        };
        platform.environment.clear();
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Results {
            watched: Some(Watched::default()),
            ..Results::new(platform, settings, started.as_secs())
        }
    }

    /// `--delay` judges nothing, so it leaves the reports as they are.
    fn provoke(&self, program: &mut Program) -> Result<Exit, Error> {
        let line = self.delay.clone().unwrap_or_default();
        let (failure, holds) = program.delay(Delay {
            earlier: line.clone(),
            later: self.behind.clone(),
            time: self
                .delay_ms
                .map_or(Delay::USUAL_TIME, Duration::from_millis),
        })?;
        let ending = failure.as_deref().unwrap_or("passed");
        say(&match holds {
            0 => format!("{line} queued nothing that may be delayed; the program {ending}"),
            _ => format!("with {line} delayed, the program {ending}"),
        });
        Ok(match (failure, holds) {
            (Some(_), _) => Exit::Failure,
            (None, 0) => Exit::NothingRan,
            (None, _) => Exit::Success,
        })
    }
}

fn say(text: &str) {
    complain(&format!("cuspec: {text}"));
}

impl From<WatchError> for Error {
    fn from(error: WatchError) -> Self {
        match error {
            WatchError::Program(..) => Self::usage(error.to_string()),
            WatchError::Shim(_) => Self::Unavailable(error.to_string()),
        }
    }
}
