//! The statements of one step, and how their results are checked.

use std::collections::HashMap;
use std::mem::take;

use super::text;
use crate::calls::Slot;
use crate::plan::{Answer, ContextId, Want};
use crate::spec::ErrorCode;

pub enum Statement {
    Plain(String),
    /// A call whose result is the step's.
    Call(String),
}

/// The statements of the step that is being written. Nothing here outlasts that step.
pub struct StepDraft {
    context: ContextId,
    /// The results that the step accepts. Empty means success only.
    accepted: Vec<ErrorCode>,
    statements: Vec<Statement>,
    /// How many local variables of each name the step has.
    locals: HashMap<&'static str, usize>,
    /// The local variable that holds each slot which lasts only for the step.
    local_slots: HashMap<Slot, String>,
}

impl StepDraft {
    pub fn new(context: ContextId, accepted: Vec<ErrorCode>) -> Self {
        Self {
            context,
            accepted,
            statements: vec![],
            locals: HashMap::new(),
            local_slots: HashMap::new(),
        }
    }

    pub fn context(&self) -> ContextId {
        self.context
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
