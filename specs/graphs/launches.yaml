# yaml-language-server: $schema=../cuspec.schema.json
about: A launch is one piece of work in its stream.
source: CUDA Runtime API, cudaGraphLaunch
x-setup: &setup
  - alloc: {name: data, kind: device, size: 256, fill: 0}
  - alloc: {name: got, kind: device, size: 256, fill: 0}
  - stream: {name: s, blocking: false}
  - stream: {name: other, blocking: false}
x-slow-increment: &slow-increment
  - graph:
      name: g
      nodes:
        - launch: {kernel: copy, args: [data, got]}
        - delay: {for: 1ms}
        - launch: {kernel: add, args: [got, 1]}
        - launch: {kernel: copy, args: [got, data]}
  - instantiate: {name: x, graph: g}
vars: {lane: s}
x-controls: &wrong-stream
  - {name: wrong-stream, set: {lane: other}}
cases:
  - name: every-root-follows-earlier-work
    about: All of a graph's roots wait for what is already in the stream, not only the first.
    steps:
      - *setup
      - graph:
          name: g
          nodes:
            - delay: {for: 1us}
            - {launch: {kernel: copy, args: [data, got]}, after: []}
      - instantiate: {name: x, graph: g}
      - delay: {for: 1ms, stream: s}
      - launch: {kernel: fill, args: [data, 8], stream: s}
      - launch: {graph: x, stream: "{{ lane }}"}
      - sync: device
      - expect: {buffer: got, equals: {u32: 8}}
    controls: *wrong-stream

  - name: later-work-follows-every-leaf
    about: The stream goes on only when the slowest leaf is over, not the last one added.
    steps:
      - *setup
      - graph:
          name: g
          nodes:
            - delay: {for: 1ms}
            - launch: {kernel: fill, args: [data, 8]}
            - {delay: {for: 1us}, after: []}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x, stream: s}
      - launch: {kernel: copy, args: [data, got], stream: "{{ lane }}"}
      - sync: device
      - expect: {buffer: got, equals: {u32: 8}}
    controls: *wrong-stream

  - name: one-executable-never-overlaps-itself
    about: Launches of one executable run in turn even on unrelated streams, so no update is lost.
    vars: {second: x}
    steps:
      - *setup
      - *slow-increment
      - instantiate: {name: twin, graph: g}
      - launch: {graph: x, stream: s}
      - launch: {graph: "{{ second }}", stream: other}
      - sync: other
      - expect: {buffer: data, equals: {u32: 2}}
    controls:
      - {name: two-executables, set: {second: twin}}

  - name: two-executables-are-not-ordered
    about: A second executable of the same graph finishes while the first is still held up.
    steps:
      - *setup
      - graph: {name: g, nodes: [{launch: {kernel: add, args: [data, 1]}}]}
      - instantiate: {name: x, graph: g}
      - instantiate: {name: twin, graph: g}
      - hold: s
      - launch: {graph: x, stream: s}
      - launch: {graph: twin, stream: other}
      - sync: other
      - expect: {stream: s, is: busy}
      - release: s
      - sync: s
      - expect: {buffer: data, equals: {u32: 2}}

  - name: queued-launches-all-run
    about: Launches made faster than they run are neither merged nor dropped.
    steps:
      - *setup
      - graph: {name: g, nodes: [{launch: {kernel: add, args: [data, 3]}}]}
      - instantiate: {name: x, graph: g}
      - delay: {for: 1ms, stream: s}
      - repeat: {times: 20, steps: [{launch: {graph: x, stream: s}}]}
      - sync: s
      - expect: {buffer: data, equals: {u32: 60}}

  - name: legacy-launch-is-a-barrier
    about: A graph on the legacy stream waits for blocking streams, and they wait for it.
    source: CUDA Runtime API, Stream synchronization behavior
    vars: {blocks: true}
    steps:
      - *setup
      - *slow-increment
      - stream: {name: neighbour, blocking: blocks}
      - delay: {for: 1ms, stream: neighbour}
      - launch: {kernel: fill, args: [data, 10], stream: neighbour}
      - launch: {graph: x, stream: legacy}
      - launch: {kernel: add, args: [data, 100], stream: neighbour}
      - sync: device
      - expect: {buffer: data, equals: {u32: 111}}
    controls:
      - {name: non-blocking, set: {blocks: false}}

  - name: handle-zero-is-the-threads-own-with-ptds
    about: With per-thread default streams, a launch on handle 0 does not wait for a stuck blocking stream.
    source: CUDA Runtime API, Stream synchronization behavior
    matrix: {ptds: [on]}
    steps:
      - *setup
      - *slow-increment
      - stream: {name: neighbour}
      - hold: neighbour
      - launch: {graph: x, stream: default}
      - sync: per_thread
      - expect: {buffer: data, equals: {u32: 1}}
      - expect: {stream: neighbour, is: busy}
      - release: neighbour
