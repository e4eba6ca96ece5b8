//! The answers to expectations.

use super::run::{Run, Stop};
use crate::calls::{Meaning, Reading, Relation, Slot, Test};
use crate::cuda::harness::Reference;
use crate::exec::{Comparison, are_from};
use crate::os::host;
use crate::plan::{Answer, Difference, Expected, Location};

impl Run<'_> {
    pub(super) fn read(&mut self, reading: &Reading) -> Result<Answer, Stop> {
        let unreadable = |what: &str| Stop::inconclusive(format!("cannot read {what}"));
        Ok(match *reading {
            Reading::Number(slot) => Answer::Number(self.number(slot)),
            Reading::Milliseconds(slot) => {
                let milliseconds = f32::from_bits(self.state.slots.get(slot) as u32);
                Answer::Number((f64::from(milliseconds) * 1e6).round() as i128)
            }
            Reading::Flags(slot, ref all) => {
                let set = all
                    .iter()
                    .filter(|(bit, _)| self.number(slot) & i128::from(bit.value()) != 0);
                Answer::Flags(set.map(|&(_, flag)| flag).collect())
            }
            Reading::OneOf(ref choices) => {
                match choices.iter().find(|(test, _)| self.holds(test)) {
                    Some((_, Meaning::Is(answer))) => answer.clone(),
                    Some((_, Meaning::NumaNode(slot))) => {
                        Answer::Location(Some(Location::Numa(self.number(*slot) as u32)))
                    }
                    // CUDA gave a code that has no meaning here, so the mismatch shows the code.
                    None => {
                        Answer::Number(choices.last().map_or(0, |(test, _)| self.number(test.slot)))
                    }
                }
            }
            Reading::Addresses(ref regions) => {
                Answer::Addresses(regions.iter().map(|&region| self.address(region)).collect())
            }
            Reading::Saved(_) => unreachable!("`Calling` answers these"),
            Reading::File => {
                let bytes = self
                    .state
                    .host
                    .take_file()
                    .ok_or_else(|| unreadable("the file that CUDA wrote"))?;
                Answer::Text(String::from_utf8_lossy(&bytes).into_owned())
            }
            Reading::AddressSpaceGrowth => {
                let now = host::address_space_used()
                    .ok_or_else(|| unreadable("the size of the address space"))?;
                Answer::Number(i128::from(now) - i128::from(self.state.address_space_at_start))
            }
            Reading::Contents {
                region,
                ref equals,
                element,
                tolerance,
            } => {
                let reference = match equals {
                    Expected::Data(data) => Reference::Data(data),
                    Expected::Buffer(other) => Reference::Storage(self.storage(*other)),
                };
                let comparison = Comparison::new(element, tolerance);
                // SAFETY: the regions are planned.
                let found = unsafe {
                    self.harness
                        .compare(self.storage(region), reference, region.size, comparison)
                }?;
                if found.is_some() {
                    self.state.wrong_contents = Some(reading.clone());
                }
                Answer::Compared(found.map(|difference| {
                    let is_it = |(_, poison): &&(_, _)| {
                        are_from(&difference.first, element, poison, region.offset)
                    };
                    let poisons = self
                        .state
                        .poisons
                        .iter()
                        .filter(is_it)
                        .map(|&(buffer, _)| buffer);
                    Difference {
                        poison_of: poisons.max_by_key(|&buffer| buffer == region.buffer),
                        ..difference
                    }
                }))
            }
        })
    }

    /// Repeats a comparison that failed, now that all work has finished. Memory that queued work may
    /// have freed is left alone.
    pub(super) fn compare_again(&mut self) {
        let Some(
            ref reading @ Reading::Contents {
                region, ref equals, ..
            },
        ) = self.state.wrong_contents.take()
        else {
            return;
        };
        let is_live = |id| self.state.leftovers.is_allocated(id) || self.state.host.has(id);
        let other = match equals {
            Expected::Buffer(other) => other.buffer,
            Expected::Data(_) => region.buffer,
        };
        if is_live(region.buffer) && is_live(other) {
            self.state.bytes_came_late = matches!(self.read(reading), Ok(Answer::Compared(None)));
        }
    }

    fn number(&self, slot: Slot) -> i128 {
        let bits = self.state.slots.get(slot);
        match slot {
            Slot::Local(_, element) if element.is_signed() => {
                let unused = 64 - 8 * element.size();
                ((bits << unused) as i64 >> unused).into()
            }
            // The result is the first field of a struct.
            Slot::UpdateResult(_) => (bits as u32).into(),
            _ => bits.into(),
        }
    }

    fn holds(&self, test: &Test) -> bool {
        let actual = self.number(test.slot) as i64;
        let value = self.state.slots.bits(&test.value).unwrap_or_default() as i64;
        let is_listed = || self.state.host.lists_processor(value as i32);
        match test.relation {
            Relation::Equals => actual == value,
            Relation::Differs => actual != value,
            Relation::HasBits => actual & value != 0,
            Relation::LacksBits => actual & value == 0,
            Relation::Lists => is_listed(),
            Relation::Omits => !is_listed(),
        }
    }
}
