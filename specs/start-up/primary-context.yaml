# yaml-language-server: $schema=../cuspec.schema.json
# Each instance is a fresh process that makes a context or two, so each case has one.
about: The libraries of a process share a device's primary context, by counting their references to it.
tags: [call]
bare: true
matrix: {api: [driver], cuda: [12], ptds: [off]}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
x-steps:
  - &retain {call: {function: cuDevicePrimaryCtxRetain, args: [{save: primary}, device]}}
  - &release {call: {function: cuDevicePrimaryCtxRelease, args: [device]}}
  - &state
    call:
      function: {runtime: cuDevicePrimaryCtxGetState, driver: cuDevicePrimaryCtxGetState}
      args: [device, {save: flags}, {save: active}]
  - &active [*state, expect: {value: active, is: 1}]
  - &inactive [*state, expect: {value: active, is: 0}]
  - &current {call: {function: {runtime: cuCtxGetCurrent, driver: cuCtxGetCurrent}, args: [{save: current}]}}
cases:
  - name: lasts-until-the-last-release
    about: >-
      Each retain gives the one context, and makes it active but not current. Its memory outlasts every release but the last,
      which leaves it on the stack. A release with nothing retained fails.
    source: CUDA Driver API, cuDevicePrimaryCtxRetain and cuDevicePrimaryCtxRelease
    steps:
      - call: {function: cuInit, args: [0]}
      - *inactive
      - {<<: *release, error: invalid_context}
      - call: {function: cuDevicePrimaryCtxRetain, args: [{save: first}, device]}
      - *active
      - *current
      - expect: {value: current, is: nullptr}
      - {call: {function: cuMemAlloc, args: [{save: word}, 4]}, error: invalid_context}
      - *retain
      - expect: {value: primary, is: first}
      - call: {function: cuCtxPushCurrent, args: [primary]}
      - call: {function: cuMemAlloc, args: [{save: word}, 4]}
      - call: {function: cuMemsetD32, args: [word, 77, 1]}
      - *release
      - *active
      - call: {function: cuMemcpyDtoH, args: [{save: kept, as: u32}, word, 4]}
      - expect: {value: kept, is: 77}
      - *release
      - *inactive
      - *current
      - expect: {value: current, is: first}

  - name: reset-ends-it-and-keeps-the-count
    about: >-
      Flags that are set beforehand reach the context. A reset ends it whatever the count, and each retain still needs its
      release. The next retain gives a context with the first limits.
    source: CUDA Driver API, cuDevicePrimaryCtxReset and cuDevicePrimaryCtxSetFlags
    steps:
      - call: {function: cuInit, args: [0]}
      - call: {function: cuDevicePrimaryCtxSetFlags, args: [device, CU_CTX_SCHED_BLOCKING_SYNC]}
      - *inactive
      - expect: {that: flags % 8 == CU_CTX_SCHED_BLOCKING_SYNC}
      - [*retain, *retain]
      - call: {function: cuCtxSetCurrent, args: [primary]}
      - call: {function: cuCtxGetFlags, args: [{save: of_context}]}
      - expect: {that: of_context % 8 == CU_CTX_SCHED_BLOCKING_SYNC}
      - call: {function: cuCtxGetLimit, args: [{save: at_first}, CU_LIMIT_MALLOC_HEAP_SIZE]}
      - call: {function: cuCtxSetLimit, args: [CU_LIMIT_MALLOC_HEAP_SIZE, 2 * at_first]}
      - call: {function: cuDevicePrimaryCtxReset, args: [device]}
      - *inactive
      - [*release, *release, *retain]
      - *active
      - call: {function: cuCtxSetCurrent, args: [primary]}
      - call: {function: cuCtxGetLimit, args: [{save: at_last}, CU_LIMIT_MALLOC_HEAP_SIZE]}
      - expect: {value: at_last, is: at_first}

  - name: runtime-starts-it-again-after-a-reset
    about: >-
      `cudaInitDevice` makes the context with its flags, and `cudaSetDevice` makes it current. After `cudaDeviceReset` the next
      call makes a new one, with the first limits.
    source: CUDA Runtime API, cudaInitDevice, cudaSetDevice and cudaDeviceReset
    matrix: {api: [runtime]}
    steps:
      - call: {function: cudaInitDevice, args: [device, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid]}
      - *active
      - *current
      - expect: {value: current, is: nullptr}
      - call: {function: cudaSetDevice, args: [device]}
      - *current
      - call: {function: {runtime: cuDevicePrimaryCtxRetain}, args: [{save: primary}, device]}
      - expect: {value: current, is: primary}
      - call: {function: {runtime: cuDevicePrimaryCtxRelease}, args: [device]}
      - {call: {function: cudaSetDevice, args: [9999]}, error: invalid_device}
      - call: {function: cudaGetDeviceFlags, args: [{save: of_device}]}
      - expect: {that: of_device % 8 == cudaDeviceScheduleYield}
      - call: {function: cudaDeviceGetLimit, args: [{save: at_first}, cudaLimitMallocHeapSize]}
      - call: {function: cudaDeviceSetLimit, args: [cudaLimitMallocHeapSize, 2 * at_first]}
      - call: cudaDeviceReset
      - *inactive
      - call: {function: cudaMalloc, args: [{save: word}, 4]}
      - *active
      - call: {function: cudaDeviceGetLimit, args: [{save: at_last}, cudaLimitMallocHeapSize]}
      - expect: {value: at_last, is: at_first}

  - name: created-context-is-not-the-primary-one
    about: >-
      A created context leaves the primary one inactive. Destroyed, it is popped from this thread, and stays current to
      another, whose calls then fail.
    source: CUDA Driver API, cuCtxCreate and cuCtxDestroy
    steps:
      - call: {function: cuInit, args: [0]}
      - call: {function: cuCtxCreate, args: [{save: made}, 0, device]}
      - *inactive
      - {<<: *current, thread: other}
      - expect: {value: current, is: nullptr}
      - {call: {function: cuCtxSetCurrent, args: [made]}, thread: other}
      - {call: cuCtxSynchronize, thread: other}
      - call: {function: cuCtxDestroy, args: [made]}
      - *current
      - expect: {value: current, is: nullptr}
      - {call: cuCtxSynchronize, thread: other, error: context_is_destroyed}
