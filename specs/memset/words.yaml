# yaml-language-server: $schema=../cuspec.schema.json
about: Memsets of 16-bit and 32-bit values, which only the driver API has.
matrix: {api: [driver], async: [false, true]}
cases:
  - name: halfwords-need-only-two-byte-alignment
    about: An odd count of 16-bit values may start in the middle of a word, and keeps its byte order.
    source: CUDA Driver API, cuMemsetD16 and cuMemsetD16Async
    steps:
      - alloc: {name: dev, kind: device, size: 14, fill: 0}
      - view: {name: target, of: dev, offset: 2, size: 10}
      - memset: &halfwords {buffer: target, value: {u16: 0x0201}}
        when: not async
      - memset: {<<: *halfwords, stream: default}
        when: async
      - sync: default
      - expect: {buffer: dev, equals: {u8: [0, 0, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 0, 0]}}

  - name: words-are-counted-as-elements
    about: The count is of 32-bit values, each of which gets all four bytes, top bit included.
    source: CUDA Driver API, cuMemsetD32 and cuMemsetD32Async
    steps:
      - alloc: {name: dev, kind: device, size: 4 * 259, fill: 0}
      - view: {name: before, of: dev, size: 4}
      - view: {name: target, of: dev, offset: 4, size: 4 * 257}
      - view: {name: behind, of: dev, offset: 4 * 258}
      - memset: &words {buffer: target, value: {u32: 0xFEDCBA98}}
        when: not async
      - memset: {<<: *words, stream: default}
        when: async
      - sync: default
      - expect: {buffer: target, equals: {u32: 0xFEDCBA98}}
      - expect: {buffer: before, equals: 0}
      - expect: {buffer: behind, equals: 0}

  - name: rows-of-halfwords-have-a-pitch-in-bytes
    about: The width counts 16-bit values and the pitch counts bytes, so rows may start on alternate halves of a word.
    source: CUDA Driver API, cuMemsetD2D16 and cuMemsetD2D16Async
    steps:
      - alloc: {name: dev, kind: device, size: 18, fill: 0}
      - memset: &halfword_rows {buffer: dev, value: {u16: 513}, extent: [4, 3], pitch: 6}
        when: not async
      - memset: {<<: *halfword_rows, stream: default}
        when: async
      - sync: default
      - expect: {buffer: dev, equals: {u16: [513, 513, 0, 513, 513, 0, 513, 513, 0]}}

  - name: one-field-of-each-record-is-set
    about: Rows one 32-bit value wide set a single field across an array of records.
    source: CUDA Driver API, cuMemsetD2D32 and cuMemsetD2D32Async
    vars: {record: 12}
    steps:
      - alloc: {name: records, kind: device, size: 36, fill: {ramp: u32}}
      - view: {name: field, of: records, offset: 4}
      - memset: &fields {buffer: field, value: {u32: 70000}, extent: [4, 3], pitch: record}
        when: not async
      - memset: {<<: *fields, stream: default}
        when: async
      - sync: default
      - expect: {buffer: records, equals: {u32: [0, 70000, 2, 3, 70000, 5, 6, 70000, 8]}}
    controls:
      - {name: pitch-ignored, set: {record: 4}}
