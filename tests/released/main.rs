//! What users stored with a release still works: its specs, its shards and its baselines.
//!
//! Each archive holds a commit's `specs/`, and what its binary wrote for them with `--backend model`:
//! `whole/junit.xml`, and `shardN/results.json` under `--shard N/2`. That of 3340877 also has
//! `failing/results.json`, from a run with [`FAILING`].

#[path = "../common/mod.rs"]
pub mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use common::{Sandbox, root};
use regex::Regex;

/// Each commit, and how many instances its suite has.
const RELEASES: [(&str, usize); 2] = [("5253e4b", 5901), ("3340877", 7448)];
/// Cases whose verdict has changed on a GPU, and which the model cannot judge: each with its commit
/// and its new verdict. This one expects `error: any` where driver 580 returns `not_supported`.
const CHANGED_ON_A_GPU: [[&str; 3]; 1] = [[
    "3340877",
    "specs/graphs/editing::graph-that-allocates-cannot-shrink",
    "cuda_error",
]];
const FAILING: &str = "specs --backend model --no-xfail --pose gpu_count=1 --wrap 'env MODE=1'";

fn unpacked(commit: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    let mut tar = Command::new("tar");
    tar.arg("-xzf")
        .arg(root().join(format!("tests/released/{commit}.tar.gz")));
    assert!(
        tar.current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    sandbox
}

/// The class and the name of each test case.
fn junit_names(sandbox: &Sandbox, out: &str) -> BTreeSet<(String, String)> {
    let attribute = |name| Regex::new(&format!(" {name}=\"([^\"]*)\"")).unwrap();
    let [class, name] = ["classname", "name"].map(attribute);
    let xml = sandbox.read(&format!("{out}/junit.xml"));
    let names = |case| {
        (
            class.captures(case).unwrap()[1].into(),
            name.captures(case).unwrap()[1].into(),
        )
    };
    xml.split("<testcase").skip(1).map(names).collect()
}

fn verdicts(sandbox: &Sandbox, out: &str) -> BTreeMap<String, String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let records = sandbox.records(out).into_iter();
    records
        .map(|record| (text(&record["id"]), text(&record["verdict"])))
        .collect()
}

/// A line for each case of a release whose verdict has changed since.
fn changed_verdicts((commit, instances): (&str, usize)) -> String {
    let sandbox = unpacked(commit);
    let released_names = junit_names(&sandbox, "whole");
    assert_eq!(released_names.len(), instances);

    sandbox.run("merge shard1 shard2 --out merged").exits(0);
    assert_eq!(junit_names(&sandbox, "merged"), released_names);

    sandbox.run("specs --backend model --baseline merged/results.json");
    assert_eq!(junit_names(&sandbox, "out"), released_names);
    let [before, now] = ["merged", "out"].map(|out| verdicts(&sandbox, out));
    assert!(before.keys().eq(now.keys()));
    let changed = now.iter().filter(|&(id, verdict)| before[id] != *verdict);
    let line = |(id, verdict): (&String, _)| format!("{commit} {} {verdict}\n", case_of(id));
    let mut lines = BTreeSet::from_iter(changed.map(line));
    for [_, case, verdict] in CHANGED_ON_A_GPU.iter().filter(|it| it[0] == commit) {
        // No run here can confirm the entry, so it stands only for a case that the model skips.
        let instances = now.iter().filter(|(id, _)| case_of(id) == *case);
        let on_the_model = BTreeSet::from_iter(instances.map(|(_, verdict)| verdict.as_str()));
        assert_eq!(on_the_model, ["unmodelled"].into(), "{case}");
        lines.insert(format!("{commit} {case} {verdict} (only on a GPU)\n"));
    }
    String::from_iter(lines)
}

fn case_of(id: &str) -> &str {
    id.split('[').next().unwrap()
}

#[test]
fn released_shards_merge_and_are_a_baseline_for_the_released_specs() {
    let expected = root().join("tests/released/corrected-verdicts.txt");
    common::assert_matches_file(&RELEASES.map(changed_verdicts).concat(), &expected);
}

#[test]
fn a_released_baseline_excuses_its_failures_on_its_own_target() {
    let sandbox = unpacked("3340877");
    let failures = sandbox.records("failing").into_iter();
    let failures = failures
        .filter(|record| record.get("detail").is_some())
        .count();
    assert!(failures > 0);
    // The cases whose verdicts were corrected since would be new failures.
    let corrected = include_str!("corrected-verdicts.txt").lines();
    let corrected = corrected.filter_map(|line| line.strip_prefix("3340877 ")?.split(' ').next());
    let skips = Vec::from_iter(corrected).join(" --skip ");
    sandbox
        .run(&format!("{FAILING} --baseline failing --skip {skips}"))
        .exits(0)
        .says(&format!("{failures} known, 0 new"));
    sandbox
        .run(&format!("{FAILING} --last-failed --out failing"))
        .exits(1)
        .says(&format!("0 passed, {failures} failed"));
}

#[test]
fn the_suite_keeps_every_released_id() {
    let mut list = Sandbox::default().command("list specs");
    let listed = list.current_dir(root()).output().unwrap().stdout;
    let listed = String::from_utf8(listed).unwrap();
    let listed: BTreeSet<_> = listed.lines().collect();
    for (commit, _) in RELEASES {
        let sandbox = unpacked(commit);
        let released = ["shard1", "shard2"].map(|out| verdicts(&sandbox, out));
        let ids = released.iter().flat_map(BTreeMap::keys);
        let lost: Vec<_> = ids.filter(|id| !listed.contains(id.as_str())).collect();
        assert!(lost.is_empty(), "{lost:#?}");
    }
}
