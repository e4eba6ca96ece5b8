//! The runs that are made on hardware for one instance.

use super::finding::Finding;
use super::gate::{GatedCase, Program, SafeInstance};
use super::hardware::{Declined, Hardware, Trial};
use super::hash::hash;
use super::options::Judge;
use crate::exec::Perturbation;
use crate::plan::Point;
use crate::spec::words::VerdictKind;

/// Runs an instance and its controls, and remembers what the verdict needs besides the findings.
pub(super) struct Trials<'a> {
    pub judge: Judge<'a>,
    pub point: Point,
    pub case: &'a GatedCase,
    pub hardware: &'a mut dyn Hardware,
    /// Some run found the libraries that it needs.
    pub reached_hardware: bool,
    /// The first caveat that any run had.
    pub caveat: Option<String>,
    /// Some run found that the hardware overlaps no two streams.
    pub is_serial: bool,
}

impl Trials<'_> {
    /// Runs `steps`, which are all of `program` or its first part. `None` means that they passed.
    pub fn run(
        &mut self,
        program: &Program,
        steps: SafeInstance,
        perturbation: Option<Perturbation>,
    ) -> Result<Option<Finding>, Declined> {
        let judge = self.judge;
        let trial = Trial {
            point: self.point,
            variant: program.variant,
            steps: steps.steps.len(),
            timeout: self.case.timeout,
            perturbation,
            isolated: judge.isolates(&self.case.whole.instance) || judge.isolates(&steps),
        };
        let result = self.hardware.run(steps, &trial)?;
        let kind = result.finding.as_ref().map(|finding| finding.kind);
        self.reached_hardware |= kind != Some(VerdictKind::Missing);
        self.caveat = self.caveat.take().or(result.caveat);
        self.is_serial |= result.is_serial;
        Ok(result.finding)
    }

    /// How to perturb a run: at the program's hazard if it has one, and otherwise at random, by
    /// the seed, the id and the round alone.
    pub fn perturbation(&self, program: &Program, round: u32, strength: u32) -> Perturbation {
        // Two nodes of one graph have the same step, and delaying its launch would not part them.
        if let Some(hazard) = program.first_hazard()
            && let Some(step) = hazard.earlier.filter(|&earlier| earlier != hazard.step)
        {
            return Perturbation::Aimed { step, strength };
        }
        let id = self.judge.suite.id(self.point);
        let seed = hash(self.judge.options.perturb.unwrap_or(0), &id);
        Perturbation::Scattered {
            seed: hash(seed.wrapping_add(round.into()), ""),
        }
    }
}
