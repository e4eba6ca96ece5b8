//! Fills buffers and compares them, a piece at a time.

use std::slice;
use std::sync::atomic::{Ordering, fence};

use super::context::Harness;
use super::staging::Staging;
use super::storage::{Storage, boxes};
use crate::calls::Value::Address;
use crate::calls::{CudaCall, Function, Surface3d, Value, driver_copy_2d, driver_copy_3d, values};
use crate::catalogue::names::*;
use crate::cuda::executor::{Caller, Status};
use crate::exec::{CallError, Comparison};
use crate::plan::{Data, Difference, Extent};
use crate::spec::ErrorCode;
use crate::spec::words::ElementType;

/// Both sides of a comparison fit in the staging memory.
const PIECE: u64 = Staging::SIZE / 2;

const NOT_DOWNLOADED: u8 = 0xE7;

/// What a buffer is compared with.
#[derive(Clone, Copy)]
pub enum Reference<'a> {
    Data(&'a Data),
    Storage(Storage),
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Upload,
    Download,
}

/// Writes `size` bytes of `data`, from its `offset` on, to host memory.
///
/// # Safety
/// `size` bytes at `address` may be written. They need not be initialised, since no reference to
/// them is made.
pub unsafe fn write_host(address: u64, size: u64, data: &Data, offset: u64) {
    let mut piece = [0; 1024];
    for done in (0..size).step_by(piece.len()) {
        let length = piece.len().min((size - done) as usize);
        data.write(offset + done, &mut piece[..length]);
        // SAFETY: the caller promises the range.
        unsafe { ((address + done) as *mut u8).copy_from_nonoverlapping(piece.as_ptr(), length) };
    }
    // Stores to write-combined memory would otherwise linger in the CPU.
    fence(Ordering::SeqCst);
}

/// Whether the harness should try another function, since this one is unsupported or distrusted.
fn should_fall_back(result: &Status<u64>) -> bool {
    result.as_ref().is_err_and(|failed| {
        failed.returned(ErrorCode::NOT_SUPPORTED) || failed.error == CallError::WrongBytes
    })
}

impl Harness {
    /// A pattern for new memory. It differs each time, and is never one byte repeated or the small
    /// numbers of specs.
    pub fn poison(&self) -> Data {
        let bytes = [0x81, 0x91, 0xB1, 0xD1].map(|least| least + fastrand::u8(..14));
        let bits = u32::from_le_bytes(bytes).rotate_left(8 * fastrand::u32(..4));
        Data::Element {
            element: ElementType::U32,
            bits: bits.into(),
        }
    }

    /// Starts to fill `storage`; [`Self::settle`] finishes.
    ///
    /// # Safety
    /// `storage` holds `size` bytes, and lives until then.
    pub unsafe fn fill(&mut self, storage: Storage, size: u64, data: &Data) -> Status {
        // SAFETY: the caller promises the storage, and `stage` gives room that no queued copy uses.
        self.relaxed(|harness| unsafe {
            let start = match (storage, repeated_word(data)) {
                (Storage::Host(address), _) => {
                    write_host(address, size, data, 0);
                    size
                }
                (Storage::Linear(address), Some(word))
                    if address.is_multiple_of(4) && size >= 4 =>
                {
                    harness.staging.note_work();
                    let arguments = values![
                        Address(address),
                        word,
                        size / 4,
                        harness.current.stream.clone()
                    ];
                    let set = harness.call_if_trusted(cuMemsetD32Async, arguments);
                    if should_fall_back(&set) {
                        0
                    } else {
                        set.map(|_| size - size % 4)?
                    }
                }
                _ => 0,
            };
            for (offset, size) in pieces(start, size) {
                let staging = harness.stage(size)?;
                write_host(staging, size, data, offset);
                harness.transfer(Direction::Upload, storage, offset, size, staging)?;
            }
            Ok(())
        })
    }

