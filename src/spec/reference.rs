//! Makes `docs/reference/steps.md` from the definitions that decoding uses.

use super::document::{CaseKeys, ControlKeys, FileKeys, KernelSource, SharedKeys, XfailKeys};
use super::form::{Field, Form};
use super::record::FieldSet;
use super::schema::cases_field;
use super::steps::expect::Expect;
use super::steps::{Operation, StepOptions};

const INTRODUCTION: &str = "\
# Reference: keys, steps and expectations

Every key that a spec may hold. [The spec language](language.md) explains axes, expressions, \
DATA, LOCATION, NUMBER and VAR.
Keys in **bold** are required. This page is generated from the decoder's own definitions: to \
change it, change the
comments in `src/spec/` and run `CUSPEC_BLESS=1 cargo test`.
";

fn describe(form: &Form) -> String {
    match form {
        Form::Scalar(kind) | Form::Named(kind, _) => (*kind).to_owned(),
        Form::Words(words) => format!("`{}`", words.join("`, `")),
        Form::List(item) => format!("list of {}", describe(item)),
        Form::Map(value, _) => format!("map to {}", describe(value)),
        Form::Record(fields) => {
            let keys = Vec::from_iter(fields.iter().map(|field| field.key));
            format!("`{{{}}}`", keys.join(", "))
        }
        Form::Either(forms) => match forms.as_slice() {
            [one, Form::List(item)] if describe(one) == describe(item) => {
                format!("{}, or a list", describe(one))
            }
            _ => forms.iter().map(describe).collect::<Vec<_>>().join("; or "),
        },
    }
}

fn table(fields: &[Field]) -> String {
    let row = |field: &Field| {
        let (key, bold) = (field.key, if field.required { "**" } else { "" });
        let (form, help) = (describe(&field.form), field.help.replace('|', "\\|"));
        format!("| {bold}`{key}`{bold} | {form} | {help} |\n")
    };
    let rows: String = fields.iter().map(row).collect();
    format!("| key | takes | meaning |\n|---|---|---|\n{rows}")
}

fn entry(heading: &str, field: &Field) -> String {
    let (key, help) = (field.key, &field.help);
    let body = match &field.form {
        Form::Record(fields) if fields.is_empty() => format!("Written `{key}: {{}}`.\n"),
        Form::Record(fields) => table(fields),
        Form::Either(forms) => match forms.as_slice() {
            [Form::Scalar(_), Form::Record(fields)] => {
                let (first, table) = (fields[0].key, table(fields));
                format!("`{key}: NAME` is short for `{key}: {{{first}: NAME}}`.\n\n{table}")
            }
            _ => "Its forms are under [Expectations](#expectations).\n".into(),
        },
        Form::Scalar(_) => format!("Written `{key}: NAME`.\n"),
        other => format!("It takes one of {}.\n", describe(other)),
    };
    format!("### `{heading}`\n\n{help}\n\n{body}")
}

fn page() -> String {
    let mut file_keys = FileKeys::fields();
    file_keys.push(cases_field());
    let tables = [
        ("A file", file_keys),
        ("A case", CaseKeys::fields()),
        ("A file or a case", SharedKeys::fields()),
        ("An `xfail`", XfailKeys::fields()),
        ("A control", ControlKeys::fields()),
        ("A kernel", KernelSource::fields()),
        ("Any step", StepOptions::fields()),
    ];
    let mut parts = vec![INTRODUCTION.to_owned()];
    for (title, fields) in tables {
        parts.push(format!("## {title}\n\n{}", table(&fields)));
    }
    let operations = Operation::variants();
    let links = Vec::from_iter(operations.iter().map(|it| format!("[`{0}`](#{0})", it.key)));
    parts.push(format!("## Operations\n\n{}\n", links.join(",\n")));
    parts.extend(operations.iter().map(|it| entry(it.key, it)));
    let how = "The key in the heading chooses the form. Each other key that is given is checked.";
    parts.push(format!("## Expectations\n\n{how}\n"));
    for form in Expect::variants() {
        parts.push(entry(&format!("expect: {{{}}}", form.key), &form));
    }
    parts.join("\n")
}

#[test]
fn the_reference_page_is_current() {
    crate::testing::assert_current("docs/reference/steps.md", &page());
}
