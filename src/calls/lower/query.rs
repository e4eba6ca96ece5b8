//! Expectations: the calls that ask, and how to read what they give.

use super::builder::Builder;
use super::memory::{access_flags, driver_location};
use super::{managed, memory, pool, raw, stream};
use crate::calls::action::Relation::{Differs, Equals, HasBits, LacksBits, Lists, Omits};
use crate::calls::action::{Action, Handling, Meaning, Reading, Relation, Test};
use crate::calls::value::Value::{Array, Bytes, Out, Written};
use crate::calls::value::{Slot, Value, values};
use crate::catalogue::names::*;
use crate::catalogue::{Constant, Function};
use crate::plan::{
    Answer, ExecId, GpuId, GraphId, Location, Query, RangeAttribute, Region, StreamId, SyncTarget,
};
use crate::spec::words::ElementType::{F32, I32, U32, U64};
use crate::spec::words::{CaptureStatus, Keyword, PointerKind, Protection, UpdateResult};

const FLAGS: Slot = Slot::Local("flags", U32);
const ACCESS: Slot = Slot::Local("access", U64);
const FIRST_VERSION_WITH_NUMA: u32 = 12020;

fn when(
    slot: Slot,
    relation: Relation,
    value: impl Into<Value>,
    answer: Answer,
) -> (Test, Meaning) {
    (Test::new(slot, relation, value), Meaning::Is(answer))
}

fn is_gpu(slot: Slot, relation: Relation, gpu: GpuId) -> (Test, Meaning) {
    let answer = Answer::Location(Some(Location::Device(gpu)));
    when(slot, relation, Slot::Device(gpu), answer)
}

fn as_flag(slot: Slot) -> Reading {
    Reading::OneOf(vec![
        when(slot, Equals, 0, Answer::Flag(false)),
        when(slot, Differs, 0, Answer::Flag(true)),
    ])
}

/// Each row has a keyword, and the runtime's and the driver's constant for it.
fn as_keyword<K: Copy>(
    b: &Builder,
    slot: Slot,
    rows: &[(K, Constant, Constant)],
    answer: fn(K) -> Answer,
) -> Reading {
    let is = |&(word, runtime, driver)| {
        when(
            slot,
            Equals,
            b.pick::<Constant>(runtime, driver),
            answer(word),
        )
    };
    Reading::OneOf(rows.iter().map(is).collect())
}

fn as_protection(flags: impl Fn(Protection) -> Constant) -> Reading {
    let is = |&each: &Protection| when(ACCESS, Equals, flags(each), Answer::Protection(each));
    Reading::OneOf(Protection::ALL.iter().map(is).collect())
}

pub fn lower(b: &mut Builder, query: &Query) {
    let reading = match *query {
        Query::Contents {
            region,
            ref equals,
            element,
            tolerance,
        } => Reading::Contents {
            region,
            equals: equals.clone(),
            element,
            tolerance,
        },
        Query::StreamIdle(id) => {
            return stream::ask_if_done(b, SyncTarget::Stream(id), Handling::Readiness);
        }
        Query::EventDone(id) => {
            return stream::ask_if_done(b, SyncTarget::Event(id), Handling::Readiness);
        }
        Query::Saved(ref check) => raw::saved_value(b, check),
        Query::LastError { clear } => {
            let function = if clear {
                cudaGetLastError
            } else {
                cudaPeekAtLastError
            };
            return b.call_with(Handling::LastError, function, vec![]);
        }
        Query::StreamPriority(id) => {
            let priority = Slot::Local("priority", I32);
            b.either(
                cudaStreamGetPriority,
                cuStreamGetPriority,
                vec![b.stream(id), Out(priority)],
            );
            Reading::Number(priority)
        }
        Query::StreamBlocking(id) => {
            b.either(
                cudaStreamGetFlags,
                cuStreamGetFlags,
                vec![b.stream(id), Out(FLAGS)],
            );
            Reading::OneOf(vec![
                when(FLAGS, HasBits, stream::non_blocking(b), Answer::Flag(false)),
                when(
                    FLAGS,
                    LacksBits,
                    stream::non_blocking(b),
                    Answer::Flag(true),
                ),
            ])
        }
        Query::PointerKind(region) => pointer_kind(b, region),
        Query::HostFlags(region) => {
            b.either(
                cudaHostGetFlags,
                cuMemHostGetFlags,
                vec![Out(FLAGS), b.address(region)],
            );
            Reading::Flags(FLAGS, memory::pinned_flags(b).into())
        }
        Query::Access(region) => access(b, region),
        Query::PoolAccess(pool) => {
            let arguments = vec![
                Out(ACCESS),
                pool::handle(b, pool),
                managed::location_of(b, b.own_location()),
            ];
            b.either(cudaMemPoolGetAccess, cuMemPoolGetAccess, arguments);
            as_protection(|each| pool::flags_of(b, each))
        }
        Query::UpdateResult(exec) => update_result(b, exec),
        Query::Pitch(region) => Reading::Number(Slot::Pitch(region.buffer)),
        Query::Addresses(ref regions) => Reading::Addresses(regions.clone()),
        Query::Elapsed { start, end } => {
            let time = Slot::Local("milliseconds", F32);
            b.either(
                cudaEventElapsedTime,
                cuEventElapsedTime,
                values![Out(time), start, end],
            );
            Reading::Milliseconds(time)
        }
        Query::Range { region, attribute } => range_attribute(b, region, attribute),
        Query::Pool { pool, attribute } => {
            Reading::Number(pool::read_attribute(b, pool, attribute))
        }
        Query::AddressSpaceGrowth => Reading::AddressSpaceGrowth,
        Query::Capture(stream) => capture_status(b, stream),
        Query::GraphNodes(graph) => count(b, b.pick(cudaGraphGetNodes, cuGraphGetNodes), graph),
        Query::GraphEdges(graph) => count(b, b.pick(cudaGraphGetEdges, cuGraphGetEdges), graph),
        Query::GraphRoots(graph) => {
            count(b, b.pick(cudaGraphGetRootNodes, cuGraphGetRootNodes), graph)
        }
        Query::GraphDot(graph) => {
            let verbose = b.pick(
                cudaGraphDebugDotFlagsVerbose,
                CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE,
            );
            b.act(Action::PrepareFile);
            b.either(
                cudaGraphDebugDotPrint,
                cuGraphDebugDotPrint,
                values![graph, Slot::File, verbose],
            );
            Reading::File
        }
        Query::NodeEnabled { exec, node } => {
            let enabled = Slot::Local("enabled", U32);
            let arguments = values![exec, b.node_uses.in_exec(exec, node), Out(enabled)];
            b.either(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled, arguments);
            as_flag(enabled)
        }
    };
    b.act(Action::Read(reading));
}

