//! A call's arguments, laid out in memory as C wants them.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use super::block::{ALIGNMENT, Block, WORD};
use super::poison::Poison;
use super::saved::Saved;
use super::slots::Slots;
use crate::calls::{Output, Slot, Value};
use crate::catalogue::{Field, Shape, Type};
use crate::plan::SavedId;
use crate::plan::SavedType::{self, Catalogue};
use crate::spec::ErrorCode;
use crate::spec::words::ElementType;

/// Follows a struct that CUDA writes, since a newer library may have added fields to it.
const ROOM_TO_GROW: usize = 256;

/// One block of memory for all the arguments of a call and all that they point to.
///
/// The block moves as it grows, so places in it are offsets until [`Self::pointers`].
#[derive(Default)]
pub struct Frame {
    words: Block,
    arguments: Vec<usize>,
    /// Each place that holds a pointer, and the place that it points to.
    links: Vec<(usize, usize)>,
    /// The bytes of each result, by its slot.
    results: Vec<(Slot, Range<usize>)>,
    saves: Vec<NewSave>,
    pointers: Vec<*mut c_void>,
}

/// Where a call writes a value that it saves.
struct NewSave {
    id: SavedId,
    bytes: Range<usize>,
    is_text: bool,
    /// A log, or a value with an `initial`, is of use after a failure too.
    outlasts_a_failure: bool,
}

impl Frame {
    pub fn fill(&mut self, parameters: &[(&str, Type)], arguments: &[Value], slots: &Slots) {
        self.words.clear();
        self.arguments.clear();
        self.links.clear();
        self.results.clear();
        self.saves.clear();
        for (&(_, of_type), value) in parameters.iter().zip(arguments) {
            let place = self.reserve(of_type.size);
            self.arguments.push(place);
            self.put(place, Catalogue(of_type), value, slots);
        }
    }

    /// A pointer to each argument. They are valid until the frame is filled again.
    pub fn pointers(&mut self) -> &mut [*mut c_void] {
        let start = self.words.address() as *mut u8;
        for &(place, target) in &self.links {
            // SAFETY: `link` was given the place of a pointer, which is aligned and in the block.
            unsafe { start.add(place).cast::<*mut u8>().write(start.add(target)) };
        }
        self.pointers.clear();
        self.pointers.extend(
            self.arguments
                .iter()
                .map(|&place| start.wrapping_add(place).cast()),
        );
        &mut self.pointers
    }

    fn result(&mut self, slot: Slot) -> Option<&mut [u8]> {
        let (_, range) = self.results.iter().find(|(each, _)| *each == slot)?.clone();
        Some(&mut self.words.bytes()[range])
    }

