//! Graphs, their nodes and their executables.

use std::sync::Arc;

use super::conditional::ConditionalFields;
use super::state::{NodeIds, find_nodes, push};
use super::{Finder, Resolved, Resolver, conditional, data, mistake, optional, steps};
use crate::plan::{ConditionId, GraphId, Handle, Node, NodeId, Op, Work, WorkKind};
use crate::spec::steps::graph as written;
use crate::spec::steps::{Operation, StepOptions, Steps, WrittenStep};
use crate::spec::words::ElementType;
use crate::spec::{Diagnostic, ErrorCode, Named, Span};

/// The nodes of a graph or of a body, so far.
#[derive(Default)]
pub struct NodeList {
    nodes: Vec<Node>,
    /// What `after` means by each id. For a node that is left out, that is whatever it would have
    /// followed.
    ids: NodeIds,
    /// The last node that is not expected to fail.
    last: Option<NodeId>,
    kind: ListKind,
}

/// Where a list of nodes goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ListKind {
    #[default]
    NewGraph,
    Body,
    /// An `edit` adds the nodes to this graph, whose older nodes they may follow.
    Edit(GraphId),
}

/// The nodes that any of the items names, each once and in order.
pub fn union<T>(items: &[T], find: impl Fn(&T) -> Resolved<Vec<NodeId>>) -> Resolved<Vec<NodeId>> {
    let found: Resolved<Vec<_>> = items.iter().map(find).collect();
    let mut nodes = found?.concat();
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

impl NodeList {
    fn predecessors(&self, find: Finder, options: &StepOptions) -> Resolved<Vec<NodeId>> {
        let Some(ids) = &options.after else {
            let is_edit = matches!(self.kind, ListKind::Edit(_));
            return Ok(Vec::from_iter(self.last.filter(|_| !is_edit)));
        };
        union(&ids.0, |word| match (word.get(find.scope)?, self.kind) {
            (id, ListKind::Edit(graph)) if !self.ids.contains_key(&id) => {
                find.top_nodes(graph, word)
            }
            (id, _) => find_nodes(&self.ids, &id, word.span(), "no earlier node in this list"),
        })
    }

    /// Keeps what follows a node that is left out behind what that node followed.
    pub fn bypass(&mut self, find: Finder, id: Arc<str>, options: &StepOptions) -> Resolved<()> {
        let after = self.predecessors(find, options)?;
        self.ids.entry(id).or_default().extend(after);
        Ok(())
    }
}

pub fn create<'a>(r: &mut Resolver<'a, '_>, step: &'a written::GraphStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let graph = r.graphs.add(&mut r.instance.names, &name.text, None);
    let mut conditions = vec![];
    for Named { name, span, value } in &step.conditions.0 {
        r.namespace.check_free(name, *span, &r.lifetimes)?;
        let id = ConditionId(push(&mut r.instance.names.conditions, name.clone()));
        r.graphs.add_condition(graph, name.clone(), id);
        conditions.push((id, data::bits(r.scope, ElementType::U32, value)? as u32));
    }
    r.here.graph = Some(graph);
    let nodes = node_list(r, &step.nodes, ListKind::NewGraph);
    r.bind_handle(name, Handle::Graph(graph));
    Ok(Op::CreateGraph {
        graph,
        conditions,
        nodes,
    })
}

pub fn node_list<'a>(r: &mut Resolver<'a, '_>, written: &'a Steps, kind: ListKind) -> Vec<Node> {
    let mut list = Some(NodeList {
        kind,
        ..NodeList::default()
    });
    let outer_id = r.here.origin.id.take();
    steps::steps(r, written, &mut list);
    r.here.origin.id = outer_id;
    list.unwrap_or_default().nodes
}

