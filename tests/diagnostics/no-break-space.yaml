cases:
  - {name: c, timeout: 1s, steps: [{sync: device}]}
