# $ cuspec check specs stale other
# $ cuspec check specs known --no-xfail
matrix: {api: [driver], cuda: [13], ptds: [on]}
x-steps: &steps
  - {alloc: {name: b, kind: pinned, size: 4, fill: 1}, id: make}
  - expect: {buffer: b, equals: 2}
cases:
  - name: stale
    xfail: {type: mismatch, reason: No longer true.}
    steps: [{sync: device}]
  - name: other-step
    xfail: {type: mismatch, at: make, reason: Something else.}
    steps: *steps
  - name: known
    xfail: {type: mismatch, reason: The fill is wrong.}
    steps: *steps
