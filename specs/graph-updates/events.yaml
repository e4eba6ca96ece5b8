# yaml-language-server: $schema=../cuspec.schema.json
about: Pointing an event node at another event.
x-setup: &setup
  - alloc: {name: data, kind: device, size: 256, fill: 0}
  - alloc: {name: got, kind: device, size: 256, fill: 0}
  - stream: {name: producer, blocking: false}
  - stream: {name: consumer, blocking: false}
  - event: {name: old}
  - event: {name: new}
x-reader: &reader
  graph:
    name: g
    nodes:
      - {wait: {event: old}, id: fence}
      - launch: {kernel: copy, args: [data, got]}
x-writer: &writer
  graph:
    name: g
    nodes:
      - delay: {for: 1ms}
      - launch: {kernel: fill, args: [data, 3]}
      - {record: {event: old}, id: mark}
x-read-behind-new: &read-behind-new
  - delay: {for: 1ms, stream: producer}
  - launch: {kernel: fill, args: [data, 3], stream: producer}
  - record: {event: new, stream: producer}
  - launch: {graph: x, stream: consumer}
  - sync: consumer
  - expect: {buffer: got, equals: {u32: 3}}
x-write-ahead-of-new: &write-ahead-of-new
  - launch: {graph: x, stream: producer}
  - sync: new
  - expect: {buffer: data, equals: {u32: 3}}
  - {expect: {elapsed: [old, new]}, error: invalid_handle}
x-controls: &update-lost
  - {name: update-lost, drop: [change]}
cases:
  - name: wait-node-moves-from-one-event-to-the-other
    about: A launch before the update waits for the old event, and a launch after it for the new one.
    source: CUDA Runtime API, cudaGraphExecEventWaitNodeSetEvent
    steps:
      - *setup
      - *reader
      - instantiate: {name: x, graph: g}
      - delay: {for: 1ms, stream: producer}
      - launch: {kernel: fill, args: [data, 2], stream: producer}
      - record: {event: old, stream: producer}
      - launch: {graph: x, stream: consumer}
      - {update: {exec: x, node: fence, to: {wait: {event: new}}}, id: change}
      - sync: consumer
      - expect: {buffer: got, equals: {u32: 2}}
      - *read-behind-new
    controls: *update-lost

  - name: wait-node-lets-go-of-the-old-event
    about: After the update a launch finishes although the old event is still pending.
    source: CUDA Runtime API, cudaGraphExecEventWaitNodeSetEvent
    steps:
      - *setup
      - *reader
      - stream: {name: stuck, blocking: false}
      - instantiate: {name: x, graph: g}
      - update: {exec: x, node: fence, to: {wait: {event: new}}}
      - hold: stuck
      - record: {event: old, stream: stuck}
      - *read-behind-new
      - expect: {event: old, is: pending}
      - release: stuck

  - name: wait-node-changes-in-the-definition
    about: An executable made after the change waits for the new event.
    source: CUDA Runtime API, cudaGraphEventWaitNodeSetEvent
    steps:
      - *setup
      - *reader
      - {update: {graph: g, node: fence, to: {wait: {event: new}}}, id: change}
      - instantiate: {name: x, graph: g}
      - *read-behind-new
    controls: *update-lost

  - name: record-node-records-only-the-new-event
    about: After the update a launch records the new event, and the old one stays unrecorded.
    source: CUDA Runtime API, cudaGraphExecEventRecordNodeSetEvent
    steps:
      - *setup
      - *writer
      - instantiate: {name: x, graph: g}
      - {update: {exec: x, node: mark, to: {record: {event: new}}}, id: change}
      - *write-ahead-of-new
    controls: *update-lost

  - name: record-node-changes-in-the-definition
    about: An executable made after the change records the new event alone.
    source: CUDA Runtime API, cudaGraphEventRecordNodeSetEvent
    steps:
      - *setup
      - *writer
      - {update: {graph: g, node: mark, to: {record: {event: new}}}, id: change}
      - instantiate: {name: x, graph: g}
      - *write-ahead-of-new
    controls: *update-lost

  - name: whole-update-carries-events
    about: Updating from a changed definition moves the executable's wait to the new event.
    source: CUDA Runtime API, cudaGraphExecUpdate
    steps:
      - *setup
      - *reader
      - instantiate: {name: x, graph: g}
      - update: {graph: g, node: fence, to: {wait: {event: new}}}
      - {update: {exec: x, graph: g}, id: change}
      - *read-behind-new
    controls: *update-lost
