//! The two sides of a 2D or 3D copy, in the structs that each API takes.

use super::builder::Builder;
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{Extent, Surface};
use crate::spec::words::MemoryKind;

type Fields = Vec<(&'static str, Value)>;

/// One side of a copy, as CUDA is told of it.
#[derive(Clone)]
pub struct Surface3d {
    /// The address of linear memory, or an array's handle.
    pub start: Value,
    pub is_array: bool,
    pub on_host: bool,
    pub origin: Extent,
    /// Both are 0 for an array.
    pub pitch: Value,
    pub rows: u64,
}

pub fn of(
    b: &Builder,
    Surface {
        region,
        origin,
        pitch,
        rows,
    }: Surface,
) -> Surface3d {
    let buffer = b.instance.buffer(region.buffer);
    let is_array = buffer.kind == MemoryKind::Array;
    let has_own_pitch = buffer.extent.is_some_and(|extent| extent.bytes == pitch);
    let (start, pitch, rows) = match (is_array, has_own_pitch) {
        (true, _) => (Slot::Buffer(region.buffer).into(), 0.into(), 0),
        (false, true) => (b.address(region), Slot::Pitch(region.buffer).into(), rows),
        (false, false) => (b.address(region), pitch.into(), rows),
    };
    // An array has no address for a view's offset to be part of.
    let bytes = origin.bytes + if is_array { region.offset } else { 0 };
    let origin = Extent { bytes, ..origin };
    Surface3d {
        start,
        is_array,
        on_host: buffer.kind.is_on_host(),
        origin,
        pitch,
        rows,
    }
}

impl Surface3d {
    /// The address of the first byte of one slice of the box.
    pub fn address_of(&self, slice: u64) -> Value {
        // Only a step that expects an error can make these wrap.
        let slices = self.origin.slices + slice;
        let rows = slices
            .wrapping_mul(self.rows)
            .wrapping_add(self.origin.rows);
        let (rows, skipped) = match self.pitch {
            Value::Number(pitch) => (0, rows.wrapping_mul(pitch as u64)),
            _ => (rows, 0),
        };
        let advance = |start: u64| start.wrapping_add(skipped).wrapping_add(self.origin.bytes);
        match self.start {
            Value::Within { buffer, bytes, .. } => Value::Within {
                buffer,
                rows,
                bytes: advance(bytes),
            },
            Value::Address(address) => Value::Address(advance(address)),
            _ => Value::NULL,
        }
    }

    pub fn pitched_pointer(&self) -> Value {
        let pitch = || self.pitch.clone();
        values!["ptr": self.start.clone(), "pitch": pitch(), "xsize": pitch(), "ysize": self.rows]
    }

    /// A 2D copy knows no slices, so those before the origin count as rows.
    fn flattened(mut self) -> Self {
        self.origin.rows += self.origin.slices * self.rows;
        self.origin.slices = 0;
        Self { rows: 0, ..self }
    }

    fn driver_fields(self, names: [&'static str; 9], unified: bool, fields: &mut Fields) {
        let [x, y, z, memory_type, host, device, array, pitch, height] = names;
        let (kind, place) = match self {
            Self { is_array: true, .. } => (CU_MEMORYTYPE_ARRAY, array),
            _ if unified => (CU_MEMORYTYPE_UNIFIED, device),
            Self { on_host: true, .. } => (CU_MEMORYTYPE_HOST, host),
            Self { on_host: false, .. } => (CU_MEMORYTYPE_DEVICE, device),
        };
        let Extent {
            bytes,
            rows,
            slices,
        } = self.origin;
        let given = |(name, number): (_, u64)| (number > 0).then(|| (name, number.into()));
        fields.extend(
            [(x, bytes), (y, rows), (z, slices)]
                .into_iter()
                .filter_map(given),
        );
        fields.extend([
            (memory_type, kind.into()),
            (place, self.start),
            (pitch, self.pitch),
        ]);
        fields.extend(given((height, self.rows)));
    }

    fn runtime_fields(self, [array, pointer, position]: [&'static str; 3], fields: &mut Fields) {
        let Extent {
            bytes,
            rows,
            slices,
        } = self.origin;
        if self.origin != Extent::default() {
            fields.push((position, values!["x": bytes, "y": rows, "z": slices]));
        }
        fields.push(if self.is_array {
            (array, self.start)
        } else {
            (pointer, self.pitched_pointer())
        });
    }
}

/// The names of one side's fields.
macro_rules! prefixed {
    ($prefix:literal: $($name:ident)+) => {
        [$(concat!($prefix, stringify!($name))),+]
    };
}

fn driver_copy(from: Surface3d, to: Surface3d, extent: Extent, unified: bool) -> Fields {
    let mut fields = Vec::with_capacity(12);
    let names = prefixed!("src": XInBytes Y Z MemoryType Host Device Array Pitch Height);
    from.driver_fields(names, unified, &mut fields);
    let names = prefixed!("dst": XInBytes Y Z MemoryType Host Device Array Pitch Height);
    to.driver_fields(names, unified, &mut fields);
    fields.extend([
        ("WidthInBytes", extent.bytes.into()),
        ("Height", extent.rows.into()),
    ]);
    fields
}

/// The fields of a `CUDA_MEMCPY2D`.
pub fn driver_copy_2d(from: Surface3d, to: Surface3d, extent: Extent, unified: bool) -> Fields {
    driver_copy(from.flattened(), to.flattened(), extent, unified)
}

/// The fields of a `CUDA_MEMCPY3D`, which its peer form has too.
pub fn driver_copy_3d(from: Surface3d, to: Surface3d, extent: Extent, unified: bool) -> Fields {
    let mut fields = driver_copy(from, to, extent, unified);
    fields.push(("Depth", extent.slices.into()));
    fields
}

/// The fields that `cudaMemcpy3DParms` and its peer form have in common.
pub fn runtime_copy_3d(from: Surface3d, to: Surface3d, extent: Extent) -> Fields {
    let mut fields = Vec::with_capacity(7);
    from.runtime_fields(prefixed!("src": Array Ptr Pos), &mut fields);
    to.runtime_fields(prefixed!("dst": Array Ptr Pos), &mut fields);
    fields.push(("extent", runtime_extent(extent)));
    fields
}

pub fn runtime_extent(extent: Extent) -> Value {
    values!["width": extent.bytes, "height": extent.rows, "depth": extent.slices]
}

/// The runtime's name for the direction of a copy.
pub fn direction(from_host: bool, to_host: bool, unified: bool) -> Constant {
    match (from_host, to_host) {
        _ if unified => cudaMemcpyDefault,
        (true, true) => cudaMemcpyHostToHost,
        (true, false) => cudaMemcpyHostToDevice,
        (false, true) => cudaMemcpyDeviceToHost,
        (false, false) => cudaMemcpyDeviceToDevice,
    }
}
