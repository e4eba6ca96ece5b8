# yaml-language-server: $schema=../cuspec.schema.json
about: Which pool is current, who may reach it, and which one an address came from.
tags: [call]
matrix: {ptds: [off]}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
x-one-queue: &one-queue {CUDA_DEVICE_MAX_CONNECTIONS: 1}
cases:
  - name: pool-is-accessible-from-its-device
    about: By default the device that a pool lies on may read and write its memory.
    source: CUDA Runtime API, cudaMemPoolCreate and cudaMemPoolGetAccess
    steps:
      - pool: {name: p, max_size: 32MiB}
      - call: {function: cudaMemPoolGetAccess, args: [{save: access}, p, {type: cudaMemLocationTypeDevice, id: device}]}
        when: api == 'runtime'
      - call: {function: cuMemPoolGetAccess, args: [{save: access}, p, {type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}]}
        when: api == 'driver'
      - expect: {value: access, is: cudaMemAccessFlagsProtReadWrite}
        when: api == 'runtime'
      - expect: {value: access, is: CU_MEM_ACCESS_FLAGS_PROT_READWRITE}
        when: api == 'driver'

  - name: allocation-knows-its-pool
    about: An address leads back to the pool that it came from.
    source: CUDA Driver API, cuPointerGetAttribute
    matrix: {api: [driver]}
    steps:
      - pool: {name: p, max_size: 32MiB}
      - alloc: {name: pooled, size: 256, pool: p, stream: default}
      - call:
          function: cuPointerGetAttribute
          args: [{save: origin, as: u64}, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled]
      - expect: {value: origin, is: p}

  - name: current-pool-is-set-until-it-is-destroyed
    about: A pool can be made current without becoming the default. Destroying it makes the default current again.
    source: CUDA Runtime API, cudaMemSetMemPool, cudaMemGetMemPool, cudaMemGetDefaultMemPool and cudaMemPoolDestroy
    matrix: {cuda: [13]}
    env: *one-queue
    steps:
      - pool: {name: p, max_size: 32MiB}
      - call:
          function: cudaMemSetMemPool
          args: [{type: cudaMemLocationTypeDevice, id: device}, cudaMemAllocationTypePinned, p]
        when: api == 'runtime'
      - call:
          function: cuMemSetMemPool
          args: [{type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}, CU_MEM_ALLOCATION_TYPE_PINNED, p]
        when: api == 'driver'
      - call:
          function: cudaMemGetMemPool
          args: [{save: current}, {type: cudaMemLocationTypeDevice, id: device}, cudaMemAllocationTypePinned]
        when: api == 'runtime'
      - call:
          function: cuMemGetMemPool
          args: [{save: current}, {type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}, CU_MEM_ALLOCATION_TYPE_PINNED]
        when: api == 'driver'
      - call:
          function: cudaMemGetDefaultMemPool
          args: [{save: standard}, {type: cudaMemLocationTypeDevice, id: device}, cudaMemAllocationTypePinned]
        when: api == 'runtime'
      - call:
          function: cuMemGetDefaultMemPool
          args: [{save: standard}, {type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}, CU_MEM_ALLOCATION_TYPE_PINNED]
        when: api == 'driver'
      - expect: {value: current, is: p}
      - expect: {value: standard, is: {not: p}}
      - destroy: p
      - call:
          function: cudaMemGetMemPool
          args: [{save: restored}, {type: cudaMemLocationTypeDevice, id: device}, cudaMemAllocationTypePinned]
        when: api == 'runtime'
      - call:
          function: cuMemGetMemPool
          args: [{save: restored}, {type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}, CU_MEM_ALLOCATION_TYPE_PINNED]
        when: api == 'driver'
      - expect: {value: restored, is: standard}

  - name: current-pool-must-match-its-type
    about: A pool of device memory cannot be made current for managed memory.
    source: CUDA Runtime API, cudaMemSetMemPool
    requires: attr.concurrent_managed_access
    matrix: {cuda: [13]}
    env: *one-queue
    steps:
      - pool: {name: p, max_size: 32MiB}
      - call:
          function: cudaMemSetMemPool
          args: [{type: cudaMemLocationTypeDevice, id: device}, cudaMemAllocationTypeManaged, p]
        error: invalid_value
        when: api == 'runtime'
      - call:
          function: cuMemSetMemPool
          args: [{type: CU_MEM_LOCATION_TYPE_DEVICE, id: device}, CU_MEM_ALLOCATION_TYPE_MANAGED, p]
        error: invalid_value
        when: api == 'driver'
