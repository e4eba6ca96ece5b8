//! A bug in one function of the driver is blamed on that function, in every report.

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::drivers::{THREE_CASES, on_stand_in, one_case, record, text, with_bugs};

/// Plants a bug, checks that only `case` fails and that `function` is named, and gives its record.
fn plant(spec: &str, function: &str, bug: &str, case: &str, verdict: &str) -> Value {
    let sandbox = Sandbox::with_spec(spec);
    let variables = format!("STAND_IN_BUGS={function}={bug} STAND_IN_GAPS=complaints");
    let terminal = on_stand_in(&sandbox, &variables, "run").exits(1).stdout;
    let record = record(&sandbox, case);
    assert_eq!(record["verdict"], verdict, "{record:#}");
    assert_eq!(record["function"], function, "{record:#}");
    assert_eq!(record["harness"], Value::Null, "{record:#}");
    assert_eq!(sandbox.count("out", "passed"), 2);
    assert_eq!(
        sandbox.results("out")["functions"][function],
        json!({"passed": 0, "failed": 1, "skipped": 0})
    );

    let message = text(&record, "message");
    assert!(message.contains(function), "{message}");
    assert!(terminal.contains(message), "{terminal}");
    let junit = sandbox.read("out/junit.xml");
    let attribute = regex::Regex::new(&format!(r#"message="[^"]*{function}"#)).unwrap();
    assert!(attribute.is_match(&junit), "{junit}");
    record
}

#[test]
fn an_error_shows_the_call_with_its_arguments() {
    let record = plant(THREE_CASES, "cuMemcpyHtoD", "1", "upload", "cuda_error");
    assert_eq!(record["error"], "invalid_value");
    let call = regex::Regex::new(r"cuMemcpyHtoD\(.*64.*\)").unwrap();
    assert!(call.is_match(text(&record, "detail")), "{record:#}");
}

#[test]
fn not_supported_is_an_error_like_any_other() {
    let record = plant(THREE_CASES, "cuMemsetD16", "801", "set", "cuda_error");
    assert_eq!(record["error"], "not_supported");
}

#[test]
fn wrong_bytes_are_blamed_on_the_last_writer() {
    plant(THREE_CASES, "cuMemcpyHtoD", "bytes", "upload", "mismatch");
    plant(THREE_CASES, "cuMemsetD16", "bytes", "set", "mismatch");
}

#[test]
fn a_copy_that_writes_nothing_leaves_the_poison() {
    let record = plant(THREE_CASES, "cuMemcpyHtoD", "0", "upload", "mismatch");
    let detail = text(&record, "detail");
    assert!(
        detail.contains("still the poison of a new buffer"),
        "{detail}"
    );
}

#[test]
fn wrong_bytes_from_a_function_of_the_harness_are_blamed_on_no_step() {
    for function in ["cuMemcpyAsync", "cuMemsetD32Async"] {
        let sandbox = Sandbox::with_spec(THREE_CASES);
        let variables = format!("STAND_IN_BUGS={function}=bytes");
        on_stand_in(&sandbox, &variables, "run").exits(0);
        assert_eq!(sandbox.count("out", "passed"), 3);
    }
}

#[test]
fn a_crash_comes_with_what_the_driver_printed() {
    let record = plant(THREE_CASES, "cuMemcpyHtoD", "crash", "upload", "crash");
    let detail = text(&record, "detail");
    assert!(
        detail.contains("[stand-in] cuMemcpyHtoD is about to crash"),
        "{detail}"
    );
}

#[test]
fn a_hang_is_a_timeout() {
    let spec = THREE_CASES.replace("name: upload\n", "name: upload\n    timeout: 2s\n");
    plant(&spec, "cuMemcpyHtoD", "hang", "upload", "timeout");
}

#[test]
fn an_error_comes_with_what_the_driver_printed_during_that_instance() {
    let sandbox = Sandbox::with_spec(THREE_CASES);
    let variables = "STAND_IN_BUGS=cuMemcpyHtoD=1,cuMemsetD16=2 STAND_IN_GAPS=complaints";
    on_stand_in(&sandbox, variables, "run")
        .exits(1)
        .says("[stand-in] cuMemsetD16 returns 2");
    let shown = record(&sandbox, "set").to_string();
    assert!(
        shown.contains("[stand-in] cuMemsetD16 returns 2"),
        "{shown}"
    );
    assert!(!shown.contains("cuMemcpyHtoD"), "{shown}");
}

#[test]
fn a_failure_of_the_harness_is_not_blamed_on_the_step() {
    // No step of `set` calls these; the harness reads and frees the buffer with them.
    let bugs = [
        ("cuMemcpyAsync", "1", "cuda_error"),
        ("cuMemFree", "crash", "crash"),
    ];
    for (function, bug, verdict) in bugs {
        let sandbox = Sandbox::with_spec(THREE_CASES);
        let variables = format!("STAND_IN_BUGS={function}={bug}");
        on_stand_in(&sandbox, &variables, "specs ::set").exits(1);
        let record = record(&sandbox, "set");
        assert_eq!(record["verdict"], verdict, "{record:#}");
        assert_eq!(record["function"], function, "{record:#}");
        assert_eq!(record["harness"], true, "{record:#}");
        assert!(text(&record, "message").contains("harness"), "{record:#}");
    }
}

#[test]
fn a_record_of_wrong_bytes_says_whether_its_instance_has_page_locked_memory() {
    for (kind, is_locked) in [("pinned", true), ("device", false)] {
        let spec = one_case(&format!(
            "alloc: {{name: a, kind: {kind}, size: 8}}, memset: {{buffer: a, value: 1}}, \
             sync: device, expect: {{buffer: a, equals: 1}}"
        ));
        let record = with_bugs(&spec, "", "cuMemsetD8=bytes");
        assert_eq!(record["verdict"], "mismatch", "{record:#}");
        assert_eq!(record["page_locked"] == true, is_locked, "{record:#}");
    }
}
