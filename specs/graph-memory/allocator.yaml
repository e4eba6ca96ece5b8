# yaml-language-server: $schema=../cuspec.schema.json
about: The memory that the device keeps for graphs.
source: CUDA Runtime API, cudaDeviceGraphMemTrim
x-setup: &setup
  - alloc: {name: got, kind: device, size: 1KiB, fill: 0}
  - stream: {name: s, blocking: false}
  - graph:
      name: g
      nodes:
        - alloc: {name: scratch, size: 4MiB}
        - launch: {kernel: fill, args: [scratch, 9]}
        - delay: {for: 1ms}
        - copy: {from: scratch, to: got, size: 1KiB}
        - free: scratch
  - instantiate: {name: x, graph: g}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
x-one-queue: &one-queue {CUDA_DEVICE_MAX_CONNECTIONS: 1}
cases:
  - name: counters-follow-launch-and-trim
    about: Memory is taken at the launch and kept until a trim, and the high-water marks last until they are reset.
    tags: [observed]
    matrix: {api: [runtime], cuda: [12], ptds: [off]}
    env: *one-queue
    steps:
      - *setup
      - launch: {graph: x, stream: s}
      - sync: s
      - expect: {pool: graph_memory, used: {at_least: 4MiB}, reserved: {at_least: 4MiB}}
      - trim: graph_memory
      - expect: {pool: graph_memory, used: 0, reserved: 0, used_high: {at_least: 4MiB}, reserved_high: {at_least: 4MiB}}
      - configure: {pool: graph_memory, used_high: 0, reserved_high: 0}
      - expect: {pool: graph_memory, used_high: 0, reserved_high: 0}

  - name: high-water-marks-cover-a-launch
    about: The marks are at least what a launch allocated, whatever has been given back since.
    source: CUDA Runtime API, cudaDeviceGetGraphMemAttribute
    matrix: {api: [runtime], cuda: [13], ptds: [off]}
    env: *one-queue
    steps:
      - *setup
      - launch: {graph: x, stream: s}
      - sync: s
      - trim: graph_memory
      - expect: {pool: graph_memory, used_high: {at_least: 4MiB}, reserved_high: {at_least: 4MiB}}

  - name: upload-takes-the-memory-early
    about: Instantiation reserves nothing, an upload backs the allocations ahead of the launch, and a trim undoes that.
    tags: [observed]
    matrix: {api: [driver], cuda: [12], ptds: [on]}
    env: *one-queue
    steps:
      - *setup
      - expect: {pool: graph_memory, reserved: 0}
      - upload: {graph: x, stream: s}
      - sync: s
      - expect: {pool: graph_memory, reserved: {at_least: 4MiB}}
      - trim: graph_memory
      - configure: {pool: graph_memory, reserved_high: 0}
      - expect: {pool: graph_memory, reserved: 0, reserved_high: 0}

  - name: high-water-marks-take-only-zero
    about: A high-water mark can be reset, but not set.
    source: CUDA Runtime API, cudaDeviceSetGraphMemAttribute
    vars: {refusal: any}
    steps: &high-water-marks-take-only-zero
      - {configure: {pool: graph_memory, used_high: 1}, error: "{{ refusal }}"}
      - {configure: {pool: graph_memory, reserved_high: 1}, error: "{{ refusal }}"}

  - name: high-water-marks-take-only-zero-code
    about: NVIDIA's driver refuses that with `invalid_value`.
    tags: [observed]
    vars: {refusal: invalid_value}
    steps: *high-water-marks-take-only-zero

  - name: launch-after-a-trim-gets-memory-again
    about: An executable whose memory was trimmed away still runs.
    steps:
      - *setup
      - launch: {graph: x, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {u32: 9}}
      - trim: graph_memory
      - memset: {buffer: got, value: 0, stream: s}
      - launch: {graph: x, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {u32: 9}}

  - name: trim-spares-a-launch-in-flight
    about: Memory that a queued or running graph needs is not released.
    steps:
      - *setup
      - launch: {graph: x, stream: s}
      - trim: graph_memory
      - sync: s
      - expect: {buffer: got, equals: {u32: 9}}

  - name: trim-spares-a-live-allocation
    about: Memory that a finished graph left allocated keeps its bytes.
    source: CUDA Programming Guide, Graph Memory Nodes
    steps:
      - graph: {name: g, nodes: [{alloc: {name: result, size: 4KiB}}, {memset: {buffer: result, value: 0x24}}]}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x}
      - sync: default
      - trim: graph_memory
      - expect: {buffer: result, equals: 0x24}
