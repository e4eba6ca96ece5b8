# yaml-language-server: $schema=../cuspec.schema.json
about: Copies whose direction CUDA infers from the addresses.
source: CUDA Runtime API, Unified Addressing
requires: attr.unified_addressing
cases:
  - name: the-direction-is-inferred
    about: With no direction given, a copy works between any two kinds of memory.
    matrix: {from: [pageable, pinned, device], to: [pageable, pinned, device], ptds: [off]}
    steps:
      - alloc: {name: src, kind: "{{ from }}", size: 999, fill: {random: 1}}
      - alloc: {name: dst, kind: "{{ to }}", size: 999}
      - copy: {from: src, to: dst, unified: true}
      - sync: default
      - expect: {buffer: dst, equals: {random: 1}}

  - name: inner-addresses-are-recognised
    about: The direction is found from an address in the middle of an allocation as well as from its first.
    steps:
      - alloc: {name: locked, kind: pinned, size: 8, fill: {ramp: u8}}
      - alloc: {name: dev, kind: device, size: 8, fill: 0}
      - view: {name: locked_tail, of: locked, offset: 5}
      - view: {name: locked_inner, of: locked, offset: 1, size: 3}
      - view: {name: dev_inner, of: dev, offset: 3, size: 3}
      - copy: {from: locked_tail, to: dev_inner, unified: true, stream: default}
      - copy: {from: dev_inner, to: locked_inner, unified: true, stream: default}
      - sync: default
      - expect: {buffer: dev, equals: {u8: [0, 0, 0, 5, 6, 7, 0, 0]}}
      - expect: {buffer: locked, equals: {u8: [0, 5, 6, 7, 4, 5, 6, 7]}}

  - name: inference-follows-registration
    about: One address is copied from correctly before, while and after it is registered.
    matrix: {ptds: [off]}
    steps:
      - alloc: {name: mine, kind: pageable, size: page_size}
      - alloc: {name: dev, kind: device, size: page_size}
      - repeat:
          times: 3
          steps:
            - {register: mine, when: i == 1}
            - {unregister: mine, when: i == 2}
            - write: {buffer: mine, data: {random: i}}
            - copy: {from: mine, to: dev, unified: true}
            - sync: default
            - expect: {buffer: dev, equals: {random: i}}

  - name: a-2d-copy-infers-its-direction
    about: Rows go up to pitched memory and back with no direction given, and the pitches still apply.
    source: CUDA Runtime API, cudaMemcpy2D
    matrix: {via: [pitched, array]}
    steps:
      - alloc: {name: src, kind: pageable, size: 12, fill: {ramp: u8}}
      - alloc: {name: image, kind: "{{ via }}", extent: [2, 3]}
      - alloc: {name: got, kind: pageable, size: 9, fill: 99}
      - copy_2d: {from: src, to: image, from_pitch: 4, unified: true}
      - copy_2d: {from: image, to: got, to_pitch: 3, unified: true}
      - expect: {buffer: got, equals: {u8: [0, 1, 99, 4, 5, 99, 8, 9, 99]}}

  - name: a-3d-copy-infers-its-direction
    about: Slices go up and back with no direction given, and the slice heights still apply.
    source: CUDA Runtime API, cudaMemcpy3D
    matrix: {via: [pitched, array]}
    steps:
      - alloc: {name: src, kind: pinned, size: 12, fill: {ramp: u8}}
      - alloc: {name: volume, kind: "{{ via }}", extent: [2, 2, 2]}
      - alloc: {name: got, kind: pageable, size: 8}
      - copy_3d: {from: src, to: volume, from_rows: 3, unified: true}
      - copy_3d: {from: volume, to: got, unified: true}
      - expect: {buffer: got, equals: {u8: [0, 1, 2, 3, 6, 7, 8, 9]}}
