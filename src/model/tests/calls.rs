//! A `call` gets the checks and the ordering that its typed step gets.

use super::*;

/// Writes out each line of the form `FUNCTION(ARGUMENTS) KEYS` as a `call` step.
fn expand(steps: &str) -> String {
    let line = |line: &str| match line.trim().split_once('(').zip(line.rsplit_once(')')) {
        Some(((function, rest), (_, keys))) if function.starts_with("cu") => {
            let arguments = &rest[..rest.rfind(')').unwrap()];
            format!("call: {{function: {function}, args: [{arguments}]}}{keys}\n")
        }
        _ => format!("{line}\n"),
    };
    steps.split(['\n', ';']).map(line).collect()
}

/// The summary of the steps after [`SET_UP`], or the message of the mistake that planning finds.
fn verdict(steps: &str) -> String {
    let mut text = spec(false, &format!("{SET_UP}\n{}", expand(steps)));
    if text.contains("function: cuda") {
        text = text.replace("api: [driver]", "api: [runtime]");
    }
    let mut facts = facts();
    facts.driver_version = 13050;
    facts
        .runtime_versions
        .values_mut()
        .for_each(|version| *version = 13050);
    match resolve(&facts, &text) {
        Ok(_) => summary(&run_on(&facts, &text).1),
        Err(NotPlanned::Invalid(problems)) => problems[0].message.clone(),
        Err(NotPlanned::Unsupported(reason)) => panic!("{reason}"),
    }
}

#[track_caller]
fn all_give(wanted: &str, cases: &[&str]) {
    let verdicts = cases.iter().map(|steps| (steps, verdict(steps)));
    let wrong = Vec::from_iter(verdicts.filter(|(_, verdict)| !verdict.contains(wanted)));
    assert!(wrong.is_empty(), "not `{wanted}`: {wrong:#?}");
}

