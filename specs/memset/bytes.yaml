# yaml-language-server: $schema=../cuspec.schema.json
about: Setting a run of bytes.
source: CUDA Runtime API, cudaMemset and cudaMemsetAsync
cases:
  - name: every-byte-gets-the-value
    about: The value is a byte, repeated; one with its top bit set is not extended to a word.
    matrix: {value: [0, 0x80], async: [false, true]}
    steps:
      - alloc: {name: dev, kind: device, size: 1000, fill: {random: 1}}
      - memset: {buffer: dev, value: {u8: value}}
        when: not async
      - memset: {buffer: dev, value: {u8: value}, stream: default}
        when: async
      - sync: default
      - expect: {buffer: dev, equals: {u8: value}}

  - name: ragged-ends-are-exact
    about: A range that starts and ends inside words is set in full, and the rest of those words is spared.
    matrix: {offset: [1, 14], count: [1, 6, 4099], ptds: [off]}
    steps:
      - alloc: {name: dev, kind: device, size: offset + count + 16, fill: 0xEE}
      - view: {name: before, of: dev, size: offset}
      - view: {name: target, of: dev, offset: offset, size: count}
      - view: {name: behind, of: dev, offset: offset + count}
      - memset: {buffer: target, value: 0x21}
      - sync: default
      - expect: {buffer: target, equals: 0x21}
      - expect: {buffer: before, equals: 0xEE}
      - expect: {buffer: behind, equals: 0xEE}

  - name: later-memsets-paint-over-earlier-ones
    about: Overlapping memsets on one stream leave each byte with the last value given to it.
    steps:
      - alloc: {name: dev, kind: device, size: 8}
      - view: {name: inner, of: dev, offset: 1, size: 6}
      - view: {name: core, of: dev, offset: 3, size: 2}
      - memset: {buffer: dev, value: 1, stream: default}
      - memset: {buffer: inner, value: 2, stream: default}
        id: second
      - memset: {buffer: core, value: 3, stream: default}
      - sync: default
      - expect: {buffer: dev, equals: {u8: [1, 2, 2, 3, 3, 2, 2, 1]}}
    controls:
      - {name: one-lost, drop: [second]}

  - name: two-streams-may-share-a-word
    about: Memsets of different bytes of one word do not conflict, so neither stream undoes the other's write.
    steps:
      - alloc: {name: dev, kind: device, size: 4, fill: 0}
      - view: {name: low, of: dev, size: 1}
      - view: {name: high, of: dev, offset: 1, size: 2}
      - stream: {name: a, blocking: false}
      - stream: {name: b, blocking: false}
      - memset: {buffer: low, value: 1, stream: a}
      - memset: {buffer: high, value: 2, stream: b}
      - sync: device
      - expect: {buffer: dev, equals: {u8: [1, 2, 2, 0]}}

  - name: pinned-memory-can-be-set
    about: A memset takes pinned host memory, and is as exact there as on the device.
    source: CUDA Runtime API, API synchronization behavior
    steps:
      - alloc: {name: locked, kind: pinned, size: 8, fill: {ramp: u8}}
      - view: {name: target, of: locked, offset: 1, size: 5}
      - memset: {buffer: target, value: 99, stream: default}
      - sync: default
      - expect: {buffer: locked, equals: {u8: [0, 99, 99, 99, 99, 99, 6, 7]}}

  - name: registered-memory-can-be-set
    about: Where the device shares the host's address for registered memory, a memset may be given that address.
    source: CUDA Runtime API, cudaHostRegister
    requires: attr.can_use_host_pointer_for_registered_mem
    steps:
      - alloc: {name: mine, kind: pageable, size: 2 * page_size, fill: 0xEE}
      - view: {name: low, of: mine, size: page_size}
      - view: {name: high, of: mine, offset: page_size}
      - register: low
      - memset: {buffer: low, value: 4, stream: default}
      - sync: default
      - expect: {buffer: low, equals: 4}
      - expect: {buffer: high, equals: 0xEE}

  - name: a-count-beyond-32-bits-is-not-cut
    about: A memset of more than 4 GiB reaches its last byte.
    requires: device_memory >= 12GiB
    matrix: {cuda: [12], ptds: [off]}
    steps:
      - alloc: {name: vast, kind: device, size: 4GiB + 8, fill: 0}
      - view: {name: target, of: vast, size: 4GiB + 3}
      - view: {name: end, of: vast, offset: 4GiB - 2}
      - memset: {buffer: target, value: 1}
      - sync: default
      - expect: {buffer: end, equals: {u8: [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]}}
