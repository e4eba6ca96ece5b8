# $ cuspec list
# $ cuspec list specs n=1 n=3
# $ cuspec list specs ^specs/t::b --skip n=2
# $ cuspec list --shuffle=1
# $ cuspec list --tag slow
# $ cuspec list --shard 1/2
# $ cuspec list --shard 2/2
# $ cuspec check specs n=1 --shard 1/1000
matrix: {api: [driver], cuda: [13], ptds: [on]}
cases:
  - {name: a, tags: [slow], steps: [{sync: device}]}
  - {name: b, matrix: {n: [1, 2, 3]}, steps: [{sync: device}]}
