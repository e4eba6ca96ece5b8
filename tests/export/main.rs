//! `cuspec export` without a compiler. `check.py`, beside this file, compiles and runs the programs.

#[path = "../common/mod.rs"]
pub mod common;

use assert_cmd::Command;
use common::{assert_matches_file, root};

const SAMPLES: &str = "tests/export/samples";

fn cuspec(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuspec"));
    command.current_dir(root()).args(arguments);
    command
}

fn output(arguments: &[&str]) -> String {
    String::from_utf8(
        cuspec(arguments)
            .assert()
            .success()
            .get_output()
            .stdout
            .clone(),
    )
    .unwrap()
}

fn export(instance: &str) -> String {
    let (file, _) = instance.split_once("::").unwrap();
    output(&[
        "export",
        "--backend=model",
        &format!("{SAMPLES}/{file}.yaml"),
        &format!("{SAMPLES}/{instance}"),
    ])
}

/// The spec's kernels and `main`, without the heading and the helpers between them.
fn excerpt(program: &str) -> String {
    let at = |text: &str| program.find(text).unwrap();
    format!(
        "{}{}",
        program[at("#define BOUND")..at("// Exits with no")]
            .split_once("\n\n")
            .unwrap()
            .1,
        &program[program
            .find("// The steps' driver")
            .unwrap_or(at("int main"))..]
    )
}

#[test]
fn programs_are_as_expected() {
    for (file, instance) in [
        (
            "event.cu",
            "event::wait-orders-copy[api=runtime,cuda=13,ptds=on]",
        ),
        ("capture.cu", "graphs::capture[api=driver,cuda=12,ptds=off]"),
        (
            "contexts.cu",
            "sharing::kernels-in-contexts[api=driver,cuda=12,ptds=off]",
        ),
        (
            "processes.cu",
            "sharing::pools[api=runtime,cuda=13,ptds=off]",
        ),
        ("names.cu", "text::names[api=driver,cuda=13,ptds=off]"),
        (
            "own-kernels.cu",
            "text::own-kernels[api=runtime,cuda=12,ptds=off]",
        ),
    ] {
        let program = export(instance);
        let program = if file == "event.cu" {
            program
        } else {
            excerpt(&program)
        };
        assert_matches_file(&program, &root().join("tests/export/expected").join(file));
    }
}

#[test]
fn the_samples_pass_on_the_model() {
    cuspec(&["check", SAMPLES]).assert().success();
}

#[test]
fn every_sample_exports_with_the_options_that_it_needs() {
    let calls_driver = regex::Regex::new(r"\b(cu[A-Z]\w+)\(").unwrap();
    for id in output(&[
        "list",
        SAMPLES,
        "runtime,cuda=13,.*ptds=on",
        "driver,cuda=13,.*ptds=off",
    ])
    .lines()
    {
        let program = export(&id[SAMPLES.len() + 1..]);
        let command = program.lines().find(|line| line.contains("nvcc")).unwrap();
        assert_eq!(
            command.contains("--default-stream per-thread"),
            id.contains("ptds=on"),
            "{id}"
        );
        // Nothing links the driver, so each of its functions must be looked up.
        assert!(!command.contains("-lcuda"), "{id}");
        for (_, [function]) in calls_driver.captures_iter(&program).map(|it| it.extract()) {
            let binding = format!("#define {function} BOUND(");
            assert!(program.contains(&binding), "{id}: {function}");
        }
    }
}

#[test]
fn each_version_gets_its_own_signatures() {
    let prefetch = |cuda: u32| {
        export(&format!(
            "managed::pages[api=runtime,cuda={cuda},page_size=4KiB,ptds=off]"
        ))
    };
    assert!(prefetch(12).contains("CHECK(cudaMemPrefetchAsync(both, 16, 0, s));"));
    assert!(prefetch(13).contains("CHECK(cudaMemPrefetchAsync(both, 16, params, 0, s));"));
}

#[test]
fn another_toolkit_is_refused_only_if_its_runtime_takes_other_arguments() {
    let is_tied = |instance| export(instance).contains("#if CUDA_VERSION / 1000 != 12\n#error");
    assert!(is_tied(
        "managed::pages[api=runtime,cuda=12,page_size=4KiB,ptds=off]"
    ));
    assert!(!is_tied(
        "event::wait-orders-copy[api=runtime,cuda=12,ptds=on]"
    ));
    assert!(!is_tied(
        "managed::pages[api=driver,cuda=12,page_size=4KiB,ptds=off]"
    ));
}

#[test]
fn a_driver_function_is_found_as_the_run_finds_it() {
    let program = export("managed::pages[api=driver,cuda=12,page_size=4KiB,ptds=on]");
    let of_a_step = "in_driver, cuMemPrefetchAsync, cuMemPrefetchAsync_ptsz, 8000, \
                     CUdeviceptr, size_t, CUdevice, CUstream)";
    assert!(program.contains(of_a_step), "{program}");

    // The harness and a step call the same function, each by its own entry point.
    let program = export("event::wait-orders-copy[api=driver,cuda=13,ptds=on]");
    let (helpers, steps) = program.split_once("// The steps' driver").unwrap();
    assert!(helpers.contains("in_driver, cuStreamSynchronize, cuStreamSynchronize, "));
    assert!(steps.contains("in_driver, cuStreamSynchronize, cuStreamSynchronize_ptsz, "));

    let program = export("sharing::kernels-in-contexts[api=runtime,cuda=12,ptds=off]");
    assert!(program.contains("in_runtime, cuCtxCreate, cuCtxCreate_v2, "));
    assert!(program.contains("in_driver, cuCtxPopCurrent, "));
}

#[test]
fn the_last_sync_allows_for_what_a_call_has_left() {
    let export = |case| export(&format!("calls::{case}[api=driver,cuda=13,ptds=off]"));
    assert!(!export("leaves-a-capture-open").contains("cuCtxSynchronize"));
    let ending = "CHECK(cuCtxSetCurrent(context));\n    CHECK(cuCtxSynchronize());";
    assert!(export("leaves-no-context-current").contains(ending));
}
