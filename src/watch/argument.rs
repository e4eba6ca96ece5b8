//! A recorded call's arguments, as `effects/` reads them.

use super::record::number;
use crate::catalogue::{Shape, Type};
use crate::effects::Value;

/// Stands for the bytes of any null struct.
static ZEROS: [u8; 4096] = [0; 4096];

/// An argument, or a part of one or of what it points to.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    of_type: Type,
    /// `None` if the shim has not copied them.
    bytes: Option<&'a [u8]>,
    regions: &'a [(u64, &'a [u8])],
}

impl<'a> Argument<'a> {
    /// `regions` are the shim's copies of what the call's arguments point to, each with its address.
    pub fn new(of_type: Type, bytes: &'a [u8], regions: &'a [(u64, &'a [u8])]) -> Self {
        Self {
            of_type,
            bytes: Some(bytes),
            regions,
        }
    }

    pub fn zero(of_type: Type) -> Self {
        Self {
            of_type,
            bytes: ZEROS.get(..of_type.size),
            regions: &[],
        }
    }

    /// Its number, or 0 if that is not known.
    pub fn word(&self) -> u64 {
        self.number().unwrap_or(0)
    }

    /// What CUDA has written to this out parameter.
    pub fn result(&self) -> u64 {
        self.element(0).map_or(0, |result| result.word())
    }

    fn part(&self, offset: usize, of_type: Type) -> Self {
        let range = offset..offset + of_type.size;
        let bytes = self.bytes.and_then(|bytes| bytes.get(range));
        Self {
            of_type,
            bytes,
            ..*self
        }
    }

    fn pointee(&self, index: u64, of_type: Type) -> Self {
        let within = |&(start, bytes): &(u64, _)| {
            let offset = self.number()?.checked_sub(start)? + index * of_type.size as u64;
            <[u8]>::get(bytes, offset as usize..)?.get(..of_type.size)
        };
        match self.is_null() {
            true => Self::zero(of_type),
            false => Self {
                of_type,
                bytes: self.regions.iter().find_map(within),
                ..*self
            },
        }
    }
}

impl Value for Argument<'_> {
    fn number(&self) -> Option<u64> {
        self.bytes.filter(|bytes| bytes.len() <= 8).map(number)
    }

    fn field(&self, name: &str) -> Option<Self> {
        let pointee = self.of_type.pointee();
        let whole = pointee.map_or(*self, |it| self.pointee(0, it));
        let field = whole.of_type.field(name)?;
        Some(whole.part(field.offset, field.of_type))
    }

    fn element(&self, index: u64) -> Option<Self> {
        let element = match self.of_type.shape {
            Shape::Pointer(element) => self.pointee(index, element),
            Shape::Array(element) => self.part(index as usize * element.size, element),
            _ => return None,
        };
        element.bytes.and(Some(element))
    }

    fn element_size(&self) -> Option<u64> {
        None
    }
}
