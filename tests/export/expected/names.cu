// tests/export/samples/text::names[api=driver,cuda=13,ptds=off]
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

CUdevice device;

CUcontext context;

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
    const char* name;
    return cuGetErrorName(CUresult(result), &name) == CUDA_SUCCESS ? name : "an unknown code";
}

#define CHECK(call) ::check(call, #call, __LINE__)
void check(int result, const char* call, int line) {
    if (result != 0) fail(line, "%s returned %s (%d)", call, result_name(result), result);
}

size_t host_page_size() { return sysconf(_SC_PAGESIZE); }

// Whole pages, so that registering one buffer never pins a part of another.
int allocate_pageable(char** buffer, size_t size) {
    size_t page = host_page_size();
    return posix_memalign((void**)buffer, page, (size + page - 1) / page * page) ? CUDA_ERROR_OUT_OF_MEMORY : 0;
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

void write_device(CUdeviceptr to, const Bytes& bytes) {
    write_host(staging, bytes);
    privately([&] { return cuMemcpyHtoDAsync(to, staging, bytes.size(), private_stream); });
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

int main() {
    setenv("QUOTED", "a \"b\" \\ ?\?/ )\" \n */ \303\251", 1);
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    prepare_staging(16);

    // 34: - alloc: {name: int, kind: device, size: 16, fill: 1} # a line splice \ //
    CUdeviceptr int_ = {};
    CHECK(cuMemAlloc(&int_, 16));
    write_device(int_, repeated<uint8_t>(16, 1));

    // 35: - alloc: {name: errno, kind: pinned, size: 16, fill: 2} # and its trigraph ??/ //
    char* errno_ = {};
    CHECK(cuMemHostAlloc((void**)&errno_, 16, 0));
    write_host(errno_, repeated<uint8_t>(16, 2));

    // 36: - alloc: {name: params, kind: pageable, size: 16, fill: 3} # /* {{ open {
    char* params_ = {};
    CHECK(allocate_pageable(&params_, 16));
    write_host(params_, repeated<uint8_t>(16, 3));

    // 37: - alloc: {name: EOF, kind: device, size: 16}
    CUdeviceptr eof = {};
    CHECK(cuMemAlloc(&eof, 16));
    write_device(eof, poison(16));

    // 38: - alloc: {name: cudaMalloc, kind: pinned, size: 16}
    char* cudamalloc = {};
    CHECK(cuMemHostAlloc((void**)&cudamalloc, 16, 0));
    write_host(cudamalloc, poison(16));

    // 39: - alloc: {name: check, kind: device, size: 16}
    CUdeviceptr check = {};
    CHECK(cuMemAlloc(&check, 16));
    write_device(check, poison(16));

    // 40: - stream: {name: context}
    CUstream context_ = {};
    CHECK(cuStreamCreate(&context_, CU_STREAM_DEFAULT));

    // 41: - event: {name: finish}
    CUevent finish_ = {};
    CHECK(cuEventCreate(&finish_, CU_EVENT_DEFAULT));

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
    free(params_);

    // 47: - alloc: {name: params, kind: pageable, size: 16, fill: 4}
    char* params_2 = {};
    CHECK(allocate_pageable(&params_2, 16));
    write_host(params_2, repeated<uint8_t>(16, 4));

    // 48: - expect: {buffer: params, equals: 4}
    EXPECT_CONTENTS(uint8_t, read_host(params_2, 16), repeated<uint8_t>(16, 4));

    CHECK(cuCtxSynchronize());
    finish(0);
}
