about: An event orders work across two streams.
cases:
  - name: wait-orders-copy
    steps:
      - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
      - alloc: {name: got, kind: pinned, size: 4KiB}
      - stream: {name: producer, blocking: false}
      - stream: {name: consumer, blocking: false}
      - event: {name: filled}
      - launch: {kernel: fill, args: [dev, 7], stream: producer}
      - record: {event: filled, stream: producer}
      - wait: {event: filled, stream: consumer}
      - copy: {from: dev, to: got, stream: consumer}
      - sync: consumer
      - expect: {buffer: got, equals: {u32: 7}}