/// Given none of the lists that it could fill, the function only counts.
fn count(b: &mut Builder, function: Function, graph: GraphId) -> Reading {
    let count = Slot::Local("count", U64);
    let mut arguments = values![graph];
    arguments.resize(function.parameters(b.instance.cuda).len() - 1, Value::NULL);
    arguments.push(Out(count));
    b.call(function, arguments);
    Reading::Number(count)
}

fn pointer_kind(b: &mut Builder, region: Region) -> Reading {
    let kind = Slot::Local("memory_type", U32);
    let is = |code: Value, meaning| when(kind, Equals, code, Answer::PointerKind(meaning));
    let address = b.address(region);
    if b.is_runtime() {
        b.call(
            cudaPointerGetAttributes,
            vec![values!["type": Written(kind)], address],
        );
        return Reading::OneOf(vec![
            is(cudaMemoryTypeManaged.into(), PointerKind::Managed),
            is(cudaMemoryTypeUnregistered.into(), PointerKind::Pageable),
            is(cudaMemoryTypeHost.into(), PointerKind::Pinned),
            is(cudaMemoryTypeDevice.into(), PointerKind::Device),
        ]);
    }
    let is_managed = Slot::Local("is_managed", U32);
    let asked = Array(values![
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED
    ]);
    let answers = Array(vec![Out(kind), Out(is_managed)]);
    b.call(cuPointerGetAttributes, values![2, asked, answers, address]);
    Reading::OneOf(vec![
        when(
            is_managed,
            Differs,
            0,
            Answer::PointerKind(PointerKind::Managed),
        ),
        is(0.into(), PointerKind::Pageable),
        is(CU_MEMORYTYPE_HOST.into(), PointerKind::Pinned),
        is(CU_MEMORYTYPE_DEVICE.into(), PointerKind::Device),
    ])
}

fn access(b: &mut Builder, region: Region) -> Reading {
    let location = driver_location(b.device().into());
    b.call(
        cuMemGetAccess,
        vec![Out(ACCESS), location, b.address(region)],
    );
    as_protection(access_flags)
}

fn update_result(b: &Builder, exec: ExecId) -> Reading {
    use UpdateResult::*;
    #[rustfmt::skip]
    let all = [
        (Success, cudaGraphExecUpdateSuccess, CU_GRAPH_EXEC_UPDATE_SUCCESS),
        (Error, cudaGraphExecUpdateError, CU_GRAPH_EXEC_UPDATE_ERROR),
        (TopologyChanged, cudaGraphExecUpdateErrorTopologyChanged, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED),
        (NodeTypeChanged, cudaGraphExecUpdateErrorNodeTypeChanged, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED),
        (FunctionChanged, cudaGraphExecUpdateErrorFunctionChanged, CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED),
        (ParametersChanged, cudaGraphExecUpdateErrorParametersChanged, CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED),
        (AttributesChanged, cudaGraphExecUpdateErrorAttributesChanged, CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED),
        (NotSupported, cudaGraphExecUpdateErrorNotSupported, CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED),
        (UnsupportedFunctionChange, cudaGraphExecUpdateErrorUnsupportedFunctionChange,
            CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE),
    ];
    as_keyword(b, Slot::UpdateResult(exec), &all, Answer::UpdateResult)
}

