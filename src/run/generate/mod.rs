//! Random programs that the model finds race-free, written as specs that expect what the model computes.
//!
//! A program is drafted with no thought for ordering. Each hazard that the model finds is then mended with as little
//! ordering as will do, so that if the model promises too much, a perturbed GPU run has every chance to show it.

mod answers;
mod draft;
mod graphs;
mod mend;
mod moves;
mod program;

use super::order::hash;
use super::os;
use crate::model::{self, Model};
use crate::plan::parallel;

/// The specs numbered from 0, each as its name and its text. Each depends only on the seed and its number.
pub fn generate(seed: u64, numbers: std::ops::Range<u32>) -> Vec<(String, String)> {
    // A program must not depend on the machine that made it.
    let facts = crate::plan::Facts { page_size: 4 << 10, ..model::facts() };
    let queue = std::sync::Mutex::new(numbers);
    let mut specs = parallel::in_parallel(parallel::cores(), |_| {
        let mut model = Model::new(&facts);
        let spec = |number: u32| {
            let name = format!("random-{seed}-{number:06}");
            let attempts = (0..).map(|attempt| fastrand::Rng::with_seed(hash(attempt, &name)));
            let text = attempts
                .into_iter()
                .find_map(|mut dice| mend::finish(draft::draft(&mut dice), &mut dice, &facts, &mut model));
            (name, text.unwrap_or_default())
        };
        std::iter::from_fn(|| os::lock(&queue).next()).map(spec).collect::<Vec<_>>()
    })
    .concat();
    specs.sort();
    specs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::steps::Operation;

    #[test]
    fn programs_reach_every_kind_of_step() {
        let all: String = generate(1, 0..150).into_iter().map(|(_, text)| text).collect();
        let is_used = |key: &&&str| ["- ", "{"].iter().any(|before| all.contains(&format!("{before}{key}: ")));
        assert_eq!(Operation::KEYS.iter().filter(|key| !is_used(key)).collect::<Vec<_>>(), [] as [&&str; 0]);
        assert!(all.matches("equals: {u32: [").count() > 600, "too few buffers are checked");
    }
}
