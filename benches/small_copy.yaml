# yaml-language-server: $schema=../specs/cuspec.schema.json
about: The small case that speed.py times, as 4,000 instances that each send other bytes.
source: CUDA Runtime API, cudaMemcpy3DPeerAsync
matrix:
  api: [runtime]
  cuda: [13]
  ptds: [off]
  thousands: [0, 1, 2, 3]
  hundreds: &digits [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  tens: *digits
  units: *digits
cases:
  - name: round-trip
    steps:
      - alloc: {name: sent, kind: pageable, size: 1KiB, fill: {random: 1000 * thousands + 100 * hundreds + 10 * tens + units}}
      - alloc: {name: got, kind: pageable, size: 1KiB}
      - alloc: {name: linear, kind: device, size: 1KiB}
      - alloc: {name: array, kind: array, extent: [256, 4]}
      - stream: {name: s}
      - copy: {from: sent, to: linear}
      - sync: default
      - copy_3d: {from: linear, to: array, peer: true, stream: s}
      - sync: s
      - copy_2d: {from: array, to: got}
      - expect: {buffer: got, equals: sent}
      - destroy: s
      - free: array
      - free: linear
