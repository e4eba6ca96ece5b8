//! The model's own limits. An instance that passes one is not fully checked, so it never runs.

use std::cell::{Cell, OnceCell};

use crate::model::graph::BuiltGraph;
use crate::spec::{Diagnostic, Span};

/// Children can double a graph at every level, so these two bound a child graph.
const MOST_CHILD_NODES: u64 = 1 << 18;

const MOST_LEVELS: u32 = 64;
const MOST_NODES_RUN: u64 = 1 << 22;
/// Work that cannot run yet is kept whole, which takes far more memory than work that has run.
const MOST_BLOCKED: u64 = 1 << 18;
const MOST_EFFORT: u64 = 1 << 25;
/// The effort of one row of a 2D or 3D access.
const ROW_EFFORT: u64 = 16;
/// Any instance gets this many rehearsals, and a short one gets more.
const FREE_REHEARSALS: u64 = 128;
const MOST_REHEARSED: u64 = 1 << 19;
pub const MOST_ROUNDS: u32 = 65_536;

/// What the model has spent on an instance. Each method that returns a `bool` says whether the
/// model may go on.
#[derive(Clone, Default)]
pub struct Budget {
    /// Graph nodes that have run, over all launches and rounds of loops.
    nodes_run: Cell<u64>,
    /// Work that grows with more than the number of steps, in units of about one look at a node.
    effort: Cell<u64>,
    rehearsals: Cell<u64>,
    /// The steps and tasks that all rehearsals together have copied or played.
    rehearsed: Cell<u64>,
    /// The first limit that was passed.
    exceeded: OnceCell<String>,
}

fn add(total: &Cell<u64>, amount: u64) -> u64 {
    total.set(total.get().saturating_add(amount));
    total.get()
}

impl Budget {
    #[cfg(test)]
    pub fn effort(&self) -> u64 {
        self.effort.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.exceeded.get().is_some()
    }

    /// The report on the limit that was passed, if one was.
    pub fn report(&self, span: Span) -> Option<Diagnostic> {
        let message = format!("this case is too large to check: {}", self.exceeded.get()?);
        let diagnostic = Diagnostic::new(span, message)
            .label("the model reaches its limit here")
            .note("what the model cannot check does not run on a GPU");
        Some(diagnostic.help("make the case smaller, or split it"))
    }

    pub fn stay_within(&self, is_within: bool, limit: impl FnOnce() -> String) -> bool {
        if !is_within {
            self.exceeded.get_or_init(limit);
        }
        !self.is_exhausted()
    }

    pub fn spend(&self, effort: u64, what: &str) -> bool {
        let is_within = add(&self.effort, effort) <= MOST_EFFORT;
        self.stay_within(is_within, || format!("it has too many {what}"))
    }

    pub fn spend_on_rows(&self, rows: u64) -> bool {
        let what = "rows in 2D and 3D accesses of differing shapes";
        self.spend(rows * ROW_EFFORT, what)
    }

    /// Once there is a danger, nothing more can come of a long run.
    pub fn may_run_nodes(&self, count: u64, has_danger: bool) -> bool {
        let most = match has_danger {
            true => MOST_ROUNDS.into(),
            false => MOST_NODES_RUN,
        };
        self.stay_within(add(&self.nodes_run, count) <= most, || {
            format!("its graphs run more than {MOST_NODES_RUN} nodes")
        })
    }

    pub fn may_block_more(&self, blocked: u64) -> bool {
        self.stay_within(blocked < MOST_BLOCKED, || {
            format!("more than {MOST_BLOCKED} calls and nodes wait behind a hold or for a value")
        })
    }

    pub fn may_be_a_child(&self, graph: &BuiltGraph) -> bool {
        let fits = graph.size <= MOST_CHILD_NODES && graph.levels < MOST_LEVELS;
        self.stay_within(fits, || {
            format!("a child graph has more than {MOST_CHILD_NODES} nodes or {MOST_LEVELS} levels")
        })
    }

    /// Counts a rehearsal that is about to copy this many steps and tasks.
    pub fn may_rehearse(&self, size: u64) -> bool {
        self.can_afford_rehearsals(add(&self.rehearsals, 1), add(&self.rehearsed, size))
    }

    pub fn can_afford_rehearsals(&self, count: u64, size: u64) -> bool {
        self.stay_within(count <= FREE_REHEARSALS || size <= MOST_REHEARSED, || {
            "too many of its steps can go more than one way".into()
        })
    }

    /// Counts what a rehearsal spent from its copy of this budget.
    pub fn count_rehearsal(&self, copy: &Self) {
        let nodes = copy.nodes_run.get() - self.nodes_run.get();
        let effort = copy.effort.get() - self.effort.get();
        self.rehearsals.set(copy.rehearsals.get());
        self.rehearsed
            .set(copy.rehearsed.get() + nodes + effort / 16);
    }
}
