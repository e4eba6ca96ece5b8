# yaml-language-server: $schema=../cuspec.schema.json
about: Many copies in one call.
source: CUDA Runtime API, cudaMemcpyBatchAsync
x-stream: &stream
  - stream: {name: s, blocking: false}
cases:
  - name: one-batch-mixes-directions
    about: An upload, a download and a copy within the device may share a batch.
    steps:
      - *stream
      - alloc: {name: up_from, kind: pinned, size: 512, fill: {random: 1}}
      - alloc: {name: up_to, kind: device, size: 512}
      - alloc: {name: down_from, kind: device, size: 512, fill: {random: 2}}
      - alloc: {name: down_to, kind: pinned, size: 512}
      - alloc: {name: across_from, kind: device, size: 512, fill: {random: 3}}
      - alloc: {name: across_to, kind: device, size: 512}
      - copy_batch:
          stream: s
          copies: [{from: up_from, to: up_to}, {from: down_from, to: down_to}, {from: across_from, to: across_to}]
      - sync: s
      - expect: {buffer: up_to, equals: {random: 1}}
      - expect: {buffer: down_to, equals: {random: 2}}
      - expect: {buffer: across_to, equals: {random: 3}}

  - name: each-copy-has-its-own-size
    about: Every entry moves its own count of bytes, and the gaps between their destinations are spared.
    vars: {last: 4}
    steps:
      - *stream
      - alloc: {name: src, kind: device, size: 4, fill: {u8: [1, 2, 3, 4]}}
      - alloc: {name: dst, kind: device, size: 11, fill: 0}
      - view: {name: second, of: dst, offset: 2}
      - view: {name: third, of: dst, offset: 6}
      - copy_batch:
          stream: s
          copies: [{from: src, to: dst, size: 1}, {from: src, to: second, size: 3}, {from: src, to: third, size: last}]
      - sync: s
      - expect: {buffer: dst, equals: {u8: [1, 0, 1, 2, 3, 0, 1, 2, 3, 4, 0]}}
    controls:
      - {name: first-size-reused, set: {last: 1}}

  - name: adjoining-destinations-keep-their-own-sources
    about: Entries whose destinations form one run are not merged when their sources are in another order.
    steps:
      - *stream
      - alloc: {name: src, kind: pinned, size: 24, fill: {ramp: u32}}
      - alloc: {name: dst, kind: device, size: 24}
      - repeat:
          times: 3
          steps:
            - view: {name: "from{{ i }}", of: src, offset: 8 * i, size: 8}
            - view: {name: "to{{ i }}", of: dst, offset: 8 * i, size: 8}
      - copy_batch: {copies: [{from: from2, to: to0}, {from: from0, to: to1}, {from: from1, to: to2}], stream: s}
      - sync: s
      - expect: {buffer: dst, equals: {u32: [4, 5, 0, 1, 2, 3]}}

  - name: pageable-memory-may-take-part
    about: A batch reads and writes memory that CUDA did not allocate.
    steps:
      - *stream
      - alloc: {name: src, kind: pageable, size: 777, fill: {random: 4}}
      - alloc: {name: uploaded, kind: device, size: 777}
      - alloc: {name: dev, kind: device, size: 333, fill: {random: 5}}
      - alloc: {name: got, kind: pageable, size: 333}
      - copy_batch: {copies: [{from: src, to: uploaded}, {from: dev, to: got}], stream: s}
      - sync: s
      - expect: {buffer: uploaded, equals: {random: 4}}
      - expect: {buffer: got, equals: {random: 5}}

  - name: sources-are-read-in-stream-order
    about: With stream access order, a batch reads its sources when its turn comes, not when it is called.
    steps:
      - *stream
      - alloc: {name: src, kind: pinned, size: 256, fill: 1}
      - alloc: {name: first, kind: device, size: 256}
      - alloc: {name: second, kind: device, size: 256}
      - hold: s
      - copy_batch: {copies: [{from: src, to: first}, {from: src, to: second}], stream: s}
      - write: {buffer: src, data: {random: 6}}
        id: late-write
      - release: s
      - sync: s
      - expect: {buffer: first, equals: {random: 6}}
      - expect: {buffer: second, equals: {random: 6}}
    controls:
      - {name: read-at-the-call, drop: [late-write]}

  - name: a-batch-sees-the-whole-batch-before-it
    about: The copies of one batch are unordered, but all of them come before the next batch on the stream.
    steps:
      - *stream
      - alloc: {name: src, kind: pinned, size: 2KiB, fill: {random: 7}}
      - alloc: {name: dev, kind: device, size: 2KiB}
      - alloc: {name: got, kind: pinned, size: 2KiB}
      - view: {name: src_high, of: src, offset: 1KiB}
      - view: {name: dev_high, of: dev, offset: 1KiB}
      - copy_batch: {copies: [{from: src, to: dev, size: 1KiB}, {from: src_high, to: dev_high}], stream: s}
      - copy_batch: {copies: [{from: dev, to: got}], stream: s}
      - sync: s
      - expect: {buffer: got, equals: src}
