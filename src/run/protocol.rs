//! What a parent and a worker say to each other: one JSON value a line, starting with a [`Setup`].

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::hardware::Trial;
use super::{Platform, Record, Terms};
use crate::cuda;
use crate::plan::{Facts, Point};
use crate::spec::Source;
use crate::spec::words::keywords;

keywords! {
    /// The backend that was asked for.
    Choice { Auto = "auto", Gpu = "gpu", Model = "model" }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub choice: Choice,
    pub cuda: cuda::Options,
    pub address_space: Option<u64>,
}

/// An instance, and its place in the order of the run.
pub type Job = (usize, Point);

pub type Environment = Vec<(String, String)>;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Comes first.
    Suite(Vec<Arc<Source>>),
    /// Comes second.
    Terms(Box<Terms>),
    /// `ahead` lets another thread plan and gate while the device runs.
    Judge {
        jobs: Vec<Job>,
        ahead: bool,
    },
    Run(Trial),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The driver has started, or the model was taken.
    Found(Box<Machine>),
    /// The device can run instances.
    Ready,
    Unavailable(Unavailable),
    Judged(usize, Record),
    /// The job needs another process: one that is kept for this environment, or else fresh ones.
    Elsewhere(usize, Option<Environment>),
    Ran {
        finding: Option<Finding>,
        spent: bool,
    },
    /// The worker is of no further use, and will answer nothing more.
    Spent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub platform: Platform,
    pub facts: Facts,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{reason}")]
pub struct Unavailable {
    pub reason: String,
    /// An option is to blame, not the machine.
    pub is_usage: bool,
}

impl Unavailable {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_usage: false }
    }
}

impl From<cuda::Unavailable> for Unavailable {
    fn from(error: cuda::Unavailable) -> Self {
        Self { reason: error.to_string(), is_usage: matches!(error, cuda::Unavailable::Usage(_)) }
    }
}

pub fn encode(message: &impl Serialize, out: &mut impl std::io::Write) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, message)?;
    out.write_all(b"\n")
}
