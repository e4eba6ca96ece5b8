# yaml-language-server: $schema=../cuspec.schema.json
about: A clone is a deep, independent copy of a graph.
source: CUDA Runtime API, cudaGraphClone
x-setup: &setup
  - alloc: {name: a, kind: device, size: 256, fill: 0}
  - alloc: {name: b, kind: device, size: 256, fill: 0}
  - graph:
      name: original
      nodes:
        - {memset: {buffer: a, value: {u32: 5}}, id: seed}
        - {delay: {for: 200us}, id: pause, after: []}
        - {launch: {kernel: add, args: [a, 1]}, after: [seed, pause]}
        - copy: {from: a, to: b}
  - clone: {name: twin, graph: original}
x-run-twin: &run-twin
  - instantiate: {name: from_twin, graph: twin}
  - launch: {graph: from_twin}
  - sync: default
x-run-original: &run-original
  - instantiate: {name: from_original, graph: original}
  - launch: {graph: from_original}
  - sync: default
cases:
  - name: clone-has-the-same-shape-and-effect
    about: Nodes, edges and parameters are all copied, and need the original no longer.
    steps:
      - *setup
      - destroy: original
      - expect: {graph: twin, nodes: 4, edges: 3, roots: 2}
      - *run-twin
      - expect: {buffer: b, equals: {u32: 6}}

  - name: changing-the-original-spares-the-clone
    about: The clone keeps the parameters that the original had when it was cloned.
    steps:
      - *setup
      - update: {graph: original, node: seed, to: {memset: {buffer: a, value: {u32: 50}}}}
      - *run-twin
      - expect: {buffer: b, equals: {u32: 6}}
      - *run-original
      - expect: {buffer: b, equals: {u32: 51}}

  - name: node-found-in-the-clone-is-the-clones-own
    about: Looking a node up in the clone gives its counterpart, and changing that spares the original.
    source: CUDA Runtime API, cudaGraphNodeFindInClone
    steps:
      - *setup
      - update: {graph: twin, node: seed, to: {memset: {buffer: a, value: {u32: 50}}}}
      - *run-original
      - expect: {buffer: b, equals: {u32: 6}}
      - *run-twin
      - expect: {buffer: b, equals: {u32: 51}}

  - name: children-are-cloned-too
    about: A clone runs its own copy of a child after both the parent and the child's original are gone.
    steps:
      - alloc: {name: sum, kind: device, size: 256, fill: 0}
      - graph: {name: inner, nodes: [{launch: {kernel: add, args: [sum, 4]}}]}
      - graph: {name: original, nodes: [{child: inner}, {child: inner}]}
      - clone: {name: twin, graph: original}
      - destroy: original
      - destroy: inner
      - *run-twin
      - expect: {buffer: sum, equals: {u32: 8}}

  - name: clone-shares-its-events
    about: Events are not copied, so a clone's record node records the event that the original names.
    steps:
      - alloc: {name: sum, kind: device, size: 256, fill: 0}
      - event: {name: done, timing: false}
      - graph:
          name: original
          nodes:
            - delay: {for: 1ms}
            - launch: {kernel: add, args: [sum, 4]}
            - {record: {event: done}, id: mark}
      - clone: {name: twin, graph: original}
      - instantiate: {name: x, graph: twin}
      - launch: {graph: x}
      - sync: done
      - expect: {buffer: sum, equals: {u32: 4}}
    controls:
      - {name: record-lost, drop: [mark]}
