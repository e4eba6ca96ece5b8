//! The one namespace of a case.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Container, Life, Lifetimes};
use crate::plan::resolve::{Resolved, Stop};
use crate::plan::{
    ConditionId, ExportId, GpuId, Handle, Names, PoolId, ProcessId, Region, SavedId, StreamId,
};
use crate::spec::{Diagnostic, Span, names};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Buffer(Region),
    Handle(Handle),
    Saved(SavedId),
    Export(ExportId),
    /// A condition that was made during a capture, and that capture.
    Condition(ConditionId, Container),
    Device,
    GraphMemory,
    /// A word of the language that names nothing.
    Reserved,
    /// The step that binds the name has a mistake.
    Lost,
    /// The step that binds the name is expected to fail.
    Refused,
}

impl Referent {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Buffer(_) => "a buffer",
            Self::Handle(Handle::Stream(_)) => "a stream",
            Self::Handle(Handle::Event(_)) => "an event",
            Self::Handle(Handle::Pool(_)) => "a pool",
            Self::Handle(Handle::Physical(_)) => "physical memory",
            Self::Handle(Handle::Graph(_)) => "a graph",
            Self::Handle(Handle::Exec(_)) => "an executable graph",
            Self::Handle(Handle::Context(_)) => "a context",
            Self::Export(_) => "an export",
            Self::Saved(_) => "a value that a `call` saved",
            Self::Condition(..) => "a condition",
            Self::Device => "the device",
            Self::GraphMemory => "the graph allocator",
            Self::Reserved | Self::Lost | Self::Refused => "a reserved word",
        }
    }

    /// The step that freed or destroyed it, and which of those words applies.
    pub fn end(self, lifetimes: &Lifetimes) -> Option<(Span, &'static str)> {
        Some(match self {
            Self::Buffer(region) => (lifetimes.freed_at(region.buffer)?, "freed"),
            Self::Handle(handle) => (lifetimes.destroyed_at(handle)?, "destroyed"),
            Self::Condition(_, container) => (lifetimes.ended_at(container)?, "destroyed"),
            _ => return None,
        })
    }

    /// Whether it still exists, so that its name cannot be bound again.
    pub fn is_live(self, lifetimes: &Lifetimes) -> bool {
        match self {
            Self::Buffer(region) => matches!(
                lifetimes.life(region.buffer),
                Life::Live | Life::InGraph { freed: false }
            ),
            Self::Handle(_) | Self::Condition(..) => self.end(lifetimes).is_none(),
            _ => false,
        }
    }
}

const fn stream(id: StreamId) -> Referent {
    Referent::Handle(Handle::Stream(id))
}

const DEFAULT_POOL: Referent = Referent::Handle(Handle::Pool(PoolId::DEFAULT));

const BUILT_IN: [(&str, Referent); 10] = [
    ("default", stream(StreamId::DEFAULT)),
    ("legacy", stream(StreamId::LEGACY)),
    ("per_thread", stream(StreamId::PER_THREAD)),
    ("default_pool", DEFAULT_POOL),
    ("nullptr", Referent::Buffer(Region::NULL)),
    ("device", Referent::Device),
    ("graph_memory", Referent::GraphMemory),
    ("host", Referent::Reserved),
    ("none", Referent::Reserved),
    ("unlimited", Referent::Reserved),
];

fn built_in(name: &str) -> Option<Referent> {
    Some(BUILT_IN.iter().find(|(word, _)| *word == name)?.1)
}

/// The names of the handles that every instance has.
pub fn built_ins() -> Names {
    Names {
        streams: ["default", "legacy", "per_thread"].map(Arc::from).into(),
        pools: vec!["default_pool".into()],
        threads: vec!["main".into()],
        ..Names::default()
    }
}

/// A name that a step may bind.
pub struct NewName {
    pub text: Arc<str>,
    pub span: Span,
}

/// What a name stands for, where it was bound, and in which process.
pub type Binding = (Referent, Span, ProcessId);

/// The names that the steps so far have bound, and the GPUs that they have named.
#[derive(Default)]
pub struct Namespace {
    bound: foldhash::HashMap<Arc<str>, Binding>,
    /// In a round of `together`: the names that it has bound, and what each meant before.
    of_round: Option<HashMap<Arc<str>, Option<Binding>>>,
    /// Where rounds bound the names that mean nothing outside them.
    private: HashMap<Arc<str>, Span>,
    /// Words in steps that did not decode.
    lost: HashSet<Arc<str>>,
    last_gpu: Cell<GpuId>,
}

