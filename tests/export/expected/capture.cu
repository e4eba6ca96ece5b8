// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuCtxSetCurrent
#define cuCtxSetCurrent BOUND(0, in_driver, cuCtxSetCurrent, cuCtxSetCurrent, 4000, CUcontext)
#undef cuDeviceGet
#define cuDeviceGet BOUND(1, in_driver, cuDeviceGet, cuDeviceGet, 2000, CUdevice *, int)
#undef cuDevicePrimaryCtxRetain
#define cuDevicePrimaryCtxRetain BOUND(2, in_driver, cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, CUcontext *, CUdevice)
#undef cuGetErrorName
#define cuGetErrorName BOUND(3, in_driver, cuGetErrorName, cuGetErrorName, 6000, CUresult, const char **)
#undef cuInit
#define cuInit BOUND(4, in_driver, cuInit, cuInit, 2000, unsigned int)
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(5, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyDtoHAsync
#define cuMemcpyDtoHAsync BOUND(6, in_driver, cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 3020, void *, CUdeviceptr, size_t, CUstream)
#undef cuMemcpyHtoDAsync
#define cuMemcpyHtoDAsync BOUND(7, in_driver, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, const void *, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(8, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo BOUND(9, in_driver, cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2, 11030, CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **, size_t *)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(10, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)
#undef cuThreadExchangeStreamCaptureMode
#define cuThreadExchangeStreamCaptureMode BOUND(11, in_driver, cuThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, 10010, CUstreamCaptureMode *)

CUdevice device;

CUcontext context;

// The steps' driver functions.
#undef cuEventCreate
#define cuEventCreate BOUND(12, in_driver, cuEventCreate, cuEventCreate, 2000, CUevent *, unsigned int)
#undef cuEventRecordWithFlags
#define cuEventRecordWithFlags BOUND(13, in_driver, cuEventRecordWithFlags, cuEventRecordWithFlags, 11010, CUevent, CUstream, unsigned int)
#undef cuGraphExecUpdate
#define cuGraphExecUpdate BOUND(14, in_driver, cuGraphExecUpdate, cuGraphExecUpdate_v2, 12000, CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo *)
#undef cuGraphInstantiate
#define cuGraphInstantiate BOUND(15, in_driver, cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, CUgraphExec *, CUgraph, unsigned long long)
#undef cuGraphLaunch
#define cuGraphLaunch BOUND(16, in_driver, cuGraphLaunch, cuGraphLaunch, 10000, CUgraphExec, CUstream)
#undef cuGraphMemsetNodeSetParams
#define cuGraphMemsetNodeSetParams BOUND(17, in_driver, cuGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams, 10000, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS *)
#undef cuMemAlloc
#define cuMemAlloc BOUND(18, in_driver, cuMemAlloc, cuMemAlloc_v2, 3020, CUdeviceptr *, size_t)
#undef cuMemsetD8Async
#define cuMemsetD8Async BOUND(19, in_driver, cuMemsetD8Async, cuMemsetD8Async, 3020, CUdeviceptr, unsigned char, size_t, CUstream)
#undef cuStreamBeginCapture
#define cuStreamBeginCapture BOUND(20, in_driver, cuStreamBeginCapture, cuStreamBeginCapture_v2, 10010, CUstream, CUstreamCaptureMode)
#undef cuStreamCreate
#define cuStreamCreate BOUND(21, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamEndCapture
#define cuStreamEndCapture BOUND(22, in_driver, cuStreamEndCapture, cuStreamEndCapture, 10000, CUstream, CUgraph *)
#undef cuStreamIsCapturing
#define cuStreamIsCapturing BOUND(23, in_driver, cuStreamIsCapturing, cuStreamIsCapturing, 10000, CUstream, CUstreamCaptureStatus *)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(24, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)
#undef cuStreamWaitEvent
#define cuStreamWaitEvent BOUND(25, in_driver, cuStreamWaitEvent, cuStreamWaitEvent, 3020, CUstream, CUevent, unsigned int)
#undef cuThreadExchangeStreamCaptureMode
#define cuThreadExchangeStreamCaptureMode BOUND(26, in_driver, cuThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, 10010, CUstreamCaptureMode *)

int main() {
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cuInit(0));
    CHECK(WRITES(cuDeviceGet(&device, 0), device));
    CHECK(WRITES(cuDevicePrimaryCtxRetain(&context, device), context));
    CHECK(cuCtxSetCurrent(context));
    prepare_staging(256);

    // 103: - alloc: {name: dev, kind: device, size: 256, fill: 0}
    CUdeviceptr dev = {};
    CHECK(WRITES(cuMemAlloc(&dev, 256), dev));
    write_device(dev, repeated<uint8_t>(256, 0));

    // 104: - stream: {name: s, blocking: false}
    CUstream s = {};
    CHECK(WRITES(cuStreamCreate(&s, CU_STREAM_NON_BLOCKING), s));

    // 105: - event: {name: outside}
    CUevent outside = {};
    CHECK(WRITES(cuEventCreate(&outside, 0), outside));

    // 106: - event: {name: marked}
    CUevent marked = {};
    CHECK(WRITES(cuEventCreate(&marked, 0), marked));

    // 107: - begin_capture: {stream: s, mode: global}
    CHECK(cuStreamBeginCapture(s, CU_STREAM_CAPTURE_MODE_GLOBAL));

    // 108: - wait: {event: outside, stream: s, external: true}
    CHECK(cuStreamWaitEvent(s, outside, CU_EVENT_WAIT_EXTERNAL));

    // 109: - memset: {buffer: dev, value: 1, stream: s}
    // 110:   id: clear
    CUgraphNode clear = {};
    CHECK(cuMemsetD8Async(dev, 1, 256, s));
    clear = last_captured(s);

    // 111: - record: {event: marked, stream: s, external: true}
    CHECK(cuEventRecordWithFlags(marked, s, CU_EVENT_RECORD_EXTERNAL));

    // 112: - expect: {buffer: dev, equals: 0}
    EXPECT_CONTENTS(uint8_t, read_device(dev, 256), repeated<uint8_t>(256, 0));

    // 113: - expect: {capture: s, is: active}
    {
        CUstreamCaptureStatus status = {};
        CHECK(WRITES(cuStreamIsCapturing(s, &status), status));
        EXPECT(status, ==, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    }

    // 114: - end_capture: {stream: s, name: g}
    CUgraph g = {};
    CHECK(WRITES(cuStreamEndCapture(s, &g), g));

    // 115: - instantiate: {name: x, graph: g}
    CUgraphExec x = {};
    CHECK(WRITES(cuGraphInstantiate(&x, g, 0), x));

    // 116: - update: {graph: g, node: clear, to: {memset: {buffer: dev, value: 2}}}
    {
        CUDA_MEMSET_NODE_PARAMS params = {};
        params.dst = dev;
        params.pitch = 256;
        params.value = 2;
        params.elementSize = 1;
        params.width = 256;
        params.height = 1;
        CHECK(cuGraphMemsetNodeSetParams(clear, &params));
    }

    // 117: - update: {exec: x, graph: g}
    CUgraphExecUpdateResultInfo x_update_result = {};
    CHECK(WRITES(cuGraphExecUpdate(x, g, &x_update_result), x_update_result));

    // 118: - launch: {graph: x, stream: s}
    CHECK(cuGraphLaunch(x, s));

    // 119: - sync: s
    CHECK(cuStreamSynchronize(s));

    // 120: - expect: {buffer: dev, equals: 2}
    EXPECT_CONTENTS(uint8_t, read_device(dev, 256), repeated<uint8_t>(256, 2));

    // 121: - capture_mode: thread_local
    {
        CUstreamCaptureMode mode[] = {CU_STREAM_CAPTURE_MODE_THREAD_LOCAL};
        CHECK(cuThreadExchangeStreamCaptureMode(mode));
    }

    // 122: - begin_capture: {stream: s, mode: thread_local}
    CHECK(cuStreamBeginCapture(s, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));

    // 123: - sync: s
    // 124:   error: stream_capture_unsupported
    CHECK_RETURNS(cuStreamSynchronize(s), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);

    // 125: - expect: {capture: s, is: invalidated}
    {
        CUstreamCaptureStatus status = {};
        CHECK(WRITES(cuStreamIsCapturing(s, &status), status));
        EXPECT(status, ==, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    }

    finish(0);
}
