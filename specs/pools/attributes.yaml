# yaml-language-server: $schema=../cuspec.schema.json
about: The settings of a pool.
source: CUDA Runtime API, cudaMemPoolSetAttribute
x-pool: &pool
  pool: {name: p, max_size: 32MiB}
x-defaults: &defaults
  release_threshold: 0
  reuse_follow_event_dependencies: true
  reuse_allow_opportunistic: true
  reuse_allow_internal_dependencies: true
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
x-one-queue: &one-queue {CUDA_DEVICE_MAX_CONNECTIONS: 1}
cases:
  - name: new-pool-has-the-documented-defaults
    about: A new pool keeps nothing at a sync, has every reuse policy on, and has handed nothing out.
    source: CUDA Runtime API, cudaMemPoolGetAttribute
    steps:
      - *pool
      - expect: {pool: p, <<: *defaults, used: 0, used_high: 0}

  - name: threshold-keeps-all-64-bits
    about: The release threshold reads back as it was set, without rounding or truncation.
    steps:
      - *pool
      - {configure: {pool: p, release_threshold: 5GiB + 1}, id: set}
      - expect: {pool: p, release_threshold: 5GiB + 1}
      - configure: {pool: p, release_threshold: unlimited}
      - expect: {pool: p, release_threshold: unlimited}
    controls:
      - {name: never-set, drop: [set]}

  - name: reuse-policies-are-independent
    about: Turning one reuse policy off, or on again, leaves the other two as they were.
    steps:
      - *pool
      - configure: {pool: p, reuse_follow_event_dependencies: false}
      - expect: {pool: p, <<: *defaults, reuse_follow_event_dependencies: false}
      - configure: {pool: p, reuse_follow_event_dependencies: true, reuse_allow_opportunistic: false}
      - expect: {pool: p, <<: *defaults, reuse_allow_opportunistic: false}
      - configure: {pool: p, reuse_allow_opportunistic: true, reuse_allow_internal_dependencies: false}
      - expect: {pool: p, <<: *defaults, reuse_allow_internal_dependencies: false}

  - name: settings-belong-to-one-pool
    about: Neither an existing pool nor one made later inherits another's settings.
    steps:
      - pool: {name: earlier, max_size: 32MiB}
      - *pool
      - configure: {pool: p, release_threshold: 1MiB, reuse_allow_opportunistic: false}
      - expect: {pool: earlier, <<: *defaults}
      - destroy: p
      - pool: {name: later, max_size: 32MiB}
      - expect: {pool: later, <<: *defaults}

  - name: high-water-marks-take-only-zero
    about: Setting a high-water mark to anything but 0 is refused, and leaves it alone.
    vars: {refusal: any}
    steps: &high-water-marks-take-only-zero
      - *pool
      - alloc: {name: a, size: 1MiB, pool: p, stream: default}
      - free: {buffer: a, stream: default}
      - sync: default
      - {configure: {pool: p, used_high: 1}, error: "{{ refusal }}"}
      - {configure: {pool: p, reserved_high: 1}, error: "{{ refusal }}"}
      - expect: {pool: p, used_high: {at_least: 1MiB}, reserved_high: {at_least: 1MiB}}

  - name: high-water-marks-take-only-zero-code
    about: NVIDIA's driver refuses that with `invalid_value`.
    tags: [observed]
    vars: {refusal: invalid_value}
    steps: *high-water-marks-take-only-zero

  - name: default-pool-starts-with-the-defaults-and-counts
    about: The default pool has the settings of a new one, and is where allocations that name no pool come from.
    source: CUDA Runtime API, cudaMallocAsync and cudaMemPoolGetAttribute
    matrix: {api: [runtime], cuda: [12], ptds: [off]}
    env: *one-queue
    steps: &default-pool-starts-with-the-defaults-and-counts
      - expect: {pool: default_pool, <<: *defaults, used: 0}
      - alloc: {name: a, size: 1MiB, stream: default}
      - sync: default
      - expect: {pool: default_pool, used: {at_least: 1MiB}}
      - free: {buffer: a, stream: default}
      - sync: default
      - expect: {pool: default_pool, used: 0}

  - name: default-pool-counts-exactly-and-keeps-nothing
    about: NVIDIA's default pool does not round a megabyte up, and is empty after a sync.
    tags: [observed]
    matrix: {api: [runtime], cuda: [12], ptds: [off]}
    env: *one-queue
    steps:
      - *default-pool-starts-with-the-defaults-and-counts
      - expect: {pool: default_pool, used_high: 1MiB, reserved: 0}

  - name: default-pool-takes-a-threshold
    about: With the highest threshold the default pool keeps its memory over a sync.
    source: CUDA C++ Programming Guide, Stream Ordered Memory Allocator, Physical Page Caching Behavior
    matrix: {api: [driver], cuda: [12], ptds: [on]}
    env: *one-queue
    steps: &default-pool-takes-a-threshold
      - configure: {pool: default_pool, release_threshold: unlimited}
      - alloc: {name: a, size: 1MiB, stream: default}
      - free: {buffer: a, stream: default}
      - sync: default
      - expect: {pool: default_pool, used: 0, reserved: {at_least: 1MiB}}

  - name: default-pool-can-be-trimmed
    about: A trim of NVIDIA's default pool gives back all that the threshold kept.
    tags: [observed]
    matrix: {api: [driver], cuda: [12], ptds: [on]}
    env: *one-queue
    steps:
      - *default-pool-takes-a-threshold
      - trim: default_pool
      - expect: {pool: default_pool, reserved: 0}
