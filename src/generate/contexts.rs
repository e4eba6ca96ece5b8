//! The contexts, GPUs and processes of a draft.

use std::mem::swap;

use super::drafter::{DraftBuffer, Drafter};
use crate::spec::words::MemoryKind;

/// What a program may use besides its first context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Neighbour {
    /// A second context on the GPU
    Context,
    /// A green context
    Green,
    /// A second process
    Process,
    /// A second GPU
    Gpu,
}

impl Neighbour {
    /// The value of the key that puts a step there.
    pub fn name(self) -> &'static str {
        match self {
            Self::Context => "other",
            Self::Green => "green",
            Self::Process => "child",
            Self::Gpu => "1",
        }
    }
}

/// A context of a draft, and what moves may use there.
#[derive(Default)]
pub struct DraftContext {
    /// Which neighbour it is, or `None` for the first context.
    pub kind: Option<Neighbour>,
    pub buffers: Vec<DraftBuffer>,
    pub streams: Vec<String>,
    pub events: Vec<String>,
    pub pools: Vec<(String, MemoryKind)>,
    /// Executables, each with the graph that it came from.
    pub execs: Vec<(String, String)>,
}

impl DraftContext {
    /// The keys that put a step in this context.
    pub fn keys(&self) -> Vec<String> {
        Vec::from_iter(self.kind.map(|kind| match kind {
            Neighbour::Context | Neighbour::Green => format!("within: {}", kind.name()),
            Neighbour::Process => format!("process: {}", kind.name()),
            Neighbour::Gpu => format!("gpu: {}", kind.name()),
        }))
    }
}

impl Drafter<'_> {
    /// Writes some lines in another context, if the draft has it.
    pub fn visit<T>(&mut self, kind: Option<Neighbour>, write: impl FnOnce(&mut Self) -> T) -> T {
        let home = self.here.kind;
        self.go_to(kind);
        let result = write(self);
        self.go_to(home);
        result
    }

    fn go_to(&mut self, kind: Option<Neighbour>) {
        if let Some(there) = self.elsewhere.iter_mut().find(|it| it.kind == kind) {
            swap(&mut self.here, there);
        }
    }
}
