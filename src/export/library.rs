//! The file around `main`: its heading, and those helpers from the templates that it needs.

use std::collections::{BTreeSet, HashSet};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, UndefinedBehavior, Value, context};

use super::writer::Writer;
use super::{images, kernel, processes, setup, text};
use crate::calls::{BuiltIn, Function};
use crate::catalogue::EntryPoint;
use crate::plan::{ContextKind, Op, Step};
use crate::spec::ErrorCode;
use crate::spec::words::{Api, Cuda};

const PROGRAM: &str = include_str!("../../templates/export/program.cu");

/// In the order in which a program defines them.
const HELPERS: [&str; 7] = [
    include_str!("../../templates/export/checks.cu"),
    include_str!("../../templates/export/processes.cu"),
    include_str!("../../templates/export/host.cu"),
    include_str!("../../templates/export/contents.cu"),
    include_str!("../../templates/export/values.cu"),
    include_str!("../../templates/export/images.cu"),
    include_str!("../../templates/export/kernels.cu"),
];

/// `needed` holds the words that `main` uses.
pub fn render(
    writer: &Writer,
    heading: Vec<String>,
    mut needed: HashSet<String>,
    main: Vec<String>,
) -> Result<String, Error> {
    let instance = writer.instance;
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );

    let runtime = instance.api == Api::Runtime;
    let topology = &instance.topology;
    let several_contexts = topology.gpus().len() > 1
        || topology
            .contexts()
            .any(|(_, context)| context.kind != ContextKind::Primary);
    let facts: Value = context! {
        runtime,
        pointer => if runtime { "char*" } else { "CUdeviceptr" },
        captures => instance.steps.iter().any(may_begin_a_capture),
        several_contexts,
        bare => instance.is_bare,
        keeps_kernels => needed.contains("kernel_of"),
        stream => if several_contexts { "private_stream()" } else { "private_stream" },
        forks => processes::has_others(instance),
        page_size => instance.page_size,
        not_any => Vec::from_iter((0..1000).filter(|&code| !ErrorCode::ANY.covers(ErrorCode(code)))),
        hold_limit => BuiltIn::HOLD_LIMIT.as_nanos() as u64,
        watchdog_limit => BuiltIn::WATCHDOG_LIMIT.as_nanos() as u64,
        holds => setup::hold_count(instance),
    };

    // A helper uses only earlier ones, so one pass from the end finds them all.
    let in_main = Vec::from_iter(needed.iter().filter_map(|word| Function::named(word)));
    let mut in_helpers = vec![];
    let mut helpers = vec![];
    let mut definitions = vec![];
    for source in HELPERS.iter().rev() {
        let mut rendered = environment
            .template_from_str(source)?
            .render_captured(facts.clone())?;
        for name in source
            .lines()
            .rev()
            .filter_map(|line| line.strip_prefix("{% block ")?.strip_suffix(" %}"))
        {
            if needed.contains(name) {
                let definition = rendered.with_state_mut(|state| state.render_block(name))?;
                needed.extend(text::words(&definition).map(String::from));
                in_helpers.extend(text::words(&definition).filter_map(Function::named));
                helpers.push(name);
                definitions.push(definition.trim_end().to_owned());
            }
        }
    }
    // The spec's kernels come first, out of the reach of the helpers' macros.
    let definitions: Vec<_> = kernel::definitions(instance, &needed)
        .into_iter()
        .chain(images::file_definitions(instance))
        .chain(definitions.into_iter().rev())
        .collect();

    // The toolkit brings its own libcudart, which can stand in only if it takes the same arguments.
    let types = |function: Function, cuda| function.entry_point(cuda).map(parameter_types);
    let differs = |&function: &Function| {
        function.api() == Api::Runtime && types(function, Cuda::V12) != types(function, Cuda::V13)
    };
    let is_tied = writer.functions.iter().any(differs);
    let toolkit = (runtime || is_tied).then(|| instance.cuda.to_string());
    let ptds = instance.ptds;
    let of_steps = writer.functions.iter().copied();
    let in_main = in_main
        .into_iter()
        .filter(|it| !writer.functions.contains(it));
    let of_harness = BTreeSet::from_iter(in_main.chain(in_helpers));
    let count = of_harness.len();
    let of_harness = bindings(of_harness, 0, "in_driver", Cuda::V12, false);
    let finder = writer.pick("in_runtime", "in_driver");
    let of_steps = bindings(of_steps, count, finder, instance.cuda, ptds);
    let parts = context! { heading, helpers, definitions, main, runtime, ptds, toolkit, is_tied, of_harness, of_steps };
    environment.render_str(PROGRAM, parts)
}

/// A macro for each driver function among these, which finds it as an `Executor` does. Each has a
/// number of its own, from `first` on.
fn bindings(
    functions: impl IntoIterator<Item = Function>,
    first: usize,
    finder: &str,
    cuda: Cuda,
    ptds: bool,
) -> String {
    let of_driver = functions.into_iter().filter(|it| it.api() == Api::Driver);
    let bind = |(function, number): (Function, usize)| {
        let entry = function.entry_point(cuda)?;
        let per_thread = ptds && !entry.per_thread_suffix.is_empty();
        let (spelling, name) = (function.spelling, entry.base_name());
        let symbol = entry.exported_symbol(per_thread);
        let version = entry.version_to_ask(per_thread);
        let types = parameter_types(entry).join(", ");
        let types = if types.is_empty() { "void" } else { &types };
        Some(format!(
            "#undef {spelling}\n\
             #define {spelling} BOUND({number}, {finder}, {name}, {symbol}, {version}, {types})"
        ))
    };
    Vec::from_iter(of_driver.zip(first..).filter_map(bind)).join("\n")
}

fn parameter_types(entry: &EntryPoint) -> Vec<&'static str> {
    entry
        .parameters
        .iter()
        .map(|(_, of_type)| of_type.name)
        .collect()
}

fn may_begin_a_capture(step: &Step) -> bool {
    match &step.op {
        Op::Raw(call) => call.function.name().contains("BeginCapture"),
        op => matches!(op, Op::BeginCapture { .. }),
    }
}
