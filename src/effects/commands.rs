//! The work that a function gives a stream, or that a graph node holds.

use super::copies::{copy, copy_batch, decompress, fabric_batch, memset, operand_copy};
use super::fields::{Members, is, number};
use super::{Allocator, ByteRange, Command, KernelLaunch, Known, Processor, Value};
use crate::catalogue::names::*;
use crate::spec::words::{PoolKind, WaitUntil};

pub type Commands<V> = Known<Vec<Command<V>>, V>;

/// What a function queues, by its name less the API's prefix and `Async`. `None` if it is no such
/// function.
pub fn queued<V: Value>(name: &str, call: &Members<V>) -> Known<Option<Vec<Command<V>>>, V> {
    let exec = || call.get("hGraphExec|graphExec");
    let command = match name {
        "MemcpyBatch" => return copy_batch(call).map(Some),
        "Memcpy3DBatch" => return call.each("opList", "numOps", operand_copy).map(Some),
        "Memcpy3DWithAttributes" => operand_copy(&call.within("op"))?,
        _ if name.starts_with("Memcpy") => copy(name, &call.within("pCopy|p"))?,
        _ if name.starts_with("Memset") => memset(name, call)?,
        "FabricCpyBatch" => return fabric_batch(call).map(Some),
        "MemBatchDecompress" => return decompress(call).map(Some),
        _ if name.starts_with("LaunchKernel") || name == "LaunchCooperativeKernel" => kernel(call)?,
        // Earlier calls have stored the arguments in the function.
        "Launch" | "LaunchGrid" => return Err(call.get("f")),
        "LaunchHostFunc" | "StreamAddCallback" => Command::HostFunction,
        "EventRecord" | "EventRecordWithFlags" | "StreamWaitEvent" => {
            let external = call.has("flags|Flags", CU_EVENT_RECORD_EXTERNAL)?;
            event(name.contains("Wait"), call.get("hEvent|event"), external)
        }
        "MemPrefetch" => Command::Prefetch(call.bytes("devPtr", "count"), processor(call)?),
        "MemPrefetchBatch" => return migrations(false, call).map(Some),
        "MemDiscardBatch" | "MemDiscardAndPrefetchBatch" => {
            return migrations(true, call).map(Some);
        }
        "StreamAttachMem" => {
            Command::Attach(call.bytes("devPtr|dptr", "length"), call.number("flags")?)
        }
        "StreamWriteValue32" | "StreamWriteValue64" | "StreamWaitValue32" | "StreamWaitValue64" => {
            stream_value(name.contains("Wait"), name.ends_with("64"), call)?
        }
        "StreamBatchMemOp" => return call.each("paramArray", "count", memory_operation).map(Some),
        "GraphLaunch" => Command::LaunchGraph(exec()),
        "GraphUpload" => Command::UploadGraph(exec()),
        "MemMapArray" | "GraphicsMapResources" | "GraphicsUnmapResources" => Command::Other,
        "SignalExternalSemaphores" | "WaitExternalSemaphores" => Command::Other,
        _ => return Ok(None),
    };
    Ok(Some(vec![command]))
}

/// What a node holds. `kind` and `form` are the parts of the function's name around `Node`, and
/// with no kind the parameters state it.
pub fn node<V: Value>(kind: &str, form: &str, call: &Members<V>) -> Commands<V> {
    /// Each kind, and its member of the parameters' union, in the order of `CUgraphNodeType`.
    const KINDS: &str = "Kernel:kernel Memcpy:memcpy.copyParams Memset:memset Host:host \
        ChildGraph:graph - EventWait:eventWait EventRecord:eventRecord - - MemAlloc:alloc \
        MemFree:free BatchMemOp:memOp Conditional:conditional MemcpyBatch:memcpyBatch - - - \
        FabricCpyBatch:fabricCpyBatch";
    let paths = "nodeParams|pNodeParams|copyParams|pCopyParams|memsetParams|pMemsetParams";
    let fields = call.within(paths);
    Ok(vec![match kind {
        "" => {
            let found = KINDS.split(' ').nth(fields.number("type")? as usize);
            let (kind, member) = found.and_then(|it| it.split_once(':')).unwrap_or_default();
            match fields.find(member) {
                Some(inner) => return node(kind, "", &Members::Struct(inner)),
                None => Command::Other,
            }
        }
        "Kernel" => kernel(&fields)?,
        "Memcpy" => copy(form, &fields)?,
        "MemcpyBatch" => return copy_batch(&fields),
        "FabricCpyBatch" => return fabric_batch(&fields),
        "Memset" => memset("", &fields)?,
        "Host" => Command::HostFunction,
        "ChildGraph" => Command::Child {
            graph: fields.get("childGraph|graph"),
            moved: fields.is("ownership", CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE)?,
        },
        "EventRecord" | "EventWait" => event(kind == "EventWait", fields.get("event"), true),
        "MemAlloc" => {
            let source = Allocator::Graph(pool_kind(&fields)?);
            Command::Allocate(fields.get("dptr"), fields.get("bytesize"), source)
        }
        "MemFree" => Command::Free(fields.get("dptr")),
        "BatchMemOp" => return fields.each("paramArray", "count", memory_operation),
        "Conditional" if fields.is("type", CU_GRAPH_COND_TYPE_WHILE)? => Command::Loop,
        _ => Command::Other,
    }])
}

