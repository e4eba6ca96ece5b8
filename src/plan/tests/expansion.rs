//! Matrices, ids and filters.

use std::sync::Arc;

use super::*;
use crate::spec::Source;

const TWO_CASES: &str = "
matrix: {api: [driver], cuda: [13], size: [4 KiB, 0x100000], exclude: [{ptds: on, size: 1MiB}]}
tags: [all]
cases:
  - {name: a, steps: [sync: device]}
  - {name: ad, tags: [slow], matrix: {ptds: [TRUE], size: [4096]}, steps: [sync: device]}
";

#[test]
fn ids_list_axes_alphabetically_as_spelled() {
    let expected = [
        "t::a[api=driver,cuda=13,ptds=off,size=4KiB]",
        "t::a[api=driver,cuda=13,ptds=off,size=0x100000]",
        "t::a[api=driver,cuda=13,ptds=on,size=4KiB]",
        "t::ad[api=driver,cuda=13,ptds=on,size=4096]",
    ];
    assert_eq!(ids(TWO_CASES, &[]), expected);
}

#[test]
fn axes_that_a_spec_does_not_name_get_both_values() {
    let all = ids("cases: [{name: a, steps: [sync: device]}]", &[]);
    assert_eq!(
        (all.len(), &*all[0], &*all[7]),
        (
            8,
            "t::a[api=runtime,cuda=12,ptds=off]",
            "t::a[api=driver,cuda=13,ptds=on]"
        )
    );
}

#[test]
fn filters_combine_as_documented() {
    let count = |terms: &[&str]| ids(TWO_CASES, terms).len();
    assert_eq!(count(&["size=4096"]), 3, "by value, not by spelling");
    assert_eq!(
        count(&["size=4KiB", "size=1MiB"]),
        4,
        "the same axis twice means either"
    );
    assert_eq!(count(&["size=4KiB", "ptds=off"]), 1);
    assert_eq!(count(&["size=4KiB,ptds=ON"]), 2);
    assert_eq!(count(&["::ad", "0x1"]), 2, "any one regex will do");
    assert_eq!(count(&["::ad", "ptds=off"]), 0);
    assert_eq!(
        count(&["t::a[api=driver,cuda=13,ptds=on,size=4KiB]"]),
        1,
        "an id is not a regex"
    );
    assert_eq!(count(&["t::a[api=driver,cuda=12,ptds=on,size=4KiB]"]), 0);
}

#[test]
fn tags_choose_and_skips_remove() {
    let suite = suite_of(TWO_CASES);
    let count = |tag: &str, skip: &str| {
        suite
            .select(&Filter {
                terms: vec![],
                tags: vec![tag.into()],
                skips: vec![skip.into()],
            })
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            count("slow", "^$"),
            count("all", "^$"),
            count("all", "ptds=on"),
            count("other", "^$")
        ],
        [1, 4, 2, 0]
    );
}

#[test]
fn senseless_filters_are_refused() {
    let error = |term: &str| {
        suite_of(TWO_CASES)
            .select(&Filter {
                terms: vec![term.into()],
                ..Filter::default()
            })
            .unwrap_err()
            .0
    };
    assert_eq!(
        error("pdts=on"),
        "no spec has the axis `pdts`; did you mean `ptds`?"
    );
    assert!(error("a(").starts_with("`a(` is not an id"));
}

#[test]
fn files_with_one_junit_name_clash() {
    let file = |stem: &str| Arc::new(Source::new(format!("{stem}.yaml"), stem, TWO_CASES));
    let suite = Suite::from_sources([file("x/y"), file("x.y"), file("x/z")]);
    let broken: Vec<&str> = suite.broken.iter().map(|file| &*file.source.stem).collect();
    assert_eq!((broken, suite.sources().count()), (vec!["x.y"], 2));
}

#[test]
fn a_point_means_the_same_in_a_suite_that_is_made_from_the_files_of_another() {
    let first = "cases: [{name: a, steps: [sync: device]}]";
    let files = [("x/y", first), ("x.y", TWO_CASES), ("x/z", TWO_CASES)];
    let suite = Suite::from_sources(
        files.map(|(stem, text)| Arc::new(Source::new(format!("{stem}.yaml"), stem, text))),
    );
    let points = suite.select(&Filter::default()).unwrap();
    let ids = |suite: &Suite| Vec::from_iter(points.iter().map(|&point| suite.id(point)));
    let has = |start| ids(&suite).iter().any(|id| id.starts_with(start));
    assert_eq!([has("x.y::a["), has("x.y::ad[")], [false, true]);
    assert_eq!(ids(&Suite::from_files(suite.files().to_vec())), ids(&suite));
}
