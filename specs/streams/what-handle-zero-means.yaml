# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, Stream synchronization behavior
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
  - stream: {name: apart, blocking: false}
cases:
  - name: same-stream-as-its-explicit-handle
    about: >-
      Handle 0 is the per-thread stream with PTDS and the legacy stream without, so work on one makes the other
      busy.
    vars: {explicit: "{{ 'per_thread' if ptds else 'legacy' }}"}
    steps:
      - {hold: default, id: gate}
      - expect: {stream: "{{ explicit }}", is: busy}
      - release: default
      - sync: "{{ explicit }}"
      - expect: {stream: default, is: idle}
    controls:
      - {name: no-work, drop: [gate]}

  - name: synchronous-copy-waits-for-blocking-streams
    about: Without PTDS a synchronous copy is legacy work, so it follows a blocking stream.
    matrix: {ptds: [off]}
    vars: {ordered: true}
    steps:
      - *setup
      - stream: {name: s, blocking: ordered}
      - delay: {stream: s, for: 1ms}
      - launch: {kernel: copy, args: [input, dev], stream: s}
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: {random: 1}}
    controls: &non-blocking
      - {name: non-blocking, set: {ordered: false}}

  - name: synchronous-memset-holds-up-blocking-streams
    about: Without PTDS a synchronous memset is legacy work, so a blocking stream follows it although the host does not.
    matrix: {ptds: [off]}
    vars: {ordered: true}
    steps:
      - *setup
      - stream: {name: s, blocking: ordered}
      - delay: {for: 1ms}
      - memset: {buffer: dev, value: 3}
      - copy: {from: dev, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: 3}
    controls: *non-blocking

  - name: synchronous-calls-join-the-per-thread-stream
    about: >-
      With PTDS a synchronous memset is work on the per-thread stream, between what comes before and after it
      there.
    matrix: {ptds: [on]}
    vars: {queue: per_thread}
    steps:
      - *setup
      - delay: {stream: "{{ queue }}", for: 1ms}
      - copy: {from: input, to: dev, stream: "{{ queue }}"}
      - memset: {buffer: dev, value: 3}
      - copy: {from: dev, to: got, stream: "{{ queue }}"}
      - sync: "{{ queue }}"
      - expect: {buffer: got, equals: 3}
    controls: &another-stream
      - {name: another-stream, set: {queue: apart}}

  - name: per-thread-stream-follows-legacy
    about: The per-thread stream is a blocking stream, so it waits for earlier legacy work.
    vars: {queue: per_thread}
    steps:
      - *setup
      - delay: {stream: legacy, for: 1ms}
      - copy: {from: input, to: dev, stream: legacy}
      - copy: {from: dev, to: got, stream: "{{ queue }}"}
      - sync: "{{ queue }}"
      - expect: {buffer: got, equals: {random: 1}}
    controls: *another-stream

  - name: legacy-follows-per-thread-stream
    about: Legacy work waits for earlier work on the per-thread stream.
    vars: {queue: per_thread}
    steps:
      - *setup
      - delay: {stream: "{{ queue }}", for: 1ms}
      - copy: {from: input, to: dev, stream: "{{ queue }}"}
      - copy: {from: dev, to: got, stream: legacy}
      - sync: legacy
      - expect: {buffer: got, equals: {random: 1}}
    controls: *another-stream

  - name: event-on-handle-zero-with-ptds
    about: With PTDS an event recorded on handle 0 stands for that thread's work alone, not for blocking streams.
    matrix: {ptds: [on]}
    steps:
      - *setup
      - stream: s
      - event: own_work
      - hold: s
      - delay: {for: 1ms}
      - copy: {from: input, to: got, stream: default}
      - record: own_work
      - {sync: own_work, id: fence}
      - expect: {buffer: got, equals: {random: 1}}
      - expect: {stream: s, is: busy}
      - release: s
    controls:
      - {name: no-sync, drop: [fence]}
