cases: [{name: a, steps: [sync: device]}]
---
cases: []
