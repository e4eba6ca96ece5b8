# yaml-language-server: $schema=../cuspec.schema.json
about: The peer calls, with the same device on both sides. The reference describes them only between two.
tags: [observed]
cases:
  - name: a-device-is-its-own-peer
    about: A peer copy within one device moves exactly the bytes asked for, with no peer access enabled.
    matrix: {async: [false, true]}
    steps:
      - alloc: {name: src, kind: device, size: 8, fill: {ramp: u8}}
      - alloc: {name: dst, kind: device, size: 8, fill: 99}
      - view: {name: part, of: src, offset: 1, size: 5}
      - view: {name: target, of: dst, offset: 2, size: 5}
      - copy: {from: part, to: target, peer: true}
        when: not async
      - copy: {from: part, to: target, peer: true, stream: default}
        when: async
      - sync: legacy
      - expect: {buffer: dst, equals: {u8: [99, 99, 1, 2, 3, 4, 5, 99]}}

  - name: a-3d-peer-copy-honours-both-positions
    about: The 3D peer call moves a box between pitched memory and arrays as the plain 3D call does.
    matrix: {from: [pitched, array], to: [pitched, array]}
    steps:
      - alloc: {name: src, kind: "{{ from }}", extent: [10, 3, 3], fill: {ramp: u8}}
      - alloc: {name: dst, kind: "{{ to }}", extent: [3, 2, 2], fill: 0}
      - copy_3d: {from: src, from_origin: [4, 2, 1], to: dst, to_origin: [1, 1, 0], extent: [2, 1, 2], peer: true}
      - sync: default
      - expect: {buffer: dst, equals: {u8: [0, 0, 0, 0, 54, 55, 0, 0, 0, 0, 84, 85]}}

  - name: a-3d-peer-copy-honours-linear-layouts
    about: The asynchronous 3D peer call takes a pitch and a slice height for each side.
    vars: {pitch: 5}
    steps:
      - alloc: {name: src, kind: device, size: 40, fill: {ramp: u8}}
      - alloc: {name: dst, kind: device, size: 12, fill: 99}
      - stream: {name: s, blocking: false}
      - copy_3d:
          {from: src, from_pitch: pitch, from_rows: 4, to: dst, to_rows: 3, extent: [2, 2, 2], peer: true, stream: s}
      - sync: s
      - expect: {buffer: dst, equals: {u8: [0, 1, 5, 6, 99, 99, 20, 21, 25, 26, 99, 99]}}
    controls:
      - {name: pitch-ignored, set: {pitch: 2}}
