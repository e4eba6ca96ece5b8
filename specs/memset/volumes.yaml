# yaml-language-server: $schema=../cuspec.schema.json
about: 3D memsets, which only the runtime API has.
source: CUDA Runtime API, cudaMemset3D and cudaMemset3DAsync
matrix: {api: [runtime]}
cases:
  - name: a-whole-volume-is-set
    about: Every row of every slice of a pitched volume gets the value.
    matrix: {async: [false, true]}
    steps:
      - alloc: {name: volume, kind: pitched, extent: [37, 5, 3], fill: {random: 1}}
      - memset: {buffer: volume, value: 0xC3}
        when: not async
      - memset: {buffer: volume, value: 0xC3, stream: default}
        when: async
      - sync: default
      - expect: {buffer: volume, equals: 0xC3}

  - name: short-slices-skip-the-rows-below
    about: Slices lie a whole height apart, even when the extent has fewer rows.
    matrix: {kind: [device, pinned]}
    vars: {rows: 3}
    steps:
      - alloc: {name: volume, kind: "{{ kind }}", size: 12, fill: 0}
      - memset: {buffer: volume, value: 7, extent: [2, 2, 2], rows: rows}
      - sync: default
      - expect: {buffer: volume, equals: {u8: [7, 7, 7, 7, 0, 0, 7, 7, 7, 7, 0, 0]}}
    controls:
      - {name: height-ignored, set: {rows: 2}}

  - name: narrow-rows-spare-their-padding
    about: With slices of full height and rows narrower than the pitch, the end of each row is left alone.
    steps:
      - alloc: {name: volume, kind: device, size: 12, fill: 0}
      - memset: {buffer: volume, value: 7, extent: [2, 2, 2], pitch: 3, stream: default}
      - sync: default
      - expect: {buffer: volume, equals: {u8: [7, 7, 0, 7, 7, 0, 7, 7, 0, 7, 7, 0]}}

  - name: the-depth-is-exact
    about: A box in the corner of a volume includes its last slice and not the one after it.
    vars: {slices: 2}
    steps:
      - alloc: {name: volume, kind: pitched, extent: [2, 2, 3], fill: {ramp: u8}}
      - memset: {buffer: volume, value: 99, extent: [1, 1, slices]}
      - sync: default
      - expect: {buffer: volume, equals: {u8: [99, 1, 2, 3, 99, 5, 6, 7, 8, 9, 10, 11]}}
    controls:
      - {name: last-slice-dropped, set: {slices: 1}}

  - name: a-single-row-ignores-the-pitch
    about: With one row and one slice the pitch is not looked at, so it may be less than the width.
    steps:
      - alloc: {name: dev, kind: device, size: 8, fill: 0}
      # Naming an error lets the narrow pitch reach CUDA. A refusal still fails the case, on the bytes below.
      - memset: {buffer: dev, value: 7, extent: [6, 1, 1], pitch: 2}
        error: [none, invalid_value]
      - sync: default
      - expect: {buffer: dev, equals: {u8: [7, 7, 7, 7, 7, 7, 0, 0]}}
