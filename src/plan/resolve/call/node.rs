//! Finds the graph node that an argument names.

use super::scalar::plain;
use crate::plan::resolve::state::Referent;
use crate::plan::resolve::{Resolved, Resolver, mistake};
use crate::plan::{GraphId, Handle, RawArgument};
use crate::spec::quote;
use crate::spec::scalars::Word;

/// The graphs that have a name and have not been destroyed.
pub fn live_graphs<'r>(r: &'r Resolver) -> impl DoubleEndedIterator<Item = GraphId> + use<'r> {
    let (find, namespace, lifetimes) = (r.find(), &r.namespace, &r.lifetimes);
    let names = &r.instance.names.graphs;
    (0..names.len()).map(GraphId).filter(move |&graph| {
        let (name, handle) = (&names[graph.0], Handle::Graph(graph));
        namespace.get(name) == Some(Referent::Handle(handle))
            && find.is_here(name)
            && lifetimes.destroyed_at(handle).is_none()
    })
}

/// The node that `ID` or `GRAPH.ID` names, if the word is either.
pub fn node_argument(r: &Resolver, word: &Word) -> Resolved<Option<RawArgument>> {
    let (text, span) = (word.get(r.scope)?, word.span());
    let is_graph = |it| matches!(it, Referent::Handle(Handle::Graph(_)));
    let mut owners = live_graphs(r).filter(|&graph| r.graphs.ids(graph).contains_key(&text));
    let (graph, id) = match (owners.next(), owners.next(), text.split_once('.')) {
        (Some(graph), None, _) => (graph, &*text),
        (Some(graph), Some(_), _) => {
            let message = format!("several graphs have a node {}", quote(&text));
            let name = &r.instance.names.graphs[graph.0];
            return mistake(span, message, format!("say which, as in `{name}.{text}`"));
        }
        (None, _, Some((head, id))) if r.namespace.get(head).is_some_and(is_graph) => {
            (r.find().any_graph(&plain(head, span))?, id)
        }
        (None, ..) => return Ok(None),
    };
    let [node] = r.find().nodes(graph, &plain(id, span))?[..] else {
        let message = format!("{} names several nodes", quote(id));
        return mistake(span, message, "give each its own id");
    };
    Ok(Some(RawArgument::Node(graph, node)))
}
