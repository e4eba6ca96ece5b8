//! What perturbation and page emulation send to the device.

use super::*;
use crate::exec::{self, LargePages, Perturbation, Perturbed, Until};
use crate::plan::{Disturbance, Location, Query, Region, StreamId, Variant, Work};
use crate::spec::ErrorCode;

fn instance(case: &str) -> Instance {
    let (suite, points) = suite(case);
    suite
        .resolve(points[0], &model::facts(), Variant::Whole)
        .unwrap()
}

/// Each disturbance, with the index of the step that it comes directly before.
fn disturbances(instance: &Instance, perturbation: Perturbation) -> Vec<(usize, Disturbance)> {
    let mut found = vec![];
    let mut gpu = Lucky::new(|step, _| {
        if let Op::Disturb(disturbance) = step.op {
            found.push((step.index, disturbance));
        }
        None
    });
    exec::run(
        &mut Perturbed::new(&mut gpu, perturbation),
        instance,
        Until::End,
    )
    .unwrap();
    found
}

const MIXED: &str = "  - name: c
    steps:
      - alloc: {name: plain, kind: pageable, size: 4KiB, fill: 7}
      - alloc: {name: pinned, kind: pinned, size: 4KiB}
      - alloc: {name: dev, kind: device, size: 4KiB}
      - stream: {name: s}
      - copy: {from: plain, to: dev}
      - memset: {buffer: dev, value: 1, stream: s}
      - copy: {from: pinned, to: plain}
      - {prefetch: {buffer: dev, to: host, stream: s}, error: invalid_value}
      - begin_capture: {stream: s}
      - memset: {buffer: dev, value: 2, stream: s}
      - memset: {buffer: dev, value: 2}
      - end_capture: {stream: s, name: g}
      - register: plain
      - copy: {from: plain, to: dev}
";

#[test]
fn an_aim_disturbs_one_step_in_the_way_that_slows_it() {
    let aim =
        |step, strength| disturbances(&instance(MIXED), Perturbation::Aimed { step, strength });
    assert_eq!(
        aim(4, 0),
        [(
            4,
            Disturbance::CopyLoad {
                upload: true,
                bytes: 64 << 20
            }
        )]
    );
    assert_eq!(
        aim(5, 0),
        [(
            5,
            Disturbance::Delay {
                stream: StreamId(3),
                nanoseconds: 1_000_000
            }
        )]
    );
    assert_eq!(
        aim(13, 2),
        [(
            13,
            Disturbance::Delay {
                stream: StreamId::DEFAULT,
                nanoseconds: 2_000_000
            }
        )]
    );
}

#[test]
fn a_delay_goes_on_the_stream_that_a_peer_copy_really_takes() {
    let instance = instance(
        "  - name: c
    matrix: {api: [runtime], ptds: [on]}
    steps:
      - alloc: {name: one, kind: device, size: 16, fill: 7}
      - alloc: {name: other, kind: device, size: 16}
      - copy: {from: one, to: other, peer: true}
",
    );
    let aim = Perturbation::Aimed {
        step: 2,
        strength: 0,
    };
    let delay = Disturbance::Delay {
        stream: StreamId::LEGACY,
        nanoseconds: 1_000_000,
    };
    assert_eq!(disturbances(&instance, aim), [(2, delay)]);
}

#[test]
fn scattered_delays_go_only_before_work_on_the_same_stream() {
    let instance = instance(MIXED);
    let mut delayed = std::collections::BTreeSet::new();
    for seed in 0..100 {
        let found = disturbances(&instance, Perturbation::Scattered { seed });
        assert_eq!(
            found,
            disturbances(&instance, Perturbation::Scattered { seed })
        );
        for (step, disturbance) in found {
            assert!(
                !(7..=11).contains(&step),
                "step {step} expects an error or is within a capture"
            );
            if let Disturbance::Delay { stream, .. } = disturbance {
                delayed.insert((step, stream.0));
            }
        }
    }
    assert_eq!(Vec::from_iter(delayed), [(4, 0), (5, 3), (13, 0)]);
}

/// The ranges that reach the device, as `buffer offset+size to`. Buffer N lies at N times 40 KiB.
fn emulated(steps: &str) -> Vec<String> {
    let instance = instance(&format!(
        "  - name: c
    matrix: {{page_size: [64KiB]}}
    steps:
      - alloc: {{name: a, kind: managed, size: 40KiB}}
      - alloc: {{name: b, kind: managed, size: 40KiB}}
      - alloc: {{name: c, kind: managed, size: 40KiB}}
      - view: {{name: end_of_a, of: a, offset: 36KiB, size: 4KiB}}
      - view: {{name: start_of_a, of: a, offset: 4KiB, size: 4KiB}}
      - stream: {{name: s}}
      - {steps}
"
    ));
    let mut gpu = Lucky::new(|step, _| match &step.op {
        Op::Expect {
            query: Query::Addresses(regions),
            ..
        } => Some(Reply::Answer(Answer::Addresses(vec![
            regions[0].buffer.0 as u64 * 40 * 1024,
        ]))),
        _ => (!step.errors.is_empty()).then_some(Reply::Error(ErrorCode::INVALID_VALUE)),
    });
    assert!(
        exec::run(&mut LargePages::new(&mut gpu), &instance, Until::End)
            .unwrap()
            .failure
            .is_none()
    );
    let ranges = |op: &Op| match op {
        Op::Advise { region, to, .. }
        | Op::Enqueue {
            work: Work::Prefetch { region, to },
            ..
        } => {
            vec![(*region, *to)]
        }
        Op::Enqueue {
            work: Work::PrefetchBatch(entries),
            ..
        } => entries.clone(),
        _ => vec![],
    };
    let text = |(
        Region {
            buffer,
            offset,
            size,
        },
        to,
    ): (Region, Location)| {
        format!(
            "{} {}+{} {to}",
            instance.buffer(buffer).name,
            offset / 1024,
            size / 1024
        )
    };
    gpu.runs[0].iter().flat_map(ranges).map(text).collect()
}

#[test]
fn ranges_widen_to_the_page_within_live_managed_buffers() {
    let prefetch = "prefetch: {buffer: end_of_a, to: host, stream: s}";
    assert_eq!(
        emulated(prefetch),
        ["a 24+16 host", "b 0+40 host", "c 0+8 host"]
    );
    assert_eq!(
        emulated(&format!("free: b\n      - {prefetch}")),
        ["a 24+16 host", "c 0+8 host"]
    );
    assert_eq!(
        emulated("advise: {buffer: start_of_a, set: preferred_location, to: host}"),
        ["a 0+24 host"]
    );
    assert_eq!(
        emulated(&format!("{{{prefetch}, error: invalid_value}}")),
        ["a 36+4 host"]
    );
}

#[test]
fn in_a_batch_a_shared_page_goes_where_the_last_entry_says() {
    let batch = "prefetch_batch: {stream: s, \
        prefetches: [{buffer: end_of_a, to: host}, {buffer: b, to: device}]}";
    assert_eq!(
        emulated(batch),
        [
            "a 24+16 host",
            "b 0+40 device",
            "a 24+16 device",
            "c 0+8 device"
        ]
    );
}
