//! `--pose` and `doctor --json`.

use crate::common::Sandbox;

const POSES: &str = "--pose os=windows --pose attr.concurrent_managed_access=0 --pose gpu_count=1 \
    --pose driver_version=12040 --pose page_size=64KiB --pose wsl=true";

const SPEC: &str = r#"
matrix: {api: [driver], cuda: [12], ptds: [on]}
cases:
  - name: c
    requires:
      - os == "windows" and wsl and gpu_count == 1
      - not attr.concurrent_managed_access
      - driver_version == 12040 and page_size == 64KiB
    steps: [{sync: device}]
"#;

#[test]
fn the_model_poses_as_the_facts_or_the_file_say_and_reports_say_so() {
    let sandbox = Sandbox::with_spec(SPEC);
    sandbox.run("check").exits(4);
    sandbox
        .run(POSES)
        .exits(0)
        .says("--pose os=windows")
        .says("driver 12.4");
    assert_eq!(sandbox.results("out")["platform"]["os"], "windows");
    assert!(sandbox.read("out/junit.xml").contains("--pose os=windows"));

    let doctor = sandbox.run(&format!("doctor --json {POSES}")).exits(0);
    let marked = format!("\u{feff}{}", doctor.stdout);
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [utf16, marked.into_bytes(), doctor.stdout.into_bytes()] {
        sandbox.write("there.json", saved);
        sandbox.run("check --pose there.json --repeat 2").exits(0);
    }
    sandbox
        .run("check --pose there.json --pose gpu_count=2")
        .exits(4);
}

#[test]
fn a_pose_that_no_machine_has_is_refused() {
    let sandbox = Sandbox::with_spec(SPEC);
    for (pose, problem) in [
        ("os=widnows", "`windows`"),
        ("gpu_cuont=1", "did you mean `gpu_count`?"),
        ("attr.managed_memroy=0", "did you mean `managed_memory`?"),
        ("attr.managed_memory=maybe", "a whole number"),
        ("driver_version=12.4", "12040"),
        ("runtime_version=9000", "12040"),
        ("page_size=0", "powers of two"),
        ("gpu_count=0", "from 1"),
        ("absent.json", "no file"),
        ("specs/t.yaml", "doctor --json"),
        ("os=windows --backend gpu", "only the model"),
    ] {
        sandbox
            .run(&format!("--pose {pose}"))
            .exits(2)
            .says(problem);
    }
}
