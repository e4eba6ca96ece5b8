//! Buffers as operands: finds one by name, and checks its kind and its bounds.

use super::state::{MemoryTable, Referent, StepSettings};
use super::{Finder, Resolved, Resolver, mistake};
use crate::plan::scope::Scope;
use crate::plan::{Buffer, BufferId, Instance, Region};
use crate::spec::scalars::Word;
use crate::spec::words::{Keyword, MemoryKind};
use crate::spec::{Diagnostic, Span};

/// A view of the steps so far, for the steps that only use memory.
#[derive(Clone, Copy)]
pub struct BufferView<'r> {
    pub scope: &'r Scope<'r>,
    pub here: &'r StepSettings,
    pub instance: &'r Instance,
    pub find: Finder<'r>,
    memory: &'r MemoryTable,
}

pub fn check_real(region: Region, word: &Word) -> Resolved<Region> {
    let span = word.span();
    match region.buffer {
        BufferId::NULL => mistake(span, "`nullptr` would fault here", "allocate a buffer"),
        _ => Ok(region),
    }
}

impl<'r> BufferView<'r> {
    pub fn new(r: &'r Resolver) -> Self {
        Self {
            scope: r.scope,
            here: &r.here,
            instance: &r.instance,
            find: r.find(),
            memory: &r.memory,
        }
    }

    fn region(self, word: &Word) -> Resolved<Region> {
        self.find.pick(word, "a buffer", |referent| match referent {
            Referent::Buffer(region) => Some(region),
            _ => None,
        })
    }

    /// Any buffer, `nullptr` included, but for a part of an array.
    pub fn pointer(self, word: &Word) -> Resolved<Region> {
        self.check_whole_array(self.region(word)?, word.span())
    }

    pub fn check_whole_array(self, region: Region, span: Span) -> Resolved<Region> {
        if self.kind(region) == MemoryKind::Array && region != self.instance.whole(region.buffer) {
            let message = "only `copy` takes a part of an array";
            return mistake(span, message, "name the whole array");
        }
        Ok(region)
    }

    /// A linear buffer, a 1D array, or a view of either. It may be `nullptr`.
    pub fn linear_or_1d_array(self, word: &Word) -> Resolved<Region> {
        let region = self.region(word)?;
        match self.instance.buffer(region.buffer).is_one_dimensional {
            true => Ok(region),
            false => self.check_linear(region, word),
        }
    }

    /// A buffer that goes to CUDA, which refuses `nullptr` itself.
    pub fn validated(self, word: &Word) -> Resolved<Region> {
        self.check_validated(self.pointer(word)?, word)
    }

    pub fn check_validated(self, region: Region, word: &Word) -> Resolved<Region> {
        if region.buffer == BufferId::NULL {
            self.refuse_null(word.span())?;
        }
        Ok(region)
    }

    pub fn refuse_null(self, span: Span) -> Resolved<()> {
        self.here
            .refuse(span, "`nullptr` is no memory", "allocate a buffer")
    }

    /// A buffer that will be touched with no check by CUDA.
    pub fn real(self, word: &Word) -> Resolved<Region> {
        check_real(self.pointer(word)?, word)
    }

    pub fn kind(self, region: Region) -> MemoryKind {
        self.instance.buffer(region.buffer).kind
    }

    pub fn wrong_kind(self, region: Region, wanted: &str) -> String {
        let Buffer { name, kind, .. } = self.instance.buffer(region.buffer);
        format!("expected {wanted} memory, but `{name}` is {kind}")
    }

    /// Reports memory of the wrong kind, unless the step expects CUDA to refuse it.
    pub fn refuse_kind(self, region: Region, span: Span, wanted: &str, help: &str) -> Resolved<()> {
        self.here
            .refuse(span, self.wrong_kind(region, wanted), help)
    }

    fn check_linear(self, region: Region, word: &Word) -> Resolved<Region> {
        let help = "reach its bytes with `copy_2d` or `copy_3d`";
        match self.instance.buffer(region.buffer).extent {
            Some(_) => mistake(word.span(), self.wrong_kind(region, "linear"), help),
            None => Ok(region),
        }
    }

    pub fn linear(self, word: &Word) -> Resolved<Region> {
        self.check_linear(self.validated(word)?, word)
    }

    pub fn real_linear(self, word: &Word) -> Resolved<Region> {
        self.check_linear(self.real(word)?, word)
    }

    /// A linear buffer, which should be of this kind.
    pub fn of_kind(self, word: &Word, kind: MemoryKind) -> Resolved<Region> {
        self.check_kind(self.linear(word)?, word.span(), kind)
    }

    pub fn check_kind(self, region: Region, span: Span, kind: MemoryKind) -> Resolved<Region> {
        if self.kind(region) != kind {
            let help = match kind {
                MemoryKind::Virtual => "make it with `reserve`".into(),
                _ => format!("allocate it with `kind: {kind}`"),
            };
            self.refuse_kind(region, span, kind.word(), &help)?;
        }
        Ok(region)
    }

    /// Whether the GPU can address the region.
    pub fn is_reachable(self, region: Region) -> bool {
        self.kind(region) != MemoryKind::Pageable || self.memory.is_registered(region)
    }

    pub fn check_fits(self, needed: u128, region: Region, word: &Word) -> Resolved<()> {
        if needed <= region.size.into() {
            return Ok(());
        }
        let message = format!("this runs past the end of `{}`", word.get(self.scope)?);
        let label = format!("it has {} bytes, and {needed} are needed", region.size);
        let problem = Diagnostic::new(word.span(), message).label(label);
        let problem = problem.related(self.instance.buffer(region.buffer).span, "allocated here");
        Err(problem.help("make it larger, or use less of it").into())
    }
}
