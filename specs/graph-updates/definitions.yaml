# yaml-language-server: $schema=../cuspec.schema.json
about: Setting a node's parameters in a graph changes what is instantiated from it afterwards.
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
x-controls: &update-lost
  - {name: update-lost, drop: [change]}
cases:
  - name: existing-executable-is-a-snapshot
    about: A change to the definition reaches a later executable, and not an earlier one.
    source: CUDA Programming Guide, CUDA Graphs, Updating Instantiated Graphs
    steps:
      - alloc: {name: sum, kind: device, size: 256, fill: 0}
      - graph: {name: g, nodes: [{launch: {kernel: add, args: [sum, 1]}, id: work}]}
      - instantiate: {name: earlier, graph: g}
      - {update: {graph: g, node: work, to: {launch: {kernel: add, args: [sum, 10]}}}, id: change}
      - launch: {graph: earlier}
      - *run
      - expect: {buffer: sum, equals: {u32: 11}}
    controls: *update-lost

  - name: copy-may-change-shape-and-direction
    about: In a definition, a linear device copy can become a rectangle from host memory.
    source: CUDA Runtime API, cudaGraphMemcpyNodeSetParams
    steps:
      - alloc: {name: old, kind: device, size: 8, fill: 0xFF}
      - alloc: {name: new, kind: pinned, size: 4, fill: {u8: [1, 2, 3, 4]}}
      - alloc: {name: dst, kind: device, size: 8, fill: 0}
      - graph: {name: g, nodes: [{copy: {from: old, to: dst}, id: work}]}
      - {update: {graph: g, node: work, to: {copy_2d: {from: new, to: dst, extent: [2, 2], to_pitch: 4}}}, id: change}
      - *run
      - expect: {buffer: dst, equals: {u8: [1, 2, 0, 0, 3, 4, 0, 0]}}
    controls: *update-lost

  - name: memset-may-change-shape-and-element
    about: In a definition, a memset of bytes can become one of rows of wider elements.
    source: CUDA Runtime API, cudaGraphMemsetNodeSetParams
    steps:
      - alloc: {name: dst, kind: device, size: 16, fill: 0}
      - graph: {name: g, nodes: [{memset: {buffer: dst, value: 0xFF}, id: work}]}
      - update: {graph: g, node: work, to: {memset: {buffer: dst, value: {u32: 70000}, extent: [4, 2], pitch: 8}}}
        id: change
      - *run
      - expect: {buffer: dst, equals: {u32: [70000, 0, 70000, 0]}}
    controls: *update-lost

  - name: last-change-to-a-host-node-wins
    about: Parameters replace the earlier ones, so only the last host function is called.
    source: CUDA Runtime API, cudaGraphHostNodeSetParams
    steps:
      - alloc: {name: old, kind: pageable, size: 64, fill: 0}
      - alloc: {name: new, kind: pageable, size: 64, fill: 0}
      - graph: {name: g, nodes: [{callback: {buffer: old, data: 1}, id: work}]}
      - {update: {graph: g, node: work, to: {callback: {buffer: new, data: 2}}}, id: change}
      - *run
      - expect: {buffer: old, equals: 0}
      - expect: {buffer: new, equals: 2}
    controls: *update-lost
