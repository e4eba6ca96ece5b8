//! The pinned flags that hold kernels spin on, and a test of whether holds work here.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::context::{Harness, PINNED_SIZE, new_stream, poll};
use super::staging::Staging;
use crate::calls::BuiltIn;
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::cuda::executor::Status;
use crate::plan::HoldId;
use crate::spec::units::format_time;

/// The first flag that releases a hold. The GPU writes flag 0 and the host these, and a layer that
/// mirrors pinned memory a page at a time would lose one side's writes if they shared a page.
const FIRST_RELEASE: usize = 64 * 1024 / size_of::<AtomicU32>();

/// More than an instance has steps.
const MOST_FLAGS: usize = (PINNED_SIZE - Staging::SIZE) as usize / size_of::<AtomicU32>();

/// Once this many holds have given up, hundreds are likely to. The rest then get the short limit.
const MOST_FULL_WAITS: u32 = 2;
const SHORT_LIMIT: Duration = Duration::from_millis(100);

/// How the reason of such an `inconclusive` starts.
pub const HOLD_GAVE_UP: &str = "a hold gave up on its release";

pub struct Holds {
    /// A hold that gives up sets the first flag. Each hold then has a flag that releases it.
    flags: &'static [AtomicU32],
    /// How many holds the instance has.
    count: usize,
    /// How long a hold waits for their release.
    pub limit: Duration,
    /// The limit unless a shorter one is chosen.
    full_limit: Duration,
    /// How many instances of the run have had a hold that gave up.
    given_up: u32,
}

/// What holding a stream does on this machine.
#[derive(Clone, Copy)]
pub struct HoldTest {
    pub stops_other_streams: bool,
    pub sees_its_release: bool,
}

impl Holds {
    pub fn new(harness: &Harness) -> Self {
        let start = harness.staging.end() as *const AtomicU32;
        // SAFETY: the pinned block has room for these and is never freed. Any bits are a valid
        // flag, and the GPU touches them a word at a time.
        let flags = unsafe { std::slice::from_raw_parts(start, MOST_FLAGS) };
        let full_limit = harness.kernel_time_limit().unwrap_or(BuiltIn::HOLD_LIMIT);
        Self {
            flags,
            count: 0,
            limit: full_limit,
            full_limit,
            given_up: harness.installation.holds_given_up,
        }
    }

    pub fn reset(&mut self, count: usize) {
        self.count = count;
        let releases = &self.flags[FIRST_RELEASE..][..count];
        // A write that changes nothing would still make a layer send the page.
        for flag in releases.iter().chain(&self.flags[..1]) {
            if flag.load(SeqCst) != 0 {
                flag.store(0, SeqCst);
            }
        }
    }

    /// Sets the limit, before [`Self::reset`]. The host may wait out delays while a stream is held.
    pub fn choose_limit(&mut self, longest_delay: Duration) {
        self.given_up += u32::from(self.count > 0 && self.gave_up());
        self.limit = match self.given_up < MOST_FULL_WAITS {
            true => self.full_limit,
            false => self.full_limit.min(SHORT_LIMIT + 4 * longest_delay),
        };
    }

    /// Such as `after 3s`.
    pub fn waited(&self) -> String {
        match self.limit < self.full_limit {
            true => "early, since holds keep doing so here".into(),
            false => format!("after {}", format_time(self.limit.as_nanos() as i128)),
        }
    }

    pub fn flag_address(&self, hold: HoldId) -> u64 {
        self.flags[FIRST_RELEASE + hold.0].as_ptr() as u64
    }

    pub fn gave_up_address(&self) -> u64 {
        self.flags[0].as_ptr() as u64
    }

    pub fn release(&self, hold: HoldId) {
        self.flags[FIRST_RELEASE + hold.0].store(1, SeqCst);
    }

    pub fn release_all(&self) {
        (0..self.count).for_each(|hold| self.release(HoldId(hold)));
    }

    pub fn gave_up(&self) -> bool {
        self.flags[0].load(SeqCst) != 0
    }

    /// Tries a hold among non-blocking streams, and then among blocking ones. If only those stop
    /// each other, many instances can still run, and the rest must not wait long.
    pub fn test(&mut self, harness: &Harness, hold: u64, delay: u64) -> Status<HoldTest> {
        let test = self.test_among(
            harness,
            CU_STREAM_NON_BLOCKING,
            self.full_limit,
            [hold, delay],
        )?;
        let works = |test: HoldTest| test.sees_its_release && !test.stops_other_streams;
        if works(test)
            && self.given_up < MOST_FULL_WAITS
            && !self
                .test_among(
                    harness,
                    CU_STREAM_DEFAULT,
                    self.full_limit / 3,
                    [hold, delay],
                )
                .is_ok_and(works)
        {
            self.given_up = MOST_FULL_WAITS;
        }
        self.reset(0);
        Ok(test)
    }

    /// Holds a stream that has work behind the hold, tries two other streams, and releases it.
    fn test_among(
        &mut self,
        harness: &Harness,
        flags: Constant,
        limit: Duration,
        [hold_kernel, delay_kernel]: [u64; 2],
    ) -> Status<HoldTest> {
        let driver = &harness.driver;
        let stream = || new_stream(driver, flags);
        let streams = [stream()?, stream()?, stream()?];
        let [held, others @ ..] = &streams;
        let wait = self.full_limit / 6;
        let finishes = |stream| poll(driver, cuStreamQuery, stream, wait).is_ok();
        self.reset(1);
        let limit = limit.as_nanos() as u64;
        let arguments = [self.flag_address(HoldId(0)), self.gave_up_address(), limit];
        // SAFETY: the streams are live, and these are the two kernels' parameters.
        let launched = unsafe {
            let delay = |stream| harness.launch(delay_kernel, &[0], stream);
            // A layer may load a kernel only at its first launch, which would wait for the hold.
            delay(held)
                .and_then(|()| harness.wait_for_device())
                .and_then(|()| harness.launch(hold_kernel, &arguments, held))
                .and_then(|()| streams.iter().try_for_each(delay))
        };
        // One of the others may share a hardware queue with the held stream by chance.
        let stops_other_streams = !others.iter().any(finishes) || self.gave_up();
        self.release_all();
        let sees_its_release = finishes(held) && !self.gave_up();
        harness.wait_for_device()?;
        // A query that fails even now says nothing of holds.
        let queried = poll(driver, cuStreamQuery, held, Duration::ZERO);
        for stream in streams {
            // SAFETY: the stream is not used again.
            _ = unsafe { driver.call(cuStreamDestroy, vec![stream]) };
        }
        launched.and(queried).map(|()| HoldTest {
            stops_other_streams,
            sees_its_release,
        })
    }
}
