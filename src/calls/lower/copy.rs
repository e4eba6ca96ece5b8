//! Copies. Each is the synchronous call without a stream, and the `Async` call with one.

use super::builder::Builder;
use super::surface::{direction, driver_copy_2d, driver_copy_3d, runtime_copy_3d};
use super::{context, surface};
use crate::calls::value::Value::{Array, Bytes, Out, Struct};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{BoxCopy, Extent, Region, Route, StreamId, Surface};
use crate::spec::words::{ElementType, MemoryKind};

pub fn direction_of(b: &Builder, from: Region, to: Region, unified: bool) -> Constant {
    direction(b.kind(from).is_on_host(), b.kind(to).is_on_host(), unified)
}

pub fn linear(b: &mut Builder, from: Region, to: Region, route: Route, stream: Option<StreamId>) {
    if has_an_array(b, from, to) {
        return copy_with_an_array(b, from, to, route, stream);
    }
    let kind = direction_of(b, from, to, b.instance.is_unified(from, to, route));
    let size = Bytes(from.size);
    let [source, target] = [from, to].map(|side| context::peer(b, side));
    let from = b.address(from);
    let to = b.address(to);
    let (functions, arguments) = if route == Route::Peer {
        let functions = b.pick(
            [cudaMemcpyPeer, cudaMemcpyPeerAsync],
            [cuMemcpyPeer, cuMemcpyPeerAsync],
        );
        (functions, values![to, target, from, source, size])
    } else if b.is_runtime() {
        ([cudaMemcpy, cudaMemcpyAsync], values![to, from, size, kind])
    } else if kind == cudaMemcpyHostToDevice {
        ([cuMemcpyHtoD, cuMemcpyHtoDAsync], vec![to, from, size])
    } else if kind == cudaMemcpyDeviceToHost {
        ([cuMemcpyDtoH, cuMemcpyDtoHAsync], vec![to, from, size])
    } else if kind == cudaMemcpyDeviceToDevice {
        ([cuMemcpyDtoD, cuMemcpyDtoDAsync], vec![to, from, size])
    } else {
        ([cuMemcpy, cuMemcpyAsync], vec![to, from, size])
    };
    b.blocking_or_async(functions, arguments, stream);
}

pub fn has_an_array(b: &Builder, from: Region, to: Region) -> bool {
    [from, to]
        .iter()
        .any(|&side| b.kind(side) == MemoryKind::Array)
}

/// The driver has calls of its own for most copies of one-dimensional arrays. The rest are 2D.
fn copy_with_an_array(
    b: &mut Builder,
    from: Region,
    to: Region,
    route: Route,
    stream: Option<StreamId>,
) {
    let is_array = |side| b.kind(side) == MemoryKind::Array;
    let on_host = b.kind(from).is_on_host() || b.kind(to).is_on_host();
    let has_own_call = !b.is_runtime() && route == Route::Directed && (on_host || stream.is_none());
    let functions = match (is_array(from), is_array(to), on_host) {
        _ if !has_own_call => return copy_box(b, &as_one_row(from, to, route), stream),
        (true, true, _) => [cuMemcpyAtoA; 2],
        (true, _, true) => [cuMemcpyAtoH, cuMemcpyAtoHAsync],
        (true, _, false) => [cuMemcpyAtoD; 2],
        (false, _, true) => [cuMemcpyHtoA, cuMemcpyHtoAAsync],
        (false, _, false) => [cuMemcpyDtoA; 2],
    };
    let side = |side: Region| match is_array(side) {
        true => values![Slot::Buffer(side.buffer), side.offset],
        false => vec![b.address(side)],
    };
    let arguments = [side(to), side(from), vec![Bytes(from.size)]].concat();
    b.blocking_or_async(functions, arguments, stream);
}