fn event<V>(waits: bool, event: V, external: bool) -> Command<V> {
    match waits {
        true => Command::Wait { event, external },
        false => Command::Record { event, external },
    }
}

pub fn pool_kind<V: Value>(fields: &Members<V>) -> Known<PoolKind, V> {
    let pool = fields.within("poolProps");
    let is_on_host = pool.number("location.type")? > CU_MEM_LOCATION_TYPE_DEVICE.value() as u64;
    Ok(
        match pool.is("allocType|type", CU_MEM_ALLOCATION_TYPE_MANAGED)? {
            true => PoolKind::Managed,
            false if is_on_host => PoolKind::Pinned,
            false => PoolKind::Device,
        },
    )
}

pub fn kernel<V: Value>(launch: &Members<V>) -> Known<Command<V>, V> {
    let mut packed = None;
    if let Some(extra) = launch.find("extra").filter(|extra| !extra.is_null()) {
        let entry = |index| extra.element(index).ok_or_else(|| extra.clone());
        for index in (0..).step_by(2) {
            match number(&entry(index)?)? {
                key if is(key, CU_LAUNCH_PARAM_END) => break,
                key if is(key, CU_LAUNCH_PARAM_BUFFER_POINTER) => packed = Some(entry(index + 1)?),
                _ => {}
            }
        }
    }
    Ok(Command::Kernel(KernelLaunch {
        function: launch.get("f|func|function"),
        parameters: launch.get("kernelParams|args"),
        packed,
    }))
}

/// The processor that a call names, by a `CUmemLocation` or else by a device's ordinal.
pub fn processor<V: Value>(call: &Members<V>) -> Known<Processor<V>, V> {
    let location = call.within("location");
    let is_cpu = |ordinal: u64| ordinal as i32 == CU_DEVICE_CPU.value() as i32;
    Ok(match call.find("dstDevice|device") {
        Some(device) if !device.number().is_some_and(is_cpu) => Processor::Device(device),
        None if location.is("type", CU_MEM_LOCATION_TYPE_DEVICE)? => {
            Processor::Device(location.get("id"))
        }
        _ => Processor::Host,
    })
}

/// A batch of prefetches or of discards.
fn migrations<V: Value>(discards: bool, call: &Members<V>) -> Commands<V> {
    let (addresses, sizes) = (call.list("dptrs", "count")?, call.list("sizes", "count")?);
    let (count, mut commands) = (sizes.len(), vec![]);
    let places = match call.find("prefetchLocs") {
        Some(_) => call.settings("prefetchLocs", "prefetchLocIdxs", "numPrefetchLocs", count)?,
        None => vec![None; count],
    };
    for ((address, size), place) in addresses.into_iter().zip(sizes).zip(places) {
        let bytes = ByteRange(address, number(&size));
        let to = place.as_ref().map(processor).transpose()?;
        commands.push(match discards {
            true => Command::Discard(bytes, to),
            false => Command::Prefetch(bytes, to.unwrap_or(Processor::Host)),
        });
    }
    Ok(commands)
}

fn word<V>(address: V, is_wide: bool) -> ByteRange<V> {
    ByteRange(address, Ok(if is_wide { 8 } else { 4 }))
}

fn stream_value<V: Value>(waits: bool, is_wide: bool, fields: &Members<V>) -> Known<Command<V>, V> {
    use WaitUntil::{And, AtLeast, Equal, Nor};
    let word = word(fields.get("addr|address"), is_wide);
    let value = fields.get(if is_wide { "value64|value" } else { "value" });
    let until = [AtLeast, Equal, And, Nor][fields.number("flags")? as usize % 4];
    Ok(match waits {
        true => Command::WaitValue(word, number(&value)?, until),
        false => Command::WriteValue(word, value),
    })
}

/// One operation of a `cuStreamBatchMemOp`.
fn memory_operation<V: Value>(union: &Members<V>) -> Known<Command<V>, V> {
    let (wait, write) = (union.within("waitValue"), union.within("writeValue"));
    let reduction = union.within("atomicReduction");
    match (union.number("operation")?, reduction.find("address")) {
        (code, _) if is(code, CU_STREAM_MEM_OP_WAIT_VALUE_32) => stream_value(true, false, &wait),
        (code, _) if is(code, CU_STREAM_MEM_OP_WAIT_VALUE_64) => stream_value(true, true, &wait),
        (code, _) if is(code, CU_STREAM_MEM_OP_WRITE_VALUE_32) => {
            stream_value(false, false, &write)
        }
        (code, _) if is(code, CU_STREAM_MEM_OP_WRITE_VALUE_64) => stream_value(false, true, &write),
        (code, Some(address)) if is(code, CU_STREAM_MEM_OP_ATOMIC_REDUCTION) => {
            let is_wide = reduction.is("dataType", CU_STREAM_ATOMIC_REDUCTION_UNSIGNED_64)?;
            Ok(Command::Write(word(address, is_wide)))
        }
        _ => Ok(Command::Other),
    }
}
