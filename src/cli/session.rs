//! A run from start to finish: select, judge, report. `run` and `check` differ only in how they
//! fill in a [`Session`].

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::collector::Collector;
use super::exit::{Error, Exit, catch_interrupts};
use super::options::{FailureOptions, RunOptions};
use super::reports::{DEFAULT_OUT, publish};
use super::rerun::Rerun;
use super::schedule::Schedule;
use super::selection::{Selected, Selection, nothing_selected};
use crate::judge::{Judge, JudgeOptions};
use crate::os::signals::interrupted;
use crate::plan::Suite;
use crate::report::{self, Terminal};
use crate::results::{Backend, Baseline, KnownFailures, Record, Results, json};
use crate::workers::{BackendChoice, BackendInfo, BackendRequest, Runner};

pub struct Session {
    pub selection: Selection,
    pub options: RunOptions,
    pub failures: FailureOptions,
    /// Whether the command is `check`.
    pub is_check: bool,
    /// Where to write reports, if anywhere.
    pub out: Option<PathBuf>,
}

/// The files that a run reads besides its specs.
struct Inputs {
    baseline: Option<Results>,
    known: KnownFailures,
    selected: Selected,
}

/// Starts the backend, and calls `load` meanwhile. If both fail, the error is the backend's.
pub fn start<T>(
    request: BackendRequest,
    load: impl FnOnce() -> Result<T, Error>,
    suite: fn(&T) -> &Suite,
) -> Result<(Runner, BackendInfo, T), Error> {
    catch_interrupts()?;
    let mut runner = Runner::start(request)?;
    let loaded = load();
    let found = runner.connect(loaded.as_ref().map_or(&Suite::from_sources([]), suite))?;
    Ok((runner, found, loaded?))
}

impl Session {
    pub fn execute(self) -> Result<Exit, Error> {
        let clock = Instant::now();
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let last_out = self.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT));
        let last_failures = self.selection.last_failures(last_out);
        if let Ok(Some([])) = last_failures.as_ref().map(Option::as_deref) {
            return Ok(Exit::NothingRan);
        }
        let baseline_file = self.failures.baseline.as_slice();
        let prepared = self
            .out
            .as_ref()
            .map(|out| report::prepare(out, baseline_file));
        let request = self.options.backend.request()?;
        let is_tracing = request.trace;
        let is_auto = request.choice == BackendChoice::Auto;
        let load = || {
            prepared.transpose()?;
            self.read_inputs(last_failures?.as_deref())
        };
        let (mut runner, found, mut inputs) = start(request, load, |it| &it.selected.suite)?;

        inputs
            .selected
            .keep_callers(&self.selection.filters, &found.facts)?;
        let suite = &inputs.selected.suite;
        let backend = found.platform.backend;
        let baseline = inputs.baseline.as_ref();
        let baseline = baseline
            .map(|earlier| Baseline::new(earlier, backend))
            .transpose()?;
        let mut settings = self.options.settings();
        settings.known.clone_from(&self.failures.known);
        let schedule = Schedule::new(suite, &inputs.selected.points, &mut settings);
        let points = schedule.points();
        let options = JudgeOptions {
            fail_fast: self.failures.fail_fast,
            every_page_size: self.is_check,
            ..settings.judge_options(backend, found.facts)
        };
        let rerun = match self.is_check {
            true => Rerun::of_check(&settings),
            false => Rerun::of_run(&self.options.backend, &settings),
        };
        let mut results = Results::new(found.platform, settings, started.as_secs());
        results.warnings = found.warnings;
        results.cases = schedule.cases();
        let fell_back = is_auto && backend == Backend::Model;
        let total = suite.broken.len() + points.len();
        let mut collector = Collector {
            terminal: Terminal::new(&results, fell_back, total),
            results,
            functions: Default::default(),
            schedule,
            rerun,
            known: &mut inputs.known,
            baseline: baseline.as_ref(),
            fail_fast: options.fail_fast,
        };
        if is_tracing {
            collector.terminal.hide_progress();
        }
        collector.add_broken(suite);

        let judge = Judge {
            suite,
            options: &options,
        };
        let mut sink =
            |place, record, functions| collector.add(place, points[place], record, functions);
        let judged = runner.run(judge, &points, options.fail_fast, &mut sink);
        let reason = match judged {
            Err(error) if collector.schedule.has_no_record() => return Err(error.into()),
            Err(_) => "the backend became unavailable",
            Ok(_) if interrupted() => "the run was interrupted",
            Ok(_) => "--fail-fast stopped the run",
        };
        let (terminal, mut results) =
            collector.finish(suite, reason, judged.as_deref().unwrap_or(&[]));
        results.seconds = clock.elapsed().as_secs_f64();
        if let Some(baseline) = baseline {
            let shard = results.settings.shard;
            let mut is_gone = inputs.selected.is_gone();
            let is_ours = |record: &Record| shard.is_none_or(|shard| shard.holds(&record.id));
            baseline.apply(&mut results, |record| is_ours(record) && is_gone(record));
        }
        let baseline_file = self.failures.baseline.as_deref();
        let exit = publish(terminal, &results, self.out.as_deref(), baseline_file);
        // The process is about to end, which frees the records much faster.
        std::mem::forget(results);
        judged?;
        if inputs.selected.points.is_empty() && suite.broken.is_empty() {
            return exit.map(|_| nothing_selected());
        }
        exit
    }

    fn read_inputs(&self, last_failures: Option<&[Record]>) -> Result<Inputs, Error> {
        let known = self.failures.known.as_deref().map(Path::new);
        Ok(Inputs {
            baseline: self
                .failures
                .baseline
                .as_deref()
                .map(json::read)
                .transpose()?,
            known: known
                .map(KnownFailures::read)
                .transpose()?
                .unwrap_or_default(),
            selected: self.selection.load(last_failures)?,
        })
    }
}
