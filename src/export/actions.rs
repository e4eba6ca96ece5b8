//! A step's actions as statements.

use super::arguments::WrittenField;
use super::draft::Statement;
use super::text::{self, size};
use super::writer::Writer;
use super::{arguments, contents, expectation, values};
use crate::calls::{Action, CudaCall, Handling, Output, Slot, Value, stream_value};
use crate::plan::{Answer, Extras, SavedId, StreamId, Want};

/// The `const char*` values that a call saves.
fn saved_texts(call: &CudaCall) -> Vec<SavedId> {
    let id = |argument: &Value| match argument {
        Value::Save(new) if new.element.points_to_text() && new.count.is_none() => Some(new.id),
        _ => None,
    };
    call.arguments.iter().filter_map(id).collect()
}

/// `want` is what the step expects, if it is an expectation.
pub fn write(w: &mut Writer, action: &Action, want: Option<&Want>) {
    match *action {
        Action::Call(ref call, ref handling) => write_call(w, call, handling, want),
        Action::Read(ref reading) => expectation::write(w, reading, want),
        Action::Node(span) => {
            for line in w.quotes.of(span, true) {
                w.draft.line(line);
            }
        }
        Action::Borrow(graph, ref handle) => {
            let graph = w.variables.of(Slot::Graph(graph), "CUgraph");
            let handle = arguments::scalar(w, handle, None);
            w.draft.line(format!("{graph} = {handle};"));
        }
        Action::Forget(_) | Action::FindDeviceAddress(_) => {}
        Action::AllocatePageable {
            buffer,
            into,
            size: bytes,
        } => {
            let variable = w.variables.of(into, arguments::address_type(w, buffer));
            let call = format!("allocate_pageable(&{variable}, {})", size(bytes));
            w.draft.push(Statement::Call(call));
        }
        Action::FreePageable(buffer, _) if w.memory.is_registered(buffer) => {
            w.draft
                .line("// CUDA still has some of it registered, so it is not freed.");
        }
        Action::FreePageable(buffer, base) => {
            let variable = w.variables.of(base, arguments::address_type(w, buffer));
            w.draft.line(format!("free_pageable({variable});"));
        }
        Action::Align(buffer, alignment) => {
            let of_type = arguments::address_type(w, buffer);
            let [start, base] =
                [Slot::Buffer, Slot::Base].map(|slot| w.variables.of(slot(buffer), of_type));
            w.draft
                .line(format!("{start} = align_up({base}, {});", size(alignment)));
        }
        Action::Fill(region, ref data) => contents::fill(w, region, data.as_ref()),
        Action::Release(hold) => w.draft.line(format!("release({});", hold.0 + 1)),
        Action::FindCapturedNode(node, stream) => {
            let node = w.variables.of(Slot::Node(node, None), "CUgraphNode");
            // To the harness, handle 0 is always the legacy stream.
            let is_per_thread = stream == StreamId::DEFAULT && w.instance.ptds;
            let stream = if is_per_thread {
                StreamId::PER_THREAD
            } else {
                stream
            };
            let stream = arguments::scalar(w, &stream_value(w.instance, stream), None);
            w.draft.line(format!("{node} = last_captured({stream});"));
        }
        Action::PrepareHostWrite(to, ref data) => {
            let job = contents::host_write(w, to, data);
            w.draft.keep_in_local(Slot::HostWrite, job);
        }
        Action::PrepareFile => {
            let file = w.draft.local("file");
            w.draft.line(format!("TemporaryFile {file};"));
            w.draft.keep_in_local(Slot::File, format!("{file}.path"));
        }
        Action::PrepareProcessors => {
            let list = w.draft.local("processors");
            w.draft.line(format!(
                "std::vector<int> {list}({}, CU_DEVICE_INVALID);",
                Slot::PROCESSORS
            ));
            w.draft
                .keep_in_local(Slot::Processors, format!("{list}.data()"));
        }
    }
}

fn write_call(w: &mut Writer, call: &CudaCall, handling: &Handling, want: Option<&Want>) {
    if *handling != Handling::Harness {
        w.prologue.note_call(call.function);
    }
    let none = Extras::default();
    let extras = match handling {
        Handling::With(extras) => extras,
        _ => &none,
    };
    extras
        .computed
        .iter()
        .for_each(|(place, term)| values::compute(w, place, term));
    let texts = saved_texts(call);
    let mut written = vec![];
    let arguments = text::list(arguments::of_call(w, call, &mut written));
    let outputs = call.outputs(w.instance.cuda);
    let outputs = text::list(
        outputs
            .iter()
            .map(|output| output_place(w, output, &written)),
    );
    let function = call.function.spelling;
    let mut call = match &extras.through {
        Some(place) => format!(
            "THROUGH({function}, {})({arguments})",
            arguments::saved(w, place)
        ),
        None => format!("{function}({arguments})"),
    };
    if let Some(id) = extras.returns {
        let text = w.variables.of(Slot::Saved(id), "");
        return w.draft.line(format!("{text} = {call};"));
    }
    if !outputs.is_empty() {
        call = format!("WRITES({call}, {outputs})");
    }
    let statement = match (handling, want) {
        (Handling::Check | Handling::With(_), _) => Statement::Call(call),
        (Handling::Poll, _) => Statement::Call(format!("until_ready([&] {{ return {call}; }})")),
        (Handling::MustFail(_, errors), _) => {
            let accepted = text::list(
                errors
                    .iter()
                    .map(|&error| text::result(w.instance.api, error)),
            );
            Statement::Plain(format!("CHECK_RETURNS({call}, {accepted});"))
        }
        (Handling::Harness, _) => Statement::Plain(format!("CHECK({call});")),
        (Handling::LastError, Some(&Want::Exactly(Answer::Error(error)))) => {
            Statement::Plain(format!(
                "CHECK_RETURNS({call}, {});",
                text::result(w.instance.api, error)
            ))
        }
        (Handling::LastError, _) => Statement::Plain(format!("{call};")),
        (Handling::Readiness, _) => {
            w.draft.accept_readiness(want);
            Statement::Call(call)
        }
    };
    w.draft.push(statement);
    written
        .into_iter()
        .for_each(|field| w.draft.line(field.keep));
    for id in texts {
        let text = w.variables.of(Slot::Saved(id), "");
        w.draft.line(format!("keep_text({text});"));
    }
}

/// What `WRITES` takes for an output.
fn output_place(w: &mut Writer, output: &Output, written: &[WrittenField]) -> String {
    let place = match output.slot {
        slot if let Some(field) = written.iter().find(|field| field.slot == slot) => {
            field.place.clone()
        }
        Slot::Processors => format!("*{}", arguments::of_slot(w, output.slot, "")),
        slot if let Some(local) = w.draft.local_for(slot) => local,
        slot => w.variables.of(slot, ""),
    };
    match output.length {
        Some(length) => format!("Output({place}, {})", w.variables.of(length, "")),
        None => place,
    }
}
