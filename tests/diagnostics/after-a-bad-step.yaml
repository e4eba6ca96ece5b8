kernels:
  mine: {cdua: x}
cases:
  - name: c
    steps:
      - stream: {name: s, blockng: false}
      - event: {name: legacy}
      - alloc: {name: b, kind: device, size: 4}
      - memset: {buffer: b, value: 300}
      - launch: {kernel: fil, args: [b, 1]}
      - launch: {kernel: mine, stream: s}
