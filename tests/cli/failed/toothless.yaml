# $ cuspec check
# $ cuspec mutate
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: needless-sync
    steps:
      - alloc: {name: b, kind: pinned, size: 4, fill: 1}
      - {sync: device, id: fence}
      - expect: {buffer: b, equals: 1}
    controls:
      - {name: no-fence, drop: [fence]}
