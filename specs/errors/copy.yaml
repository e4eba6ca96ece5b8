# yaml-language-server: $schema=../cuspec.schema.json
about: Copies that CUDA refuses, which write nothing.
x-buffers: &buffers
  - alloc: {name: src, kind: pinned, size: 256, fill: 1}
  - alloc: {name: dev, kind: device, size: 256, fill: {random: 1}}
  - alloc: {name: got, kind: pageable, size: 256}
# The download follows anything that a refused call might have queued.
x-untouched: &untouched
  - copy: {from: dev, to: got}
  - expect: {buffer: got, equals: {random: 1}}
x-bad-pitch: &bad-pitch {runtime: invalid_pitch_value, driver: invalid_value}
cases:
  - name: a-null-address-is-refused
    about: A copy from or to the null pointer is an error, not a fault.
    tags: [observed]
    steps:
      - *buffers
      - copy: {from: nullptr, to: dev}
        error: invalid_value
      - copy: {from: dev, to: nullptr, stream: default}
        error: invalid_value
      - *untouched

  - name: rows-may-not-be-wider-than-either-pitch
    about: The width is checked against both pitches, by the synchronous and the asynchronous call.
    source: CUDA Runtime API, cudaMemcpy2D and cudaMemcpy2DAsync
    steps:
      - *buffers
      - copy_2d: {from: src, to: dev, extent: [16, 4], to_pitch: 15}
        error: *bad-pitch
      - copy_2d: {from: src, to: dev, extent: [16, 4], from_pitch: 15, stream: default}
        error: *bad-pitch
      - *untouched

  - name: an-array-copy-checks-the-linear-pitch
    about: An array has no pitch, but the linear memory on the other side must have room for a row.
    source: CUDA Runtime API, cudaMemcpy2DToArray and cudaMemcpy2DFromArray
    steps:
      - *buffers
      - alloc: {name: texels, kind: array, extent: [16, 4], fill: 2}
      - copy_2d: {from: src, to: texels, from_pitch: 8}
        error: *bad-pitch
      - copy_2d: {from: texels, to: dev, to_pitch: 8}
        error: *bad-pitch
      - *untouched
      - expect: {buffer: texels, equals: 2}

  - name: a-3d-copy-checks-its-pitches
    about: The rows of a box may not be wider than the pitch of either side.
    source: CUDA Driver API, cuMemcpy3D
    steps:
      - *buffers
      - copy_3d: {from: src, to: dev, extent: [16, 4, 2], from_pitch: 8}
        error: *bad-pitch
      - copy_3d: {from: src, to: dev, extent: [16, 4, 2], to_pitch: 8}
        error: *bad-pitch
      - *untouched

  - name: a-box-may-not-be-taller-than-a-slice
    about: Slices that would run into one another are refused, on either side.
    source: CUDA Driver API, cuMemcpy3D
    steps:
      - *buffers
      - copy_3d: {from: src, to: dev, extent: [16, 4, 2], from_rows: 3}
        error: [invalid_value, invalid_pitch_value]
      - copy_3d: {from: src, to: dev, extent: [16, 4, 2], to_rows: 3}
        error: [invalid_value, invalid_pitch_value]
      - *untouched

  - name: a-copy-may-not-leave-a-registration
    about: A host range that starts in registered memory and ends outside it is refused.
    tags: [observed]
    steps:
      - *buffers
      - alloc: {name: mine, kind: pageable, size: 2 * page_size, fill: 3}
      - view: {name: first_page, of: mine, size: page_size}
      - view: {name: straddling, of: mine, offset: page_size - 128, size: 256}
      - register: first_page
      - copy: {from: straddling, to: dev}
        error: invalid_value
      - copy: {from: dev, to: straddling}
        error: invalid_value
      - *untouched
      - expect: {buffer: mine, equals: 3}

  - name: an-empty-batch-is-refused
    about: A batch must have at least one copy.
    tags: [observed]
    steps:
      - copy_batch: {copies: [], stream: per_thread}
        error: invalid_value

  - name: one-bad-entry-refuses-the-whole-batch
    about: A batch is checked before any of it runs, so the good copy before a bad one does not happen.
    tags: [observed]
    steps:
      - *buffers
      - alloc: {name: other, kind: device, size: 256}
      - copy_batch: {copies: [{from: src, to: dev}, {from: nullptr, to: other}], stream: per_thread}
        error: invalid_value
      - *untouched
