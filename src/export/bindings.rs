//! The macros by which a program finds the driver's functions, as a run's executors do.

use std::collections::BTreeSet;

use crate::catalogue::{EntryPoint, Function};
use crate::plan::Instance;
use crate::spec::words::{Api, Cuda};

/// The macros of the harness's functions, and those that replace them for the steps.
pub fn macros(
    instance: &Instance,
    of_harness: &BTreeSet<Function>,
    of_steps: &BTreeSet<Function>,
) -> [String; 2] {
    // A program keeps each address under a number of its own.
    let mut number = 0;
    let mut define = |functions: &BTreeSet<Function>, finder, cuda, ptds: bool| {
        let mut lines = vec![];
        for function in functions.iter().filter(|it| it.api() == Api::Driver) {
            let Some(entry) = function.entry_point(cuda) else {
                continue;
            };
            let per_thread = ptds && !entry.per_thread_suffix.is_empty();
            let (spelling, name) = (function.spelling, entry.base_name());
            let symbol = entry.exported_symbol(per_thread);
            let version = entry.version_to_ask(per_thread);
            let types = parameter_types(entry).join(", ");
            let types = if types.is_empty() { "void" } else { &types };
            lines.push(format!(
                "#undef {spelling}\n\
                 #define {spelling} BOUND({number}, {finder}, {name}, {symbol}, {version}, {types})"
            ));
            number += 1;
        }
        lines.join("\n")
    };
    let finder = match instance.api {
        Api::Runtime => "in_runtime",
        Api::Driver => "in_driver",
    };
    [
        define(of_harness, "in_driver", Cuda::V12, false),
        define(of_steps, finder, instance.cuda, instance.ptds),
    ]
}

/// Whether the other version's toolkit, which brings its own libcudart, could not call it.
pub fn is_tied_to_its_toolkit(function: Function) -> bool {
    let types = |cuda| function.entry_point(cuda).map(parameter_types);
    function.api() == Api::Runtime && types(Cuda::V12) != types(Cuda::V13)
}

fn parameter_types(entry: &EntryPoint) -> Vec<&'static str> {
    Vec::from_iter(entry.parameters.iter().map(|(_, of_type)| of_type.name))
}
