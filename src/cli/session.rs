//! A run from start to finish: select, judge, report. `run` and `check` differ only in how they fill this in.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use clap::Args;

use super::exit::{Error, Exit};
use super::options::Rerun;
use super::selection::Selection;
use crate::cuda;
use crate::plan::{Point, Suite};
use crate::report::{self, Terminal};
use crate::run::{self, Backend, Choice, Judge, Machine, RESULTS_VERSION, Record, Results, Runner, Settings, Terms};
use crate::spec::words::VerdictKind;

#[derive(Args, Clone)]
#[command(next_help_heading = "Strictness")]
pub struct Ending {
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// An earlier results.json, whose failures are reported but do not fail this run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub struct Session {
    pub selection: Selection,
    pub choice: Choice,
    pub libraries: cuda::Options,
    pub settings: Settings,
    pub ending: Ending,
    pub every_page_size: bool,
    pub out: Option<PathBuf>,
    pub rerun: Rerun,
}

/// The instances of this shard.
pub struct Schedule {
    /// In the order in which they run, each with its id and its place in the list.
    pub entries: Vec<(Point, String, usize)>,
}

impl Schedule {
    /// Notes in `settings` what was selected before sharding.
    pub fn new(suite: &Suite, selected: &[Point], settings: &mut Settings) -> Self {
        let mut entries: Vec<_> =
            selected.iter().enumerate().map(|(at, &point)| (point, suite.id(point), at)).collect();
        settings.selected = entries.len() as u64;
        settings.selection = run::fingerprint(entries.iter().map(|(_, id, _)| id.as_str()));
        if let Some(shard) = settings.shard {
            entries.retain(|(_, id, _)| shard.holds(id));
        }
        if let Some(seed) = settings.shuffle {
            entries.sort_by_cached_key(|(_, id, _)| run::shuffle_key(seed, id));
        }
        Self { entries }
    }

    pub fn points(&self) -> Vec<Point> {
        self.entries.iter().map(|&(point, ..)| point).collect()
    }
}

/// Starts the backend, and reads the specs meanwhile.
pub fn start(
    choice: Choice,
    libraries: cuda::Options,
    selection: &Selection,
) -> Result<(Runner, Machine, Suite, Vec<Point>), Error> {
    run::catch_interrupts().map_err(|error| Error::System("cannot catch interrupts", error))?;
    let mut runner = Runner::start(choice, libraries)?;
    let loaded = selection.load();
    // An unavailable backend outranks bad usage.
    let machine = runner.connect(loaded.as_ref().map_or(&Suite::from_sources([]), |(suite, _)| suite))?;
    let (suite, points) = loaded?;
    Ok((runner, machine, suite, points))
}

impl Session {
    pub fn execute(self) -> Result<Exit, Error> {
        let baseline = self.ending.baseline.as_deref().map(Baseline::read).transpose()?;
        self.out.as_deref().map(report::clear).transpose()?;
        let exit = self.run(baseline.as_ref().map(|baseline| &baseline.results));
        if let Some(baseline) = baseline {
            baseline.put_back_if_gone();
        }
        exit
    }

    fn run(mut self, baseline: Option<&Results>) -> Result<Exit, Error> {
        let (clock, started) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()));
        let (mut runner, machine, suite, selected) = start(self.choice, self.libraries.clone(), &self.selection)?;
        let mut schedule = Schedule::new(&suite, &selected, &mut self.settings);
        let mut results = Results {
            version: RESULTS_VERSION,
            cuspec: env!("CARGO_PKG_VERSION").into(),
            platform: machine.platform,
            settings: self.settings.clone(),
            started,
            seconds: 0.0,
            records: vec![],
        };
        let compare = |results: &mut Results| baseline.map(|known| report::apply_baseline(results, known)).transpose();
        // A baseline from the other backend is refused now, and not after the run.
        compare(&mut results)?;
        let (backend, fail_fast) = (results.platform.backend, self.ending.fail_fast);
        let settings = self.settings.clone();
        let terms = Terms { backend, facts: machine.facts, settings, fail_fast, every_page_size: self.every_page_size };
        let fell_back = self.choice == Choice::Auto && backend == Backend::Model;
        let total = suite.broken.len() + schedule.entries.len();
        let mut terminal = Terminal::start(&results.platform, &results.settings, fell_back, total);
        let broken = suite.broken.iter().map(|file| {
            let mut record = Record::broken(file);
            record.add_rerun(&self.rerun.command(&[&file.source.path], &[]));
            terminal.record(&record);
            record
        });
        let broken: Vec<_> = broken.collect();

        let known: HashMap<&str, VerdictKind> = (baseline.iter().filter(|_| fail_fast))
            .flat_map(|baseline| baseline.records.iter().filter(|record| baseline.fails(record)))
            .map(|record| (record.id.as_str(), record.verdict))
            .collect();
        let mut slots: Vec<Option<Record>> = vec![None; selected.len()];
        let judged =
            runner.run(Judge { suite: &suite, terms: &terms }, &schedule.points(), fail_fast, &mut |job, record| {
                let (point, id, place) = &mut schedule.entries[job];
                let record = slots[*place].insert(record.named(std::mem::take(id), suite.source(*point)));
                let fails = results.fails(record);
                if fails || !record.detail.is_empty() {
                    record.add_rerun(&self.rerun.command(&[&record.file], &[&record.id]));
                }
                terminal.record(record);
                let is_last = fail_fast && fails && known.get(record.id.as_str()) != Some(&record.verdict);
                if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        let reason = match judged {
            Err(error) if slots.iter().all(Option::is_none) => return Err(error.into()),
            Err(_) => "the backend became unavailable",
            Ok(()) if run::interrupted() => "the run was interrupted",
            Ok(()) => "--fail-fast stopped the run",
        };
        for (point, id, place) in schedule.entries {
            let source = suite.source(point);
            slots[place]
                .get_or_insert_with(|| Record::not_run(source, suite.case_span(point), reason).named(id, source));
        }
        results.records = slots.into_iter().flatten().collect();
        results.records.splice(0..0, broken);
        results.seconds = clock.elapsed().as_secs_f64();
        let fixed = compare(&mut results)?.unwrap_or_default();
        let exit = publish(terminal, &results, &fixed, self.out.as_deref());
        judged?;
        exit
    }
}

/// Writes the reports and the summary.
pub fn publish(terminal: Terminal, results: &Results, fixed: &[String], out: Option<&Path>) -> Result<Exit, Error> {
    let written = out.map(|out| report::write(out, results)).transpose();
    terminal.finish(results, fixed, out.filter(|_| written.is_ok()));
    written?;
    Ok(Exit::of(results))
}

/// It may lie among the old reports, which are removed.
struct Baseline {
    results: Results,
    file: PathBuf,
    bytes: Option<Vec<u8>>,
}

impl Baseline {
    fn read(path: &Path) -> Result<Self, Error> {
        let results = report::read(path)?;
        let file = if path.is_dir() { path.join("results.json") } else { path.into() };
        let file = file.canonicalize().unwrap_or(file);
        Ok(Self { results, bytes: file.is_file().then(|| std::fs::read(&file).ok()).flatten(), file })
    }

    /// A run that ends without reports must not cost the baseline.
    fn put_back_if_gone(self) {
        if let Some(Err(error)) = self.bytes.filter(|_| !self.file.exists()).map(|b| std::fs::write(&self.file, b)) {
            Error::System("cannot put the baseline back", error).report();
        }
    }
}
