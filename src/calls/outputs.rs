//! Which arguments a call must write if it succeeds.
//!
//! The backend and exported programs poison these before the call, and fail it if one is untouched.
//! The catalogue gives no directions, so the rules go by names. They leave out what CUDA may leave
//! alone, and above all what it reads, since it would take the poison for a count or for flags.

use super::action::CudaCall;
use super::value::{NewSaved, Slot, Value};
use crate::catalogue::names::cuPointerGetAttribute;
use crate::catalogue::{Shape, Type};
use crate::effects::{has_any, is_query};
use crate::spec::words::Cuda;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output {
    /// The name of the parameter or field.
    pub name: &'static str,
    pub slot: Slot,
    /// For a list, the slot in which the call says how long it is. An empty list stays untouched.
    pub length: Option<Slot>,
}

fn is_length(name: &str) -> bool {
    name.starts_with("num") || name.starts_with("pNum") || ["nbGroups", "count"].contains(&name)
}

/// What a pointer points to, unless that is `const`.
fn writable(of_type: Type) -> Option<Type> {
    of_type.pointee().filter(|pointee| !pointee.is_const)
}

impl CudaCall {
    pub fn outputs(&self, cuda: Cuda) -> Vec<Output> {
        let parameters = self.function.parameters(cuda);
        let signature = Signature {
            call: self,
            parameters,
        };
        let mut outputs = vec![];
        for (index, (&(name, _), value)) in parameters.iter().zip(&self.arguments).enumerate() {
            match value {
                Value::Save(new) => outputs.extend(signature.saved_output(index, new)),
                _ => add_nested(name, value, &mut outputs),
            }
        }
        outputs.retain(|output| !self.may_leave_alone(output.name));
        outputs
    }

    fn may_leave_alone(&self, parameter: &str) -> bool {
        match parameter {
            // `StreamGetCaptureInfo` writes these only while a capture is active.
            "id_out"
            | "graph_out"
            | "dependencies_out"
            | "edgeData_out"
            | "numDependencies_out" => true,
            "failIdx" | "edgeData" | "luid" | "deviceNodeMask" | "pResViewDesc" => true,
            // Most kinds of location have no id, and pageable memory has no range.
            "data" if self.function != cuPointerGetAttribute => {
                let parts = "LOCATION_ID|LocationId|POINTER_ATTRIBUTE_RANGE";
                let mut found = false;
                for argument in &self.arguments {
                    argument.walk(&mut |value| {
                        found |= matches!(value, Value::Constant(it) if has_any(it.name(), parts));
                    });
                }
                found
            }
            _ => false,
        }
    }
}

/// Adds the results that cuspec's own lowering names, and those in a list of attributes' values.
fn add_nested(name: &'static str, value: &Value, outputs: &mut Vec<Output>) {
    let slot = match value {
        &(Value::Out(slot) | Value::Written(slot) | Value::Slot(slot @ Slot::Processors)) => slot,
        Value::Save(new) if name == "data" && new.initial.is_none() => Slot::Saved(new.id),
        Value::Struct(fields) => {
            return fields
                .iter()
                .for_each(|(name, field)| add_nested(name, field, outputs));
        }
        Value::Array(all) => return all.iter().for_each(|each| add_nested(name, each, outputs)),
        _ => return,
    };
    outputs.push(Output {
        name,
        slot,
        length: None,
    });
}

struct Signature<'a> {
    call: &'a CudaCall,
    parameters: &'static [(&'static str, Type)],
}

impl Signature<'_> {
    fn arguments(&self) -> impl Iterator<Item = (&'static str, Type, &Value)> {
        let pairs = self.parameters.iter().zip(&self.call.arguments);
        pairs.map(|(&(name, of_type), value)| (name, of_type, value))
    }

    fn saved_output(&self, index: usize, new: &NewSaved) -> Option<Output> {
        let (name, of_type) = self.parameters[index];
        if new.initial.is_some() || !self.is_result(index, writable(of_type)?, new) {
            return None;
        }
        let mut others = self.arguments().filter(|&(other, ..)| other != name);
        let length = if is_length(name) {
            // Beside a list, the length also says how much room that has.
            if others.any(|(_, of_type, value)| writable(of_type).is_some() && !value.is_zero()) {
                return None;
            }
            None
        } else {
            let is_room = |name| is_length(name) || ["len", "dataSize"].contains(&name);
            match others.find(|&(other, ..)| is_room(other)) {
                Some((.., Value::Save(length))) => Some(Slot::Saved(length.id)),
                Some((_, of_type, _)) if of_type.pointee().is_some() => return None,
                Some((.., room)) if new.count.is_some() && room.is_zero() => return None,
                _ => None,
            }
        };
        Some(Output {
            name,
            slot: Slot::Saved(new.id),
            length,
        })
    }

    /// Whether the function writes through this parameter, and does not read through it.
    fn is_result(&self, index: usize, pointee: Type, new: &NewSaved) -> bool {
        let function = self.call.function;
        let (name, _) = self.parameters[index];
        let is_input = matches!(
            name,
            "attributes" | "dataSizes" | "location" | "p" | "pHost" | "ptr" | "nvSciSyncAttrList"
        );
        let unchecked = "Batch|Coredump|LogsDump|Enumerate|Exchange|Set";
        let reports = is_query(function) || function.spelling.contains("Encode");
        match pointee.shape {
            Shape::Void if function.spelling.contains("Memcpy") && !reports => {
                let size = (new.element.size() * new.count.unwrap_or(1)) as i128;
                let fills_it = |(name, _, value): (&str, Type, &Value)| {
                    ["count", "ByteCount"].contains(&name)
                        && matches!(*value, Value::Number(count) if count >= size)
                };
                !has_any(function.spelling, "Async|Graph|Peer") && self.arguments().any(fills_it)
            }
            Shape::Void => {
                reports
                    && !is_input
                    && !has_any(name, "devPtr|Address")
                    && !function.spelling.contains("Coredump")
            }
            _ if name == "resultInfo" || function.name() == "cuGraphAddBatchMemOpNode" => true,
            _ if has_any(function.spelling, unchecked) && !name.ends_with("_out") => false,
            _ if reports => !is_input,
            Shape::Struct(_) => ["pitchedDevPtr", "result"].contains(&name),
            _ => {
                let later = ["pitch", "pPitch", "phGraph", "pGraph", "nbGroups"];
                index == 0 || has_any(name, "_out|Out") || later.contains(&name)
            }
        }
    }
}
