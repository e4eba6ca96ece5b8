//! The shipped suite on drivers that lack things, as other implementations of CUDA do.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::common::{Finished, Sandbox, root};
use crate::drivers::{THREE_CASES, ids, on_stand_in, quoted, record, text};

/// A little of everything, so that a run for each gap is quick.
const SAMPLE: &str = "allocation/arrays allocation/device capture/modes copy/rows \
    errors/allocation events/timing managed/attach memset/words pools/caps \
    streams/what-handle-zero-means";

/// Runs the sample, in which nothing may fail, and gives the ids that pass.
fn passes(sandbox: &Sandbox, variables: &str) -> BTreeSet<String> {
    run_sample(sandbox, variables).exits(0);
    ids(sandbox, "out", "passed")
}

fn run_sample(sandbox: &Sandbox, variables: &str) -> Finished {
    let mut arguments = String::new();
    for name in SAMPLE.split_whitespace() {
        arguments += &quoted(&root().join(format!("specs/{name}.yaml")));
        arguments += " ";
    }
    on_stand_in(sandbox, variables, &(arguments + "api=driver cuda=13"))
}

static WITHOUT_KERNELS: LazyLock<BTreeSet<String>> =
    LazyLock::new(|| passes(&Sandbox::default(), ""));

#[test]
fn the_conformance_suite_passes_and_its_controls_fail() {
    let sandbox = Sandbox::default();
    let specs = quoted(&root().join("specs"));
    let arguments = format!("{specs} api=driver --skip-tag observed --deny inconclusive");
    let variables = "STAND_IN_KERNELS=1 STAND_IN_VIRTUAL_MEMORY=1";
    on_stand_in(&sandbox, variables, &arguments).exits(0);
    assert!(sandbox.count("out", "passed") > 400);
    let controls = sandbox.read("out/results.json");
    assert!(controls.matches(r#""caught_by":"gpu""#).count() > 200);
}

#[test]
fn gaps_in_finding_functions_cost_no_instance() {
    assert!(WITHOUT_KERNELS.len() > 20);
    for gap in [
        "no-stream-id",
        "first-lookup",
        "exports-only",
        "same-addresses",
        "complaints",
        "false-claims",
    ] {
        let passed = passes(&Sandbox::default(), &format!("STAND_IN_GAPS={gap}"));
        assert_eq!(passed, *WITHOUT_KERNELS, "{gap}");
    }
}

#[test]
fn functions_that_return_not_supported_cause_no_crash() {
    let sandbox = Sandbox::default();
    run_sample(&sandbox, "STAND_IN_GAPS=not-supported,false-claims").exits(1);
    assert_eq!(ids(&sandbox, "out", "passed"), *WITHOUT_KERNELS);
    for record in sandbox.records("out") {
        match text(&record, "verdict") {
            "passed" | "unsupported" => {}
            "cuda_error" => assert_eq!(record["error"], "not_supported", "{record:#}"),
            _ => panic!("{record:#}"),
        }
    }
}

#[test]
fn a_hold_that_cannot_work_skips_its_instances_at_once() {
    for gap in ["remote-pinned", "one-queue"] {
        let sandbox = Sandbox::default();
        let passed = passes(&sandbox, &format!("STAND_IN_KERNELS=1 STAND_IN_GAPS={gap}"));
        assert!(passed.is_superset(&WITHOUT_KERNELS), "{gap}");
        assert!(passed.len() > WITHOUT_KERNELS.len(), "{gap}");
        assert!(
            !sandbox.read("out/results.json").contains("gave up"),
            "{gap}"
        );
    }
}

#[test]
fn per_thread_entry_points_are_judged_by_what_they_do() {
    let sandbox = Sandbox::default();
    run_sample(&sandbox, "STAND_IN_KERNELS=1 STAND_IN_GAPS=same-addresses").exits(1);
    assert_eq!(sandbox.count("out", "crash"), 0);
    let wrong = ids(&sandbox, "out", "mismatch");
    assert!(!wrong.is_empty() && wrong.iter().all(|id| id.contains("ptds=on")));
}

#[test]
fn on_one_queue_a_control_that_cannot_fail_gets_three_attempts() {
    let sandbox = Sandbox::default();
    let spec = quoted(&root().join("specs/events/waits-order-streams.yaml"));
    let variables = "STAND_IN_KERNELS=1 STAND_IN_GAPS=one-queue";
    on_stand_in(&sandbox, variables, &format!("{spec} api=driver cuda=13"))
        .says("did not fail on this GPU in 3 attempts");
}

#[test]
fn a_perturbed_run_that_has_no_control_does_not_wait_for_a_trial_hold() {
    let spec = "{matrix: {api: [driver], cuda: [13]}, cases: [{name: a, steps: [sync: default]}]}";
    let variables = "STAND_IN_KERNELS=1 STAND_IN_GAPS=one-queue";
    let run = on_stand_in(&Sandbox::with_spec(spec), variables, "--perturb --trace").exits(0);
    assert!(run.stdout.contains("cuLibraryLoadData(") && !run.stdout.contains("cuLaunchKernel("));
}

#[test]
fn holds_give_up_sooner_once_two_have_even_in_a_new_worker() {
    let spec = "
        matrix: {api: [driver], cuda: [13], ptds: [on]}
        cases:
          - name: blocked
            matrix: {round: [1, 2, 3]}
            steps: &blocked [stream: s, hold: s, sync: default, release: s]
          - {name: crashes, steps: [event: e]}
          - {name: later, steps: *blocked}";
    let sandbox = Sandbox::with_spec(spec);
    let variables =
        "STAND_IN_KERNELS=1 STAND_IN_GAPS=same-addresses STAND_IN_BUGS=cuEventCreate=crash";
    on_stand_in(&sandbox, variables, "run")
        .says("2  a hold gave up on its release after 3s")
        .says("2  a hold gave up on its release early");
}

#[test]
fn under_a_watchdog_no_hold_or_delay_lasts_two_seconds() {
    let spec = "
        matrix: {api: [driver], cuda: [13], ptds: [on]}
        cases:
          - {name: blocked, steps: [stream: s, hold: s, sync: default, release: s]}
          - {name: long, steps: [delay: {stream: default, for: 2s}]}
          - {name: short, steps: [delay: {stream: default, for: 1ms}]}";
    let sandbox = Sandbox::with_spec(spec);
    let variables = "STAND_IN_KERNELS=1 STAND_IN_GAPS=watchdog,same-addresses";
    on_stand_in(&sandbox, variables, "run");
    assert!(text(&record(&sandbox, "long"), "message").contains("watchdog"));
    assert_eq!(record(&sandbox, "long")["verdict"], "unsupported");
    assert_eq!(record(&sandbox, "short")["verdict"], "passed");
    let message = record(&sandbox, "blocked")["message"].to_string();
    assert!(message.contains("after 1.5s"), "{message}");
}

#[test]
fn teardown_ends_a_delay_if_the_driver_lets_it_and_later_delays_are_whole() {
    let spec = "
        matrix: {api: [driver], cuda: [13], ptds: [off]}
        cases:
          - name: left-running
            timeout: 2s
            steps: [stream: s, delay: {stream: s, for: 10s}]
          - name: timed
            steps:
              - stream: s
              - event: start
              - event: end
              - record: {event: start, stream: s}
              - delay: {stream: s, for: 50ms}
              - record: {event: end, stream: s}
              - sync: s
              - expect: {elapsed: [start, end], is: {at_least: 40ms}}";
    let sandbox = Sandbox::with_spec(spec);
    on_stand_in(&sandbox, "STAND_IN_KERNELS=1", "run").exits(0);
    assert_eq!(sandbox.count("out", "passed"), 2);

    let variables = "STAND_IN_KERNELS=1 STAND_IN_HIDE=cuFuncGetModule";
    on_stand_in(&sandbox, variables, "run").exits(1);
    assert_eq!(record(&sandbox, "left-running")["verdict"], "timeout");
    assert_eq!(record(&sandbox, "timed")["verdict"], "passed");
}

#[test]
fn a_total_memory_of_0_gets_a_warning_and_fails_nothing() {
    let sandbox = Sandbox::default();
    let passed = passes(&sandbox, "STAND_IN_GAPS=no-memory");
    // Those cases ask for more than the device has.
    let mut lost = WITHOUT_KERNELS.difference(&passed);
    assert!(lost.all(|id| id.contains("errors/allocation::")));
    let warnings = sandbox.results("out")["warnings"].to_string();
    assert!(warnings.contains("memory"), "{warnings}");
}

#[test]
fn a_stub_named_by_driver_is_unavailable() {
    let sandbox = Sandbox::with_spec(THREE_CASES);
    let run = on_stand_in(&sandbox, "STAND_IN_GAPS=stub", "run");
    run.exits(3).says("stub");
}

#[test]
fn a_driver_without_a_function_of_the_harness_is_unavailable() {
    let sandbox = Sandbox::with_spec(THREE_CASES);
    let run = on_stand_in(&sandbox, "STAND_IN_HIDE=cuCtxSetCurrent", "run");
    run.exits(3).says("cuCtxSetCurrent");
}
