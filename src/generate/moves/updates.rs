//! Updates that CUDA may refuse, and graphs that it may refuse to build, copy or run.

use super::work::{DraftWork, DraftWorkKind};
use super::{boundaries, work};
use crate::generate::drafter::{Drafter, is_any, is_reachable};

pub fn update_move(d: &mut Drafter) -> Option<()> {
    if d.one_in(4) {
        restricted_graph(d)?;
    } else {
        update_node(d)?;
    }
    d.ask_last_error();
    Some(())
}

/// Instantiates and launches a graph, if the model lets it, and gives the executable's name.
pub fn run_graph(d: &mut Drafter, graph: &str) -> String {
    let exec = d.name("exec");
    let auto_free = d.one_in(4);
    d.attempt(format!(
        "instantiate: {{name: {exec}, graph: {graph}, auto_free: {auto_free}}}"
    ));
    run_exec(d, &exec);
    exec
}

fn run_exec(d: &mut Drafter, exec: &str) {
    let stream = d.stream();
    d.attempt(format!("launch: {{graph: {exec}, stream: {stream}}}"));
    d.step(format!("sync: {stream}"));
}

/// Builds a graph of these nodes, and gives its name.
fn graph_of(d: &mut Drafter, nodes: &str) -> String {
    let graph = d.name("graph");
    d.attempt(format!("graph: {{name: {graph}, nodes: [{nodes}]}}"));
    graph
}

/// Usually work of this kind, on any memory.
fn replacement(d: &mut Drafter, kind: DraftWorkKind) -> Option<DraftWork> {
    match d.dice.u8(..10) {
        0 => work::work(d, is_any),
        1 => boundaries::boundary_work(d),
        2 => work::callback(d),
        _ => work::work_of(d, kind, is_any),
    }
}

/// Changes the only node of a graph, in each of the ways that there are.
fn update_node(d: &mut Drafter) -> Option<()> {
    let kind = work::work_kind(d);
    let old = replacement(d, kind)?;
    let graph = if d.one_in(4) {
        let graph = d.name("graph");
        let stream = d.own_stream()?;
        d.step(format!("begin_capture: {stream}"));
        d.step(old.on(&stream) + "\nid: only");
        d.step(format!("end_capture: {{stream: {stream}, name: {graph}}}"));
        graph
    } else {
        graph_of(d, &format!("{{{}, id: only}}", old.alone()))
    };
    let exec = run_graph(d, &graph);
    for _ in 0..d.dice.u8(1..4) {
        let new = replacement(d, kind)?.alone();
        let to = format!("node: only, to: {{{new}}}");
        match d.dice.u8(..8) {
            0..3 => d.attempt(format!("update: {{exec: {exec}, {to}}}")),
            3 => {
                d.attempt(format!("update: {{graph: {graph}, {to}}}"));
                d.attempt(format!("update: {{exec: {exec}, graph: {graph}}}"));
            }
            4 => {
                let switch = format!("node: only, enabled: {}", d.dice.bool());
                d.attempt(format!("update: {{exec: {exec}, {switch}}}"));
            }
            _ => {
                let extra = d.pick(&["", "", "", ", empty: {}"]);
                let other = graph_of(d, &format!("{new}{extra}"));
                d.attempt(format!("update: {{exec: {exec}, graph: {other}}}"));
                d.ask("exec", &exec, "update", "success");
            }
        }
        d.ask("exec", &format!("{exec}, node: only"), "enabled", "true");
        run_exec(d, &exec);
    }
    Some(())
}

/// A graph with memory nodes or a conditional, which CUDA lets a program use in few ways.
fn restricted_graph(d: &mut Drafter) -> Option<()> {
    let block = d.name("block");
    let alloc = format!("alloc: {{name: {block}, size: 256}}");
    let graph = match d.dice.u8(..3) {
        0 => graph_of(d, &alloc),
        1 => graph_of(d, &format!("{alloc}, free: {block}")),
        _ => {
            let body = match d.dice.u8(..4) {
                0 => alloc,
                1 => work::callback(d)?.alone(),
                2 => work::work(d, is_any)?.alone(),
                _ => work::work(d, is_reachable)?.alone(),
            };
            let graph = d.name("graph");
            let condition = d.name("condition");
            let node = format!("if: {{condition: {condition}, then: [{body}]}}");
            let fields = format!("name: {graph}, conditions: {{{condition}: 1}}");
            d.attempt(format!("graph: {{{fields}, nodes: [{node}]}}"));
            graph
        }
    };
    let exec = d.dice.bool().then(|| run_graph(d, &graph));
    for _ in 0..d.dice.u8(1..4) {
        match (d.dice.u8(..7), &exec) {
            (0, Some(exec)) => run_exec(d, exec),
            (1, Some(exec)) => d.attempt(format!("update: {{exec: {exec}, graph: {graph}}}")),
            (2, _) => {
                let clone = d.name("clone");
                d.attempt(format!("clone: {{name: {clone}, graph: {graph}}}"));
            }
            (3, _) => {
                let is_moved = d.dice.bool();
                let outer = graph_of(d, &format!("child: {{graph: {graph}, move: {is_moved}}}"));
                run_graph(d, &outer);
            }
            (4, _) => {
                let freeing = graph_of(d, &format!("free: {block}"));
                run_graph(d, &freeing);
            }
            (5, _) => d.attempt(format!("free: {block}")),
            _ => _ = run_graph(d, &graph),
        }
    }
    Some(())
}
