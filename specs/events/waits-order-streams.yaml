# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaStreamWaitEvent
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
  - stream: {name: producer, blocking: false}
  - stream: {name: consumer, blocking: false}
  - event: filled
x-produce: &produce
  - delay: {stream: producer, for: 1ms}
  - launch: {kernel: copy, args: [input, dev], stream: producer}
  - record: {event: filled, stream: producer}
x-consume: &consume
  - copy: {from: dev, to: got, stream: consumer}
  - sync: consumer
  - expect: {buffer: got, equals: {random: 1}}
x-controls: &controls
  - {name: no-wait, drop: [fence]}
cases:
  - name: reader-follows-writer
    about: Work after a wait sees what was written before the record, on a created stream or a default one.
    matrix: {reader: [consumer, default]}
    steps:
      - *setup
      - *produce
      - {wait: {event: filled, stream: "{{ reader }}"}, id: fence}
      - copy: {from: dev, to: got, stream: "{{ reader }}"}
      - sync: "{{ reader }}"
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: writer-follows-reader
    about: A wait keeps a kernel from overwriting what another stream has yet to read.
    steps:
      - *setup
      - *produce
      - {wait: {event: filled, stream: consumer}, id: fence}
      - launch: {kernel: fill, args: [input, 0], stream: consumer}
      - sync: device
      - expect: {buffer: dev, equals: {random: 1}}
      - expect: {buffer: input, equals: 0}
    controls: *controls

  - name: all-later-work-waits
    about: A wait binds everything that follows on the stream, not only the next operation or the next engine.
    steps:
      - *setup
      - alloc: {name: unrelated, kind: device, size: 64}
      - *produce
      - {wait: {event: filled, stream: consumer}, id: fence}
      - launch: {kernel: fill, args: [unrelated, 0], stream: consumer}
      - *consume
    controls: *controls

  - name: order-passes-through-an-empty-stream
    about: A stream that only waits and records hands the order on to a third.
    steps:
      - *setup
      - stream: {name: relay, blocking: false}
      - event: relayed
      - *produce
      - {wait: {event: filled, stream: relay}, id: fence}
      - record: {event: relayed, stream: relay}
      - wait: {event: relayed, stream: consumer}
      - *consume
    controls: *controls

  - name: one-event-many-waiters
    about: A wait does not use an event up. A second stream that waits for it is ordered too.
    steps:
      - *setup
      - alloc: {name: spare, kind: pinned, size: 1KiB, fill: 0}
      - stream: {name: first, blocking: false}
      - *produce
      - wait: {event: filled, stream: first}
      - copy: {from: dev, to: spare, stream: first}
      - {wait: {event: filled, stream: consumer}, id: fence}
      - launch: {kernel: copy, args: [dev, got], stream: consumer}
      - sync: device
      - expect: {buffer: spare, equals: {random: 1}}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: waits-add-up
    about: A second wait does not replace the first. The stream follows both events.
    steps:
      - *setup
      - stream: {name: quick, blocking: false}
      - event: cleared
      - *produce
      - memset: {buffer: got, value: 0xEE, stream: quick}
      - record: {event: cleared, stream: quick}
      - {wait: {event: filled, stream: consumer}, id: fence}
      - wait: {event: cleared, stream: consumer}
      - *consume
    controls: *controls

  - name: ping-pong
    about: Two streams can hand a buffer back and forth many times with the same two events.
    steps:
      - *setup
      - event: returned
      - delay: {stream: producer, for: 1ms}
      - repeat:
          times: 8
          steps:
            - {wait: {event: returned, stream: producer}, when: i > 0}
            - launch: {kernel: copy, args: [got, dev], stream: producer}
            - launch: {kernel: add, args: [dev, 1], stream: producer}
            - record: {event: filled, stream: producer}
            - {wait: {event: filled, stream: consumer}, id: fence}
            - copy: {from: dev, to: got, stream: consumer}
            - record: {event: returned, stream: consumer}
      - sync: returned
      - expect: {buffer: got, equals: {u32: 8}}
    controls: *controls
