# $ cuspec check
# $ cuspec run --backend model --repeat 3 --shuffle=1 --perturb=2 --isolate
# $ cuspec mutate
# $ cuspec bisect specs fenced --shuffle=1 --backend model
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: fenced
    steps:
      - alloc: {name: sent, kind: pageable, size: 1KiB, fill: 7}
      - alloc: {name: dev, kind: device, size: 1KiB}
      - stream: {name: s}
      - copy: {from: sent, to: dev}
      - {sync: default, id: fence}
      - memset: {buffer: dev, value: 1, stream: s}
    controls:
      - {name: no-fence, drop: [fence]}
