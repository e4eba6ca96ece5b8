about: Contexts, GPUs and processes.
cases:
  - name: contexts
    steps:
      - context: {name: other}
      - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
      - {alloc: {name: theirs, kind: device, size: 4KiB, fill: 0}, within: other}
      - {event: {name: filled}, within: other}
      - {memset: {buffer: theirs, value: 7, stream: legacy}, within: other, thread: helper}
      - {record: {event: filled, stream: legacy}, within: other}
      - wait: {event: filled}
      - copy: {from: theirs, to: dev, stream: default, peer: true}
      - sync: legacy
      - expect: {buffer: dev, equals: 7}
      - expect: {buffer: theirs, equals: 7}
      - peer_access: {to: other}
        error: any
      - context: {name: part, sms: 8}
      - {stream: {name: narrow}, within: part}
      - {memset: {buffer: dev, value: 9, stream: narrow}, within: part}
      - {sync: narrow, within: part}
      - expect: {buffer: dev, equals: 9}
      - destroy: part
      - destroy: other

  - name: kernels-in-contexts
    steps:
      - context: {name: other}
      - context: {name: part, sms: 8}
      - alloc: {name: dev, kind: device, size: 4KiB}
      - {alloc: {name: theirs, kind: device, size: 4KiB}, within: other}
      - {launch: {kernel: fill, args: [theirs, 7]}, within: other}
      - launch: {kernel: fill, args: [dev, 1]}
      - sync: device
      - {stream: {name: narrow}, within: part}
      - {launch: {kernel: add, args: [dev, 2], stream: narrow}, within: part}
      - {sync: narrow, within: part}
      - {sync: device, within: other}
      - expect: {buffer: dev, equals: {u32: 3}}
      - expect: {buffer: theirs, equals: {u32: 7}}

  - name: gpus
    steps:
      - alloc: {name: near, kind: device, size: 4KiB, fill: 5}
      - {alloc: {name: far, kind: device, size: 4KiB}, gpu: 1}
      - peer_access: {to: {gpu: 1}}
      - {copy: {from: near, to: far, stream: default, peer: true}, gpu: 1}
      - {sync: device, gpu: 1}
      - peer_access: {to: {gpu: 1}, enable: false}
      - expect: {buffer: far, equals: 5}

  - name: kernels-on-gpus
    steps:
      - alloc: {name: near, kind: device, size: 4KiB}
      - {peer_access: {to: {gpu: 0}}, gpu: 1}
      - {launch: {kernel: fill, args: [near, 7]}, gpu: 1}
      - {sync: device, gpu: 1}
      - expect: {buffer: near, equals: {u32: 7}}

  - name: memory-and-events
    steps:
      - alloc: {name: dev, kind: device, size: 2MiB, fill: 0}
      - export: {name: ticket, of: dev}
      - {import: {name: theirs, from: ticket}, process: child}
      - {event: {name: filled, interprocess: true, timing: false}, process: child}
      - {export: {name: signal, of: filled}, process: child}
      - {import: {name: seen, from: signal}, process: sibling}
      - {memset: {buffer: theirs, value: 7, stream: default}, process: child}
      - {record: {event: filled}, process: child}
      - {sync: seen, process: sibling, thread: helper}
      - expect: {buffer: dev, equals: 7}
      - {destroy: seen, process: sibling}
      - {free: theirs, process: child}
      - free: dev

  - name: physical-memory
    steps:
      - {create: {name: backing, size: 2MiB, shareable: true}, process: child}
      - {reserve: {name: theirs, size: 2MiB}, process: child}
      - {map: {buffer: theirs, to: backing}, process: child}
      - {access: {buffer: theirs, mode: read_write}, process: child}
      - {memset: {buffer: theirs, value: 9}, process: child}
      - {sync: device, process: child}
      - {export: {name: ticket, of: backing}, process: child}
      - import: {name: borrowed, from: ticket}
      - reserve: {name: range, size: 2MiB}
      - map: {buffer: range, to: borrowed}
      - access: {buffer: range, mode: read_write}
      - expect: {buffer: range, equals: 9}

  - name: pools
    steps:
      - pool: {name: shared, max_size: 64MiB, shareable: true}
      - alloc: {name: dev, size: 4KiB, pool: shared, stream: default}
      - sync: default
      - export: {name: pool_ticket, of: shared}
      - export: {name: ticket, of: dev}
      - {import: {name: borrowed, from: pool_ticket}, process: child}
      - {configure: {pool: borrowed, access: read_write}, process: child}
      - {import: {name: theirs, from: ticket, pool: borrowed}, process: child}
      - {hold: default, process: child}
      - {launch: {kernel: fill, args: [theirs, 7]}, process: child}
      - {release: default, process: child}
      - {sync: device, process: child}
      - {free: theirs, process: child}
      - expect: {buffer: dev, equals: {u32: 7}}
