//! The GPU backend's use of processes. The workers are real, and their device does what a step's
//! `id` tells it to.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::serve::serve_with;
use super::{BackendChoice, BackendRequest, Runner};
use crate::exec::{Device, Refusal, Reply, Teardown};
use crate::judge::tests::{gpu_options, suite};
use crate::judge::{CaughtBy, Judge, fewest};
use crate::model::{self, Model};
use crate::os::process::WORKER_ARGUMENT;
use crate::plan::{Facts, Instance, Point, Step, Suite};
use crate::results::{Record, Settings};
use crate::spec::ErrorCode;
use crate::spec::words::VerdictKind::{self, *};

/// A wrapper that makes the test binary run the one test that serves as a worker. With
/// `NO_START` set, the worker exits at once.
const AS_WORKER: &str = r#"[ -z "$NO_START" ] && exec "$0" --exact --nocapture \
    workers::tests::each_instance_gets_the_process_that_it_needs -- "$@""#;

struct Scripted {
    model: Model,
    /// The id of every step that this process has run.
    history: Vec<Arc<str>>,
    runs: usize,
    sticky: Option<ErrorCode>,
}

impl Scripted {
    fn new(facts: &Facts) -> Self {
        Self {
            model: Model::new(facts),
            history: vec![],
            runs: 0,
            sticky: None,
        }
    }
}

impl Device for Scripted {
    fn begin(&mut self, instance: &Instance) -> Result<(), Refusal> {
        self.runs += 1;
        self.sticky.map_or_else(
            || self.model.begin(instance),
            |_| Err(Refusal::Broken("used after a fault".into())),
        )
    }

    fn step(&mut self, instance: &Instance, step: &Step) -> Reply {
        self.history.extend(step.origin.id.clone());
        let has_run = |id: &str| self.history.iter().any(|earlier| &**earlier == id);
        let fails = match step.origin.id.as_deref().unwrap_or_default() {
            "panics" => panic!("planted"),
            "hangs" => loop {
                std::thread::park();
            },
            "faults" => {
                self.sticky = Some(ErrorCode::INVALID_VALUE);
                true
            }
            "complains" | "chats" => {
                eprintln!("output of run {}", self.runs);
                step.origin.id.as_deref() == Some("complains")
            }
            "fresh" => self.runs > 1,
            "used" => self.runs == 1,
            "with_variable" => std::env::var("PLANTED").as_deref() != Ok("1"),
            "without_variable" => std::env::var_os("PLANTED").is_some(),
            "capped" => !std::fs::read_to_string("/proc/self/limits")
                .unwrap()
                .contains("274877906944"),
            "victim" => has_run("leaks") && has_run("leaks_more"),
            _ => false,
        };
        if fails {
            Reply::Error(ErrorCode::INVALID_VALUE)
        } else {
            self.model.step(instance, step)
        }
    }

    fn together(&mut self, instance: &Instance, rounds: &[&[Step]]) -> Vec<Vec<Reply>> {
        crate::exec::one_by_one(self, instance, rounds, crate::exec::Until::FirstFailure)
    }

    fn end(&mut self, instance: &Instance) -> Teardown {
        Teardown {
            sticky: self.sticky,
            ..self.model.end(instance)
        }
    }
}

/// A case for each pair of a step's id and more keys.
fn cases(cases: &[(&str, &str)]) -> (Suite, Vec<Point>) {
    let case = |(n, (id, keys))| {
        format!("  - {{name: c{n}, steps: [{{sync: device, id: {id}}}], {keys}}}\n")
    };
    suite(
        &cases
            .iter()
            .copied()
            .enumerate()
            .map(case)
            .collect::<String>(),
    )
}

fn run(suite: &Suite, points: &[Point], settings: Settings) -> Vec<Record> {
    let request = BackendRequest {
        choice: BackendChoice::Model,
        cuda: Default::default(),
        jobs: None,
        trace: false,
        model_facts: model::facts(),
        wrapper: ["sh", "-c", AS_WORKER].map(String::from).into(),
    };
    let mut runner = Runner::start(request).unwrap();
    runner.connect(suite).unwrap();
    let mut records = vec![None; points.len()];
    let mut keep = |job: usize, record, _| {
        assert!(records[job].replace(record).is_none());
        ControlFlow::Continue(())
    };
    runner
        .run(
            Judge {
                suite,
                options: &gpu_options(settings),
            },
            points,
            true,
            &mut keep,
        )
        .unwrap();
    records.into_iter().map(Option::unwrap).collect()
}

fn verdicts(planned: &[(&str, &str)], settings: Settings) -> Vec<VerdictKind> {
    let (suite, points) = cases(planned);
    run(&suite, &points, settings)
        .iter()
        .map(|record| record.verdict)
        .collect()
}

