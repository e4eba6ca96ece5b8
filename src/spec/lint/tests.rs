//! Checks that can never mean what they say are mistakes, and all others are not.

use std::sync::Arc;

use crate::spec::{Source, parse};

const NAMES: &str = "
matrix:
  async: [on, off]
  size: [4KiB, 1MiB]
  pause: [2ms]
  kind: [device, pinned]
  speed: [fast, slow]
  cap: [auto, 4KiB]
  limit: [0, unlimited]
  mode: [none, relaxed]
  turbo: [off, full]
vars:
  bare: size // 2
  half: '{{ size // 2 }}'
  least: 13.1
  three: 3
  version: '{{ driver_version }}'
  pick: '{{ \"left\" if async else 4 }}'
  label: '{{ speed }}-{{ kind }}'
  quoted: '{{ \"4KiB\" }}'
  systems: '{{ [\"linux\", \"windows\"] }}'
  switch: quick
  huge: page_size > 1MiB
  pieces: '{{ page_size }} > 1MiB'
  alias: '{{ huge }}'
  answer: no
  blank: ''
  major: '{{ driver_version // 1000 }}'
  system: '{{ os | upper }}'
  platform: '{{ os }}-{{ arch }}'
  listed: [linux, widnows]
  sizes: [4KiB, '{{ size }}']
";

fn messages(text: &str) -> Vec<String> {
    let parsed = parse(Arc::new(Source::new("t.yaml", "t", text)));
    let in_cases = parsed.broken_cases.iter().flat_map(|case| &case.mistakes);
    let problems = parsed.mistakes.iter().chain(in_cases);
    problems.map(|problem| problem.message.clone()).collect()
}

fn messages_for(condition: &str) -> Vec<String> {
    messages(&format!(
        "{NAMES}cases:\n- name: a\n  steps:\n  - sync: device\n    when: |\n      {condition}\n"
    ))
}

