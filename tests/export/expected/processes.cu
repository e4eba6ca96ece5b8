// The calls around the steps: CUDA 12's functions, with the legacy default stream.
#undef cuMemHostAlloc
#define cuMemHostAlloc BOUND(0, in_driver, cuMemHostAlloc, cuMemHostAlloc, 2020, void **, size_t, unsigned int)
#undef cuMemcpyDtoHAsync
#define cuMemcpyDtoHAsync BOUND(1, in_driver, cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 3020, void *, CUdeviceptr, size_t, CUstream)
#undef cuStreamCreate
#define cuStreamCreate BOUND(2, in_driver, cuStreamCreate, cuStreamCreate, 2000, CUstream *, unsigned int)
#undef cuStreamSynchronize
#define cuStreamSynchronize BOUND(3, in_driver, cuStreamSynchronize, cuStreamSynchronize, 2000, CUstream)

constexpr size_t KiB = 1024;

constexpr size_t MiB = 1024 * 1024;

// In pinned memory. A hold that gives up sets the first. Each hold then has one, which releases it.
constexpr int HOLDS = 1;
volatile uint32_t* hold_flags;

// By number. The channel is a socket between the main process and that one.
struct Process {
    const char* name;
    pid_t id;
    int channel;
};
std::vector<Process> processes = {{"main", 0, -1}};
constexpr int MAIN = 0;
int this_process = MAIN;

// Tells the others to finish, and waits until they are gone. Gives the highest exit status of all.
int end_processes(int status) {
    for (size_t other = 1; other < processes.size(); other++) {
        int how = 0;
        shutdown(processes[other].channel, SHUT_RDWR);
        waitpid(processes[other].id, &how, 0);
        if (WIFSIGNALED(how)) fprintf(stderr, "FAIL: process %s: %s\n", processes[other].name, strsignal(WTERMSIG(how)));
        status = std::max(status, WIFEXITED(how) ? WEXITSTATUS(how) : 1);
    }
    return status;
}

int main() {
    int child = start_process("child");
    open_driver();
    // The run asked for functions that the driver lacks, which makes some layers load another library.
    in_driver("cuNoSuchFunction", "cuNoSuchFunction", 12000);
    CHECK(cudaSetDevice(0));
    prepare_staging(4 * KiB);
    CHECK(WRITES(cudaHostAlloc((void**)&hold_flags, 4 * (HOLDS + 1), 0), hold_flags));
    std::fill_n(hold_flags, HOLDS + 1, 0);
    auto hold_kernel_ = load_kernel(hold_kernel);
    auto fill_kernel_ = load_kernel(fill_kernel);
    run_in(child, [] {});  // Waits until it has started.

    // 93: - pool: {name: shared, max_size: 64MiB, shareable: true}
    cudaMemPool_t shared = {};
    run_in(MAIN, [&] {
        cudaMemPoolProps params = {};
        params.allocType = cudaMemAllocationTypePinned;
        params.location.type = cudaMemLocationTypeDevice;
        params.location.id = 0;
        params.maxSize = 64 * MiB;
        params.handleTypes = cudaMemHandleTypePosixFileDescriptor;
        CHECK(WRITES(cudaMemPoolCreate(&shared, &params), shared));
    });

    // 94: - alloc: {name: dev, size: 4KiB, pool: shared, stream: default}
    char* dev = {};
    run_in(MAIN, [&] {
        CHECK(WRITES(cudaMallocFromPoolAsync((void **)&dev, 4 * KiB, shared, nullptr), dev));
    });

    // 95: - sync: default
    run_in(MAIN, [&] {
        CHECK(cudaStreamSynchronize(nullptr));
    });

    // 96: - export: {name: pool_ticket, of: shared}
    int32_t pool_ticket = {};
    run_in(MAIN, [&] {
        CHECK(WRITES(cudaMemPoolExportToShareableHandle(&pool_ticket, shared, cudaMemHandleTypePosixFileDescriptor, 0),
                pool_ticket));
    });
    share_descriptor(MAIN, &pool_ticket);

    // 97: - export: {name: ticket, of: dev}
    cudaMemPoolPtrExportData ticket = {};
    run_in(MAIN, [&] {
        CHECK(WRITES(cudaMemPoolExportPointer(&ticket, dev), ticket));
    });
    share(MAIN, &ticket);

    // 98: - {import: {name: borrowed, from: pool_ticket}, process: child}
    cudaMemPool_t borrowed = {};
    run_in(child, [&] {
        CHECK(WRITES(cudaMemPoolImportFromShareableHandle(&borrowed, (void *)intptr_t(pool_ticket),
                cudaMemHandleTypePosixFileDescriptor, 0), borrowed));
    });

    // 99: - {configure: {pool: borrowed, access: read_write}, process: child}
    run_in(child, [&] {
        cudaMemAccessDesc params = {};
        params.location.type = cudaMemLocationTypeDevice;
        params.location.id = 0;
        params.flags = cudaMemAccessFlagsProtReadWrite;
        CHECK(cudaMemPoolSetAccess(borrowed, &params, 1));
    });

    // 100: - {import: {name: theirs, from: ticket, pool: borrowed}, process: child}
    char* theirs = {};
    run_in(child, [&] {
        CHECK(WRITES(cudaMemPoolImportPointer((void **)&theirs, borrowed, (cudaMemPoolPtrExportData *)&ticket),
                theirs));
    });

    // 101: - {hold: default, process: child}
    run_in(child, [&] {
        CHECK(cudaLaunchKernel(hold_kernel_, dim3{1, 1, 1}, dim3{1, 1, 1}, arguments(&hold_flags[1], &hold_flags[0],
                hold_limit()), 0, nullptr));
    });

    // 102: - {launch: {kernel: fill, args: [theirs, 7]}, process: child}
    run_in(child, [&] {
        CHECK(cudaLaunchKernel(fill_kernel_, dim3{4, 1, 1}, dim3{256, 1, 1}, arguments(theirs, uint64_t(1024),
                uint32_t(7)), 0, nullptr));
    });

    // 103: - {release: default, process: child}
    run_in(child, [&] {
        release(1);
    });

    // 104: - {sync: device, process: child}
    run_in(child, [&] {
        CHECK(cudaDeviceSynchronize());
    });

    // 105: - {free: theirs, process: child}
    run_in(child, [&] {
        CHECK(cudaFree(theirs));
    });

    // 106: - expect: {buffer: dev, equals: {u32: 7}}
    run_in(MAIN, [&] {
        EXPECT_CONTENTS(uint32_t, read_device(dev, 4 * KiB), repeated<uint32_t>(4 * KiB, 7));
    });

    run_in(MAIN, [&] {
        for (int hold = 1; hold <= HOLDS; hold++) release(hold);
    });
    run_in(child, [&] {
        for (int hold = 1; hold <= HOLDS; hold++) release(hold);
    });
    run_in(MAIN, [&] {
        CHECK(cudaDeviceSynchronize());
    });
    run_in(child, [&] {
        CHECK(cudaDeviceSynchronize());
    });
    finish(0);
}
