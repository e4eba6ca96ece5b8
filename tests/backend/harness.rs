//! A function that the harness needs fails the instances that need it, and skips them only with
//! `not_supported`.

use crate::common::Sandbox;
use crate::drivers::{on_stand_in, one_case, record, with_bugs};

const HOLD: &str = "stream: s, hold: s, release: s";
const DELAY: &str = "delay: {stream: default, for: 1ms}";
const FILLED: &str = "alloc: {name: dev, kind: device, size: 64, fill: {random: 1}}, \
    expect: {buffer: dev, equals: {random: 1}}";
const PITCHED: &str = "alloc: {name: a, kind: pitched, extent: [16, 4], fill: 7}, \
    expect: {buffer: a, equals: 7}";
const REGISTERED: &str = "alloc: {name: h, kind: pageable, size: 64}, register: h, \
    launch: {kernel: fill, args: [h, 1]}, sync: default";

#[track_caller]
fn is_blamed(spec: &str, variables: &str, bug: &str) {
    let record = with_bugs(spec, variables, bug);
    let (function, bug) = bug.split_once('=').unwrap();
    let verdict = match bug {
        "0" | "bytes" => "mismatch",
        _ => "cuda_error",
    };
    assert_eq!(record["verdict"], verdict, "{record:#}");
    assert_eq!(record["function"], function, "{record:#}");
    assert_eq!(record["harness"], true, "{record:#}");
}

#[test]
fn loading_a_kernel_or_trying_a_hold() {
    for (steps, bug) in [
        (DELAY, "cuLibraryLoadData=218"),
        (DELAY, "cuLibraryLoadData=0"),
        (DELAY, "cuLibraryGetKernel=500"),
        (DELAY, "cuKernelGetFunction=2"),
        (DELAY, "cuModuleGetGlobal=1"),
        (HOLD, "cuStreamQuery=999"),
        (HOLD, "cuLaunchKernel=1"),
    ] {
        is_blamed(&one_case(steps), "", bug);
    }
}

#[test]
fn filling_and_reading() {
    is_blamed(&one_case(FILLED), "", "cuStreamSynchronize=1");
    is_blamed(&one_case(FILLED), "", "cuStreamSynchronize=0");
    is_blamed(&one_case(PITCHED), "", "cuMemcpy3DAsync=1");
    is_blamed(&one_case(REGISTERED), "", "cuMemHostGetDevicePointer=1");
    let no_other_copy = "STAND_IN_HIDE=cuMemcpyHtoDAsync,cuMemcpyDtoHAsync";
    is_blamed(&one_case(FILLED), no_other_copy, "cuMemcpyAsync=0");
    let only_other_copies = "STAND_IN_HIDE=cuMemcpyAsync";
    is_blamed(
        &one_case(FILLED),
        only_other_copies,
        "cuMemcpyHtoDAsync=bytes",
    );
}

#[test]
fn an_expected_error_does_not_cover_a_read() {
    let steps = "alloc: {name: dev, kind: device, size: 64, fill: 1}, \
        {expect: {buffer: dev, equals: 1}, error: [none, any]}";
    is_blamed(&one_case(steps), "", "cuMemcpyAsync=1");
}

#[test]
fn releasing_what_is_left() {
    for (steps, bug) in [
        (FILLED, "cuMemFree=1"),
        (REGISTERED, "cuMemHostUnregister=713"),
        ("stream: s", "cuStreamDestroy=400"),
        ("event: e", "cuEventDestroy=999"),
    ] {
        is_blamed(&one_case(steps), "", bug);
    }
}

#[test]
fn proving_the_per_thread_stream() {
    let spec = one_case("sync: default").replace("[off]", "[on]");
    is_blamed(&spec, "", "cuStreamGetId=1");
    is_blamed(&spec, "", "cuStreamGetId=0");
}

#[test]
fn asking_for_a_fact_that_the_instance_rests_on() {
    let unless = |fact| one_case(&format!("event: e, {{sync: default, when: '{fact}'}}"));
    let memory = unless("device_memory > 0");
    is_blamed(&memory, "", "cuDeviceTotalMem=999");
    is_blamed(&memory, "", "cuDeviceTotalMem=0");
    is_blamed(&unless("attr.warp_size > 0"), "", "cuDeviceGetAttribute=1");
    is_blamed(&one_case(REGISTERED), "", "cuDeviceGetAttribute=0");
    let sized = unless("granularity == 2MiB");
    is_blamed(
        &sized,
        "STAND_IN_VIRTUAL_MEMORY=1",
        "cuMemGetAllocationGranularity=1",
    );
    let unrelated = with_bugs(&one_case(FILLED), "", "cuDeviceTotalMem=999");
    assert_eq!(unrelated["verdict"], "passed");
}

#[test]
fn preparing_to_perturb() {
    let sandbox = Sandbox::with_spec(&one_case(FILLED));
    on_stand_in(&sandbox, "STAND_IN_BUGS=cuEventRecord=1", "run --perturb").exits(1);
    assert_eq!(record(&sandbox, "only")["function"], "cuEventRecord");
}

#[test]
fn not_supported_is_a_skip() {
    let record = with_bugs(&one_case(FILLED), "", "cuStreamSynchronize=801");
    assert_eq!(record["verdict"], "unsupported");
    let record = with_bugs(
        &one_case(HOLD),
        "",
        "cuLibraryLoadData=801,cuModuleLoadData=801",
    );
    assert_eq!(record["verdict"], "unsupported");
}

#[test]
fn a_read_beside_a_wait_for_a_value_does_not_rest_on_a_query_alone() {
    let spec = one_case(&format!(
        "alloc: {{name: word, kind: pinned, size: 4, fill: 0}}, \
         {{wait_value: {{buffer: word, value: 0}}, error: not_supported}}, {FILLED}"
    ));
    let record = with_bugs(&spec, "STAND_IN_GAPS=not-supported", "cuStreamQuery=0");
    assert_eq!(record["verdict"], "passed", "{record:#}");
}
