# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, Stream synchronization behavior
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
  - stream: {name: apart, blocking: false}
x-produce: &produce
  - {delay: {stream: "{{ queue }}", for: 2ms}, thread: worker}
  - {copy: {from: input, to: dev, stream: "{{ queue }}"}, thread: worker}
x-another-stream: &another-stream
  - {name: another-stream, set: {queue: apart}}
cases:
  - name: created-stream-is-shared
    about: A stream made on one thread keeps one order for the work that any thread gives it.
    source: CUDA C++ Programming Guide, Streams
    vars: {queue: s}
    steps:
      - *setup
      - {stream: {name: s, blocking: false}, thread: worker}
      - *produce
      - copy: {from: dev, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {random: 1}}
    controls: *another-stream

  - name: handle-zero-is-shared-without-ptds
    about: Without PTDS all threads have the same default stream, so a synchronous copy follows another thread's work.
    matrix: {ptds: [off]}
    vars: {queue: default}
    steps:
      - *setup
      - *produce
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *another-stream

  - name: each-thread-has-its-own-stream
    about: >-
      The per-thread handle, and handle 0 with PTDS, mean another stream on each thread. Holding one stops no
      other.
    matrix:
      queue: [per_thread, default]
      exclude: [{queue: default, ptds: off}]
    steps:
      - *setup
      - {hold: "{{ queue }}", thread: worker, id: gate}
      - expect: {stream: "{{ queue }}", is: idle}
      - copy: {from: input, to: got, stream: "{{ queue }}"}
      - sync: "{{ queue }}"
      - expect: {buffer: got, equals: {random: 1}}
      - {expect: {stream: "{{ queue }}", is: busy}, thread: worker}
      - {release: "{{ queue }}", thread: worker}
    controls:
      - {name: no-work, drop: [gate]}

  - name: legacy-follows-every-threads-stream
    about: Legacy work waits for the per-thread streams of other threads too.
    vars: {queue: per_thread}
    steps:
      - *setup
      - *produce
      - copy: {from: dev, to: got, stream: legacy}
      - sync: legacy
      - expect: {buffer: got, equals: {random: 1}}
    controls: *another-stream

  - name: event-joins-two-per-thread-streams
    about: An event carries order from one thread's per-thread stream to another's.
    source: CUDA Runtime API, cudaStreamWaitEvent
    vars: {queue: per_thread}
    steps:
      - *setup
      - event: {name: filled, timing: false}
      - *produce
      - {record: {event: filled, stream: per_thread}, thread: worker}
      - {wait: {event: filled, stream: per_thread}, id: fence}
      - copy: {from: dev, to: got, stream: per_thread}
      - sync: per_thread
      - expect: {buffer: got, equals: {random: 1}}
    controls:
      - {name: no-wait, drop: [fence]}

  - name: device-sync-covers-other-threads
    about: A device sync waits for work that another thread put on its own per-thread stream.
    source: CUDA Runtime API, cudaDeviceSynchronize
    vars: {queue: per_thread}
    steps:
      - *setup
      - *produce
      - {sync: device, id: fence}
      - expect: {buffer: dev, equals: {random: 1}}
    controls:
      - {name: no-sync, drop: [fence]}

  - name: another-thread-may-sync-and-destroy
    about: A stream belongs to the context, so a thread that never used it may wait for it and destroy it.
    source: CUDA Runtime API, cudaStreamSynchronize and cudaStreamDestroy
    steps:
      - *setup
      - delay: {stream: apart, for: 2ms}
      - copy: {from: input, to: got, stream: apart}
      - {sync: apart, thread: worker, id: fence}
      - {destroy: apart, thread: worker}
      - expect: {buffer: got, equals: {random: 1}}
    controls:
      - {name: no-sync, drop: [fence]}
