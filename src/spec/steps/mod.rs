//! Steps as written. Each operation's fields and help are defined once, here or in its topic's file.

pub mod copy;
pub mod expect;
pub mod graph;
pub mod launch;
pub mod managed;
pub mod memory;
pub mod pool;
pub mod stream;

use std::sync::Arc;

use super::containers::Several;
use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::form::Form;
use super::record::{Fields, Record, keyed, records};
use super::scalars::{Choice, Condition, NoNames, Size, Text, Word};
use super::values::Errors;
use super::words::CaptureMode;
use super::yaml::{Entry, Kind, Node};
use super::{Diagnostic, Span, nearest};

keyed! {
    Operation {
        /// Allocates a buffer. With `stream`, or as a graph's node, it is stream-ordered and takes no `kind` or `fill`.
        "alloc" => Alloc(Box<memory::Alloc>),
        /// Names a part of a linear buffer, usable wherever a buffer is. Makes no call.
        "view" => View(memory::View),
        /// Frees a buffer, with the call that suits its kind.
        "free" => Free(memory::Free),
        /// Page-locks a pageable buffer or view, which then counts as pinned.
        "register" => Register(memory::Register),
        /// Undoes `register`.
        "unregister" => Unregister(Word),
        /// The host writes host-visible memory.
        "write" => Write(memory::Write),
        /// Reserves a range of virtual addresses: a buffer with no memory behind it until `map`. `free` gives it back.
        "reserve" => Reserve(memory::Reserve),
        /// Creates physical device memory, for `map`. `destroy` releases it.
        "create" => Create(memory::Create),
        /// Maps physical memory at a reserved range. The GPU may touch it only after `access`.
        "map" => Map(memory::Map),
        /// Sets what the GPU may do with a mapped range.
        "access" => Access(memory::Access),
        /// Undoes `map`.
        "unmap" => Unmap(Word),
        /// Copies between linear buffers.
        "copy" => Copy(Box<copy::Copy>),
        /// Copies a rectangle.
        "copy_2d" => Copy2d(Box<copy::CopyBox>),
        /// Copies a box.
        "copy_3d" => Copy3d(Box<copy::CopyBox>),
        /// Queues several copies in one call. Sources are read in stream order. Needs CUDA 12.8.
        "copy_batch" => CopyBatch(copy::CopyBatch),
        /// Sets memory to a value.
        "memset" => Memset(Box<copy::Memset>),
        /// Creates a stream.
        "stream" => Stream(stream::Stream),
        /// Creates an event.
        "event" => Event(Box<stream::Event>),
        /// Records an event in a stream.
        "record" => Record(stream::EventUse),
        /// Makes a stream wait for what an event holds now.
        "wait" => Wait(stream::EventUse),
        /// The host waits for a stream, an event or the `device`.
        "sync" => Sync(Word),
        /// The host queries a stream or an event until it is done, which orders as `sync` does.
        "poll" => Poll(Word),
        /// Destroys a stream, event, pool, graph, executable graph or physical memory.
        "destroy" => Destroy(Word),
        /// Queues a kernel that takes at least this long.
        "delay" => Delay(stream::Delay),
        /// Nothing queued on this stream from here on runs until `release`. A hold gives up by itself after a few
        /// seconds, and the instance is then `inconclusive`.
        "hold" => Hold(Word),
        /// Ends the stream's oldest hold. All that the host did before the release comes before the held work.
        "release" => Release(Word),
        /// The stream writes a word, after its earlier work.
        "write_value" => WriteValue(stream::WriteValue),
        /// The stream waits until a word in memory meets a condition.
        "wait_value" => WaitValue(Box<stream::WaitValue>),
        /// Launches a kernel or an executable graph.
        "launch" => Launch(Box<launch::Launch>),
        /// Queues a host function that writes host-visible memory.
        "callback" => Callback(launch::Callback),
        /// Moves the pages of managed memory.
        "prefetch" => Prefetch(managed::Prefetch),
        /// Several prefetches in one call. Needs CUDA 13.
        "prefetch_batch" => PrefetchBatch(managed::PrefetchBatch),
        /// Gives up the contents of managed memory. Needs CUDA 13.
        "discard" => Discard(managed::Discard),
        /// Several discards in one call. Needs CUDA 13.
        "discard_batch" => DiscardBatch(managed::DiscardBatch),
        /// Sets or unsets advice on the pages of managed memory.
        "advise" => Advise(Box<managed::Advise>),
        /// Says which streams may use managed memory.
        "attach" => Attach(managed::Attach),
        /// Creates a memory pool. `default_pool` is built in.
        "pool" => Pool(pool::Pool),
        /// Sets attributes of a pool, or resets the high-water marks of `graph_memory`.
        "configure" => Configure(Box<pool::Configure>),
        /// Gives a pool's unused memory back, or that of `graph_memory`.
        "trim" => Trim(pool::Trim),
        /// Builds a graph.
        "graph" => Graph(graph::Graph),
        /// Copies a graph. The copy's nodes keep their ids.
        "clone" => Clone(graph::Clone),
        /// Starts to capture a stream's work into a graph.
        "begin_capture" => BeginCapture(graph::BeginCapture),
        /// Ends a capture. Steps in it that have an `id` name their nodes.
        "end_capture" => EndCapture(graph::EndCapture),
        /// Sets the calling thread's own capture mode.
        "capture_mode" => CaptureMode(Choice<CaptureMode>),
        /// Makes an executable graph.
        "instantiate" => Instantiate(graph::Instantiate),
        /// Uploads an executable graph without running it.
        "upload" => Upload(graph::Upload),
        /// Changes a node or a whole executable graph, for later launches: `{exec, node, to}`, `{graph, node, to}`,
        /// `{exec, node, enabled}` or `{exec, graph}`.
        "update" => Update(Box<graph::Update>),
        /// A graph node that does nothing.
        "empty" => Empty(graph::Empty),
        /// A graph node that runs another graph.
        "child" => Child(graph::Child),
        /// A graph node that runs one of two bodies. Needs CUDA 12.3, or 12.8 with `else`.
        "if" => If(graph::If),
        /// A graph node that runs its body for as long as the condition is not 0. Needs CUDA 12.3.
        "while" => While(graph::While),
        /// A graph node that runs the branch that the condition numbers, or none. Needs CUDA 12.8.
        "switch" => Switch(graph::Switch),
        /// Repeats steps or graph nodes.
        "repeat" => Repeat(Repeat),
        /// Checks something from the host. It orders nothing, and synchronises no work.
        "expect" => Expect(Box<expect::Expect>),
    }
}

