//! The statements being written, and the variables that they declare.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use super::contexts::ProgramContext;
use super::identifiers::Identifiers;
use super::text;
use crate::calls::{Function, KernelRef, Slot};
use crate::plan::{
    Answer, BufferId, ContextId, GpuId, Instance, NodeId, Op, ProcessId, Region, ThreadId, Want,
};
use crate::spec::ErrorCode;
use crate::spec::words::Api;

/// What a variable of `main` holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Slot(Slot),
    Thread(ThreadId),
    Process(ProcessId),
    Primary(GpuId),
    /// A kernel, as one context has loaded it.
    Kernel(KernelRef, ProgramContext),
}

pub enum Statement {
    Plain(String),
    /// A call whose result is the step's.
    Call(String),
}

/// The statements of the step that is being written. Nothing here outlasts that step.
#[derive(Default)]
pub struct StepDraft {
    /// The results that the step accepts. Empty means success only.
    accepted: Vec<ErrorCode>,
    statements: Vec<Statement>,
    /// How many local variables of each name the step has.
    locals: HashMap<&'static str, usize>,
    /// The local variable that holds each slot which lasts only for the step.
    local_slots: HashMap<Slot, String>,
}

impl StepDraft {
    pub fn accepting(accepted: Vec<ErrorCode>) -> Self {
        Self {
            accepted,
            ..Self::default()
        }
    }

    pub fn push(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    pub fn may_succeed(&self) -> bool {
        self.accepted.is_empty() || self.accepted.contains(&ErrorCode::NONE)
    }

    pub fn line(&mut self, line: impl Into<String>) {
        self.statements.push(Statement::Plain(line.into()));
    }

    /// A name for a variable that lasts for the current step.
    pub fn local(&mut self, name: &'static str) -> String {
        let count = self.locals.entry(name).or_default();
        *count += 1;
        if *count == 1 {
            name.into()
        } else {
            format!("{name}_{count}")
        }
    }

    pub fn has_locals(&self) -> bool {
        !self.locals.is_empty()
    }

    pub fn keep_in_local(&mut self, slot: Slot, local: String) {
        self.local_slots.insert(slot, local);
    }

    pub fn local_for(&self, slot: Slot) -> Option<String> {
        self.local_slots.get(&slot).cloned()
    }

    /// A query's answer is its result, so the step accepts the wanted one in place of success.
    pub fn accept_readiness(&mut self, want: Option<&Want>) {
        if self.may_succeed() {
            let answers = [(true, ErrorCode::NONE), (false, ErrorCode::NOT_READY)].into_iter();
            let is_wanted = |ready| want.is_none_or(|want| want.is_met_by(&Answer::Flag(ready)));
            self.accepted.retain(|&result| result != ErrorCode::NONE);
            self.accepted.extend(
                answers
                    .filter(|&(ready, _)| is_wanted(ready))
                    .map(|(_, result)| result),
            );
        }
    }

    /// The statements, with each call checked. `name` spells a result.
    pub fn take_checked(&mut self, name: impl Fn(ErrorCode) -> String) -> Vec<String> {
        let statements = take(&mut self.statements);
        let written = |check: &str, more: &str| -> Vec<String> {
            let write = |statement: &Statement| match statement {
                Statement::Plain(line) => line.clone(),
                Statement::Call(call) => format!("{check}({call}{more});"),
            };
            statements.iter().map(write).collect()
        };
        if self
            .accepted
            .iter()
            .all(|&result| result == ErrorCode::NONE)
        {
            return written("CHECK", "");
        }
        let accepted = text::list(self.accepted.iter().copied().map(name));
        let is_plain = |statement: &&Statement| matches!(statement, Statement::Plain(_));
        if statements.iter().skip_while(is_plain).count() == 1 {
            return written("CHECK_RETURNS", &format!(", {accepted}"));
        }
        // The first call that fails gives the step its result.
        let attempt = self.local("attempt");
        let end = [
            "return 0;".into(),
            "};".into(),
            format!("CHECK_RETURNS({attempt}(), {accepted});"),
        ];
        [
            vec![format!("auto {attempt} = [&] {{")],
            written("TRY", ""),
            end.into(),
        ]
        .concat()
    }
}

pub struct Writer<'a> {
    pub instance: &'a Instance,
    identifiers: Identifiers<'a>,
    variables: HashMap<Variable, String>,
    /// The `id` of each node that has one.
    node_ids: HashMap<NodeId, Arc<str>>,