#[test]
fn copies_and_memsets_stay_within_their_memory() {
    all_give(
        "runs past the end",
        &[
            "cuMemsetD2D8(dev, 8, 1, 8, 3)",
            "cuMemsetD2D32Async(dev, 8, 1, 2, 3, a)",
            "cuMemsetD16(dev, 1, 9)",
            "cudaMemset2D(dev, 8, 1, 8, 3)",
            "cudaMemset3DAsync({ptr: dev, pitch: 4, ysize: 2}, 1, {width: 4, height: 2, depth: 3}, a)",
            "cudaMemcpy2D(page, 16, dev, 4, 4, 2, cudaMemcpyDefault)",
            "cudaMemcpy2D(page, 16, dev, 4, 4, 2, cudaMemcpyDefault), error: invalid_value",
            "cuMemcpy2D({srcMemoryType: 2, srcDevice: dev, srcPitch: 4, dstMemoryType: 1, dstHost: page, dstPitch: 4, dstY: 3, WidthInBytes: 4, Height: 2})",
            "cuMemcpy3DAsync({srcMemoryType: 1, srcHost: pin, srcPitch: 4, srcHeight: 4, dstMemoryType: 2, dstDevice: dev, WidthInBytes: 4, Height: 1, Depth: 2}, a)",
            "cudaMemcpy3D({srcPtr: {ptr: page, pitch: 4, ysize: 2}, srcPos: {z: 2}, dstPtr: {ptr: dev, pitch: 4, ysize: 2}, extent: {width: 4, height: 1, depth: 1}})",
            "cudaMemcpyPeer(dev, 0, man, 0, 17)",
            "cudaMemcpyBatchAsync([dev, man], [pin, pin], [16, 17], 2, {srcAccessOrder: 1}, [0], 1, a)",
            "cuMemcpy3DBatchAsync(1, {src: {type: 1, op: {ptr: {ptr: pin, rowLength: 16}}}, dst: {type: 1, op: {ptr: {ptr: dev}}}, extent: {width: 4, height: 2, depth: 1}, srcAccessOrder: 1}, 0, a)",
            "cuMemcpyWithAttributesAsync(dev, pin, 17, {srcAccessOrder: 1}, a)",
            "cudaMemcpyFromSymbol(page, pin, 17, 0, cudaMemcpyDefault), error: any",
            "cuMemcpyHtoD(dev, {u32: 1}, 8)",
            "cuMemcpyDtoH({save: n, as: u32}, dev, 8)",
            "cuMemAlloc({save: p}, 256); cuMemsetD32(p, 1, 65)",
            "cuMemAllocHost({save: p}, 8); cuMemHostGetDevicePointer({save: q}, p, 0); cuMemsetD8(q, 1, 9)",
            "cudaMallocAsync({save: p}, 8, a); cudaMemcpyAsync(p, dev, 16, cudaMemcpyDefault, a)",
            "cudaMallocPitch({save: p}, {save: pitch}, 8, 2); cudaMemset2D(p, pitch, 0, 8, 3)",
            "cudaMalloc3D({save: p}, {width: 4, height: 2, depth: 2}); cudaMemset3D(p, 0, {width: 4, height: 2, depth: 3})",
            "cuArrayCreate({save: x}, {Width: 2, Format: CU_AD_FORMAT_FLOAT, NumChannels: 1}); cuMemcpyHtoA(x, 4, pin, 8)",
            "cudaMallocArray({save: x}, {x: 32}, 8, 1, 0); cudaMemcpy3D({srcArray: x, dstPtr: {ptr: page, pitch: 32, ysize: 1}, extent: {width: 8, height: 1, depth: 1}})",
            "cudaMallocArray({save: x}, {x: 8}, 8, 8, 0); cudaMemcpy2DFromArray(page, 8, x, 0, 0, 8, 3, cudaMemcpyDefault)",
            "cuMemPrefetchAsync(man, 17, {type: 2}, 0, a)",
            "cuMemHostRegister(page, 4KiB, 0)",
            "view: {name: end, of: dev, offset: 12}; cuStreamWriteValue64(a, end, 1, 0)",
            "graph: {name: g, nodes: []}; cudaGraphAddMemsetNode({save: n}, g, nullptr, 0, {dst: dev, elementSize: 4, width: 5, height: 1})",
            "graph: {name: g, nodes: [{copy: {from: pin, to: dev}, id: n}]}; cudaGraphMemcpyNodeSetParams1D(n, dev, page, 17, cudaMemcpyDefault)",
        ],
    );
    all_give(
        "unmodelled",
        &[
            "cuMemsetD2D8(dev, 8, 1, 8, 2)",
            "cuMemsetD8(dev, 1, 17), error: invalid_value",
            "cuMemcpyHtoD(nullptr, nullptr, 0)",
            "cuMemcpyHtoDAsync(dev, {u32: 1}, 4, a)",
            "cudaMallocPitch({save: p}, {save: pitch}, 8, 2); cudaMemcpy2D(page, 8, p, pitch, 8, 2, cudaMemcpyDefault)",
            "cudaMalloc3D({save: p}, {width: 4, height: 2, depth: 2}); cudaMemset3D(p, 0, {width: 4, height: 2, depth: 2})",
            "cudaMallocArray({save: x}, {x: 8}, 4, 4, 0); cudaMemcpyToArray(x, 2, 1, pin, 10, cudaMemcpyDefault)",
            "cuModuleGetGlobal({save: p}, nullptr, nullptr, name); cuMemcpyDtoH(pin, p, 16); expect: {buffer: pin, equals: 3}",
        ],
    );
    all_give("overlap", &["cuMemcpyDtoD(dev, dev, 8)"]);
}

