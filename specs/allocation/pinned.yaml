# yaml-language-server: $schema=../cuspec.schema.json
about: Page-locked host memory and its flags.
source: CUDA Runtime API, cudaHostAlloc
cases:
  - name: every-byte-of-any-size-is-usable
    about: The device can write a pinned allocation up to its last byte, and what follows it is another's.
    matrix: {size: [1, 4095, 4097], ptds: [off]}
    steps:
      - alloc: {name: dev, kind: device, size: size, fill: {random: 1}}
      - alloc: {name: locked, kind: pinned, size: size}
      - alloc: {name: next, kind: pinned, size: 64, fill: 0xEE}
      - copy: {from: dev, to: locked}
      - expect: {buffer: locked, equals: {random: 1}}
      - expect: {buffer: next, equals: 0xEE}

  - name: a-flag-is-reported-back
    about: The flag that memory was allocated with can be read from its address.
    source: CUDA Runtime API, cudaHostGetFlags
    matrix: {flag: [portable, mapped, write_combined], ptds: [off]}
    steps:
      - alloc: {name: locked, kind: pinned, size: 256, flags: "{{ flag }}"}
      - expect: {pointer: locked, kind: pinned, flags: "{{ flag }}"}

  - name: flags-combine-freely
    about: Memory may be portable, mapped and write-combined at once, and a kernel can then read it.
    requires: attr.can_map_host_memory
    matrix: {ptds: [off]}
    steps:
      - alloc: {name: locked, kind: pinned, size: 1KiB, flags: &all [portable, mapped, write_combined]}
      - alloc: {name: dev, kind: device, size: 1KiB}
      - expect: {pointer: locked, flags: *all}
      - write: {buffer: locked, data: {random: 2}}
      - launch: {kernel: copy, args: [locked, dev]}
      - sync: default
      - expect: {buffer: dev, equals: {random: 2}}

  - name: flags-are-found-from-any-inner-address
    about: The flags belong to the whole allocation, so its last byte reports them too.
    source: CUDA Runtime API, cudaHostGetFlags
    matrix: {ptds: [off]}
    steps:
      - alloc: {name: locked, kind: pinned, size: 5000, flags: portable}
      - view: {name: last_byte, of: locked, offset: 4999}
      - expect: {pointer: last_byte, flags: portable}

  - name: mapped-memory-is-shared-with-kernels
    about: Host and kernel take turns on mapped memory, and each sees the other's writes with no copy.
    requires: attr.can_map_host_memory
    steps:
      - alloc: {name: shared, kind: pinned, size: 256, flags: mapped, fill: {u32: 100}}
      - launch: {kernel: add, args: [shared, 1]}
      - sync: default
      - expect: {buffer: shared, equals: {u32: 101}}
      - write: {buffer: shared, data: {u32: 200}}
        id: host-turn
      - launch: {kernel: add, args: [shared, 1]}
      - sync: default
      - expect: {buffer: shared, equals: {u32: 201}}
    controls:
      - {name: stale-view, drop: [host-turn]}

  - name: unified-addressing-maps-it-without-the-flag
    about: With unified addressing a kernel can use any pinned allocation through its host address.
    source: CUDA Runtime API, Unified Addressing
    requires: attr.unified_addressing
    steps:
      - alloc: {name: locked, kind: pinned, size: 1KiB}
      - alloc: {name: dev, kind: device, size: 1KiB, fill: {random: 3}}
      - launch: {kernel: copy, args: [dev, locked]}
      - sync: default
      - expect: {buffer: locked, equals: {random: 3}}

  - name: write-combined-memory-stages-uploads
    about: Each upload from write-combined memory carries what the host last wrote there.
    matrix: {ptds: [off]}
    steps:
      - alloc: {name: staging, kind: pinned, size: 1001, flags: write_combined}
      - alloc: {name: dev, kind: device, size: 1001}
      - repeat:
          times: 2
          steps:
            - write: {buffer: staging, data: {random: i}}
            - copy: {from: staging, to: dev}
            - expect: {buffer: dev, equals: {random: i}}
