use super::*;
use crate::judge::tests::judge_on;
use crate::model::{self, Model};
use crate::plan::Filter;
use crate::results::{Backend, Record, Settings};
use crate::spec::words::VerdictKind;
use crate::testing::suite_of;
use AccessKind::{Allocate, Free, Read, Write};
use Residence::{Device, Pageable, Pinned};
use StreamKind::{Blocking, Legacy, NonBlocking, PerThread};

fn verdicts(spec: &str) -> Vec<String> {
    let suite = suite_of(spec);
    let filter = Filter {
        terms: vec!["api=driver,cuda=13".into()],
        ..Filter::default()
    };
    let options = Settings::default().judge_options(Backend::Model, model::facts());
    let records = judge_on(
        &mut Model::new(&options.facts),
        &suite,
        &suite.select(&filter).unwrap(),
        &options,
    );
    let verdict = |record: &Record| match record.verdict {
        VerdictKind::Race | VerdictKind::Passed => record.verdict.to_string(),
        _ => record.message.clone(),
    };
    records.iter().map(verdict).collect()
}

/// Every access that can race on this kind of memory, if it comes first or else second.
fn accesses(is_pinned: bool, is_earlier: bool, stream: StreamKind) -> Vec<Access> {
    let mut queued = vec![(Read, By::Kernel), (Write, By::Kernel), (Write, By::Memset)];
    for &other in &[Device, Pinned, Pageable][..if is_pinned { 1 } else { 3 }] {
        queued.extend([(Read, By::Copy(other)), (Write, By::Copy(other))]);
    }
    let mut synchronous = vec![];
    match (is_pinned, is_earlier) {
        (true, true) => {}
        (true, false) => {
            queued.extend([(Read, By::Host), (Write, By::Host)]);
            synchronous.push((Write, By::Copy(Device)));
        }
        (false, true) => {
            queued.push((Allocate, By::Pool));
            synchronous.extend([(Write, By::Copy(Pageable)), (Read, By::Copy(Device))]);
            synchronous.push((Write, By::Memset));
        }
        (false, false) => {
            queued.push((Free, By::Pool));
            synchronous.extend([(Read, By::Copy(Pageable)), (Write, By::Copy(Pinned))]);
        }
    }
    // A synchronous call can name no stream.
    synchronous.retain(|_| matches!(stream, Legacy | PerThread(_)));
    let access = |is_synchronous| {
        move |(kind, by)| Access {
            kind,
            by,
            is_synchronous,
            stream,
        }
    };
    let synchronous = synchronous.into_iter().map(access(true));
    Vec::from_iter(queued.into_iter().map(access(false)).chain(synchronous))
}

#[test]
fn every_kind_of_race_gives_a_spec_that_races_and_whose_fix_passes() {
    let streams = [
        [Legacy, NonBlocking],
        [NonBlocking, Legacy],
        [PerThread(1), Blocking],
        [Blocking, PerThread(1)],
        [PerThread(1), PerThread(2)],
    ];
    let mut count = 0;
    for (is_pinned, [one, other]) in streams.into_iter().flat_map(|it| [(false, it), (true, it)]) {
        for earlier in accesses(is_pinned, true, one) {
            for later in accesses(is_pinned, false, other) {
                if (earlier.kind, later.kind) != (Read, Read) {
                    let spec = write(&["a\nb".into()], [earlier, later], is_pinned);
                    let verdicts = verdicts(&spec);
                    assert!(verdicts == ["race", "passed"], "{verdicts:?}\n{spec}");
                    count += 1;
                }
            }
        }
    }
    assert!(count > 500, "{count}");
}
