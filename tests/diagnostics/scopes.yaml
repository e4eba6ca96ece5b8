matrix: {n: [1, 2]}
vars: {early: "{{ late }}", late: 1, page_size: 4KiB}
cases:
  - {name: never, matrix: {exclude: [{n: 3}]}, steps: [sync: device]}
  - {name: nothing-left, matrix: {exclude: [{n: [1, 2]}]}, steps: [sync: device]}
  - {name: twice, vars: {n: 1}, steps: [sync: device]}
  - name: counter-outside
    steps:
      - repeat: {times: 2, steps: [delay: {for: i * 1ms}]}
      - delay: {for: i * 1ms}
