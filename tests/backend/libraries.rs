//! Which libraries are taken, and what the reports say of them.

use std::process::Command;

use serde_json::Value;

use crate::common::{Finished, Sandbox};
use crate::drivers::{library, on_stand_in, one_case, record, stand_in_command};

/// Builds a library with the C compiler that Rust links with.
fn build(sandbox: &Sandbox, file: &str, source: &str, options: &[&str]) {
    sandbox.write(&format!("{file}.c"), source);
    let soname = format!("-Wl,-soname,{}", file.rsplit('/').next().unwrap());
    let mut cc = Command::new("cc");
    cc.current_dir(sandbox.path("")).args([
        "-shared",
        "-fPIC",
        &soname,
        "-o",
        file,
        &format!("{file}.c"),
    ]);
    Finished::from(cc.args(options).output().unwrap()).exits(0);
}

#[test]
fn the_newest_libcudart_wins_unless_the_environment_points_to_one_that_launches_kernels() {
    let sandbox = Sandbox::with_spec(&one_case("sync: default"));
    // No installed libcudart 12 is as new as the last two.
    for (folder, version) in [
        ("old", 12060),
        ("able", 12080),
        ("new", 12980),
        ("newest", 12990),
    ] {
        let source =
            format!("int cudaRuntimeGetVersion(int* out) {{ *out = {version}; return 0; }}");
        build(
            &sandbox,
            &format!("{folder}/lib/libcudart.so.12"),
            &source,
            &[],
        );
    }
    let taken = |variables: &str, options: &str| {
        let variables = format!("CUDA_HOME= CUDA_PATH= VIRTUAL_ENV=new {variables}");
        on_stand_in(&sandbox, &variables, &format!("run {options}")).exits(0);
        let results = sandbox.results("out");
        let warns = results["warnings"].to_string().contains("--cudart");
        (
            results["platform"]["runtimes"]["12"].as_u64().unwrap(),
            warns,
        )
    };
    assert_eq!(taken("CONDA_PREFIX=old", ""), (12980, false));
    assert_eq!(taken("CONDA_PREFIX=newest", ""), (12990, false));
    assert_eq!(taken("LD_LIBRARY_PATH=old/lib", ""), (12980, true));
    assert_eq!(taken("CUDA_HOME=old", ""), (12980, true));
    assert_eq!(taken("LD_LIBRARY_PATH=able/lib", ""), (12080, false));
    assert_eq!(taken("CUDA_HOME=able", ""), (12080, false));
    assert_eq!(
        taken("", "--cudart old/lib/libcudart.so.12"),
        (12060, false)
    );
}

#[test]
fn a_driver_that_forwards_is_named_along_with_the_one_behind_it() {
    let sandbox = Sandbox::with_spec(&one_case("sync: default"));
    let stand_in = library("stand_in").canonicalize().unwrap();
    let options = ["-Wl,--no-as-needed", stand_in.to_str().unwrap()];
    build(&sandbox, "thin/libcuda.so.1", "int nothing;", &options);
    sandbox.run("run --driver thin/libcuda.so.1").exits(0);
    let libraries = &sandbox.results("out")["platform"]["libraries"];
    let file = |name: &str| libraries[name].as_str().unwrap();
    assert!(file("driver").ends_with("thin/libcuda.so.1"), "{libraries}");
    assert_eq!(file("driver behind it"), stand_in.to_str().unwrap());
}

fn with_kernel(language: &str, code: &str) -> Sandbox {
    let kernels = format!("{{kernels: {{mine: {{{language}: '{code}'}}}}, ");
    Sandbox::with_spec(&one_case("launch: {kernel: mine}").replacen('{', &kernels, 1))
}

fn checked(sandbox: &Sandbox) -> Value {
    sandbox.run("check --out out");
    record(sandbox, "only")["verdict"].clone()
}

#[test]
fn check_refuses_ptx_that_does_not_fit_its_launch() {
    assert_eq!(
        checked(&with_kernel("ptx", ".entry mine() {}")),
        "unmodelled"
    );
    assert_eq!(checked(&with_kernel("ptx", ".entry other() {}")), "spec");
    assert_eq!(
        checked(&with_kernel("ptx", ".entry mine(.param .u32 n) {}")),
        "spec"
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn check_compiles_kernels_with_nvrtc() {
    assert_eq!(
        checked(&with_kernel("cuda", "__global__ void mine() {}")),
        "unmodelled"
    );
    assert_eq!(
        checked(&with_kernel("cuda", "__global__ void mine() { no; }")),
        "spec"
    );
    assert_eq!(
        checked(&with_kernel("cuda", "__global__ void mine(int) {}")),
        "spec"
    );
}

#[test]
#[ignore = "needs NVRTC 12"]
fn nvrtc_leaves_the_driver_alone() {
    let sandbox = with_kernel("cuda", "__global__ void mine() {}");
    std::os::unix::fs::symlink(library("stand_in"), sandbox.path("libcuda.so.1")).unwrap();
    let mut command = stand_in_command(&sandbox, "STAND_IN_KERNELS=1 LD_LIBRARY_PATH=.", "run");
    command.output().unwrap();
    // The kernel has compiled, and the stand-in takes no kernel but the built-in ones.
    assert_eq!(record(&sandbox, "only")["function"], "cuModuleLoadData");
}

#[test]
#[cfg(target_os = "linux")]
fn an_export_takes_the_facts_of_the_gpu_if_that_can_run_it() {
    let sandbox = Sandbox::with_spec(
        "{matrix: {api: [driver], cuda: [13], ptds: [off], most: [1, 2]}, requires: gpu_count >= most, \
         cases: [{name: a, steps: [alloc: {name: b, kind: pageable, size: device_memory // 1MiB + 1}, sync: default]}]}",
    );
    std::os::unix::fs::symlink(library("stand_in"), sandbox.path("libcuda.so.1")).unwrap();
    let export = |arguments: &str| {
        let mut command = sandbox.command(&format!("export specs {arguments}"));
        let output = command.env("LD_LIBRARY_PATH", sandbox.path("")).output();
        let program = Finished::from(output.unwrap()).exits(0).stdout;
        let allocation = program
            .lines()
            .skip_while(|it| !it.contains("char* b = "))
            .nth(1)
            .unwrap();
        (program.contains("cuspec stand-in"), allocation.to_owned())
    };
    let (of_gpu, of_model) = (export("most=1"), export("most=1 --backend model"));
    assert!(
        of_gpu.0 && !of_model.0 && of_gpu.1 != of_model.1,
        "{of_gpu:?}"
    );
    assert_eq!(export("most=2"), of_model);
}

#[test]
fn a_run_makes_no_call_that_a_sanitizer_would_count_as_an_error() {
    let sandbox = Sandbox::with_spec(&one_case("sync: default"));
    let wrap = r#"--wrap "sh -c 'exec \"$@\" 2>>printed' --""#;
    on_stand_in(&sandbox, "STAND_IN_GAPS=complaints", &format!("run {wrap}")).exits(0);
    let printed = sandbox.read("printed");
    assert!(
        printed.contains("[stand-in]") && !printed.contains("cuDeviceGetAttribute"),
        "{printed}"
    );
}
