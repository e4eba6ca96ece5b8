//! The layer of `tests/layer` over the stand-in: `--wrap`, `diff` and `--known`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{Finished, Sandbox, root};
use crate::drivers::{ids, library, on_stand_in, quoted, text};

const BUGGY: [&str; 3] = [
    "cuMemHostRegister",
    "cuMemsetD16",
    "cuStreamCreateWithPriority",
];

fn selection() -> String {
    let files = [
        "errors/registration",
        "memset/words",
        "streams/flags-and-priorities",
    ];
    let paths = files.map(|name| quoted(&root().join(format!("specs/{name}.yaml"))));
    paths.join(" ") + " api=driver cuda=13"
}

/// Runs with the layer preloaded into each worker, and writes the reports to `layered/`.
fn run_layered(sandbox: &Sandbox, options: &str) -> Finished {
    std::os::unix::fs::symlink(library("layer"), sandbox.path("layer.so")).ok();
    let wrap = "--wrap 'env LD_PRELOAD=./layer.so'";
    let arguments = format!("{} {wrap} --out layered {options}", selection());
    on_stand_in(sandbox, "", &arguments)
}

/// The functions that records with one of these verdicts are blamed on.
fn blamed(sandbox: &Sandbox, verdicts: &[&str]) -> Vec<String> {
    let mut records = sandbox.records("layered");
    records.retain(|record| verdicts.contains(&text(record, "verdict")));
    let functions = records.iter().map(|record| text(record, "function").into());
    Vec::from_iter(BTreeSet::from_iter(functions))
}

#[test]
fn a_preloaded_layer_is_tested_and_reported() {
    let sandbox = Sandbox::default();
    run_layered(&sandbox, "").exits(1);
    assert_eq!(blamed(&sandbox, &["mismatch", "cuda_error"]), BUGGY);
    let results = sandbox.results("layered");
    assert_eq!(results["settings"]["wrap"], "env LD_PRELOAD=./layer.so");
    assert_eq!(
        results["platform"]["environment"]["LD_PRELOAD"],
        "./layer.so"
    );
    for report in ["summary.md", "report.html", "junit.xml"] {
        let report = sandbox.read(&format!("layered/{report}"));
        assert!(
            report.contains("layer.so") && report.contains("in.so"),
            "{report}"
        );
    }
}

#[test]
fn a_layer_that_does_not_load_is_no_pass() {
    let arguments = format!("{} --wrap 'env LD_PRELOAD=./absent.so'", selection());
    let run = on_stand_in(&Sandbox::default(), "", &arguments);
    run.exits(3).says("absent.so");
}

#[test]
fn a_layer_may_be_the_driver() {
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(&format!("{} --out layered", selection()));
    command.arg("--driver").arg(library("layer"));
    command.env("LAYER_DRIVER", library("stand_in"));
    Finished::from(command.output().unwrap()).exits(1);
    assert_eq!(blamed(&sandbox, &["mismatch", "cuda_error"]), BUGGY);
}

#[test]
fn diff_names_exactly_the_three_bugs() {
    let sandbox = Sandbox::default();
    on_stand_in(&sandbox, "", &format!("{} --out plain", selection())).exits(0);
    run_layered(&sandbox, "").exits(1);
    let function = regex::Regex::new(r"\bcu[A-Z]\w+").unwrap();
    for (arguments, code) in [("diff plain layered", 1), ("diff layered plain", 0)] {
        let output = sandbox.run(arguments).exits(code).stdout;
        let named = BTreeSet::from_iter(function.find_iter(&output).map(|found| found.as_str()));
        assert_eq!(Vec::from_iter(named), BUGGY, "{output}");
    }
    sandbox.run("diff layered layered/results.json").exits(0);
}

#[test]
fn known_failures_are_excused_and_no_others() {
    let sandbox = Sandbox::default();
    let two = "- {function: cuMemsetD16, type: mismatch, reason: Bytes are swapped.}\n\
               - {match: 'registration::', reason: Codes are lost.}\n";
    sandbox.write("known.yaml", two);
    run_layered(&sandbox, "--known known.yaml").exits(1);
    assert_eq!(blamed(&sandbox, &["xfail"]), BUGGY[..2]);
    assert_eq!(blamed(&sandbox, &["mismatch", "cuda_error"]), BUGGY[2..]);
    let failed = ids(&sandbox, "layered", "cuda_error");

    let more = "- {function: cuStreamCreateWithPriority, reason: No priorities.}\n\
                - {function: cuMemFree, reason: Mended long ago.}\n";
    sandbox.write("known.yaml", format!("{two}{more}"));
    run_layered(&sandbox, "--known known.yaml")
        .exits(0)
        .says("cuMemFree");
    assert!(ids(&sandbox, "layered", "xfail").is_superset(&failed));
}

#[test]
fn several_workers_find_what_one_does() {
    let sandbox = Sandbox::default();
    let verdicts = |options| {
        run_layered(&sandbox, options).exits(1);
        let outcome = |it: &Value| ["id", "verdict", "function"].map(|key| it[key].clone());
        Vec::from_iter(sandbox.records("layered").iter().map(outcome))
    };
    assert_eq!(verdicts(""), verdicts("--jobs 3"));
}

#[test]
fn jobs_is_the_number_of_workers_and_a_quick_run_has_one() {
    for (option, workers) in [("", 1), ("--jobs 3", 3)] {
        let sandbox = Sandbox::with_spec("cases: [{name: a, steps: [sync: default]}]");
        let wrap = r#"--wrap "sh -c 'echo >> started; exec \"$@\"' --""#;
        on_stand_in(&sandbox, "", &format!("specs api=driver {wrap} {option}")).exits(0);
        assert_eq!(sandbox.read("started").lines().count(), workers);
    }
}
