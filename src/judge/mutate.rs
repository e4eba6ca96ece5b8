//! Drops each sync, wait and update in turn, to find those that no instance of their case needs.

use std::collections::BTreeMap;

use super::finding::Finding;
use crate::exec::{self, Until};
use crate::model::Model;
use crate::os::threads;
use crate::plan::{Facts, Instance, NotPlanned, Op, Point, Step, Suite, Variant, Work};
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, Span};

/// Each mutant is a run of the whole instance, so the cost is their number times its steps. An
/// instance may have this many mutants whatever its length.
const MUTANTS_ALWAYS_ALLOWED: usize = 100;
/// An instance with more mutants is refused if all their steps together are more than this.
const MOST_MUTANT_STEPS: usize = 500_000;

/// What came of one case's mutants.
pub struct Mutation {
    /// The case's first instance.
    pub point: Point,
    pub noticed: usize,
    pub survivors: Vec<Span>,
    /// Steps whose effect only a GPU could see.
    pub undecided: usize,
    /// Instances without an `xfail` that fail as they stand, and so can notice nothing.
    pub failing: usize,
    /// Why the first instance that cannot be planned, or is too large, was left out.
    pub mistakes: Vec<Diagnostic>,
}

/// A mutant's outcome is the greatest that any instance gives it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MutantOutcome {
    Survived,
    Undecided,
    Noticed,
}

/// `points` are in the order of [`Suite::select`], and so is the result. Once `stop` returns true,
/// the work ends early and the result means nothing.
pub fn mutate(suite: &Suite, facts: &Facts, points: &[Point], stop: fn() -> bool) -> Vec<Mutation> {
    let cases = points.chunk_by(|one, other| (one.spec, one.case) == (other.spec, other.case));
    let cases = Vec::from_iter(cases);
    threads::map(&cases, |case| mutate_case(suite, facts, case, stop))
}

fn mutate_case(suite: &Suite, facts: &Facts, points: &[Point], stop: fn() -> bool) -> Mutation {
    let model = &mut Model::new(facts);
    let mut outcomes = BTreeMap::new();
    let mut failing = 0;
    let mut mistakes = vec![];
    for &point in points.iter().take_while(|_| !stop()) {
        let plan = match suite.plan(point, facts) {
            Ok(plan) => plan,
            Err(NotPlanned::Invalid(diagnostics)) if mistakes.is_empty() => {
                mistakes = diagnostics;
                continue;
            }
            Err(_) => continue,
        };
        let candidates = candidates(&plan.instance);
        if let Some(problem) = too_large(&plan.instance, candidates.len(), suite.case(point).span) {
            mistakes = vec![problem];
            break;
        }
        let is_modelled = match run(model, &plan.instance) {
            None => true,
            Some(finding) if finding.kind == VerdictKind::Unmodelled => false,
            Some(finding) => {
                failing += usize::from(!finding.is_skip() && plan.xfails.is_empty());
                continue;
            }
        };
        let is_watched = watches_progress(&plan.instance);
        for (span, is_update) in candidates {
            let outcome = outcomes.entry(span).or_insert(MutantOutcome::Survived);
            if *outcome == MutantOutcome::Noticed || stop() {
                continue;
            }
            let finding = match suite.resolve(point, facts, Variant::Without(span)) {
                Ok(mutant) => run(model, &mutant),
                Err(why) => Some(why.into()),
            };
            match finding {
                Some(finding) if is_modelled || finding.kind != VerdictKind::Unmodelled => {
                    *outcome = MutantOutcome::Noticed
                }
                // The model knows the order of a spec's own kernels, but not what they compute.
                Some(_) if is_update || is_watched => *outcome = MutantOutcome::Undecided,
                _ => {}
            }
        }
    }
    let with = |wanted: MutantOutcome| {
        let found = outcomes.iter().filter(move |&(_, &got)| got == wanted);
        found.map(|(&span, _)| span)
    };
    Mutation {
        point: points[0],
        noticed: with(MutantOutcome::Noticed).count(),
        survivors: with(MutantOutcome::Survived).collect(),
        undecided: with(MutantOutcome::Undecided).count(),
        failing,
        mistakes,
    }
}

/// Whether the instance reads a counter or the free memory. Either may depend on any sync, and only
/// a GPU can tell on which.
fn watches_progress(instance: &Instance) -> bool {
    let reads_free_memory = |step: &Step| match &step.op {
        Op::Raw(call) => matches!(call.function.name(), "cuMemGetInfo" | "cudaMemGetInfo"),
        _ => false,
    };
    instance.saved.iter().any(|saved| saved.is_counter)
        || instance.steps.iter().any(reads_free_memory)
}

fn too_large(instance: &Instance, mutants: usize, case: Span) -> Option<Diagnostic> {
    let steps: usize = instance.steps.iter().map(|s| 1 + s.nodes().len()).sum();
    (mutants > MUTANTS_ALWAYS_ALLOWED && mutants * steps > MOST_MUTANT_STEPS).then(|| {
        let message =
            format!("this case is over the limit of `mutate`: {mutants} mutants of {steps} steps");
        Diagnostic::new(case, message)
            .note(format!(
                "a case with more than {MUTANTS_ALWAYS_ALLOWED} mutants may have \
                 {MOST_MUTANT_STEPS} steps in all of them together"
            ))
            .help("split the case, or write its repeated steps with `repeat`")
    })
}

fn run(model: &mut Model, instance: &Instance) -> Option<Finding> {
    match exec::run(model, instance, Until::End) {
        Ok(outcome) => Finding::of(instance, &outcome),
        Err(refusal) => Some(refusal.into()),
    }
}

/// Where each step or node that may be dropped is written, and whether it is an update.
fn candidates(instance: &Instance) -> BTreeMap<Span, bool> {
    let waits = |work: &Work| matches!(work, Work::Wait { .. } | Work::WaitValue { .. });
    let mut found = BTreeMap::new();
    for step in instance.steps.iter().filter(|step| step.errors.is_empty()) {
        match &step.op {
            Op::Sync(_) | Op::Poll(_) => _ = found.insert(step.origin.span, false),
            Op::Enqueue { work, .. } if waits(work) => _ = found.insert(step.origin.span, false),
            Op::Update(_) => _ = found.insert(step.origin.span, true),
            _ => {
                let nodes = step.nodes().into_iter().filter(|node| waits(&node.work));
                found.extend(nodes.map(|node| (node.origin.span, false)));
            }
        }
    }
    found
}
