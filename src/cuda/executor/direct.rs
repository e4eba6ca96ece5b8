//! Calls a function whose arguments are a few integers, handles and addresses, with no frame and
//! without libffi. With `os/cache.rs`, this saves about 3% of a run of 4,000 small instances on an
//! H200.

use super::frame::{Frame, mask};
use super::slots::Slots;
use crate::calls::Value;
use crate::catalogue::{Shape, Type};

const MOST_ARGUMENTS: usize = 8;

/// x86-64 and aarch64 pass each integer in a register or in an 8-byte slot of the stack, which the
/// caller clears. riscv64 wants 32-bit arguments sign-extended.
const IS_SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> u32;

/// The bits that each parameter of a function has.
pub struct Direct(Vec<u64>);

pub struct Words([u64; MOST_ARGUMENTS]);

impl Direct {
    /// It is `None` if a parameter is not a word, or there are too many.
    pub fn of(parameters: &[(&str, Type)]) -> Option<Self> {
        let masks = parameters.iter().map(|(_, it)| match it.shape {
            Shape::Float | Shape::Struct(_) | Shape::Array(_) => None,
            _ => Some(mask(it.size)),
        });
        let masks: Vec<u64> = masks.collect::<Option<_>>()?;
        (IS_SUPPORTED && masks.len() <= MOST_ARGUMENTS).then_some(Self(masks))
    }

    /// It is `None` if an argument needs memory, as an out parameter or a struct does.
    pub fn words(&self, arguments: &[Value], slots: &Slots) -> Option<Words> {
        let mut words = [0; MOST_ARGUMENTS];
        for ((word, mask), value) in words.iter_mut().zip(&self.0).zip(arguments) {
            *word = slots.bits(value)? & mask;
        }
        Some(Words(words))
    }
}

impl Words {
    /// The arguments of a frame that was filled for a [`Direct`] function.
    pub fn of(frame: &mut Frame) -> Self {
        let pointers = frame.pointers();
        // SAFETY: each argument has a word of the frame to itself.
        let word = |index: usize| pointers.get(index).map_or(0, |it| unsafe { *it.cast() });
        Self(std::array::from_fn(word))
    }

    /// # Safety
    /// The function at `address` has the parameters that these words were made for, and may be
    /// called with them.
    pub unsafe fn call(self, address: usize) -> u32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        // SAFETY: the caller's promise. A function ignores the words past its parameters.
        unsafe { std::mem::transmute::<usize, Function>(address)(a, b, c, d, e, f, g, h) }
    }
}
