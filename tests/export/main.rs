//! `cuspec export` without a compiler. `check.py`, beside this file, compiles and runs the programs.

use std::path::Path;

use assert_cmd::Command;

const SAMPLES: &str = "tests/export/samples";

fn cuspec(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuspec"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments);
    command
}

fn output(arguments: &[&str]) -> String {
    String::from_utf8(cuspec(arguments).assert().success().get_output().stdout.clone()).unwrap()
}

fn export(instance: &str) -> String {
    let (file, _) = instance.split_once("::").unwrap();
    output(&["export", &format!("{SAMPLES}/{file}.yaml"), &format!("{SAMPLES}/{instance}")])
}

/// The spec's kernels and `main`, without the heading and the helpers between them.
fn excerpt(program: &str) -> String {
    let at = |text: &str| program.find(text).unwrap();
    format!(
        "{}{}",
        program[at("#include <vector>")..at("// Exits with no")].split_once("\n\n").unwrap().1,
        &program[at("int main")..]
    )
}

#[test]
fn programs_are_as_expected() {
    for (file, instance) in [
        ("event.cu", "event::wait-orders-copy[api=runtime,cuda=13,ptds=on]"),
        ("capture.cu", "graphs::capture[api=driver,cuda=12,ptds=off]"),
        ("names.cu", "text::names[api=driver,cuda=13,ptds=off]"),
        ("own-kernels.cu", "text::own-kernels[api=runtime,cuda=12,ptds=off]"),
    ] {
        let (path, program) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/export/expected").join(file), export(instance));
        let program = if file == "event.cu" { program } else { excerpt(&program) };
        if std::env::var_os("CUSPEC_BLESS").is_some_and(|value| value == "1") {
            std::fs::write(&path, &program).unwrap();
        }
        assert_eq!(program, std::fs::read_to_string(path).unwrap(), "{file} differs; CUSPEC_BLESS=1 rewrites it");
    }
}

#[test]
fn the_samples_pass_on_the_model() {
    cuspec(&["check", SAMPLES]).assert().success();
}

#[test]
fn every_sample_exports_with_the_options_that_it_needs() {
    let calls_driver = regex::Regex::new(r"\bcu[A-Z]\w+\(").unwrap();
    for id in output(&["list", SAMPLES, "runtime,cuda=13,.*ptds=on", "driver,cuda=13,.*ptds=off"]).lines() {
        let program = export(&id[SAMPLES.len() + 1..]);
        let command = program.lines().find(|line| line.contains("nvcc")).unwrap();
        assert_eq!(command.contains("--default-stream per-thread"), id.contains("ptds=on"), "{id}");

        assert_eq!(command.contains("-lcuda"), calls_driver.is_match(&program), "{id}");
    }
}

#[test]
fn each_version_gets_its_own_signatures() {
    let prefetch = |cuda: u32| export(&format!("managed::pages[api=runtime,cuda={cuda},page_size=4KiB,ptds=off]"));
    assert!(prefetch(12).contains("CHECK(cudaMemPrefetchAsync(both, 16, 0, s));"));
    assert!(prefetch(13).contains("CHECK(cudaMemPrefetchAsync(both, 16, on_device(), 0, s));"));
}
