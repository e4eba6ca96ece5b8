//! The words of memory that streams wait on, and the values written to them.

use std::collections::BTreeMap;

use crate::model::bytes::Unknown;
use crate::model::memory::Mappings;
use crate::model::schedule::{Actor, Site, TaskId};
use crate::model::step::CurrentStep;
use crate::order::Epoch;
use crate::plan::{Instance, Op, Region, Step, Work};
use crate::spec::words::WaitUntil;

/// What a `wait_value` waits for.
pub type WaitTest = (WaitUntil, u64);

/// The words that some step waits on, in the order of their buffers and offsets.
#[derive(Clone, Default)]
pub struct Words(BTreeMap<Region, WatchedWord>);

/// A word that some stream waits on.
#[derive(Clone, Default)]
pub struct WatchedWord {
    size: u64,
    /// The word's values, in the order of writing.
    values: Vec<Written>,
    /// From this index on, no value is below the one before it, and all lie within half the range
    /// of the word. That is how a counter is used, and it allows a binary search.
    rising_from: usize,
    parked: Vec<TaskId>,
    /// Waits that were satisfied, and that a further write could still undo.
    passed: BTreeMap<WaitTest, Vec<(Epoch, Site)>>,
}

/// One value of a watched word, and the write that put it there.
#[derive(Clone)]
pub struct Written {
    pub value: Result<u64, Unknown>,
    pub site: Site,
    pub epoch: Epoch,
    /// The tasks that are certain to have ended once the value can be seen.
    pub implies_done: Vec<TaskId>,
}

impl WatchedWord {
    pub fn values(&self) -> &[Written] {
        &self.values
    }

    /// Leaves a wait to be woken by the next write.
    pub fn park(&mut self, task: TaskId) {
        self.parked.push(task);
    }

    pub fn take_parked(&mut self) -> Vec<TaskId> {
        std::mem::take(&mut self.parked)
    }

    /// All the bits of the word.
    fn mask(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.size.clamp(1, 8))
    }

    pub fn satisfies(&self, written: &Written, (until, wanted): WaitTest) -> bool {
        let mask = self.mask();
        written.value.is_ok_and(|value| match until {
            WaitUntil::Equal => value == wanted & mask,
            WaitUntil::AtLeast => value.wrapping_sub(wanted) & mask <= mask / 2,
            WaitUntil::And => value & wanted != 0,
            WaitUntil::Nor => !(value | wanted) & mask != 0,
        })
    }

    /// The values from index `start` on that can decide a wait. Those left out change nothing.
    pub fn deciding_values(&self, start: usize, test: WaitTest) -> &[Written] {
        let values = &self.values[start..];
        let (Some(first), Some(last)) = (values.first(), values.last()) else {
            return values;
        };
        if start < self.rising_from {
            return values;
        }
        if first.value == last.value {
            return &values[..1];
        }
        if test.0 != WaitUntil::AtLeast || !self.satisfies(last, test) {
            return values;
        }
        let index = values.partition_point(|written| !self.satisfies(written, test));
        &values[index..=index]
    }

    pub fn note_pass(&mut self, actor: Actor, (until, wanted): WaitTest) {
        let test = (until, wanted & self.mask());
        let waits = self.passed.entry(test).or_default();
        waits.push((actor.stamp.epoch, actor.site.clone()));
    }

    /// Adds a value. Returns the passed waits that it does not satisfy, and how many it looked at.
    pub fn write(&mut self, written: Written) -> (Vec<(Epoch, Site)>, usize) {
        let value_at = |index: usize| self.values.get(index)?.value.ok();
        let bounds = value_at(self.rising_from).zip(value_at(self.values.len().saturating_sub(1)));
        let still_rises = bounds
            .zip(written.value.ok())
            .is_some_and(|((least, last), new)| last <= new && new - least <= self.mask() / 2);
        if !still_rises {
            self.rising_from = self.values.len();
        }
        let mut tests = self.tests_at_risk(written.value);
        let looked_at = tests.len();
        tests.retain(|&test| !self.satisfies(&written, test));
        self.values.push(written);
        let undone = tests.iter().filter_map(|test| self.passed.remove(test));
        (undone.flatten().collect(), looked_at)
    }

    /// The tests of passed waits, without the `at_least` tests that this value certainly meets.
    fn tests_at_risk(&self, value: Result<u64, Unknown>) -> Vec<WaitTest> {
        let Ok(value) = value else {
            return self.passed.keys().copied().collect();
        };
        let half = self.mask() / 2;
        let ranges = [
            (WaitUntil::Equal, 0, u64::MAX),
            (WaitUntil::And, 0, u64::MAX),
            (WaitUntil::Nor, 0, u64::MAX),
            (WaitUntil::AtLeast, 0, value.saturating_sub(half)),
            (WaitUntil::AtLeast, value, value.saturating_add(half + 1)),
        ];
        let within = |(until, least, most)| self.passed.range((until, least)..=(until, most));
        Vec::from_iter(ranges.into_iter().flat_map(within).map(|(&test, _)| test))
    }
}

impl Words {
    pub fn new(instance: &Instance) -> Self {
        let mut words = Self::default();
        for op in instance.steps.iter().flat_map(Step::ops) {
            if let Op::Enqueue {
                work: Work::WaitValue { on, .. },
                ..
            } = *op
            {
                words.at(on);
            }
        }
        words
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&mut self, region: Region) -> &mut WatchedWord {
        let word = self.0.entry(region).or_default();
        word.size = region.size;
        word
    }

    /// The watched words that share an address with the region.
    pub fn within(&self, region: Region) -> Vec<Region> {
        let before = |offset| Region { offset, ..region }.first(0);
        let nearby = before(region.offset.saturating_sub(7))..before(region.end());
        let words = self.0.range(nearby).map(|(&word, _)| word);
        words.filter(|word| region.offset < word.end()).collect()
    }

    /// The watched words that share a byte with the region, also through an import or a mapping.
    pub fn aliasing(&self, at: CurrentStep, mappings: &Mappings, region: Region) -> Vec<Region> {
        if mappings.of(region.buffer).is_none() && at.topology().exports().next().is_none() {
            return self.within(region);
        }
        at.spend(self.0.len() as u64, "waits for values in shared memory");
        let is_written = |word: &Region| mappings.overlap(region.into(), (*word).into());
        self.0.keys().copied().filter(is_written).collect()
    }
}
