# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, API synchronization behavior
vars: {producer: default}
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - stream: {name: side, blocking: false}
x-produce: &produce
  - delay: {stream: "{{ producer }}", for: 1ms}
  - launch: {kernel: copy, args: [input, dev], stream: "{{ producer }}"}
x-controls: &controls
  - {name: unordered-producer, set: {producer: side}}
cases:
  - name: linear-download
    about: A synchronous copy to the host follows the default stream's work, and its bytes are there when it returns.
    matrix: {host_kind: [pageable, pinned]}
    steps:
      - *setup
      - alloc: {name: got, kind: "{{ host_kind }}", size: 1KiB, fill: 0}
      - *produce
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: inferred-direction
    about: A download whose direction CUDA infers from the addresses waits just as one that names it.
    steps:
      - *setup
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - *produce
      - copy: {from: dev, to: got, unified: true}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: rectangle
    about: Every row of a synchronous 2D download has arrived when the call returns.
    source: CUDA Runtime API, cudaMemcpy2D and API synchronization behavior
    steps:
      - *setup
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - *produce
      - copy_2d: {from: dev, to: got, extent: [128, 8]}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: box-out-of-an-array
    about: A synchronous 3D download from an array follows the copy that fills the array, and is complete on return.
    source: CUDA Runtime API, cudaMemcpy3D and API synchronization behavior
    steps:
      - *setup
      - alloc: {name: volume, kind: array, extent: [64, 4, 4], fill: 0}
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - delay: {stream: "{{ producer }}", for: 1ms}
      - copy_3d: {from: input, to: volume, stream: "{{ producer }}"}
      - copy_3d: {from: volume, to: got}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: earlier-work-is-finished-too
    about: Once a synchronous download returns, earlier work on the default stream is done, even on other buffers.
    steps:
      - *setup
      - alloc: {name: got, kind: pinned, size: 1KiB}
      - *produce
      - copy: {from: input, to: got}
      - expect: {buffer: dev, equals: {random: 1}}
      - expect: {stream: default, is: idle}
    controls: *controls

  - name: host-to-host
    about: >-
      A synchronous copy between host buffers follows the download that fills its source, and is complete on
      return.
    matrix: {host_kind: [pageable, pinned]}
    steps:
      - *setup
      - alloc: {name: staging, kind: pinned, size: 1KiB, fill: 0}
      - alloc: {name: got, kind: "{{ host_kind }}", size: 1KiB, fill: 0}
      - delay: {stream: "{{ producer }}", for: 1ms}
      - copy: {from: input, to: staging, stream: "{{ producer }}"}
      - copy: {from: staging, to: got}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: asynchronous-host-to-host
    about: Even the asynchronous call finishes a copy between host buffers, and what precedes it, before it returns.
    matrix: {host_kind: [pageable, pinned]}
    steps:
      - *setup
      - alloc: {name: staging, kind: pinned, size: 1KiB, fill: 0}
      - alloc: {name: got, kind: "{{ host_kind }}", size: 1KiB, fill: 0}
      - delay: {stream: "{{ producer }}", for: 1ms}
      - copy: {from: input, to: staging, stream: "{{ producer }}"}
      - copy: {from: staging, to: got, stream: default}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls
