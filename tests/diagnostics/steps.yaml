about: Mistakes in steps, found in one run even though some need planning.
vars: {size: 4KiB}
cases:
  - name: a
    steps:
      - aloc: {name: first, kind: device, size: size}
      - alloc: {name: second, kind: devise, sise: size}
      - alloc: {name: third, kind: device, size: szie}
      - memset: {buffer: first, value: 1}
      - memset: {buffer: thrid, value: 1}
        stream: default
      - copy: {from: third, to: fourth}
      - delay: {for: 5}
      - sync device
      - sync: device
        when: ptds == 'on'
        error: invalid_valeu
      - expect: {bufer: third, equals: 1}
      - free: {buffer:third}
      - alloc: {name: fifth, kind: device, size: 4,096}
    controls:
      - {name: nothing}
      - {name: lost, drop: [fence], set: {sizes: 1}}
  - name: a
    requires: attr.concurrent_managed
    steps: []
