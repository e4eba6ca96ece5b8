//! Second processes. Each is a fork that goes through all of `main`, and takes only its own steps.

use super::text;
use super::variables::Variable;
use super::writer::Writer;
use crate::calls::Slot;
use crate::plan::{Instance, Op, ProcessId, Step};
use crate::spec::ErrorCode;

pub fn has_others(instance: &Instance) -> bool {
    instance.topology.processes().len() > 1
}

fn process_name(w: &mut Writer, id: ProcessId) -> String {
    let name = w.instance.topology.process_name(id);
    match id {
        ProcessId::MAIN => "MAIN".into(),
        _ => w.variables.identifier(Variable::Process(id), name).0,
    }
}

pub fn start(w: &mut Writer) -> Vec<String> {
    let topology = &w.instance.topology;
    let start = |id| {
        let name = text::string(topology.process_name(id));
        format!("int {} = start_process({name});", process_name(w, id))
    };
    topology.processes().skip(1).map(start).collect()
}

/// A process that is slow to start must not use up the limit of a hold.
pub fn wait_until_started(w: &mut Writer) -> Vec<String> {
    let others = w.instance.topology.processes().skip(1);
    let wait = |id| {
        let process = process_name(w, id);
        format!("run_in({process}, [] {{}});  // Waits until it has started.")
    };
    others.map(wait).collect()
}

/// Keeps statements to one process.
pub fn run_in(w: &mut Writer, process: ProcessId, lines: Vec<String>) -> Vec<String> {
    if !has_others(w.instance) || lines.is_empty() {
        return lines;
    }
    let open = format!("run_in({}, [&] {{", process_name(w, process));
    [vec![open], lines, vec!["});".into()]].concat()
}

/// The statement that gives an export's ticket to every other process.
pub fn share_ticket(w: &mut Writer, step: &Step) -> Option<String> {
    let topology = &w.instance.topology;
    let export = match step.op {
        Op::Export(id) if has_others(w.instance) && step.accepts(ErrorCode::NONE) => {
            topology.export(id)
        }
        _ => return None,
    };
    let from = process_name(w, topology.context(step.context).process);
    let ticket = w.variables.of(Slot::Saved(export.ticket), "");
    Some(match export.of.is_descriptor() {
        true => format!("share_descriptor({from}, &{ticket});"),
        false => format!("share({from}, &{ticket});"),
    })
}
