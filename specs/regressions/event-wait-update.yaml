# yaml-language-server: $schema=../cuspec.schema.json
#
# A test pointed a graph's wait node at another event, launched the graph and checked its output. It passed even when
# the update was lost, because the work that it should have waited for was always over in time anyway.
#
# A test of a wait must make the awaited work late, and must show that it would fail without the wait. Here a delay
# makes it late, and the controls are the two ways to get the update wrong. Where even they pass, as under
# CUDA_LAUNCH_BLOCKING=1, the verdict is `inconclusive` and not a pass.
source: CUDA Runtime API, cudaGraphExecEventWaitNodeSetEvent
vars: {new_event: fresh_data}

x-graph: &graph-that-waits-on-the-old-event
  - alloc: {name: input, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: output, kind: device, size: 1KiB, fill: 0}
  - stream: {name: writer, blocking: false}
  - stream: {name: reader, blocking: false}
  - event: {name: old_data}
  - event: {name: other_data}
  - event: {name: fresh_data}
  - event: {name: passed_the_wait}
  - graph:
      name: consume
      nodes:
        - wait: {event: old_data}
          id: barrier
        - record: {event: passed_the_wait}
        - launch: {kernel: copy, args: [input, output]}
  - instantiate: {name: consumer, graph: consume}

x-update: &update
  update: {exec: consumer, node: barrier, to: {wait: {event: "{{ new_event }}"}}}
  id: redirect

x-late-write: &late-write
  - delay: {stream: writer, for: 1ms}
  - launch: {kernel: fill, args: [input, 41], stream: writer}
  - record: {event: fresh_data, stream: writer}

x-controls: &controls
  - {name: never-updated, drop: [redirect]}
  - {name: updated-to-another-event, set: {new_event: other_data}}

cases:
  - name: waits-for-the-new-event
    about: After the update the graph starts no earlier than the new event, by its timestamps and by its data.
    steps:
      - *graph-that-waits-on-the-old-event
      - *update
      - *late-write
      - launch: {graph: consumer, stream: reader}
      - sync: device
      - expect: {order: [fresh_data, passed_the_wait]}
      - expect: {buffer: output, equals: {u32: 41}}
    controls: *controls

  # Running once first matters: a driver may have prepared the launch with the old event in it.
  - name: waits-for-it-after-an-earlier-launch
    about: The update also reaches an executable that has already run.
    steps:
      - *graph-that-waits-on-the-old-event
      - launch: {graph: consumer, stream: reader}
      - sync: reader
      - *update
      - *late-write
      - launch: {graph: consumer, stream: reader}
      - sync: device
      - expect: {order: [fresh_data, passed_the_wait]}
      - expect: {buffer: output, equals: {u32: 41}}
    controls: *controls
