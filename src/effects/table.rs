//! The table of functions. A row names a function less its `cu` or `cuda`, so most serve both APIs.

use super::commands::{self, pool_kind, processor};
use super::copies::EXTENT;
use super::fields::{Members, is, number};
use super::{
    AddedNode, Allocator, Awaited, ByteRange, Command, Effect, Known, NewMemory, Object, Setting,
    Value,
};
use crate::catalogue::names::*;
use crate::catalogue::{EntryPoint, Function};
use crate::spec::words::CaptureMode;

type Effects<V> = Known<Option<Vec<Effect<V>>>, V>;

/// Whether the name holds any of the parts, which are separated by `|`.
pub fn has_any(name: &str, parts: &str) -> bool {
    parts.split('|').any(|part| name.contains(part))
}

/// Whether the function only reports on what it is given. It queues no work, and touches no memory
/// but where it puts its answer.
pub fn is_query(function: Function) -> bool {
    let verbs = "Get|Query|Is|CanAccess|Occupancy|Enumerate|ElapsedTime|Export|TotalMem|Capability";
    has_any(function.name(), verbs)
}

/// Whether the function may make or change something that only a later call can undo. An export
/// is a query, but may open a file descriptor.
pub fn may_leave_something(function: Function) -> bool {
    let name = function.name();
    name.ends_with("ToShareableHandle") || !is_query(function) && !name.contains("Synchronize")
}

/// Whether the handles and addresses that the function gives back are the caller's to destroy.
pub fn gives_ownership(function: Function) -> bool {
    let verbs = "Create|Alloc|Malloc|Reserve|Open|Import|Load|Clone|Instantiate|GraphAdd|\
                 EndCapture|Retain|Register|Attach";
    let name = function.name();
    has_any(name, verbs) && !is_query(function) || name.contains("ExternalMemoryGet")
}

