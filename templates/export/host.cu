{% block read_file %}
std::string read_file(const char* path) {
    FILE* file = fopen(path, "r");
    if (!file) fail(__LINE__, "cannot read %s", path);
    std::string text;
    for (int byte; (byte = fgetc(file)) != EOF;) text += char(byte);
    fclose(file);
    return text;
}
{% endblock %}

{% block TemporaryFile %}
struct TemporaryFile {
    std::string name = (std::filesystem::temp_directory_path() / "repro-").string() + std::to_string(std::random_device()());
    const char* path = name.c_str();
    ~TemporaryFile() { std::remove(path); }
};
{% endblock %}

{% block host_page_size %}
#ifdef _WIN32
size_t host_page_size() { return 4096; }
#else
size_t host_page_size() { return sysconf(_SC_PAGESIZE); }
#endif
{% endblock %}

{% block address_space %}
long long address_space() {
#ifdef _WIN32
    fputs("UNSUPPORTED: cannot measure the address space\n", stderr);
    finish(2);
#else
    return std::stoll(read_file("/proc/self/statm")) * host_page_size();
#endif
}
{% endblock %}

{% block limit_address_space %}
void limit_address_space(size_t bytes) {
#ifndef _WIN32
    rlimit limit = {bytes, bytes};
    if (setrlimit(RLIMIT_AS, &limit) == 0) return;
#endif
    fprintf(stderr, "UNSUPPORTED: cannot limit the address space to %zu bytes\n", bytes);
    finish(2);
}
{% endblock %}

{% block PAGE %}
constexpr size_t PAGE = {{ page_size }};  // The page size that this instance is for.
{% endblock %}

{% block require_page_size %}
void require_page_size() {
    if (host_page_size() <= PAGE) return;
    fprintf(stderr, "UNSUPPORTED: this is for %zu-byte pages, and the host's have %zu\n", PAGE, host_page_size());
    finish(2);
}
{% endblock %}

{% block Range %}
struct Range {
    {{ pointer }} start;
    size_t size;
};
{% endblock %}

{% block same_pages %}
// Emulates pages larger than the host's: the parts of `buffers` that lie on the pages of `range`.
std::vector<Range> same_pages(Range range, std::vector<Range> buffers) {
    std::vector<Range> parts;
    if (host_page_size() == PAGE) return parts;
    size_t first = size_t(range.start) / PAGE * PAGE, last = (size_t(range.start) + range.size + PAGE - 1) / PAGE * PAGE;
    for (Range buffer : buffers) {
        size_t start = std::max(first, size_t(buffer.start)), end = std::min(last, size_t(buffer.start) + buffer.size);
        if (start < end) parts.push_back({({{ pointer }})start, end - start});
    }
    return parts;
}
{% endblock %}

{% block shared_pages %}
// How many pairs of these ranges touch the same page.
int shared_pages(std::vector<Range> ranges) {
    auto first = [](Range range) { return size_t(range.start) / PAGE; };
    auto last = [](Range range) { return (size_t(range.start) + std::max<size_t>(range.size, 1) - 1) / PAGE; };
    int pairs = 0;
    for (size_t i = 0; i < ranges.size(); i++) {
        for (size_t j = 0; j < i; j++) pairs += first(ranges[i]) <= last(ranges[j]) && first(ranges[j]) <= last(ranges[i]);
    }
    return pairs;
}
{% endblock %}

{% block allocate_pageable %}
// Whole pages, so that registering one buffer never pins a part of another.
int allocate_pageable(char** buffer, size_t size) {
    size_t page = host_page_size();
    size = (size + page - 1) / page * page;
#ifdef _WIN32
    return (*buffer = (char*)_aligned_malloc(size, page)) ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
#else
    return posix_memalign((void**)buffer, page, size) ? CUDA_ERROR_OUT_OF_MEMORY : 0;
#endif
}
{% endblock %}

{% block free_pageable %}
#ifdef _WIN32
void free_pageable(char* buffer) { _aligned_free(buffer); }
#else
void free_pageable(char* buffer) { free(buffer); }
#endif
{% endblock %}

