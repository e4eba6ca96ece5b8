# yaml-language-server: $schema=../cuspec.schema.json
about: Setting the parameters of a kernel or host node in an executable graph.
x-setup: &setup
  - alloc: {name: a, kind: device, size: 256, fill: {u32: 1000}}
  - alloc: {name: b, kind: device, size: 4KiB, fill: {u32: 2000}}
  - graph: {name: g, nodes: [{launch: {kernel: add, args: [a, 1]}, id: work}]}
  - instantiate: {name: x, graph: g}
x-run: &run
  - launch: {graph: x}
  - sync: default
x-controls: &update-lost
  - {name: update-lost, drop: [change]}
cases:
  - name: new-arguments-last-for-all-later-launches
    about: After a launch with the old value, every later launch uses the new one.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - launch: {graph: x}
      - {update: {exec: x, node: work, to: {launch: {kernel: add, args: [a, 10]}}}, id: change}
      - launch: {graph: x}
      - *run
      - expect: {buffer: a, equals: {u32: 1021}}
    controls: *update-lost

  - name: node-moves-to-a-larger-buffer
    about: The pointer and the amount of work change together, and the old buffer is left alone.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - {update: {exec: x, node: work, to: {launch: {kernel: add, args: [b, 1]}}}, id: change}
      - *run
      - expect: {buffer: a, equals: {u32: 1000}}
      - expect: {buffer: b, equals: {u32: 2001}}
    controls: *update-lost

  - name: function-can-change
    about: A node may become another kernel, with another list of parameters.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - view: {name: head, of: b, size: 256}
      - {update: {exec: x, node: work, to: {launch: {kernel: copy, args: [head, a]}}}, id: change}
      - *run
      - expect: {buffer: a, equals: {u32: 2000}}
    controls: *update-lost

  - name: queued-launches-keep-their-arguments
    about: Each launch runs with the arguments it was queued with, though all are updated before the first starts.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - delay: {for: 1ms}
      - repeat:
          times: 4
          steps:
            - launch: {graph: x}
            - {update: {exec: x, node: work, to: {launch: {kernel: add, args: [a, 2 ** (i + 1)]}}}, id: change}
      - *run
      - expect: {buffer: a, equals: {u32: 1031}}
    controls: *update-lost

  - name: update-after-an-upload-is-not-lost
    about: A launch does not run the stale copy that an earlier upload put on the device.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - upload: x
      - {update: {exec: x, node: work, to: {launch: {kernel: add, args: [a, 10]}}}, id: change}
      - *run
      - expect: {buffer: a, equals: {u32: 1010}}
    controls: *update-lost

  - name: update-touches-one-executable
    about: A sibling executable, and one made from the definition afterwards, keep the original arguments.
    source: CUDA Runtime API, cudaGraphExecKernelNodeSetParams
    steps:
      - *setup
      - instantiate: {name: sibling, graph: g}
      - {update: {exec: x, node: work, to: {launch: {kernel: add, args: [a, 100]}}}, id: change}
      - instantiate: {name: later, graph: g}
      - launch: {graph: sibling}
      - launch: {graph: later}
      - *run
      - expect: {buffer: a, equals: {u32: 1102}}
    controls: *update-lost

  - name: setter-of-another-type-is-refused
    about: A kernel node cannot be given a memset's parameters, and runs as before.
    tags: [observed]
    steps:
      - *setup
      - {update: {exec: x, node: work, to: {memset: {buffer: a, value: 0}}}, error: invalid_value}
      - *run
      - expect: {buffer: a, equals: {u32: 1001}}

  - name: host-node-takes-new-user-data
    about: After the update the host function is called with the new data, and not with the old.
    source: CUDA Runtime API, cudaGraphExecHostNodeSetParams
    steps:
      - alloc: {name: old, kind: pageable, size: 64, fill: 0}
      - alloc: {name: new, kind: pageable, size: 64, fill: 0}
      - graph: {name: g, nodes: [{callback: {buffer: old, data: 1}, id: work}]}
      - instantiate: {name: x, graph: g}
      - {update: {exec: x, node: work, to: {callback: {buffer: new, data: 2}}}, id: change}
      - *run
      - expect: {buffer: old, equals: 0}
      - expect: {buffer: new, equals: 2}
    controls: *update-lost
