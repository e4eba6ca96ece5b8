about: Pasted from a page.
cases: [{name: a, steps: [sync: device]}]
