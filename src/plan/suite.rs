//! Spec files, and the instances that they expand to.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Facts, Instance};
use crate::spec::words::VerdictKind;
use crate::spec::{Diagnostic, ErrorCode, Source, Span};

pub struct Suite {
    /// Files that could not be read or decoded, or whose ids clash with an earlier file's.
    pub broken: Vec<BrokenFile>,
}

pub struct BrokenFile {
    pub source: Arc<Source>,
    /// Never empty; in the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

/// One instance of a suite. It means the same in every suite made from the same [`Suite::sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub spec: u32,
    pub case: u32,
    pub combination: u32,
}

/// Which instances the command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Whole ids, `axis=value` pairs and regexes.
    pub terms: Vec<String>,
    pub tags: Vec<String>,
    pub skips: Vec<String>,
}

/// A path or a filter that makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// An instance, and how to judge it.
pub struct Plan {
    pub instance: Instance,
    pub timeout: Duration,
    /// Those whose `when` holds.
    pub xfails: Vec<Xfail>,
    /// Those whose `when` holds.
    pub controls: Vec<Control>,
}

#[derive(Clone, Debug)]
pub struct Xfail {
    pub span: Span,
    pub reason: String,
    pub verdict: VerdictKind,
    pub error: Option<ErrorCode>,
    /// The `id` of the step that must be the one to fail.
    pub at: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct Control {
    pub name: String,
    pub span: Span,
    /// For [`Variant::Control`].
    pub index: usize,
}

/// Which form of a case to lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    Whole,
    Control(usize),
    /// Less the step or node whose [`super::Origin::span`] this is.
    Without(Span),
}

#[derive(Clone, Debug)]
pub enum NotPlanned {
    /// A requirement is false; the text names it.
    Unsupported(String),
    /// The spec is wrong; never empty.
    Invalid(Vec<Diagnostic>),
}

impl Suite {
    /// Reads files, and folders to any depth.
    pub fn load(_paths: &[PathBuf]) -> Result<Self, UsageError> {
        todo!()
    }

    pub fn from_sources(_sources: impl IntoIterator<Item = Arc<Source>>) -> Self {
        todo!()
    }

    /// The files that decoded.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        std::iter::empty()
    }

    /// The matching instances, by file, case and combination.
    pub fn select(&self, _filter: &Filter) -> Result<Vec<Point>, UsageError> {
        todo!()
    }

    pub fn id(&self, _point: Point) -> String {
        todo!()
    }

    pub fn source(&self, _point: Point) -> &Arc<Source> {
        todo!()
    }

    /// Where the case is named.
    pub fn case_span(&self, _point: Point) -> Span {
        todo!()
    }

    pub fn has_page_size_axis(&self, _point: Point) -> bool {
        todo!()
    }

    pub fn plan(&self, _point: Point, _facts: &Facts) -> Result<Plan, NotPlanned> {
        todo!()
    }

    pub fn lower(&self, _point: Point, _facts: &Facts, _variant: Variant) -> Result<Instance, NotPlanned> {
        todo!()
    }
}
