# $ cuspec check
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: known
    xfail: {type: mismatch, at: look, reason: The fill is wrong.}
    steps:
      - alloc: {name: b, kind: pinned, size: 4, fill: 1}
      - {expect: {buffer: b, equals: 2}, id: look}
