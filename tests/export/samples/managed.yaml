about: Managed memory and pools.
cases:
  - name: pages
    matrix: {page_size: [4KiB, 64KiB]}
    steps:
      - alloc: {name: both, kind: managed, size: 2 * page_size, align: page_size, fill: 1}
      - view: {name: head, of: both, offset: 0, size: 16}
      - view: {name: first, of: both, offset: 0, size: page_size}
      - view: {name: second, of: both, offset: page_size, size: page_size}
      - stream: {name: s}
      - expect: {distinct_pages: [first, second]}
      - expect: {pointer: both, kind: managed}
      - prefetch: {buffer: head, to: device, stream: s}
      - sync: s
      - expect: {range: first, last_prefetch: device}
      - expect: {range: second, last_prefetch: none}
      - prefetch: {buffer: second, to: {numa: 0}, stream: s}
      - sync: s
      - expect: {range: second, last_prefetch: {numa: 0}}
      - advise: {buffer: head, set: read_mostly}
      - advise: {buffer: first, set: preferred_location, to: host}
      - advise: {buffer: second, set: preferred_location, to: {numa: 0}}
      - advise: {buffer: first, set: accessed_by, to: device}
      - expect: {range: first, read_mostly: true, preferred_location: host, accessed_by: device}
      - advise: {buffer: first, unset: accessed_by, to: device}
      - expect: {range: first, accessed_by: none}

  - name: batches
    matrix: {cuda: [13]}
    steps:
      - alloc: {name: a, kind: managed, size: page_size, align: page_size, fill: 1}
      - alloc: {name: b, kind: managed, size: page_size, align: page_size, fill: 2}
      - stream: {name: s, blocking: false}
      - prefetch_batch: {prefetches: [{buffer: a, to: device}, {buffer: b, to: host}], stream: s}
      - sync: s
      - expect: {range: a, last_prefetch: device}
      - discard: {buffer: a, stream: s}
      - discard_batch: {discards: [{buffer: b, to: device}], stream: s}
      - pool: {name: shared, kind: managed}
      - sync: s
      - expect: {range: b, last_prefetch: device}

  - name: pools
    address_space: 256GiB
    steps:
      - stream: {name: s, blocking: false}
      - pool: {name: small, max_size: 32MiB}
      - pool: {name: locked, kind: pinned, max_size: 32MiB}
      - configure: {pool: small, release_threshold: unlimited, reuse_allow_opportunistic: false}
      - alloc: {name: dev, size: 1MiB, pool: small, stream: s}
      - alloc: {name: got, size: 1MiB, pool: locked, stream: s}
      - memset: {buffer: dev, value: 8, stream: s}
      - copy: {from: dev, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: 8}
      - expect: {pool: small, used: 1MiB, reserved: {at_least: 1MiB}, release_threshold: unlimited}
      - expect: {pool: small, reuse_allow_opportunistic: false}
      - free: {buffer: dev, stream: s}
      - sync: s
      - trim: {pool: small, keep: 0}
      - expect: {pool: small, reserved: 0, used_high: 1MiB}
      - expect: {address_space_growth: {at_most: 8GiB}}
      - destroy: small

  - name: default-pool
    steps:
      - alloc: {name: dev, size: 1MiB, stream: default}
      - sync: default
      - expect: {pool: default_pool, used: 1MiB}
      - free: dev

  - name: attach
    steps:
      - alloc: {name: shared, kind: managed, size: 256, flags: [attach_host], fill: 0}
      - stream: {name: s}
      - attach: {buffer: shared, to: single, stream: s}
      - launch: {kernel: fill, args: [shared, 3], stream: s}
      - sync: s
      - expect: {buffer: shared, equals: {u32: 3}}
