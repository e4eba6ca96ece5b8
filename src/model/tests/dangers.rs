//! What must never run, on paths other than the one that the model predicts.

use super::{SET_UP, check, check_on, facts, resolve, spec};
use crate::plan::NotPlanned;

#[test]
fn a_step_that_may_fail_or_succeed_must_be_safe_both_ways() {
    let launch = |errors: &str| {
        format!(
            "graph: {{name: g, nodes: [{{alloc: {{name: made, size: 16}}}}]}}
             instantiate: {{name: x, graph: g}}
             launch: {{graph: x, stream: a}}, error: {errors}
             launch: {{kernel: fill, args: [made, 1], stream: a}}"
        )
    };
    check("passed", &launch("none"));
    check("race!", &launch("[none, out_of_memory]"));

    let update = |errors: &str| {
        format!(
            "graph: {{name: g, nodes: [{{memset: {{buffer: dev, value: 1}}, id: node}}]}}
             instantiate: {{name: x, graph: g}}
             update: {{exec: x, node: node, to: {{launch: {{kernel: fill, args: [pin, \
              1]}}}}}}, error: {errors}
             free: pin
             launch: {{graph: x, stream: a}}"
        )
    };
    check("passed", &update("invalid_value"));
    check("race!", &update("[none, invalid_value]"));
}

#[test]
fn a_held_loop_must_end_even_if_its_hold_ends_early() {
    let steps = "
        alloc: {name: left, kind: pinned, size: 4}
        + write: {buffer: left, data: 0}
        graph: {name: g, conditions: {c: 1}, nodes: [{while: {condition: c, body: [\
            {launch: {kernel: add, args: [dev, 1]}}, {launch: {kernel: count_down, args: \
             [c, left]}}]}}]}
        instantiate: {name: x, graph: g}
        hold: a
        launch: {graph: x, stream: a}
        write: {buffer: left, data: {u32: 3}}
        release: a
        sync: a
        expect: {buffer: dev, equals: {u32: 3}}";
    check("deadlock!", steps);
}

#[test]
fn a_race_on_a_word_that_a_stream_waits_for_is_dangerous() {
    let steps = "
        memset: {buffer: pin, value: 2, stream: a}
        + sync: a
        memset: {buffer: pin, value: 1, stream: b}
        copy: {from: pin, to: dev, stream: b}
        wait_value: {buffer: dev, value: {u32: 0x01010101}, stream: b}";
    check("race!", steps);
}

#[test]
fn a_wait_in_a_body_never_runs_although_cuda_should_refuse_it() {
    let steps = "
        begin_capture: a
        condition: {name: c, stream: a, default: 1}
        if: {condition: c, stream: a, bodies: [body]}
        begin_capture: {stream: b, into: body}
        wait_value: {buffer: pin, value: 7, stream: b}
        end_capture: {stream: b}
        end_capture: {stream: a, name: g}
        instantiate: {name: x, graph: g}
        launch: {graph: x, stream: a}";
    check("inconclusive", steps);
}

/// Two reservations with a word at the start of each, and physical memory that `one` maps.
const RESERVATIONS: &str = "
    create: {name: memory, size: granularity}
    reserve: {name: one, size: granularity}
    reserve: {name: two, size: granularity}
    view: {name: word, of: one, offset: 0, size: 4}
    view: {name: alias, of: two, offset: 0, size: 4}
    map: {buffer: one, to: memory}
    access: {buffer: one, mode: read_write}";
const MAP_ALIAS: &str = "map: {buffer: two, to: memory}\naccess: {buffer: two, mode: read_write}";

#[test]
fn a_wait_sees_what_is_written_through_any_mapping_of_its_word() {
    let write = |to, value| format!("write_value: {{buffer: {to}, value: {value}, stream: a}}");
    let check_wait = |wanted, on: &str, steps: &[&str]| {
        let wait = format!("wait_value: {{buffer: {on}, value: 1, stream: a}}\nsync: a");
        check(
            wanted,
            &[&[RESERVATIONS], steps, &[&wait]].concat().join("\n"),
        );
    };
    let set = &write("word", 1);
    check_wait("passed", "alias", &[MAP_ALIAS, set]);
    check_wait("passed", "alias", &[set, MAP_ALIAS]);
    check_wait("deadlock!", "word", &[MAP_ALIAS, set, &write("alias", 0)]);
    let remap = |to| {
        format!(
            "create: {{name: other, size: granularity}}\nsync: a\nunmap: one
             map: {{buffer: one, to: {to}}}\naccess: {{buffer: one, mode: read_write}}"
        )
    };
    check_wait("passed", "word", &[set, &remap("memory")]);
    check_wait("deadlock!", "word", &[set, &remap("other")]);
}

