//! `cuspec export`.

use std::path::PathBuf;

use super::exit::{Error, Exit};
use super::filters::find_one;
use super::options::{BackendOptions, one_of};
use super::output;
use super::pose::PoseOptions;
use super::selection::{Selection, report_broken};
use crate::exec::{self, Hazard, Until};
use crate::export::program;
use crate::model::Model;
use crate::plan::{Facts, Instance, NotPlanned, Point, Suite};
use crate::spec::words::{Backend, Keyword};
use crate::workers::{BackendChoice, Runner};

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct ExportCommand {
    /// A spec file, or a folder of them [default: the file that the id names]
    path: Option<PathBuf>,
    /// The instance's id as `cuspec list` prints it, or a regex that matches no other
    id: String,
    /// With `model`, plan with the model's facts even if a GPU can run the instance
    #[arg(long, value_parser = one_of(BackendChoice::ALL))]
    backend: Option<BackendChoice>,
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
        let (mut facts, device) = machine(self.backend, self.pose, &suite, point)?;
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
        notes
            .extend(device.map(|name| format!("It is planned with the facts of this GPU: {name}")));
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

/// The facts to plan with, and the name of the GPU if they are one's. A case may expect a fact,
/// such as the total memory, so with the model's it could fail on a GPU that is right.
fn machine(
    backend: Option<BackendChoice>,
    pose: PoseOptions,
    suite: &Suite,
    point: Point,
) -> Result<(Facts, Option<String>), Error> {
    let mut options = BackendOptions::default();
    options.workers.pose = pose;
    let request = options.request()?;
    let of_model = (request.model_facts.clone(), None);
    if backend == Some(BackendChoice::Model) || request.choice == BackendChoice::Model {
        return Ok(of_model);
    }
    let can_run =
        |facts: &Facts| !matches!(suite.plan(point, facts), Err(NotPlanned::Unsupported(_)));
    match Runner::start(request)?.connect(&Suite::from_sources([])) {
        Ok(found) if found.platform.backend == Backend::Gpu && can_run(&found.facts) => {
            Ok((found.facts, Some(found.platform.device)))
        }
        Err(error) => {
            output::warn(&format!(
                "the program is planned for the model's device: {error}"
            ));
            Ok(of_model)
        }
        Ok(_) => Ok(of_model),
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
