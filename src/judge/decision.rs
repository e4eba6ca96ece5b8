//! Decides what to run of a gated instance, and what verdict those runs come to.

use std::time::Instant;

use super::finding::Finding;
use super::gate::Gated;
use super::hardware::{Declined, Hardware};
use super::options::Judge;
use super::trials::Trials;
use super::verdict::{Repeats, Verdict};
use super::{controls, repeats, timeline, xfail};
use crate::plan::{Instance, Point, Variant, Xfail};
use crate::spec::words::{Backend, VerdictKind};

impl Judge<'_> {
    /// On the model backend, `hardware` serves only for repeats.
    pub fn judge(&self, gated: &Gated, hardware: &mut dyn Hardware) -> Result<Verdict, Declined> {
        let started = Instant::now();
        let mut verdict = match &gated.case {
            Err(finding) => (**finding).clone().into(),
            Ok(case) => judge_case(Trials {
                judge: *self,
                point: gated.point,
                case,
                hardware,
                reached_hardware: false,
                caveat: None,
                is_serial: false,
            })?,
        };
        verdict.time = gated.time + started.elapsed();
        Ok(verdict)
    }

    /// The verdict on an instance one of whose runs never returned. `variant` says which run, and
    /// `describe` gives the finding from that run's steps.
    pub fn judge_unfinished(
        &self,
        point: Point,
        variant: Variant,
        describe: impl FnOnce(Option<&Instance>) -> Finding,
    ) -> Verdict {
        let Ok(plan) = self.suite.plan(point, &self.options.facts) else {
            return describe(None).into();
        };
        let mut controls = plan.controls.iter();
        let finding = match controls.find(|control| variant == Variant::Control(control.index)) {
            Some(control) => {
                let instance = self.resolve(point, variant).ok();
                controls::in_control(control, describe(instance.as_ref()))
            }
            None => {
                let finding = describe(Some(&plan.instance)).located(&plan.instance);
                xfail::apply(self.in_force(&plan.xfails), &plan.instance, finding)
            }
        };
        Verdict {
            steps: plan.instance.steps.len(),
            ..finding.into()
        }
    }

    fn in_force<'x>(&self, xfails: &'x [Xfail]) -> &'x [Xfail] {
        if self.options.no_xfail { &[] } else { xfails }
    }
}

fn judge_case(mut trials: Trials) -> Result<Verdict, Declined> {
    let options = trials.judge.options;
    let instance = &trials.case.whole.instance;
    let mut verdict = Verdict::default();
    verdict.finding = match controls::first_mistake(trials.case) {
        Some(mistake) => Some(mistake),
        None => decide(&mut trials, &mut verdict)?,
    };
    if let Some(race) = &verdict.finding
        && race.kind == VerdictKind::Race
    {
        verdict.timeline = timeline::around(instance, race);
    }
    verdict.emulated = options.backend == Backend::Gpu
        && trials.reached_hardware
        && instance.page_size > options.facts.page_size;
    verdict.steps = instance.steps.len();
    verdict.caveat = trials.caveat;
    Ok(verdict)
}

/// Runs the case and then, unless it failed, its controls. It fills in their parts of `verdict`.
fn decide(trials: &mut Trials, verdict: &mut Verdict) -> Result<Option<Finding>, Declined> {
    let instance = &trials.case.whole.instance;
    let xfails = trials.judge.in_force(&trials.case.xfails);
    let unmodelled = match run_case(trials, &mut verdict.repeats)? {
        Some(finding) if finding.kind != VerdictKind::Unmodelled => {
            let finding = finding.located(instance);
            return Ok(Some(xfail::apply(xfails, instance, finding)));
        }
        passed_or_unmodelled => passed_or_unmodelled,
    };
    Ok(match controls::run_all(trials, &mut verdict.controls)? {
        Some(problem) if problem.kind == VerdictKind::Toothless => {
            Some(xfail::apply(xfails, instance, problem))
        }
        Some(problem) if !problem.is_skip() => Some(problem),
        skip => unmodelled
            .or_else(|| xfail::unexpected_pass(xfails))
            .or(skip),
    })
}

fn run_case(trials: &mut Trials, tally: &mut Option<Repeats>) -> Result<Option<Finding>, Declined> {
    let options = trials.judge.options;
    let program = &trials.case.whole;
    let on_gpu = options.backend == Backend::Gpu;
    let allow_races = on_gpu && options.allow_races;
    let obstacle = match allow_races {
        true => program.danger(),
        false => program.first_hazard(),
    };
    match (obstacle, program.safe()) {
        (None, Some(steps)) if on_gpu || options.repeat > 1 => repeats::run(trials, steps, tally),
        (Some(hazard), _) if on_gpu => {
            if let Some(part) = program.part_before(hazard)
                && let Some(finding) = trials.run(program, part, None)?
                && !finding.is_skip()
            {
                return Ok(Some(finding));
            }
            let finding = Finding::from(hazard);
            Ok(Some(match allow_races {
                true => finding.noted("this is not safe to run on a GPU, even with --allow-races"),
                false => finding,
            }))
        }
        // Either the model is the backend, or it did not get to the end.
        _ => Ok(program.prediction()),
    }
}
