//! Moves that change a graph's nodes and edges, and that capture conditional nodes.

use super::{graphs, updates, work};
use crate::generate::drafter::{Drafter, is_reachable};

/// Edits a chain of two nodes. An edge may be missing, be there already, or close a cycle.
pub fn edit_move(d: &mut Drafter) -> Option<()> {
    let graph = d.name("graph");
    let first = work::work(d, is_reachable)?.alone();
    let second = work::work(d, is_reachable)?.alone();
    let nodes = format!("{{{first}, id: a}}, {{{second}, id: b}}");
    d.step(format!("graph: {{name: {graph}, nodes: [{nodes}]}}"));
    for _ in 0..d.dice.u8(1..4) {
        let from = d.pick(&["a", "b"]);
        let edge = if from == "a" { "[[a, b]]" } else { "[[b, a]]" };
        let work = work::work(d, is_reachable)?;
        match d.dice.u8(..6) {
            0 => d.attempt(format!("edit: {{graph: {graph}, link: {edge}}}")),
            1 => d.attempt(format!("edit: {{graph: {graph}, unlink: {edge}}}")),
            2 => d.attempt(format!("edit: {{graph: {graph}, remove: {from}}}")),
            3 | 4 => {
                let node = format!("{{{}, after: [{from}]}}", work.alone());
                d.attempt(format!("edit: {{graph: {graph}, add: [{node}]}}"));
            }
            _ => {
                let stream = d.own_stream()?;
                let fields = format!("stream: {stream}, into: {graph}, after: [{from}]");
                d.step(format!("begin_capture: {{{fields}}}"));
                d.step(work.on(&stream));
                d.step(format!("end_capture: {{stream: {stream}}}"));
            }
        }
    }
    let count = d.pick(&["nodes", "edges", "roots"]);
    d.ask("graph", &graph, count, "0");
    updates::run_graph(d, &graph);
    Some(())
}

pub fn captured_conditional(d: &mut Drafter) -> Option<()> {
    let stream = d.own_stream()?;
    let node = graphs::addition(d)?.alone();
    let graph = d.name("graph");
    let body = d.name("body");
    let condition = d.name("condition");
    let value = d.dice.u8(..2);
    d.step(format!("begin_capture: {stream}"));
    d.step(format!(
        "condition: {{name: {condition}, stream: {stream}, default: {value}}}"
    ));
    d.step(format!(
        "if: {{condition: {condition}, stream: {stream}, bodies: [{body}]}}"
    ));
    d.step(format!("edit: {{graph: {body}, add: [{node}]}}"));
    d.step(format!("end_capture: {{stream: {stream}, name: {graph}}}"));
    updates::run_graph(d, &graph);
    Some(())
}