pub fn node<'a>(
    r: &mut Resolver<'a, '_>,
    step: &'a WrittenStep,
    list: &mut NodeList,
) -> Resolved<()> {
    let after = list.predecessors(r.find(), &step.options);
    let (id, origin) = (r.graphs.new_node(), r.here.origin.clone());
    let errors = optional(&step.options.error, |errors| {
        errors.get(r.scope.api, r.scope)
    })?;
    let mut errors = errors.unwrap_or_default();
    let is_refused = errors.iter().any(|&error| error != ErrorCode::NONE);
    if is_refused {
        if errors.contains(&ErrorCode::NONE) {
            let message = "a node cannot both fail and be added";
            return mistake(step.span, message, "remove `none` from its `error`");
        }
        let is_conditional = ConditionalFields::of(&step.operation).is_some();
        r.here
            .forbid_if(is_conditional, "error", "a conditional node")?;
        r.here.errors = errors.clone();
    } else {
        errors.clear();
        list.last = Some(id);
        if let Some((name, graph)) = origin.id.clone().zip(r.here.graph) {
            list.ids.entry(name.clone()).or_default().push(id);
            r.graphs.name_nodes(graph, name, &[id]);
        }
    }
    let node = Node {
        id,
        origin,
        errors,
        work: node_work(r, step)?,
        after: after?,
    };
    if let Some(graph) = r.here.graph.filter(|_| !is_refused) {
        r.graphs.place(graph, &node, list.kind == ListKind::Body);
    }
    list.nodes.push(node);
    Ok(())
}

pub fn node_work<'a>(r: &mut Resolver<'a, '_>, step: &'a WrittenStep) -> Resolved<Work> {
    use WorkKind::{Allocation, Callback, Copy, Event, Kernel, Memset};
    if let Some(node) = ConditionalFields::of(&step.operation) {
        return conditional::node(r, step, &node);
    }
    let found = match &step.operation {
        Operation::Empty(_) => return Ok(Work::Empty),
        Operation::Child(step) => {
            let graph = r.find().whole_graph(&step.graph)?;
            let moved = r.scope.flag(&step.r#move, false)?;
            return child(r, graph, moved, step.graph.span());
        }
        operation => steps::work(r, operation)?,
    };
    let here = &r.here;
    let is_node = |kind| matches!(kind, Copy | Memset | Kernel | Callback | Event | Allocation);
    match found {
        Some((Work::LaunchGraph(_), _)) => {
            here.mistake("a node cannot launch a graph", "use `child`")
        }
        Some((work, stream)) if is_node(work.kind()) && !work.is_batch() => {
            here.forbid_if(stream.is_some(), "stream", "a graph's node")?;
            Ok(work)
        }
        _ => {
            let help = "nodes are copies, `memset`, `launch`, `delay`, `record`, `wait`, \
                        `callback`, `alloc`, `free`, `empty`, `child`, `if`, `while` and `switch`";
            here.mistake("this operation cannot be a graph's node", help)
        }
    }
}

/// Driver 580 crashes when a graph is made its own child, so no `error` excuses that.
pub fn child(r: &mut Resolver, graph: GraphId, moved: bool, span: Span) -> Resolved<Work> {
    let parent = r.here.graph.map(|parent| r.lifetimes.root_of(parent));
    if parent == Some(r.lifetimes.root_of(graph)) {
        let help = "make a `clone` of it the child";
        return mistake(span, "a graph cannot be its own child", help);
    }
    if moved {
        r.lifetimes.destroy(Handle::Graph(graph), &r.here);
    }
    Ok(Work::Child { graph, moved })
}

pub fn clone(r: &mut Resolver, step: &written::CloneStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let of = r.find().whole_graph(&step.graph)?;
    let clone = r.graphs.add(&mut r.instance.names, &name.text, Some(of));
    r.bind_handle(name, Handle::Graph(clone));
    Ok(Op::CloneGraph { clone, of })
}

pub fn instantiate(r: &mut Resolver, step: &written::InstantiateStep) -> Resolved<Op> {
    let name = r.declare(&step.name)?;
    let graph = r.find().whole_graph(&step.graph)?;
    let auto_free = r.scope.flag(&step.auto_free, false)?;
    let node_priority = r.scope.flag(&step.node_priority, false)?;
    let upload = optional(&step.upload, |stream| r.find().stream(stream))?;
    if let (Some(node), false) = (r.graphs.first_misplaced(graph), r.here.may_fail()) {
        let message = "a conditional body holds no allocation, free, event or host node";
        let hint = "to test that CUDA refuses this, give this step an `error`";
        let problem = Diagnostic::new(node, message).related(r.here.span(), hint);
        return Err(problem.help("move it out of the body").into());
    }
    let exec = r.graphs.add_exec(&mut r.instance.names, &name.text, graph);
    r.bind_handle(name, Handle::Exec(exec));
    Ok(Op::Instantiate {
        exec,
        graph,
        auto_free,
        upload,
        node_priority,
    })
}
