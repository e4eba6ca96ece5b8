# yaml-language-server: $schema=../cuspec.schema.json
about: Memory that a graph both allocates and frees.
source: CUDA Runtime API, cudaGraphAddMemAllocNode
x-setup: &setup
  - alloc: {name: sent, kind: pinned, size: 4KiB, fill: {random: 1}}
  - alloc: {name: got, kind: pinned, size: 4KiB, fill: 0}
  - stream: {name: s, blocking: false}
x-round-trip: &round-trip
  - alloc: {name: scratch, size: 4KiB}
  - copy: {from: sent, to: scratch}
  - copy: {from: scratch, to: got}
  - free: scratch
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x, stream: s}
  - sync: s
cases:
  - name: scratch-memory-serves-every-launch
    about: The address that the nodes were given is backed again at each launch, on any stream.
    steps:
      - *setup
      - graph: {name: g, nodes: *round-trip}
      - *run
      - expect: {buffer: got, equals: {random: 1}}
      - write: {buffer: sent, data: {random: 2}}
      - launch: {graph: x, stream: default}
      - sync: default
      - expect: {buffer: got, equals: {random: 2}}

  - name: parallel-branches-share-no-memory
    about: Allocations whose lifetimes may overlap are distinct, even if one branch frees its own early.
    source: CUDA Programming Guide, Graph Memory Nodes
    steps:
      - *setup
      - alloc: {name: also_got, kind: pinned, size: 4KiB, fill: 0}
      - graph:
          name: g
          nodes:
            - alloc: {name: slow, size: 4KiB}
            - copy: {from: sent, to: slow}
            - delay: {for: 1ms}
            - copy: {from: slow, to: got}
            - free: slow
            - {alloc: {name: quick, size: 4KiB}, after: []}
            - delay: {for: 300us}
            - memset: {buffer: quick, value: 0xEE}
            - copy: {from: quick, to: also_got}
            - free: quick
      - *run
      - expect: {buffer: got, equals: sent}
      - expect: {buffer: also_got, equals: 0xEE}

  - name: reuse-after-a-free-spares-live-memory
    about: An allocation that follows a free may take its place, but not that of a neighbour which is still live.
    source: CUDA Programming Guide, Graph Memory Nodes
    steps:
      - *setup
      - graph:
          name: g
          nodes:
            - alloc: {name: early, size: 4KiB}
            - alloc: {name: kept, size: 4KiB}
            - copy: {from: sent, to: early}
            - copy: {from: early, to: kept}
            - free: early
            - alloc: {name: late, size: 8KiB}
            - memset: {buffer: late, value: 0xEE}
            - copy: {from: kept, to: got}
            - free: late
            - free: kept
      - *run
      - expect: {buffer: got, equals: sent}

  - name: concurrent-graphs-share-no-memory
    about: Two graphs in flight on different streams each keep their own scratch bytes.
    source: CUDA Programming Guide, Graph Memory Nodes
    steps:
      - repeat:
          times: 2
          steps:
            - alloc: {name: "got{{ i }}", kind: pinned, size: 4KiB, fill: 0}
            - stream: {name: "s{{ i }}", blocking: false}
            - graph:
                name: "g{{ i }}"
                nodes:
                  - alloc: {name: "scratch{{ i }}", size: 4KiB}
                  - launch: {kernel: fill, args: ["scratch{{ i }}", i + 1]}
                  - delay: {for: 1ms}
                  - copy: {from: "scratch{{ i }}", to: "got{{ i }}"}
                  - free: "scratch{{ i }}"
            - instantiate: {name: "x{{ i }}", graph: "g{{ i }}"}
      - launch: {graph: x0, stream: s0}
      - launch: {graph: x1, stream: s1}
      - sync: device
      - expect: {buffer: got0, equals: {u32: 1}}
      - expect: {buffer: got1, equals: {u32: 2}}

  - name: child-may-use-graph-memory
    about: A child that is ordered between an allocation and its free may use the memory, like any other node.
    steps:
      - *setup
      - graph:
          name: maker
          nodes:
            - alloc: {name: lent, size: 4KiB}
            - launch: {kernel: fill, args: [lent, 20]}
      - graph: {name: inner, nodes: [{launch: {kernel: add, args: [lent, 1]}}]}
      - graph: {name: g, nodes: [{child: inner}, {copy: {from: lent, to: got}}, {free: lent}]}
      - instantiate: {name: make, graph: maker}
      - launch: {graph: make, stream: s}
      - *run
      - expect: {buffer: got, equals: {u32: 21}}

  - name: captured-allocation-belongs-to-the-graph
    about: A captured allocation from a pool becomes a node, and the pool is never charged for it.
    source: CUDA Runtime API, cudaMallocFromPoolAsync
    steps:
      - *setup
      - pool: {name: p, max_size: 32MiB}
      - begin_capture: s
      - alloc: {name: scratch, size: 4KiB, pool: p, stream: s}
      - copy: {from: sent, to: scratch, stream: s}
      - copy: {from: scratch, to: got, stream: s}
      - free: {buffer: scratch, stream: s}
      - end_capture: {stream: s, name: g}
      - expect: {graph: g, nodes: 4, edges: 3}
      - *run
      - expect: {buffer: got, equals: sent}
      - expect: {pool: p, used_high: 0}
