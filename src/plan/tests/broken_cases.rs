//! A mistake stops only what it belongs to.

use super::*;
use crate::spec::{Diagnostic, Source, Span, limits};

const GOOD: &str = "{name: good, steps: [sync: device]}";

/// The ids of what is broken, and the names of the cases that run.
fn outcome(text: &str) -> (Vec<String>, Vec<String>) {
    let suite = suite_of(text);
    let cases = suite.specs().flat_map(|spec| &spec.cases);
    (
        suite.broken.iter().map(BrokenFile::id).collect(),
        cases.map(|case| case.name.to_string()).collect(),
    )
}

#[test]
fn a_bad_case_leaves_the_others_to_run() {
    let cases = [
        ("{name: bad, stpes: [sync: device]}", "t::bad"),
        ("{name: bad, tgas: [x], steps: [sync: device]}", "t::bad"),
        ("{name: bad, steps: [snyc: device]}", "t::bad"),
        (
            "{name: bad, steps: [{sync: device, sync: device}]}",
            "t::bad",
        ),
        (
            "{name: bad, matrix: {cuda: [11]}, steps: [sync: device]}",
            "t::bad",
        ),
        (
            "{name: bad, requires: nothing, steps: [sync: device]}",
            "t::bad",
        ),
        ("{name: bad, steps: [*wrong]}", "t::bad"),
        ("{nmae: bad, steps: [sync: device]}", "t::(file)"),
        ("{name: not a name, steps: [sync: device]}", "t::(file)"),
        ("just text", "t::(file)"),
        (GOOD, "t::(file)"),
    ];
    for (bad, id) in cases {
        let text = format!(
            "x-wrong: &wrong {{snyc: device}}\n\
             cases: [{GOOD}, {bad}, {{name: last, steps: [sync: device]}}]"
        );
        let (broken, running) = outcome(&text);
        assert_eq!(broken, [id], "{bad}");
        assert_eq!(running, ["good", "last"], "{bad}");
    }
}

#[test]
fn a_mistake_in_the_files_own_keys_stops_every_case() {
    for keys in ["matirx: {n: [1]}", "timeout: 5", "tags: [a]\ntags: [b]"] {
        let (broken, running) = outcome(&format!("{keys}\ncases: [{GOOD}]"));
        assert_eq!(broken, ["t::(file)"], "{keys}");
        assert_eq!(running, [""; 0], "{keys}");
    }
}

#[test]
fn no_bad_case_runs_however_many_there_are() {
    let count = limits::DIAGNOSTICS + 50;
    let bad: String = (0..count)
        .map(|n| format!("{{name: c{n}, steps: [{{sync: device, wehn: off}}]}}, "))
        .collect();
    let (broken, running) = outcome(&format!("cases: [{bad}{GOOD}]"));
    assert_eq!(broken.len(), count);
    assert_eq!(running, ["good"]);
}

#[test]
fn a_diagnostic_shows_only_the_nearby_part_of_a_long_line() {
    let text = format!(
        "{}first{}second",
        "\u{E9}".repeat(50_000),
        " ".repeat(50_000)
    );
    let place = |word: &str| Span::new(text.find(word).map(|at| at..at + word.len()).unwrap());
    let rendered = Diagnostic::new(place("first"), "wrong")
        .related(place("second"), "because of this")
        .render("spec", &Source::new("t.json", "t", &*text));
    for part in [
        "t.json:1:50001",
        "first",
        "^^^^^",
        "t.json:1:100006",
        "because of this",
    ] {
        assert!(rendered.contains(part), "{rendered}");
    }
    assert_eq!(rendered.matches(":::").count(), 1, "{rendered}");
    assert!(rendered.len() < 600, "{rendered}");
}
