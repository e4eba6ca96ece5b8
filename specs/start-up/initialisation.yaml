# yaml-language-server: $schema=../cuspec.schema.json
# Each instance is a fresh process, so each case has one for each API.
about: What works before CUDA has started, and what starts it.
tags: [call]
bare: true
matrix: {api: [driver], cuda: [12], ptds: [off]}
cases:
  - name: calls-need-an-initialised-driver
    about: Until `cuInit`, calls fail and say why. Programs test for that code to learn whether another library has started CUDA.
    source: CUDA Driver API, cuInit
    steps:
      - {call: {function: cuDeviceGetCount, args: [{save: devices}]}, error: not_initialized}
      - {call: {function: cuDeviceGet, args: [{save: handle}, 0]}, error: not_initialized}
      - {call: {function: cuDeviceTotalMem, args: [{save: total}, 0]}, error: not_initialized}
      - {call: {function: cuDeviceGetAttribute, args: [{save: warp}, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0]}, error: not_initialized}
      - {call: {function: cuDevicePrimaryCtxRetain, args: [{save: primary}, 0]}, error: not_initialized}
      - {call: {function: cuCtxGetCurrent, args: [{save: current}]}, error: not_initialized}
      - {call: {function: cuMemAlloc, args: [{save: memory}, 256]}, error: not_initialized}
      - {call: {function: cuStreamCreate, args: [{save: s}, 0]}, error: not_initialized}
      - call: {function: cuInit, args: [0]}
      - call: {function: cuInit, args: [0]}
      - call: {function: cuDeviceGetCount, args: [{save: devices}]}
      - expect: {value: devices, is: {at_least: 1}}

  - name: versions-names-and-addresses-come-first
    about: >-
      A loader asks for the version, for functions and for errors' names before `cuInit`. Neither that nor a `cuInit` with
      flags starts the driver.
    tags: [observed]
    steps:
      - call: {function: cuDriverGetVersion, args: [{save: version}]}
      - call: {function: cuGetErrorName, args: [CUDA_ERROR_NO_DEVICE, {save: text}]}
      - call: {function: cuGetProcAddress, args: [cuDeviceGetCount, {save: entry}, 12000, 0, nullptr]}
      - {call: {function: cuInit, args: [1]}, error: invalid_value}
      - {call: {function: cuDeviceGetCount, through: entry, args: [{save: devices}]}, error: not_initialized}
      - expect: {value: version, is: driver_version}
      - expect: {value: text, is: CUDA_ERROR_NO_DEVICE}

  - name: hidden-devices-are-not-found
    about: With every device hidden, the first call fails with the code on which frameworks fall back to the CPU.
    tags: [observed]
    env: {CUDA_VISIBLE_DEVICES: "-1"}
    matrix: {api: [runtime, driver]}
    steps:
      - call:
          function: {runtime: cudaGetDeviceCount, driver: cuInit}
          args: {runtime: [{save: devices}], driver: [0]}
        error: no_device
      - call: {function: {runtime: cudaDriverGetVersion, driver: cuDriverGetVersion}, args: [{save: version}]}
      - expect: {value: version, is: driver_version}

  - name: runtime-starts-at-the-first-need
    about: >-
      Queries of a device make no context, which would take hundreds of MiB. The customary `cudaFree(0)` makes the primary
      context of the first valid device, and makes it current. The runtime's settings then read back as they were set.
    tags: [observed]
    requires: compute_capability >= 70
    matrix: {api: [runtime]}
    # One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
    env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
    steps:
      - call: {function: cudaGetDeviceCount, args: [{save: devices}]}
      - call: {function: cudaGetDeviceProperties, args: [{save: props}, device]}
      - {call: {function: cudaSetValidDevices, args: [[devices], 1]}, error: invalid_device}
      - call: {function: cudaSetValidDevices, args: [[device], 1]}
      - call: {function: {runtime: cuDevicePrimaryCtxGetState}, args: [device, {save: flags}, {save: active}]}
      - expect: {value: active, is: 0}
      - call: {function: cudaFree, args: [nullptr]}
      - call: {function: {runtime: cuDevicePrimaryCtxGetState}, args: [device, {save: flags}, {save: active}]}
      - expect: {value: active, is: 1}
      - call: {function: {runtime: cuCtxGetCurrent}, args: [{save: current}]}
      - call: {function: {runtime: cuDevicePrimaryCtxRetain}, args: [{save: primary}, device]}
      - expect: {value: current, is: primary}
      - call: {function: cudaSetDeviceFlags, args: [cudaDeviceScheduleYield]}
      - call: {function: cudaGetDeviceFlags, args: [{save: of_runtime}]}
      - call: {function: {runtime: cuDevicePrimaryCtxGetState}, args: [device, {save: of_driver}, {save: active}]}
      - expect: {value: of_runtime, is: [cudaDeviceScheduleYield, cudaDeviceMapHost]}
      - expect: {value: of_driver, is: CU_CTX_SCHED_YIELD}
      - call: {function: cudaDeviceSetLimit, args: [cudaLimitStackSize, 2KiB]}
      - call: {function: cudaDeviceSetLimit, args: [cudaLimitMallocHeapSize, 16MiB]}
      - call: {function: cudaDeviceSetCacheConfig, args: [cudaFuncCachePreferShared]}
      - call: {function: cudaDeviceGetLimit, args: [{save: of_stack}, cudaLimitStackSize]}
      - call: {function: cudaDeviceGetLimit, args: [{save: of_heap}, cudaLimitMallocHeapSize]}
      - call: {function: cudaDeviceGetCacheConfig, args: [{save: preference}]}
      - expect: {value: of_stack, is: 2KiB}
      - expect: {value: of_heap, is: 16MiB}
      - expect: {value: preference, is: cudaFuncCachePreferShared}
