# yaml-language-server: $schema=../cuspec.schema.json
about: A child node runs a copy of another graph.
source: CUDA Runtime API, cudaGraphAddChildGraphNode
x-inner: &inner
  - alloc: {name: sum, kind: device, size: 256, fill: 0}
  - graph:
      name: inner
      nodes:
        - {launch: {kernel: add, args: [sum, 1]}, id: step}
        - launch: {kernel: add, args: [sum, 10]}
x-buffers: &buffers
  - alloc: {name: data, kind: device, size: 256, fill: 0}
  - alloc: {name: got, kind: device, size: 256, fill: 0}
x-run: &run
  - instantiate: {name: x, graph: outer}
  - launch: {graph: x}
  - sync: default
cases:
  - name: child-waits-for-its-dependencies
    about: Every root of a child follows the nodes that the child node depends on.
    vars: {follows: produce}
    steps:
      - *buffers
      - graph:
          name: reader
          nodes:
            - empty: {}
            - {launch: {kernel: copy, args: [data, got]}, after: []}
      - graph:
          name: outer
          nodes:
            - {empty: {}, id: start}
            - delay: {for: 1ms}
            - {launch: {kernel: fill, args: [data, 6]}, id: produce}
            - {child: reader, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: got, equals: {u32: 6}}
    controls:
      - {name: edge-lost, set: {follows: start}}

  - name: successors-wait-for-the-whole-child
    about: A node after a child follows every leaf of that child.
    vars: {follows: produce}
    steps:
      - *buffers
      - graph:
          name: writer
          nodes:
            - delay: {for: 1ms}
            - launch: {kernel: fill, args: [data, 6]}
            - {empty: {}, after: []}
      - graph:
          name: outer
          nodes:
            - {empty: {}, id: start}
            - {child: writer, id: produce}
            - {launch: {kernel: copy, args: [data, got]}, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: got, equals: {u32: 6}}
    controls:
      - {name: edge-lost, set: {follows: start}}

  - name: children-nest-and-repeat
    about: One graph may be embedded several times and at several depths. Each child counts as one node.
    steps:
      - *inner
      - graph: {name: middle, nodes: [{child: inner}, {child: inner}]}
      - graph: {name: outer, nodes: [{child: middle}, {child: inner}, {child: middle}]}
      - expect: {graph: outer, nodes: 3, edges: 2}
      - *run
      - expect: {buffer: sum, equals: {u32: 55}}

  - name: child-is-a-snapshot
    about: A change to the original after it is embedded shows in the original alone.
    steps:
      - *inner
      - graph: {name: outer, nodes: [{child: inner}]}
      - update: {graph: inner, node: step, to: {launch: {kernel: add, args: [sum, 100]}}}
      - *run
      - expect: {buffer: sum, equals: {u32: 11}}
      - instantiate: {name: changed, graph: inner}
      - launch: {graph: changed}
      - sync: default
      - expect: {buffer: sum, equals: {u32: 121}}

  - name: child-outlives-the-original
    about: The original may be destroyed before the parent is even instantiated.
    steps:
      - *inner
      - graph: {name: outer, nodes: [{child: inner}]}
      - destroy: inner
      - *run
      - expect: {buffer: sum, equals: {u32: 11}}

  - name: empty-child-passes-order-on
    about: A child with no nodes still links the node before it to the node after it.
    steps:
      - *buffers
      - graph: {name: nothing, nodes: []}
      - graph:
          name: outer
          nodes:
            - delay: {for: 1ms}
            - launch: {kernel: fill, args: [data, 6]}
            - child: nothing
            - launch: {kernel: copy, args: [data, got]}
      - *run
      - expect: {buffer: got, equals: {u32: 6}}
