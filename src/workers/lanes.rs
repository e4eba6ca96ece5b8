//! How many workers run side by side.
//!
//! Processes take turns on a GPU, so on a plain driver one worker is fastest. Behind a layer that
//! forwards each call, or that crashes often, a worker mostly waits, and several finish sooner.

use std::time::Duration;

use super::backend::BackendRequest;
use crate::judge::JudgeOptions;
use crate::os::threads;
use crate::results::Backend;
use crate::spec::Attribute;
use crate::spec::units::GIB;

/// Starting more CUDA processes at once gains nothing.
const MOST_PROCESSES: usize = 8;
/// How much device memory to allow for each process.
const MEMORY_PER_PROCESS: u64 = 4 * GIB;
const MOST_BEHIND_A_LAYER: usize = 4;
/// How long one worker runs before its pace is judged.
const TRIAL: Duration = Duration::from_secs(10);
/// A run that would need longer than this for the rest is slow.
const SLOW: Duration = Duration::from_secs(60);

/// The long-lived workers of a run.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub count: usize,
    /// All but the first start only if the run is slow.
    pub only_if_slow: bool,
}

impl Lanes {
    pub const ONE: Self = Self::exactly(1);

    const fn exactly(count: usize) -> Self {
        Self {
            count,
            only_if_slow: false,
        }
    }

    pub fn choose(request: &BackendRequest, options: &JudgeOptions, has_layer: bool) -> Self {
        match (request.jobs, options.backend) {
            _ if request.trace => Self::ONE,
            (Some(jobs), _) => Self::exactly(jobs.get()),
            (None, Backend::Model) => Self::exactly(threads::cores()),
            (None, Backend::Gpu) if has_layer => Self {
                // A forwarding layer's server needs cores too.
                count: room(request, options)
                    .min(MOST_BEHIND_A_LAYER)
                    .min(threads::cores() / 2)
                    .max(1),
                only_if_slow: true,
            },
            (None, Backend::Gpu) => Self::ONE,
        }
    }
}

/// How many processes the GPU has room for.
pub fn room(request: &BackendRequest, options: &JudgeOptions) -> usize {
    // Any compute mode but the default admits one process at most, and traces must not mix.
    match options.facts.has(Attribute::ComputeMode) || request.trace {
        true => 1,
        false => (options.facts.device_memory / MEMORY_PER_PROCESS) as usize,
    }
}

/// How many fresh processes may start at once.
pub fn most_starting(request: &BackendRequest, options: &JudgeOptions) -> usize {
    let allowed = request.jobs.map_or(MOST_PROCESSES, |jobs| jobs.get());
    room(request, options).min(allowed).min(threads::cores())
}

pub fn is_slow(elapsed: Duration, done: usize, total: usize) -> bool {
    let rest = elapsed.as_secs_f64() * (total - done) as f64 / done as f64;
    elapsed >= TRIAL && rest > SLOW.as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_slow_once_its_trial_shows_that_the_rest_needs_over_a_minute() {
        let is_slow = |seconds, done| is_slow(Duration::from_secs(seconds), done, 8000);
        assert!(is_slow(10, 400) && is_slow(10, 0) && is_slow(100, 4000));
        assert!(!is_slow(9, 0) && !is_slow(10, 2000) && !is_slow(100, 7000));
    }
}
