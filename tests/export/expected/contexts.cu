// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuCtxGetCurrent
#define cuCtxGetCurrent BOUND(0, in_driver, cuCtxGetCurrent, cuCtxGetCurrent, 4000, CUcontext *)
#undef cuCtxPopCurrent
#define cuCtxPopCurrent BOUND(1, in_driver, cuCtxPopCurrent, cuCtxPopCurrent_v2, 4000, CUcontext *)
#undef cuCtxSetCurrent
#define cuCtxSetCurrent BOUND(2, in_driver, cuCtxSetCurrent, cuCtxSetCurrent, 4000, CUcontext)
#undef cuDeviceGet
#define cuDeviceGet BOUND(3, in_driver, cuDeviceGet, cuDeviceGet, 2000, CUdevice *, int)
#undef cuDevicePrimaryCtxRetain
#define cuDevicePrimaryCtxRetain BOUND(4, in_driver, cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, CUcontext *, CUdevice)
#undef cuGetErrorName
#define cuGetErrorName BOUND(5, in_driver, cuGetErrorName, cuGetErrorName, 6000, CUresult, const char **)
#undef cuInit
#define cuInit BOUND(6, in_driver, cuInit, cuInit, 2000, unsigned int)
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(7, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyDtoHAsync
#define cuMemcpyDtoHAsync BOUND(8, in_driver, cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 3020, void *, CUdeviceptr, size_t, CUstream)
#undef cuMemcpyHtoDAsync
#define cuMemcpyHtoDAsync BOUND(9, in_driver, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, const void *, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(10, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(11, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

constexpr size_t KiB = 1024;

CUdevice device;

CUcontext context;

// The steps' driver functions.
#undef cuCtxCreate
#define cuCtxCreate BOUND(12, in_driver, cuCtxCreate, cuCtxCreate_v2, 3020, CUcontext *, unsigned int, CUdevice)
#undef cuCtxFromGreenCtx
#define cuCtxFromGreenCtx BOUND(13, in_driver, cuCtxFromGreenCtx, cuCtxFromGreenCtx, 12040, CUcontext *, CUgreenCtx)
#undef cuCtxSynchronize
#define cuCtxSynchronize BOUND(14, in_driver, cuCtxSynchronize, cuCtxSynchronize, 2000, void)
#undef cuDevResourceGenerateDesc
#define cuDevResourceGenerateDesc BOUND(15, in_driver, cuDevResourceGenerateDesc, cuDevResourceGenerateDesc, 12040, CUdevResourceDesc *, CUdevResource *, unsigned int)
#undef cuDevSmResourceSplitByCount
#define cuDevSmResourceSplitByCount BOUND(16, in_driver, cuDevSmResourceSplitByCount, cuDevSmResourceSplitByCount, 12040, CUdevResource *, unsigned int *, const CUdevResource *, CUdevResource *, unsigned int, unsigned int)
#undef cuDeviceGetDevResource
#define cuDeviceGetDevResource BOUND(17, in_driver, cuDeviceGetDevResource, cuDeviceGetDevResource, 12040, CUdevice, CUdevResource *, CUdevResourceType)
#undef cuGreenCtxCreate
#define cuGreenCtxCreate BOUND(18, in_driver, cuGreenCtxCreate, cuGreenCtxCreate, 12040, CUgreenCtx *, CUdevResourceDesc, CUdevice, unsigned int)
#undef cuLaunchKernel
#define cuLaunchKernel BOUND(19, in_driver, cuLaunchKernel, cuLaunchKernel, 4000, CUfunction, unsigned int, unsigned int, unsigned int, unsigned int, unsigned int, unsigned int, unsigned int, CUstream, void **, void **)
#undef cuMemAlloc
#define cuMemAlloc BOUND(20, in_driver, cuMemAlloc, cuMemAlloc_v2, 3020, CUdeviceptr *, size_t)
#undef cuStreamCreate
#define cuStreamCreate BOUND(21, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(22, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

int main() {
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cuInit(0));
    CHECK(WRITES(cuDeviceGet(&device, 0), device));
    CHECK(WRITES(cuDevicePrimaryCtxRetain(&context, device), context));
    CHECK(cuCtxSetCurrent(context));
    prepare_staging(4 * KiB);
    CUfunction fill_kernel_ = {};
    auto fill_kernel_2 = load_kernel(fill_kernel);
    auto add_kernel_ = load_kernel(add_kernel);

    // 28: - context: {name: other}
    CUcontext other = {};
    CHECK(WRITES(cuCtxCreate(&other, 0, device), other));
    CHECK(cuCtxPopCurrent(nullptr));
    CHECK(cuCtxSetCurrent(other));
    add_private_stream();
    fill_kernel_ = load_kernel(fill_kernel);
    CHECK(cuCtxSetCurrent(context));

    // 29: - context: {name: part, sms: 8}
    CUdevResource part_all_sms = {};
    CUdevResource part_sms = {};
    CUdevResourceDesc part_description = {};
    CUgreenCtx part_green = {};
    CUcontext part = {};
    {
        CHECK(WRITES(cuDeviceGetDevResource(device, &part_all_sms, CU_DEV_RESOURCE_TYPE_SM), part_all_sms));
        unsigned int nbGroups[] = {1};
        CHECK(cuDevSmResourceSplitByCount(&part_sms, nbGroups, (const CUdevResource *)&part_all_sms, nullptr, 0, 8));
        CHECK(WRITES(cuDevResourceGenerateDesc(&part_description, (CUdevResource *)&part_sms, 1), part_description));
        CHECK(WRITES(cuGreenCtxCreate(&part_green, part_description, device, CU_GREEN_CTX_DEFAULT_STREAM), part_green));
        CHECK(WRITES(cuCtxFromGreenCtx(&part, part_green), part));
    }
    CHECK(cuCtxSetCurrent(part));
    add_private_stream();
    CHECK(cuCtxSetCurrent(context));

    // 30: - alloc: {name: dev, kind: device, size: 4KiB}
    CUdeviceptr dev = {};
    CHECK(WRITES(cuMemAlloc(&dev, 4 * KiB), dev));
    write_device(dev, poison(4 * KiB));

    // 31: - {alloc: {name: theirs, kind: device, size: 4KiB}, within: other}
    CUdeviceptr theirs = {};
    CHECK(cuCtxSetCurrent(other));
    CHECK(WRITES(cuMemAlloc(&theirs, 4 * KiB), theirs));
    write_device(theirs, poison(4 * KiB));

    // 32: - {launch: {kernel: fill, args: [theirs, 7]}, within: other}
    CHECK(cuLaunchKernel(fill_kernel_, 4, 1, 1, 256, 1, 1, 0, nullptr, arguments(theirs, uint64_t(1024), uint32_t(7)),
            nullptr));

    // 33: - launch: {kernel: fill, args: [dev, 1]}
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuLaunchKernel(fill_kernel_2, 4, 1, 1, 256, 1, 1, 0, nullptr, arguments(dev, uint64_t(1024), uint32_t(1)),
            nullptr));

    // 34: - sync: device
    CHECK(cuCtxSynchronize());

    // 35: - {stream: {name: narrow}, within: part}
    CUstream narrow = {};
    CHECK(cuCtxSetCurrent(part));
    CHECK(WRITES(cuStreamCreate(&narrow, CU_STREAM_DEFAULT), narrow));

    // 36: - {launch: {kernel: add, args: [dev, 2], stream: narrow}, within: part}
    CHECK(cuLaunchKernel(add_kernel_, 4, 1, 1, 256, 1, 1, 0, narrow, arguments(dev, uint64_t(1024), uint32_t(2)),
            nullptr));

    // 37: - {sync: narrow, within: part}
    CHECK(cuStreamSynchronize(narrow));

    // 38: - {sync: device, within: other}
    CHECK(cuCtxSetCurrent(other));
    CHECK(cuCtxSynchronize());

    // 39: - expect: {buffer: dev, equals: {u32: 3}}
    CHECK(cuCtxSetCurrent(context));
    EXPECT_CONTENTS(uint32_t, read_device(dev, 4 * KiB), repeated<uint32_t>(4 * KiB, 3));

    // 40: - expect: {buffer: theirs, equals: {u32: 7}}
    CHECK(cuCtxSetCurrent(other));
    EXPECT_CONTENTS(uint32_t, read_device(theirs, 4 * KiB), repeated<uint32_t>(4 * KiB, 7));

    CHECK(cuCtxSetCurrent(context));
    CHECK(cuCtxSynchronize());
    CHECK(cuCtxSetCurrent(other));
    CHECK(cuCtxSynchronize());
    CHECK(cuCtxSetCurrent(part));
    CHECK(cuCtxSynchronize());
    finish(0);
}
