use super::*;
use crate::order::{Context, Thread};
use crate::watch::streams::Handles;

fn provocation(earlier: &str, later: &str) -> Provocation {
    Provocation::new(Delay {
        earlier: earlier.into(),
        later: Some(later.into()),
        time: Delay::USUAL_TIME,
    })
}

/// Handle 1 is the legacy stream, 10 is blocking, and 11 and 12 are not.
fn work(line: &str, handle: u64) -> Candidate {
    let (mut handles, context) = (Handles::default(), Context { whole: 0, id: 0 });
    for created in 10..=12 {
        handles.create_stream(created, created == 10, false, context);
        handles.lane(created, false, Thread(1), context);
    }
    Candidate {
        lines: vec![line.into()],
        lane: handles.lane(handle, false, Thread(1), context),
        handle,
        is_synchronous: false,
        is_by_library: false,
        upload: None,
    }
}

#[test]
fn streams_are_held_for_five_seconds_in_all_processes_together() {
    let run = provocation("a", "b");
    let mut processes = [Holds::new(&run), Holds::new(&run)];
    let start = Instant::now();
    for round in 0..1000 {
        let now = start + round * Delay::USUAL_TIME;
        processes[round as usize % 2].before(work("a", 11), now);
    }
    assert_eq!(run.holds(), 100);
}

#[test]
fn the_later_stream_gets_ahead_when_both_run_one_line() {
    let run = provocation("a", "a");
    let mut delays = Holds::new(&run);
    for round in 0..3 {
        let now = Instant::now() + round * Delay::LONGEST_TIME;
        let actions = [11, 12].map(|stream| delays.before(work("a", stream), now).len());
        assert_eq!(actions, [1, 0]);
    }
}

#[test]
fn a_librarys_own_copy_never_lands_behind_a_hold() {
    let run = provocation("a", "b");
    for (held, used, releases) in [
        (11, 11, true),
        (10, 1, true),
        (1, 10, true),
        (11, 12, false),
    ] {
        let (mut delays, now) = (Holds::new(&run), Instant::now());
        assert_eq!(delays.before(work("a", held), now).len(), 1);
        let own = Candidate {
            is_by_library: true,
            ..work("a", used)
        };
        let wanted = Vec::from_iter(releases.then_some(Action::Release));
        assert_eq!(delays.before(own, now), wanted, "{held}, {used}");
    }
}
