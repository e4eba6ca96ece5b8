# yaml-language-server: $schema=../cuspec.schema.json
about: A stream-ordered allocation that names no pool comes from its device's current one.
source: CUDA Driver API, cuDeviceSetMemPool, cuDeviceGetMemPool and cuMemPoolDestroy
tags: [call]
# Each instance gets a fresh process.
matrix: {cuda: [12], ptds: [off]}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
x-get: &get {call: {function: {runtime: cudaDeviceGetMemPool, driver: cuDeviceGetMemPool}, args: [{save: current}, device]}}
cases:
  - name: allocations-follow-the-current-pool
    about: The default pool is current until another is set, and again once that is destroyed.
    steps:
      - pool: {name: p, max_size: 32MiB}
      - [*get, expect: {value: current, is: default_pool}]
      - call: {function: {runtime: cudaDeviceSetMemPool, driver: cuDeviceSetMemPool}, args: [device, p]}
      - [*get, expect: {value: current, is: p}]
      - call: {function: {runtime: cudaMallocAsync, driver: cuMemAllocAsync}, args: [{save: memory}, 1MiB, default]}
      - expect: {pool: p, used: {at_least: 1MiB}}
      - call: {function: {runtime: cudaFreeAsync, driver: cuMemFreeAsync}, args: [memory, default]}
      - destroy: p
      - [*get, expect: {value: current, is: default_pool}]
