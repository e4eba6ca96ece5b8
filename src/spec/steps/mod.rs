//! Steps as written: an operation and its options, in lists that may nest.

pub mod call;
pub mod copy;
pub mod expect;
pub mod graph;
pub mod launch;
pub mod managed;
pub mod memory;
mod operation;
pub mod pool;
pub mod sharing;
pub mod stream;

use std::sync::Arc;

pub use self::operation::Operation;
use super::containers::Several;
use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::error_field::Errors;
use super::form::Form;
use super::record::{FieldSet, Fields, records};
use super::scalars::{Condition, NoNames, Size, Text, Word};
use super::yaml::{YamlEntry, YamlKind, YamlNode};
use super::{Diagnostic, Span, cuda_words, nearest};

const DEFAULT_COUNTER: &str = "i";

records! {
    RepeatStep {
        /// How many rounds.
        times: Size,
        /// What to do in each.
        steps: Steps,
        /// The name of the counter, which starts at 0. Default `i`.
        r#as: Option<Text>,
        /// Runs each round on a host thread of its own, all at once, and ends when all have. Nothing in one
        /// round is ordered against another. Default `false`.
        together: Option<Condition>,
    }

    /// What any step may say besides its operation.
    StepOptions {
        /// A name for controls, `xfail`, `after` and `update`. In a `repeat` it names every round.
        id: Option<Word>,
        /// The step is left out if this is false.
        when: Option<Condition>,
        /// The call must fail with this error, or one of these; the case goes on. `any` means any
        /// error, and `none` means success. On a graph's node, adding it must fail.
        error: Option<Errors>,
        /// Runs on this named host thread, which lasts for the instance. Steps still run one after
        /// another.
        thread: Option<Word>,
        /// Runs with this context current.
        within: Option<Word>,
        /// Runs on the run's Nth GPU. 0 is that of `--device`.
        gpu: Option<Size>,
        /// Runs in this named second process, which lasts for the instance.
        process: Option<Word>,
        /// In a graph: the ids of the nodes that this one follows. Default: the node before it.
        after: Option<Several<Word>>,
    }
}

impl RepeatStep {
    pub fn counter(&self) -> &str {
        self.r#as.as_ref().map_or(DEFAULT_COUNTER, |it| &it.text)
    }
}

/// A step as written: one operation, and its options.
#[derive(Clone, Debug)]
pub struct WrittenStep {
    /// The operation's key.
    pub span: Span,
    pub operation: Operation,
    pub options: StepOptions,
}

impl WrittenStep {
    const OPTION_KEYS: [&str; 8] = [
        "id", "when", "error", "thread", "within", "gpu", "process", "after",
    ];

