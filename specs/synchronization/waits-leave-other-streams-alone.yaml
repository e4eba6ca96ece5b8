# yaml-language-server: $schema=../cuspec.schema.json
# `held` cannot run. A call that waited for it would never return.
vars: {finishes: false}
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
x-hold-non-blocking: &hold-non-blocking
  - stream: {name: held, blocking: false}
  - {hold: held, id: gate}
x-still-held: &still-held
  - {sync: held, when: finishes}
  - expect: {stream: held, is: busy}
  - release: held
x-controls: &controls
  - {name: waits-for-everything, drop: [gate], set: {finishes: true}}
cases:
  - name: stream-sync
    about: Synchronising one stream does not wait for another.
    source: CUDA C++ Programming Guide, Explicit Synchronization
    steps:
      - *setup
      - stream: s
      - *hold-non-blocking
      - copy: {from: input, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {random: 1}}
      - *still-held
    controls: *controls

  - name: default-stream-sync
    about: Synchronising the default stream is not a device sync. It does not wait for a non-blocking stream.
    source: CUDA Runtime API, Stream synchronization behavior
    steps:
      - *setup
      - *hold-non-blocking
      - copy: {from: input, to: got, stream: default}
      - sync: default
      - expect: {buffer: got, equals: {random: 1}}
      - *still-held
    controls: *controls

  - name: synchronous-download
    about: A synchronous copy belongs to the default stream, so it does not wait for a non-blocking one.
    source: CUDA Runtime API, Stream synchronization behavior
    steps:
      - *setup
      - *hold-non-blocking
      - copy: {from: input, to: got}
      - expect: {buffer: got, equals: {random: 1}}
      - *still-held
    controls: *controls

  - name: pageable-round-trip
    about: Staging pageable memory, up and down, drains the default stream but not the device.
    source: CUDA Runtime API, API synchronization behavior
    steps:
      - *setup
      - alloc: {name: sent, kind: pageable, size: 1KiB, fill: {random: 2}}
      - alloc: {name: back, kind: pageable, size: 1KiB}
      - *hold-non-blocking
      - copy: {from: sent, to: input}
      - copy: {from: input, to: back}
      - expect: {buffer: back, equals: {random: 2}}
      - *still-held
    controls: *controls

  - name: synchronous-download-with-ptds
    about: With per-thread default streams, a synchronous copy does not wait even for a blocking stream.
    source: CUDA Runtime API, Stream synchronization behavior
    matrix: {ptds: [on]}
    steps:
      - *setup
      - stream: held
      - {hold: held, id: gate}
      - copy: {from: input, to: got}
      - expect: {buffer: got, equals: {random: 1}}
      - *still-held
    controls: *controls

  - name: sync-of-an-empty-blocking-stream
    about: A blocking stream with no work of its own has nothing to wait for, however busy the legacy stream is.
    tags: [observed]
    steps:
      - stream: unused
      - {hold: legacy, id: gate}
      - {sync: unused, error: none}
      - {sync: legacy, when: finishes}
      - expect: {stream: legacy, is: busy}
      - release: legacy
    controls: *controls
