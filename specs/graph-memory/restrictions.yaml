# yaml-language-server: $schema=../cuspec.schema.json
about: What a graph with memory nodes may not do.
source: CUDA Runtime API, cudaGraphAddMemAllocNode
x-setup: &setup
  - alloc: {name: got, kind: device, size: 1KiB, fill: 0}
  - graph:
      name: g
      nodes:
        - alloc: {name: scratch, size: 1KiB}
        - memset: {buffer: scratch, value: 0x42}
        - copy: {from: scratch, to: got}
        - free: scratch
x-still-runs: &still-runs
  - launch: {graph: x}
  - sync: default
  - expect: {buffer: got, equals: 0x42}
cases:
  - name: one-executable-at-a-time
    about: A second instantiation is refused while the first executable exists, and does it no harm.
    steps:
      - *setup
      - instantiate: {name: x, graph: g}
      - {instantiate: {name: second, graph: g}, error: [not_supported, invalid_value]}
      - *still-runs

  - name: no-clones
    about: A graph that allocates cannot be cloned.
    steps:
      - *setup
      - {clone: {name: twin, graph: g}, error: [not_supported, invalid_value]}
      - instantiate: {name: x, graph: g}
      - *still-runs

  - name: no-copied-children
    about: A graph that allocates cannot be embedded by copy.
    source: CUDA Runtime API, cudaGraphAddChildGraphNode
    steps:
      - *setup
      - {graph: {name: parent, nodes: [{child: g}]}, error: [not_supported, invalid_value]}
      - instantiate: {name: x, graph: g}
      - *still-runs

  - name: moved-child-may-allocate
    about: A graph that allocates can be a child if the parent takes it over.
    steps:
      - *setup
      - graph: {name: parent, nodes: [{child: {graph: g, move: true}}]}
      - instantiate: {name: x, graph: parent}
      - launch: {graph: x}
      - memset: {buffer: got, value: 0, stream: default}
      - *still-runs

  - name: no-second-free-in-another-graph
    about: Memory that its own graph frees cannot have a free node elsewhere.
    steps:
      - *setup
      - {graph: {name: thief, nodes: [{free: scratch}]}, error: invalid_value}
      - instantiate: {name: x, graph: g}
      - *still-runs

  - name: free-node-takes-only-graph-memory
    about: A free node for memory that no allocation node made is refused, and the memory stays.
    source: CUDA Runtime API, cudaGraphAddMemFreeNode
    steps:
      - alloc: {name: plain, kind: device, size: 1KiB, fill: {random: 1}}
      - {graph: {name: g, nodes: [{free: plain}]}, error: invalid_value}
      - expect: {buffer: plain, equals: {random: 1}}

  - name: captured-free-takes-only-graph-memory
    about: Memory that was allocated from a pool before a capture cannot be freed inside it.
    source: CUDA Runtime API, cudaFreeAsync
    steps:
      - stream: {name: s, blocking: false}
      - alloc: {name: earlier, size: 1KiB, stream: s}
      - begin_capture: s
      - {free: {buffer: earlier, stream: s}, error: invalid_value}
