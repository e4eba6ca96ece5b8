//! `junit.xml`, read back.

use std::collections::HashMap;

use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use super::*;
use crate::results::text::{one_line, printable};

#[derive(Debug)]
struct Element {
    name: String,
    attributes: HashMap<String, String>,
    text: String,
}

/// Every element, in document order.
fn elements(results: &Results) -> Vec<Element> {
    let xml = written(results, "junit.xml");
    let allowed = |c| matches!(c, '\t' | '\n' | ' '..='\u{fffd}' | '\u{10000}'..);
    assert!(xml.chars().all(allowed), "{xml:?}");
    let string = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let mut reader = Reader::from_str(&xml);
    let mut elements: Vec<Element> = vec![];
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                let attributes = (tag.attributes().map(Result::unwrap)).map(|a| {
                    (
                        string(a.key.0),
                        a.normalized_value(XmlVersion::Explicit1_0)
                            .unwrap()
                            .into_owned(),
                    )
                });
                elements.push(Element {
                    name: string(tag.name().0),
                    attributes: attributes.collect(),
                    text: String::new(),
                });
            }
            Event::CData(text) => elements.last_mut().unwrap().text += &string(&text),
            Event::Text(text) => assert_eq!(string(&text), "\n"),
            Event::Eof => return elements,
            _ => {}
        }
    }
}

/// Those attributes of each element of that name, joined by spaces.
fn table(elements: &[Element], name: &str, attributes: &[&str]) -> Vec<String> {
    let row = |element: &Element| {
        attributes
            .iter()
            .map(|&key| &*element.attributes[key])
            .collect::<Vec<_>>()
            .join(" ")
    };
    elements
        .iter()
        .filter(|element| element.name == name)
        .map(row)
        .collect()
}

fn texts<'a>(elements: &'a [Element], name: &str) -> Vec<&'a str> {
    elements
        .iter()
        .filter(|element| element.name == name)
        .map(|element| element.text.as_str())
        .collect()
}

#[test]
fn names_counts_and_results() {
    let all = elements(&sample());
    assert_eq!(
        table(&all, "testsuites", &["tests", "failures", "errors", "time"]),
        ["6 3 1 1.500"]
    );
    assert_eq!(
        table(
            &all,
            "testsuite",
            &["name", "tests", "failures", "errors", "skipped"]
        ),
        [
            "gpu.specs.broken 1 0 1 0",
            "gpu.specs.copy.pageable 1 1 0 0",
            "gpu.specs.events.wait 2 1 0 0",
            "gpu.specs.managed.pages 1 1 0 0",
            "gpu.specs.pools.managed 1 0 0 1",
        ]
    );
    assert_eq!(
        table(
            &all,
            "testcase",
            &["classname", "name", "file", "line", "time"]
        )[1],
        "gpu.specs.copy.pageable upload[api=runtime,cuda=13,ptds=on] \
         specs/copy/pageable.yaml 14 0.25"
    );
    assert_eq!(
        table(&all, "failure", &["type"]),
        ["race", "missing", "flaky"]
    );
    assert_eq!(
        table(&all, "error", &["type", "message"]),
        ["spec the file is empty"]
    );
    assert_eq!(table(&all, "skipped", &["type"]), ["unsupported"]);
    assert_eq!(
        texts(&all, "failure")[..2],
        [
            &sample().records[1].detail,
            "missing: libcudart 12 is not installed"
        ]
    );
}

#[test]
fn properties_and_output_tell_how_it_ran() {
    let all = elements(&sample());
    let properties = table(&all, "property", &["name", "value"]);
    for wanted in [
        "backend gpu",
        "runtimes 12.9, 13.0",
        "page_size 4KiB",
        "perturb_seed 18446744073709551615",
    ] {
        assert_eq!(
            properties
                .iter()
                .filter(|property| *property == wanted)
                .count(),
            5,
            "{wanted}"
        );
    }
    assert_eq!(
        texts(&all, "system-out"),
        [
            "known: the baseline has this failure too",
            "control `no-wait`: caught by the GPU in 2 attempts \
             (mismatch: `got` differs at offset 0)\nfailed 0 of 10 runs (0.0%)",
            "this skip fails the run because of --deny missing",
            "failed 3 of 10 runs (30.0%)\nthe page size is emulated",
        ]
    );
}

