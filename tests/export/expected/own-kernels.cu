// tests/export/samples/text::own-kernels[api=runtime,cuda=12,ptds=off]
//
//     nvcc -std=c++17 -O1 -arch=native repro.cu -o repro -lcuda && ./repro
//
// Written by cuspec. Exits with 0 if CUDA does as the spec says, 1 if not, and 2 if this machine cannot tell.

#include <cuda.h>
#include <cuda_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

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

// Exits with no teardown, which could wait for work that will never end.
[[noreturn]] void finish(int status) {
    if (status == 0) puts("PASS");
    fflush(nullptr);
    _Exit(status);
}

[[noreturn]] void fail(int line, const char* format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "FAIL %s:%d: ", __FILE__, line);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    finish(1);
}

const char* result_name(int result) {
    return cudaGetErrorName(cudaError_t(result));
}

#define CHECK(call) ::check(call, #call, __LINE__)
void check(int result, const char* call, int line) {
    if (result != 0) fail(line, "%s returned %s (%d)", call, result_name(result), result);
}

using Bytes = std::vector<uint8_t>;

// `size` bytes of the sequence element(0), element(1), ...
template <class T, class Element>
Bytes elements(size_t size, Element element) {
    Bytes bytes(size + sizeof(T));
    for (size_t i = 0; i * sizeof(T) < size; i++) {
        T value = element(i);
        memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
    bytes.resize(size);
    return bytes;
}

template <class T>
Bytes repeated(size_t size, T value) {
    return elements<T>(size, [=](size_t) { return value; });
}

void write_host(void* to, const Bytes& bytes) { std::copy(bytes.begin(), bytes.end(), (uint8_t*)to); }

Bytes read_host(const void* from, size_t size) { return Bytes((uint8_t*)from, (uint8_t*)from + size); }

// Fills and checks reach the GPU's memory through these, so that they order none of the steps' work.
CUstream private_stream;
uint8_t* staging;

void prepare_staging(size_t size) {
    CHECK(cuStreamCreate(&private_stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemHostAlloc((void**)&staging, size, 0));
}

// Waits for a copy on the private stream, in relaxed mode, which leaves any capture alone.
template <class Copy>
void privately(Copy copy) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CHECK(cuThreadExchangeStreamCaptureMode(&mode));
    CHECK(copy());
    CHECK(cuStreamSynchronize(private_stream));
    CHECK(cuThreadExchangeStreamCaptureMode(&mode));
}

void write_device(char* to, const Bytes& bytes) {
    write_host(staging, bytes);
    privately([&] { return cuMemcpyHtoDAsync(CUdeviceptr(to), staging, bytes.size(), private_stream); });
}

Bytes read_device(char* from, size_t size) {
    privately([&] { return cuMemcpyDtoHAsync(staging, CUdeviceptr(from), size, private_stream); });
    return read_host(staging, size);
}

// Compares elements of type T by their bits, or within a tolerance if one follows.
#define EXPECT_CONTENTS(T, ...) ::expect_contents<T>(__LINE__, __VA_ARGS__)
template <class T>
void expect_contents(int line, const Bytes& actual, const Bytes& wanted, double tolerance = -1) {
    if (actual == wanted) return;
    size_t first = 0, wrong_bytes = 0;
    T got = 0, expected = 0;
    for (size_t at = 0; at < actual.size(); at += sizeof(T)) {
        T a, b;
        memcpy(&a, &actual[at], sizeof(T));
        memcpy(&b, &wanted[at], sizeof(T));
        if (std::fabs(double(a) - double(b)) <= tolerance) continue;
        if (wrong_bytes == 0) first = at, got = a, expected = b;
        for (size_t i = at; i < at + sizeof(T); i++) wrong_bytes += actual[i] != wanted[i];
    }
    if (wrong_bytes == 0) return;
    fail(line, "at offset %zu: expected %.20Lg, got %.20Lg; %zu of %zu bytes differ", first, (long double)expected,
         (long double)got, wrong_bytes, actual.size());
}

// A kernel that is loaded lazily, at its first launch, would wait for those that are running.
template <class Kernel>
void load_kernel(Kernel* kernel) {
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, (const void*)kernel));
}

CUkernel load_ptx(const char* ptx, const char* entry) {
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    CHECK(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cuLibraryGetKernel(&kernel, library, entry));
    CHECK(cuKernelGetFunction(&function, kernel));  // Loads it now, and not at its first launch.
    return kernel;
}

// A kernel's arguments. They last as long as the program.
template <class... T>
void** arguments(T... values) {
    return new void*[sizeof...(T) + 1]{new T(values)...};
}

int main() {
    setenv("QUOTED", "a \"b\" \\ ?\?/ )\" \n */ \303\251", 1);
    CHECK(cudaSetDevice(0));
    prepare_staging(16);
    load_kernel(spec_cuda_1::read);
    load_kernel(spec_cuda_1::fill_kernel);
    auto store = load_ptx(spec_ptx_3, "store");

    // 52: - alloc: {name: out, kind: device, size: 16, fill: 0}
    char* out = {};
    CHECK(cudaMalloc(&out, 16));
    write_device(out, repeated<uint8_t>(16, 0));

    // 53: - alloc: {name: one, kind: device, size: 4, fill: 0}
    char* one = {};
    CHECK(cudaMalloc(&one, 4));
    write_device(one, repeated<uint8_t>(4, 0));

    // 54: - launch: {kernel: read, grid: 1, block: [4, 1, 1], args: [{out: out}, {f32: 2.5}, {i64: -1}]}
    CHECK(cudaLaunchKernel((void*)spec_cuda_1::read, 1, 4, arguments(out, float(2.5f), int64_t(-1)), 0, 0));

    // 55: - launch: {kernel: fill_kernel, grid: 1, block: 4, args: [{inout: out}]}
    CHECK(cudaLaunchKernel((void*)spec_cuda_1::fill_kernel, 1, 4, arguments(out), 0, 0));

    // 56: - graph:
    cudaGraph_t g = {};
    cudaGraphNode_t kernel_node = {};
    CHECK(cudaGraphCreate(&g, 0));
    // 59: - launch: {kernel: store, grid: [1, 2, 1], block: 1, args: [{out: one}, {u32: 9}]}
    {
        cudaKernelNodeParams params = {};
        params.func = (void*)store;
        params.gridDim = dim3(1, 2, 1);
        params.blockDim = 1;
        params.kernelParams = arguments(one, uint32_t(9));
        CHECK(cudaGraphAddKernelNode(&kernel_node, g, nullptr, 0, &params));
    }

    // 60: - instantiate: {name: x, graph: g}
    cudaGraphExec_t x = {};
    CHECK(cudaGraphInstantiate(&x, g, 0));

    // 61: - launch: {graph: x}
    CHECK(cudaGraphLaunch(x, 0));

    // 62: - launch: {kernel: store, grid: 1, block: 1, args: [{out: one}, {u32: 9}]}
    CHECK(cudaLaunchKernel((void*)store, 1, 1, arguments(one, uint32_t(9)), 0, 0));

    // 63: - sync: default
    CHECK(cudaStreamSynchronize(0));

    // 64: - expect: {buffer: out, equals: {u32: 7}}
    EXPECT_CONTENTS(uint32_t, read_device(out, 16), repeated<uint32_t>(16, 7));

    // 65: - expect: {buffer: one, equals: {u32: 9}}
    EXPECT_CONTENTS(uint32_t, read_device(one, 4), repeated<uint32_t>(4, 9));

    CHECK(cudaDeviceSynchronize());
    finish(0);
}
