# yaml-language-server: $schema=../cuspec.schema.json
about: Memset, kernel and host nodes.
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
cases:
  - name: memset-takes-elements-of-1-2-and-4-bytes
    about: A memset node repeats a whole element, and counts its width in elements.
    source: CUDA Runtime API, cudaGraphAddMemsetNode
    steps:
      - alloc: {name: dev, kind: device, size: 20, fill: 0}
      - view: {name: bytes, of: dev, offset: 0, size: 3}
      - view: {name: halves, of: dev, offset: 4, size: 4}
      - view: {name: words, of: dev, offset: 12, size: 4}
      - graph:
          name: g
          nodes:
            - memset: {buffer: words, value: {u32: 0x07060504}}
            - memset: {buffer: halves, value: {u16: 0x0302}}
            - memset: {buffer: bytes, value: 1}
      - *run
      - expect: {buffer: dev, equals: {u8: [1, 1, 1, 0, 2, 3, 2, 3, 0, 0, 0, 0, 4, 5, 6, 7, 0, 0, 0, 0]}}

  - name: memset-of-rows-skips-the-padding
    about: A 2D memset node sets every row, the last one too, and nothing between them.
    source: CUDA Runtime API, cudaGraphAddMemsetNode
    vars: {pitch: 4, rows: 3}
    steps:
      - alloc: {name: dev, kind: device, size: 16, fill: 0}
      - graph: {name: g, nodes: [{memset: {buffer: dev, value: 7, extent: [3, rows], pitch: pitch}}]}
      - *run
      - expect: {buffer: dev, equals: {u8: [7, 7, 7, 0, 7, 7, 7, 0, 7, 7, 7, 0, 0, 0, 0, 0]}}
    controls:
      - {name: pitch-ignored, set: {pitch: 3}}
      - {name: last-row-dropped, set: {rows: 2}}

  - name: memset-reaches-pinned-memory
    about: A memset node may aim at page-locked host memory.
    tags: [observed]
    steps:
      - alloc: {name: staging, kind: pinned, size: 1KiB, fill: {random: 1}}
      - graph: {name: g, nodes: [{memset: {buffer: staging, value: {u32: 0xA1B2C3D4}}}]}
      - *run
      - expect: {buffer: staging, equals: {u32: 0xA1B2C3D4}}

  - name: kernel-nodes-keep-their-own-arguments
    about: Arguments are copied when a node is added, so nodes of one kernel do not share them.
    source: CUDA Runtime API, cudaGraphAddKernelNode
    steps:
      - alloc: {name: dev, kind: device, size: 16, fill: 0}
      - repeat: {times: 3, steps: [{view: {name: "word{{ i }}", of: dev, offset: 4 * i, size: 4}}]}
      - graph:
          name: g
          nodes:
            - repeat: {times: 3, steps: [{launch: {kernel: fill, args: ["word{{ i }}", 10 + i]}, after: []}]}
      - *run
      - expect: {buffer: dev, equals: {u32: [10, 11, 12, 0]}}

  - name: host-node-runs-before-its-successors
    about: A copy that follows a host node uploads what the function wrote, at every launch.
    source: CUDA Runtime API, cudaGraphAddHostNode
    steps:
      - alloc: {name: staging, kind: pinned, size: 1KiB, fill: 0}
      - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
      - graph:
          name: g
          nodes:
            - {callback: {buffer: staging, data: {random: 2}}, id: produce}
            - copy: {from: staging, to: dev}
            - memset: {buffer: staging, value: 0}
      - *run
      - expect: {buffer: dev, equals: {random: 2}}
      - memset: {buffer: dev, value: 0, stream: default}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: dev, equals: {random: 2}}
    controls:
      - {name: function-skipped, drop: [produce]}

  - name: host-node-runs-after-its-predecessors
    about: A host node waits for the device work that it depends on, so its write is the last.
    source: CUDA Runtime API, cudaGraphAddHostNode
    vars: {follows: slow_write}
    steps:
      - alloc: {name: staging, kind: pinned, size: 1KiB, fill: 0}
      - graph:
          name: g
          nodes:
            - {empty: {}, id: start}
            - delay: {for: 1ms}
            - {launch: {kernel: fill, args: [staging, 1]}, id: slow_write}
            - {callback: {buffer: staging, data: {u32: 2}}, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: staging, equals: {u32: 2}}
    controls:
      - {name: edge-lost, set: {follows: start}}
