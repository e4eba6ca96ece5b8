# $ cuspec check
# $ cuspec --backend model --allow-races specs race
# $ cuspec --backend model --fail-fast
# $ cuspec bisect specs ::race --shuffle=1 --backend model
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: race
    steps:
      - alloc: {name: sent, kind: pageable, size: 1KiB, fill: 7}
      - alloc: {name: dev, kind: device, size: 1KiB}
      - stream: {name: s}
      - copy: {from: sent, to: dev}
      - memset: {buffer: dev, value: 1, stream: s}
  - name: unguaranteed
    steps:
      - delay: {for: 1ms}
      - expect: {stream: default, is: busy}
  - name: deadlock
    steps:
      - hold: default
      - sync: default
