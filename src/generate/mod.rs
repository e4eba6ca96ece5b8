//! Makes random specs that expect what the model computes, so that a GPU run tests the model.
//!
//! `moves` drafts a program with no thought for ordering, or for whether CUDA accepts its calls.
//! `mend` then runs it on the model again and again. It removes each hazard with as little ordering
//! as will do, makes each refused call expect the model's error, and drops each step whose result
//! the model does not know.

mod answers;
mod contexts;
mod draft;
mod drafter;
mod mend;
mod moves;

pub use contexts::Neighbour;

use crate::judge::hash;
use crate::model;
use crate::os::threads;
use crate::plan::Facts;

/// The specs numbered from 0, each as its name and its text. Each depends only on the seed, its
/// number and the neighbours that it may use.
pub fn generate(
    seed: u64,
    numbers: std::ops::Range<u32>,
    neighbours: &[Neighbour],
) -> Vec<(String, String)> {
    // A program must not depend on the machine that made it.
    let facts = &Facts {
        page_size: 4 << 10,
        ..model::facts()
    };
    let names = Vec::from_iter(numbers.map(|number| format!("random-{seed}-{number:06}")));
    threads::map(&names, |name| (name.clone(), spec(name, neighbours, facts)))
}

/// Drafts until a draft can be mended. Nearly every first one can.
fn spec(name: &str, neighbours: &[Neighbour], facts: &Facts) -> String {
    let mended = (0..).find_map(|attempt| {
        let dice = &mut fastrand::Rng::with_seed(hash(attempt, name));
        mend::finish(moves::draft(dice, neighbours), dice, facts)
    });
    mended.expect("the attempts never run out")
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;
    use crate::spec::steps::Operation;

    #[test]
    fn programs_reach_every_kind_of_step_and_many_refusals() {
        const REFUSED: [&str; 7] = [
            "alloc",
            "copy_2d",
            "end_capture",
            "launch",
            "map",
            "sync",
            "update",
        ];
        let mut unused = Operation::KEYS.to_vec();
        // The model cannot say what to expect of a `call`.
        unused.retain(|&key| key != "call");
        let mut checked_buffers = 0;
        let mut never_refused = REFUSED.to_vec();
        // Drafting is slow in a debug build, so this stops as soon as it has seen everything.
        for first in (0..500).step_by(10) {
            for (_, text) in [&[], Neighbour::value_variants()]
                .into_iter()
                .flat_map(|neighbours| generate(1, first..first + 10, neighbours))
            {
                checked_buffers += text.matches("equals: {u32: [").count();
                let is_used = |key| {
                    ["- ", "{", "["]
                        .map(|before| format!("{before}{key}:"))
                        .iter()
                        .any(|start| text.contains(start))
                };
                unused.retain(|&key| !is_used(key));
                for step in text
                    .split("\n      - ")
                    .filter(|step| step.contains(" error: "))
                {
                    never_refused.retain(|key| !step.starts_with(&format!("{key}:")));
                }
            }
            if unused.is_empty() && never_refused.is_empty() {
                assert!(
                    checked_buffers > 3 * first as usize,
                    "too few buffers are checked"
                );
                return;
            }
        }
        panic!("never used: {unused:?}; never refused: {never_refused:?}");
    }

    #[test]
    fn programs_use_the_neighbours_that_are_asked_for_and_no_others() {
        let keys = [
            (Neighbour::Context, "within: other"),
            (Neighbour::Green, "within: green"),
            (Neighbour::Process, "process: child"),
            (Neighbour::Gpu, "gpu: 1"),
        ];
        for asked in keys.map(|(kind, _)| Some(kind)).into_iter().chain([None]) {
            for (_, text) in generate(2, 0..3, asked.as_slice()) {
                for (kind, key) in keys {
                    assert_eq!(text.contains(key), asked == Some(kind), "{text}");
                }
            }
        }
    }
}
