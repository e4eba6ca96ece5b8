//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::exit::{Error, is_in_ci};
use super::pose::PoseOptions;
use crate::cuda;
use crate::os::shell::SHELL;
use crate::results::secrets::{HIDDEN, shown_command};
use crate::results::{Layers, Platform, Settings, Shard, layers};
use crate::spec::Literal;
use crate::spec::words::{Keyword, VerdictKind};
use crate::workers::{BackendChoice, BackendRequest};

/// All that says how to run the selected instances.
#[derive(Args, Clone, Default)]
pub struct RunOptions {
    #[command(flatten)]
    pub sharding: ShardOptions,
    #[command(flatten)]
    pub backend: BackendOptions,
    #[command(flatten)]
    pub flakes: FlakeOptions,
    #[command(flatten)]
    pub strictness: StrictnessOptions,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Backend")]
pub struct BackendOptions {
    /// Where to run; auto takes the model only on a machine with no NVIDIA GPU and no NVIDIA driver
    /// [default: auto]
    #[arg(long, value_parser = one_of(BackendChoice::ALL))]
    pub backend: Option<BackendChoice>,
    /// Which GPU [default: 0]
    #[arg(long, value_name = "N")]
    pub device: Option<u32>,
    /// A libcudart to use for its major version (repeatable)
    #[arg(long, value_name = "FILE")]
    pub cudart: Vec<PathBuf>,
    /// The driver library to use in place of libcuda.so.1 or nvcuda.dll
    #[arg(long, value_name = "FILE")]
    pub driver: Option<PathBuf>,
    #[command(flatten)]
    pub workers: WorkerOptions,
}

/// The options of the backend that the model has too.
#[derive(Args, Clone, Default)]
pub struct WorkerOptions {
    /// Start each worker under this command, such as 'compute-sanitizer --tool memcheck'
    /// (repeatable; the first is outermost)
    #[arg(long, value_name = "COMMAND", value_parser = command, help_heading = "Backend")]
    wrap: Vec<String>,
    /// The time limit of each instance whose case names none [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Backend")]
    timeout: Option<u64>,
    /// How many workers run at once [default: one a core on the model; on a GPU one, and up to
    /// four behind a slow layer]
    #[arg(short, long, value_name = "N", help_heading = "Backend")]
    jobs: Option<NonZeroUsize>,
    /// Print every failure, and not only a few examples and the summary
    #[arg(short, long, help_heading = "Backend")]
    pub verbose: bool,
    /// Print each CUDA call with its arguments before it is made, and then its result
    #[arg(long, help_heading = "Backend")]
    trace: bool,
    #[command(flatten)]
    pub pose: PoseOptions,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Flake hunting")]
pub struct FlakeOptions {
    /// Run each instance N times; runs that disagree make it flaky
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    /// Run instances in a random order, which the seed fixes
    #[arg(long, value_name = "SEED", require_equals = true)]
    pub shuffle: Option<Option<u64>>,
    /// Add delays and copies that change timing and never ordering
    #[arg(long, value_name = "SEED", require_equals = true)]
    perturb: Option<Option<u64>>,
    /// Give every run a fresh process
    #[arg(long)]
    isolate: bool,
    /// Let the GPU decide what the model calls a race, unless it is unsafe to run
    #[arg(long)]
    allow_races: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Strictness")]
pub struct StrictnessOptions {
    /// Ignore xfail, so that expected failures fail
    #[arg(long)]
    no_xfail: bool,
    /// Count these skips as failures (comma-separated)
    #[arg(long, value_name = "SKIPS", value_delimiter = ',', value_parser = one_of(DENIABLE))]
    deny: Vec<VerdictKind>,
}

/// The options that say which failures count, and what the first one does.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Strictness")]
pub struct FailureOptions {
    /// Stop at the first failure
    #[arg(long)]
    pub fail_fast: bool,
    /// An earlier results.json, whose failures are reported but do not fail this run
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// A YAML list of failures to count as xfail, by id or by CUDA function
    #[arg(long, value_name = "FILE")]
    pub known: Option<String>,
}

#[derive(Args, Clone, Default)]
pub struct ShardOptions {
    /// Take the Kth of N parts, counting from 1, by a stable hash of the id
    #[arg(long, value_name = "K/N", value_parser = shard, help_heading = "Selection")]
    pub shard: Option<Shard>,
}

const DENIABLE: &[VerdictKind] = &[
    VerdictKind::Missing,
    VerdictKind::Inconclusive,
    VerdictKind::Unsupported,
    VerdictKind::Unmodelled,
];

pub fn one_of<T: Keyword + Send + Sync>(allowed: &[T]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(allowed.iter().map(|keyword| keyword.word()))
        .try_map(|word| T::from_word(&word).ok_or("not a known word"))
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    text.split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
        .filter(|&(index, count)| (1..=count).contains(&index))
        .map(|(index, count)| Shard { index, count })
        .ok_or("expected K/N with K from 1 to N, such as 2/4")
}

fn time(text: &str) -> Result<u64, &'static str> {
    match Literal::parse(text) {
        Ok(Some(Literal::Nanoseconds(time))) => u64::try_from(time).ok().filter(|&time| time > 0),
        _ => None,
    }
    .ok_or("expected a time above 0 with its unit, such as 5s or 500ms")
}

fn command(text: &str) -> Result<String, &'static str> {
    match SHELL.split(text) {
        None => Err("a quote is not closed"),
        Some(words) if words.is_empty() => Err("expected a command"),
        Some(_) if text.contains(HIDDEN) => Err("reports hide this value; put it back"),
        Some(_) => Ok(text.into()),
    }
}

impl BackendOptions {
    /// Every `--wrap` as one command.
    fn wrapper(&self) -> Option<String> {
        let commands = &self.workers.wrap;
        (!commands.is_empty()).then(|| commands.join(" "))
    }

