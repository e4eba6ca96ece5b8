cases:
  - name: a
	steps: [sync: device]
