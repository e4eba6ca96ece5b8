# yaml-language-server: $schema=../cuspec.schema.json
about: Copies of one run of bytes.
source: CUDA Runtime API, cudaMemcpy and cudaMemcpyAsync
cases:
  - name: every-direction-moves-the-bytes
    about: Between any two kinds of memory, the destination gets the source's bytes and the source keeps them.
    matrix:
      from: [pageable, pinned, device]
      to: [pageable, pinned, device]
      async: [false, true]
    steps:
      - alloc: {name: src, kind: "{{ from }}", size: 1000, fill: {random: 1}}
      - alloc: {name: dst, kind: "{{ to }}", size: 1000}
      - copy: {from: src, to: dst}
        when: not async
      - copy: {from: src, to: dst, stream: default}
        when: async
      - sync: default
      - expect: {buffer: dst, equals: {random: 1}}
      - expect: {buffer: src, equals: {random: 1}}

  - name: the-count-is-exact
    about: A copy writes as many bytes as it is told to, and is not rounded to a word or a page.
    matrix: {count: [1, 7, 4097], ptds: [off]}
    vars: {extra: 0}
    steps:
      - alloc: {name: src, kind: pageable, size: count + 16, fill: {random: 2}}
      - alloc: {name: dev, kind: device, size: count + 16, fill: 0xEE}
      - alloc: {name: got, kind: pageable, size: count + 16, fill: 0xDD}
      - view: {name: wanted, of: src, size: count}
      - view: {name: got_head, of: got, size: count}
      - view: {name: got_tail, of: got, offset: count}
      - view: {name: dev_tail, of: dev, offset: count}
      - copy: {from: src, to: dev, size: count + extra}
      - copy: {from: dev, to: got, size: count}
      - expect: {buffer: got_head, equals: wanted}
      - expect: {buffer: got_tail, equals: 0xDD}
      - expect: {buffer: dev_tail, equals: 0xEE}
    controls:
      - {name: rounded-up, set: {extra: 3}}

  - name: neither-address-need-be-aligned
    about: Source and destination may be misaligned by different amounts, and the bytes on both sides are spared.
    matrix: {from: [pinned, device], to: [pinned, device], ptds: [off]}
    steps:
      - alloc: {name: src, kind: "{{ from }}", size: 1KiB, fill: {random: 3}}
      - alloc: {name: dst, kind: "{{ to }}", size: 1KiB, fill: 0xEE}
      - view: {name: part, of: src, offset: 3, size: 777}
      - view: {name: before, of: dst, size: 13}
      - view: {name: target, of: dst, offset: 13, size: 777}
      - view: {name: behind, of: dst, offset: 790}
      - copy: {from: part, to: target, stream: default}
      - sync: default
      - expect: {buffer: target, equals: part}
      - expect: {buffer: before, equals: 0xEE}
      - expect: {buffer: behind, equals: 0xEE}

  - name: touching-halves-of-one-allocation
    about: Source and destination may lie side by side in one allocation, as long as they share no byte.
    steps:
      - alloc: {name: dev, kind: device, size: 10, fill: {ramp: u8}}
      - view: {name: low, of: dev, size: 5}
      - view: {name: high, of: dev, offset: 5}
      - copy: {from: high, to: low}
      - sync: default
      - expect: {buffer: dev, equals: {u8: [5, 6, 7, 8, 9, 5, 6, 7, 8, 9]}}

  - name: small-copies-assemble-a-buffer
    about: Many short copies that share words with their neighbours each land in their own place.
    steps:
      - alloc: {name: src, kind: pinned, size: 48, fill: {random: 4}}
      - alloc: {name: dev, kind: device, size: 48}
      - repeat:
          times: 16
          steps:
            - view: {name: "from{{ i }}", of: src, offset: 45 - 3 * i, size: 3}
            - view: {name: "to{{ i }}", of: dev, offset: 45 - 3 * i, size: 3}
            - copy: {from: "from{{ i }}", to: "to{{ i }}", stream: default}
      - sync: default
      - expect: {buffer: dev, equals: src}

  - name: a-repeated-copy-reads-its-source-anew
    about: A second copy with the same arguments carries the new bytes, not ones remembered from the first.
    matrix: {from: [pageable, pinned]}
    steps:
      - alloc: {name: src, kind: "{{ from }}", size: 256, fill: {random: 5}}
      - alloc: {name: dev, kind: device, size: 256}
      - alloc: {name: got, kind: pageable, size: 256}
      - copy: {from: src, to: dev}
      - write: {buffer: src, data: {random: 6}}
      - copy: {from: src, to: dev}
        id: again
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: {random: 6}}
    controls:
      - {name: copied-once, drop: [again]}

  - name: registered-memory-works-both-ways
    about: Any part of a registered range can be the source or the destination of an asynchronous copy.
    source: CUDA Runtime API, cudaHostRegister
    steps:
      - alloc: {name: mine, kind: pageable, size: 2 * page_size, fill: {random: 7}}
      - alloc: {name: dev, kind: device, size: 600}
      - view: {name: across_pages, of: mine, offset: page_size - 300, size: 600}
      - view: {name: front, of: mine, offset: 1, size: 600}
      - register: mine
      - copy: {from: across_pages, to: dev, stream: default}
      - copy: {from: dev, to: front, stream: default}
      - sync: default
      - expect: {buffer: front, equals: dev}
      - expect: {buffer: across_pages, equals: dev}
