//! Calls a C function whose signature is known only at run time.

use libffi::middle::{self, Cif, CodePtr};

use super::frame::Frame;
use crate::catalogue::{Shape, Type};

/// The most arguments of a direct call. x86-64 and aarch64 pass each integer in a register or in an
/// 8-byte slot of the stack, which the caller clears. riscv64 wants 32-bit arguments sign-extended.
const DIRECT_WORDS: usize = 6;
const HAS_DIRECT_CALLS: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
type Direct = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u32;

/// How to call a function that returns an error code.
pub enum Signature {
    /// Each argument is an integer or a pointer. Calling such a function without libffi saves about 2%
    /// of a run of 4,000 small instances on an H200.
    Words,
    Other(Cif),
}

// SAFETY: a signature is plain data that belongs to no thread, and libffi only reads it.
unsafe impl Send for Signature {}
// SAFETY: likewise.
unsafe impl Sync for Signature {}

impl Signature {
    pub fn of(parameters: &[(&str, Type)]) -> Self {
        let types = parameters.iter().map(|&(_, of_type)| of_type);
        let is_word =
            |it: Type| !matches!(it.shape, Shape::Float | Shape::Struct(_) | Shape::Array(_));
        if HAS_DIRECT_CALLS && types.len() <= DIRECT_WORDS && types.clone().all(is_word) {
            return Self::Words;
        }
        Self::Other(Cif::new(types.map(ffi_type), middle::Type::u32()))
    }

    /// # Safety
    /// The function at `address` has this signature, and may be called with the frame's arguments.
    pub unsafe fn call(&self, address: usize, frame: &mut Frame) -> u32 {
        let arguments = frame.pointers();
        // SAFETY: the caller's promise. Each argument has a word of the frame to itself, and a
        // function ignores the words past its parameters.
        unsafe {
            match self {
                Self::Words => {
                    let word =
                        |index: usize| arguments.get(index).map_or(0, |it| *it.cast::<u64>());
                    let [a, b, c, d, e, f] = std::array::from_fn(word);
                    std::mem::transmute::<usize, Direct>(address)(a, b, c, d, e, f)
                }
                Self::Other(cif) => {
                    let code = CodePtr(address as *mut _);
                    libffi::low::call(cif.as_raw_ptr(), code, arguments.as_mut_ptr())
                }
            }
        }
    }
}

fn ffi_type(of_type: Type) -> middle::Type {
    let unsigned = |size| match size {
        1 => middle::Type::u8(),
        2 => middle::Type::u16(),
        4 => middle::Type::u32(),
        _ => middle::Type::u64(),
    };
    match (of_type.shape, of_type.size) {
        (Shape::Float, 4) => middle::Type::f32(),
        (Shape::Float, _) => middle::Type::f64(),
        (Shape::Signed, 4) => middle::Type::i32(),
        // No struct that CUDA takes by value has a float, so only its size and alignment matter.
        (Shape::Struct(_), size) => {
            middle::Type::structure((0..size / of_type.align).map(|_| unsigned(of_type.align)))
        }
        (_, size) => unsigned(size),
    }
}
