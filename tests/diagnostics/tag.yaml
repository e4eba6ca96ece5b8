cases:
  - name: a
    steps:
      - sync: device
        when: !ptds
