about: café
cases: [{name: c, steps: [{sync: device}]}]
