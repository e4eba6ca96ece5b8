# $ cuspec check
# $ cuspec check specs no-such-case
# $ cuspec list specs no-such-case
# $ cuspec mutate specs no-such-case
# $ cuspec export specs future
matrix: {api: [driver], cuda: [13], ptds: [on]}
kernels:
  k: {cuda: 'extern "C" __global__ void k(int* b) { *b = 1; }'}
cases:
  - {name: future, requires: compute_capability >= 200, steps: [{sync: device}]}
  - name: own-kernel
    steps:
      - alloc: {name: b, kind: device, size: 4}
      - launch: {kernel: k, grid: 1, block: 1, args: [{out: b}]}
      - sync: default
      - expect: {buffer: b, equals: {u32: 1}}
