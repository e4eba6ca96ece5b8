//! `cuspec mutate`.

use super::exit::{Error, Exit, catch_interrupts};
use super::output;
use super::selection::{ModelSelection, Selected, nothing_selected, report_broken};
use crate::judge::{Mutation, mutate};
use crate::os::signals::interrupted;
use crate::plan::Suite;
use crate::results::case_id;
use crate::spec::{Diagnostic, Span};

#[derive(clap::Args)]
pub struct MutateCommand {
    #[command(flatten)]
    selection: ModelSelection,
}

impl MutateCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        catch_interrupts()?;
        let (Selected { suite, points, .. }, facts) = self.selection.load()?;
        let mut bad_input = report_broken(&suite);
        if points.is_empty() {
            return Ok(bad_input.unwrap_or_else(nothing_selected));
        }
        let cases = mutate(&suite, &facts, &points, interrupted);
        if interrupted() {
            return Err(Error::Interrupted);
        }
        for case in cases.iter().filter(|case| !case.mistakes.is_empty()) {
            output::mistakes(suite.source(case.point), &case.mistakes);
            bad_input = Some(Exit::BadInput);
        }
        for case in &cases {
            output::lines(case.survivors.iter().map(|&it| survivor(&suite, case, it)))?;
        }
        output::lines(score(&cases))?;
        let any = |test: fn(&Mutation) -> bool| cases.iter().any(test);
        let exit = if any(|case| !case.survivors.is_empty()) {
            Exit::Failure
        } else if any(|case| case.failing > 0) && !any(|case| case.noticed > 0) {
            Exit::NothingRan
        } else {
            Exit::Success
        };
        Ok(bad_input.unwrap_or(exit))
    }
}

fn survivor(suite: &Suite, case: &Mutation, span: Span) -> String {
    let name = case_id(suite, case.point);
    let diagnostic = Diagnostic::new(span, format!("{name} passes without this step"))
        .help("remove it, or expect something that depends on it");
    diagnostic.render("survivor", suite.source(case.point)) + "\n"
}

fn score(cases: &[Mutation]) -> impl Iterator<Item = String> {
    let sum = |count: fn(&Mutation) -> usize| cases.iter().map(count).sum::<usize>();
    let noticed = sum(|case| case.noticed);
    let survived = sum(|case| case.survivors.len());
    let undecided = sum(|case| case.undecided);
    let failing = sum(|case| case.failing);
    let total = noticed + survived;
    // Rounded down, so that 100% means no survivor.
    let score = match (100 * noticed).checked_div(total) {
        Some(percent) => {
            format!("{noticed} of {total} mutants noticed ({percent}%), {survived} survived")
        }
        None if undecided + failing + sum(|case| case.mistakes.len()) > 0 => {
            "0 of 0 mutants".into()
        }
        None => "0 of 0 mutants, since there is no sync, wait or update to drop".into(),
    };
    let left_out = [
        ("steps", "only a GPU could see their effect", undecided),
        (
            "instances",
            "they fail as they stand (see `cuspec check`)",
            failing,
        ),
    ];
    let left_out = left_out.into_iter().filter(|&(.., count)| count > 0);
    let lines =
        left_out.map(|(what, why, count)| format!("{what} left out because {why}: {count}"));
    lines.chain([format!("score on the model: {score}")])
}
