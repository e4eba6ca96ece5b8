# yaml-language-server: $schema=../cuspec.schema.json
about: Events that cross the edge of a capture.
x-setup: &setup
  - alloc: {name: data, kind: device, size: 256, fill: 0}
  - alloc: {name: got, kind: device, size: 256, fill: 0}
  - stream: {name: s, blocking: false}
  - stream: {name: outside, blocking: false}
  - event: {name: ready}
x-slow-write: &slow-write
  - delay: {for: 1ms, stream: outside}
  - launch: {kernel: fill, args: [data, 5], stream: outside}
  - record: {event: ready, stream: outside}
cases:
  - name: external-wait-becomes-a-node
    about: An external wait is replayed, and follows what the event holds at the launch.
    source: CUDA Runtime API, cudaStreamWaitEvent
    steps:
      - *setup
      - begin_capture: s
      - {wait: {event: ready, stream: s, external: true}, id: fence}
      - launch: {kernel: copy, args: [data, got], stream: s}
      - end_capture: {stream: s, name: g}
      - instantiate: {name: x, graph: g}
      - *slow-write
      - launch: {graph: x, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {u32: 5}}
      - expect: {graph: g, nodes: 2, edges: 1}
    controls:
      - {name: no-fence, drop: [fence]}

  - name: external-record-signals-other-streams
    about: An external record is replayed, and a stream that waits for it after a launch is not drawn into any capture.
    source: CUDA Runtime API, cudaEventRecordWithFlags
    steps:
      - *setup
      - begin_capture: s
      - delay: {for: 1ms, stream: s}
      - launch: {kernel: fill, args: [data, 5], stream: s}
      - {record: {event: ready, stream: s, external: true}, id: signal}
      - end_capture: {stream: s, name: g}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x, stream: s}
      - wait: {event: ready, stream: outside}
      - launch: {kernel: copy, args: [data, got], stream: outside}
      - sync: outside
      - expect: {buffer: got, equals: {u32: 5}}
    controls:
      - {name: no-signal, drop: [signal]}

  - name: external-flag-needs-a-capture
    about: On a stream that is not capturing, an external record or wait is refused.
    tags: [observed]
    steps:
      - stream: {name: s, blocking: false}
      - event: {name: ready}
      - {record: {event: ready, stream: s, external: true}, error: illegal_state}
      - {wait: {event: ready, stream: s, external: true}, error: illegal_state}

  - name: plain-wait-cannot-reach-outside
    about: A wait for uncaptured work is refused and loses the capture, while that work finishes unharmed.
    source: CUDA Runtime API, cudaErrorStreamCaptureIsolation
    steps:
      - *setup
      - *slow-write
      - begin_capture: s
      - {wait: {event: ready, stream: s}, error: stream_capture_isolation}
      - {end_capture: {stream: s, name: g}, error: stream_capture_invalidated}
      - sync: ready
      - expect: {buffer: data, equals: {u32: 5}}

  - name: host-cannot-wait-for-a-captured-event
    about: A captured event stands for a node and not for running work, so syncing it is refused in any mode.
    source: CUDA Runtime API, cudaErrorCapturedEvent
    steps:
      - *setup
      - begin_capture: {stream: s, mode: relaxed}
      - memset: {buffer: data, value: 1, stream: s}
      - record: {event: ready, stream: s}
      - {sync: ready, error: captured_event}
      - expect: {capture: s, is: invalidated}

  - name: recording-again-makes-an-event-ordinary
    about: An event that was used in a capture works as usual once it is recorded outside one.
    source: CUDA Runtime API, cudaEventRecord
    steps:
      - *setup
      - begin_capture: s
      - memset: {buffer: got, value: 1, stream: s}
      - record: {event: ready, stream: s}
      - end_capture: {stream: s, name: g}
      - *slow-write
      - {wait: {event: ready, stream: s}, id: fence}
      - launch: {kernel: copy, args: [data, got], stream: s}
      - sync: s
      - expect: {buffer: got, equals: {u32: 5}}
    controls:
      - {name: no-fence, drop: [fence]}