    /// The declarations of the variables that the current step is the first to name.
    pub declarations: Vec<String>,
    pub draft: StepDraft,
    pub quoted_line: u32,
    /// The current step's context.
    pub context: ContextId,
    /// The context of each thread that has had a step.
    pub current: HashMap<(ProcessId, ThreadId), ProgramContext>,

    /// Statements that must run before the first step.
    pub preparations: Vec<String>,
    /// Statements that load kernels into each context but the first.
    pub loadings: HashMap<ProgramContext, Vec<String>>,
    /// The functions that the steps call, but for those of the harness.
    pub functions: BTreeSet<Function>,
    /// The most bytes that one fill or check moves to or from the GPU.
    pub staging: Option<u64>,
    pub live_managed: Vec<BufferId>,
    pub registered: Vec<Region>,
}

impl<'a> Writer<'a> {
    /// Without the words that the code `needed`, it writes a draft that has none of the spec's
    /// names.
    pub fn new(instance: &'a Instance, needed: Option<&'a HashSet<String>>) -> Self {
        let mut node_ids = HashMap::new();
        for step in &instance.steps {
            if let Op::Enqueue { node, .. } = step.op {
                node_ids.extend(node.zip(step.origin.id.clone()));
            }
            node_ids.extend(
                step.nodes()
                    .iter()
                    .filter_map(|node| Some((node.id, node.origin.id.clone()?))),
            );
        }
        Self {
            instance,
            identifiers: Identifiers::new(needed),
            variables: HashMap::new(),
            node_ids,
            declarations: vec![],
            draft: StepDraft::default(),
            quoted_line: 0,
            context: ContextId::MAIN,
            current: HashMap::new(),
            preparations: vec![],
            loadings: HashMap::new(),
            functions: BTreeSet::new(),
            staging: None,
            live_managed: vec![],
            registered: vec![],
        }
    }

    pub fn pick<T>(&self, runtime: T, driver: T) -> T {
        if self.instance.api == Api::Runtime {
            runtime
        } else {
            driver
        }
    }

    /// The variable's identifier, and whether this is its first mention.
    pub fn identifier(&mut self, variable: Variable, name: &str) -> (String, bool) {
        let is_new = !self.variables.contains_key(&variable);
        let identifier = self
            .variables
            .entry(variable)
            .or_insert_with(|| self.identifiers.fresh(name));
        (identifier.clone(), is_new)
    }

    /// The slot's variable. Its first mention declares it, with this type, ahead of the step.
    pub fn variable(&mut self, slot: Slot, of_type: &str) -> String {
        let name = match slot {
            Slot::Node(node, _) if let Some(id) = self.node_ids.get(&node) => id.to_string(),
            _ => slot.name(Some(self.instance)),
        };
        let (identifier, is_new) = self.identifier(Variable::Slot(slot), &name);
        if is_new {
            self.declarations.push(match slot {
                Slot::Saved(id) => {
                    let saved = &self.instance.saved[id.0];
                    let count = saved
                        .count
                        .map(|count| format!("[{count}]"))
                        .unwrap_or_default();
                    // Only the call that saves a ticket or a resource knows its type.
                    let of_type = match of_type {
                        "" => &text::type_name(saved.element),
                        known => known,
                    };
                    format!("{of_type} {identifier}{count} = {{}};")
                }
                _ => format!("{of_type} {identifier} = {{}};"),
            });
        }
        identifier
    }
}
