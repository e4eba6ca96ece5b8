# yaml-language-server: $schema=../cuspec.schema.json
about: 2D memsets.
source: CUDA Runtime API, cudaMemset2D and cudaMemset2DAsync
cases:
  - name: padding-is-spared
    about: Only the first bytes of each row are set, whatever the pitch, in device and in pinned memory.
    matrix: {kind: [device, pinned], async: [false, true]}
    vars: {pitch: 5}
    steps:
      - alloc: {name: image, kind: "{{ kind }}", size: 15, fill: 0}
      - memset: &rows {buffer: image, value: 7, extent: [3, 3], pitch: pitch}
        when: not async
      - memset: {<<: *rows, stream: default}
        when: async
      - sync: default
      - expect: {buffer: image, equals: {u8: [7, 7, 7, 0, 0, 7, 7, 7, 0, 0, 7, 7, 7, 0, 0]}}
    controls:
      - {name: pitch-ignored, set: {pitch: 3}}

  - name: a-corner-of-a-pitched-image
    about: With the pitch that CUDA chose, the last row of the extent is set and the row after it is not.
    vars: {rows: 2}
    steps:
      - alloc: {name: image, kind: pitched, extent: [4, 3], fill: {ramp: u8}}
      - memset: {buffer: image, value: 99, extent: [3, rows]}
      - sync: default
      - expect: {buffer: image, equals: {u8: [99, 99, 99, 3, 99, 99, 99, 7, 8, 9, 10, 11]}}
    controls:
      - {name: last-row-dropped, set: {rows: 1}}

  - name: a-rectangle-may-start-at-any-byte
    about: An address inside an image sets an inner rectangle, and the frame around it is spared.
    steps:
      - alloc: {name: image, kind: device, size: 16, fill: 0}
      - view: {name: inside, of: image, offset: 5}
      - memset: {buffer: inside, value: 7, extent: [2, 2], pitch: 4, stream: default}
      - sync: default
      - expect:
          buffer: image
          equals:
            u8: [0, 0, 0, 0,
                 0, 7, 7, 0,
                 0, 7, 7, 0,
                 0, 0, 0, 0]

  - name: the-pitch-may-equal-the-width
    about: Rows with no padding form one run, which ends with the last row.
    steps:
      - alloc: {name: dev, kind: device, size: 37 * 11 + 16, fill: 0xEE}
      - view: {name: image, of: dev, size: 37 * 11}
      - view: {name: behind, of: dev, offset: 37 * 11}
      - memset: {buffer: image, value: 7, extent: [37, 11]}
      - sync: default
      - expect: {buffer: image, equals: 7}
      - expect: {buffer: behind, equals: 0xEE}
