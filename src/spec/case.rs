//! A case, with its file's keys merged in.

use std::collections::HashMap;
use std::sync::Arc;

use super::containers::Named;
use super::decode::Decoder;
use super::diagnostic::quote;
use super::document::{CaseKeys, ControlKeys, SharedKeys, XfailKeys};
use super::grid::Grid;
use super::scalars::{Condition, Formula, Size, Time, Word};
use super::steps::{Operation, Steps};
use super::{Diagnostic, Span, names};

/// A case as written, with the keys that it inherits from its file.
#[derive(Debug)]
pub struct Case {
    pub name: Arc<str>,
    pub span: Span,
    pub about: Option<Arc<str>>,
    pub source: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    pub grid: Grid,
    pub vars: Vec<Named<Formula>>,
    /// Where each var stands in `vars`.
    pub var_indices: HashMap<Arc<str>, usize>,
    pub requires: Vec<Condition>,
    pub env: Vec<Named<Word>>,
    pub address_space: Option<Size>,
    pub isolate: Option<Condition>,
    pub bare: Option<Condition>,
    pub timeout: Option<Time>,
    pub xfails: Vec<XfailKeys>,
    pub steps: Steps,
    pub controls: Vec<ControlKeys>,
}

impl Case {
    pub(super) fn new(
        file: &SharedKeys,
        own: SharedKeys,
        keys: CaseKeys,
        decoder: &mut Decoder,
    ) -> Option<Self> {
        let span = keys.name.span;
        decoder.check(names::check_name(&keys.name.text, span));
        let grid = Grid::new(&file.matrix, &own.matrix, span, decoder)?;
        let is_own_axis = |name: &str| own.matrix.axes.iter().any(|axis| *axis.name == *name);
        let file_vars = file.vars.0.iter().filter(|var| !is_own_axis(&var.name));
        let vars = merged(file_vars, own.vars.0);
        let tags = file.tags.0.iter().chain(&own.tags.0);
        let xfails = own.xfail.or_else(|| file.xfail.clone());
        Some(Self {
            name: keys.name.text,
            span,
            about: own.about.or(file.about.clone()).map(|it| it.text),
            source: own.source.or(file.source.clone()).map(|it| it.text),
            tags: tags.map(|tag| tag.text.clone()).collect(),
            grid,
            var_indices: indices(&vars),
            vars,
            requires: [file.requires.0.clone(), own.requires.0].concat(),
            env: merged(file.env.0.iter(), own.env.0),
            address_space: own.address_space.or_else(|| file.address_space.clone()),
            isolate: own.isolate.or_else(|| file.isolate.clone()),
            bare: own.bare.or_else(|| file.bare.clone()),
            timeout: own.timeout.or_else(|| file.timeout.clone()),
            xfails: xfails.map(|xfails| xfails.0).unwrap_or_default(),
            steps: keys.steps,
            controls: keys.controls.0,
        })
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.var_indices.contains_key(name) || self.grid.axis_index(name).is_some()
    }

    /// Whether a `call` saves a value under this name.
    pub(super) fn saves(&self, name: &str) -> bool {
        let is_it = |word: &&Word| word.plain() == Some(name);
        self.steps.all().any(|step| match &step.operation {
            Operation::Call(call) => call.saved_names().iter().any(is_it),
            _ => false,
        })
    }

    /// Whether any step gives this name to memory or to a saved value, even one that is left out.
    pub fn names_memory(&self, name: &str) -> bool {
        let names_a_buffer = self.steps.all().any(|step| match &step.operation {
            Operation::Alloc(step) => step.name.plain() == Some(name),
            Operation::View(step) => step.name.plain() == Some(name),
            _ => false,
        });
        names_a_buffer || self.saves(name)
    }
}

pub fn unknown_id(id: &str, span: Span) -> Diagnostic {
    let message = format!("no step has the id {}", quote(id));
    Diagnostic::new(span, message).help("add an `id` to the step")
}

pub fn too_many_steps(span: Span) -> Diagnostic {
    let message = "the case is over the limit of 100,000 steps after `repeat`";
    Diagnostic::new(span, message).help("to run a case many times, use `--repeat`")
}

fn indices<T>(entries: &[Named<T>]) -> HashMap<Arc<str>, usize> {
    let names = entries.iter().map(|entry| entry.name.clone());
    names.zip(0..).collect()
}

/// The case's entries replace the file's in place, and its new ones follow.
fn merged<'f, T: Clone + 'f>(
    file: impl Iterator<Item = &'f Named<T>>,
    case: Vec<Named<T>>,
) -> Vec<Named<T>> {
    let mut entries: Vec<Named<T>> = file.cloned().collect();
    let indices = indices(&entries);
    for entry in case {
        match indices.get(&entry.name) {
            Some(&at) => entries[at] = entry,
            None => entries.push(entry),
        }
    }
    entries
}
