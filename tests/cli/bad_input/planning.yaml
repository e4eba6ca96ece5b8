# $ cuspec check
# $ cuspec mutate specs many
# $ cuspec export specs many.*n=1
matrix: {api: [driver], cuda: [13], ptds: [on]}
xfail: {type: mismatch, reason: It hides no mistake in the file.}
cases:
  - name: many
    matrix: {n: [1, 2, 3]}
    steps:
      - sync: nowhere
  - name: control
    steps:
      - {alloc: {name: b, kind: pinned, size: 4, fill: 1}, id: make}
      - expect: {buffer: b, equals: 2}
    controls:
      - {name: no-buffer, drop: [make]}
