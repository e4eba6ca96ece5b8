# yaml-language-server: $schema=../cuspec.schema.json
about: Freeing memory.
matrix: {ptds: [off]}
cases:
  - name: freeing-null-does-nothing
    about: Freeing the null pointer succeeds and releases nothing.
    source: CUDA Runtime API, cudaFree
    matrix: {api: [runtime]}
    steps:
      - alloc: {name: dev, kind: device, size: 256, fill: {random: 1}}
      - free: nullptr
      - expect: {last_error: none}
      - expect: {buffer: dev, equals: {random: 1}}

  - name: neighbours-outlive-a-free
    about: Freeing one allocation leaves those made just before and after it whole and usable.
    source: CUDA Runtime API, cudaFree and cudaFreeHost
    matrix: {kind: [device, pinned]}
    steps:
      - alloc: {name: first, kind: "{{ kind }}", size: 300, fill: {random: 2}}
      - alloc: {name: middle, kind: "{{ kind }}", size: 300}
      - alloc: {name: last, kind: "{{ kind }}", size: 300, fill: {random: 3}}
      - free: middle
      - expect: {pointer: first, kind: "{{ kind }}"}
      - expect: {pointer: last, kind: "{{ kind }}"}
      - expect: {buffer: first, equals: {random: 2}}
      - expect: {buffer: last, equals: {random: 3}}

  - name: a-larger-allocation-does-not-squeeze-into-a-gap
    about: After frees have left small gaps, larger allocations still overlap nothing that is alive.
    source: CUDA Runtime API, cudaMalloc and cudaFree
    steps:
      - repeat:
          times: 8
          steps:
            - alloc: {name: "old{{ i }}", kind: device, size: 512, fill: {random: i}}
      - repeat:
          times: 4
          steps:
            - free: "old{{ 2 * i }}"
            - alloc: {name: "new{{ i }}", kind: device, size: 513}
            - memset: {buffer: "new{{ i }}", value: 0x77}
      - sync: default
      - repeat:
          times: 4
          steps:
            - expect: {buffer: "old{{ 2 * i + 1 }}", equals: {random: 2 * i + 1}}
            - expect: {buffer: "new{{ i }}", equals: 0x77}

  - name: another-thread-may-free
    about: The thread that frees memory need not be the one that allocated it.
    source: CUDA Runtime API, Interactions with the CUDA Driver API
    matrix: {kind: [device, pinned]}
    steps:
      - alloc: {name: kept, kind: "{{ kind }}", size: 256, fill: {random: 4}}
      - alloc: {name: handed_over, kind: "{{ kind }}", size: 256}
      - free: handed_over
        thread: cleaner
      - expect: {buffer: kept, equals: {random: 4}}

  - name: a-copy-outlives-its-shaped-source
    about: Pitched memory and arrays can be freed, and what was copied out of them does not depend on them.
    source: CUDA Runtime API, cudaFree and cudaFreeArray
    matrix: {kind: [pitched, array]}
    steps:
      - alloc: {name: original, kind: "{{ kind }}", extent: [50, 4, 2], fill: {random: 5}}
      - alloc: {name: duplicate, kind: "{{ kind }}", extent: [50, 4, 2]}
      - copy_3d: {from: original, to: duplicate}
      - sync: default
      - free: original
      - alloc: {name: successor, kind: "{{ kind }}", extent: [50, 4, 2], fill: 0}
      - expect: {buffer: duplicate, equals: {random: 5}}