pub fn copy_box(b: &mut Builder, copy: &BoxCopy, stream: Option<StreamId>) {
    let unified = b
        .instance
        .is_unified(copy.from.region, copy.to.region, copy.route);
    let from = surface::of(b, copy.from);
    let to = surface::of(b, copy.to);
    let peers = [copy.from, copy.to].map(|side| Value::from(context::peer(b, side.region)));
    // Between two arrays, only the runtime's 3D call takes a stream.
    let needs_3d = b.is_runtime() && from.is_array && to.is_array && stream.is_some();
    let (functions, parameters) = if copy.route == Route::Peer && b.is_runtime() {
        let mut fields = runtime_copy_3d(from, to, copy.extent);
        fields.extend(["srcDevice", "dstDevice"].into_iter().zip(peers));
        ([cudaMemcpy3DPeer, cudaMemcpy3DPeerAsync], Struct(fields))
    } else if copy.route == Route::Peer {
        let mut fields = driver_copy_3d(from, to, copy.extent, unified);
        fields.extend(["srcContext", "dstContext"].into_iter().zip(peers));
        ([cuMemcpy3DPeer, cuMemcpy3DPeerAsync], Struct(fields))
    } else if copy.three_d || needs_3d {
        let functions = b.pick(
            [cudaMemcpy3D, cudaMemcpy3DAsync],
            [cuMemcpy3D, cuMemcpy3DAsync],
        );
        (functions, parameters(b, copy, unified))
    } else if b.is_runtime() {
        return runtime_copy_2d(b, copy, unified, stream);
    } else {
        // The plain synchronous call may refuse a tight pitch.
        let fields = driver_copy_2d(from, to, copy.extent, unified);
        ([cuMemcpy2DUnaligned, cuMemcpy2DAsync], Struct(fields))
    };
    b.blocking_or_async(functions, vec![parameters], stream);
}

/// The struct that 3D copies and copy nodes take.
pub fn parameters(b: &Builder, copy: &BoxCopy, unified: bool) -> Value {
    let from = surface::of(b, copy.from);
    let to = surface::of(b, copy.to);
    if !b.is_runtime() {
        return Struct(driver_copy_3d(from, to, copy.extent, unified));
    }
    let mut fields = runtime_copy_3d(from, to, copy.extent);
    fields.push((
        "kind",
        direction_of(b, copy.from.region, copy.to.region, unified).into(),
    ));
    Struct(fields)
}

fn runtime_copy_2d(b: &mut Builder, copy: &BoxCopy, unified: bool, stream: Option<StreamId>) {
    let from = surface::of(b, copy.from);
    let to = surface::of(b, copy.to);
    let functions = match (from.is_array, to.is_array) {
        (false, false) => [cudaMemcpy2D, cudaMemcpy2DAsync],
        (false, true) => [cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync],
        (true, false) => [cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync],
        (true, true) => [cudaMemcpy2DArrayToArray; 2],
    };
    let mut arguments = Vec::with_capacity(10);
    for side in [to, from] {
        if side.is_array {
            arguments.extend([
                side.start,
                side.origin.bytes.into(),
                side.origin.rows.into(),
            ]);
        } else {
            arguments.extend([side.address_of(0), side.pitch]);
        }
    }
    let kind = direction_of(b, copy.from.region, copy.to.region, unified);
    arguments.extend([
        copy.extent.bytes.into(),
        copy.extent.rows.into(),
        kind.into(),
    ]);
    b.blocking_or_async(functions, arguments, stream);
}

pub fn batch(b: &mut Builder, copies: &[(Region, Region)], stream: Value) {
    let (from, sizes) = b.ranges(copies.iter().map(|copy| copy.0));
    let (to, _) = b.ranges(copies.iter().map(|copy| copy.1));
    let order = b.pick(
        cudaMemcpySrcAccessOrderStream,
        CU_MEMCPY_SRC_ACCESS_ORDER_STREAM,
    );
    let attributes = values!["srcAccessOrder": order];
    let mut arguments = values![
        to,
        from,
        sizes,
        copies.len(),
        attributes,
        Array(values![0]),
        1
    ];
    if b.is_cuda_12() {
        arguments.push(Out(Slot::Local("failed_index", ElementType::U64)));
    }
    arguments.push(stream);
    b.either(cudaMemcpyBatchAsync, cuMemcpyBatchAsync, arguments);
}

pub fn as_one_row(from: Region, to: Region, route: Route) -> BoxCopy {
    let extent = Extent {
        bytes: from.size,
        rows: 1,
        slices: 1,
    };
    BoxCopy {
        from: Surface::row(from),
        to: Surface::row(to),
        extent,
        three_d: false,
        route,
    }
}
