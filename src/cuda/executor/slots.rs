//! What only a run knows: addresses, handles and the results of queries.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use foldhash::fast::FixedState;

use super::block::WORD;
use super::frame::mask;
use super::saved::Saved;
use crate::calls::{Slot, Value};
use crate::catalogue::Shape;
use crate::plan::{Instance, SavedId, SavedPlace};

/// A clone shares the memory of the values that are saved so far.
#[derive(Clone, Default)]
pub struct Slots {
    numbers: HashMap<Slot, u64, FixedState>,
    saved: HashMap<SavedId, Saved, FixedState>,
}

impl AsMut<Self> for Slots {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Slots {
    pub fn reserve(&mut self, count: usize) {
        self.numbers.reserve(count);
    }

    pub fn get(&self, slot: Slot) -> u64 {
        self.numbers.get(&slot).copied().unwrap_or(0)
    }

    pub fn set(&mut self, slot: Slot, bits: u64) {
        self.numbers.insert(slot, bits);
    }

    pub fn forget(&mut self, slot: Slot) {
        self.numbers.remove(&slot);
    }

    /// Makes the changes that have turned `before` into `after`.
    pub fn take_changes(&mut self, before: &Self, after: Self) {
        for slot in before
            .numbers
            .keys()
            .filter(|it| !after.numbers.contains_key(it))
        {
            self.numbers.remove(slot);
        }
        let is_new = |(slot, bits): &(Slot, u64)| before.numbers.get(slot) != Some(bits);
        self.numbers
            .extend(after.numbers.into_iter().filter(is_new));
        self.saved.extend(after.saved);
    }

    pub fn save(&mut self, id: SavedId, words: &[u64]) {
        self.keep(id, Saved::new(words));
    }

    pub(super) fn keep(&mut self, id: SavedId, saved: Saved) {
        self.saved.insert(id, saved);
    }

    /// Makes the instance's counters, and the functions that add to them.
    pub fn add_counters(&mut self, instance: &Instance) {
        for (id, _) in (0..)
            .map(SavedId)
            .zip(&instance.saved)
            .filter(|(_, it)| it.is_counter)
        {
            let (counter, function) = Saved::counter();
            self.keep(id, counter);
            self.set(Slot::Counter(id), function);
        }
    }

    /// Fills a place that is still zero, in a value of `size` bytes that cuspec computes.
    pub(super) fn store(&mut self, place: &SavedPlace, size: usize, bits: u64) {
        let zeros = || Saved::new(&vec![0; size.div_ceil(WORD)]);
        let words = self.saved.entry(place.id).or_insert_with(zeros).words();
        let bits = (bits & mask(place.of_type.size())) << (place.offset % WORD * 8);
        words[place.offset / WORD].fetch_or(bits, SeqCst);
    }

    pub fn saved_words(&self, id: SavedId) -> Vec<u64> {
        let words = self.saved.get(&id).into_iter().flat_map(Saved::words);
        words.map(|word| word.load(SeqCst)).collect()
    }

    /// One byte of a saved value. A value that no call has saved is all zeros.
    pub fn saved_byte(&self, place: &SavedPlace, index: usize) -> u8 {
        let saved = self.saved.get(&place.id);
        saved.map_or(0, |saved| saved.bits(place.offset + index) as u8)
    }

    /// The text that a saved `const char*` points to.
    pub(super) fn text(&self, place: &SavedPlace) -> Option<Arc<str>> {
        assert!(place.of_type.points_to_text());
        // SAFETY: only CUDA fills a value of this type, but for an `initial` that is text or null.
        unsafe { self.saved.get(&place.id)?.text_at(place.offset) }
    }

    /// The number that a value stands for, with its sign. A float gives its bits.
    pub fn integer(&self, value: &Value) -> Option<i128> {
        match value {
            Value::Number(number) => Some(*number),
            Value::Constant(constant) => Some(constant.value().into()),
            Value::Saved(place) if place.of_type.shape() == Shape::Signed => {
                Some((self.bits(value)? as i64).into())
            }
            _ => self.bits(value).map(i128::from),
        }
    }

    /// The float that a value stands for, if it is one.
    pub fn float(&self, value: &Value) -> Option<f64> {
        match value {
            Value::Float(number) => Some(*number),
            Value::Saved(place) if place.of_type.shape() == Shape::Float => {
                let bits = self.bits(value)?;
                Some(if place.of_type.size() == 4 {
                    f32::from_bits(bits as u32).into()
                } else {
                    f64::from_bits(bits)
                })
            }
            _ => None,
        }
    }

    fn saved_bits(&self, place: &SavedPlace) -> u64 {
        let size = place.of_type.size().clamp(1, 8);
        let saved = self.saved.get(&place.id);
        let bits = saved.map_or(0, |saved| saved.bits(place.offset)) & mask(size);
        let unused = 64 - 8 * size;
        if place.of_type.shape() == Shape::Signed {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits
        }
    }

    /// The slots that hold something, in no order.
    pub fn filled(&self) -> impl Iterator<Item = Slot> {
        self.numbers.keys().copied()
    }

    /// The bits of a number, a handle or an address. Nothing for a value that takes memory.
    pub fn bits(&self, value: &Value) -> Option<u64> {
        Some(match *value {
            Value::Number(number) => number as u64,
            Value::Bytes(bits) | Value::Element(_, bits) | Value::Address(bits) => bits,
            Value::Constant(constant) => constant.value() as u64,
            Value::Flags(ref flags) => flags.iter().fold(0, |all, flag| all | flag.value() as u64),
            Value::Slot(slot) => self.get(slot),
            Value::Within {
                buffer,
                rows,
                bytes,
            } => {
                let pitch = if rows > 0 {
                    self.get(Slot::Pitch(buffer))
                } else {
                    0
                };
                let start = self.get(Slot::Buffer(buffer));
                start
                    .wrapping_add(rows.wrapping_mul(pitch))
                    .wrapping_add(bytes)
            }
            Value::Body(node, index) => match self.get(Slot::Bodies(node)) as *const u64 {
                list if list.is_null() => 0,
                // SAFETY: only CUDA fills this slot, with a list that has a graph for each body and
                // lasts as long as the node. Bodies are named only while that node is being built.
                list => unsafe { list.add(index).read() },
            },
            Value::Float(number) => number.to_bits(),
            Value::Saved(ref place) => self.saved_bits(place),
            Value::PointerTo(ref place) => self
                .saved
                .get(&place.id)
                .map_or(0, |saved| saved.address + place.offset as u64),
            Value::Out(_) | Value::Written(_) | Value::Save(_) => return None,
            Value::Text(_) | Value::Indirect(_) => return None,
            Value::Struct(_) | Value::Array(_) | Value::Arguments(_) => return None,
        })
    }
}