#[test]
fn a_race_on_a_counter_is_dangerous_through_any_mapping() {
    let steps = "
        launch: {kernel: fill, args: [alias, 2000000000], stream: a}
        + sync: a
        launch: {kernel: fill, args: [alias, 2], stream: b}
        sync: device
        graph: {name: g, conditions: {c: 1}, nodes: [{while: {condition: c, body: [\
            {launch: {kernel: count_down, args: [c, word]}}]}}]}
        instantiate: {name: x, graph: g}
        launch: {graph: x, stream: a}";
    check("race!", &[RESERVATIONS, MAP_ALIAS, steps].join("\n"));
}

#[test]
fn expecting_an_error_lets_no_wild_address_through() {
    let copy = |from: &str| {
        format!(
            "copy_2d: {{from: {from}, to: dev, extent: [4, 2], to_pitch: 2}}, error: invalid_value"
        )
    };
    let allocated = "alloc: {name: made, size: 16, stream: a}\nsync: a";
    check("passed", &format!("{allocated}\n{}", copy("made")));
    check(
        "misuse!",
        &format!(
            "{allocated}\nfree: {{buffer: made, stream: a}}\nsync: a\n{}",
            copy("made")
        ),
    );

    check("passed", &copy("nullptr"));
    let text = spec(
        false,
        &format!("{SET_UP}\n{}", copy("nullptr, from_origin: [0, 1]")),
    );
    let Err(NotPlanned::Invalid(found)) = resolve(&facts(), &text) else {
        panic!("planning accepts an origin in a null pointer")
    };
    assert!(found[0].message.contains("origin"));
}

#[test]
fn two_steps_that_may_fail_must_be_safe_when_both_do() {
    for count in [2, 100] {
        let steps = format!(
            "memset: {{buffer: dev, value: 1, stream: a}}
            record: {{event: e, stream: a}}
            repeat: {{times: {count}, steps: [{{wait: {{event: e, stream: b}}, error: \
             [none, any]}}]}}
            + wait: {{event: e, stream: b}}
            free: {{buffer: dev, stream: b}}"
        );
        check("race!", &steps);
    }
}

#[test]
fn a_danger_is_found_after_many_steps_that_may_fail() {
    let steps = "
        repeat: {times: 100, steps: [{delay: {for: 1us}, error: [none, out_of_memory]}]}
        memset: {buffer: dev, value: 1, stream: a}
        sync: a, error: [none, not_ready]
        + sync: a
        free: dev";
    check("race!", steps);
}

#[test]
fn managed_memory_is_used_only_as_it_is_attached_without_concurrent_access() {
    let facts = facts().with_attributes([(crate::spec::Attribute::ConcurrentManagedAccess, 0)]);
    let add = "launch: {kernel: add, args: [man, 1], stream: a}";
    let attach =
        |to: &str, stream: &str| format!("attach: {{buffer: man, to: {to}, stream: {stream}}}");
    let mend = attach("global", "a");
    for to in ["host", "single"] {
        check_on(
            &facts,
            "misuse!",
            &format!("{}\nsync: b\n+ {mend}\n{add}", attach(to, "b")),
        );
    }
    let single = attach("single", "b");
    for (wanted, steps) in [
        ("misuse!", format!("{single}\nsync: b\n+ destroy: b\n{add}")),
        (
            "race!",
            format!("{}\n+ sync: b\n{add}", attach("global", "b")),
        ),
        ("race!", format!("{add}\n+ sync: a\n{single}")),
        (
            "race!",
            format!(
                "{}\n+ sync: b\nwrite: {{buffer: man, data: 1}}",
                attach("host", "b")
            ),
        ),
        (
            "race!",
            format!(
                "+ {single}\ndelay: {{for: 1us, stream: a}}
         callback: {{buffer: man, data: 1, stream: b}}"
            ),
        ),
    ] {
        check_on(&facts, wanted, &steps);
    }
    check("passed", &format!("{}\n{add}", attach("host", "a")));
}

#[test]
fn a_unified_copy_that_an_update_moves_to_pageable_memory_never_runs() {
    let steps = |from: &str, update: &str| {
        format!(
            "graph: {{name: g, nodes: [{{copy: {{from: {from}, to: pin}}, id: n}}]}}
        graph: {{name: h, nodes: [{{copy: {{from: {from}, to: page}}}}]}}
        instantiate: {{name: x, graph: g}}
        update: {{exec: x, {update}}}
        launch: {{graph: x}}"
        )
    };
    check("misuse!", &steps("man", "graph: h"));
    check(
        "misuse!",
        &steps("man", "node: n, to: {copy: {from: man, to: page}}"),
    );
    check("passed", &steps("dev", "graph: h"));
}
