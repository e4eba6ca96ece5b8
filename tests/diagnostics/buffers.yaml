about: A file that decodes, with steps that cannot be planned.
cases:
  - name: bounds-and-kinds
    steps:
      - alloc: {name: small, kind: device, size: 6}
      - alloc: {name: large, kind: pageable, size: 64}
      - alloc: {name: image, kind: array, extent: [8, 8]}
      - copy: {from: large, to: small}
        error: invalid_value
      - copy_2d: {from: large, to: image, to_origin: [4, 4], extent: [8, 2]}
      - copy_2d: {from: large, to: image, from_pitch: 7}
      - copy: {from: large, to: large}
      - write: {buffer: small, data: 1}
      - write: {buffer: large, data: 300}
      - write: {buffer: large, data: {u32: [1, 2]}}
      - launch: {kernel: fill, args: [small, 1]}
      - launch: {kernel: fill, args: [large, 1]}
      - prefetch: {buffer: small, to: host}
      - alloc: {name: huge, kind: managed, size: 1GiB}
      - expect: {buffer: small, equals: large}
      - expect: {buffer: small, equals: small}
  - name: lifetimes
    vars: {byte: 7}
    steps:
      - alloc: {name: b, kind: pinned, size: 8}
      - expect: {buffer: b, equals: byte}
      - free: b
      - memset: {buffer: b, value: 1}
      - stream: {name: s}
      - event: {name: s}
      - record: {event: s}
      - release: default
      - pool: {name: p}
      - alloc: {name: from_p, size: 8, pool: p, stream: default}
      - alloc: {name: refused, kind: device, size: 1TiB}
        error: out_of_memory
      - free: refused
      - repeat: {times: 2, steps: [event: {name: e}]}
      - expect: {event: e}
  - name: graphs
    steps:
      - graph:
          name: g
          conditions: {go: 1}
          nodes:
            - {empty: {}, id: first}
            - {delay: {for: 1ms, stream: default}, after: [first]}
            - {empty: {}, after: [frist]}
            - sync: device
            - while: {condition: og, body: [empty: {}]}
      - launch: {graph: g}
      - launch: {kernel: set_condition, args: [go, 1]}
      - update: {graph: g, node: first}
