# yaml-language-server: $schema=../cuspec.schema.json
# Calls that order less than one would guess.
tags: [observed]
cases:
  - name: wait-for-an-empty-event-is-no-barrier
    about: Waiting on the legacy stream for an event that holds nothing does not order two blocking streams.
    vars: {recorded: false}
    steps:
      - alloc: {name: dev, kind: device, size: 256, fill: 0}
      - stream: {name: slow}
      - stream: {name: quick}
      - event: {name: mark}
      - hold: slow
      - {record: {event: mark, stream: slow}, when: recorded}
      - wait: {event: mark, stream: legacy}
      - launch: {kernel: fill, args: [dev, 5], stream: quick}
      - sync: quick
      - expect: {buffer: dev, equals: {u32: 5}}
      - release: slow
    controls:
      - {name: event-holds-work, set: {recorded: true}}

  - name: copy-with-a-pinned-pool-returns-at-once
    about: A copy between pinned memory and a pinned pool's does not wait, as other copies from host to host do.
    steps:
      - alloc: {name: source, kind: pinned, size: 256, fill: 1}
      - pool: {name: p, kind: pinned, max_size: 32MiB}
      - stream: {name: s, blocking: false}
      - alloc: {name: pooled, size: 256, pool: p, stream: s}
      - {hold: s, id: gate}
      - copy: {from: source, to: pooled, stream: s}
      - write: {buffer: source, data: 2}
      - release: s
      - sync: s
      - expect: {buffer: pooled, equals: 2}
    controls:
      - {name: not-held, drop: [gate]}
