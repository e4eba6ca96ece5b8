//! The gate: it plans an instance and its controls, and runs each on the model. Only it can make
//! a [`SafeInstance`].

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::finding::Finding;
use super::options::Judge;
use super::outcome::is_guess;
use super::timed::{self, RunWatcher};
use crate::calls::{self, LoweredInstance};
use crate::catalogue::Function;
use crate::exec::{self, Device, Hazard, Outcome, Until};
use crate::model::Model;
use crate::os::cache::CacheLines;
use crate::plan::{Control, FailedQuery, Instance, Plan, Point, Variant, Xfail};
use crate::spec::words::Backend;

/// An instance that the model followed to its end without finding a way to hang or to touch freed
/// memory. It may still race. Hardware accepts nothing else.
#[derive(Clone, Copy)]
pub struct SafeInstance<'a>(&'a Program);

impl SafeInstance<'_> {
    /// The instance's CUDA calls, on the GPU backend.
    pub(super) fn calls(self) -> Option<Arc<LoweredInstance>> {
        self.0.calls.clone()
    }
}

impl Deref for SafeInstance<'_> {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        &self.0.instance
    }
}

/// All that can be known of an instance without hardware.
pub struct Gated {
    pub(super) point: Point,
    /// The case, or why it cannot be planned.
    pub(super) case: Result<GatedCase, Box<Finding>>,
    /// How long the gate took.
    pub(super) time: Duration,
}

pub(super) struct GatedCase {
    pub whole: Program,
    pub timeout: Duration,
    pub xfails: Vec<Xfail>,
    /// Each control, with an error if it cannot be planned.
    pub controls: Vec<(Control, Result<Program, Box<Finding>>)>,
}

/// The steps of a case or of a control, and what the model made of them.
pub struct Program {
    pub(super) variant: Variant,
    pub(super) instance: Instance,
    /// The model's outcome, or why it did not get to the end.
    forecast: Result<Outcome, Box<Finding>>,
    /// If a hazard is only a guess, the steps up to the call that the model expects to fail.
    certain_part: Option<Box<Program>>,
    /// The calls, which are lowered here so that the thread which drives the GPU need not.
    calls: Option<Arc<LoweredInstance>>,
}

impl Program {
    /// The model's finding, or `None` if it predicts a pass.
    pub(super) fn prediction(&self) -> Option<Finding> {
        match &self.forecast {
            Ok(outcome) => Finding::of(&self.instance, outcome),
            Err(finding) => Some((**finding).clone()),
        }
    }

    pub(super) fn first_hazard(&self) -> Option<&Hazard> {
        self.forecast.as_ref().ok()?.teardown.hazards.first()
    }

    /// The first hazard that must never reach a GPU.
    pub(super) fn danger(&self) -> Option<&Hazard> {
        let hazards = &self.forecast.as_ref().ok()?.teardown.hazards;
        hazards.iter().find(|hazard| hazard.dangerous)
    }

    pub fn safe(&self) -> Option<SafeInstance<'_>> {
        let is_safe = self.forecast.is_ok() && self.danger().is_none();
        is_safe.then_some(SafeInstance(self))
    }

    /// If the hazard is only a guess, the steps that a GPU may run to see whether it gets that far.
    pub(super) fn part_before(&self, hazard: &Hazard) -> Option<SafeInstance<'_>> {
        let outcome = self.forecast.as_ref().ok()?;
        let part = self.certain_part.as_deref()?;
        part.safe().filter(|_| is_guess(hazard, outcome))
    }

    fn new(variant: Variant, instance: Instance, outcome: Result<Outcome, Box<Finding>>) -> Self {
        let forecast = match outcome {
            Ok(outcome)
                if outcome.teardown.inconclusive.is_some()
                    && let Some(finding) = Finding::of(&instance, &outcome) =>
            {
                Err(Box::new(finding))
            }
            other => other,
        };
        Self {
            variant,
            instance,
            forecast,
            certain_part: None,
            calls: None,
        }
    }

    /// Prepares an instance for a GPU: runs it on the model with no time limit, and lowers it.
    fn for_gpu(variant: Variant, instance: Instance, model: &mut dyn Device) -> Self {
        let outcome = exec::run(model, &instance, Until::End);
        let outcome = outcome.map_err(|refusal| Box::new(refusal.into()));
        Self {
            calls: Some(Arc::new(LoweredInstance::new(&instance))),
            ..Self::new(variant, instance, outcome)
        }
    }

    fn with_certain_part(mut self, model: &mut dyn Device) -> Self {
        if let Ok(outcome) = &self.forecast
            && let Some(refused) = outcome.refused_step
            && outcome
                .teardown
                .hazards
                .iter()
                .any(|it| is_guess(it, outcome))
        {
            let mut part = self.instance.clone();
            part.truncate(refused + 1);
            self.certain_part = Some(Box::new(Self::for_gpu(self.variant, part, model)));
        }
        self
    }
}

