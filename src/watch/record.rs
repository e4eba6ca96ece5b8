//! The shim's records.

use super::argument::Argument;
use super::functions::{RECORDED, Recorded};
use super::kernels::Parameters;
use super::source::{Frame, Stack};
use crate::catalogue::Type;

/// A stack, by the slot that an earlier record has put it in.
pub type StackSlot = u64;

pub enum Record<'a> {
    Stack(StackSlot, Stack),
    /// A kernel's handle, its name and its parameters.
    Kernel(u64, String, Parameters),
    Call(Call<'a>),
    /// The host function with this number has begun.
    HostFunction(u64),
    /// The host has touched a guarded page.
    Fault {
        address: u64,
        /// The innermost native frames, even in a Python program.
        native: StackSlot,
        stack: StackSlot,
    },
    /// The hash that [`super::ring::Action::Digest`] asked for.
    Digest {
        id: u64,
        hash: u64,
    },
}

/// A call that has succeeded, or that ends something and is about to be made.
pub struct Call<'a> {
    pub recorded: &'static Recorded,
    /// The call has not been made, and the shim asks what to sample or to delay.
    pub is_question: bool,
    pub thread: u32,
    /// The handle of the current context.
    pub context: u64,
    pub stack: StackSlot,
    /// The innermost native frames, where it matters which library calls.
    pub callers: StackSlot,
    /// The number of the host function that it queues.
    pub host_function: u64,
    words: &'a [u8],
    /// Copies of what the arguments point to, each with its address.
    regions: Vec<(u64, &'a [u8])>,
    /// The handle of the kernel or the executable graph that it launches.
    pub launched: u64,
    /// The kernel's arguments, laid out as the kernel gets them.
    pub kernel_arguments: &'a [u8],
    /// For each row of each sampled window: 0, or one more than the first byte that changed.
    pub changes: &'a [u8],
}

struct Reader<'a>(&'a [u64]);

impl<'a> Reader<'a> {
    fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let size = usize::try_from(self.word()?).ok()?;
        let words = self.0.split_off(..size.div_ceil(8))?;
        Some(&bytemuck::cast_slice(words)[..size])
    }

    /// Text with its width: 1 for Latin-1, or the bytes of each wider character.
    fn python_text(&mut self) -> Option<String> {
        let width = self.word()?.clamp(1, 4) as usize;
        let character = |bytes| char::from_u32(number(bytes) as u32).unwrap_or('\u{fffd}');
        Some(self.bytes()?.chunks(width).map(character).collect())
    }

    fn frame(&mut self, is_python: bool) -> Option<Frame> {
        let position = self.word()?;
        if is_python {
            let (file, function) = (self.python_text()?, self.python_text()?);
            return Some(Frame::Python(
                file,
                function,
                (position as i32).max(0) as u32,
            ));
        }
        let (offset, file) = (position, String::from_utf8_lossy(self.bytes()?).into());
        Some(Frame::Native { file, offset })
    }

    fn call(&mut self) -> Option<Call<'a>> {
        Some(Call {
            recorded: RECORDED.get(usize::try_from(self.word()?).ok()?)?,
            is_question: self.word()? != 0,
            thread: self.word()? as u32,
            context: self.word()?,
            stack: self.word()?,
            callers: self.word()?,
            host_function: self.word()?,
            words: self.bytes()?,
            regions: std::iter::from_fn(|| {
                Some((self.word().filter(|&at| at != 0)?, self.bytes()?))
            })
            .collect(),
            launched: self.word()?,
            kernel_arguments: self.bytes()?,
            changes: self.bytes()?,
        })
    }
}

/// Every supported processor is little-endian.
pub fn number(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Whether the shim waits for an answer to this record.
pub fn asks(words: &[u64]) -> bool {
    words[0] >> 40 & 1 == 1
}

impl<'a> Record<'a> {
    /// `None` if the words are damaged. The kinds are numbered in `shim/shim.h`.
    pub fn read(words: &'a [u64]) -> Option<Self> {
        let mut reader = Reader(words);
        Some(match reader.word()? >> 32 & 0xFF {
            1 => {
                let (slot, is_python) = (reader.word()?, reader.word()? != 0);
                let frames = std::iter::from_fn(|| reader.frame(is_python));
                Self::Stack(slot, Stack::new(frames.collect()))
            }
            2 => {
                let (handle, name) = (reader.word()?, String::from_utf8_lossy(reader.bytes()?));
                let pairs = reader.bytes()?.chunks_exact(16);
                let pairs = pairs.map(|it| (number(&it[..8]) as usize, number(&it[8..]) as usize));
                Self::Kernel(handle, name.into(), pairs.collect())
            }
            3 => Self::Call(reader.call()?),
            4 => Self::HostFunction(reader.word()?),
            5 => Self::Fault {
                address: reader.word()?,
                native: reader.word()?,
                stack: reader.word()?,
            },
            6 => Self::Digest {
                id: reader.word()?,
                hash: reader.word()?,
            },
            _ => return None,
        })
    }
}

impl Call<'_> {
    pub fn name(&self) -> &'static str {
        self.recorded.function.name()
    }

    /// One for each parameter. `None` for a revision of the function that the catalogue lacks.
    pub fn arguments(&self) -> Option<Vec<Argument<'_>>> {
        let parameters = self.recorded.entry?.parameters.iter().enumerate();
        let argument = |(index, &(_, of_type)): (usize, &(_, Type))| {
            let bytes = self.words.get(8 * index..8 * index + of_type.size)?;
            Some(Argument::new(of_type, bytes, &self.regions))
        };
        parameters.map(argument).collect()
    }

    /// An argument that is a handle.
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(8 * index..8 * index + 8).map_or(0, number)
    }
}