#[test]
fn kernels_get_only_memory_that_they_can_reach() {
    all_give(
        "cannot reach",
        &[
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [page], nullptr)",
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [{in: page}], nullptr), error: any",
            "cuLaunchKernelEx({hStream: a}, own, [dev, page], nullptr)",
            "cuLaunchCooperativeKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [page])",
            "cuLaunchCooperativeKernelMultiDevice({function: own, hStream: a, kernelParams: [page]}, 1, 0)",
            "cudaLaunchKernel(own, {x: 1}, {x: 1}, [page], 0, a)",
            "cudaLaunchKernelExC({stream: a}, own, [page])",
            "graph: {name: g, nodes: []}; cuGraphAddKernelNode({save: n}, g, nullptr, 0, {func: own, kernelParams: [page]})",
            "graph: {name: g, nodes: []}; cudaGraphAddNode({save: n}, g, nullptr, nullptr, 0, {type: 0, kernel: {func: own, kernelParams: [page]}})",
            "cuMemHostRegister(page, 16, 0); cuMemHostUnregister(page); launch: {kernel: add, args: [page, 1]}",
            "cuStreamWriteValue32(a, page, 1, 0)",
        ],
    );
    all_give(
        "unmodelled",
        &[
            "cuMemHostRegister(page, 16, 0); launch: {kernel: add, args: [page, 1]}; sync: device; cuMemHostUnregister(page)",
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [{in: dev}], nullptr); copy: {from: dev, to: pin, stream: b}",
        ],
    );
    all_give(
        "!",
        &[
            "cuMemAddressReserve({save: p}, 2MiB, 0, nullptr, 0); cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [p], nullptr)",
            "cuMemAlloc({save: p}, 4); cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [p], nullptr); cuMemFreeAsync(p, b)",
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [dev], nullptr); free: {buffer: dev, stream: b}",
        ],
    );
    all_give(
        "is used after",
        &[
            "cuMemAlloc({save: p}, 4); cuMemFree(p); cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [p], nullptr)",
            "cuMemAlloc({save: p}, 4); cuMemFree(p); cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [p], nullptr), error: any",
            "cuMemAllocHost({save: p}, 4); cuMemHostGetDevicePointer({save: q}, p, 0); cuMemFreeHost(p); cuMemsetD8(q, 0, 4)",
        ],
    );
}

#[test]
fn managed_memory_is_limited_whatever_allocates_it() {
    all_give(
        "over the limit",
        &[
            "cudaMallocManaged({save: m}, 1GiB, 1)",
            "cuMemAllocManaged({save: m}, 2 * device_memory, 1), error: out_of_memory",
            "pool: {name: p, kind: managed}; cuMemAllocFromPoolAsync({save: m}, 1GiB, p, a)",
            "cudaMemPoolCreate({save: p}, {allocType: cudaMemAllocationTypeManaged}); cudaMallocFromPoolAsync({save: m}, 1GiB, p, a)",
            "cuMemGetDefaultMemPool({save: p}, {type: 1}, CU_MEM_ALLOCATION_TYPE_MANAGED); cuMemAllocFromPoolAsync({save: m}, 1GiB, p, a)",
            "graph: {name: g, nodes: []}; cuGraphAddMemAllocNode({save: n}, g, nullptr, 0, {poolProps: {allocType: 2}, bytesize: 1GiB})",
        ],
    );
}

#[test]
fn what_only_a_run_knows_is_refused_where_safety_rests_on_it() {
    let size = "cuMemGetInfo({save: n}, {save: total})";
    let node = "graph: {name: g, nodes: [empty: {}]}; cuGraphGetNodes(g, {save: n}, {save: count, initial: 1})";
    all_give(
        "cannot tell before the run",
        &[
            &format!("{size}; cuMemsetD8(dev, 0, n)"),
            &format!("{size}; cuMemAllocManaged({{save: m}}, n, 1)"),
            &format!("{size}; cuMemAlloc({{save: p}}, n); cuMemsetD8(p, 0, 4)"),
            &format!(
                "{size}; cuMemAlloc({{save: p}}, n); cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [p], nullptr)"
            ),
            &format!("{size}; cuStreamWaitValue64(a, dev, n, 0)"),
            &format!(
                "{node}; cuGraphMemsetNodeSetParams(n, {{dst: dev, elementSize: 1, width: 1, height: 1}})"
            ),
            "alloc: {name: rows, kind: pitched, extent: [4, 2]}; cuMemsetD2D8(dev, rows.pitch, 0, 4, 2)",
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, nullptr, [page, nullptr])",
            "cuLaunchGrid(own, 1, 1)",
        ],
    );
    all_give(
        "unmodelled",
        &[
            &format!("{size}; cuMemAlloc({{save: p}}, n); cuMemFree(p)"),
            &format!(
                "{size}; cuMemsetD32(dev, n, 4); sync: device; expect: {{buffer: dev, equals: 9}}"
            ),
            &format!("{size}; cuLaunchKernel(own, n, 1, 1, 1, 1, 1, 0, a, [n], nullptr)"),
        ],
    );
}

