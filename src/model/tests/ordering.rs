//! Holds, queries and time.

use super::check;

#[test]
fn held_work_runs_at_the_release_with_what_its_waits_were_bound_to() {
    let steps = "
        hold: a
        copy: {from: pin, to: dev, stream: a}
        record: {event: e, stream: a}
        wait: {event: e, stream: b}
        record: {event: e, stream: legacy}
        copy: {from: dev, to: man, stream: b}
        write: {buffer: pin, data: 7}
        expect: {stream: b, is: busy}
        expect: {buffer: man, equals: 0}
        release: a
        + sync: b
        expect: {buffer: man, equals: 7}";
    check("race", steps);
}

#[test]
fn work_behind_a_hold_that_is_never_released_is_still_checked() {
    let steps = "
        hold: a
        memset: {buffer: dev, value: 1, stream: a}
        memset: {buffer: dev, value: 2, stream: b}
        + sync: b";
    check("race", steps);
}

#[test]
fn a_call_that_may_wait_for_held_work_is_a_deadlock() {
    for call in [
        "sync: a",
        "poll: a",
        "free: pin",
        "copy: {from: dev, to: page, stream: a}",
    ] {
        check("deadlock!", &format!("hold: a\n+ release: a\n{call}"));
    }
}

#[test]
fn a_peer_copy_within_one_device_orders_no_more_than_a_plain_copy() {
    let steps = "
        alloc: {name: x, kind: device, size: 16, fill: 0}
        alloc: {name: y, kind: device, size: 16, fill: 0}
        launch: {kernel: add, args: [dev, 1], stream: a}
        copy: {from: x, to: y, peer: true}
        sync: default
        + sync: a
        free: dev";
    check("race!", steps);
}

#[test]
fn queries_are_certain_only_after_a_sync_or_behind_a_hold() {
    check(
        "unguaranteed",
        "delay: {stream: a, for: 1s}\n+ sync: a\nexpect: {stream: a, is: idle}",
    );
    check(
        "unguaranteed",
        "+ hold: a\ndelay: {stream: a, for: 1s}\nrecord: {event: e, stream: a}
         expect: {event: e, is: pending}",
    );
    check("mismatch", "hold: a\nexpect: {stream: a, is: idle}");
    check(
        "passed",
        "hold: per_thread\nexpect: {stream: legacy, is: busy}",
    );
    check("mismatch", "hold: a\nexpect: {stream: legacy, is: busy}");
    check("mismatch", "expect: {event: e, is: pending}");
}

#[test]
fn elapsed_time_is_bounded_only_from_below_by_the_delays_on_a_path() {
    let timed = |expectation: &str| {
        format!(
            "event: {{name: end}}
            record: {{event: e, stream: a}}
            delay: {{stream: a, for: 2ms}}
            delay: {{stream: legacy, for: 9ms}}
            sync: a
            delay: {{stream: b, for: 1ms}}
            record: {{event: end, stream: b}}
            sync: device
            expect: {{{expectation}}}"
        )
    };
    check("passed", &timed("elapsed: [e, end], is: {at_least: 3ms}"));
    check(
        "unguaranteed",
        &timed("elapsed: [e, end], is: {at_least: 4ms}"),
    );
    check(
        "unguaranteed",
        &timed("elapsed: [e, end], is: {at_most: 10s}"),
    );
    check("mismatch", &timed("elapsed: [e, end], is: {at_most: 2ms}"));
    check("mismatch", &timed("order: [end, e]"));
}

#[test]
fn elapsed_time_needs_both_events_to_be_done() {
    check("invalid_handle", "expect: {order: [e, e]}");
    check(
        "not_ready",
        "hold: a\nrecord: {event: e, stream: a}\nexpect: {order: [e, e]}",
    );
    check(
        "unguaranteed",
        "record: {event: e, stream: a}\n+ sync: e\nexpect: {order: [e, e]}",
    );
    check(
        "unguaranteed",
        "record: {event: e, stream: a}\nexpect: {elapsed: [e, e]}, error: not_ready",
    );
}

const FLAG: &str = "alloc: {name: flag, kind: pinned, size: 4, fill: 0}";

#[test]
fn a_wait_for_a_value_follows_the_write_that_must_satisfy_it() {
    let producer = "memset: {buffer: dev, value: 5, stream: a}
     write_value: {buffer: flag, value: {u32: 1}, stream: a}";
    let consumer = "+ wait_value: {buffer: flag, value: {u32: 1}, stream: b}
     copy: {from: dev, to: pin, stream: b}";
    let end = "sync: device\nexpect: {buffer: pin, equals: 5}";
    check("race", &format!("{FLAG}\n{producer}\n{consumer}\n{end}"));
    let queued_first = consumer.replace("+ ", "");
    check(
        "deadlock!",
        &format!("{FLAG}\n{queued_first}\n{producer}\n{end}"),
    );
    let satisfied_from_the_start = consumer
        .replace("+ ", "")
        .replace("{u32: 1}", "{u32: 0}, until: at_least");
    check(
        "race",
        &format!("{FLAG}\n{producer}\n{satisfied_from_the_start}"),
    );
}

