# $ cuspec check
# $ cuspec list
# $ cuspec mutate
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - name: typos
    steps:
      - snyc: device
      - stream: {nmae: s}
