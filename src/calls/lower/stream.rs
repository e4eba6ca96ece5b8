//! Streams, events, values that streams write or wait for, and the host's waits.

use super::builder::Builder;
use crate::calls::action::Handling;
use crate::calls::value::Value::Out;
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{EventId, Region, StreamId, SyncTarget};
use crate::spec::words::WaitUntil;

pub fn non_blocking(b: &Builder) -> Constant {
    b.pick(cudaStreamNonBlocking, CU_STREAM_NON_BLOCKING)
}

pub fn create(b: &mut Builder, id: StreamId, blocking: bool, priority: Option<i32>) {
    let flags = match blocking {
        true => b.pick(cudaStreamDefault, CU_STREAM_DEFAULT),
        false => non_blocking(b),
    };
    let stream = Out(Slot::Stream(id));
    match priority {
        None => b.either(
            cudaStreamCreateWithFlags,
            cuStreamCreate,
            values![stream, flags],
        ),
        Some(priority) => b.either(
            cudaStreamCreateWithPriority,
            cuStreamCreateWithPriority,
            values![stream, flags, priority],
        ),
    }
}

pub fn create_event(b: &mut Builder, id: EventId, timing: bool, blocking: bool, shared: bool) {
    let no_timing = b.pick(cudaEventDisableTiming, CU_EVENT_DISABLE_TIMING);
    let flags = Value::flags([
        (no_timing, !timing),
        (
            b.pick(cudaEventBlockingSync, CU_EVENT_BLOCKING_SYNC),
            blocking,
        ),
        (b.pick(cudaEventInterprocess, CU_EVENT_INTERPROCESS), shared),
    ]);
    let arguments = vec![Out(Slot::Event(id)), flags];
    b.either(cudaEventCreateWithFlags, cuEventCreate, arguments);
}

pub fn record(b: &mut Builder, event: EventId, external: bool, stream: Value) {
    if !external {
        return b.either(cudaEventRecord, cuEventRecord, values![event, stream]);
    }
    let flags = b.pick(cudaEventRecordExternal, CU_EVENT_RECORD_EXTERNAL);
    let arguments = values![event, stream, flags];
    b.either(cudaEventRecordWithFlags, cuEventRecordWithFlags, arguments);
}

pub fn wait(b: &mut Builder, event: EventId, external: bool, stream: Value) {
    let flags = Value::flags([(
        b.pick(cudaEventWaitExternal, CU_EVENT_WAIT_EXTERNAL),
        external,
    )]);
    b.either(
        cudaStreamWaitEvent,
        cuStreamWaitEvent,
        values![stream, event, flags],
    );
}

pub fn sync(b: &mut Builder, target: SyncTarget) {
    match target {
        SyncTarget::Stream(id) => {
            b.either(
                cudaStreamSynchronize,
                cuStreamSynchronize,
                vec![b.stream(id)],
            );
        }
        SyncTarget::Event(id) => b.either(cudaEventSynchronize, cuEventSynchronize, values![id]),
        SyncTarget::Device => b.either(cudaDeviceSynchronize, cuCtxSynchronize, vec![]),
    }
}

pub fn ask_if_done(b: &mut Builder, target: SyncTarget, handling: Handling) {
    let (function, handle) = match target {
        SyncTarget::Stream(id) => (b.pick(cudaStreamQuery, cuStreamQuery), b.stream(id)),
        SyncTarget::Event(id) => (b.pick(cudaEventQuery, cuEventQuery), id.into()),
        SyncTarget::Device => return sync(b, target),
    };
    b.call_with(handling, function, vec![handle]);
}

/// The runtime has no functions for values, so both APIs call the driver's.
pub fn write_value(b: &mut Builder, to: Region, value: u64, stream: Value) {
    let function = if to.size == 8 {
        cuStreamWriteValue64
    } else {
        cuStreamWriteValue32
    };
    let arguments = values![stream, b.device_address(to), value, 0];
    b.call(function, arguments);
}

pub fn wait_value(b: &mut Builder, on: Region, value: u64, until: WaitUntil, stream: Value) {
    let function = if on.size == 8 {
        cuStreamWaitValue64
    } else {
        cuStreamWaitValue32
    };
    let until = match until {
        WaitUntil::Equal => CU_STREAM_WAIT_VALUE_EQ,
        WaitUntil::AtLeast => CU_STREAM_WAIT_VALUE_GEQ,
        WaitUntil::And => CU_STREAM_WAIT_VALUE_AND,
        WaitUntil::Nor => CU_STREAM_WAIT_VALUE_NOR,
    };
    let arguments = values![stream, b.device_address(on), value, until];
    b.call(function, arguments);
}
