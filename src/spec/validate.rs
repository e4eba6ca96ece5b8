//! The mistakes that show only between fields: unknown names and ids, and names that clash.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::case::{Case, too_many_steps, unknown_id};
use super::decode::Decoder;
use super::diagnostic::quote;
use super::document::SharedKeys;
use super::names::{self, Fact};
use super::scalars::{NameOrNumber, Word};
use super::steps::Operation;
use super::steps::expect::Expect;
use super::words::Keyword;
use super::{Diagnostic, Span, limits};

/// Checks the keys of a file, or of a case, on their own.
pub fn shared_keys(shared: &SharedKeys, decoder: &mut Decoder) {
    for tag in &shared.tags.0 {
        if tag.text.is_empty() || tag.text.contains([' ', ',']) {
            let message = format!("the tag {} is not one word", quote(&tag.text));
            decoder.report_at(tag.span, message, "list several like `[slow, observed]`");
        }
    }
    for variable in &shared.env.0 {
        if !names::is_identifier(&variable.name) {
            let name = quote(&variable.name);
            let message = format!("{name} cannot name an environment variable");
            decoder.report_at(variable.span, message, "write `NAME: value`");
        }
    }
    let vars = &shared.vars.0;
    let mut later: HashMap<&str, Span> = vars.iter().map(|var| (&*var.name, var.span)).collect();
    for var in vars {
        decoder.check(names::check_variable(&var.name, var.span));
        let used = var.value.expression.names();
        if let Some((name, &span)) = used.iter().find_map(|name| later.get_key_value(&**name)) {
            let message = format!("`{name}` is used before it has a value");
            let problem = Diagnostic::new(var.value.span, message).related(span, "defined here");
            decoder.report(problem.help("a var may use axes, facts and earlier vars"));
        }
        later.remove(&*var.name);
    }
}

/// `uses` are the names that the expressions of the case and of its file read.
pub fn case<'u>(
    case: &Case,
    uses: impl Iterator<Item = &'u (Arc<str>, Span)>,
    decoder: &mut Decoder,
) {
    for var in &case.vars {
        if let Some(axis) = case.grid.axis_index(&var.name)
            && names::check_variable(&var.name, var.span).is_ok()
        {
            let message = format!("`{}` is both a var and an axis", var.name);
            let problem = Diagnostic::new(var.span, message).help("narrow the axis in `matrix`");
            decoder.report(problem.related(case.grid.axes[axis].span, "the axis"));
        }
    }
    steps(case, decoder);
    ids(case, decoder);
    controls(case, decoder);
    for (name, span) in uses {
        let is_known = case.has_variable(name) || names::is_fact(name);
        if !is_known && decoder.may_report_name(name) && !is_read_in_the_run(case, name, *span) {
            decoder.report(unknown_name(case, name, *span));
        }
    }
}

fn unknown_name(case: &Case, name: &str, span: Span) -> Diagnostic {
    if case.saves(name) {
        let message = format!("the saved value `{name}` cannot stand in this expression");
        let note = "this one is evaluated before the instance starts";
        let help = "use it in an argument of a `call`, or in `expect: {value}` or `expect: {that}`";
        return Diagnostic::new(span, message).note(note).help(help);
    }
    let vars = case.vars.iter().map(|var| &*var.name);
    let axes = case.grid.axes.iter().map(|axis| &*axis.name);
    let facts = Fact::words().map(|fact| -> &str { fact });
    Diagnostic::new(span, format!("unknown name {}", quote(name)))
        .label("not an axis, a var or a fact")
        .suggest(name, vars.chain(axes).chain(facts))
}

/// Whether the name is a saved value or a buffer, in a lone `{{ }}` that a run evaluates.
fn is_read_in_the_run(case: &Case, name: &str, span: Span) -> bool {
    let mut scalars = case.steps.all().flat_map(|step| match &step.operation {
        Operation::Call(call) => call.args.iter().flat_map(|it| it.scalars()).collect(),
        Operation::Expect(it) if let Expect::Value(it) = &**it => it.is.scalars(),
        Operation::Expect(it) if let Expect::That(it) = &**it => vec![&it.that],
        _ => vec![],
    });
    scalars.any(|scalar: &NameOrNumber| match &scalar.word {
        Word::Template(it) if let Some(source) = it.expression.source() => {
            it.span == span && (source.contains(&format!("{name}.pitch")) || case.saves(name))
        }
        _ => false,
    })
}

fn steps(case: &Case, decoder: &mut Decoder) {
    if case.steps.list.is_empty() && !case.steps.damaged {
        let help = "list them under `steps`";
        decoder.report_at(case.span, "this case has no steps", help);
    }
    if case.steps.least_count() > limits::STEPS {
        decoder.report(too_many_steps(case.span));
    }
    for step in case.steps.all() {
        if let Operation::Repeat(repeat) = &step.operation {
            let span = repeat.r#as.as_ref().map_or(step.span, |name| name.span);
            decoder.check(names::check_variable(repeat.counter(), span));
        }
    }
}

/// Checks the ids that controls and xfails name. Planning does so if a `{{ }}` makes any id.
fn ids(case: &Case, decoder: &mut Decoder) {
    let ids = case.steps.all().filter_map(|step| step.options.id.as_ref());
    let Some(ids) = ids.map(Word::plain).collect::<Option<BTreeSet<_>>>() else {
        return;
    };
    let lists = case.steps.lists().into_iter();
    let lost: HashSet<_> = lists
        .flat_map(|it| &it.lost_names)
        .map(|it| &**it)
        .collect();
    let dropped = case.controls.iter().flat_map(|control| &control.drop.0);
    for word in dropped.chain(case.xfails.iter().flat_map(|xfail| &xfail.at)) {
        if let Some(id) = word.plain()
            && !(ids.contains(id) || lost.contains(id) || decoder.is_full())
        {
            decoder.report(unknown_id(id, word.span()).suggest(id, ids.iter().copied()));
        }
    }
}

fn controls(case: &Case, decoder: &mut Decoder) {
    let mut seen = HashMap::new();
    for control in &case.controls {
        let (name, span) = (&control.name.text, control.name.span);
        decoder.check(names::check_name(name, span));
        if let Some(first) = seen.insert(name, span) {
            let problem = Diagnostic::new(span, format!("two controls are named `{name}`"));
            decoder.report(problem.related(first, "the first").help("rename one"));
        }
        if control.drop.0.is_empty() && control.set.0.is_empty() {
            let help = "give it `drop` or `set`";
            decoder.report_at(span, "this control changes nothing", help);
        }
        for var in &control.set.0 {
            if !case.has_variable(&var.name) && decoder.may_report_name(&var.name) {
                let message = format!("the case has no var {}", quote(&var.name));
                let problem = Diagnostic::new(var.span, message).help("define it in `vars`");
                decoder.report(problem.suggest(&var.name, case.vars.iter().map(|it| &*it.name)));
            } else {
                decoder.check(names::check_variable(&var.name, var.span));
            }
        }
    }
}
