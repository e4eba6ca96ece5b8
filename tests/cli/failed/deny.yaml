# $ cuspec check --deny unsupported
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - {name: future, requires: compute_capability >= 200, steps: [{sync: device}]}
