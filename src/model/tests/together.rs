//! The order in which the model plays the rounds of a `together` must give no order.

use super::{SET_UP, check, facts, run, run_on, spec, summary};

const SET: &str = "{memset: {buffer: dev, value: 1, stream: a}}";
const EXPECT: &str = "expect: {buffer: dev, equals: 1}";
const OWN: &str = "{view: {name: 'own{{ i }}', of: dev, offset: 4 * i, size: 4}}";

fn together(times: u32, steps: &str) -> String {
    format!("repeat: {{times: {times}, together: true, steps: [{steps}]}}")
}

fn pair(one: &str, other: &str) -> String {
    let only = |round, steps| {
        format!("{{repeat: {{times: 1, as: j, steps: [{steps}]}}, when: i == {round}}}")
    };
    together(2, &format!("{}, {}", only(0, one), only(1, other)))
}

/// Two different rounds give this summary, whichever of them the model plays first.
#[track_caller]
fn check_pair(wanted: &str, before: &str, [one, other]: [&str; 2], after: &str) {
    for rounds in [pair(one, other), pair(other, one)] {
        check(wanted, &format!("{before}\n{rounds}\n{after}"));
    }
}

#[test]
fn a_round_follows_its_own_steps_and_those_before_the_repeat() {
    for stream in ["per_thread", "legacy", "a"] {
        let steps = format!(
            "{{expect: {{buffer: pin, equals: 1}}}}, {{alloc: {{name: own, kind: device, size: 16}}}}, \
             {{copy: {{from: page, to: own}}}}, {{sync: default}}, \
             {{launch: {{kernel: add, args: [own, 2], stream: {stream}}}}}, {{sync: {stream}}}, \
             {{expect: {{buffer: own, equals: {{u32: 2}}}}}}, {{free: own}}"
        );
        check(
            "passed",
            &format!("write: {{buffer: pin, data: 1}}\n{}", together(3, &steps)),
        );
    }
    let read = together(2, &format!("{{{EXPECT}}}"));
    check(
        "race",
        &format!("memset: {{buffer: dev, value: 1, stream: a}}\n+ sync: a\n{read}"),
    );
}

#[test]
fn nothing_orders_two_rounds() {
    for stream in ["per_thread", "legacy", "a"] {
        for sync in [stream, "device"] {
            let set = format!("{{memset: {{buffer: dev, value: 1, stream: {stream}}}}}");
            check(
                "race",
                &together(2, &format!("{{sync: {sync}}}, {set}, {{sync: {sync}}}")),
            );
        }
    }
    let host = [
        "{write: {buffer: pin, data: 0}}",
        "{expect: {buffer: pin, equals: 0}}",
    ];
    check_pair("race", "", host, "");
    check_pair("race", "", [host[0], "{copy: {from: pin, to: dev}}"], "");
    let staged = [
        "{write: {buffer: page, data: 0}}",
        "{copy: {from: page, to: dev}}",
    ];
    check_pair("race", "", staged, "");
}

#[test]
fn later_steps_follow_only_what_some_round_has_waited_for() {
    for sync in ["a", "device"] {
        check_pair(
            "race",
            "",
            [SET, &format!("{{sync: {sync}}}")],
            &format!("+ sync: a\n{EXPECT}"),
        );
    }
    let marks = "{record: {event: e, stream: a}}";
    check_pair("race", "", [SET, marks], &format!("sync: e\n{EXPECT}"));
    let blocking = "stream: {name: c, blocking: true}\nstream: {name: d, blocking: true}";
    let rounds = [
        "{memset: {buffer: dev, value: 1, stream: c}}",
        "{delay: {for: 1us, stream: legacy}}",
    ];
    let after = format!("delay: {{for: 1us, stream: d}}\nsync: d\n+ sync: legacy\n{EXPECT}");
    check_pair("race", blocking, rounds, &after);

    let set = format!("{OWN}, {{memset: {{buffer: 'own{{{{ i }}}}', value: 1, stream: a}}}}");
    check(
        "race",
        &format!("{}\n+ sync: a\n{EXPECT}", together(4, &set)),
    );
    let synced = together(4, &format!("{set}, {{sync: a}}"));
    check(
        "passed",
        &format!(
            "{synced}\nexpect: {{stream: a, is: idle}}\n{EXPECT}\n{}",
            together(2, &format!("{{{EXPECT}}}"))
        ),
    );
}