    /// The lists of steps inside this one.
    pub fn bodies(&self) -> Vec<&Steps> {
        match &self.operation {
            Operation::Repeat(repeat) => vec![&repeat.steps],
            Operation::Graph(graph) => vec![&graph.nodes],
            Operation::Edit(edit) => edit.add.iter().collect(),
            Operation::If(node) => node.then.iter().chain(&node.r#else).collect(),
            Operation::While(node) => node.body.iter().collect(),
            Operation::Switch(node) => node.branches.iter().flatten().collect(),
            _ => vec![],
        }
    }

    fn operation_entry<'n, 'a>(
        node: &'n YamlNode<'a>,
        decoder: &mut Decoder,
    ) -> Option<&'n YamlEntry<'a>> {
        if node.entries().is_empty() {
            let message = format!("expected a step, found {}", node.describe());
            let help =
                "a step is an operation, a colon and a space, and its fields: `- sync: device`";
            return decoder.fail_at(node.span, message, help);
        }
        let is_option = |entry: &YamlEntry| Self::OPTION_KEYS.contains(&&*entry.key);
        let others = || node.entries().iter().filter(|entry| !is_option(entry));
        // Beside another operation, `context` is a mistake for `within`.
        let operations = others().filter(|entry| Operation::KEYS.contains(&&*entry.key));
        let operation = operations.min_by_key(|entry| &*entry.key == "context");
        let keys = || Operation::KEYS.iter().copied();
        for entry in others().filter(|entry| operation.is_none_or(|it| it.key != entry.key)) {
            let key = quote(&entry.key);
            let unknown = |what: &str| Diagnostic::new(entry.span, format!("unknown {what} {key}"));
            match operation {
                _ if decoder.is_full() => break,
                None => {
                    let problem = unknown("operation");
                    return decoder.fail(match cuda_words::operation_help(&entry.key) {
                        Some(help) => problem.help(help),
                        None => problem.suggest(&entry.key, keys().chain(Self::OPTION_KEYS)),
                    });
                }
                Some(_)
                    if nearest(&entry.key, Self::OPTION_KEYS).is_some()
                        || cuda_words::field(&entry.key, &Self::OPTION_KEYS).is_some() =>
                {
                    decoder.unknown_key(entry, &Self::OPTION_KEYS)
                }
                Some(first) => {
                    let inside = format!("if it is a field of `{}`, move it inside", first.key);
                    if Operation::KEYS.contains(&&*entry.key) {
                        let message = format!("a step has one operation, and {key} is a second");
                        let help = format!("start a new step with `- `; or, {inside}");
                        let problem = Diagnostic::new(entry.span, message).help(help);
                        decoder.report(problem.related(first.span, "the first"));
                    } else {
                        let options = Self::OPTION_KEYS.join("`, `");
                        let help = format!("a step may also have `{options}`; {inside}");
                        decoder.report(unknown("key").help(help));
                    }
                }
            }
        }
        operation.or_else(|| {
            decoder
                .fail(Diagnostic::new(node.span, "this step has no operation").suggest("", keys()))
        })
    }
}

impl Decode for WrittenStep {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let entry = Self::operation_entry(node, decoder)?;
        let first_use = decoder.uses.len();
        let outer_keys = std::mem::replace(&mut decoder.step_keys, &Self::OPTION_KEYS);
        let operation = Operation::decode_as(&entry.key, &entry.value, decoder);
        decoder.step_keys = outer_keys;
        if entry.key == "repeat" {
            // A counter is defined only within its `repeat`, so its uses there are settled here.
            let counter = entry.value.get("as").and_then(YamlNode::scalar);
            let mut inner = decoder.uses.split_off(first_use);
            inner.retain(|(name, _)| **name != *counter.unwrap_or(DEFAULT_COUNTER));
            decoder.uses.extend(inner);
        }
        let options = StepOptions::take(&mut Fields::new(node, None, decoder)?, decoder)?;
        Some(Self {
            span: entry.span,
            operation: operation?,
            options,
        })
    }

    fn form() -> Form {
        Form::Named("STEP", || {
            let operations = Operation::variants().into_iter();
            Form::Record(operations.chain(StepOptions::fields()).collect())
        })
    }
}

/// A list of steps, with lists inside it spliced in.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub list: Vec<WrittenStep>,
    /// The words in the steps that could not be decoded, so that using a name from there is not a
    /// second mistake.
    pub lost_names: Vec<Arc<str>>,
    /// Whether a step could not be decoded.
    pub damaged: bool,
}

impl Steps {
    fn splice(&mut self, items: &[YamlNode], decoder: &mut Decoder) {
        for item in items {
            if let YamlKind::List(inner) = &item.kind {
                self.splice(inner, decoder);
            } else if let Some(step) = WrittenStep::decode(item, decoder) {
                self.list.push(step);
            } else {
                self.damaged = true;
                self.remember_names(item);
            }
        }
    }

    fn remember_names(&mut self, node: &YamlNode) {
        self.lost_names.extend(node.scalar().map(Arc::from));
        node.children().for_each(|it| self.remember_names(it));
    }

    /// This list and every list inside it, each before those that it holds.
    pub fn lists(&self) -> Vec<&Self> {
        let bodies = self.list.iter().flat_map(WrittenStep::bodies);
        Vec::from_iter([self].into_iter().chain(bodies.flat_map(Self::lists)))
    }

    /// The steps of all those lists.
    pub fn all(&self) -> impl Iterator<Item = &WrittenStep> {
        self.lists().into_iter().flat_map(|steps| &steps.list)
    }

    /// How many steps every instance has at least, as far as literals tell.
    pub fn least_count(&self) -> u64 {
        let count = |step: &WrittenStep| match &step.operation {
            _ if step.options.when.is_some() => 0,
            Operation::Repeat(repeat) => {
                let times = repeat.times.get(&NoNames).unwrap_or(0);
                times.saturating_mul(repeat.steps.least_count())
            }
            _ => {
                let counts = step.bodies().into_iter().map(Self::least_count);
                counts.fold(1, u64::saturating_add)
            }
        };
        self.list.iter().map(count).fold(0, u64::saturating_add)
    }
}

impl Decode for Steps {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let YamlKind::List(items) = &node.kind else {
            return decoder.expected("a list of steps, each after `- `", node);
        };
        let mut steps = Self::default();
        steps.splice(items, decoder);
        Some(steps)
    }

    fn form() -> Form {
        Form::Named("STEPS", || {
            let item = Form::Either(vec![WrittenStep::form(), Self::form()]);
            Form::List(Box::new(item))
        })
    }
}
