// tests/export/samples/graphs::capture[api=driver,cuda=12,ptds=off]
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

#define CHECK_RETURNS(call, ...) ::check_returns(call, {__VA_ARGS__}, #call, #__VA_ARGS__, __LINE__)
void check_returns(int result, std::vector<int> accepted, const char* call, const char* names, int line) {
    if (std::count(accepted.begin(), accepted.end(), result)) return;
    fail(line, "%s returned %s (%d), expected %s", call, result_name(result), result, names);
}

#define EXPECT(actual, relation, wanted)                                                                \
    if (long double actual_ = (actual); !(actual_ relation (long double)(wanted)))                      \
    ::fail(__LINE__, "expected %s %s %s, got %.20Lg", #actual, #relation, #wanted, actual_)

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

void write_device(CUdeviceptr to, const Bytes& bytes) {
    write_host(staging, bytes);
    privately([&] { return cuMemcpyHtoDAsync(to, staging, bytes.size(), private_stream); });
}

Bytes read_device(CUdeviceptr from, size_t size) {
    privately([&] { return cuMemcpyDtoHAsync(staging, from, size, private_stream); });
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

// The node that the last call on a capturing stream added.
CUgraphNode last_captured(CUstream stream) {
    CUstreamCaptureStatus status;
    const CUgraphNode* last;
    size_t count = 0;
#if CUDA_VERSION >= 13000
    CHECK(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, nullptr, &count));
#else
    CHECK(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, &count));
#endif
    return count ? last[count - 1] : nullptr;
}

int main() {
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    prepare_staging(256);

    // 103: - alloc: {name: dev, kind: device, size: 256, fill: 0}
    CUdeviceptr dev = {};
    CHECK(cuMemAlloc(&dev, 256));
    write_device(dev, repeated<uint8_t>(256, 0));

    // 104: - stream: {name: s, blocking: false}
    CUstream s = {};
    CHECK(cuStreamCreate(&s, CU_STREAM_NON_BLOCKING));

    // 105: - event: {name: outside}
    CUevent outside = {};
    CHECK(cuEventCreate(&outside, CU_EVENT_DEFAULT));

    // 106: - event: {name: marked}
    CUevent marked = {};
    CHECK(cuEventCreate(&marked, CU_EVENT_DEFAULT));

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
        CHECK(cuStreamIsCapturing(s, &status));
        EXPECT(status, ==, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    }

    // 114: - end_capture: {stream: s, name: g}
    CUgraph g = {};
    CHECK(cuStreamEndCapture(s, &g));

    // 115: - instantiate: {name: x, graph: g}
    CUgraphExec x = {};
    CHECK(cuGraphInstantiate(&x, g, 0));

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
    {
        CUgraphExecUpdateResultInfo info = {};
        CHECK(cuGraphExecUpdate(x, g, &info));
    }

    // 118: - launch: {graph: x, stream: s}
    CHECK(cuGraphLaunch(x, s));

    // 119: - sync: s
    CHECK(cuStreamSynchronize(s));

    // 120: - expect: {buffer: dev, equals: 2}
    EXPECT_CONTENTS(uint8_t, read_device(dev, 256), repeated<uint8_t>(256, 2));

    // 121: - capture_mode: thread_local
    {
        auto mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        CHECK(cuThreadExchangeStreamCaptureMode(&mode));
    }

    // 122: - begin_capture: {stream: s, mode: thread_local}
    CHECK(cuStreamBeginCapture(s, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));

    // 123: - sync: s
    // 124:   error: stream_capture_unsupported
    CHECK_RETURNS(cuStreamSynchronize(s), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);

    // 125: - expect: {capture: s, is: invalidated}
    {
        CUstreamCaptureStatus status = {};
        CHECK(cuStreamIsCapturing(s, &status));
        EXPECT(status, ==, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    }

    finish(0);
}
