// tests/export/samples/event::wait-orders-copy[api=runtime,cuda=13,ptds=on]
//
// The rule: An event orders work across two streams.
//
//     nvcc -std=c++17 -O1 -arch=native --default-stream per-thread repro.cu -o repro && ./repro
//
// Written by cuspec. Exits with 0 if CUDA does as the spec says, 1 if not, and 2 if this machine cannot tell.

#include <cuda.h>
#include <cuda_runtime.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#ifdef __NVCC__
#pragma nv_diag_suppress 550  // A spec may set a variable that it never reads.
#endif

#if CUDA_VERSION / 1000 != 13
#pragma message "This instance ran on CUDA 13's runtime, and this toolkit brings another."
#endif

// The driver is opened as the run opened it. Behind a layer, a program that links it may get other functions.
#ifdef _WIN32
#pragma comment(lib, "cuda.lib")
void open_driver() {}
#else
const bool has_preloads = getenv("LD_PRELOAD");
void* driver_library;
void open_driver() { driver_library = dlopen("libcuda.so.1", has_preloads ? RTLD_NOW | RTLD_GLOBAL : RTLD_NOW); }
#endif

CUresult not_supported() { return CUDA_ERROR_NOT_SUPPORTED; }
int search_flags(const char* symbol) {
    return strstr(symbol, "_pt") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
}

// Finds a function as the run did: in a preloaded library, by cuGetProcAddress, or by its symbol.
void* in_driver(const char* name, const char* symbol, int version) {
    void *found = nullptr, *exported = nullptr;
    CUdriverProcAddressQueryResult why;
#ifdef _WIN32
    auto look_up = cuGetProcAddress;
#else
    if (!driver_library) fputs("UNSUPPORTED: libcuda.so.1 does not load\n", stderr), _Exit(2);
    void* everywhere = has_preloads ? RTLD_DEFAULT : driver_library;
    exported = dlsym(driver_library, symbol);
    if (void* first = dlsym(everywhere, symbol); first != exported) return first;
    auto look_up = (decltype(&cuGetProcAddress))dlsym(everywhere, "cuGetProcAddress_v2");
    if (!look_up) look_up = (decltype(look_up))dlsym(everywhere, "cuGetProcAddress");
#endif
    if (look_up && look_up(name, &found, version, search_flags(symbol), &why) == CUDA_SUCCESS && found) return found;
    return exported ? exported : (void*)not_supported;
}

