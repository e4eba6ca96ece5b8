//! Decodes YAML nodes into typed values. It goes on after a mistake, so that one run finds them
//! all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::diagnostic::quote;
use super::expression::{Evaluated, Expression};
use super::form::Form;
use super::lint::FieldChecks;
use super::yaml::{YamlEntry, YamlKind, YamlNode};
use super::{Diagnostic, Span, cuda_words, limits};

/// A type that a field of a spec can have.
pub trait Decode: Sized {
    /// Returns `None` only after it has reported a mistake.
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self>;

    fn form() -> Form;

    /// The value of a field that is left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

/// Collects mistakes, and what must be checked once a whole case is known.
#[derive(Default)]
pub struct Decoder {
    /// The mistakes in the part of the file that is being decoded.
    problems: Vec<Diagnostic>,
    /// How many mistakes the earlier parts had.
    earlier_problems: usize,
    /// The names that expressions have read since this was last taken.
    pub uses: Vec<(Arc<str>, Span)>,
    /// The checks that fields have made since this was last taken.
    pub checks: FieldChecks,
    /// The keys under a key that did not decode. They may be axes or vars, so using one is not a
    /// second mistake.
    pub lost: HashSet<Box<str>>,
    /// The keys that may stand beside the operation that is being decoded.
    pub step_keys: &'static [&'static str],
    /// The axes and vars of the case that is being decoded.
    pub variables: HashSet<Box<str>>,
    compiled: HashMap<Box<str>, Expression>,
}

impl Decoder {
    pub fn report(&mut self, problem: Diagnostic) {
        // A mistake in an anchor is met once for each alias.
        let is_it = |old: &Diagnostic| old.span == problem.span && old.message == problem.message;
        if !self.is_full() && !self.problems.iter().any(is_it) {
            self.problems.push(problem);
        }
    }

    pub fn report_at(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Diagnostic::new(span, message).help(help));
    }

    /// Whether an unknown name would be a new mistake, for which there is room.
    pub fn may_report_name(&self, name: &str) -> bool {
        !self.is_full() && !self.lost.contains(name)
    }

    /// Whether further mistakes would be dropped. Each part of a file may always report one.
    pub fn is_full(&self) -> bool {
        !self.problems.is_empty()
            && self.earlier_problems + self.problems.len() >= limits::DIAGNOSTICS
    }

    /// Ends a part of the file, and gives its mistakes.
    pub fn take_problems(&mut self) -> Vec<Diagnostic> {
        self.earlier_problems += self.problems.len();
        std::mem::take(&mut self.problems)
    }

    pub fn fail<T>(&mut self, problem: Diagnostic) -> Option<T> {
        self.report(problem);
        None
    }

    pub fn fail_at<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.fail(Diagnostic::new(span, message).help(help))
    }

    pub fn check<T>(&mut self, result: Evaluated<T>) -> Option<T> {
        result.map_err(|problem| self.report(*problem)).ok()
    }

    /// Checks a word from a closed set, where an author may have meant a variable's value.
    pub fn check_word<T>(&mut self, word: &str, result: Evaluated<T>) -> Option<T> {
        match result {
            Err(problem) if self.variables.contains(word) => self.fail(problem.help(format!(
                "for the value of `{word}`, write `\"{{{{ {word} }}}}\"`"
            ))),
            result => self.check(result),
        }
    }

    pub fn expected<T>(&mut self, what: &str, node: &YamlNode) -> Option<T> {
        // A tag stands for nothing, and has been reported.
        let is_here = |problem: &Diagnostic| problem.span == node.span;
        if matches!(node.kind, YamlKind::Null) && self.problems.iter().any(is_here) {
            return None;
        }
        let message = format!("expected {what}, found {}", node.describe());
        let help = "give the key a value, indented under it or after it, or remove the key";
        match node.kind {
            YamlKind::Null => self.fail_at(node.span, message, help),
            _ => self.fail(Diagnostic::new(node.span, message)),
        }
    }

    pub fn scalar<'n>(&mut self, what: &str, node: &'n YamlNode) -> Option<&'n str> {
        node.scalar().or_else(|| self.expected(what, node))
    }

    /// Compiles a bare expression or a template. Aliases may repeat one a million times, so equal
    /// texts share one compiled form.
    pub fn compile(&mut self, text: &str, span: Span) -> Evaluated<Expression> {
        let expression = match self.compiled.get(text) {
            Some(expression) => expression.clone(),
            None => {
                let expression = match text.contains("{{") {
                    true => Expression::template(text, span)?,
                    false => Expression::bare(text, span)?,
                };
                self.compiled.insert(text.into(), expression.clone());
                expression
            }
        };
        self.checks.add(span, &expression);
        Ok(expression)
    }

    /// Compiles, and notes the names read so that they can be checked against the case's.
    pub fn expression(&mut self, text: &str, span: Span) -> Option<Expression> {
        let compiled = self.compile(text, span);
        let expression = self.check(compiled)?;
        self.uses
            .extend(expression.names().into_iter().map(|name| (name, span)));
        Some(expression)
    }

    pub fn unknown_key(&mut self, entry: &YamlEntry, known: &[&'static str]) {
        if self.is_full() {
            return;
        }
        let problem = Diagnostic::new(entry.span, format!("unknown key {}", quote(&entry.key)));
        let key = &*entry.key;
        let is_cut_short =
            matches!(entry.value.kind, YamlKind::Null) && !key.starts_with(char::is_alphabetic);
        let help = if key.contains('\u{A0}') {
            "it holds a no-break space: type an ordinary one there".into()
        } else if let Some((key, value)) = key.split_once(':') {
            format!("put a space after the colon: `{key}: {value}`")
        } else if is_cut_short {
            "a `,` ends a value here: write `4_096` for `4,096`, and quote text that holds a comma"
                .into()
        } else if let Some(field) = cuda_words::field(key, known) {
            format!("did you mean `{field}`?")
        } else if self.step_keys.contains(&key) {
            format!("`{key}` belongs to the step: write it beside the operation, not inside it")
        } else {
            return self.report(problem.suggest(key, known.iter().copied()));
        };
        self.report(problem.help(help));
    }
}
