version: 2
suites: []