    /// # Safety
    /// `storage`, and the reference if that is storage too, hold `size` bytes.
    pub unsafe fn compare(
        &mut self,
        storage: Storage,
        reference: Reference,
        size: u64,
        mut comparison: Comparison,
    ) -> Status<Option<Difference>> {
        self.relaxed(|harness| {
            harness.settle()?;
            for (offset, size) in pieces(0, size) {
                // SAFETY: the caller promises the storage. Each address is of `size` initialised
                // bytes of staging or scratch memory, which nothing writes once the stream is idle.
                let [actual, expected] = unsafe {
                    let actual = harness.fetch(Reference::Storage(storage), offset, size, 0)?;
                    let expected = harness.fetch(reference, offset, size, 1)?;
                    harness.settle()?;
                    [actual, expected].map(|address| slice::from_raw_parts(address, size as usize))
                };
                comparison.feed(offset, actual, expected);
            }
            Ok(comparison.finish())
        })
    }

    /// Starts to bring a piece to the host, and says where it will be.
    unsafe fn fetch(
        &mut self,
        from: Reference,
        offset: u64,
        size: u64,
        side: usize,
    ) -> Status<*const u8> {
        let scratch = &mut self.scratch[side];
        scratch.resize(scratch.len().max(size as usize), 0);
        match from {
            Reference::Data(data) => data.write(offset, &mut scratch[..size as usize]),
            // SAFETY: the caller promises the storage. It is copied because a racy case may be
            // changing it.
            Reference::Storage(Storage::Host(address)) => unsafe {
                scratch
                    .as_mut_ptr()
                    .copy_from_nonoverlapping((address + offset) as *const u8, size as usize);
            },
            Reference::Storage(storage) => {
                let staging = self.stage(size)?;
                // SAFETY: the caller promises the storage, and no queued copy uses that room.
                unsafe {
                    // A copy that does nothing would leave the bytes of the last fill there.
                    (staging as *mut u8).write_bytes(NOT_DOWNLOADED, size as usize);
                    self.transfer(Direction::Download, storage, offset, size, staging)?;
                }
                return Ok(staging as *const u8);
            }
        }
        Ok(scratch.as_ptr())
    }

    pub(super) unsafe fn call_if_trusted(
        &self,
        function: Function,
        arguments: Vec<Value>,
    ) -> Status<u64> {
        if self.distrusted.contains(&function) {
            let call = CudaCall {
                function,
                arguments,
            };
            return Err(Caller::HARNESS.failure(&call, CallError::WrongBytes));
        }
        // SAFETY: the caller promises the ranges.
        unsafe { self.driver.call(function, arguments) }
    }

    /// Room in the staging memory.
    fn stage(&mut self, size: u64) -> Status<u64> {
        if !self.staging.has_room(size) {
            self.settle()?;
        }
        Ok(self.staging.take(size))
    }

    /// Queues a copy between packed bytes of `storage` and the staging memory.
    unsafe fn transfer(
        &mut self,
        direction: Direction,
        storage: Storage,
        offset: u64,
        size: u64,
        mut staging: u64,
    ) -> Status {
        let (start, pitch, whole) = match storage {
            Storage::Host(address) | Storage::Linear(address) => {
                // SAFETY: the caller promises both ranges.
                return unsafe { self.copy(direction, staging, address + offset, size) };
            }
            Storage::Rows {
                start,
                pitch,
                extent,
            } => (start, pitch, extent),
        };
        for (origin, extent) in boxes(whole, offset, size) {
            let side = |start, on_host, origin, pitch: Option<u64>, rows| Surface3d {
                start: Address(start),
                is_array: pitch.is_none(),
                on_host,
                origin,
                pitch: pitch.unwrap_or(0).into(),
                rows: pitch.map_or(0, |_| rows),
            };
            let host = side(
                staging,
                true,
                Extent::default(),
                Some(extent.bytes),
                extent.rows,
            );
            let (from, to) = direction.order(host, side(start, false, origin, pitch, whole.rows));
            let copy = || Value::Struct(driver_copy_3d(from.clone(), to.clone(), extent, false));
            let flat = || Value::Struct(driver_copy_2d(from.clone(), to.clone(), extent, false));
            let arguments = vec![copy(), self.current.stream.clone()];
            // SAFETY: the box, and so each of its rows, lies within both.
            unsafe {
                match (self.call_if_trusted(cuMemcpy3DAsync, arguments), pitch) {
                    (result, None) if should_fall_back(&result) => {
                        let flat = (whole.slices == 1).then(flat);
                        self.copy_array_otherwise(copy(), flat).unwrap_or(result)?;
                    }
                    (result, Some(pitch)) if should_fall_back(&result) => {
                        // A box of several rows is whole rows that follow one another.
                        let first = start
                            + (origin.slices * whole.rows + origin.rows) * pitch
                            + origin.bytes;
                        for row in 0..extent.rows * extent.slices {
                            self.copy(
                                direction,
                                staging + row * extent.bytes,
                                first + row * pitch,
                                extent.bytes,
                            )?;
                        }
                    }
                    (result, _) => _ = result?,
                }
            }
            staging += extent.volume();
        }
        Ok(())
    }

