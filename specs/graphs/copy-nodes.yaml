# yaml-language-server: $schema=../cuspec.schema.json
about: A copy node moves the bytes that its parameters describe, and no others.
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
cases:
  - name: linear-copy-keeps-within-its-bounds
    about: An odd number of bytes lands at an odd offset, and the bytes on both sides stay.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode1D
    matrix:
      source_kind: [device, pinned]
      target_kind: [device, pinned]
    steps:
      - alloc: {name: src, kind: "{{ source_kind }}", size: 1001, fill: {random: 1}}
      - alloc: {name: dst, kind: "{{ target_kind }}", size: 1KiB, fill: 0xEE}
      - view: {name: before, of: dst, size: 3}
      - view: {name: middle, of: dst, offset: 3, size: 1001}
      - view: {name: behind, of: dst, offset: 1004}
      - graph: {name: g, nodes: [{copy: {from: src, to: middle}}]}
      - *run
      - expect: {buffer: middle, equals: {random: 1}}
      - expect: {buffer: before, equals: 0xEE}
      - expect: {buffer: behind, equals: 0xEE}

  - name: source-is-read-at-each-launch
    about: A node holds an address, not a snapshot, so each launch uploads what the host buffer holds then.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode
    matrix: {memory: [pinned, pageable]}
    steps:
      - alloc: {name: src, kind: "{{ memory }}", size: 1KiB, fill: 0}
      - alloc: {name: dst, kind: device, size: 1KiB, fill: 0}
      - graph: {name: g, nodes: [{copy: {from: src, to: dst}}]}
      - instantiate: {name: x, graph: g}
      - repeat:
          times: 2
          steps:
            - write: {buffer: src, data: {random: i + 2}}
            - launch: {graph: x}
            - sync: default
            - expect: {buffer: dst, equals: {random: i + 2}}

  - name: rectangle-honours-pitches-and-origins
    about: Each side of a 2D node has its own pitch and origin.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode
    vars: {pitch: 4, column: 1}
    steps:
      - alloc: {name: src, kind: device, size: 16, fill: {ramp: u8}}
      - alloc: {name: dst, kind: device, size: 9, fill: 99}
      - graph:
          name: g
          nodes:
            - copy_2d:
                from: src
                from_pitch: pitch
                from_origin: [column, 2]
                to: dst
                to_pitch: 3
                to_origin: [1, 1]
                extent: [2, 2]
      - *run
      - expect: {buffer: dst, equals: {u8: [99, 99, 99, 99, 9, 10, 99, 13, 14]}}
    controls:
      - {name: wrong-pitch, set: {pitch: 3}}
      - {name: origin-ignored, set: {column: 0}}

  - name: box-honours-rows-per-slice
    about: A 3D node steps from slice to slice by the source's height, not by the extent's.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode
    vars: {rows: 3}
    steps:
      - alloc: {name: src, kind: device, size: 36, fill: {ramp: u8}}
      - alloc: {name: dst, kind: device, size: 8, fill: 99}
      - graph:
          name: g
          nodes:
            - copy_3d: {from: src, from_pitch: 4, from_rows: rows, from_origin: [0, 0, 1], to: dst, extent: [2, 2, 2]}
      - *run
      - expect: {buffer: dst, equals: {u8: [12, 13, 16, 17, 24, 25, 28, 29]}}
    controls:
      - {name: height-ignored, set: {rows: 2}}

  - name: volume-passes-through-an-array
    about: Nodes take arrays and pitched memory on either side, down to the last row of the last slice.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode
    steps:
      - alloc: {name: sent, kind: pinned, size: 20 * 5 * 3, fill: {random: 4}}
      - alloc: {name: got, kind: pinned, size: 20 * 5 * 3, fill: 0}
      - alloc: {name: volume, kind: array, extent: [20, 5, 3]}
      - alloc: {name: padded, kind: pitched, extent: [20, 5, 3]}
      - graph:
          name: g
          nodes:
            - copy_3d: {from: sent, to: volume}
            - copy_3d: {from: volume, to: padded}
            - copy_3d: {from: padded, to: got}
      - *run
      - expect: {buffer: got, equals: sent}

  - name: direction-can-be-inferred
    about: With unified addressing a node works out from the addresses which way it copies.
    source: CUDA Runtime API, cudaGraphAddMemcpyNode
    requires: attr.unified_addressing
    steps:
      - alloc: {name: sent, kind: pinned, size: 1KiB, fill: {random: 5}}
      - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - graph:
          name: g
          nodes:
            - copy: {from: sent, to: dev, unified: true}
            - copy: {from: dev, to: got, unified: true}
      - *run
      - expect: {buffer: got, equals: sent}

  - name: pitch-below-width-is-refused
    about: Rows that would overlap are refused when the node is added, not when it runs.
    tags: [observed]
    steps:
      - alloc: {name: src, kind: device, size: 256, fill: 1}
      - alloc: {name: dst, kind: device, size: 256, fill: 2}
      - graph: {name: g, nodes: [{copy_2d: {from: src, to: dst, to_pitch: 8, extent: [16, 4]}}]}
        error: [invalid_value, invalid_pitch_value]
