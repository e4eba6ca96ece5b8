# $ cuspec check
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: mismatch
    steps:
      - alloc: {name: b, kind: pinned, size: 4, fill: 1}
      - expect: {buffer: b, equals: 2}
  - name: cuda-error-before-a-guessed-hazard
    steps:
      - alloc: {name: b, kind: device, size: 1024GiB}
      - hold: default
      - sync: default
