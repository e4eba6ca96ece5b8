//! Finds what a step's words name, and checks that it is live, of the right kind and within reach.

use super::state::{
    CaptureTable, Container, GraphTable, Lifetimes, Namespace, Referent, StepSettings, find_nodes,
};
use super::{Resolved, Resolver, Stop, mistake, optional, used_after};
use crate::order;
use crate::plan::scope::Scope;
use crate::plan::{
    Context, ContextId, EventId, ExecId, GpuId, GraphId, Handle, Instance, NodeId, PhysicalId,
    PoolId, StreamId,
};
use crate::spec::scalars::{Size, Word};
use crate::spec::{Diagnostic, Span, Spec, limits, quote};

/// A view of the steps so far, for looking names up.
#[derive(Clone, Copy)]
pub struct Finder<'r> {
    pub scope: &'r Scope<'r>,
    pub here: &'r StepSettings,
    pub instance: &'r Instance,
    spec: &'r Spec,
    namespace: &'r Namespace,
    lifetimes: &'r Lifetimes,
    graphs: &'r GraphTable,
    captures: &'r CaptureTable,
}

macro_rules! lookups {
    ($($method:ident: $variant:ident($id:ty), $noun:literal;)+) => {$(
        pub fn $method(self, word: &Word) -> Resolved<$id> {
            self.pick(word, $noun, |referent| match referent {
                Referent::Handle(Handle::$variant(id)) => Some(id),
                _ => None,
            })
        }
    )+};
}

impl<'r> Finder<'r> {
    pub fn new(r: &'r Resolver) -> Self {
        Self {
            scope: r.scope,
            here: &r.here,
            instance: &r.instance,
            spec: r.spec,
            namespace: &r.namespace,
            lifetimes: &r.lifetimes,
            graphs: &r.graphs,
            captures: &r.captures,
        }
    }

