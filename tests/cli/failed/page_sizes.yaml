# $ cuspec check
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: assumes-4k
    steps:
      - alloc: {name: m, kind: managed, size: 8KiB, align: page_size}
      - view: {name: first, of: m, offset: 0, size: 4096}
      - view: {name: second, of: m, offset: 4096, size: 4096}
      - prefetch: {buffer: first, to: host}
      - prefetch: {buffer: second, to: device}
      - sync: default
      - expect: {range: first, last_prefetch: host}
