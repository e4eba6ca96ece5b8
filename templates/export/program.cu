{% for line in heading %}
{{ line }}
{% endfor %}
//
//     nvcc -std=c++17 -O1 -arch=native{{ " --default-stream per-thread" if ptds }} repro.cu -o repro{{ " -lnvrtc" if "compile" in helpers }} && ./repro
//
// Written by cuspec. Exits with 0 if CUDA does as the spec says, 1 if not, and 2 if this machine cannot tell.

{% if "processes" in helpers %}
#ifndef __linux__
#error "This instance has a second process, which the program starts with the calls of Linux."
#endif

{% endif %}
#include <cuda.h>
#include <cuda_runtime.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif
{% if "processes" in helpers %}
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
{% if "limit_address_space" in helpers %}
#include <sys/resource.h>
{% endif %}
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
{% elif "host_page_size" in helpers or "limit_address_space" in helpers %}
#ifndef _WIN32
{% if "limit_address_space" in helpers %}
#include <sys/resource.h>
{% endif %}
#include <unistd.h>
#endif
{% endif %}

#include <algorithm>
{% if "release" in helpers or "Counter" in helpers %}
#include <atomic>
{% endif %}
{% if "HostThread" in helpers %}
#include <condition_variable>
{% endif %}
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
{% if "TemporaryFile" in helpers %}
#include <filesystem>
{% endif %}
{% if "add_private_stream" in helpers or "kernel_of" in helpers %}
#include <map>
{% endif %}
{% if "HostThread" in helpers %}
#include <functional>
#include <mutex>
{% endif %}
{% if "TemporaryFile" in helpers %}
#include <random>
{% endif %}
{% if "EXPECT_MATCH" in helpers or "has_match" in helpers or "number_after" in helpers or "entry_name" in helpers %}
#include <regex>
{% endif %}
#include <string>
{% if "HostThread" in helpers or "until_ready" in helpers or "wait_for" in helpers %}
#include <thread>
{% endif %}
#include <vector>

#ifdef __NVCC__
#pragma nv_diag_suppress 550  // A spec may set a variable that it never reads.
#endif
{% if toolkit %}

#if CUDA_VERSION / 1000 != {{ toolkit }}
{% if is_tied %}
#error "This instance calls functions that only CUDA {{ toolkit }}'s runtime has. Build it with that toolkit, or export it with api=driver."
{% else %}
#pragma message "This instance ran on CUDA {{ toolkit }}'s runtime, and this toolkit brings another."
{% endif %}
#endif
{% endif %}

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
{% if runtime and of_steps %}

// On the runtime API, the run asked the runtime for a step's driver function.
void* in_runtime(const char* name, const char* symbol, int version) {
    void* found = nullptr;
    cudaDriverEntryPointQueryResult why;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &found, version, search_flags(symbol), &why);
#else
    cudaGetDriverEntryPoint(name, &found, search_flags(symbol), &why);
#endif
    return found ? found : (void*)not_supported;
}
{% endif %}

template <int Number>
void* found_once(decltype(in_driver) find, const char* name, const char* symbol, int version) {
    static void* found = find(name, symbol, version);
    return found;
}
#define BOUND(number, find, name, symbol, version, ...) \
    (*(CUresult(*)(__VA_ARGS__))::found_once<number>(::find, #name, #symbol, version))
{% if of_harness %}

// The calls around the steps: CUDA 12's functions, with the legacy default stream.
{{ of_harness }}
{% endif %}
{% for definition in definitions %}

{{ definition }}
{% endfor %}
{% if of_steps %}

// The steps' driver functions.
{{ of_steps }}
{% endif %}

int main() {
{% for line in main %}
{{ line }}
{% endfor %}
}
