//! `cuspec export`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::filters::find_one;
use super::output;
use super::pose::PoseOptions;
use super::selection::{Selection, report_broken};
use crate::exec::{self, Hazard, Until};
use crate::export::program;
use crate::model::Model;
use crate::plan::{Facts, Instance, NotPlanned};
use crate::spec::words::Backend;

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct ExportCommand {
    /// A spec file, or a folder of them [default: the file that the id names]
    path: Option<PathBuf>,
    /// The instance's id as `cuspec list` prints it, or a regex that matches no other
    id: String,
    #[command(flatten)]
    pose: PoseOptions,
}

impl ExportCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let selection = Selection {
            path: self.path.or_else(|| Some(self.id.clone().into())),
            ..Selection::default()
        };
        let suite = selection.load(None)?.suite;
        let bad_input = report_broken(&suite);
        let point = find_one(&suite, &self.id)?;
        let id = suite.id(point);
        let mut facts = self.pose.facts()?;
        facts.backend = Backend::Gpu;
        let plan = match suite.plan(point, &facts) {
            Ok(plan) => plan,
            Err(NotPlanned::Invalid(diagnostics)) => {
                output::mistakes(suite.source(point), &diagnostics);
                return Ok(Exit::BadInput);
            }
            Err(NotPlanned::Unsupported(reason)) => {
                let message = format!("{id} is skipped, so there is nothing to export: {reason}");
                output::complain(&message);
                return Ok(bad_input.unwrap_or(Exit::NothingRan));
            }
        };
        let mut notes = warnings(&plan.instance, &facts);
        notes.iter().for_each(|note| output::warn(note));
        for xfail in &plan.xfails {
            notes.push(format!("The spec expects this to fail: {}", xfail.reason));
        }
        let case = suite.case(point);
        for (label, text) in [("The rule", &case.about), ("Its source", &case.source)] {
            notes.extend(text.iter().map(|text| format!("{label}: {}", text.trim())));
        }
        output::lines([program(&id, &plan.instance, &notes).trim_end()])?;
        Ok(bad_input.unwrap_or(Exit::Success))
    }
}

/// Why the gate would not let this instance run.
fn warnings(instance: &Instance, facts: &Facts) -> Vec<String> {
    let outcome = exec::run(&mut Model::new(facts), instance, Until::End);
    let teardown = outcome.map(|outcome| outcome.teardown).unwrap_or_default();
    let unchecked = |reason| format!("The model could not check that this is safe: {reason}.");
    let hazards = teardown.hazards.iter().map(|it| describe(instance, it));
    Vec::from_iter(hazards.chain(teardown.inconclusive.map(unchecked)))
}

fn describe(instance: &Instance, hazard: &Hazard) -> String {
    let consequence = match hazard.dangerous {
        true => "It may hang or touch freed memory, and cuspec itself would never run it on a GPU.",
        false => "A failure of this program is then no bug in CUDA, and a pass proves nothing.",
    };
    let verdict = hazard.kind.verdict();
    let file = &instance.source.path;
    let line = instance.source.line(hazard.diagnostic.span);
    let message = &hazard.diagnostic.message;
    format!("The model's verdict is `{verdict}`, at {file}:{line}: {message}. {consequence}")
}