/// What a call does, given one argument for each of its entry point's parameters.
///
/// `None` for a function that is not in the table. Unless that is [a query](is_query), it may read
/// any memory that it is given, and write it if the parameter is not `const`.
pub fn effects<V: Value>(function: Function, entry: &EntryPoint, arguments: &[V]) -> Effects<V> {
    let call = &Members::Call(entry.parameters, arguments);
    let name = function.name().trim_start_matches(char::is_lowercase);
    let stream = || call.find("hStream|stream|config.hStream|config.stream");
    if let Some(commands) = commands::queued(name.trim_end_matches("Async"), call)? {
        let mut effects = vec![Effect::Queue(stream(), commands)];
        if name.contains("Semaphores") {
            effects.push(Effect::Change(Setting::Ordering));
        }
        return Ok(Some(effects));
    }
    let at = |index: usize| arguments[index].clone();
    let bytes = || ByteRange(at(0), number(&at(1)));
    let allocate = |memory| Effect::Allocate(at(0), memory);
    let create = |object| Effect::Create(at(0), object);
    let queue = |command| Effect::Queue(stream(), vec![command]);
    let alias = |into, of| Effect::Alias { into, of };
    let base = |into, of| Effect::Base { into, of };
    let change = Effect::Change;
    let flag = |flag| call.has("flags|Flags|instantiateParams.flags", flag);
    let after = || call.list("dependencies|pDependencies", "numDependencies");
    let several = |effects| Ok(Some(effects));

    let effect = match name {
        "StreamSynchronize" => Effect::Synchronize(Awaited::Stream(at(0))),
        "EventSynchronize" => Effect::Synchronize(Awaited::Event(at(0))),
        _ if name.ends_with("Synchronize") => {
            Effect::Synchronize(Awaited::Context(call.find("ctx")))
        }
        "StreamQuery" => Effect::Query(Awaited::Stream(at(0))),
        "EventQuery" => Effect::Query(Awaited::Event(at(0))),
        "LaunchCooperativeKernelMultiDevice" => {
            let launches = call.each("launchParamsList", "numDevices", |each| {
                let kernel = commands::kernel(each)?;
                Ok(Effect::Queue(each.find("hStream|stream"), vec![kernel]))
            });
            return launches.map(Some);
        }

        "MemAlloc" | "Malloc" => allocate(NewMemory::Device(at(1))),
        "MemAllocHost" | "MemHostAlloc" | "MallocHost" | "HostAlloc" => {
            allocate(NewMemory::Pinned(at(1)))
        }
        "MemAllocManaged" | "MallocManaged" => {
            allocate(NewMemory::Managed(at(1), flag(CU_MEM_ATTACH_HOST)?))
        }
        "MemAddressReserve" => allocate(NewMemory::Reserved(at(1))),
        "MemAllocPitch" | "MallocPitch" => allocate(NewMemory::Pitched(extent(call)?, at(1))),
        "Malloc3D" => {
            let made = call.within("pitchedDevPtr");
            let memory = NewMemory::Pitched(extent(call)?, made.get("pitch"));
            let rows = alias(made.get("ysize"), call.get("extent.height"));
            return several(vec![Effect::Allocate(made.get("ptr"), memory), rows]);
        }
        _ if has_any(name, "ArrayCreate|Array3DCreate|Malloc") && name.contains("Array") => {
            let shape = call.within("pAllocateArray|pMipmappedArrayDesc");
            // Only a copy needs an array's shape.
            let memory =
                extent(&shape).map(|extent| NewMemory::Array(extent, element_size(&shape)));
            return several(Vec::from_iter(memory.map(allocate)));
        }
        _ if has_any(name, "ArrayGetLevel|ArrayLevel|GetPlane") => {
            allocate(NewMemory::PartOf(at(1)))
        }
        _ if has_any(name, FOREIGN) => allocate(NewMemory::Foreign),
        "MemAllocAsync" | "MallocAsync" | "MemAllocFromPoolAsync" | "MallocFromPoolAsync" => {
            let pool = call.find("pool|memPool");
            let source = pool.map_or(Allocator::Current, Allocator::Pool);
            queue(Command::Allocate(at(0), at(1), source))
        }
        "MemFreeAsync" | "FreeAsync" => queue(Command::Free(at(0))),
        "MemFree" | "MemFreeHost" | "MemAddressFree" | "IpcCloseMemHandle" => Effect::Free(at(0)),
        _ if name.starts_with("Free") || name.ends_with("ArrayDestroy") => Effect::Free(at(0)),
        "MemHostRegister" | "HostRegister" => {
            Effect::Register(bytes(), flag(CU_MEMHOSTREGISTER_READ_ONLY)?)
        }
        "MemHostUnregister" | "HostUnregister" => Effect::Unregister(at(0)),
        "MemCreate" => create(Object::Physical(at(1))),
        "MemMap" => Effect::Map(bytes(), at(3), at(2)),
        "MemUnmap" => Effect::Unmap(bytes()),
        "MemSetAccess" | "MemPoolSetAccess" => {
            let is_of_pool = name.contains("Pool");
            let mut effects = call.each("desc|map|descList", "count", |each| {
                let (by, flags) = (processor(each)?, each.number("flags")?);
                Ok(match is_of_pool {
                    true => Effect::SetPoolAccess(at(0), by, flags),
                    false => Effect::SetAccess(bytes(), by, flags),
                })
            })?;
            effects.extend(is_of_pool.then(|| change(Setting::Of(at(0)))));
            return several(effects);
        }
        "MemAdvise" => Effect::Advise(bytes(), number(&at(2))?, processor(call)?),
        _ if has_any(name, "MemPoolCreate|GetDefaultMemPool|GetMemPool") => {
            create(Object::Pool(pool_kind(call)?))
        }

        "MemHostGetDevicePointer" | "HostGetDevicePointer" => alias(at(0), at(1)),
        "MemGetAddressRange" => base(at(0), at(2)),
        "PointerGetAttributes" if let Some(host) = call.find("attributes.hostPointer") => {
            let device = call.get("attributes.devicePointer");
            return several(vec![alias(host, at(1)), alias(device, at(1))]);
        }
        "PointerGetAttribute" => match at(1).number().unwrap_or(0) {
            code if is(code, CU_POINTER_ATTRIBUTE_DEVICE_POINTER) => alias(at(0), at(2)),
            code if is(code, CU_POINTER_ATTRIBUTE_HOST_POINTER) => alias(at(0), at(2)),
            code if is(code, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) => base(at(0), at(2)),
            _ => return Ok(None),
        },

        _ if name.contains("StreamCreate") => create(Object::Stream {
            blocking: !flag(CU_STREAM_NON_BLOCKING)?,
        }),
        "EventCreate" | "EventCreateWithFlags" => create(Object::Event {
            timing: !flag(CU_EVENT_DISABLE_TIMING)?,
        }),

        "StreamBeginCapture" | "StreamBeginCaptureToGraph" => {
            use CaptureMode::{Global, Relaxed, ThreadLocal};
            let mode = [Global, ThreadLocal, Relaxed][call.number("mode")? as usize % 3];
            let into = call.find("hGraph|graph").map(|graph| Ok((graph, after()?)));
            Effect::BeginCapture(at(0), mode, into.transpose()?)
        }
        // What this does to the graph's nodes depends on the work that follows.
        "StreamBeginRecaptureToGraph" => return Err(at(2)),
        "StreamEndCapture" => Effect::EndCapture {
            stream: at(0),
            into: at(1),
        },
        "GraphCreate" => create(Object::Graph),
        "GraphClone" => create(Object::Clone(at(1))),
        "GraphNodeFindInClone" => create(Object::Twin(at(1), at(2))),
        _ if name.starts_with("GraphInstantiate") => {
            let uploads = flag(CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD)?;
            let stream = call
                .within("instantiateParams")
                .find("hUploadStream|uploadStream");
            create(Object::Exec {
                graph: at(1),
                auto_free: flag(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?,
                upload: stream.filter(|_| uploads),
            })
        }
        "GraphExecUpdate" => Effect::UpdateExec {
            exec: at(0),
            graph: at(1),
        },
        "GraphNodeSetEnabled" => Effect::EnableNode(at(0), at(1), number(&at(2))? != 0),
        "GraphAddDependencies" | "GraphRemoveDependencies" => {
            let [from, to] = ["from", "to"].map(|ends| call.list(ends, "numDependencies"));
            let edges = from?.into_iter().zip(to?).map(|edge| match name {
                "GraphAddDependencies" => Effect::Link(at(0), edge.into()),
                _ => Effect::Unlink(at(0), edge.into()),
            });
            return several(edges.collect());
        }
        _ if let Some((kind, form)) = around(name, "GraphAdd", "Node") => {
            Effect::AddNode(AddedNode {
                into: at(0),
                graph: at(1),
                after: after()?,
                commands: commands::node(kind, form, call)?,
            })
        }
        _ if has_any(name, TOUCH_NOTHING) => return several(vec![]),
        _ if let Some((kind, form)) = around(name, "Graph", "NodeSet") => {
            let commands = commands::node(kind.trim_start_matches("Exec"), form, call)?;
            let exec = call.find("hGraphExec|graphExec");
            Effect::SetNode(exec, call.get("hNode|node"), commands)
        }

        "CtxSetCurrent" | "CtxPushCurrent" | "CtxPopCurrent" => change(Setting::Context),
        // The flag holds only while the new context is current, which the reader may not follow.
        "CtxCreate" if flag(CU_CTX_SYNC_MEMOPS).unwrap_or(true) => {
            return several([Setting::Context, Setting::Ordering].map(change).into());
        }
        "CtxCreate" | "SetDevice" => change(Setting::Context),
        "PointerSetAttribute" => change(Setting::SyncMemops(Some(at(2)), at(0))),
        "CtxSetFlags" | "DevicePrimaryCtxSetFlags" | "SetDeviceFlags" | "InitDevice" => {
            change(Setting::SyncMemops(None, call.get("deviceFlags|flags")))
        }
        "DeviceSetMemPool" => change(Setting::CurrentPool(at(1))),
        _ if name.ends_with("EnablePeerAccess") => change(Setting::PeerAccess(at(0), true)),
        _ if name.ends_with("DisablePeerAccess") => change(Setting::PeerAccess(at(0), false)),
        "StreamUpdateCaptureDependencies"
            if flag(CU_STREAM_SET_CAPTURE_DEPENDENCIES).unwrap_or(true) =>
        {
            let both = [Setting::CutCapture(at(0)), Setting::Ordering];
            return several(both.map(change).into());
        }
        _ if has_any(name, ORDER_UNSEEN) => change(Setting::Ordering),
        _ if has_any(name, "StreamSetAttr|StreamCopyAttr|PoolSetAttr") => {
            change(Setting::Of(at(0)))
        }
        _ if has_any(name, "FuncSet|KernelSet|ParamSet") => {
            change(Setting::OfKernel(call.find("kernel").unwrap_or(at(0))))
        }
        _ if has_any(name, SET_PROCESS) => change(Setting::Process),
        _ if has_any(name, "ReleaseUserObject|Endpoint") => return Ok(None),
        _ if has_any(name, "Destroy|Release|Unload|Detach") => Effect::Destroy(at(0)),
        _ => return Ok(None),
    };
    several(vec![effect])
}

/// Functions that give device memory whose size CUDA alone knows.
const FOREIGN: &str = "GetGlobal|GetManaged|GetSymbolAddress|IpcOpenMem|ImportPointer|\
                       GetMappedBuffer|GetMappedPointer";
/// Functions that keep an address or an array, or ask about one, and leave its bytes alone.
const TOUCH_NOTHING: &str = "TensorMap|RefSetA|ObjectCreate|CreateSurfaceObject|CreateTextureObject|\
                       RetainAllocationHandle|BindAddr|NodeSetAttribute";
/// Functions that order work in a way that no effect states.
const ORDER_UNSEEN: &str = "CtxRecordEvent|CtxWaitEvent|UpdateCaptureDependencies|CaptureToCig|\
                        IpcOpenEventHandle";
/// Functions that change a setting of a device, a context or a thread.
const SET_PROCESS: &str = "CtxSet|CtxAttach|PrimaryCtxRetain|DeviceSet|SetValidDevices|ThreadSet|\
                       SetMemPool|ExchangeStreamCaptureMode|\
                       egisterAsync|egisterCallback";

/// The parts of a name between its `start` and `middle`, and after that.
fn around<'n>(name: &'n str, start: &str, middle: &str) -> Option<(&'n str, &'n str)> {
    name.strip_prefix(start)?.split_once(middle)
}