    pub fn layers(&self, platform: &Platform) -> Layers {
        let runtimes = Vec::from_iter(self.cudart.iter().map(PathBuf::as_path));
        layers(platform, self.wrapper().as_deref(), &runtimes)
    }

    pub fn request(&self) -> Result<BackendRequest, Error> {
        let is_posed = !self.workers.pose.pose.is_empty();
        // These options say what to test, so the model must not quietly stand in for it.
        let wants_gpu = self.backend == Some(BackendChoice::Gpu)
            || self.driver.is_some()
            || self.device.is_some()
            || !self.cudart.is_empty()
            || !self.workers.wrap.is_empty();
        let choice = match self.backend {
            Some(BackendChoice::Model) => BackendChoice::Model,
            _ if is_posed && wants_gpu => {
                return Err(Error::usage(
                    "only the model can --pose, and this run asks for a GPU\n  \
                     = help: for the model, give `--backend model`",
                ));
            }
            _ if is_posed => BackendChoice::Model,
            _ if wants_gpu => BackendChoice::Gpu,
            _ => BackendChoice::Auto,
        };
        Ok(BackendRequest {
            choice,
            cuda: cuda::Options {
                device: self.device.unwrap_or(0),
                cudart: self.cudart.clone(),
                driver: self.driver.clone(),
                holds_given_up: 0,
            },
            jobs: self.workers.jobs,
            model_facts: self.workers.pose.facts()?,
            wrapper: self
                .wrapper()
                .and_then(|it| SHELL.split(&it))
                .unwrap_or_default(),
            trace: self.workers.trace,
        })
    }
}

impl RunOptions {
    /// Draws the seeds that were not given.
    pub fn settings(&self) -> Settings {
        let seed = |given: Option<u64>| given.unwrap_or_else(|| fastrand::u32(..).into());
        let is_denied = |kind: &VerdictKind| self.strictness.deny.contains(kind);
        Settings {
            repeat: self.flakes.repeat.unwrap_or(1),
            shuffle: self.flakes.shuffle.map(seed),
            perturb: self.flakes.perturb.map(seed),
            timeout: self.backend.workers.timeout,
            allow_races: self.flakes.allow_races,
            isolate: self.flakes.isolate,
            no_xfail: self.strictness.no_xfail,
            deny: DENIABLE.iter().copied().filter(is_denied).collect(),
            wrap: self.backend.wrapper().as_deref().map(shown_command),
            device: self.backend.device.filter(|&device| device > 0),
            ci: is_in_ci(),
            pose: self.backend.workers.pose.pose.clone(),
            shard: self.sharding.shard,
            ..Settings::default()
        }
    }
}
