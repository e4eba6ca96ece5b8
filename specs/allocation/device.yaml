# yaml-language-server: $schema=../cuspec.schema.json
about: Linear device memory.
source: CUDA Runtime API, cudaMalloc
cases:
  - name: every-byte-of-any-size-is-usable
    about: An allocation holds as many bytes as were asked for, whether or not that is a round number.
    matrix: {size: [1, 255, 4097, 2097153], ptds: [off]}
    steps:
      - alloc: {name: dev, kind: device, size: size, fill: 0}
      - alloc: {name: next, kind: device, size: 256, fill: {random: 1}}
      - memset: {buffer: dev, value: 0x5A}
      - sync: default
      - expect: {buffer: dev, equals: 0x5A}
      - expect: {buffer: next, equals: {random: 1}}

  - name: addresses-are-aligned-to-256-bytes
    about: Every allocation starts on a 256-byte bound, even straight after one of an odd size.
    source: CUDA C++ Programming Guide, Device Memory Accesses
    matrix: {ptds: [off]}
    steps:
      - repeat:
          times: 6
          steps:
            - alloc: {name: "dev{{ i }}", kind: device, size: 1 + 77 * i}
            - expect: {pointer: "dev{{ i }}", aligned: 256}

  - name: live-allocations-share-no-byte
    about: Allocations of mixed sizes that are alive together each keep their own contents.
    matrix: {ptds: [off]}
    steps:
      - repeat:
          times: 12
          steps:
            - alloc: {name: "dev{{ i }}", kind: device, size: 1 + 257 * i}
            - memset: {buffer: "dev{{ i }}", value: {u8: i + 1}}
      - sync: default
      - repeat:
          times: 12
          steps:
            - expect: {buffer: "dev{{ i }}", equals: {u8: i + 1}}

  - name: a-kernel-reads-and-writes-it
    about: The address that the host gets is one that kernels can use.
    steps:
      - alloc: {name: dev, kind: device, size: 16, fill: {u32: [10, 20, 30, 40]}}
      - launch: {kernel: add, args: [dev, 3]}
      - sync: default
      - expect: {buffer: dev, equals: {u32: [13, 23, 33, 43]}}

  - name: any-host-thread-may-use-it
    about: Memory belongs to the context, not to the thread that allocated it.
    source: CUDA Runtime API, Interactions with the CUDA Driver API
    steps:
      - alloc: {name: dev, kind: device, size: 1KiB, fill: {random: 2}}
        thread: maker
      - alloc: {name: got, kind: pageable, size: 1KiB}
      - copy: {from: dev, to: got}
        thread: user
      - expect: {buffer: got, equals: {random: 2}}