records! {
    Repeat {
        /// How many rounds.
        times: Size,
        /// What to do in each.
        steps: Steps,
        /// The name of the counter, which starts at 0. Default `i`.
        r#as: Option<Text>,
    }

    /// What any step may say besides its operation.
    Options {
        /// A name for controls, `xfail`, `after` and `update`. In a `repeat` it names every round.
        id: Option<Word>,
        /// The step is left out if this is false.
        when: Option<Condition>,
        /// The call must fail with this error, or one of these; the case goes on. `none` means success.
        error: Option<Errors>,
        /// Runs on this named host thread, which lasts for the instance. Steps still run one after another.
        thread: Option<Word>,
        /// In a graph: the ids of the nodes that this one follows. Default: the node before it.
        after: Option<Several<Word>>,
    }
}

impl Repeat {
    pub fn counter(&self) -> &str {
        self.r#as.as_ref().map_or("i", |name| &name.text)
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The operation's key.
    pub span: Span,
    pub operation: Operation,
    pub options: Options,
}

impl Step {
    const OPTION_KEYS: [&str; 5] = ["id", "when", "error", "thread", "after"];

    /// The lists of steps inside this one.
    pub fn bodies(&self) -> Vec<&Steps> {
        match &self.operation {
            Operation::Repeat(repeat) => vec![&repeat.steps],
            Operation::Graph(graph) => vec![&graph.nodes],
            Operation::If(node) => std::iter::once(&node.then).chain(&node.r#else).collect(),
            Operation::While(node) => vec![&node.body],
            Operation::Switch(node) => node.branches.iter().collect(),
            _ => vec![],
        }
    }

    fn operation_entry<'n, 'a>(node: &'n Node<'a>, decoder: &mut Decoder) -> Option<&'n Entry<'a>> {
        if node.entries().is_empty() {
            let problem = Diagnostic::new(node.span, format!("expected a step, found {}", node.describe()));
            return decoder
                .fail(problem.help("a step is an operation, a colon and a space, and its fields: `- sync: device`"));
        }
        let others = || node.entries().iter().filter(|entry| !Self::OPTION_KEYS.contains(&&*entry.key));
        let operation = others().find(|entry| Operation::KEYS.contains(&&*entry.key));
        let keys = || Operation::KEYS.iter().copied();
        for entry in others().filter(|entry| operation.is_none_or(|operation| operation.key != entry.key)) {
            let key = quote(&entry.key);
            let unknown = |what: &str| Diagnostic::new(entry.span, format!("unknown {what} {key}"));
            match operation {
                _ if decoder.is_full() => break,
                None => return decoder.fail(unknown("operation").suggest(&entry.key, keys().chain(Self::OPTION_KEYS))),
                Some(_) if nearest(&entry.key, Self::OPTION_KEYS).is_some() => {
                    decoder.unknown_key(entry, &Self::OPTION_KEYS)
                }
                Some(first) => {
                    let inside = format!("if it is a field of `{}`, move it inside", first.key);
                    decoder.report(match Operation::KEYS.contains(&&*entry.key) {
                        true => Diagnostic::new(entry.span, format!("a step has one operation, and {key} is a second"))
                            .related(first.span, "the first")
                            .help(format!("start a new step with `- `; or, {inside}")),
                        false => unknown("key")
                            .help(format!("a step may have `id`, `when`, `error`, `thread` and `after`; {inside}")),
                    });
                }
            }
        }
        operation.or_else(|| decoder.fail(Diagnostic::new(node.span, "this step has no operation").suggest("", keys())))
    }
}

impl Decode for Step {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        let entry = Self::operation_entry(node, decoder)?;
        let first_use = decoder.uses.len();
        let operation = Operation::decode_as(&entry.key, &entry.value, decoder);
        if entry.key == "repeat" {
            let counter = entry.value.get("as").and_then(Node::scalar).unwrap_or("i");
            let inner = decoder.uses.split_off(first_use);
            decoder.uses.extend(inner.into_iter().filter(|(name, _)| **name != *counter));
        }
        let options = Options::take(&mut Fields::new(node, None, decoder)?, decoder)?;
        Some(Self { span: entry.span, operation: operation?, options })
    }