#[test]
fn senseless_comparisons_are_mistakes() {
    const TYPES: &str = "cannot be compared";
    const SCALE: &str = "same scale";
    const WORD: &str = "is never";
    const TRUTH: &str = "counts as true";
    let conditions = [
        ("async == 'on'", TYPES),
        ("'off' != async", TYPES),
        ("ptds == 'on'", TYPES),
        ("ptds == 13", TYPES),
        ("wsl == 'true'", TYPES),
        ("size == '4KiB'", TYPES),
        ("size >= '4KiB'", TYPES),
        ("size == on", TYPES),
        ("size > 2ms", TYPES),
        ("pause < size", TYPES),
        ("(size // 2) == '2KiB'", TYPES),
        ("2 * size + 1 != 'big'", TYPES),
        ("bare == 2KiB", TYPES),
        ("2KiB < bare", TYPES),
        ("half == '2KiB'", TYPES),
        ("kind == 1", TYPES),
        ("kind == size", TYPES),
        ("mode == none", TYPES),
        ("cuda in ['12']", TYPES),
        ("cuda == [12, 13]", TYPES),
        ("cuda in systems", TYPES),
        ("attr.integrated == '1'", TYPES),
        ("gpu_count == '2'", TYPES),
        ("driver_version >= '12.4'", TYPES),
        ("driver_version < 13.1", SCALE),
        ("13 <= runtime_version", SCALE),
        ("driver_version >= 580", SCALE),
        ("driver_version in [12.4, 13000]", SCALE),
        ("12000 <= driver_version < 13.0", SCALE),
        ("driver_version < least", SCALE),
        ("version < 13.1", SCALE),
        ("compute_capability >= 8.0", SCALE),
        ("compute_capability == 9", SCALE),
        ("cuda >= 12.4", SCALE),
        ("cuda >= 12040", SCALE),
        ("page_size == 64", SCALE),
        ("device_memory >= 16", SCALE),
        ("os == 'widnows'", WORD),
        ("'Linux' != os", WORD),
        ("os not in ('linux', 'wsl')", WORD),
        ("'widnows' in os", WORD),
        ("arch == 'arm64'", WORD),
        ("api == 'drivr'", WORD),
        ("kind == 'pinend'", WORD),
        ("kind in ['device', 'host']", WORD),
        ("speed == 'medium'", WORD),
        ("switch == 'qiuck'", WORD),
        ("cap == '4KiB'", WORD),
        ("pick == 'lfet'", WORD),
        ("async and (1 if not os == 'lunix' else 0)", WORD),
        ("[os == 'lunix'] | first", WORD),
        ("os is eq('widnows')", WORD),
        ("driver_version is not lt(13.1)", SCALE),
        ("driver_version // 1000 == 13.1", WORD),
        ("driver_version // 1000 >= 12.4", WORD),
        ("driver_version / 1000 >= 12.4", WORD),
        ("13.1 != runtime_version / 1000", WORD),
        ("driver_version // 1000 == 13000", WORD),
        ("driver_version // 1000 < 580", WORD),
        ("driver_version % 1000 == 1", WORD),
        ("(driver_version / 1000) | int in [12, 13.1]", WORD),
        ("driver_version // 1000 == least", WORD),
        ("major == 13.1", WORD),
        ("(major + 1) is eq(13.1)", WORD),
        ("cuda * 1000 == 12040", WORD),
        ("compute_capability // 10 >= 8.6", WORD),
        ("compute_capability // 10 == 90", WORD),
        ("attr.compute_capability_major >= 8.6", WORD),
        ("attr.warp_size == 0.5", WORD),
        ("page_size // 1KiB == 64KiB", WORD),
        ("device_memory // 1GiB == 1.5", WORD),
        ("size + 1 == 2.5", WORD),
        ("(size / 1KiB) | round == 1.5", WORD),
        ("(os if ptds else arch) == 'lniux'", WORD),
        ("size % 2 == 2", WORD),
        ("gpu_count % 2 > 2", WORD),
        ("size % 2 == -1", WORD),
        ("cuda * 2 == -24", WORD),
        ("device_memory // 1GiB >= 16GiB", WORD),
        ("16GiB > device_memory / 1MiB", WORD),
        ("os | lower == 'lniux'", WORD),
        ("os | upper == 'linux'", WORD),
        ("os | trim | lower not in ['linux', 'widnows']", WORD),
        ("'lniux' in os | lower", WORD),
        ("os[:3] == 'lni'", WORD),
        ("os ~ '-' ~ arch == 'linux-arm64'", WORD),
        ("platform == 'lniux-arm'", WORD),
        ("system == 'Linux'", WORD),
        ("os in listed", WORD),
        ("os is in(['linux', 'widnows'])", WORD),
        ("os | lower is eq('lniux')", WORD),
        ("os is startingwith('lni')", WORD),
        ("arch is not endingwith '46'", WORD),
        ("kind | upper == 'PINEND'", WORD),
        ("kind is startingwith('pni')", WORD),
        ("'fats' in speed", WORD),
        ("driver_version | string == '13.1'", WORD),
        ("size | string == 4096", TYPES),
        ("huge is false", TYPES),
        ("pieces == true", TYPES),
        ("'{{ os }}' == 'lniux'", WORD),
        ("{{ driver_version }} >= 13.1", SCALE),
        ("huge", TRUTH),
        ("not huge", TRUTH),
        ("{{ not huge }}", TRUTH),
        ("not not (alias)", TRUTH),
        ("huge and ptds", TRUTH),
        ("ptds and huge", TRUTH),
        ("ptds or huge or async", TRUTH),
        ("not (ptds or pieces)", TRUTH),
        ("(1 if huge else 2) == 1", TRUTH),
        ("huge if ptds else false", TRUTH),
        ("huge | bool", TRUTH),
        ("not answer", TRUTH),
        ("not mode", TRUTH),
        ("not os | lower", TRUTH),
        ("not 'off'", TRUTH),
        ("os in ['linux'] or 'windows'", TRUTH),
        ("os == ('linux' or 'windows')", "never counts"),
        ("cuda == (12 or 13)", "never counts"),
        ("cuda == 12 or 13", "compared with nothing"),
        ("os != 'linux' and 'windows'", "compared with nothing"),
    ];
    let found =
        conditions.map(|(condition, expected)| (condition, expected, messages_for(condition)));
    let is_right = |expected, found: &[String]| matches!(found, [only] if only.contains(expected));
    let wrong = Vec::from_iter(
        found
            .iter()
            .filter(|(_, expected, found)| !is_right(*expected, found)),
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn comparisons_that_are_only_false_are_not() {
    let conditions = [
        "cuda == 99",
        "cuda == 13.0",
        "driver_version >= 99000 or driver_version > 0",
        "driver_version / 1000 >= 12.04 and driver_version / 1000 >= 13",
        "compute_capability / 10 >= 8.6 or compute_capability / 10 == 8.6",
        "driver_version // 1000 == 99 or major == 13 or major in [12, 13.0] or major > 0",
        "driver_version % 1000 == 40 or driver_version - 13000 >= 10 or major * 2 == 26",
        "driver_version >= cuda * 1000 and major == cuda and cuda - 12 == 2",
        "page_size // 1KiB == 64 or 4 * page_size <= 1GiB or page_size / 8KiB == 0.5",
        "size // 1KiB == 3 or size % 3 == 2 or size / 3 == 1.5 or size // 2 > 0.5 or size == 1.5",
        "size * least == 0.5 or -size == -3 or attr.warp_size / 64 == 0.5",
        "os | upper == 'LINUX' or system == 'WINDOWS' or os[:3] == 'win' or os | length == 5",
        "os is startingwith('lin') or arch is not endingwith('64') or platform == 'linux-arm'",
        "kind | upper == 'MANAGED' or kind is startingwith('man') or 'man' in kind",
        "switch | upper == 'OTHER' or switch is startingwith('z') or 'z' in switch",
        "cuda | string == '13' or size in sizes or 'a' in ['a', 'b']",
        "not blank and not turbo and turbo and not limit and (blank or 'x') == 'x'",
        "(switch or 'other') == 'quick' and (async and 'a' or 'b') == 'a'",
        "'on' if async else 'off'",
        "true or async",
        "page_size // 4 == three or (size / 3) | round(1) == 1.5",
        "compute_capability / 10 < 8.05 and driver_version // 1000 < 100",
        "not {{ huge }}",
        "'{{ os }}' == 'linux' and {{ driver_version }} >= 13010 and {{ cuda }} == 13",
        "compute_capability >= 120",
        "size == 3 or size < page_size or size > 0.5",
        "async == on and async == 1 and attr.integrated == true",
        "half == 2KiB and quoted == 4KiB",
        "cap == 'auto' or cap > 1KiB",
        "limit == unlimited or size == unlimited or limit > 4KiB",
        "pick == 'left' or pick == 4",
        "label == 'fast-device'",
        "kind == 'managed' or kind not in ['pinned', 'pageable']",
        "switch == 'other' or speed == switch",
        "mode == 'none'",
        "os == 'macos' or os in systems or 'win' in os or arch == 'riscv64'",
        "size | string == '4096' or size ~ 'B' == '4096B'",
        "size is divisibleby 2 and size is not none",
        "(cuda == 12 and 4 or 8) == 4",
        "device_memory // 4 >= 1GiB or device_memory // 1GiB >= 16 or cuda - 13 == -1",
        "size in range(4) or size in []",
    ];
    assert_eq!(conditions.map(messages_for).concat(), [""; 0]);
}

#[test]
fn every_field_with_an_expression_is_checked() {
    let bad = "os == 'widnows'";
    let sync = "steps: [{sync: device, id: x}]";
    let cases = [
        format!("requires: {bad}, {sync}"),
        format!("isolate: {bad}, {sync}"),
        format!("vars: {{v: \"x{{{{ {bad} }}}}\"}}, {sync}"),
        format!("xfail: {{type: race, reason: r, when: {bad}}}, {sync}"),
        format!("controls: [{{name: c, drop: x, when: {bad}}}], {sync}"),
        format!("steps: [launch: {{kernel: fill, args: [b, 1 if {bad} else 2]}}]"),
        "steps: [repeat: {times: 2, steps: [{sync: device, when: i == 'one'}]}]".into(),
    ];
    for case in cases {
        let found = messages(&format!("cases: [{{name: a, {case}}}]"));
        let is_about_it = |message: &String| {
            message.starts_with("`os` is never") || message.starts_with("`i` is a")
        };
        assert!(found.iter().any(is_about_it), "{case}: {found:?}");
    }
}

#[test]
fn a_name_has_the_values_of_its_file_its_controls_and_the_cases_that_share_the_step() {
    let text = "
matrix: {size: [auto, 4KiB]}
x-step: &step {sync: device, when: speed == 'slow'}
cases:
  - {name: narrowed, matrix: {size: [4KiB]}, steps: [{sync: device, when: size == 'auto'}]}
  - {name: fast, matrix: {speed: [fast, faster]}, steps: [*step]}
  - {name: slow, matrix: {speed: [slow]}, steps: [*step]}
  - name: controlled
    vars: {n: 1}
    steps: [{sync: device, when: n == 'all'}]
    controls: [{name: all, set: {n: all}}]
";
    assert_eq!(messages(text), [""; 0]);
    let without_slow = text.replace("speed: [slow]", "speed: [fast, fastest]");
    assert_eq!(messages(&without_slow), ["`speed` is never `slow`"; 2]);
}

#[test]
fn text_is_no_condition_in_any_field() {
    let sync = "steps: [{sync: device, id: x}]";
    let cases = [
        format!("requires: [true, not huge], {sync}"),
        format!("isolate: ptds and huge, {sync}"),
        format!("xfail: {{type: race, reason: r, strict: not huge}}, {sync}"),
        format!("controls: [{{name: c, drop: x, when: huge}}], {sync}"),
        "steps: [stream: {name: s, blocking: not huge}]".into(),
        "steps: [alloc: {name: b, kind: device, size: huge and 4 or 8}]".into(),
        format!(
            "vars: {{huge: false}}, controls: [{{name: c, set: {{huge: cuda > 12}}}}], requires: not huge, {sync}"
        ),
    ];
    for case in cases {
        let found = messages(&format!(
            "vars: {{huge: page_size > 1MiB}}\ncases: [{{name: a, {case}}}]"
        ));
        assert_eq!(
            found,
            ["`huge` is text, so it always counts as true"],
            "{case}"
        );
    }
}
