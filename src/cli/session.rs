//! A run from start to finish: select, judge, report. `run` and `check` differ only in how they
//! fill in a [`Session`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::alone::try_examples;
use super::collector::Collector;
use super::exit::{Error, Exit, catch_interrupts};
use super::last_run::LastRun;
use super::options::{FailureOptions, RunOptions};
use super::reports::{DEFAULT_OUT, Out, compare, publish};
use super::rerun::Rerun;
use super::schedule::Schedule;
use super::selection::{Selected, Selection, nothing_selected};
use crate::judge::{Judge, JudgeOptions};
use crate::os::signals::interrupted;
use crate::plan::{Facts, Point, Suite};
use crate::report::Terminal;
use crate::results::{Backend, KnownFailures, Record, Results, json};
use crate::spec::words::VerdictKind;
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
    known: Option<KnownFailures>,
    last_run: Option<LastRun>,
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

/// A warning for each case that was skipped, and that no other machine would run either.
fn never_run(suite: &Suite, points: &[Point], records: &[Record], facts: &Facts) -> Vec<String> {
    let skipped = records
        .iter()
        .filter(|it| it.verdict == VerdictKind::Unsupported);
    let skipped: HashSet<&str> = skipped.map(|it| &*it.id).collect();
    let cases = points.chunk_by(|one, other| (one.spec, one.case) == (other.spec, other.case));
    let warning = |points: &[Point]| {
        let id = Some(suite.id(points[0])).filter(|id| skipped.contains(&**id))?;
        let why = suite.why_never_run(points[0], facts)?;
        Some(format!(
            "no machine can run `{}`: {why}",
            id.rsplit_once('[')?.0
        ))
    };
    cases.filter_map(warning).collect()
}

impl Session {
    pub fn execute(self) -> Result<Exit, Error> {
        let clock = Instant::now();
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let last_run = self
            .selection
            .last_run(self.out.as_deref().unwrap_or(DEFAULT_OUT.as_ref()));
        if matches!(&last_run, Ok(Some(last)) if last.is_clean()) {
            return Ok(Exit::NothingRan);
        }
        let inputs = match &last_run {
            Ok(Some(last)) => last.files(),
            _ => vec![],
        };
        let baseline_file = self.failures.baseline.as_deref();
        let out = self
            .out
            .as_ref()
            .map(|out| Out::open(out, baseline_file, &inputs));
        let request = self.options.backend.request()?;
        let is_tracing = request.trace;
        let is_auto = request.choice == BackendChoice::Auto;
        let load = || {
            let out = out.transpose()?;
            Ok((out, self.read_inputs(last_run?)?))
        };
        let (mut runner, found, (out, mut inputs)) =
            start(request, load, |it| &it.1.selected.suite)?;

        inputs
            .selected
            .keep_callers(&self.selection.filters, &found.facts)?;
        let suite = &inputs.selected.suite;
        let backend = found.platform.backend;
        let mut settings = self.options.settings();
        settings.known.clone_from(&self.failures.known);
        settings.layers = self.options.backend.layers(&found.platform);
        settings.fell_back = is_auto && backend == Backend::Model;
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
        // An interrupt may have come before the backend said what it is.
        let is_known = !interrupted();
        if let Some(last) = inputs.last_run.as_ref().filter(|_| is_known) {
            last.check_target(&results)?;
        }
        let baseline = inputs.baseline.as_ref().filter(|_| is_known);
        let baseline = baseline.map(|it| compare(it, &results)).transpose()?;
        let total = suite.broken.len() + points.len();
        let mut collector = Collector {
            terminal: Terminal::new(&results, total, self.options.backend.workers.verbose),
            results,
            functions: Default::default(),
            schedule,
            rerun,
            known: inputs.known.as_mut().filter(|_| !options.no_xfail),
            baseline: baseline.as_ref(),
            fail_fast: options.fail_fast,
            undecided: Default::default(),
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
        let never_run = never_run(
            suite,
            &inputs.selected.points,
            &results.records,
            &options.facts,
        );
        results.warnings.extend(never_run);
        if judged.is_ok() && !is_tracing {
            try_examples(&mut runner, judge, &points, &mut results);
        }
        results.seconds = clock.elapsed().as_secs_f64();
        let covers_baseline = baseline.is_some_and(|baseline| {
            let shard = results.settings.shard;
            let mut is_gone = inputs.selected.is_gone();
            let is_ours = |record: &Record| shard.is_none_or(|shard| shard.holds(&record.id));
            let is_filtered = baseline.apply(&mut results, |it| is_ours(it) && is_gone(it));
            !is_filtered && results.has_target_of(baseline.earlier)
        });
        let exit = publish(terminal, &results, out, covers_baseline);
        // The process is about to end, which frees the records much faster.
        std::mem::forget(results);
        judged?;
        if inputs.selected.points.is_empty() && suite.broken.is_empty() {
            return exit.map(|_| nothing_selected());
        }
        exit
    }

    fn read_inputs(&self, last_run: Option<LastRun>) -> Result<Inputs, Error> {
        let baseline = self.failures.baseline.as_deref();
        let known = self.failures.known.as_deref().map(Path::new);
        Ok(Inputs {
            baseline: baseline.map(json::read).transpose()?,
            known: known.map(KnownFailures::read).transpose()?,
            selected: self.selection.load(last_run.as_ref())?,
            last_run,
        })
    }
}