{% block set_variable %}
#ifdef _WIN32
void set_variable(const char* name, const char* value) { _putenv_s(name, value); }
#else
void set_variable(const char* name, const char* value) { setenv(name, value, 1); }
#endif
{% endblock %}

{% block mapped_address %}
// The GPU may know registered and write-combined memory by another address.
CUdeviceptr mapped_address(char* host) {
    CUdeviceptr mapped;
    return WRITES(cuMemHostGetDevicePointer(&mapped, host, 0), mapped) == CUDA_SUCCESS ? mapped : CUdeviceptr(host);
}
{% endblock %}

{% block current_context %}
CUcontext current_context() {
    CUcontext current;
    CHECK(WRITES(cuCtxGetCurrent(&current), current));
    return current;
}
{% endblock %}

{% block require_gpus %}
void require_gpus(int needed) {
    int found = 0;
    CHECK(WRITES({{ "cudaGetDeviceCount" if runtime else "cuDeviceGetCount" }}(&found), found));
    if (found >= needed) return;
    fprintf(stderr, "UNSUPPORTED: this needs %d GPUs, and the machine has %d\n", needed, found);
    finish(2);
}
{% endblock %}

{% block nearest_numa_node %}
int nearest_numa_node() {
    int node;
    CHECK(WRITES({{ "cudaDeviceGetAttribute(&node, cudaDevAttrHostNumaId, 0)" if runtime
                    else "cuDeviceGetAttribute(&node, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, device)" }}, node));
    return std::max(node, 0);
}
{% endblock %}

{% block has_watchdog %}
bool has_watchdog() {
    int has;
    CHECK(WRITES({{ "cudaDeviceGetAttribute(&has, cudaDevAttrKernelExecTimeout, 0)" if runtime
                    else "cuDeviceGetAttribute(&has, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, device)" }}, has));
    return has;
}
{% endblock %}

{% block hold_limit %}
// The nanoseconds after which a hold gives up.
uint64_t hold_limit() { return has_watchdog() ? {{ watchdog_limit }} : {{ hold_limit }}; }
{% endblock %}

{% block require_no_watchdog %}
void require_no_watchdog() {
    if (!has_watchdog()) return;
    fputs("UNSUPPORTED: a delay is so long that this GPU's watchdog would end it\n", stderr);
    finish(2);
}
{% endblock %}

{% block align_up %}
template <class Pointer>
Pointer align_up(Pointer start, size_t alignment) {
    return (Pointer)((size_t(start) + alignment - 1) / alignment * alignment);
}
{% endblock %}

{% block until_ready %}
template <class Query>
int until_ready(Query query) {
    int result;
    while ((result = query()) == {{ "cudaErrorNotReady" if runtime else "CUDA_ERROR_NOT_READY" }}) std::this_thread::yield();
    return result;
}
{% endblock %}

{% block staging_turn %}
// Threads that run at once take turns at the memory through which buffers are filled and read.
std::mutex staging_turn;
{% endblock %}

{% block HostThread %}
// A thread that lasts as long as the program. `run` returns when the job is done.
class HostThread {
    std::mutex mutex;
    std::condition_variable changed;
    std::function<void()> pending;

    void serve() {
        for (std::unique_lock<std::mutex> lock(mutex);; changed.notify_all()) {
            changed.wait(lock, [this] { return bool(pending); });
            pending();
            pending = nullptr;
        }
    }

  public:
    HostThread() {
        std::thread([this] { serve(); }).detach();
{% if not bare %}
        run([first = current_context()] { CHECK(cuCtxSetCurrent(first)); });
{% endif %}
    }

    void start(std::function<void()> job) {
        std::unique_lock<std::mutex> lock(mutex);
        pending = job;
        changed.notify_all();
    }

    void wait() {
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [this] { return !pending; });
    }

    void run(std::function<void()> job) {
        start(job);
        wait();
    }
};
{% endblock %}

{% block last_captured %}
// The node that the last call on a capturing stream added.
CUgraphNode last_captured(CUstream stream) {
    CUstreamCaptureStatus status;
    const CUgraphNode* last;
    size_t count = 0;
    CHECK(WRITES(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, &count), status));
    return count ? last[count - 1] : nullptr;
}
{% endblock %}