#[test]
fn cuda_keeps_no_pointer_into_a_calls_arguments() {
    all_give(
        "after the call has returned",
        &[
            "cuMemcpyDtoHAsync({save: n, as: u32}, dev, 4, a)",
            "cudaMemcpy2DAsync({save: n, as: u32}, 4, dev, 4, 4, 1, cudaMemcpyDefault, a)",
            "cudaMemcpyBatchAsync([{save: n, as: u32}], [dev], [4], 1, {srcAccessOrder: 1}, [0], 1, a)",
            "cudaMemcpyBatchAsync([dev], [{u32: 1}], [4], 1, {srcAccessOrder: 1}, [0], 1, a)",
            "cuMemcpyDtoH({save: n, as: u8, count: 4}, dev, 4); cuMemcpyDtoHAsync(n, dev, 4, a)",
            "begin_capture: {stream: a}; cuMemcpyHtoDAsync(dev, {u32: 1}, 4, a)",
            "cudaMemsetAsync({save: n, as: u32}, 0, 4, a), error: any",
            "cudaHostRegister({save: n, as: u32}, 4, 0)",
            "cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [{save: n, as: u64}], nullptr)",
        ],
    );
}

#[test]
fn calls_race_and_order_as_their_steps_do() {
    let write = "memset: {buffer: dev, value: 2, stream: a}";
    let read = "copy: {from: dev, to: pin, stream: b}";
    all_give(
        "race",
        &[
            &format!("{write}; cuMemcpyDtoHAsync(pin, dev, 16, b)"),
            &format!("{write}; cuMemcpyDtoH({{save: n, as: u32}}, dev, 4)"),
            &format!("{write}; cuStreamSynchronize(b); {read}"),
            &format!("{write}; cuStreamQuery(a), error: [none, not_ready]; {read}"),
            &format!("cuLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, a, [dev], nullptr); {read}"),
            &format!("cuMemcpyHtoD(dev, page, 16); {read}"),
            &format!(
                "cuStreamBatchMemOp(a, 1, {{waitValue: {{operation: 2, address: dev}}}}, 0); {read}"
            ),
            "cuMemcpyDtoHAsync(pin, dev, 16, a); expect: {buffer: pin, equals: 0}",
            "cuMemAlloc({save: p}, 4); cuStreamCreate({save: s}, 1); cuMemsetD8Async(p, 0, 4, s); cuMemsetD8Async(p, 0, 4, a)",
            "copy: {from: dev, to: pin, stream: a}; cuModuleLoadData({save: m}, pin)",
        ],
    );
    all_give(
        "unmodelled",
        &[
            &format!("{write}; cuStreamSynchronize(a); {read}"),
            &format!("{write}; cuStreamQuery(a); {read}"),
            &format!("{write}; cudaDeviceSynchronize(); {read}"),
            &format!("{write}; cuEventRecord(e, a); cuEventSynchronize(e); {read}"),
            &format!(
                "{write}; cudaEventCreate({{save: v}}); cudaEventRecord(v, a); cudaStreamWaitEvent(b, v, 0); {read}"
            ),
            &format!(
                "{write}; cuPointerGetAttribute({{save: v, as: u64}}, CU_POINTER_ATTRIBUTE_BUFFER_ID, dev)"
            ),
            "cuMemcpyDtoH({out: pin}, {in: dev}, 16); expect: {buffer: pin, equals: 0}",
            "cuMemsetD8Async(dev, 0, 8, a); view: {name: half, of: dev, offset: 8}; cuMemsetD8Async(half, 0, 8, b)",
            "copy: {from: pin, to: dev, stream: a}; cuModuleLoadData({save: m}, pin)",
            "cuCtxSetCurrent(nullptr); alloc: {name: d, kind: device, size: 4}, error: invalid_context",
        ],
    );
}