#[test]
fn a_wait_for_a_value_that_may_never_be_seen_is_a_deadlock() {
    let wait = "wait_value: {buffer: flag, value: {u32: 1}, until: equal, stream: b}";
    let write =
        |value| format!("write_value: {{buffer: flag, value: {{u32: {value}}}, stream: a}}");
    check(
        "deadlock!",
        &format!("{FLAG}\n{wait}\n+ write: {{buffer: flag, data: {{u32: 1}}}}"),
    );
    check(
        "deadlock!",
        &format!("{FLAG}\n{}\n{wait}\n+ sync: b\n{}", write(1), write(2)),
    );
    check(
        "deadlock!",
        &format!("{FLAG}\n{}\n{}\n{wait}", write(1), write(2)),
    );
}

#[test]
fn a_copy_may_not_overlap_itself_but_a_kernel_may_work_in_place() {
    check(
        "race",
        "copy_batch: {copies: [{from: pin, to: dev}, {from: dev, to: man}], stream: a}",
    );
    check(
        "unmodelled",
        "launch: {kernel: own, args: [{in: dev}, {out: dev}]}",
    );
}

#[test]
fn a_discard_conflicts_with_a_prefetch_and_nothing_else_does() {
    check(
        "passed",
        "prefetch: {buffer: man, to: device, stream: a}
         memset: {buffer: man, value: 1, stream: b}",
    );
    check(
        "race",
        "prefetch: {buffer: man, to: device, stream: a}\n+ sync: a
         discard: {buffer: man, stream: b}",
    );
}

#[test]
fn a_read_of_many_writes_hides_none_from_a_later_access() {
    let writes = "
        repeat: {times: 16, steps: [{view: {name: 'v{{ i }}', of: dev, offset: i, size: \
         1}}, {memset: {buffer: 'v{{ i }}', value: i, stream: a}}]}
        record: {event: e, stream: a}
        copy: {from: dev, to: pin, stream: a}";
    check(
        "race",
        &format!(
            "{writes}\n+ wait: {{event: e, stream: b}}\ncopy: {{from: dev, to: man, stream: b}}"
        ),
    );
    let waited = format!("{writes}\nwait: {{event: e, stream: b}}");
    check(
        "race",
        &format!("{waited}\n+ sync: a\nmemset: {{buffer: v3, value: 0, stream: b}}"),
    );
    let rewritten = format!("{waited}\nmemset: {{buffer: v3, value: 0, stream: a}}");
    check(
        "race",
        &format!("{rewritten}\n+ sync: a\ncopy: {{from: dev, to: man, stream: b}}"),
    );
}

#[test]
fn a_write_to_part_of_what_is_read_hides_no_reader_from_the_next() {
    let first = "
        view: {name: front, of: dev, size: 4}
        view: {name: back, of: dev, offset: 12}
        copy: {from: dev, to: pin, stream: a}
        memset: {buffer: front, value: 1, stream: a}";
    check(
        "race",
        &format!("{first}\n+ sync: a\nmemset: {{buffer: back, value: 1, stream: b}}"),
    );
    let read_again = "record: {event: e, stream: a}\nwait: {event: e, stream: b}
     copy: {from: dev, to: man, stream: b}";
    check(
        "race",
        &format!("{first}\n{read_again}\n+ sync: b\nmemset: {{buffer: back, value: 1, stream: a}}"),
    );
}

#[test]
fn only_work_for_the_device_makes_a_sync_wait_for_the_legacy_stream() {
    let after = |step: &str| {
        format!(
            "stream: s\nevent: {{name: untimed, timing: false}}\nrecord: {{event: e, stream: a}}
            memset: {{buffer: dev, value: 1, stream: legacy}}\n{step}\nsync: s
             expect: {{buffer: dev, equals: 1}}"
        )
    };
    check(
        "race",
        &after("wait: {event: e, stream: s}\n+ delay: {for: 1us, stream: s}"),
    );
    check(
        "race",
        &after("record: {event: untimed, stream: s}\n+ sync: untimed"),
    );
    check(
        "race",
        &after("alloc: {name: pooled, size: 16, stream: s}\n+ delay: {for: 1us, stream: s}"),
    );
    check(
        "race",
        &after("attach: {buffer: man, to: global, stream: s}\n+ delay: {for: 1us, stream: s}"),
    );
    check("passed", &after("record: {event: e, stream: s}"));
    let launch = "graph: {name: g, nodes: [{alloc: {name: made, size: 16}}, {free: made}]}
        instantiate: {name: x, graph: g}
        launch: {graph: x, stream: s}
        + delay: {for: 1us, stream: s}";
    check("race", &after(launch));
    for empty in [
        "copy: {from: dev, to: pin, size: 0, stream: s}",
        "free: {buffer: nullptr, stream: s}",
    ] {
        check(
            "race",
            &after(&format!("{empty}\n+ delay: {{for: 1us, stream: s}}")),
        );
    }
}

