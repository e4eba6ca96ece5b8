# yaml-language-server: $schema=../cuspec.schema.json
# Calls that order less than one would guess.
tags: [observed]
x-held-legacy: &held-legacy
  - alloc: {name: dev, kind: device, size: 256, fill: 0}
  - stream: {name: s}
  - stream: {name: producer, blocking: false}
  - event: {name: filled}
  - event: {name: untimed, timing: false}
  - launch: {kernel: fill, args: [dev, 5], stream: "{{ writer }}"}
  - record: {event: filled, stream: "{{ writer }}"}
  - hold: legacy
x-sync-and-release: &sync-and-release
  - {delay: {stream: s, for: 1us}, when: has_work}
  - sync: s
  - expect: {buffer: dev, equals: {u32: 5}}
  - release: legacy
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
      - {wait: {event: mark, stream: legacy}, error: none}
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

  - name: sync-after-a-wait-passes-the-legacy-stream
    about: A wait gives a blocking stream no work, so syncing that stream still does not wait for the legacy stream.
    vars: {writer: producer, has_work: false}
    steps:
      - *held-legacy
      - wait: {event: filled, stream: s}
      - *sync-and-release
    controls: &with-work
      - {name: stream-has-work, set: {has_work: true}}

  - name: sync-after-an-untimed-record-passes-the-legacy-stream
    about: After the record of an untimed event, a sync does not wait for the legacy stream, though the event does.
    vars: {writer: s, has_work: false}
    steps:
      - *held-legacy
      - record: {event: untimed, stream: s}
      - expect: {event: untimed, is: pending}
      - *sync-and-release
    controls: *with-work

  - name: copy-of-memory-that-prefers-the-device-returns-at-once
    about: An asynchronous copy of managed memory does not wait for its stream, unless the memory prefers the host.
    requires: attr.concurrent_managed_access
    vars: {home: device}
    steps:
      - alloc: {name: shared, kind: managed, size: page_size, align: page_size, fill: {random: 1}}
      - alloc: {name: dev, kind: device, size: page_size, fill: 0}
      - advise: {buffer: shared, set: preferred_location, to: "{{ home }}"}
      - stream: {name: s, blocking: false}
      - hold: s
      - copy: {from: shared, to: dev, stream: s}
      - expect: {buffer: dev, equals: 0}
      - release: s
      - sync: s
      - expect: {buffer: dev, equals: {random: 1}}
    controls:
      - {name: prefers-the-host, set: {home: host}}
