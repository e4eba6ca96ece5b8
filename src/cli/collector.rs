//! The records of a run on their way from the workers to the terminal and the results.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use super::rerun::Rerun;
use super::schedule::Schedule;
use crate::plan::{Point, Suite};
use crate::report::Terminal;
use crate::results::text::counted;
use crate::results::{
    Backend, Comparison, FunctionSet, FunctionTally, KnownFailures, Record, Results,
};
use crate::workers::WrapperExit;

pub struct Collector<'a> {
    pub terminal: Terminal,
    pub results: Results,
    pub functions: FunctionTally,
    pub schedule: Schedule<'a>,
    pub rerun: Rerun,
    pub known: Option<&'a mut KnownFailures>,
    pub baseline: Option<&'a Comparison<'a>>,
    pub fail_fast: bool,
    /// The failures that `--known` may cover once the blame is settled. They are shown then.
    pub undecided: HashSet<String>,
}

impl Collector<'_> {
    pub fn add_broken(&mut self, suite: &Suite) {
        for file in &suite.broken {
            let mut record = Record::broken(file);
            record.add_rerun(&self.rerun.command(&[&file.source.path], &[]));
            self.terminal.record(&record);
            self.results.records.push(record);
        }
    }

    pub fn add(
        &mut self,
        place: usize,
        point: Point,
        record: Record,
        functions: FunctionSet,
    ) -> ControlFlow<()> {
        let record = self.schedule.fill(place, record);
        if let Some(known) = self.known.as_mut().filter(|_| self.results.fails(record)) {
            known.apply(record);
        }
        record.page_locked = record.damage.is_some() && functions.locks_pages();
        self.functions.add(point, functions, record);
        let fails = self.results.fails(record);
        if fails || !record.detail.is_empty() {
            record.add_rerun(&self.rerun.command(&[&record.file], &[&record.id]));
        }
        record.known = self
            .baseline
            .is_some_and(|it| it.excuses(&self.results, record));
        let survey = &self.results.platform.survey;
        let may_be_known = |known: &&mut KnownFailures| known.may_fit_later(record, survey);
        let is_undecided = fails && self.known.as_ref().is_some_and(may_be_known);
        let is_last = self.fail_fast && fails && !record.known && !is_undecided;
        match self.results.platform.backend {
            Backend::Gpu if is_undecided => _ = self.undecided.insert(record.id.clone()),
            // A GPU leaves some instances for last, and the others must not wait for those.
            Backend::Gpu => self.terminal.record(record),
            // The model's workers finish in any order, which must not show.
            Backend::Model => self.show_in_order(),
        }
        match is_last {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn show_in_order(&mut self) {
        while let Some(record) = self.schedule.next_in_order() {
            self.terminal.record(record);
        }
    }

    /// `reason` is why the instances that have no record did not run.
    pub fn finish(
        mut self,
        suite: &Suite,
        reason: &str,
        wrappers: &[WrapperExit],
    ) -> (Terminal, Results) {
        self.schedule.give_up(reason);
        if self.results.platform.backend == Backend::Model {
            self.show_in_order();
        }
        let mut results = self.results;
        // This order lets the records keep the schedule's memory.
        let broken = std::mem::replace(&mut results.records, self.schedule.into_records());
        results.records.splice(0..0, broken);
        self.functions.write_to(&mut results, suite);
        results.settle_blame();
        for record in &mut results.records {
            if let Some(known) = self.known.as_mut().filter(|_| record.traced.is_some()) {
                known.apply(record);
            }
            if self.undecided.contains(&record.id) {
                self.terminal.record(record);
            }
        }
        results.count_blame();
        results.unused_known = self.known.map(|known| known.unused()).unwrap_or_default();
        let warnings = warnings(&results.records, wrappers);
        results.warnings.extend(warnings);
        let mut failed = wrappers.iter();
        let failed = failed.find_map(|exit| Some((exit.failure.as_ref()?, &exit.output)));
        if let Some((ending, output)) = failed {
            let record = Record::of_wrapper(ending, output);
            self.terminal.record(&record);
            results.records.push(record);
        }
        (self.terminal, results)
    }
}

/// What a reader would miss who looks only at the failures.
fn warnings(records: &[Record], wrappers: &[WrapperExit]) -> Vec<String> {
    const MOST_WRAPPER_OUTPUTS: usize = 5;
    let caveats = BTreeSet::from_iter(records.iter().filter_map(|r| r.caveat.as_deref()));
    let mut warnings: Vec<String> = caveats.into_iter().map(String::from).collect();
    let mut noisy = records.iter().filter(|record| !record.output.is_empty());
    if let Some(Record { id, output, .. }) = noisy.next() {
        let count = counted(1 + noisy.count(), "instance");
        warnings.push(format!(
            "{count} did not fail, but printed something under --wrap: see `output` in \
             results.json. The first is {id}:\n{output}"
        ));
    }
    let outputs = BTreeSet::from_iter(wrappers.iter().map(|exit| &exit.output));
    let outputs = outputs.into_iter().filter(|output| !output.is_empty());
    // Of a sanitizer's summaries, the one that counts no error sorts first and matters least.
    for output in outputs.rev().take(MOST_WRAPPER_OUTPUTS) {
        warnings.push(format!(
            "the command of --wrap ended with this output:\n{output}"
        ));
    }
    warnings
}