    /// The step's context.
    pub fn current(self) -> &'r Context {
        self.instance.topology.context(self.here.context)
    }

    /// What a name stands for, if it is live and of a kind that `pick` takes.
    pub fn pick<T>(
        self,
        word: &Word,
        wanted: &str,
        pick: impl Fn(Referent) -> Option<T>,
    ) -> Resolved<T> {
        let (name, span) = (word.get(self.scope)?, word.span());
        let problem = |message| Diagnostic::new(span, message);
        let bound_at = || self.namespace.binding(&name).map(|(at, _)| at);
        let referent = match self.namespace.get(&name) {
            Some(Referent::Lost) => return Err(Stop::Consequence),
            None if self.namespace.has_lost(&name) => return Err(Stop::Consequence),
            None => {
                let problem = self.unknown(&name, span, wanted, |each| pick(each).is_some());
                return Err(Stop::BadField(problem.into()));
            }
            Some(Referent::Refused) => {
                let message = format!("`{name}` names nothing, since its step is expected to fail");
                let at = bound_at().unwrap_or(span);
                let problem = problem(message).related(at, "a failed step binds no name");
                return Err(problem.into());
            }
            Some(referent) => referent,
        };
        let Some(picked) = pick(referent) else {
            let noun = referent.noun();
            let mut problem = problem(format!("expected {wanted}, but `{name}` is {noun}"));
            let named = bound_at().map(|at| (at, "named here".into()));
            problem.related.extend(named);
            let help = match (referent, wanted) {
                (Referent::Handle(Handle::Graph(_)), _) if wanted.contains("executable") => {
                    "`instantiate` it first"
                }
                (_, "an export") => "`export` it first, and import that",
                (Referent::Export(_), _) => "`import` it first",
                (Referent::Handle(Handle::Context(_)), _) => {
                    "a context takes `destroy`, and `within` runs a step such as `sync: device` \
                     in it"
                }
                _ => return Err(problem.into()),
            };
            return Err(problem.help(help).into());
        };
        self.check_process(&name, referent, span)?;
        match referent.end(self.lifetimes) {
            Some((at, how)) => {
                used_after(span, format!("`{name}` is used after it is {how}"), how, at)
            }
            None => Ok(picked),
        }
    }

    /// Whether the name is built in, or of the step's process.
    pub fn is_here(self, name: &str) -> bool {
        let is_ours = |(_, process)| process == self.current().process;
        self.instance.topology.is_single() || self.namespace.binding(name).is_none_or(is_ours)
    }

    fn check_process(self, name: &str, referent: Referent, span: Span) -> Resolved<()> {
        let is_foreign = !self.is_here(name) && !matches!(referent, Referent::Export(_));
        let Some((at, process)) = is_foreign.then(|| self.namespace.binding(name)).flatten() else {
            return Ok(());
        };
        let [theirs, ours] =
            [process, self.current().process].map(|id| self.instance.topology.process_name(id));
        let message = format!("`{name}` is in process `{theirs}`, and this step is in `{ours}`");
        let help = match referent {
            Referent::Buffer(_)
            | Referent::Handle(Handle::Event(_) | Handle::Pool(_) | Handle::Physical(_)) => {
                format!("`export` it and `import` it in `{ours}`, or use it only in `{theirs}`")
            }
            _ => format!("it cannot be exported, so use it only with `process: {theirs}`"),
        };
        let problem = Diagnostic::new(span, message).related(at, "named here");
        Err(problem.help(help).into())
    }

    fn unknown(
        self,
        name: &str,
        span: Span,
        wanted: &str,
        fits: impl Fn(Referent) -> bool,
    ) -> Diagnostic {
        if self.spec.kernel(name).is_some() {
            return Diagnostic::new(span, format!("expected {wanted}, but `{name}` is a kernel"))
                .help(format!("to run it, write `launch: {{kernel: {name}}}`"));
        }
        let problem = Diagnostic::new(span, format!("nothing is named {}", quote(name)));
        let problem = problem.label(format!("expected {wanted}"));
        if let Some(at) = self.namespace.private(name) {
            let help = "no other round sees such a name, and later steps see it only if one \
                        round alone has bound it";
            let problem = problem.related(at, "a round of `together` binds it here");
            return problem.help(help);
        }
        if self.scope.case.has_variable(name) {
            let written = format!("`\"{{{{ {name} }}}}\"`");
            let help = format!("a bare word is a name here: write the variable as {written}");
            return problem.help(help);
        }
        let help = match wanted {
            "a context" => "a `context` step must make it; `gpu: N` picks a GPU's primary context",
            _ => "an earlier step must make it",
        };
        let candidates = self.namespace.candidates(fits);
        problem.help(help).suggest(name, candidates)
    }

    lookups! {
        stream: Stream(StreamId), "a stream";
        event: Event(EventId), "an event";
        pool: Pool(PoolId), "a pool";
        physical: Physical(PhysicalId), "physical memory";
        any_graph: Graph(GraphId), "a graph";
        exec: Exec(ExecId), "an executable graph";
        context: Context(ContextId), "a context";
    }

    pub fn stream_or_default(self, field: &Option<Word>) -> Resolved<StreamId> {
        Ok(optional(field, |word| self.stream(word))?.unwrap_or(StreamId::DEFAULT))
    }

    /// The stream that an id means on the step's thread and in its context.
    pub fn queue(self, stream: StreamId) -> order::Stream {
        // Planning only tells streams apart, so which are blocking does not matter.
        self.instance
            .resolve_stream(stream, true, self.here.thread, self.here.context)
    }

    /// The number of the capture that the stream is in.
    pub fn capture(self, stream: StreamId) -> Option<usize> {
        self.captures.of(self.queue(stream))
    }

    /// Whether work for this stream goes into a graph instead of running.
    pub fn is_deferred(self, stream: StreamId) -> bool {
        self.here.graph.is_some() || self.capture(stream).is_some()
    }

    pub fn gpu(self, number: &Size) -> Resolved<GpuId> {
        let gpu = GpuId(number.within(self.scope, 0..=limits::GPUS - 1)? as usize);
        self.namespace.note_gpu(gpu);
        Ok(gpu)
    }

    /// A graph that no capture is adding to.
    pub fn graph(self, word: &Word) -> Resolved<GraphId> {
        self.not_captured_into(self.any_graph(word)?, word.span())
    }

    /// A capture owns its graph until it ends.
    pub fn not_captured_into(self, graph: GraphId, span: Span) -> Resolved<GraphId> {
        let around = |capture| self.lifetimes.outwards(Container::Capture(capture));
        let adds_to_it = |capture| {
            [around(capture).nth(1), around(capture).last()]
                .contains(&Some(Container::Graph(graph)))
        };
        if self.captures.open().any(adds_to_it) {
            let message = "this graph is used while a capture adds to it";
            return mistake(span, message, "end that capture first");
        }
        Ok(graph)
    }

    /// A graph that may be destroyed, copied or instantiated.
    pub fn whole_graph(self, word: &Word) -> Resolved<GraphId> {
        let graph = self.graph(word)?;
        if self.lifetimes.root_of(graph) != Container::Graph(graph) {
            let message = "this graph is the body of a conditional node";
            return mistake(word.span(), message, "name the graph that holds the node");
        }
        Ok(graph)
    }

    pub fn nodes(self, graph: GraphId, id: &Word) -> Resolved<Vec<NodeId>> {
        let nothing = format!("no node of `{}`", self.instance.names.graphs[graph.0]);
        let ids = self.graphs.ids(graph);
        find_nodes(ids, &id.get(self.scope)?, id.span(), &nothing)
    }

    /// The nodes that an id names, which must not lie in the body of a conditional node.
    pub fn top_nodes(self, graph: GraphId, id: &Word) -> Resolved<Vec<NodeId>> {
        let nodes = self.nodes(graph, id)?;
        if nodes.iter().any(|&node| self.graphs.is_nested(node)) {
            let message = "this node is in the body of a conditional node";
            return mistake(id.span(), message, "name the conditional node itself");
        }
        Ok(nodes)
    }

    /// CUDA finds an executable's node by its handle in the definition, which must still exist.
    pub fn exec_nodes(self, exec: ExecId, id: &Word) -> Resolved<Vec<NodeId>> {
        let graph = self.graphs.source(exec);
        if let Some(at) = self.lifetimes.destroyed_at(Handle::Graph(graph)) {
            let message = "this node is used after its graph is destroyed";
            let problem = Diagnostic::new(id.span(), message).related(at, "destroyed here");
            let help = "keep the graph for as long as its nodes are named";
            return Err(problem.help(help).into());
        }
        let nodes = self.nodes(graph, id)?;
        if nodes.iter().any(|&it| self.graphs.is_newer_than(it, exec)) {
            let message = "this node was added after the graph was instantiated";
            self.here
                .refuse(id.span(), message, "instantiate the graph again")?;
        }
        Ok(nodes)
    }
}