impl Gated {
    /// The case's own steps, if it could be planned.
    pub fn instance(&self) -> Option<&Instance> {
        self.case.as_ref().ok().map(|case| &case.whole.instance)
    }

    /// The CUDA functions that the case's own steps call.
    pub fn functions(&self) -> Vec<Function> {
        let Ok(GatedCase { whole, .. }) = &self.case else {
            return vec![];
        };
        match &whole.calls {
            Some(lowered) => lowered.functions.clone(),
            None => calls::functions(&whole.instance),
        }
    }

    /// Lists the memory that a run of the case's own steps on a GPU reads most.
    pub fn list_memory(&self, lines: &mut CacheLines) {
        if let Ok(GatedCase { whole, .. }) = &self.case
            && let Some(lowered) = &whole.calls
        {
            lines.add(&*whole.instance.buffers);
            lines.add(&*whole.instance.steps);
            lowered.list_memory(lines);
        }
    }

    /// Roughly how many steps the case and its controls have, as a measure of their memory.
    pub fn size(&self) -> usize {
        self.case.as_ref().map_or(1, |case| {
            case.whole.instance.steps.len().max(1) * (1 + case.controls.len())
        })
    }
}

impl Judge<'_> {
    /// `model` must be the model with this judge's facts. On the model backend these are the runs
    /// that count, so there they have a time limit and `watcher` is told of them.
    pub fn gate(&self, point: Point, model: &mut dyn Device, watcher: &dyn RunWatcher) -> Gated {
        // Decoding the file, if it is the first use of it, is no part of this instance's time.
        self.suite.case(point);
        let started = Instant::now();
        let case = match self.suite.plan(point, &self.options.facts) {
            _ if let Some(query) = self.failed_query_behind(point) => {
                let finding = Finding::of_harness(query.function, query.error, &query.message);
                Err(Box::new(finding))
            }
            Ok(plan) => Ok(self.gate_plan(point, plan, model, watcher)),
            Err(why) => Err(Box::new(why.into())),
        };
        Gated {
            point,
            case,
            time: started.elapsed(),
        }
    }

    /// A query that the driver failed, and whose answer would change the instance's plan.
    fn failed_query_behind(&self, point: Point) -> Option<&FailedQuery> {
        let facts = &self.options.facts;
        let plan = |facts| {
            let plan = self.suite.plan(point, facts);
            format!("{:?}", plan.map(|it| (it.instance, it.xfails, it.controls)))
        };
        let mut failed = facts.failed_queries.iter();
        failed.find(|query| plan(facts) != plan(&query.otherwise))
    }

    /// Plans and gates the first `steps` steps of a case or a control, as another process did.
    pub fn gate_again(
        &self,
        point: Point,
        variant: Variant,
        steps: usize,
    ) -> Result<Program, Box<Finding>> {
        let mut instance = self.resolve(point, variant)?;
        instance.truncate(steps);
        let mut model = Model::new(&self.options.facts);
        Ok(Program::for_gpu(variant, instance, &mut model))
    }

    fn gate_plan(
        &self,
        point: Point,
        plan: Plan,
        model: &mut dyn Device,
        watcher: &dyn RunWatcher,
    ) -> GatedCase {
        let is_default = self.suite.case(point).timeout.is_none();
        let timeout = self.options.timeout.filter(|_| is_default);
        let timeout = timeout.unwrap_or(plan.timeout);
        let mut check = |variant, instance| match self.options.backend {
            Backend::Model => {
                let outcome = timed::run(model, &instance, variant, timeout, Until::End, watcher);
                Program::new(variant, instance, outcome)
            }
            Backend::Gpu => Program::for_gpu(variant, instance, model).with_certain_part(model),
        };
        let whole = check(Variant::Whole, plan.instance);
        let controls = plan.controls.into_iter().map(|control| {
            let variant = Variant::Control(control.index);
            let resolved = self.resolve(point, variant);
            (control, resolved.map(|instance| check(variant, instance)))
        });
        GatedCase {
            whole,
            timeout,
            xfails: plan.xfails,
            controls: controls.collect(),
        }
    }

    pub(super) fn resolve(&self, point: Point, variant: Variant) -> Result<Instance, Box<Finding>> {
        let resolved = self.suite.resolve(point, &self.options.facts, variant);
        resolved.map_err(|why| Box::new(why.into()))
    }
}