#[test]
fn each_instance_gets_the_process_that_it_needs() {
    let mut arguments = std::env::args();
    if arguments.any(|argument| argument == WORKER_ARGUMENT) {
        return serve_with(arguments, Scripted::new).unwrap();
    }
    let variable = "env: {PLANTED: '1'}";
    let isolate = "isolate: true";
    let planned = [
        ("fresh", ""),
        ("with_variable", variable),
        ("fresh", isolate),
        ("without_variable", ""),
        ("used", variable),
        ("with_variable", "env: {PLANTED: '1'}, isolate: true"),
        ("capped", "address_space: 256GiB"),
        ("fresh", isolate),
        ("used", ""),
    ];
    assert_eq!(verdicts(&planned, Settings::default()), [Passed; 9]);
    let every_run = Settings {
        isolate: true,
        repeat: 3,
        ..Settings::default()
    };
    assert_eq!(
        verdicts(
            &[("fresh", ""), ("fresh", variable), ("used", "")],
            every_run
        ),
        [Passed, Passed, CudaError]
    );
}

#[test]
fn a_panic_a_hang_or_a_fault_costs_one_instance() {
    for place in ["", "env: {A: b}, ", "isolate: true, "] {
        let keys = |more: &str| format!("{place}{more}");
        let brief = keys("timeout: 50ms");
        let expected = keys("xfail: {type: crash, at: panics, reason: why}");
        let (suite, points) = cases(&[
            ("fine", place),
            ("panics", place),
            ("fine", place),
            ("hangs", &brief),
            ("faults", place),
            ("fine", place),
            ("panics", &expected),
            ("fine", place),
        ]);
        let records = run(&suite, &points, Settings::default());
        let verdicts: Vec<_> = records.iter().map(|record| record.verdict).collect();
        assert_eq!(
            verdicts,
            [
                Passed, Crash, Passed, Timeout, CudaError, Passed, Xfail, Passed
            ],
            "{place}"
        );
        assert!(
            ["during this step", "planted"]
                .iter()
                .all(|text| records[1].detail.contains(text)),
            "{records:?}"
        );
    }
}

#[test]
fn a_control_that_crashes_is_not_caught_and_one_that_faults_is() {
    let case = |name: &str, keys: &str, id: &str| {
        format!(
            "  - name: {name}
    {keys}
    vars: {{bug: false}}
    steps:
      - alloc: {{name: b, kind: pinned, size: 4, fill: 1}}
      - {{sync: device, id: {id}, when: bug}}
      - expect: {{buffer: b, equals: '{{{{ 2 if bug else 1 }}}}'}}
    controls: [{{name: one, set: {{bug: true}}}}, {{name: two, set: {{bug: true}}}}]
"
        )
    };
    let (suite, points) = suite(
        &(case("a", "xfail: {type: crash, reason: why}", "panics") + &case("b", "", "faults")),
    );
    let records = run(&suite, &points, Settings::default());
    assert!(
        records[0].verdict == Crash && records[0].message.starts_with("control `one`"),
        "{records:?}"
    );
    let catchers: Vec<_> = records[1]
        .controls
        .iter()
        .map(|control| control.caught_by)
        .collect();
    assert_eq!(
        (records[1].verdict, catchers),
        (Passed, vec![CaughtBy::Gpu; 2])
    );
}

#[test]
fn bisection_reduces_a_leak_between_instances_to_its_culprits() {
    let mut planned = [("fine", ""); 24];
    planned[5].0 = "leaks";
    planned[17].0 = "leaks_more";
    planned[23].0 = "victim";
    let (suite, points) = cases(&planned);
    let (target, earlier) = points.split_last().unwrap();
    let fails_after = |some: &[Point]| {
        let records = run(&suite, &[some, &[*target]].concat(), Settings::default());
        Ok::<_, ()>(records[some.len()].verdict != Passed)
    };
    assert_eq!(
        [fails_after(&[]), fails_after(earlier)],
        [Ok(false), Ok(true)]
    );
    assert_eq!(
        fewest(earlier, fails_after),
        Ok(vec![points[5], points[17]])
    );
}

#[test]
fn output_goes_with_the_instance_that_printed_it() {
    for place in ["", "env: {A: b}"] {
        let ids = ["chats", "complains", "chats", "panics"];
        let (suite, points) = cases(&ids.map(|id| (id, place)));
        let records = run(&suite, &points, Settings::default());
        let shown = |record: &Record| record.detail.matches("output of run").count();
        assert!(records[1].detail.contains("output of run 2"), "{records:?}");
        assert_eq!(Vec::from_iter(records.iter().map(shown)), [0, 1, 0, 0]);
        assert!(records[3].detail.contains("planted"), "{records:?}");
    }
}

#[test]
fn an_xfail_does_not_cover_a_process_that_never_started() {
    let keys = "env: {NO_START: '1'}, xfail: {type: crash, reason: why}";
    let (suite, points) = cases(&[("panics", keys)]);
    let record = run(&suite, &points, Settings::default()).remove(0);
    assert_eq!((record.verdict, record.harness), (Crash, true));
    assert!(record.message.contains("did not start"), "{record:?}");
}
