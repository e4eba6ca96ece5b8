//! Which calls are delayed to provoke one race. `shim/delay.c` carries the delays out.
//!
//! A *hold* keeps a stream a fixed time behind the host. Only work that is queued at the line of
//! the earlier access gets one.
//!
//! NVIDIA's libraries fill their own memory with no ordering, and their kernels fault if it comes
//! late. So such a copy is never delayed, and the holds that it could land behind end before it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::ring::{Action, Window};
use super::streams::Lane;
use crate::order::Stream;
use crate::spec::units::MIB;

/// How long streams may be held in one run.
const MOST_TIME: Duration = Duration::from_secs(5);
/// How many bytes of uploads may be staged in one run.
const MOST_STAGED: u64 = 512 * MIB;

/// The two lines of a race, as reports print them.
#[derive(Clone)]
pub struct Delay {
    pub earlier: String,
    pub later: Option<String>,
    pub time: Duration,
}

/// One run's delay, and what all its processes have spent on it.
pub struct Provocation {
    delay: Delay,
    holds: Cell<u64>,
    time: Cell<Duration>,
    staged: Cell<u64>,
    held_until: Cell<Instant>,
}

/// Work that a call is about to queue.
pub struct Candidate {
    /// The lines of its stack.
    pub lines: Vec<String>,
    pub lane: Lane,
    /// The stream, as the driver's legacy entry points take it.
    pub handle: u64,
    pub is_synchronous: bool,
    /// One of NVIDIA's libraries does it for itself.
    pub is_by_library: bool,
    /// The source and the target of an upload that CUDA may stage, and send after the call returns.
    pub upload: Option<[Window; 2]>,
}

/// The holds of one process.
pub struct Holds<'a> {
    run: &'a Provocation,
    /// When each stream's last hold ends.
    held: BTreeMap<Stream, Instant>,
    /// The stream of the later access, which must get ahead even if it runs the earlier line too.
    spared: Option<Stream>,
}

impl Delay {
    pub const USUAL_TIME: Duration = Duration::from_millis(50);
    pub const LONGEST_TIME: Duration = Duration::from_secs(1);

    /// A time that is well over the host's own from one access to the other.
    pub fn time_for(gap: Duration) -> Duration {
        let mut times = [Self::USUAL_TIME, Duration::from_millis(250)].into_iter();
        let time = times.find(|&time| 3 * gap < time);
        time.unwrap_or(Self::LONGEST_TIME)
    }
}

impl Provocation {
    pub fn new(delay: Delay) -> Self {
        Self {
            delay,
            holds: Cell::default(),
            time: Cell::default(),
            staged: Cell::default(),
            held_until: Instant::now().into(),
        }
    }

    pub fn holds(&self) -> u64 {
        self.holds.get()
    }

    /// Takes a hold from `now` to `end` out of the run's time, if that has room for it.
    fn spend(&self, now: Instant, end: Instant) -> bool {
        let time = self.time.get() + (end - self.held_until.get().max(now));
        if time <= MOST_TIME {
            self.time.set(time);
            self.held_until.set(end);
            self.holds.update(|holds| holds + 1);
        }
        time <= MOST_TIME
    }

    fn stage(&self, upload: &[Window; 2]) -> bool {
        let size = upload[0].width.saturating_mul(upload[0].rows);
        let has_room = size <= MOST_STAGED - self.staged.get();
        self.staged
            .update(|it| it + if has_room { size } else { 0 });
        has_room
    }
}

impl<'a> Holds<'a> {
    pub fn new(run: &'a Provocation) -> Self {
        Self {
            run,
            held: BTreeMap::new(),
            spared: None,
        }
    }

    /// What the shim is to do before the call.
    pub fn before(&mut self, work: Candidate, now: Instant) -> Vec<Action> {
        let (delay, stream) = (&self.run.delay, work.lane.stream);
        self.held.retain(|_, end| *end > now);
        if work.is_by_library {
            let is_behind = |&held: &Stream| {
                held == stream || held.is_barrier_for(stream) || stream.is_barrier_for(held)
            };
            let releases = self.held.keys().any(is_behind);
            self.held.retain(|_, _| !releases);
            return Vec::from_iter(releases.then_some(Action::Release));
        }
        let is_later = delay
            .later
            .as_ref()
            .is_some_and(|it| work.lines.contains(it));
        if is_later && self.held.keys().any(|&held| held != stream) {
            self.spared = Some(stream);
        }
        if !work.lines.contains(&delay.earlier) || self.spared == Some(stream) {
            return vec![];
        }
        // A hold for each of a thousand launches would fill the stream's queue.
        let end = now + delay.time;
        let is_held = (self.held.get(&stream)).is_some_and(|&held| end - held < delay.time / 4);
        if is_held && work.upload.is_none() || !self.run.spend(now, end) {
            return vec![];
        }
        self.held.insert(stream, end);
        let upload = work.upload.filter(|upload| self.run.stage(upload));
        let staging = upload.map(|[from, to]| [Action::Source(from), Action::Target(to)]);
        let hold = Action::Hold {
            stream: work.handle,
            time: delay.time,
            is_synchronous: work.is_synchronous,
        };
        staging.into_iter().flatten().chain([hold]).collect()
    }
}

#[cfg(test)]
mod tests;
