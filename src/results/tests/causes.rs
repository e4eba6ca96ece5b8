//! Causes and known failures across the two APIs. libcudart does not start on the stand-in driver.

use crate::exec::Damage;
use crate::report::tests::{blamed, run_of};
use crate::results::{KnownFailures, Record};
use crate::spec::words::VerdictKind;

fn titles(records: impl IntoIterator<Item = Record>) -> Vec<String> {
    let results = run_of(records);
    results.causes().iter().map(|it| it.title()).collect()
}

#[test]
fn a_runtime_function_joins_the_driver_function_under_it_and_no_other() {
    let records = [
        blamed("a::b[api=runtime]", "cudaFree", 1),
        blamed("a::b[api=driver]", "cuMemFree", 1),
        blamed("a::c[api=runtime]", "cudaEventRecord", 1),
    ];
    assert_eq!(
        titles(records),
        ["cuMemFree: invalid_value", "cudaEventRecord: invalid_value"]
    );
}

#[test]
fn any_failure_in_a_stub_is_the_cause_that_stubs_are() {
    let refused = Record {
        error: Some("not_supported".into()),
        ..blamed("a::c[api=driver]", "cuGraphClone", 1)
    };
    let mut results = run_of([blamed("a::b[api=runtime]", "cudaFree", 1), refused]);
    assert_eq!(results.causes().len(), 2);
    results.platform.survey.stubs.insert("cuMemFree".into());
    let causes = results.causes();
    assert_eq!(
        causes[0].title(),
        "cuGraphClone and cudaFree: not implemented"
    );
}

#[test]
fn a_known_driver_function_covers_its_runtime_counterpart_and_not_the_reverse() {
    let covers = |known: &str, function| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("[{{function: {known}, reason: R}}]")).unwrap();
        let mut record = blamed("a::b[n=1]", function, 1);
        KnownFailures::read(file.path()).unwrap().apply(&mut record);
        record.verdict == VerdictKind::Xfail
    };
    assert!(covers("cuMemFree", "cudaFree") && covers("cudaFree", "cudaFree"));
    assert!(!covers("cudaFree", "cuMemFree") && !covers("cuMemFree", "cudaFreeHost"));
}

#[test]
fn wrong_bytes_that_three_families_give_only_with_page_locked_memory_are_one_cause() {
    let wrong = |function: &str, page_locked| Record {
        verdict: VerdictKind::Mismatch,
        error: None,
        damage: Some(Damage::Wrong),
        page_locked,
        ..blamed(&format!("a::b[of={function}]"), function, 1)
    };
    let two = || [wrong("cuGraphLaunch", true), wrong("cuMemsetD8", true)];
    let and = |more: &[Record]| titles(two().into_iter().chain(more.to_vec()));
    assert_eq!(and(&[]).len(), 2);
    let either = [wrong("cuMemcpyDtoH", true), wrong("cuMemcpyDtoD", false)];
    assert_eq!(and(&either).len(), 3);
    let after_a_wait = ["cuGraphLaunch", "cuMemsetD8", "cuMemcpyDtoH"].map(|function| Record {
        suspects: [function.into(), "cudaStreamWaitEvent".into()].into(),
        ..wrong(function, true)
    });
    assert_eq!(titles(after_a_wait).len(), 3);
    assert_eq!(
        and(&[wrong("cuMemcpyDtoH", true), wrong("cuLaunchKernel", false)]),
        [
            "cuGraphLaunch, cuMemcpyDtoH and cuMemsetD8: mismatch (with pinned or registered memory)",
            "cuLaunchKernel: mismatch"
        ]
    );
}
