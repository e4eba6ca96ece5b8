cases:
  - name: a
    steps: *setup
