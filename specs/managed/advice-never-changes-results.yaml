# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaMemAdvise
matrix: {ptds: [off]}
x-setup: &setup
  - alloc: {name: m, kind: managed, size: page_size, align: page_size, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: page_size, fill: {random: 2}}
x-stale: &stale
  - {name: stale, drop: [change]}
cases:
  - name: host-write-invalidates-the-devices-copy
    about: When the host writes a read-mostly page, the device's read-only copy is dropped.
    steps:
      - *setup
      - advise: {buffer: m, set: read_mostly}
      - prefetch: {buffer: m, to: device}
      - launch: {kernel: copy, args: [m, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 1}}
      - {write: {buffer: m, data: {random: 3}}, id: change}
      - launch: {kernel: copy, args: [m, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 3}}
    controls: *stale

  - name: kernel-write-invalidates-the-hosts-copy
    about: When a kernel writes a read-mostly page, the host's read-only copy is dropped, and the advice stays.
    steps:
      - *setup
      - advise: {buffer: m, set: read_mostly}
      - prefetch: {buffer: m, to: device}
      - {launch: {kernel: copy, args: [dev, m]}, id: change}
      - sync: default
      - expect: {buffer: m, equals: {random: 2}}
      - expect: {range: m, read_mostly: true}
    controls: *stale

  - name: collapsing-copies-keeps-the-bytes
    about: Unsetting read-mostly advice merges a page's copies into one, which both sides still read correctly.
    steps:
      - *setup
      - advise: {buffer: m, set: read_mostly}
      - launch: {kernel: copy, args: [m, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 1}}
      - advise: {buffer: m, unset: read_mostly}
      - memset: {buffer: dev, value: 0}
      - launch: {kernel: copy, args: [m, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 1}}
      - expect: {buffer: m, equals: {random: 1}}

  - name: either-side-may-write-away-from-home
    about: A preferred location is a hint. The host and kernels can both write the memory, wherever it prefers to be.
    matrix: {home: [host, device]}
    steps:
      - *setup
      - advise: {buffer: m, set: preferred_location, to: "{{ home }}"}
      - write: {buffer: m, data: {u32: 5}}
      - {launch: {kernel: add, args: [m, 1]}, id: change}
      - sync: default
      - expect: {buffer: m, equals: {u32: 6}}
    controls: *stale

  - name: prefetch-overrides-the-preference
    about: A prefetch may take pages away from their preferred location, which stays as it was.
    steps:
      - *setup
      - advise: {buffer: m, set: preferred_location, to: host}
      - prefetch: {buffer: m, to: device}
      - expect: {range: m, preferred_location: host, last_prefetch: device}
      - expect: {buffer: m, equals: {random: 1}}

  - name: mapping-follows-a-migration
    about: A device advised as accessing a page keeps reaching its current bytes after the page has moved.
    steps:
      - *setup
      - advise: {buffer: m, set: accessed_by, to: device}
      - prefetch: {buffer: m, to: device}
      - launch: {kernel: fill, args: [m, 1]}
      - prefetch: {buffer: m, to: host}
      - sync: default
      - {write: {buffer: m, data: {random: 3}}, id: change}
      - launch: {kernel: copy, args: [m, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 3}}
    controls: *stale
