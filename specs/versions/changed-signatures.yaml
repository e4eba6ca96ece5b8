# yaml-language-server: $schema=../cuspec.schema.json
about: Calls that kept their name and changed their parameters in CUDA 13 mean what they meant in CUDA 12.
x-managed: &managed
  - alloc: {name: shared, kind: managed, size: page_size, align: page_size, fill: {random: 1}}
  - stream: {name: s, blocking: false}
cases:
  - name: prefetch-names-the-same-places
    about: A device number in 12 and a location in 13 name the same device, and the same host.
    source: CUDA Runtime API, cudaMemPrefetchAsync
    steps:
      - *managed
      - prefetch: {buffer: shared, to: device, stream: s}
      - expect: {range: shared, last_prefetch: device}
      - prefetch: {buffer: shared, to: host, stream: s}
      - expect: {range: shared, last_prefetch: host}

  - name: prefetch-still-takes-its-stream
    about: In 13 the flags stand where the stream stood. A prefetch that fell to handle 0 would spoil this capture.
    source: CUDA Runtime API, cudaMemPrefetchAsync
    vars: {lane: s}
    steps:
      - *managed
      - begin_capture: {stream: per_thread, mode: relaxed}
      - prefetch: {buffer: shared, to: device, stream: "{{ lane }}"}
      - end_capture: {stream: per_thread, name: untouched}
      - expect: {graph: untouched, nodes: 0}
      - expect: {range: shared, last_prefetch: device}
    controls:
      - {name: stream-lost, set: {lane: default}}

  - name: advice-names-the-same-places
    about: Advice takes a device number in 12 and a location in 13, and both are read back alike.
    source: CUDA Runtime API, cudaMemAdvise
    steps:
      - *managed
      - advise: {buffer: shared, set: preferred_location, to: host}
      - advise: {buffer: shared, set: accessed_by, to: device}
      - expect: {range: shared, preferred_location: host, accessed_by: device, read_mostly: false}
      - advise: {buffer: shared, set: preferred_location, to: device}
      - advise: {buffer: shared, unset: accessed_by, to: device}
      - expect: {range: shared, preferred_location: device, accessed_by: none}

  - name: batched-copy-without-a-failure-index
    about: CUDA 13 dropped the parameter before the stream. The batch still runs whole, and in its stream's order.
    source: CUDA Runtime API, cudaMemcpyBatchAsync
    vars: {lane: s}
    steps:
      - alloc: {name: src, kind: device, size: 256, fill: 0}
      - alloc: {name: near, kind: device, size: 256, fill: 0}
      - alloc: {name: far, kind: pinned, size: 256, fill: 0}
      - stream: {name: s, blocking: false}
      - stream: {name: other, blocking: false}
      - delay: {for: 1ms, stream: s}
      - launch: {kernel: fill, args: [src, 13], stream: s}
      - copy_batch: {copies: [{from: src, to: near}, {from: src, to: far}], stream: "{{ lane }}"}
      - sync: device
      - expect: {buffer: near, equals: {u32: 13}}
      - expect: {buffer: far, equals: {u32: 13}}
    controls:
      - {name: wrong-stream, set: {lane: other}}

  - name: generic-node-keeps-its-dependencies
    about: In 13 edge data comes before the count of dependencies. A node added that way still gets all its edges.
    source: CUDA Runtime API, cudaGraphAddNode
    steps:
      - alloc: {name: a, kind: device, size: 256, fill: 0}
      - alloc: {name: b, kind: device, size: 256, fill: 0}
      - graph:
          name: g
          conditions: {go: 1}
          nodes:
            - {launch: {kernel: fill, args: [b, 1]}, id: quick}
            - {delay: {for: 1ms}, after: []}
            - {launch: {kernel: fill, args: [a, 2]}, id: slow}
            - {if: {condition: go, then: [{launch: {kernel: copy, args: [a, b]}}]}, after: [quick, slow]}
      - expect: {graph: g, edges: 3, roots: 2}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: b, equals: {u32: 2}}

  - name: edge-query-counts-the-same-edges
    about: In 13 the query also has room for edge data. Without it, the count is that of 12.
    source: CUDA Runtime API, cudaGraphGetEdges
    steps:
      - graph:
          name: g
          nodes:
            - repeat: {times: 3, steps: [{empty: {}, id: upper, after: []}]}
            - repeat: {times: 4, steps: [{empty: {}, after: [upper]}]}
      - expect: {graph: g, nodes: 7, edges: 12, roots: 3}

  - name: elapsed-time-keeps-its-unit-and-errors
    about: CUDA 13 binds a second version of the driver's call, which measures and refuses as the first does.
    source: CUDA Driver API, cuEventElapsedTime
    steps:
      - stream: {name: s, blocking: false}
      - event: {name: start}
      - event: {name: stop}
      - record: {event: start, stream: s}
      - {expect: {elapsed: [start, stop]}, error: invalid_handle}
      - delay: {for: 1ms, stream: s}
      - record: {event: stop, stream: s}
      - sync: stop
      - expect: {elapsed: [start, stop], is: {at_least: 900us}}

  - name: pointer-attributes-survive-a-larger-struct
    about: The struct grew in 13, and still reports each kind of memory, from an address inside it too.
    source: CUDA Runtime API, cudaPointerGetAttributes
    matrix: {api: [runtime], ptds: [off], memory: [device, pinned, pageable, managed]}
    steps:
      - alloc: {name: whole, kind: "{{ memory }}", size: 256}
      - view: {name: last, of: whole, offset: 255}
      - expect: {pointer: last, kind: "{{ memory }}"}