impl Namespace {
    pub fn check_free(&self, name: &str, span: Span, lifetimes: &Lifetimes) -> Resolved<()> {
        names::check_name(name, span)?;
        let problem = |message| Diagnostic::new(span, message);
        match self.bound.get(name) {
            None if built_in(name).is_some() => {
                let problem = problem(format!("the name `{name}` is reserved"));
                Err(Stop::BadField(problem.help("choose another").into()))
            }
            Some(&(referent, first, _)) if referent.is_live(lifetimes) => {
                let problem = problem(format!("`{name}` already names {}", referent.noun()));
                if first == span {
                    let own = format!("`\"{name}{{{{ i }}}}\"`");
                    let help = format!("in a `repeat`, give each round its own name: {own}");
                    return Err(problem.help(help).into());
                }
                let problem = problem.related(first, "named here");
                Err(problem.help("choose another name").into())
            }
            _ => Ok(()),
        }
    }

    pub fn bind(&mut self, name: &NewName, referent: Referent, process: ProcessId) {
        let binding = (referent, name.span, process);
        let old = self.bound.insert(name.text.clone(), binding);
        if let Some(of_round) = &mut self.of_round {
            of_round.entry(name.text.clone()).or_insert(old);
        }
    }

    /// Lets the other rounds of a `together` see a name that this one has bound.
    pub fn share(&mut self, name: &str) {
        if let Some(names) = &mut self.of_round {
            names.remove(name);
        }
    }

    pub fn is_in_a_round(&self) -> bool {
        self.of_round.is_some()
    }

    pub fn begin_round(&mut self) {
        self.of_round = Some(HashMap::new());
    }

    /// Takes out what the round has bound, so that the next one does not see it.
    pub fn end_round(&mut self) -> Vec<(Arc<str>, Binding)> {
        let mut taken = vec![];
        for (name, old) in self.of_round.take().into_iter().flatten() {
            if let Some(new) = self.bound.remove(&name) {
                self.private.insert(name.clone(), new.1);
                taken.push((name.clone(), new));
            }
            self.bound.extend(old.map(|old| (name, old)));
        }
        taken
    }

    /// Gives later steps the names that all the rounds have bound, but for any that several have.
    pub fn publish(&mut self, names: Vec<(Arc<str>, Binding)>) {
        let mut seen = HashSet::new();
        for (name, binding) in names {
            match seen.insert(name.clone()) {
                true => self.bound.insert(name, binding),
                false => self.bound.remove(&name),
            };
        }
    }

    /// Where a round of `together` bound a name that now means nothing.
    pub fn private(&self, name: &str) -> Option<Span> {
        self.private.get(name).copied()
    }

    /// What a step has bound the name to, or what it means in every case.
    pub fn get(&self, name: &str) -> Option<Referent> {
        let bound = self.bound.get(name).map(|entry| entry.0);
        bound.or_else(|| built_in(name))
    }

    /// Where a step bound the name, and in which process.
    pub fn binding(&self, name: &str) -> Option<(Span, ProcessId)> {
        self.bound.get(name).map(|entry| (entry.1, entry.2))
    }

    /// The names that steps have bound.
    pub fn own(&self) -> impl Iterator<Item = (&str, Referent)> {
        self.bound.iter().map(|(name, entry)| (&**name, entry.0))
    }

    /// The names whose referents fit, in order, to suggest in place of a wrong one.
    pub fn candidates(&self, fits: impl Fn(Referent) -> bool) -> Vec<&str> {
        let all = self.own().chain(BUILT_IN);
        let fitting = all.filter(|&(name, referent)| name != "nullptr" && fits(referent));
        let mut names: Vec<_> = fitting.map(|(name, _)| name).collect();
        names.sort_unstable();
        names
    }

    /// Notes the words of a step that did not decode, so that using one is no second mistake.
    pub fn add_lost(&mut self, words: &[Arc<str>]) {
        self.lost.extend(words.iter().cloned());
    }

    pub fn has_lost(&self, word: &str) -> bool {
        self.lost.contains(word)
    }

    pub fn note_gpu(&self, gpu: GpuId) {
        self.last_gpu.set(self.last_gpu().max(gpu));
    }

    pub fn last_gpu(&self) -> GpuId {
        self.last_gpu.get()
    }
}