/// The shape of an allocation, in which 0 rows or slices mean one.
fn extent<V: Value>(shape: &Members<V>) -> Known<[u64; 3], V> {
    let [width, height, depth] = shape.triple(EXTENT, 0)?;
    Ok([width, height.max(1), depth.max(1)])
}

/// The bytes in an element of an array, for the formats that are channels of plain numbers.
fn element_size<V: Value>(shape: &Members<V>) -> Option<u64> {
    if let Some(format) = shape.find("Format") {
        let code = format.number()?;
        let is_any = |formats: &[_]| formats.iter().any(|&format| is(code, format));
        let size = match () {
            _ if is_any(&[CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_SIGNED_INT8]) => 1,
            _ if is_any(&[CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16]) => 2,
            _ if is_any(&[CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32]) => 4,
            _ if is(code, CU_AD_FORMAT_HALF) => 2,
            _ if is(code, CU_AD_FORMAT_FLOAT) => 4,
            _ => return None,
        };
        return shape.number("NumChannels").ok()?.checked_mul(size);
    }
    let format = shape.within("desc");
    let bits = ["x", "y", "z", "w"].map(|channel| Some(format.number(channel).ok()? % 256));
    let is_plain = format.number("f").ok()? <= cudaChannelFormatKindFloat.value() as u64;
    Some(bits.into_iter().sum::<Option<u64>>()? / 8).filter(|_| is_plain)
}