#[test]
fn a_call_that_waits_for_ever_is_a_deadlock() {
    all_give(
        "deadlock",
        &[
            "hold: a; cuStreamSynchronize(a); release: a",
            "hold: a; cudaDeviceSynchronize(); release: a",
            "hold: a; cuEventRecord(e, a); cuEventSynchronize(e); release: a",
            "hold: default; cuMemcpyDtoH(pin, dev, 4); release: default",
            "cuStreamWaitValue32(a, dev, 1, CU_STREAM_WAIT_VALUE_EQ); sync: a",
            "cuStreamBatchMemOp(a, 1, {waitValue: {operation: 1, address: dev, value: 1}}, 0)",
        ],
    );
    all_give(
        "unmodelled",
        &[
            "hold: a; cuStreamQuery(a), error: not_ready; release: a",
            "cuStreamWriteValue32(a, dev, 1, 0); wait_value: {buffer: dev, value: 1, stream: a}; sync: a",
        ],
    );
}

#[test]
fn graphs_are_followed_through_calls() {
    let adds = "graph: {name: g, nodes: [{launch: {kernel: add, args: [dev, 1]}, id: n}]}";
    let endless =
        "graph: {name: g, conditions: {c: 1}, nodes: [while: {condition: c, body: [empty: {}]}]}";
    let ends = "graph: {name: g, conditions: {c: 1}, nodes: [while: {condition: c, body: [{launch: {kernel: set_condition, args: [c, 0]}, id: n}]}]}";
    let run = "instantiate: {name: x, graph: g}; launch: {graph: x}";
    all_give(
        "!",
        &[
            &format!(
                "{adds}; instantiate: {{name: x, graph: g}}; free: dev; cudaGraphLaunch(x, a)"
            ),
            &format!(
                "{adds}; cuGraphClone({{save: h}}, g); cuGraphInstantiate({{save: x}}, h, 0); free: dev; cuGraphLaunch(x, a)"
            ),
            &format!("{endless}; instantiate: {{name: x, graph: g}}; cuGraphLaunch(x, a)"),
            &format!("{endless}; cudaGraphInstantiate({{save: x}}, g, 0); cudaGraphLaunch(x, a)"),
            &format!("{ends}; cuGraphKernelNodeSetParams(n, {{func: own}}); {run}"),
            &format!(
                "{ends}; instantiate: {{name: x, graph: g}}; cuGraphNodeSetEnabled(x, n, 0); launch: {{graph: x}}"
            ),
            &format!(
                "graph: {{name: g, nodes: []}}; cuGraphAddKernelNode({{save: n}}, g, nullptr, 0, {{func: own, kernelParams: [dev]}}); free: dev; {run}"
            ),
            "cuStreamBeginCapture(a, 0); launch: {kernel: add, args: [dev, 1], stream: a}; cuStreamEndCapture(a, {save: g}); cuGraphInstantiate({save: x}, g, 0); free: dev; cuGraphLaunch(x, a)",
        ],
    );
    let second = |after| {
        format!(
            "{adds}; cudaGraphAddMemsetNode({{save: m}}, g, {after}, {{dst: dev, elementSize: 1, width: 4, height: 1}})"
        )
    };
    all_give(
        "race",
        &[
            &format!("{}; {run}", second("nullptr, 0")),
            &format!(
                "{}; cudaGraphRemoveDependencies(g, [n], [m], nullptr, 1); {run}",
                second("[n], 1")
            ),
        ],
    );
    all_give(
        "unmodelled",
        &[
            &format!("{}; {run}", second("[n], 1")),
            &format!(
                "{}; cudaGraphAddDependencies(g, [n], [m], nullptr, 1); {run}",
                second("nullptr, 0")
            ),
            &format!("{}; cudaGraphDestroyNode(m); {run}", second("nullptr, 0")),
        ],
    );
    all_give(
        "may never end",
        &[
            "graph: {name: g, conditions: {c: 1}, nodes: []}; cuGraphAddNode({save: n}, g, nullptr, nullptr, 0, {type: 13, conditional: {handle: c, type: CU_GRAPH_COND_TYPE_WHILE, size: 1}})",
            "graph: {name: g, nodes: []}; cuGraphAddBatchMemOpNode({save: n}, g, nullptr, 0, {count: 1, paramArray: {waitValue: {operation: 1, address: dev, value: 1}}})",
        ],
    );
    let parent = "graph: {name: h, nodes: []}; graph: {name: g, nodes: [{child: h, id: n}]}";
    all_give(
        "its own child",
        &[
            &format!("{adds}; edit: {{graph: g, add: [child: g]}}"),
            &format!("{adds}; edit: {{graph: g, add: [{{child: g, error: any}}]}}"),
            &format!("{parent}; update: {{graph: g, node: n, to: {{child: g}}}}"),
            &format!("{adds}; cuGraphAddChildGraphNode({{save: m}}, g, nullptr, 0, g), error: any"),
            &format!("{parent}; cuGraphNodeSetParams(n, {{type: 4, graph: {{graph: g}}}})"),
            "cudaGraphCreate({save: g}, 0); cudaGraphAddNode({save: n}, g, nullptr, nullptr, 0, {type: 4, graph: {graph: g}})",
        ],
    );
}

