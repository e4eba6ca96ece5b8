// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuCtxSetCurrent
#define cuCtxSetCurrent BOUND(0, in_driver, cuCtxSetCurrent, cuCtxSetCurrent, 4000, CUcontext)
#undef cuCtxSynchronize
#define cuCtxSynchronize BOUND(1, in_driver, cuCtxSynchronize, cuCtxSynchronize, 2000, void)
#undef cuDeviceGet
#define cuDeviceGet BOUND(2, in_driver, cuDeviceGet, cuDeviceGet, 2000, CUdevice *, int)
#undef cuDevicePrimaryCtxRetain
#define cuDevicePrimaryCtxRetain BOUND(3, in_driver, cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, CUcontext *, CUdevice)
#undef cuGetErrorName
#define cuGetErrorName BOUND(4, in_driver, cuGetErrorName, cuGetErrorName, 6000, CUresult, const char **)
#undef cuInit
#define cuInit BOUND(5, in_driver, cuInit, cuInit, 2000, unsigned int)
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(6, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyHtoDAsync
#define cuMemcpyHtoDAsync BOUND(7, in_driver, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, const void *, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(8, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(9, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

CUdevice device;

CUcontext context;

// The steps' driver functions.
#undef cuEventCreate
#define cuEventCreate BOUND(10, in_driver, cuEventCreate, cuEventCreate, 2000, CUevent *, unsigned int)
#undef cuEventRecord
#define cuEventRecord BOUND(11, in_driver, cuEventRecord, cuEventRecord, 2000, CUevent, CUstream)
#undef cuEventSynchronize
#define cuEventSynchronize BOUND(12, in_driver, cuEventSynchronize, cuEventSynchronize, 2000, CUevent)
#undef cuMemAlloc
#define cuMemAlloc BOUND(13, in_driver, cuMemAlloc, cuMemAlloc_v2, 3020, CUdeviceptr *, size_t)
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(14, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpy3DAsync
#define cuMemcpy3DAsync BOUND(15, in_driver, cuMemcpy3DAsync, cuMemcpy3DAsync_v2, 3020, const CUDA_MEMCPY3D *, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(16, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)

int main() {
    set_variable("QUOTED", "a \"b\" \\ ?\?/ )\" \n */ \303\251");
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cuInit(0));
    CHECK(WRITES(cuDeviceGet(&device, 0), device));
    CHECK(WRITES(cuDevicePrimaryCtxRetain(&context, device), context));
    CHECK(cuCtxSetCurrent(context));
    prepare_staging(16);

    // 34: - alloc: {name: int, kind: device, size: 16, fill: 1} # a line splice \ //
    CUdeviceptr int_ = {};
    CHECK(WRITES(cuMemAlloc(&int_, 16), int_));
    write_device(int_, repeated<uint8_t>(16, 1));

    // 35: - alloc: {name: errno, kind: pinned, size: 16, fill: 2} # and its trigraph ??/ //
    char* errno_ = {};
    CHECK(WRITES(cuMemHostAlloc((void **)&errno_, 16, 0), errno_));
    write_host(errno_, repeated<uint8_t>(16, 2));

    // 36: - alloc: {name: params, kind: pageable, size: 16, fill: 3} # /* {{ open {
    char* params_ = {};
    CHECK(allocate_pageable(&params_, 16));
    write_host(params_, repeated<uint8_t>(16, 3));

    // 37: - alloc: {name: EOF, kind: device, size: 16}
    CUdeviceptr eof = {};
    CHECK(WRITES(cuMemAlloc(&eof, 16), eof));
    write_device(eof, poison(16));

    // 38: - alloc: {name: cudaMalloc, kind: pinned, size: 16}
    char* cudamalloc = {};
    CHECK(WRITES(cuMemHostAlloc((void **)&cudamalloc, 16, 0), cudamalloc));
    write_host(cudamalloc, poison(16));

    // 39: - alloc: {name: check, kind: device, size: 16}
    CUdeviceptr check = {};
    CHECK(WRITES(cuMemAlloc(&check, 16), check));
    write_device(check, poison(16));

    // 40: - stream: {name: context}
    CUstream context_ = {};
    CHECK(WRITES(cuStreamCreate(&context_, CU_STREAM_DEFAULT), context_));

    // 41: - event: {name: finish}
    CUevent finish_ = {};
    CHECK(WRITES(cuEventCreate(&finish_, 0), finish_));

    // 42: - copy_3d: {from: int, to: errno, extent: [4, 2, 2], stream: context}
    {
        CUDA_MEMCPY3D params = {};
        params.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        params.srcDevice = int_;
        params.srcPitch = 4;
        params.srcHeight = 2;
        params.dstMemoryType = CU_MEMORYTYPE_HOST;
        params.dstHost = errno_;
        params.dstPitch = 4;
        params.dstHeight = 2;
        params.WidthInBytes = 4;
        params.Height = 2;
        params.Depth = 2;
        CHECK(cuMemcpy3DAsync(&params, context_));
    }

    // 43: - record: {event: finish, stream: context}
    CHECK(cuEventRecord(finish_, context_));

    // 44: - sync: finish
    CHECK(cuEventSynchronize(finish_));

    // 45: - expect: {buffer: errno, equals: 1}
    EXPECT_CONTENTS(uint8_t, read_host(errno_, 16), repeated<uint8_t>(16, 1));

    // 46: - free: params
    free_pageable(params_);

    // 47: - alloc: {name: params, kind: pageable, size: 16, fill: 4}
    char* params_2 = {};
    CHECK(allocate_pageable(&params_2, 16));
    write_host(params_2, repeated<uint8_t>(16, 4));

    // 48: - expect: {buffer: params, equals: 4}
    EXPECT_CONTENTS(uint8_t, read_host(params_2, 16), repeated<uint8_t>(16, 4));

    CHECK(cuCtxSynchronize());
    finish(0);
}
