# yaml-language-server: $schema=../cuspec.schema.json
about: Event nodes order a graph with work outside it.
x-setup: &setup
  - alloc: {name: data, kind: device, size: 256, fill: 0}
  - alloc: {name: got, kind: device, size: 256, fill: 0}
  - stream: {name: producer, blocking: false}
  - stream: {name: consumer, blocking: false}
  - event: {name: ready}
x-writer: &writer
  - graph:
      name: writer
      nodes:
        - delay: {for: 1ms}
        - launch: {kernel: add, args: [data, 1]}
        - record: {event: ready}
  - instantiate: {name: write_it, graph: writer}
x-reader: &reader
  - graph:
      name: reader
      nodes:
        - {wait: {event: ready}, id: fence}
        - launch: {kernel: copy, args: [data, got]}
  - instantiate: {name: read_it, graph: reader}
x-controls: &no-fence
  - {name: no-fence, drop: [fence]}
cases:
  - name: stream-waits-for-a-record-node
    about: Launching a graph records its event, so a stream can wait for the nodes ahead of the record.
    source: CUDA Runtime API, cudaGraphAddEventRecordNode
    steps:
      - *setup
      - *writer
      - launch: {graph: write_it, stream: producer}
      - {wait: {event: ready, stream: consumer}, id: fence}
      - launch: {kernel: copy, args: [data, got], stream: consumer}
      - sync: consumer
      - expect: {buffer: got, equals: {u32: 1}}
    controls: *no-fence

  - name: wait-node-binds-at-each-launch
    about: A wait node waits for what its event holds at the launch, not at instantiation or at an earlier launch.
    source: CUDA Runtime API, cudaGraphAddEventWaitNode
    steps:
      - *setup
      - *reader
      - repeat:
          times: 2
          steps:
            - delay: {for: 1ms, stream: producer}
            - launch: {kernel: add, args: [data, 1], stream: producer}
            - record: {event: ready, stream: producer}
            - launch: {graph: read_it, stream: consumer}
            - sync: consumer
            - expect: {buffer: got, equals: {u32: i + 1}}
    controls: *no-fence

  - name: event-links-two-graphs
    about: A wait node in one graph follows a record node in another that was launched first.
    source: CUDA Runtime API, cudaGraphAddEventWaitNode
    steps:
      - *setup
      - *writer
      - *reader
      - launch: {graph: write_it, stream: producer}
      - launch: {graph: read_it, stream: consumer}
      - sync: consumer
      - expect: {buffer: got, equals: {u32: 1}}
    controls: *no-fence

  - name: each-launch-records-afresh
    about: An event that one launch completed is pending again while the next launch is held up.
    source: CUDA Runtime API, cudaGraphAddEventRecordNode
    steps:
      - *setup
      - *writer
      - launch: {graph: write_it, stream: producer}
      - sync: ready
      - expect: {buffer: data, equals: {u32: 1}}
      - hold: producer
      - launch: {graph: write_it, stream: producer}
      - expect: {event: ready, is: pending}
      - release: producer
      - sync: ready
      - expect: {buffer: data, equals: {u32: 2}}

  - name: record-nodes-time-the-work-between-them
    about: Two record nodes take timestamps on either side of the node that lies between them.
    source: CUDA Runtime API, cudaGraphAddEventRecordNode
    steps:
      - event: {name: start}
      - event: {name: stop}
      - graph:
          name: g
          nodes:
            - record: {event: start}
            - {delay: {for: 1ms}, id: work}
            - record: {event: stop}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x}
      - sync: stop
      - expect: {elapsed: [start, stop], is: {at_least: 900us}}
    controls:
      - {name: nothing-between, drop: [work]}