#[test]
fn no_claim_rests_on_what_a_call_has_changed() {
    let flag = |value| {
        format!("cuPointerSetAttribute({{u32: {value}}}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, dev)")
    };
    let (on, off) = (flag(1), flag(0));
    let read = "copy: {from: dev, to: pin, stream: b}";
    let set = "memset: {buffer: dev, value: 7}";
    let write = "memset: {buffer: dev, value: 7, stream: a}";
    let (other, shared) = ("context: other", "memset: {buffer: man, value: 7}");
    all_give(
        "unmodelled",
        &[
            &format!("{on}; {set}; {read}"),
            &format!("{on}; copy: {{from: page, to: dev}}; {read}"),
            &format!("{on}; copy: {{from: dev, to: man}}; write: {{buffer: man, data: 1}}"),
            &format!("cuCtxSetFlags(CU_CTX_SYNC_MEMOPS); {set}; {read}"),
            &format!("cudaSetDeviceFlags(cudaDeviceSyncMemops); {set}; {read}"),
            &format!("cuCtxCreate({{save: c}}, nullptr, CU_CTX_SYNC_MEMOPS, 0); {set}; {read}"),
            &format!(
                "{write}; cuCtxRecordEvent(context, e); wait: {{event: e, stream: b}}; {read}"
            ),
            &format!("{other}; {shared}; cuCtxSetCurrent(other); {shared}, within: other"),
            &format!(
                "{set}; cuCtxCreate({{save: c}}, nullptr, 0, device); expect: {{stream: default, is: idle}}"
            ),
            "cuThreadExchangeStreamCaptureMode({save: m, initial: 2}); begin_capture: {stream: a}; alloc: {name: d, kind: device, size: 4}",
        ],
    );
    all_give(
        "race",
        &[
            &format!("{on}; {off}; {set}; {read}"),
            &format!("{on}; {write}; {read}"),
            &format!("{on}; memset: {{buffer: man, value: 7}}; write: {{buffer: man, data: 1}}"),
            &format!("{on}, error: invalid_value; {set}; {read}"),
            &format!("cudaSetDevice(0); {write}; {read}"),
            &format!("cuCtxCreate({{save: c}}, nullptr, 0, 0); {set}; {read}"),
            &format!("{write}; {read}; cuCtxRecordEvent(context, e)"),
        ],
    );
    all_give(
        "!",
        &[
            &format!("cuCtxRecordEvent(context, e); {write}; free: {{buffer: dev, stream: b}}"),
            &format!("{on}; hold: default; {set}; release: default"),
        ],
    );
}

#[test]
fn a_captured_node_whose_dependencies_are_replaced_need_not_follow_its_allocation() {
    let steps = |flags| {
        format!(
            "begin_capture: a; alloc: {{name: made, size: 16, stream: a}}
             cuStreamUpdateCaptureDependencies(a, nullptr, nullptr, 0, {flags})
             launch: {{kernel: fill, args: [made, 1], stream: a}}
             end_capture: {{stream: a, name: g}}; instantiate: {{name: x, graph: g}}
             launch: {{graph: x, stream: a}}"
        )
    };
    all_give(
        "unmodelled",
        &[&steps("CU_STREAM_ADD_CAPTURE_DEPENDENCIES")],
    );
    all_give("race!", &[&steps("CU_STREAM_SET_CAPTURE_DEPENDENCIES")]);
}