fn capture_status(b: &mut Builder, stream: StreamId) -> Reading {
    let status = Slot::Local("status", U32);
    b.either(
        cudaStreamIsCapturing,
        cuStreamIsCapturing,
        vec![b.stream(stream), Out(status)],
    );
    #[rustfmt::skip]
    let all = [
        (CaptureStatus::None, cudaStreamCaptureStatusNone, CU_STREAM_CAPTURE_STATUS_NONE),
        (CaptureStatus::Active, cudaStreamCaptureStatusActive, CU_STREAM_CAPTURE_STATUS_ACTIVE),
        (CaptureStatus::Invalidated, cudaStreamCaptureStatusInvalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED),
    ];
    as_keyword(b, status, &all, Answer::Capture)
}

fn range_attribute(b: &mut Builder, region: Region, attribute: RangeAttribute) -> Reading {
    match attribute {
        RangeAttribute::ReadMostly => {
            let asked = b.pick(
                cudaMemRangeAttributeReadMostly,
                CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
            );
            as_flag(range_number(b, region, asked, "read_mostly"))
        }
        RangeAttribute::AccessedBy(gpu) => {
            let asked = b.pick(
                cudaMemRangeAttributeAccessedBy,
                CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
            );
            let list = Slot::Processors;
            b.act(Action::PrepareProcessors);
            read_range(b, region, asked, list.into(), Slot::PROCESSORS * 4);
            let host = Answer::Location(Some(Location::Host));
            let mut choices = vec![
                is_gpu(list, Lists, gpu),
                when(list, Lists, managed::host_number(b), host),
            ];
            let others = b.instance.topology.gpus().filter(|&other| other != gpu);
            choices.extend(others.map(|other| is_gpu(list, Lists, other)));
            choices.push(when(
                list,
                Omits,
                managed::host_number(b),
                Answer::Location(None),
            ));
            Reading::OneOf(choices)
        }
        RangeAttribute::LastPrefetch => {
            let runtime = [
                cudaMemRangeAttributeLastPrefetchLocation,
                cudaMemRangeAttributeLastPrefetchLocationType,
                cudaMemRangeAttributeLastPrefetchLocationId,
            ];
            let driver = [
                CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
                CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
                CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
            ];
            range_location(b, region, b.pick(runtime, driver))
        }
        RangeAttribute::PreferredLocation => {
            let runtime = [
                cudaMemRangeAttributePreferredLocation,
                cudaMemRangeAttributePreferredLocationType,
                cudaMemRangeAttributePreferredLocationId,
            ];
            let driver = [
                CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
                CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
                CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
            ];
            range_location(b, region, b.pick(runtime, driver))
        }
    }
}

/// `number` is the same for the host and for its NUMA nodes, so `kind` and `id` tell those apart.
fn range_location(b: &mut Builder, region: Region, [number, kind, id]: [Constant; 3]) -> Reading {
    let number = range_number(b, region, number, "location");
    let mut choices = vec![];
    if b.instance.version >= FIRST_VERSION_WITH_NUMA {
        let slot = range_number(b, region, kind, "location_type");
        let numa = b.pick(cudaMemLocationTypeHostNuma, CU_MEM_LOCATION_TYPE_HOST_NUMA);
        let node = Meaning::NumaNode(range_number(b, region, id, "location_id"));
        choices.push((Test::new(slot, Equals, numa), node));
    }
    let host = Answer::Location(Some(Location::Host));
    choices.push(when(number, Equals, managed::host_number(b), host));
    choices.extend(
        b.instance
            .topology
            .gpus()
            .map(|gpu| is_gpu(number, Equals, gpu)),
    );
    choices.push(when(number, Differs, b.device(), Answer::Location(None)));
    Reading::OneOf(choices)
}

fn range_number(b: &mut Builder, region: Region, attribute: Constant, name: &'static str) -> Slot {
    let slot = Slot::Local(name, I32);
    read_range(b, region, attribute, Out(slot), 4);
    slot
}

fn read_range(b: &mut Builder, region: Region, attribute: Constant, into: Value, room: usize) {
    let arguments = values![into, room, attribute, b.address(region), Bytes(region.size)];
    b.either(cudaMemRangeGetAttribute, cuMemRangeGetAttribute, arguments);
}