#[test]
fn the_attributes_are_those_of_the_first_release() {
    let all = elements(&layer_run());
    let expected = [
        ("testsuites", "errors failures name tests time"),
        (
            "testsuite",
            "errors failures name skipped tests time timestamp",
        ),
        ("testcase", "classname file line name time"),
        ("failure", "message type"),
    ];
    for (name, attributes) in expected {
        let element = all.iter().find(|element| element.name == name).unwrap();
        let mut keys = Vec::from_iter(element.attributes.keys().cloned());
        keys.sort();
        assert_eq!(keys.join(" "), attributes);
    }
}

#[test]
fn it_names_the_function_the_rule_and_what_was_tested() {
    let all = elements(&layer_run());
    let has = |element, text| texts(&all, element).iter().any(|body| body.contains(text));
    assert!(has("failure", "= function: cuMemsetD8\n"));
    assert!(has(
        "failure",
        "= rule: One byte is enough.\n   = source: CUDA Driver API\n"
    ));
    assert!(has(
        "system-out",
        "proved\nrule: A wait orders a copy.\nsource: CUDA Driver API"
    ));
    let properties = table(&all, "property", &["name", "value"]);
    for wanted in [
        "system linux x86_64",
        "driver /opt/layer/libcuda.so.1",
        "LD_PRELOAD layer.so",
        "wrapper env LD_PRELOAD=layer.so",
        "warning the device says that it has no memory",
    ] {
        assert!(properties.contains(&wanted.into()), "{wanted}");
    }
}

#[test]
fn a_run_of_nothing_is_a_whole_document() {
    assert_eq!(
        table(&elements(&run_of([])), "testsuites", &["tests"]),
        ["0"]
    );
}

#[test]
fn a_large_file_is_one_suite_and_each_case_keeps_its_line() {
    let numbered = |line| Record {
        line,
        ..record(&format!("a/b::c[n={line:04}]"), VerdictKind::Passed, "")
    };
    let all = elements(&on_model(run_of((1..=5000).rev().map(numbered))));
    assert_eq!(
        table(&all, "testsuite", &["name", "tests"]),
        ["model.a.b 5000"]
    );
    assert_eq!(
        table(&all, "testcase", &["name", "line"]),
        Vec::from_iter((1..=5000).map(|n| format!("c[n={n:04}] {n}")))
    );
}

#[test]
fn absurd_times_are_no_trouble() {
    let timed = |seconds| Record {
        seconds,
        ..record(&format!("a{seconds}::b"), VerdictKind::Passed, "")
    };
    let results = Results {
        started: u64::MAX,
        seconds: -1.0,
        ..run_of([timed(-5.0), timed(1e300)])
    };
    let suites = table(&elements(&results), "testsuite", &["time", "timestamp"]);
    assert_eq!(suites[0], "0.000 1970-01-01T00:00:00Z");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_comes_back(text in awkward_text()) {
        let results = run_with_text(&text);
        let all = elements(&results);
        let line = one_line(&text);
        prop_assert_eq!(table(&all, "testcase", &["name"]), ["case[size=1]", "other"]);
        prop_assert_eq!(&table(&all, "testcase", &["file"])[0], &line);
        prop_assert_eq!(table(&all, "failure", &["message"]), [&*line]);
        let (diagnostic, rerun) = results.records[0].detail.split_once(":3:5").unwrap();
        let body = texts(&all, "failure")[0];
        prop_assert!(body.starts_with(&*printable(diagnostic)), "{body:?}");
        prop_assert!(body.contains(&*printable(rerun)), "{body:?}");
        prop_assert_eq!(texts(&all, "skipped"), [format!("xfail: {}", printable(&text))]);
        prop_assert!(texts(&all, "system-out")[0].contains(&*printable(&text)));
    }
}