#[test]
fn the_launch_of_an_own_kernel_may_be_refused() {
    let launch = "launch: {kernel: own, block: 64}";
    let graph = format!("graph: {{name: g, nodes: [{{{launch}, id: n}}]}}");
    let plain = "graph: {name: g, nodes: [{launch: {kernel: add, args: [dev, 1]}, id: n}]}";
    let refused = "error: invalid_value";
    all_give(
        "unmodelled",
        &[
            launch,
            &format!("{launch}, {refused}"),
            &format!("begin_capture: {{stream: default}}, error: any; {launch}, error: any"),
            &format!("{graph}, {refused}"),
            &format!("graph: {{name: g, nodes: [{{{launch}, {refused}}}]}}"),
            &format!("{graph}; instantiate: {{name: x, graph: g}}, {refused}"),
            &format!(
                "{graph}; instantiate: {{name: x, graph: g}}; launch: {{graph: x}}, {refused}"
            ),
            &format!("{plain}; update: {{graph: g, node: n, to: {{{launch}}}}}, {refused}"),
        ],
    );
    all_give(
        "passed",
        &[&format!("launch: {{kernel: own, block: 2048}}, {refused}")],
    );
    all_give(
        "mismatch",
        &[&format!("{launch}; expect: {{buffer: pin, equals: 1}}")],
    );
}

#[test]
fn only_a_graph_that_would_hold_itself_is_refused_as_a_child() {
    let two = "graph: {name: g, nodes: [empty: {}]}; graph: {name: h, nodes: [{child: g, id: n}]}";
    let run = "instantiate: {name: x, graph: g}; launch: {graph: x}; sync: device";
    // A child is a copy, so this is no cycle.
    all_give(
        "passed",
        &[&format!(
            "{two}; edit: {{graph: g, add: [child: h]}}; {run}"
        )],
    );
    let in_a_body = "graph: {name: g, conditions: {c: 0}, nodes: []}; edit: {graph: g, add: [if: {condition: c, then: [child: g]}]}";
    all_give("its own child", &[in_a_body]);
    let inner = format!("{two}; cuGraphChildGraphNodeGetGraph(n, {{save: inner}})");
    for child in ["h", "inner"] {
        let steps =
            format!("{inner}; cuGraphAddChildGraphNode({{save: m}}, inner, nullptr, 0, {child})");
        assert_ne!(verdict(&steps), "unmodelled", "{steps}");
    }
}

#[test]
fn nothing_is_predicted_of_a_launch_with_options() {
    let refused = |fields: &str| format!("launch: {{kernel: own, {fields}}}, error: invalid_value");
    check("passed", &refused("block: 1025"));
    for option in ["shared: 64KiB", "cluster: 2", "cooperative: true"] {
        check("unmodelled", &refused(option));
        check("unmodelled", &refused(&format!("block: 1025, {option}")));
        let launch = format!("launch: {{kernel: own, args: [{{out: dev}}], stream: a, {option}}}");
        check(
            "race",
            &format!("{launch}\nexpect: {{buffer: dev, equals: 0}}"),
        );
    }
}

#[test]
fn the_runtimes_linear_peer_copies_take_the_legacy_stream_even_with_ptds() {
    let is_race = |copy: &str, ptds, stream: &str| {
        let end = format!("sync: {stream}; expect: {{buffer: dev, equals: 0}}");
        let start = "alloc: {name: other, kind: device, size: 16, fill: 0}";
        let steps = format!("{SET_UP}\n{}", expand(&format!("{start}; {copy}; {end}")));
        let text = spec(ptds, &steps).replace("api: [driver]", "api: [runtime]");
        summary(&run_on(&facts(), &text).1).starts_with("race")
    };
    for copy in [
        "copy: {from: other, to: dev, peer: true}",
        "copy: {from: other, to: dev, peer: true, stream: default}",
        "cudaMemcpyPeer(dev, 0, other, 0, 16)",
        "cudaMemcpyPeerAsync(dev, 0, other, 0, 16, default)",
    ] {
        assert!(is_race(copy, true, "default"), "{copy}");
        assert!(
            !is_race(copy, true, "legacy") && !is_race(copy, false, "default"),
            "{copy}"
        );
    }
    let of_driver =
        "call: {function: {runtime: cuMemcpyPeer}, args: [dev, context, other, context, 16]}";
    assert!(!is_race(of_driver, true, "default"));
}
