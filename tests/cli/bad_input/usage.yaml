# $ cuspec lsit
# $ cuspec check pageable
# $ cuspec check specs colour=red
# $ cuspec list specs '('
# $ cuspec check --shard 3/2
# $ cuspec --repeat 0
# $ cuspec check --baseline absent.json
# $ cuspec export specs c
# $ cuspec export specs absent
# $ cuspec bisect specs c
# $ cuspec merge --out out absent
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - {name: c, matrix: {n: [1, 2]}, steps: [{sync: device}]}