template <int Number>
void* found_once(decltype(in_driver) find, const char* name, const char* symbol, int version) {
    static void* found = find(name, symbol, version);
    return found;
}
#define BOUND(number, find, name, symbol, version, ...) \
    (*(CUresult(*)(__VA_ARGS__))::found_once<number>(::find, #name, #symbol, version))

// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(0, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyHtoDAsync
#define cuMemcpyHtoDAsync BOUND(1, in_driver, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, const void *, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(2, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(3, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

constexpr size_t KiB = 1024;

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

// Makes a call, and fails if it succeeds without writing each of the variables that follow it.
#define WRITES(call, ...) ::writes([&] { return int(call); }, #call, __LINE__, __VA_ARGS__)
struct Output {
    uint8_t* bytes;
    size_t size;
    const uint32_t* length = nullptr;  // An empty list stays untouched.
    template <class T>
    Output(T& value) : bytes((uint8_t*)&value), size(sizeof value) {}
    template <class T, class Length>
    Output(T& list, Length& length) : bytes((uint8_t*)&list), size(sizeof list), length((uint32_t*)&length) {}
    Output(Output& other) = default;
    Output(const Output& other) = default;
};
template <class Call>
int poisoned(Call call, const char* text, int line, std::vector<Output> outputs, uint32_t poison) {
    auto is_poison = [&](Output out, size_t from, size_t to) {
        return to <= out.size && !memcmp(out.bytes + from, (uint8_t*)&poison + from % 4, to - from);
    };
    for (Output out : outputs) {
        for (size_t at = 0; at < out.size; at++) out.bytes[at] = uint8_t(poison >> at % 4 * 8);
    }
    int result = call();
    for (Output out : outputs) {
        bool is_unwritten = result == 0 && (!out.length || *out.length > 0);
        for (size_t at = 0; at < out.size; at++) is_unwritten &= is_poison(out, at, at + 1);
        // One or two bytes may well equal the poison, so such a query is repeated with another.
        if (is_unwritten && out.size < 4 && poison >> 31) return poisoned(call, text, line, outputs, ~poison);
        if (is_unwritten) fail(line, "%s succeeded without writing its result", text);
        // What the call left alone in a struct, or above a bool, is zero again.
        for (size_t at = 0; at < out.size; at += 4) {
            if (is_poison(out, at, at + 4)) memset(out.bytes + at, 0, 4);
        }
        if (is_poison(out, 1, 4)) memset(out.bytes + 1, 0, 3);
    }
    return result;
}
template <class Call, class... T>
int writes(Call call, const char* text, int line, T&&... outputs) {
    return poisoned(call, text, line, {Output(outputs)...}, 0xD7B3E9C5);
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

// For a new buffer, so that bytes which nothing wrote pass no check.
Bytes poison(size_t size) { return Bytes(size, 0xA5); }

void write_host(void* to, const Bytes& bytes) { std::copy(bytes.begin(), bytes.end(), (uint8_t*)to); }

Bytes read_host(const void* from, size_t size) { return Bytes((uint8_t*)from, (uint8_t*)from + size); }

// Fills and checks reach the GPU's memory through these, so that they order none of the steps' work.
CUstream private_stream;
uint8_t* staging;

void prepare_staging(size_t size) {
    CHECK(WRITES(cuStreamCreate(&private_stream, CU_STREAM_NON_BLOCKING), private_stream));
    CHECK(WRITES(cuMemHostAlloc((void**)&staging, size, 0), staging));
}

// Waits for a copy on the private stream.
template <class Copy>
void privately(Copy copy) {
    CHECK(copy());
    CHECK(cuStreamSynchronize(private_stream));
}

void write_device(char* to, const Bytes& bytes) {
    write_host(staging, bytes);
    privately([&] { return cuMemcpyHtoDAsync(CUdeviceptr(to), staging, bytes.size(), private_stream); });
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

#define FOR_EACH_INDEX(i, count) \
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)

__global__ void fill_kernel(uint32_t* buffer, size_t count, uint32_t value) {
    FOR_EACH_INDEX(i, count) buffer[i] = value;
}

// A kernel that is loaded lazily, at its first launch, would wait for those that are running.
template <class Kernel>
void* load_kernel(Kernel* kernel) {
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, (const void*)kernel));
    return (void*)kernel;
}

// A kernel's arguments. They last as long as the program.
template <class... T>
void** arguments(T... values) {
    return new void*[sizeof...(T) + 1]{new T(values)...};
}

int main() {
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cudaSetDevice(0));
    prepare_staging(4 * KiB);
    auto fill_kernel_ = load_kernel(fill_kernel);

    // 5: - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
    char* dev = {};
    CHECK(WRITES(cudaMalloc((void **)&dev, 4 * KiB), dev));
    write_device(dev, repeated<uint8_t>(4 * KiB, 0));

    // 6: - alloc: {name: got, kind: pinned, size: 4KiB}
    char* got = {};
    CHECK(WRITES(cudaHostAlloc((void **)&got, 4 * KiB, 0), got));
    write_host(got, poison(4 * KiB));

    // 7: - stream: {name: producer, blocking: false}
    cudaStream_t producer = {};
    CHECK(WRITES(cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking), producer));

    // 8: - stream: {name: consumer, blocking: false}
    cudaStream_t consumer = {};
    CHECK(WRITES(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking), consumer));

    // 9: - event: {name: filled}
    cudaEvent_t filled = {};
    CHECK(WRITES(cudaEventCreateWithFlags(&filled, 0), filled));

    // 10: - launch: {kernel: fill, args: [dev, 7], stream: producer}
    CHECK(cudaLaunchKernel(fill_kernel_, dim3{4, 1, 1}, dim3{256, 1, 1}, arguments(dev, uint64_t(1024), uint32_t(7)), 0,
            producer));

    // 11: - record: {event: filled, stream: producer}
    CHECK(cudaEventRecord(filled, producer));

    // 12: - wait: {event: filled, stream: consumer}
    CHECK(cudaStreamWaitEvent(consumer, filled, 0));

    // 13: - copy: {from: dev, to: got, stream: consumer}
    CHECK(cudaMemcpyAsync(got, dev, 4 * KiB, cudaMemcpyDeviceToHost, consumer));

    // 14: - sync: consumer
    CHECK(cudaStreamSynchronize(consumer));

    // 15: - expect: {buffer: got, equals: {u32: 7}}
    EXPECT_CONTENTS(uint32_t, read_host(got, 4 * KiB), repeated<uint32_t>(4 * KiB, 7));

    CHECK(cudaDeviceSynchronize());
    finish(0);
}
