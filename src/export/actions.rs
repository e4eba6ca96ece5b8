//! A step's actions as statements.

use super::arguments::WrittenField;
use super::text::{self, size};
use super::writer::{Statement, Writer};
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

impl Writer<'_> {
    /// `want` is what the step expects, if it is an expectation.
    pub fn action(&mut self, action: &Action, want: Option<&Want>) {
        match *action {
            Action::Call(ref call, ref handling) => self.call(call, handling, want),
            Action::Read(ref reading) => self.expect(reading, want),
            Action::Node(span) => {
                for line in self.quote(span, true) {
                    self.draft.line(line);
                }
            }
            Action::Borrow(graph, ref handle) => {
                let graph = self.variable(Slot::Graph(graph), "CUgraph");
                let handle = self.scalar(handle, None);
                self.draft.line(format!("{graph} = {handle};"));
            }
            Action::Forget(_) | Action::FindDeviceAddress(_) => {}
            Action::AllocatePageable {
                buffer,
                into,
                size: bytes,
            } => {
                let variable = self.variable(into, self.address_type(buffer));
                let call = format!("allocate_pageable(&{variable}, {})", size(bytes));
                self.draft.push(Statement::Call(call));
            }
            Action::FreePageable(buffer, _)
                if self.registered.iter().any(|part| part.buffer == buffer) =>
            {
                self.draft
                    .line("// CUDA still has some of it registered, so it is not freed.");
            }
            Action::FreePageable(buffer, base) => {
                let variable = self.variable(base, self.address_type(buffer));
                self.draft.line(format!("free_pageable({variable});"));
            }
            Action::Align(buffer, alignment) => {
                let of_type = self.address_type(buffer);
                let [start, base] =
                    [Slot::Buffer, Slot::Base].map(|slot| self.variable(slot(buffer), of_type));
                self.draft
                    .line(format!("{start} = align_up({base}, {});", size(alignment)));
            }
            Action::Fill(region, ref data) => self.fill(region, data.as_ref()),
            Action::Release(hold) => self.draft.line(format!("release({});", hold.0 + 1)),
            Action::FindCapturedNode(node, stream) => {
                let node = self.variable(Slot::Node(node, None), "CUgraphNode");
                // To the harness, handle 0 is always the legacy stream.
                let is_per_thread = stream == StreamId::DEFAULT && self.instance.ptds;
                let stream = if is_per_thread {
                    StreamId::PER_THREAD
                } else {
                    stream
                };
                let stream = self.scalar(&stream_value(self.instance, stream), None);
                self.draft
                    .line(format!("{node} = last_captured({stream});"));
            }
            Action::PrepareHostWrite(to, ref data) => {
                let job = self.host_write(to, data);
                self.draft.keep_in_local(Slot::HostWrite, job);
            }
            Action::PrepareFile => {
                let file = self.draft.local("file");
                self.draft.line(format!("TemporaryFile {file};"));
                self.draft.keep_in_local(Slot::File, format!("{file}.path"));
            }
            Action::PrepareProcessors => {
                let list = self.draft.local("processors");
                self.draft.line(format!(
                    "std::vector<int> {list}({}, CU_DEVICE_INVALID);",
                    Slot::PROCESSORS
                ));
                self.draft
                    .keep_in_local(Slot::Processors, format!("{list}.data()"));
            }
        }
    }

    fn call(&mut self, call: &CudaCall, handling: &Handling, want: Option<&Want>) {
        if *handling != Handling::Harness {
            self.functions.insert(call.function);
        }
        let none = Extras::default();
        let extras = match handling {
            Handling::With(extras) => extras,
            _ => &none,
        };
        extras
            .computed
            .iter()
            .for_each(|(place, term)| self.compute(place, term));
        let texts = saved_texts(call);
        let mut written = vec![];
        let arguments = text::list(self.arguments(call, &mut written));
        let outputs = call.outputs(self.instance.cuda);
        let outputs = text::list(outputs.iter().map(|output| self.output(output, &written)));
        let function = call.function.spelling;
        let mut call = match &extras.through {
            Some(place) => format!("THROUGH({function}, {})({arguments})", self.saved(place)),
            None => format!("{function}({arguments})"),
        };
        if let Some(id) = extras.returns {
            let text = self.variable(Slot::Saved(id), "");
            return self.draft.line(format!("{text} = {call};"));
        }
        if !outputs.is_empty() {
            call = format!("WRITES({call}, {outputs})");
        }
        let statement = match (handling, want) {
            (Handling::Check | Handling::With(_), _) => Statement::Call(call),
            (Handling::Poll, _) => {
                Statement::Call(format!("until_ready([&] {{ return {call}; }})"))
            }
            (Handling::MustFail(_, errors), _) => {
                let accepted = text::list(errors.iter().map(|&error| self.result(error)));
                Statement::Plain(format!("CHECK_RETURNS({call}, {accepted});"))
            }
            (Handling::Harness, _) => Statement::Plain(format!("CHECK({call});")),
            (Handling::LastError, Some(&Want::Exactly(Answer::Error(error)))) => {
                Statement::Plain(format!("CHECK_RETURNS({call}, {});", self.result(error)))
            }
            (Handling::LastError, _) => Statement::Plain(format!("{call};")),
            (Handling::Readiness, _) => {
                self.draft.accept_readiness(want);
                Statement::Call(call)
            }
        };
        self.draft.push(statement);
        written
            .into_iter()
            .for_each(|field| self.draft.line(field.keep));
        for id in texts {
            let text = self.variable(Slot::Saved(id), "");
            self.draft.line(format!("keep_text({text});"));
        }
    }

    /// What `WRITES` takes for an output.
    fn output(&mut self, output: &Output, written: &[WrittenField]) -> String {
        let place = match output.slot {
            slot if let Some(field) = written.iter().find(|field| field.slot == slot) => {
                field.place.clone()
            }
            Slot::Processors => format!("*{}", self.slot(output.slot, "")),
            slot if let Some(local) = self.draft.local_for(slot) => local,
            slot => self.variable(slot, ""),
        };
        match output.length {
            Some(length) => format!("Output({place}, {})", self.variable(length, "")),
            None => place,
        }
    }
}
