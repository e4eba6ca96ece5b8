//! One case does not see what another has left.

use crate::common::Sandbox;
use crate::drivers::{on_stand_in, record};

#[test]
fn a_case_that_fails_between_two_calls_leaves_nothing_to_the_next() {
    let sandbox = Sandbox::with_spec(
        "
        matrix: {api: [driver], cuda: [13], ptds: [off]}
        cases:
          - name: stops
            steps:
              - call: {function: cuMemAlloc, args: [{save: most}, 1536MiB]}
              - expect: {value: most, is: 0}
              - call: {function: cuMemFree, args: [most]}
          - name: next
            steps:
              - call: {function: cuMemAlloc, args: [{save: most}, 1536MiB]}
              - call: {function: cuMemFree, args: [most]}",
    );
    on_stand_in(&sandbox, "", "run").exits(1);
    assert_eq!(record(&sandbox, "stops")["verdict"], "mismatch");
    assert_eq!(record(&sandbox, "next")["verdict"], "passed");
}

#[test]
fn a_kernel_with_variables_is_loaded_for_each_instance() {
    let loads = |variable: &str| {
        let sandbox = Sandbox::with_spec(&format!(
            "
            matrix: {{api: [driver], cuda: [13], ptds: [off], round: [1, 2, 3]}}
            kernels:
              delay: {{ptx: '{variable} .entry delay(.param .u64 nanoseconds) {{ ret; }}'}}
            cases:
              - {{name: own, steps: [launch: {{kernel: delay, args: [{{u64: 0}}]}}]}}"
        ));
        let run = on_stand_in(&sandbox, "STAND_IN_KERNELS=1", "run --trace").exits(0);
        (run.stdout + &run.stderr)
            .matches("cuLibraryLoadData(")
            .count()
    };
    assert_eq!([loads(""), loads(".global .u32 calls;")], [1, 3]);
}

#[test]
fn a_case_that_stops_between_calls_ends_its_worker_only_if_they_may_have_left_something() {
    let workers = |call: &str| {
        let sandbox = Sandbox::with_spec(&format!(
            "
            matrix: {{api: [driver], cuda: [13], ptds: [off]}}
            cases:
              - name: stops
                steps:
                  - create: {{name: p, size: granularity, shareable: true}}
                  - call: {call}
                  - call: {{function: cuDeviceGetCount, args: [{{save: devices}}]}}
                  - expect: {{value: devices, is: 0}}
                  - call: cuCtxSynchronize
              - {{name: next, steps: [sync: default]}}"
        ));
        let run = r#"run --repeat 2 --wrap "sh -c 'echo >> started; exec \"$@\"' --""#;
        on_stand_in(&sandbox, "STAND_IN_VIRTUAL_MEMORY=1", run).exits(1);
        assert_eq!(record(&sandbox, "stops")["verdict"], "mismatch");
        sandbox.read("started").lines().count()
    };
    let export = "{function: cuMemExportToShareableHandle, \
                  args: [{save: file, as: i32}, p, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0]}";
    assert_eq!([workers(export), workers("cuCtxSynchronize")], [2, 1]);
}
