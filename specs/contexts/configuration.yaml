# yaml-language-server: $schema=../cuspec.schema.json
# A case that sets anything here gets a fresh process for each instance, so those run on one CUDA version.
about: A context's limits, preferences and flags.
tags: [call]
matrix: {ptds: [off]}
vars:
  stack: "{{ 'cudaLimitStackSize' if api == 'runtime' else 'CU_LIMIT_STACK_SIZE' }}"
  fifo: "{{ 'cudaLimitPrintfFifoSize' if api == 'runtime' else 'CU_LIMIT_PRINTF_FIFO_SIZE' }}"
  heap: "{{ 'cudaLimitMallocHeapSize' if api == 'runtime' else 'CU_LIMIT_MALLOC_HEAP_SIZE' }}"
kernels:
  # Says whether the device's `malloc` can give that many bytes.
  fits:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .extern .func (.param .b64 address) malloc(.param .b64 size);
      .visible .entry fits(.param .u64 out, .param .u64 bytes)
      {
        .reg .pred %given;
        .reg .u32 %answer;
        .reg .u64 %out, %word;
        .param .b64 size;
        .param .b64 address;
        ld.param.u64 %out, [out];
        ld.param.u64 %word, [bytes];
        st.param.b64 [size], %word;
        call.uni (address), malloc, (size);
        ld.param.b64 %word, [address];
        setp.ne.u64 %given, %word, 0;
        selp.u32 %answer, 1, 0, %given;
        st.u32 [%out], %answer;
        ret;
      }
x-functions:
  - &get-limit {runtime: cudaDeviceGetLimit, driver: cuCtxGetLimit}
  - &get-cache {runtime: cudaDeviceGetCacheConfig, driver: cuCtxGetCacheConfig}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
x-one-queue: &one-queue {CUDA_DEVICE_MAX_CONNECTIONS: 1}
cases:
  - name: limits-start-with-room
    about: A new context has a stack for each thread, a buffer for `printf` and a heap of 8 MiB.
    tags: [observed]
    steps:
      - call: {function: *get-limit, args: [{save: of_stack}, stack]}
      - call: {function: *get-limit, args: [{save: of_fifo}, fifo]}
      - call: {function: *get-limit, args: [{save: of_heap}, heap]}
      - expect: {value: of_stack, is: {at_least: 1KiB, at_most: 512KiB}}
      - expect: {value: of_fifo, is: {at_least: 64KiB, at_most: 1GiB}}
      - expect: {value: of_heap, is: 8MiB}

  - name: unknown-limit-is-refused
    about: A limit that does not exist has no value.
    tags: [observed]
    steps:
      - {call: {function: *get-limit, args: [{save: found}, 9999]}, error: [invalid_value, unsupported_limit]}

  - name: cache-starts-with-no-preference
    about: A context prefers neither shared memory nor its L1 cache until it is told to.
    tags: [observed]
    steps:
      - call: {function: *get-cache, args: [{save: found, initial: 99}]}
      - expect: {value: found, is: {runtime: cudaFuncCachePreferNone, driver: CU_FUNC_CACHE_PREFER_NONE}}

  - name: settings-are-kept-apart
    about: >-
      Each limit, and the cache's preference, reads back as it was set, and another context keeps its own. A kernel's `malloc`
      gets what the heap's limit allows, and no more.
    tags: [observed]
    requires: compute_capability >= 70
    matrix: {api: [driver], cuda: [12]}
    env: *one-queue
    steps:
      - context: other
      - call: {function: cuCtxSetLimit, args: [stack, 2KiB]}
      - call: {function: cuCtxSetLimit, args: [fifo, 32MiB]}
      - call: {function: cuCtxSetLimit, args: [heap, 64MiB]}
      - call: {function: cuCtxSetCacheConfig, args: [CU_FUNC_CACHE_PREFER_SHARED]}
      - call: {function: *get-limit, args: [{save: of_stack}, stack]}
      - call: {function: *get-limit, args: [{save: of_fifo}, fifo]}
      - call: {function: *get-limit, args: [{save: of_heap}, heap]}
      - call: {function: *get-cache, args: [{save: preference}]}
      - {call: {function: *get-limit, args: [{save: of_other_heap}, heap]}, within: other}
      - expect: {value: of_stack, is: 2KiB}
      - expect: {value: of_fifo, is: 32MiB}
      - expect: {value: of_heap, is: 64MiB}
      - expect: {value: preference, is: CU_FUNC_CACHE_PREFER_SHARED}
      - expect: {value: of_other_heap, is: 8MiB}
      - alloc: {name: inside, kind: device, size: 4, fill: 9}
      - alloc: {name: beyond, kind: device, size: 4, fill: 9}
      - launch: {kernel: fits, args: [{out: beyond}, {u64: 128MiB}]}
      - launch: {kernel: fits, args: [{out: inside}, {u64: 24MiB}]}
      - sync: default
      - expect: {buffer: inside, equals: {u32: 1}}
      - expect: {buffer: beyond, equals: {u32: 0}}

  - name: primary-context-maps-host-memory-unasked
    about: The primary context starts with no flags. As the current context it reports the one for mapped memory.
    tags: [observed]
    matrix: {api: [driver]}
    steps:
      - call: {function: cuDevicePrimaryCtxGetState, args: [device, {save: of_primary}, {save: active}]}
      - call: {function: cuCtxGetFlags, args: [{save: of_current}]}
      - expect: {value: of_primary, is: CU_CTX_SCHED_AUTO}
      # The driver itself adds the flag for local memory, for good, when an earlier case instantiates a graph with a kernel.
      - expect: {value: of_current, is: {one_of: [CU_CTX_MAP_HOST, [CU_CTX_MAP_HOST, CU_CTX_LMEM_RESIZE_TO_MAX]]}}

  - name: primary-flags-overwrite-the-last
    about: >-
      New flags for the active primary context replace the old ones, and a retain gives that same context. It can be popped with
      a null result, as guards in C++ libraries do, until the stack is empty.
    tags: [observed]
    matrix: {api: [driver], cuda: [12]}
    env: *one-queue
    steps:
      - call: {function: cuDevicePrimaryCtxSetFlags, args: [device, CU_CTX_SCHED_YIELD]}
      - call: {function: cuDevicePrimaryCtxGetState, args: [device, {save: first}, {save: active}]}
      - call: {function: cuCtxSetFlags, args: [CU_CTX_SCHED_BLOCKING_SYNC]}
      - call: {function: cuCtxGetFlags, args: [{save: second}]}
      - call: {function: cuDevicePrimaryCtxRetain, args: [{save: primary}, device]}
      - expect: {value: first, is: CU_CTX_SCHED_YIELD}
      - expect: {value: second, is: [CU_CTX_SCHED_BLOCKING_SYNC, CU_CTX_MAP_HOST]}
      - expect: {value: primary, is: context}
      - call: {function: cuCtxGetCurrent, args: [{save: before}]}
      - call: {function: cuCtxPushCurrent, args: [before]}
      - repeat: {times: 2, steps: [call: {function: cuCtxPopCurrent, args: [nullptr]}]}
      - call: {function: cuCtxGetCurrent, args: [{save: after}]}
      - {call: {function: cuCtxPopCurrent, args: [{save: popped}]}, error: invalid_context}
      - call: {function: cuCtxPushCurrent, args: [before]}
      - expect: {value: after, is: nullptr}
