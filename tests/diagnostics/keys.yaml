about: One mistake of each kind in the keys of a file and its cases.
matrix:
  pdts: [on]
  cuda: [11]
  size: [4KB, 2 * page_size]
  count: [1, 0x1]
require: ptds
cases:
  - name: has space
    name: again
    step: [sync: device]
  - name: expectations
    xfail: {type: missmatch}
    timeout: 30
    steps: [sync: device]
  - name: steps-are-still-checked
    steps:
      - alloc: {name: b, kind: device, size: size * count}
      - delay: {for: pause}
      - free: c
