//! Calls a C function whose signature is known only at run time.

use libffi::middle::{self, Cif, CodePtr};

use super::frame::Frame;
use crate::catalogue::{Shape, Type};

/// How to call a function that returns an error code.
pub struct Signature(Cif);

// SAFETY: a signature is plain data that belongs to no thread, and libffi only reads it.
unsafe impl Send for Signature {}
// SAFETY: likewise.
unsafe impl Sync for Signature {}

impl Signature {
    pub fn of(parameters: &[(&str, Type)]) -> Self {
        let types = parameters.iter().map(|&(_, of_type)| ffi_type(of_type));
        Self(Cif::new(types, middle::Type::u32()))
    }

    /// # Safety
    /// The function at `address` has this signature, and may be called with the frame's arguments.
    pub unsafe fn call(&self, address: usize, frame: &mut Frame) -> u32 {
        let (code, arguments) = (CodePtr(address as *mut _), frame.pointers());
        // SAFETY: the caller's promise.
        unsafe { libffi::low::call(self.0.as_raw_ptr(), code, arguments.as_mut_ptr()) }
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
