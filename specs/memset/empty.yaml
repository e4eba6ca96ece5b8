# yaml-language-server: $schema=../cuspec.schema.json
about: Memsets of nothing.
tags: [observed]
cases:
  - name: no-bytes-is-a-no-op
    about: A memset of 0 bytes succeeds and writes nothing.
    steps:
      - alloc: {name: dev, kind: device, size: 16, fill: 2}
      - alloc: {name: got, kind: pageable, size: 16}
      - view: {name: nothing, of: dev, offset: 4, size: 0}
      - memset: {buffer: nothing, value: 9}
      - memset: {buffer: nothing, value: 9, stream: default}
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: 2}

  - name: an-empty-box-is-a-no-op
    about: A 2D or 3D memset with no width, no rows or no slices succeeds and writes nothing.
    steps:
      - alloc: {name: dev, kind: device, size: 64, fill: 2}
      - alloc: {name: got, kind: pageable, size: 64}
      - memset: {buffer: dev, value: 9, extent: [0, 4], pitch: 8}
      - memset: {buffer: dev, value: 9, extent: [8, 0]}
      - memset: {buffer: dev, value: 9, extent: [8, 4, 0]}
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: 2}
