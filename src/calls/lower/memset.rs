//! Memsets, as calls and as graph nodes.

use super::builder::Builder;
use super::surface;
use super::surface::runtime_extent;
use crate::calls::value::{Value, values};
use crate::catalogue::names::*;
use crate::plan::{Extent, Memset, StreamId};
use crate::spec::words::ElementType::{U8, U16};

pub fn lower(b: &mut Builder, memset: &Memset, stream: Option<StreamId>) {
    if !b.is_runtime() {
        return driver_memset(b, memset, stream);
    }
    let Memset { extent, value, .. } = *memset;
    let to = surface::of(b, memset.to);
    let (functions, arguments) = match memset.dimensions {
        1 => (
            [cudaMemset, cudaMemsetAsync],
            values![to.start, value, Value::Bytes(extent.bytes)],
        ),
        2 => (
            [cudaMemset2D, cudaMemset2DAsync],
            values![to.start, to.pitch, value, extent.bytes, extent.rows],
        ),
        _ => (
            [cudaMemset3D, cudaMemset3DAsync],
            values![to.pitched_pointer(), value, runtime_extent(extent)],
        ),
    };
    b.blocking_or_async(functions, arguments, stream);
}

/// The driver has no 3D memset, so it takes one 2D call for each slice unless they adjoin.
fn driver_memset(b: &mut Builder, memset: &Memset, stream: Option<StreamId>) {
    let functions = match (memset.dimensions, memset.element) {
        (1, U8) => [cuMemsetD8, cuMemsetD8Async],
        (1, U16) => [cuMemsetD16, cuMemsetD16Async],
        (1, _) => [cuMemsetD32, cuMemsetD32Async],
        (_, U8) => [cuMemsetD2D8, cuMemsetD2D8Async],
        (_, U16) => [cuMemsetD2D16, cuMemsetD2D16Async],
        (_, _) => [cuMemsetD2D32, cuMemsetD2D32Async],
    };
    let to = surface::of(b, memset.to);
    let count = memset.extent.bytes / memset.element.size();
    if memset.dimensions == 1 {
        return b.blocking_or_async(functions, values![to.start, memset.value, count], stream);
    }
    let Extent { rows, slices, .. } = with_adjoining_slices_merged(memset);
    for slice in 0..slices {
        let arguments = values![
            to.address_of(slice),
            to.pitch.clone(),
            memset.value,
            count,
            rows
        ];
        b.blocking_or_async(functions, arguments, stream);
    }
}

/// A node is at most 2D, and planning lets it have several slices only if they adjoin.
pub fn node_parameters(b: &Builder, memset: &Memset) -> Value {
    let to = surface::of(b, memset.to);
    values![
        "dst": to.start,
        "pitch": to.pitch,
        "value": memset.value,
        "elementSize": memset.element.size(),
        "width": memset.extent.bytes / memset.element.size(),
        "height": with_adjoining_slices_merged(memset).rows,
    ]
}

fn with_adjoining_slices_merged(memset: &Memset) -> Extent {
    let extent = memset.extent;
    if extent.slices > 1 && extent.rows != memset.to.rows {
        return extent;
    }
    Extent {
        rows: extent.rows.saturating_mul(extent.slices),
        slices: 1,
        ..extent
    }
}