    fn form() -> Form {
        Form::Named("STEP", || Form::Record(Operation::variants().into_iter().chain(Options::fields()).collect()))
    }
}

/// A list of steps, with lists inside it spliced in.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub list: Vec<Step>,
    /// The words in the steps that could not be decoded, so that using a name from there is not a second mistake.
    pub lost_names: Vec<Arc<str>>,
    pub damaged: bool,
}

impl Steps {
    fn splice(&mut self, items: &[Node], decoder: &mut Decoder) {
        for item in items {
            if let Kind::List(inner) = &item.kind {
                self.splice(inner, decoder);
            } else if let Some(step) = Step::decode(item, decoder) {
                self.list.push(step);
            } else {
                self.damaged = true;
                self.remember_names(item);
            }
        }
    }

    fn remember_names(&mut self, node: &Node) {
        match &node.kind {
            Kind::Scalar(text) => self.lost_names.push((**text).into()),
            Kind::List(items) => items.iter().for_each(|item| self.remember_names(item)),
            Kind::Map(entries) => entries.iter().for_each(|entry| self.remember_names(&entry.value)),
            Kind::Null => {}
        }
    }

    /// Visits this list and every list inside it.
    pub fn walk<'s>(&'s self, visit: &mut impl FnMut(&'s Self)) {
        visit(self);
        self.list.iter().flat_map(Step::bodies).for_each(|body| body.walk(visit));
    }

    /// How many steps every instance has at least, as far as literals tell.
    pub fn least_count(&self) -> u64 {
        let count = |step: &Step| match &step.operation {
            _ if step.options.when.is_some() => 0,
            Operation::Repeat(repeat) => {
                repeat.times.get(&NoNames).unwrap_or(0).saturating_mul(repeat.steps.least_count())
            }
            _ => step.bodies().into_iter().map(Self::least_count).fold(1, u64::saturating_add),
        };
        self.list.iter().map(count).fold(0, u64::saturating_add)
    }
}

impl Decode for Steps {
    fn decode(node: &Node, decoder: &mut Decoder) -> Option<Self> {
        let Kind::List(items) = &node.kind else { return decoder.expected("a list of steps, each after `- `", node) };
        let mut steps = Self::default();
        steps.splice(items, decoder);
        Some(steps)
    }

    fn form() -> Form {
        Form::Named("STEPS", || Form::List(Box::new(Form::Either(vec![Step::form(), Self::form()]))))
    }
}
