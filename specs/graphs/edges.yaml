# yaml-language-server: $schema=../cuspec.schema.json
about: A node starts when all the nodes that it depends on have finished.
source: CUDA Programming Guide, CUDA Graphs, Graph Structure
x-buffers: &buffers
  - alloc: {name: a, kind: device, size: 256, fill: 0}
  - alloc: {name: b, kind: device, size: 256, fill: 0}
  - alloc: {name: c, kind: device, size: 256, fill: 0}
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
cases:
  - name: chain-orders-different-engines
    about: An edge holds between any two of a memset, a kernel and a copy.
    steps:
      - *buffers
      - graph:
          name: g
          nodes:
            - memset: {buffer: a, value: {u32: 100}}
            - launch: {kernel: add, args: [a, 20]}
            - copy: {from: a, to: b}
            - launch: {kernel: add, args: [b, 3]}
            - memset: {buffer: a, value: 0xFF}
            - copy: {from: a, to: c}
            - memset: {buffer: a, value: 1}
      - expect: {graph: g, nodes: 7, edges: 6, roots: 1}
      - *run
      - expect: {buffer: a, equals: 1}
      - expect: {buffer: b, equals: {u32: 123}}
      - expect: {buffer: c, equals: 0xFF}

  - name: join-waits-for-every-branch
    about: A node with two dependencies waits for the slower, wherever that stands in its list.
    matrix: {slow: [left, right]}
    vars: {left_edge: left, right_edge: right}
    steps:
      - alloc: {name: pair, kind: device, size: 8, fill: 0}
      - alloc: {name: got, kind: device, size: 8, fill: 0}
      - view: {name: low, of: pair, size: 4}
      - view: {name: high, of: pair, offset: 4}
      - graph:
          name: g
          nodes:
            - {empty: {}, id: start}
            - {delay: {for: "1ms if slow == 'left' else 1us"}, after: [start]}
            - {launch: {kernel: fill, args: [low, 1]}, id: left}
            - {delay: {for: "1ms if slow == 'right' else 1us"}, after: [start]}
            - {launch: {kernel: fill, args: [high, 2]}, id: right}
            - {launch: {kernel: copy, args: [pair, got]}, after: ["{{ left_edge }}", "{{ right_edge }}"]}
      - *run
      - expect: {buffer: got, equals: {u32: [1, 2]}}
    controls:
      - {name: left-edge-lost, set: {left_edge: right}, when: slow == 'left'}
      - {name: right-edge-lost, set: {right_edge: left}, when: slow == 'right'}

  - name: fork-holds-back-every-branch
    about: All the successors of a node wait for it, not only the first.
    vars: {follows: produce}
    steps:
      - *buffers
      - graph:
          name: g
          nodes:
            - {empty: {}, id: start}
            - delay: {for: 1ms}
            - {launch: {kernel: fill, args: [a, 5]}, id: produce}
            - {copy: {from: a, to: b}, after: [produce]}
            - {launch: {kernel: copy, args: [a, c]}, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: b, equals: {u32: 5}}
      - expect: {buffer: c, equals: {u32: 5}}
    controls:
      - {name: edge-lost, set: {follows: start}}

  - name: empty-node-passes-order-on
    about: An empty node between two phases makes each node of the second wait for all of the first.
    source: CUDA Runtime API, cudaGraphAddEmptyNode
    vars: {follows: barrier}
    steps:
      - *buffers
      - graph:
          name: g
          nodes:
            - {launch: {kernel: fill, args: [a, 1]}, id: quick}
            - {delay: {for: 1ms}, after: []}
            - {launch: {kernel: fill, args: [b, 2]}, id: slow}
            - {empty: {}, id: barrier, after: [quick, slow]}
            - {launch: {kernel: add, args: [a, 10]}, after: [barrier]}
            - {launch: {kernel: copy, args: [b, c]}, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: a, equals: {u32: 11}}
      - expect: {buffer: c, equals: {u32: 2}}
    controls:
      - {name: barrier-bypassed, set: {follows: quick}}

  - name: redundant-edge-is-kept-and-runs-nothing-twice
    about: An edge that a longer path already implies is still counted, and its target runs once.
    source: CUDA Runtime API, cudaGraphGetEdges
    steps:
      - alloc: {name: sum, kind: device, size: 4, fill: 0}
      - graph:
          name: g
          nodes:
            - {launch: {kernel: add, args: [sum, 1]}, id: first}
            - {launch: {kernel: add, args: [sum, 10]}, id: second}
            - {launch: {kernel: add, args: [sum, 100]}, after: [first, second]}
      - expect: {graph: g, nodes: 3, edges: 3, roots: 1}
      - *run
      - expect: {buffer: sum, equals: {u32: 111}}

  - name: more-roots-than-hardware-queues
    about: Each of forty independent nodes runs exactly once.
    source: CUDA Runtime API, cudaGraphGetRootNodes
    steps:
      - alloc: {name: slots, kind: device, size: 160, fill: 0}
      - repeat: {times: 40, steps: [{view: {name: "slot{{ i }}", of: slots, offset: 4 * i, size: 4}}]}
      - graph:
          name: g
          nodes:
            - repeat: {times: 40, steps: [{launch: {kernel: add, args: ["slot{{ i }}", i]}, after: []}]}
      - expect: {graph: g, nodes: 40, edges: 0, roots: 40}
      - *run
      - expect: {buffer: slots, equals: {ramp: u32}}