    pub fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    /// Makes a call with its outputs poisoned. Gives its result, and the name and the size of the
    /// first output that it should have written and did not.
    pub fn poisoned(
        &mut self,
        outputs: &[Output],
        poison: Poison,
        call: impl FnOnce(&mut Self) -> ErrorCode,
    ) -> (ErrorCode, Option<(&'static str, usize)>) {
        for output in outputs {
            poison.fill(self.result(output.slot).unwrap_or_default());
        }
        let result = call(self);
        let mut unwritten = None;
        for output in outputs {
            let length = output.length.and_then(|length| self.result(length));
            let is_empty = length.is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0));
            let is_due = match output.slot {
                Slot::UpdateResult(_) if result == ErrorCode::GRAPH_EXEC_UPDATE_FAILURE => true,
                _ => result == ErrorCode::NONE && !is_empty,
            };
            let Some(bytes) = self.result(output.slot) else {
                continue;
            };
            if is_due && poison.is_all_of(bytes) {
                unwritten.get_or_insert((output.name, bytes.len()));
            }
            poison.clear(bytes);
        }
        (result, unwritten)
    }

    /// The results that fit a word. Of a failed call, only the reason for a failed update counts.
    pub fn results(&self, succeeded: bool) -> impl Iterator<Item = (Slot, u64)> {
        self.results.iter().filter_map(move |(slot, bytes)| {
            let counts = succeeded || matches!(slot, Slot::UpdateResult(_));
            let bits = self.words[bytes.start / WORD] >> (bytes.start % WORD * 8);
            (counts && bytes.len() <= WORD).then(|| (*slot, bits & mask(bytes.len())))
        })
    }

    pub fn keep_results(&mut self, succeeded: bool, slots: &mut Slots) {
        for (slot, bits) in self.results(succeeded) {
            if !matches!(slot, Slot::Saved(_)) {
                slots.set(slot, bits);
            }
        }
        self.saves.retain(|it| succeeded || it.outlasts_a_failure);
        if self.saves.is_empty() {
            return;
        }
        // The whole block stays, since what the call made may keep pointers into it: a linker
        // writes its logs, and their sizes in the list of options, until it is destroyed.
        let mut block = std::mem::take(&mut self.words);
        let (start, block) = (block.address(), Arc::new(block));
        for new in &self.saves {
            let words = (new.bytes.len() + ROOM_TO_GROW).div_ceil(WORD);
            // SAFETY: `put` reserved these words, the frame has given the block up, and a
            // `const char*` is what CUDA wrote or the value's `initial`.
            slots.keep(new.id, unsafe {
                let mut saved = Saved::within(block.clone(), start + new.bytes.start as u64, words);
                if new.is_text {
                    saved.copy_text();
                }
                saved
            });
        }
    }

    fn put(&mut self, place: usize, of_type: SavedType, value: &Value, slots: &Slots) {
        match (value, of_type.shape()) {
            (&Value::Written(slot), _) => self.results.push((slot, place..place + of_type.size())),
            (&Value::Out(slot), shape) => {
                let size = match (shape, slot) {
                    (Shape::Pointer(pointee), _) if pointee.shape != Shape::Void => pointee.size,
                    (_, Slot::Local(_, element)) => element.size() as usize,
                    _ => WORD,
                };
                let target = self.link(place, size);
                self.results.push((slot, target..target + size.min(WORD)));
            }
            (Value::Save(new), _) => {
                let size = new.element.size() * new.count.unwrap_or(1);
                self.align();
                let target = self.link(place, size + ROOM_TO_GROW);
                self.saves.push(NewSave {
                    id: new.id,
                    bytes: target..target + size,
                    is_text: new.element.points_to_text(),
                    outlasts_a_failure: new.initial.is_some() || new.count.is_some(),
                });
                self.results
                    .push((Slot::Saved(new.id), target..target + size));
                match (&new.initial, new.count) {
                    (Some(Value::Array(all)), Some(_)) => {
                        self.put_each(target, new.element, all, slots)
                    }
                    (Some(initial), _) => self.put(target, new.element, initial, slots),
                    (None, _) => {}
                }
            }
            (Value::Struct(_), Shape::Pointer(pointee)) => {
                let room = if pointee.is_const { 0 } else { ROOM_TO_GROW };
                self.align();
                let target = self.link(place, pointee.size + room);
                self.put(target, Catalogue(pointee), value, slots);
            }
            (Value::Struct(fields), Shape::Struct(all)) => {
                // Fields are mostly given in their order, so each search goes on from the last.
                let mut later = all.iter();
                for (name, value) in fields.iter().filter(|(_, value)| !value.is_zero()) {
                    let is_it = |field: &&Field| field.name == *name;
                    let field = later.find(is_it).unwrap_or_else(|| {
                        later = all.iter();
                        later.find(is_it).expect("the struct has this field")
                    });
                    self.put(place + field.offset, Catalogue(field.of_type), value, slots);
                }
            }
            (Value::Array(all), Shape::Array(element)) => {
                self.put_each(place, Catalogue(element), all, slots)
            }
            (Value::Array(all), Shape::Pointer(pointee)) => {
                // What a `void*` points to has the type of its elements.
                let element = match all.first() {
                    Some(&Value::Element(element, _)) => SavedType::Element(element),
                    _ => Catalogue(pointee),
                };
                let target = self.link(place, all.len() * element.size());
                self.put_each(target, element, all, slots);
            }
            (Value::Arguments(all), _) => {
                let list = self.link(place, all.len() * WORD);
                for (index, value) in all.iter().enumerate() {
                    self.put_behind_a_pointer(list + index * WORD, value, slots);
                }
            }
            (Value::Indirect(inner), _) => self.put_behind_a_pointer(place, inner, slots),
            (Value::Text(text), _) => {
                let target = self.link(place, text.len() + 1);
                self.put_bytes(target, text.bytes());
            }
            (Value::Saved(saved), Shape::Struct(_) | Shape::Array(_)) => {
                self.put_bytes(
                    place,
                    (0..of_type.size()).map(|index| slots.saved_byte(saved, index)),
                );
            }
            (_, Shape::Float) if !matches!(value, Value::Element(..)) => {
                let number = slots
                    .float(value)
                    .or(slots.integer(value).map(|whole| whole as f64))
                    .unwrap_or(0.0);
                let bits = if of_type.size() == 4 {
                    (number as f32).to_bits().into()
                } else {
                    number.to_bits()
                };
                self.put_bits(place, of_type.size(), bits);
            }
            _ => {
                let bits = slots
                    .bits(value)
                    .expect("the value is a number, a handle or an address");
                self.put_bits(place, of_type.size(), bits);
            }
        }
    }

    fn put_each(&mut self, start: usize, element: SavedType, values: &[Value], slots: &Slots) {
        for (index, value) in values.iter().enumerate() {
            self.put(start + index * element.size(), element, value, slots);
        }
    }

    /// The value takes a word, of which CUDA reads the low bytes.
    fn put_behind_a_pointer(&mut self, place: usize, value: &Value, slots: &Slots) {
        let target = self.link(place, WORD);
        self.put(target, SavedType::Element(ElementType::U64), value, slots);
    }

    fn put_bytes(&mut self, start: usize, bytes: impl Iterator<Item = u8>) {
        (start..)
            .zip(bytes)
            .for_each(|(place, byte)| self.put_bits(place, 1, byte.into()));
    }

    /// A number is aligned to its size, so it never spans two words. CUDA's hosts are
    /// little-endian.
    fn put_bits(&mut self, place: usize, size: usize, bits: u64) {
        self.words[place / WORD] |= (bits & mask(size)) << (place % WORD * 8);
    }

    /// Makes room, full of zeros, that the pointer at `place` will point to.
    fn link(&mut self, place: usize, size: usize) -> usize {
        let target = self.reserve(size);
        self.links.push((place, target));
        target
    }

    fn reserve(&mut self, size: usize) -> usize {
        let start = self.words.len();
        self.words.grow(size.div_ceil(WORD).max(1));
        start * WORD
    }

    /// Makes the next room fit any type.
    fn align(&mut self) {
        let end = self.words.len();
        self.words
            .grow(end.next_multiple_of(ALIGNMENT / WORD) - end);
    }
}

pub fn mask(size: usize) -> u64 {
    u64::MAX >> (WORD.saturating_sub(size) * 8)
}