#[test]
fn no_round_may_change_what_another_names() {
    let graph = "graph: {name: g, nodes: [{record: {event: e}}]}\ninstantiate: {name: x, graph: g}";
    let (launch, wait) = (
        "{launch: {graph: x, stream: a}}",
        "{wait: {event: e, stream: b}}",
    );
    let capture = |stream: &str| {
        format!(
            "{{begin_capture: {{stream: {stream}, mode: thread_local}}}}, \
             {{end_capture: {{stream: {stream}, name: captured}}}}"
        )
    };
    for rounds in [
        ["{record: {event: e, stream: a}}", wait],
        [launch, wait],
        [launch, launch],
        [&capture("a"), SET],
        [&capture("a"), "{sync: device}"],
        [&capture("per_thread"), "{sync: legacy}"],
        ["{register: page}", "{copy: {from: page, to: dev}}"],
        ["{expect: {stream: a, is: idle}}", SET],
        [
            "{expect: {pool: default_pool, used: 0}}",
            "{alloc: {name: n, size: 4, stream: a}}, {free: {buffer: n, stream: a}}, {sync: a}",
        ],
    ] {
        check_pair("misuse!", graph, rounds, "");
    }
    check("misuse!", &pair(SET, "{destroy: a}"));
    check(
        "race!",
        &pair(&format!("{SET}, {{sync: a}}"), "{free: dev}"),
    );
    check(
        "passed",
        &together(
            3,
            &format!("{}, {wait}", capture("per_thread"))
                .replace("stream: b", "stream: per_thread"),
        ),
    );
}

#[test]
fn a_peer_copy_on_the_legacy_stream_meets_another_rounds_capture() {
    let capture = "{begin_capture: {stream: per_thread, mode: thread_local}}, \
                   {end_capture: {stream: per_thread, name: captured}}";
    let rounds = pair(capture, "{copy: {from: other, to: dev, peer: true}}");
    let other = "alloc: {name: other, kind: device, size: 16, fill: 0}";
    let of_driver = spec(true, &format!("{SET_UP}\n{other}\n{rounds}"));
    let of_runtime = of_driver.replace("api: [driver]", "api: [runtime]");
    let verdict = |text: &str| summary(&run_on(&facts(), text).1);
    assert_eq!(verdict(&of_driver), "passed");
    assert!(verdict(&of_runtime).starts_with("misuse!"));
}

#[test]
fn no_round_may_wait_for_another() {
    let rounds = [
        "{write_value: {buffer: dev, value: 1, stream: a}}",
        "{wait_value: {buffer: dev, value: 1, stream: b}}",
    ];
    check_pair("deadlock!", "", rounds, "");
    check(
        "deadlock!",
        &format!("hold: b\n{}\nrelease: b", together(2, "{sync: a}")),
    );
}

#[test]
fn what_depends_on_the_interleaving_is_not_predicted() {
    let steps = "{alloc: {name: n, size: 16, pool: p, stream: a}}, {free: {buffer: n, stream: a}}";
    let rounds = format!("{}\nsync: a", together(2, steps));
    check(
        "passed",
        &format!("pool: {{name: p, max_size: unlimited}}\n{rounds}\nexpect: {{pool: p, used: 0}}"),
    );
    check(
        "unmodelled",
        &format!(
            "pool: {{name: p, max_size: unlimited}}\n{rounds}\nexpect: {{pool: p, used_high: 16}}"
        ),
    );
    check(
        "unmodelled",
        &format!("pool: {{name: p, max_size: 32MiB}}\n{rounds}"),
    );
}

#[test]
fn a_fix_names_no_thread_of_a_round() {
    let set = "{memset: {buffer: dev, value: 1, stream: per_thread}}";
    let help = |steps: String| {
        let (_, outcome) = run(&spec(false, &format!("{SET_UP}\n{steps}")));
        outcome.teardown.hazards[0].diagnostic.help.clone().unwrap()
    };
    let within = help(together(1, &format!("{set}, {{{EXPECT}}}")));
    assert!(
        within.contains("add `- sync: per_thread` before"),
        "{within}"
    );
    let after = help(format!("{}\n{EXPECT}", together(1, set)));
    assert!(
        after.contains("add `- sync: per_thread` at the end"),
        "{after}"
    );
}
