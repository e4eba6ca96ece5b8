about: Graphs, their updates and capture.
cases:
  - name: nodes-and-updates
    steps:
      - alloc: {name: dev, kind: device, size: 256, fill: 0}
      - alloc: {name: got, kind: pinned, size: 256, fill: 0}
      - alloc: {name: again, kind: pinned, size: 256, fill: 0}
      - alloc: {name: note, kind: pinned, size: 4, fill: 0}
      - event: {name: ready}
      - event: {name: other}
      - graph: {name: inner, nodes: [{launch: {kernel: add, args: [dev, 1]}}]}
      - graph: {name: larger, nodes: [{launch: {kernel: add, args: [dev, 2]}}]}
      - graph:
          name: g
          nodes:
            - {wait: {event: other}, id: gate}
            - {memset: {buffer: dev, value: {u32: 1}}, id: clear}
            - {launch: {kernel: add, args: [dev, 10]}, id: bump}
            - {child: inner, id: nested}
            - {copy: {from: dev, to: got}, id: download}
            - {callback: {buffer: note, data: 1}, id: tell, after: []}
            - {delay: {for: 10us}, id: pause}
            - {empty: {}, after: [download, pause]}
            - {record: {event: ready}, id: mark}
      - expect: {graph: g, nodes: 9, edges: 8, dot: '(?i)memset[\s\S]+'}
      - instantiate: {name: x, graph: g}
      - upload: {graph: x}
      - launch: {graph: x}
      - sync: ready
      - expect: {buffer: got, equals: {u32: 12}}
      - update: {exec: x, node: gate, to: {wait: {event: ready}}}
      - update: {exec: x, node: mark, to: {record: {event: other}}}
      - update: {exec: x, node: clear, to: {memset: {buffer: dev, value: {u32: 2}}}}
      - update: {exec: x, node: bump, to: {launch: {kernel: add, args: [dev, 20]}}}
      - update: {exec: x, node: nested, to: {child: larger}}
      - update: {exec: x, node: download, to: {copy: {from: dev, to: again}}}
      - update: {exec: x, node: tell, to: {callback: {buffer: note, data: 2}}}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: again, equals: {u32: 24}}
      - expect: {buffer: note, equals: 2}
      - update: {graph: g, node: clear, to: {memset: {buffer: dev, value: {u32: 3}}}}
      - update: {graph: g, node: bump, to: {launch: {kernel: add, args: [dev, 30]}}}
      - update: {graph: g, node: download, to: {copy_2d: {from: dev, to: got, extent: [256, 1]}}}
      - update: {graph: g, node: tell, to: {callback: {buffer: note, data: 3}}}
      - update: {graph: g, node: gate, to: {wait: {event: ready}}}
      - update: {graph: g, node: mark, to: {record: {event: other}}}
      - instantiate: {name: y, graph: g}
      - update: {exec: y, node: bump, enabled: false}
      - launch: {graph: y}
      - sync: default
      - expect: {buffer: got, equals: {u32: 4}}
      - destroy: x
      - destroy: g

  - name: conditionals
    steps:
      - alloc: {name: total, kind: device, size: 4, fill: 0}
      - alloc: {name: rounds, kind: device, size: 4, fill: {u32: 3}}
      - graph:
          name: g
          conditions: {taken: 1, more: 1, which: 0}
          nodes:
            - launch: {kernel: set_condition, args: [taken, 0]}
            - if:
                condition: taken
                then: [{launch: {kernel: add, args: [total, 1]}}]
                else: [{launch: {kernel: add, args: [total, 2]}}]
            - while:
                condition: more
                body:
                  - launch: {kernel: add, args: [total, 10]}
                  - launch: {kernel: count_down, args: [more, rounds]}
            - switch:
                condition: which
                branches:
                  - [{launch: {kernel: add, args: [total, 100]}}]
                  - [{launch: {kernel: add, args: [total, 200]}}]
      - instantiate: {name: x, graph: g}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: total, equals: {u32: 132}}

  - name: graph-memory
    steps:
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - graph:
          name: g
          nodes:
            - alloc: {name: scratch, size: 1KiB}
            - memset: {buffer: scratch, value: 6}
            - copy: {from: scratch, to: got}
            - free: scratch
      - instantiate: {name: x, graph: g, auto_free: true}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: got, equals: 6}
      - expect: {pool: graph_memory, reserved: {at_least: 1KiB}}
      - trim: graph_memory

  - name: capture
    steps:
      - alloc: {name: dev, kind: device, size: 256, fill: 0}
      - stream: {name: s, blocking: false}
      - event: {name: outside}
      - event: {name: marked}
      - begin_capture: {stream: s, mode: global}
      - wait: {event: outside, stream: s, external: true}
      - memset: {buffer: dev, value: 1, stream: s}
        id: clear
      - record: {event: marked, stream: s, external: true}
      - expect: {buffer: dev, equals: 0}
      - expect: {capture: s, is: active}
      - end_capture: {stream: s, name: g}
      - instantiate: {name: x, graph: g}
      - update: {graph: g, node: clear, to: {memset: {buffer: dev, value: 2}}}
      - update: {exec: x, graph: g}
      - launch: {graph: x, stream: s}
      - sync: s
      - expect: {buffer: dev, equals: 2}
      - capture_mode: thread_local
      - begin_capture: {stream: s, mode: thread_local}
      - sync: s
        error: stream_capture_unsupported
      - expect: {capture: s, is: invalidated}

  - name: clones-and-children
    steps:
      - alloc: {name: dev, kind: device, size: 256, fill: 0}
      - graph: {name: inner, nodes: [{launch: {kernel: add, args: [dev, 1]}}]}
      - graph:
          name: g
          nodes:
            - {launch: {kernel: fill, args: [dev, 10]}, id: first}
            - child: inner
      - clone: {name: twin, graph: g}
      - destroy: g
      - update: {graph: twin, node: first, to: {launch: {kernel: fill, args: [dev, 20]}}}
      - expect: {graph: twin, roots: 1}
      - instantiate: {name: x, graph: twin}
      - expect: {exec: x, node: first, enabled: true}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: dev, equals: {u32: 21}}
      - graph: {name: allocating, nodes: [{alloc: {name: scratch, size: 1KiB}}, {free: scratch}]}
      - graph: {name: refused, nodes: [{child: allocating}]}
        error: [not_supported, invalid_value]
      - graph: {name: owner, nodes: [{child: {graph: allocating, move: true}}]}
        when: runtime_version >= 12090
