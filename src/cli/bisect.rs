//! `cuspec bisect`.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::filters::{FilterOptions, find_one};
use super::options::RunOptions;
use super::output;
use super::rerun::Rerun;
use super::schedule::Schedule;
use super::selection::{Selection, report_broken};
use super::session::start;
use crate::judge::{Judge, fewest};
use crate::plan::{Point, Suite};
use crate::results::{Record, Settings};
use crate::workers::Runner;

#[derive(clap::Args)]
pub struct BisectCommand {
    /// The spec file or folder of the shuffled run
    path: PathBuf,
    /// The instance that failed in it
    id: String,
    /// That run's other paths and filters
    #[arg(value_name = "PATH | FILTER")]
    more: Vec<String>,
    #[command(flatten)]
    filters: FilterOptions,
    #[command(flatten)]
    options: RunOptions,
}

impl BisectCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        if self.options.flakes.shuffle.flatten().is_none() {
            return Err(Error::usage(
                "bisect needs --shuffle=SEED, with the seed that the failing run printed",
            ));
        }
        let mut settings = self.options.settings();
        let selection = Selection {
            path: Some(self.path),
            more: self.more,
            filters: self.filters,
            last_failed: false,
        };
        let request = self.options.backend.request()?;
        let (runner, found, mut selected) =
            start(request, || selection.load(None), |it| &it.suite)?;
        selected.keep_callers(&selection.filters, &found.facts)?;
        let suite = &selected.suite;
        let bad_input = report_broken(suite);
        let target = find_one(suite, &self.id)?;
        let order = Schedule::new(suite, &selected.points, &mut settings).points();
        let Some(place) = order.iter().position(|&point| point == target) else {
            return Err(Error::usage(format!("the filters leave out `{}`", self.id)));
        };

        let backend = found.platform.backend;
        output::lines([format!(
            "bisecting on the {backend}; instances before this one: {place}"
        )])?;
        let options = &settings.judge_options(backend, found.facts);
        let mut bisection = Bisection {
            runner,
            judge: Judge { suite, options },
            settings: &settings,
            target,
            has_run: false,
        };
        let Some(culprits) = bisection.culprits(&order[..place])? else {
            output::lines([format!("{} does not fail in this order", suite.id(target))])?;
            let exit = match bisection.has_run {
                true => Exit::Success,
                false => Exit::NothingRan,
            };
            return Ok(bad_input.unwrap_or(exit));
        };
        let rerun = Rerun::of_run(&self.options.backend, &settings);
        output::lines(conclusion(suite, &culprits, target, &rerun))?;
        Ok(bad_input.unwrap_or(Exit::Failure))
    }
}

struct Bisection<'a> {
    runner: Runner,
    judge: Judge<'a>,
    settings: &'a Settings,
    target: Point,
    /// Whether the target was more than skipped in any trial.
    has_run: bool,
}

impl Bisection<'_> {
    /// It is `None` if the target does not fail even after all of `earlier`.
    fn culprits(&mut self, earlier: &[Point]) -> Result<Option<Vec<Point>>, Error> {
        if self.fails_after(&[])? {
            Ok(Some(vec![]))
        } else if !earlier.is_empty() && self.fails_after(earlier)? {
            fewest(earlier, |some| self.fails_after(some)).map(Some)
        } else {
            Ok(None)
        }
    }

    fn fails_after(&mut self, earlier: &[Point]) -> Result<bool, Error> {
        let count = earlier.len();
        let mut last = None;
        let mut keep_last = |place, record, _| {
            if place < count {
                return ControlFlow::Continue(());
            }
            last = Some(record);
            ControlFlow::Break(())
        };
        let points = [earlier, &[self.target]].concat();
        let wrappers = self.runner.run(self.judge, &points, true, &mut keep_last)?;
        let last = last.ok_or(Error::Interrupted)?;
        let last = match wrappers.into_iter().find_map(|exit| exit.failure) {
            Some(ending) => Record::of_wrapper(&ending, ""),
            None => last,
        };
        let line = format!(
            "  after {count:>5} of them: {} {}",
            last.verdict, last.message
        );
        output::lines([line.trim_end()])?;
        self.has_run |= last.skip().is_none();
        Ok(self.settings.status(last.verdict).fails())
    }
}

fn conclusion(suite: &Suite, culprits: &[Point], target: Point, rerun: &Rerun) -> Vec<String> {
    let when = match culprits {
        [] => "alone, whatever the order",
        _ => "after:",
    };
    let mut lines = vec![format!("{} fails {when}", suite.id(target))];
    lines.extend(culprits.iter().map(|&at| format!("  {}", suite.id(at))));
    let points = [culprits, &[target]].concat();
    let ids: Vec<_> = points.iter().map(|&point| suite.id(point)).collect();
    let ids: Vec<_> = ids.iter().map(String::as_str).collect();
    let files: BTreeSet<&str> = points.iter().map(|&at| &*suite.source(at).path).collect();
    let replay = rerun.command(&Vec::from_iter(files), &ids);
    lines.push(format!("replay: {replay}"));
    lines
}
