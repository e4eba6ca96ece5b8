# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaMemPrefetchBatchAsync
matrix: {cuda: [13]}
x-setup: &setup
  - alloc: {name: m, kind: managed, size: 4 * page_size, align: page_size, fill: {random: 1}}
  - view: {name: page0, of: m, offset: 0, size: page_size}
  - view: {name: page1, of: m, offset: page_size, size: page_size}
  - view: {name: page2, of: m, offset: 2 * page_size, size: page_size}
  - view: {name: page3, of: m, offset: 3 * page_size, size: page_size}
  - stream: {name: s, blocking: false}
cases:
  - name: each-range-goes-to-its-own-place
    about: Every entry of a batch has its own destination, in any order of addresses. Other pages and all bytes stay.
    steps:
      - *setup
      - prefetch_batch:
          prefetches: [{buffer: page3, to: device}, {buffer: page0, to: host}, {buffer: page1, to: device}]
          stream: s
      - expect: {range: page0, last_prefetch: host}
      - expect: {range: page1, last_prefetch: device}
      - expect: {range: page2, last_prefetch: none}
      - expect: {range: page3, last_prefetch: device}
      - expect: {buffer: m, equals: {random: 1}}

  - name: entries-are-rounded-to-pages
    about: As in a single prefetch, each entry of a batch moves the whole pages that it touches.
    matrix: {page_size: [4KiB, 64KiB], ptds: [off]}
    steps:
      - *setup
      - view: {name: straddle, of: m, offset: page_size - 1, size: 2}
      - view: {name: byte, of: page3, offset: 5, size: 1}
      - prefetch_batch: {prefetches: [{buffer: straddle, to: device}, {buffer: byte, to: host}], stream: s}
      - expect: {range: page0, last_prefetch: device}
      - expect: {range: page1, last_prefetch: device}
      - expect: {range: page2, last_prefetch: none}
      - expect: {range: page3, last_prefetch: host}

  - name: batch-spans-allocations-in-stream-order
    about: One batch may name several allocations. It returns at once, and carries what earlier kernels wrote to each.
    steps:
      - *setup
      - alloc: {name: other, kind: managed, size: page_size, align: page_size, fill: 0}
      - hold: s
      - delay: {stream: s, for: 1ms}
      - launch: {kernel: fill, args: [m, 1], stream: s}
      - launch: {kernel: fill, args: [other, 2], stream: s}
      - prefetch_batch: {prefetches: [{buffer: m, to: host}, {buffer: other, to: host}], stream: s}
      - release: s
      - {sync: s, id: fence}
      - expect: {buffer: m, equals: {u32: 1}}
      - expect: {buffer: other, equals: {u32: 2}}
      - expect: {range: other, last_prefetch: host}
    controls:
      - {name: no-sync, drop: [fence]}

  - name: bad-entry-stops-the-batch
    about: >-
      A batch that names plain device memory is refused there. Entries before that one have moved, and later
      ones have not.
    tags: [observed]
    steps:
      - *setup
      - alloc: {name: dev, kind: device, size: 4KiB}
      - prefetch_batch:
          prefetches: [{buffer: page0, to: device}, {buffer: dev, to: host}, {buffer: page2, to: device}]
          stream: s
        error: invalid_value
      - expect: {range: page0, last_prefetch: device}
      - expect: {range: page2, last_prefetch: none}

  - name: bad-entry-stops-a-batch-of-discards
    about: A refused batch that discards and prefetches has already acted on the entries before the bad one.
    tags: [observed]
    steps:
      - *setup
      - alloc: {name: dev, kind: device, size: 4KiB}
      - discard_batch: {discards: [{buffer: page0, to: device}, {buffer: dev, to: host}], stream: s}
        error: invalid_value
      - expect: {range: page0, last_prefetch: device}

  - name: handle-zero-needs-ptds
    about: A batch cannot go on the legacy stream, so handle 0 takes one only with PTDS.
    tags: [observed]
    steps:
      - *setup
      - prefetch_batch: {prefetches: [{buffer: m, to: device}]}
        error: "{{ 'none' if ptds else 'invalid_value' }}"
      - expect: {range: m, last_prefetch: "{{ 'device' if ptds else 'none' }}"}
