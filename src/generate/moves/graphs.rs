//! Moves that make, change and launch graphs in ways that CUDA allows.

use super::work::{self, DraftWork};
use crate::generate::drafter::{Drafter, is_reachable};

pub fn graph_move(d: &mut Drafter) -> Option<()> {
    let exec = match d.pick_any(&d.here.execs.clone()) {
        Some((exec, graph)) if !d.one_in(4) => {
            change(d, &exec, &graph);
            exec
        }
        _ => {
            let graph = d.name("graph");
            let exec = d.name("exec");
            if d.one_in(3) {
                capture(d, &graph)?;
            } else {
                build(d, &graph)?;
            }
            d.step(format!("instantiate: {{name: {exec}, graph: {graph}}}"));
            d.here.execs.push((exec.clone(), graph));
            exec
        }
    };
    let stream = d.stream();
    d.step(format!("launch: {{graph: {exec}, stream: {stream}}}"));
    Some(())
}

/// A launch of `add`. Every graph starts with one, named `first`, so that it has a node to update.
pub fn addition(d: &mut Drafter) -> Option<DraftWork> {
    let row = d.part(is_reachable, true)?;
    Some(DraftWork::launch("add", &row, d.dice.u32(..)))
}

fn change(d: &mut Drafter, exec: &str, graph: &str) -> Option<()> {
    let to = format!("node: first, to: {{{}}}", addition(d)?.alone());
    match d.dice.u8(..7) {
        0 => d.step(format!("update: {{exec: {exec}, {to}}}")),
        1 => {
            let enabled = d.dice.bool();
            d.step(format!(
                "update: {{exec: {exec}, node: first, enabled: {enabled}}}"
            ));
        }
        2 => {
            let clone = d.name("clone");
            d.step(format!("clone: {{name: {clone}, graph: {graph}}}"));
            d.step(format!("update: {{graph: {clone}, {to}}}"));
            d.step(format!("update: {{exec: {exec}, graph: {clone}}}"));
        }
        3 => {
            let stream = d.stream();
            d.step(format!("upload: {{graph: {exec}, stream: {stream}}}"));
        }
        _ => {}
    }
    Some(())
}

/// Captures work that forks to a second stream and joins again.
fn capture(d: &mut Drafter, graph: &str) -> Option<()> {
    let origin = d.own_stream()?;
    let branch = d.own_stream()?;
    let first = addition(d)?;
    let mode = d.pick(&["global", "thread_local", "relaxed"]);
    let event = d.name("fork");
    d.step(format!("event: {{name: {event}, timing: false}}"));
    d.step(format!("capture_mode: {mode}"));
    d.step(format!("begin_capture: {{stream: {origin}, mode: {mode}}}"));
    d.step(first.on(&origin) + "\nid: first");
    for (from, to) in [(&origin, &branch), (&branch, &origin)] {
        d.step(format!("record: {{event: {event}, stream: {from}}}"));
        d.step(format!("wait: {{event: {event}, stream: {to}}}"));
        if let Some(work) = work::work(d, is_reachable) {
            d.step(work.on(to));
        }
    }
    d.step(format!("end_capture: {{stream: {origin}, name: {graph}}}"));
    d.ask("graph", graph, "nodes", "0");
    Some(())
}

fn build(d: &mut Drafter, graph: &str) -> Option<()> {
    let mut nodes = vec![format!("{{{}, id: first}}", addition(d)?.alone())];
    let mut conditions = vec![];
    for _ in 0..d.dice.u8(1..4) {
        nodes.extend(some_nodes(d, &mut conditions).into_iter().flatten());
    }
    let nodes: String = nodes.iter().map(|node| format!("\n    - {node}")).collect();
    let conditions = conditions.join(", ");
    d.step(format!(
        "graph:\n  name: {graph}\n  conditions: {{{conditions}}}\n  nodes:{nodes}"
    ));
    d.ask("graph", graph, "edges", "0");
    Some(())
}

/// One node, or a few that belong together.
fn some_nodes(d: &mut Drafter, conditions: &mut Vec<String>) -> Option<Vec<String>> {
    let event = d.pick_any(&d.here.events.clone());
    Some(match d.dice.u8(..16) {
        0 => vec!["empty: {}".into()],
        1 => vec![work::callback(d)?.alone()],
        2 => vec![format!("record: {{event: {}}}", event?)],
        3 => vec![format!("wait: {{event: {}}}", event?)],
        4 => vec![format!("child: {}", d.pick_any(&d.here.execs.clone())?.1)],
        5 => {
            let scratch = d.name("scratch");
            let from = d.part(is_reachable, false)?;
            let to = d.part(is_reachable, false)?;
            vec![
                format!("alloc: {{name: {scratch}, size: {}}}", d.size),
                format!("copy: {{from: {from}, to: {scratch}}}"),
                format!("launch: {{kernel: add, args: [{scratch}, 1]}}"),
                format!("copy: {{from: {scratch}, to: {to}}}"),
                format!("free: {scratch}"),
            ]
        }
        6..9 => conditional(d, conditions)?,
        9 | 10 => {
            let node = work::work(d, is_reachable)?.alone();
            vec![format!("{{{node}, after: [first]}}")]
        }
        _ => vec![work::work(d, is_reachable)?.alone()],
    })
}

fn conditional(d: &mut Drafter, conditions: &mut Vec<String>) -> Option<Vec<String>> {
    let condition = d.name("condition");
    let value = d.dice.u8(..3);
    let one = addition(d)?.alone();
    let other = addition(d)?.alone();
    let set = format!("launch: {{kernel: set_condition, args: [{condition}, {value}]}}");
    conditions.push(format!("{condition}: 1"));
    Some(match d.dice.u8(..3) {
        0 => vec![
            set,
            format!("if: {{condition: {condition}, then: [{one}], else: [{other}]}}"),
        ],
        1 => vec![
            set,
            format!("switch: {{condition: {condition}, branches: [[{one}], [{other}]]}}"),
        ],
        _ => {
            let counter = d.name("counter");
            d.step(format!("alloc: {{name: {counter}, kind: device, size: 4}}"));
            let count = format!("launch: {{kernel: count_down, args: [{condition}, {counter}]}}");
            vec![
                format!("launch: {{kernel: fill, args: [{counter}, {}]}}", value + 1),
                format!("while: {{condition: {condition}, body: [{one}, {count}]}}"),
            ]
        }
    })
}
