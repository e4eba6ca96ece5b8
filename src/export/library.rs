//! The file around `main`: its heading, and those helpers from the templates that it needs.

use std::collections::{BTreeSet, HashSet};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, UndefinedBehavior, Value, context};

use super::bindings::{is_tied_to_its_toolkit, macros};
use super::writer::Writer;
use super::{images, kernel, processes, text};
use crate::calls::{BuiltIn, Function};
use crate::plan::ContextKind;
use crate::spec::ErrorCode;
use crate::spec::words::Api;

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
    let of_steps = writer.prologue.functions();
    let topology = &instance.topology;
    let several_contexts = topology.gpus().len() > 1
        || topology
            .contexts()
            .any(|(_, context)| context.kind != ContextKind::Primary);
    let facts: Value = context! {
        runtime,
        pointer => if runtime { "char*" } else { "CUdeviceptr" },
        captures => of_steps.iter().any(|it| it.name().contains("BeginCapture")),
        several_contexts,
        bare => instance.is_bare,
        keeps_kernels => needed.contains("kernel_of"),
        stream => if several_contexts { "private_stream()" } else { "private_stream" },
        forks => processes::has_others(instance),
        page_size => instance.page_size,
        not_any => Vec::from_iter((0..1000).filter(|&code| !ErrorCode::ANY.covers(ErrorCode(code)))),
        hold_limit => BuiltIn::HOLD_LIMIT.as_nanos() as u64,
        watchdog_limit => BuiltIn::WATCHDOG_LIMIT.as_nanos() as u64,
        holds => writer.lowered.holds,
    };

    let in_main = needed.iter().filter_map(|word| Function::named(word));
    let mut of_harness = BTreeSet::from_iter(in_main.filter(|it| !of_steps.contains(it)));
    // A helper uses only earlier ones, so one pass from the end finds them all.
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
                of_harness.extend(text::words(&definition).filter_map(Function::named));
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

    let is_tied = of_steps.iter().copied().any(is_tied_to_its_toolkit);
    let toolkit = (runtime || is_tied).then(|| instance.cuda.to_string());
    let ptds = instance.ptds;
    let [of_harness, of_steps] = macros(instance, &of_harness, of_steps);
    let parts = context! { heading, helpers, definitions, main, runtime, ptds, toolkit, is_tied, of_harness, of_steps };
    environment.render_str(PROGRAM, parts)
}
