//! Conditions and conditional nodes, in a graph that is built and in one that is captured.

use super::graph::ListKind;
use super::state::{Container, Lifetimes, Referent, given, push};
use super::{Finder, Resolved, Resolver, data, graph, mistake, optional};
use crate::plan::{ConditionId, Conditional, Handle, Op, StreamId, Work};
use crate::spec::scalars::Word;
use crate::spec::steps::graph::ConditionStep;
use crate::spec::steps::{Operation, WrittenStep};
use crate::spec::words::ElementType;
use crate::spec::{Diagnostic, Span, quote};

/// What `if`, `while` and `switch` have in common.
pub struct ConditionalFields<'w> {
    kind: Conditional,
    condition: &'w Word,
    /// The key that lists its nodes in a graph, and whether that is given.
    nodes: (&'static str, bool),
    has_else: bool,
    bodies: &'w [Word],
    stream: &'w Option<Word>,
}

impl<'w> ConditionalFields<'w> {
    pub fn of(operation: &'w Operation) -> Option<Self> {
        macro_rules! fields {
            ($kind:ident, $node:ident.$nodes:ident, $has_else:expr) => {
                Some(Self {
                    kind: Conditional::$kind,
                    condition: &$node.condition,
                    nodes: (stringify!($nodes), $node.$nodes.is_some()),
                    has_else: $has_else,
                    bodies: &$node.bodies.0,
                    stream: &$node.stream,
                })
            };
        }
        match operation {
            Operation::If(node) => fields!(If, node.then, node.r#else.is_some()),
            Operation::While(node) => fields!(While, node.body, false),
            Operation::Switch(node) => fields!(Switch, node.branches, false),
            _ => None,
        }
    }
}

pub fn node<'a>(
    r: &mut Resolver<'a, '_>,
    step: &'a WrittenStep,
    node: &ConditionalFields,
) -> Resolved<Work> {
    let bodies = node.bodies.first().map(|_| "bodies");
    let captured_only = bodies.or(given!(node => stream));
    r.here.forbid(captured_only, "a graph's node")?;
    let (key, is_given) = node.nodes;
    r.here.required(&is_given.then_some(()), key, "this node")?;
    let condition = condition(r, node.condition)?;
    let bodies = step.bodies().into_iter();
    let bodies = Vec::from_iter(bodies.map(|body| graph::node_list(r, body, ListKind::Body)));
    if bodies.is_empty() {
        let message = "this `switch` has no branches";
        r.here.refuse(step.span, message, "list at least one")?;
    }
    Ok(Work::Conditional {
        kind: node.kind,
        condition,
        bodies,
    })
}

/// Finds a condition among those of the graph that is being built, or of a capture.
pub fn condition(r: &Resolver, word: &Word) -> Resolved<ConditionId> {
    let (name, span, graph) = (word.get(r.scope)?, word.span(), r.here.graph);
    let own = graph.map_or(&[][..], |graph| r.graphs.conditions(graph));
    if let Some(&(_, id)) = own.iter().find(|(known, _)| *known == name) {
        return Ok(id);
    }
    if r.namespace.get(&name).is_some() {
        let (id, home) = r.find().pick(word, "a condition", |found| match found {
            Referent::Condition(id, home) => Some((id, home)),
            _ => None,
        })?;
        if let Some(graph) = graph {
            check_same_graph(&r.lifetimes, home, Some(Container::Graph(graph)), span)?;
        }
        return Ok(id);
    }
    if graph.is_none() {
        let help = "move this into the graph's `nodes`; in a capture, make one with `condition`";
        return mistake(span, "a condition can be set only inside its graph", help);
    }
    let problem = Diagnostic::new(span, format!("the graph has no condition {}", quote(&name)));
    let problem = problem.help("add it to `conditions`");
    let known = own.iter().map(|(name, _)| &**name);
    Err(problem.suggest(&name, known).into())
}

fn check_same_graph(
    lifetimes: &Lifetimes,
    home: Container,
    user: Option<Container>,
    span: Span,
) -> Resolved<()> {
    if user.map(|user| lifetimes.root(user)) == Some(lifetimes.root(home)) {
        return Ok(());
    }
    let help = "use it on a stream that captures that graph, or one of its bodies";
    mistake(span, "a condition can be used only inside its graph", help)
}

pub fn check_stream_captures(r: &Resolver, id: ConditionId, stream: StreamId) -> Resolved<()> {
    let name = &r.instance.names.conditions[id.0];
    let Some(Referent::Condition(_, home)) = r.namespace.get(name) else {
        return Ok(());
    };
    let user = r.find().capture(stream).map(Container::Capture);
    check_same_graph(&r.lifetimes, home, user, r.here.span())
}

fn capturing_stream(find: Finder, field: &Option<Word>) -> Resolved<(StreamId, usize)> {
    let stream = find.stream_or_default(field)?;
    let message = "this operation needs a graph to add to";
    let help = "give it a `stream` that is capturing, or put it in a `graph`";
    match find.capture(stream) {
        Some(capture) => Ok((stream, capture)),
        None => find.here.mistake(message, help),
    }
}

pub fn create_condition(r: &mut Resolver, step: &ConditionStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let (stream, capture) = capturing_stream(r.find(), &step.stream)?;
    let bits = |value| data::bits(r.scope, ElementType::U32, value);
    let default = optional(&step.default, bits)?.unwrap_or(0) as u32;
    let condition = ConditionId(push(&mut r.instance.names.conditions, name.text.clone()));
    let home = Container::Capture(capture);
    r.bind(name, Referent::Condition(condition, home));
    Ok(Op::CreateCondition {
        condition,
        stream,
        default,
    })
}

pub fn capture(r: &mut Resolver, step: &ConditionalFields) -> Resolved<Op> {
    let names = step.bodies.iter().map(|body| r.declare(body));
    let names: Vec<_> = names.collect::<Resolved<_>>()?;
    let (stream, capture) = capturing_stream(r.find(), step.stream)?;
    let place = "a captured node, which has `bodies`,";
    r.here.forbid_if(step.nodes.1, step.nodes.0, place)?;
    r.here.forbid_if(step.has_else, "else", place)?;
    let (most, help) = match step.kind {
        Conditional::If => (2, "name one, or two for an `else`"),
        Conditional::While => (1, "name one"),
        Conditional::Switch => (usize::MAX, "name one for each branch"),
    };
    if !(1..=most).contains(&names.len()) {
        let message = format!("this node cannot have {} `bodies`", names.len());
        return r.here.mistake(message, help);
    }
    let condition = condition(r, step.condition)?;
    check_stream_captures(r, condition, stream)?;
    let mut bodies = vec![];
    for name in names {
        let body = r.graphs.add(&mut r.instance.names, &name.text, None);
        r.lifetimes
            .nest(Container::Graph(body), Container::Capture(capture));
        r.bind_handle(name, Handle::Graph(body));
        bodies.push(body);
    }
    let node = r.graphs.new_captured_conditional();
    if let Some(id) = r.here.origin.id.clone().filter(|_| !r.here.may_fail()) {
        r.captures.name_node(capture, id, node);
    }
    Ok(Op::CaptureConditional {
        stream,
        kind: step.kind,
        condition,
        node,
        bodies,
    })
}
