// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuKernelGetFunction
#define cuKernelGetFunction BOUND(0, in_driver, cuKernelGetFunction, cuKernelGetFunction, 12000, CUfunction *, CUkernel)
#undef cuLibraryGetKernel
#define cuLibraryGetKernel BOUND(1, in_driver, cuLibraryGetKernel, cuLibraryGetKernel, 12000, CUkernel *, CUlibrary, const char *)
#undef cuLibraryLoadData
#define cuLibraryLoadData BOUND(2, in_driver, cuLibraryLoadData, cuLibraryLoadData, 12000, CUlibrary *, const void *, CUjit_option *, void **, unsigned int, CUlibraryOption *, void **, unsigned int)
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(3, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyDtoHAsync
#define cuMemcpyDtoHAsync BOUND(4, in_driver, cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 3020, void *, CUdeviceptr, size_t, CUstream)
#undef cuMemcpyHtoDAsync
#define cuMemcpyHtoDAsync BOUND(5, in_driver, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, const void *, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(6, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(7, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

#pragma push_macro("CHECK")
#undef CHECK
#pragma push_macro("finish")
#undef finish
namespace spec_cuda_1 {

#define CHECK 3
#define finish(x) (x * CHECK)
typedef unsigned uint32_t;
__global__ void read(uint32_t* out, float scale, long long shift) {
    out[threadIdx.x] = finish(scale) + shift;
}
extern "C++" {
__global__ void fill_kernel(uint32_t* out) { out[threadIdx.x] += 1; }
}

}  // namespace spec_cuda_1
#pragma pop_macro("CHECK")
#pragma pop_macro("finish")

const char* spec_ptx_3 =
    "// \"quotes\", )\" and ?\?/ stay text.\n"
    ".version 7.0\n"
    ".target sm_52\n"
    ".address_size 64\n"
    ".visible .entry store(.param .u64 out, .param .u32 value) {\n"
    "    .reg .u64 %out;\n"
    "    .reg .u32 %value;\n"
    "    ld.param.u64 %out, [out];\n"
    "    ld.param.u32 %value, [value];\n"
    "    st.u32 [%out], %value;\n"
    "    ret;\n"
    "}\n";

int main() {
    set_variable("QUOTED", "a \"b\" \\ ?\?/ )\" \n */ \303\251");
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cudaSetDevice(0));
    prepare_staging(16);
    auto read = load_kernel(spec_cuda_1::read);
    auto fill_kernel = load_kernel(spec_cuda_1::fill_kernel);
    auto store = load_ptx(spec_ptx_3, "store");

    // 52: - alloc: {name: out, kind: device, size: 16, fill: 0}
    char* out = {};
    CHECK(WRITES(cudaMalloc((void **)&out, 16), out));
    write_device(out, repeated<uint8_t>(16, 0));

    // 53: - alloc: {name: one, kind: device, size: 4, fill: 0}
    char* one = {};
    CHECK(WRITES(cudaMalloc((void **)&one, 4), one));
    write_device(one, repeated<uint8_t>(4, 0));

    // 54: - launch: {kernel: read, grid: 1, block: [4, 1, 1], args: [{out: out}, {f32: 2.5}, {i64: -1}]}
    CHECK(cudaLaunchKernel(read, dim3{1, 1, 1}, dim3{4, 1, 1}, arguments(out, float(2.5f), int64_t(-1)), 0, nullptr));

    // 55: - launch: {kernel: fill_kernel, grid: 1, block: 4, args: [{inout: out}]}
    CHECK(cudaLaunchKernel(fill_kernel, dim3{1, 1, 1}, dim3{4, 1, 1}, arguments(out), 0, nullptr));

    // 56: - graph:
    cudaGraph_t g = {};
    cudaGraphNode_t node_0 = {};
    {
        CHECK(WRITES(cudaGraphCreate(&g, 0), g));
        // 59: - launch: {kernel: store, grid: [1, 2, 1], block: 1, args: [{out: one}, {u32: 9}]}
        cudaKernelNodeParams params = {};
        params.func = store;
        params.gridDim = dim3{1, 2, 1};
        params.blockDim = dim3{1, 1, 1};
        params.kernelParams = arguments(one, uint32_t(9));
        CHECK(WRITES(cudaGraphAddKernelNode(&node_0, g, nullptr, 0, &params), node_0));
    }

    // 60: - instantiate: {name: x, graph: g}
    cudaGraphExec_t x = {};
    CHECK(WRITES(cudaGraphInstantiate(&x, g, 0), x));

    // 61: - launch: {graph: x}
    CHECK(cudaGraphLaunch(x, nullptr));

    // 62: - launch: {kernel: store, grid: 1, block: 1, args: [{out: one}, {u32: 9}]}
    CHECK(cudaLaunchKernel(store, dim3{1, 1, 1}, dim3{1, 1, 1}, arguments(one, uint32_t(9)), 0, nullptr));

    // 63: - sync: default
    CHECK(cudaStreamSynchronize(nullptr));

    // 64: - expect: {buffer: out, equals: {u32: 7}}
    EXPECT_CONTENTS(uint32_t, read_device(out, 16), repeated<uint32_t>(16, 7));

    // 65: - expect: {buffer: one, equals: {u32: 9}}
    EXPECT_CONTENTS(uint32_t, read_device(one, 4), repeated<uint32_t>(4, 9));

    CHECK(cudaDeviceSynchronize());
    finish(0);
}