#[test]
fn a_wait_for_an_empty_event_is_no_barrier() {
    check(
        "race",
        "stream: s\nstream: t\nmemset: {buffer: dev, value: 1, stream: s}
         + record: {event: e, stream: a}
        wait: {event: e, stream: legacy}\nmemset: {buffer: dev, value: 2, stream: t}",
    );
}

#[test]
fn an_allocation_on_the_legacy_stream_precedes_blocking_streams_but_is_no_barrier() {
    let steps = "stream: s\nstream: t\nmemset: {buffer: dev, value: 1, stream: s}
     alloc: {name: x, size: 16, stream: legacy}";
    check(
        "passed",
        &format!("{steps}\nmemset: {{buffer: x, value: 2, stream: t}}"),
    );
    check(
        "race",
        &format!(
            "{steps}\n+ delay: {{for: 1us, stream: legacy}}
             memset: {{buffer: dev, value: 2, stream: t}}"
        ),
    );
}

#[test]
fn the_host_does_not_wait_for_an_asynchronous_copy_with_a_pinned_pool() {
    check(
        "race",
        "pool: {name: p, kind: pinned, max_size: 2MiB}
         alloc: {name: pooled, size: 16, pool: p, stream: a}\nsync: a
        copy: {from: pin, to: pooled, stream: a}\n+ sync: a\nexpect: {buffer: pooled, equals: 0}",
    );
}

#[test]
fn a_copy_with_managed_memory_that_prefers_the_host_may_block() {
    for copy in ["from: man, to: dev", "from: dev, to: man"] {
        check(
            "deadlock!",
            &format!(
                "advise: {{buffer: man, set: preferred_location, to: host}}
                + advise: {{buffer: man, unset: preferred_location}}\nhold: a
                 copy: {{{copy}, stream: a}}\nrelease: a"
            ),
        );
    }
}

#[test]
fn a_sync_after_bookkeeping_may_still_block_on_the_legacy_stream() {
    for step in [
        "attach: {buffer: man, to: global, stream: s}",
        "alloc: {name: x, size: 16, stream: s}",
    ] {
        check(
            "deadlock!",
            &format!("stream: s\nhold: legacy\n{step}\n+ release: legacy\nsync: s"),
        );
    }
}

#[test]
fn a_wait_for_a_counter_follows_the_first_write_that_reaches_its_value() {
    let write = |value: u32| format!("write_value: {{buffer: flag, value: {value}, stream: a}}");
    let steps = |value: u32, last: u32| {
        let wait =
            format!("wait_value: {{buffer: flag, value: {value}, until: at_least, stream: b}}");
        let set = "memset: {buffer: dev, value: 5, stream: a}";
        let get = "copy: {from: dev, to: pin, stream: b}";
        [
            FLAG,
            &write(1),
            &write(2),
            set,
            &write(3),
            &write(4),
            &wait,
            get,
            &write(last),
        ]
        .join("\n")
    };
    check("race", &steps(2, 5));
    check("passed", &steps(3, 5));
    check("passed", &steps(3, 0x8000_0002));
    check("deadlock!", &steps(3, 0x8000_0003));
    check("deadlock!", &steps(3, 2));
}

#[test]
fn repeated_accesses_to_a_box_hide_no_race_and_lose_no_bytes() {
    let copy = "copy_2d: {from: pin, to: dev, extent: [2, 4], to_pitch: 4, stream: a}";
    let back = "copy_2d: {from: dev, to: man, extent: [2, 4], from_pitch: 4, stream: a}";
    let start = format!(
        "
        view: {{name: row, of: dev, offset: 4, size: 2}}
        view: {{name: gap, of: dev, offset: 6, size: 2}}
        {copy}\nsync: a\nwrite: {{buffer: pin, data: 7}}\n{copy}\n{back}"
    );
    check(
        "passed",
        &format!("{start}\nexpect: {{buffer: gap, equals: 0}}"),
    );
    check(
        "race",
        &format!("{start}\n+ sync: a\nexpect: {{buffer: row, equals: 7}}"),
    );
    let marked = start.replace(
        back,
        "record: {event: e, stream: a}\nwait: {event: e, stream: b}",
    );
    let elsewhere = copy.replace("stream: a", "stream: b");
    check("race", &format!("{marked}\n{back}\n+ sync: a\n{elsewhere}"));
}