    /// Takes the first of the other copies that reach an array. It is `None` if the driver has none.
    unsafe fn copy_array_otherwise(
        &mut self,
        whole: Value,
        flat: Option<Value>,
    ) -> Option<Status<u64>> {
        // SAFETY: the caller promises the box.
        let attempt = |function, arguments: Option<Vec<Value>>| unsafe {
            Some(self.driver.call(function, arguments?)).filter(|it| !should_fall_back(it))
        };
        let on_stream = |copy| vec![copy, self.current.stream.clone()];
        let queued = attempt(cuMemcpy2DAsync, flat.clone().map(on_stream));
        if queued.is_some() || !self.may_block() {
            return queued;
        }
        let blocking = [
            (cuMemcpy3D, Some(whole)),
            (cuMemcpy2DUnaligned, flat.clone()),
            (cuMemcpy2D, flat),
        ];
        let mut blocking = blocking.into_iter();
        let copied = blocking.find_map(|(function, copy)| attempt(function, Some(vec![copy?])))?;
        self.note_blocking_copy();
        Some(copied)
    }

    unsafe fn copy(&self, direction: Direction, host: u64, device: u64, size: u64) -> Status {
        let (from, to) = direction.order(host, device);
        let arguments = || {
            values![
                Address(to),
                Address(from),
                size,
                self.current.stream.clone()
            ]
        };
        let directed = if direction == Direction::Upload {
            cuMemcpyHtoDAsync
        } else {
            cuMemcpyDtoHAsync
        };
        // SAFETY: the caller promises both ranges.
        unsafe {
            let first = self.call_if_trusted(cuMemcpyAsync, arguments());
            if !should_fall_back(&first) {
                return first.map(drop);
            }
            match self.call_if_trusted(directed, arguments()) {
                // A wrong `cuMemcpyAsync` is a failure, if nothing can take its place.
                second if should_fall_back(&second) && self.distrusted.contains(&cuMemcpyAsync) => {
                    first
                }
                second => second,
            }
            .map(drop)
        }
    }
}

impl Direction {
    /// The source and the destination.
    fn order<T>(self, host: T, device: T) -> (T, T) {
        if self == Self::Upload {
            (host, device)
        } else {
            (device, host)
        }
    }
}

/// The offset and size of each piece of `start..end`.
fn pieces(start: u64, end: u64) -> impl Iterator<Item = (u64, u64)> {
    (start..end)
        .step_by(PIECE as usize)
        .map(move |offset| (offset, PIECE.min(end - offset)))
}

/// The four bytes that `data` repeats, if it does.
fn repeated_word(data: &Data) -> Option<u32> {
    let Data::Element { .. } = data else {
        return None;
    };
    let mut bytes = [0; 8];
    data.write(0, &mut bytes);
    let both = u64::from_le_bytes(bytes);
    Some(both as u32).filter(|&low| low == (both >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_data_with_a_period_of_four_bytes_is_set_as_words() {
        let element = |element, bits| repeated_word(&Data::Element { element, bits });
        assert_eq!(element(ElementType::U8, 7), Some(0x0707_0707));
        assert_eq!(element(ElementType::U16, 0x0102), Some(0x0102_0102));
        assert_eq!(element(ElementType::F64, 0), Some(0));
        assert_eq!(element(ElementType::U64, 1), None);
        assert_eq!(repeated_word(&Data::Ramp(ElementType::U64)), None);
    }

    #[test]
    fn pieces_end_with_the_remainder() {
        assert_eq!(
            pieces(4, 2 * PIECE + 7).collect::<Vec<_>>(),
            [(4, PIECE), (PIECE + 4, PIECE), (2 * PIECE + 4, 3)]
        );
        assert_eq!(pieces(8, 8).count(), 0);
    }
}
