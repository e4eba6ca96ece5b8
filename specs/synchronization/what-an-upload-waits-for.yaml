# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, API synchronization behavior
cases:
  - name: pinned-upload-has-arrived
    about: A synchronous upload from pinned memory returns only when its bytes are on the device.
    vars: {synchronous: true}
    steps:
      - alloc: {name: sent, kind: pinned, size: 4KiB, fill: {random: 1}}
      - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
      - delay: {for: 1ms}
      - {copy: {from: sent, to: dev}, when: synchronous}
      - {copy: {from: sent, to: dev, stream: default}, when: not synchronous}
      - expect: {buffer: dev, equals: {random: 1}}
    controls: &asynchronous
      - {name: asynchronous-call, set: {synchronous: false}}

  - name: registered-upload-has-arrived
    about: Registering pageable memory gives a synchronous upload from it the guarantee of pinned memory.
    vars: {synchronous: true}
    steps:
      - alloc: {name: sent, kind: pageable, size: 4KiB, fill: {random: 2}}
      - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
      - register: sent
      - delay: {for: 1ms}
      - {copy: {from: sent, to: dev}, when: synchronous}
      - {copy: {from: sent, to: dev, stream: default}, when: not synchronous}
      - expect: {buffer: dev, equals: {random: 2}}
    controls: *asynchronous

  - name: pinned-rectangle-has-arrived
    about: A synchronous 2D upload from pinned memory has written every row of a pitched buffer when it returns.
    vars: {synchronous: true}
    steps:
      - alloc: {name: sent, kind: pinned, size: 800, fill: {random: 3}}
      - alloc: {name: image, kind: pitched, extent: [100, 8], fill: 0}
      - delay: {for: 1ms}
      - {copy_2d: {from: sent, to: image}, when: synchronous}
      - {copy_2d: {from: sent, to: image, stream: default}, when: not synchronous}
      - expect: {buffer: image, equals: {random: 3}}
    controls: *asynchronous

  - name: source-may-be-overwritten-on-return
    about: However busy the stream, a synchronous upload has read its source by the time it returns.
    matrix: {host_kind: [pageable, pinned]}
    vars: {synchronous: true}
    steps:
      - alloc: {name: sent, kind: "{{ host_kind }}", size: 4KiB, fill: {random: 4}}
      - alloc: {name: dev, kind: device, size: 4KiB, fill: 0}
      - alloc: {name: got, kind: pinned, size: 4KiB}
      - delay: {for: 1ms}
      - {copy: {from: sent, to: dev}, when: synchronous}
      - {copy: {from: sent, to: dev, stream: default}, when: not synchronous}
      - write: {buffer: sent, data: {random: 5}}
      - copy: {from: dev, to: got}
      - expect: {buffer: got, equals: {random: 4}}
    controls:
      - {name: asynchronous-call, set: {synchronous: false}, when: host_kind == 'pinned'}

  - name: pageable-upload-drains-the-stream
    about: A synchronous upload from pageable memory first waits for the work that is already on the default stream.
    matrix: {size: [4KiB, 128KiB]}
    steps:
      - alloc: {name: sent, kind: pageable, size: size, fill: 1}
      - alloc: {name: dev, kind: device, size: size}
      - alloc: {name: marker, kind: pinned, size: 64, fill: 0}
      - delay: {for: 1ms}
      - launch: {kernel: fill, args: [marker, 7]}
      - {copy: {from: sent, to: dev}, id: upload}
      - expect: {buffer: marker, equals: {u32: 7}}
    controls:
      - {name: no-upload, drop: [upload]}

  - name: pageable-upload-does-not-overtake-a-reader
    about: A synchronous upload must not replace bytes that an earlier kernel on the default stream has yet to read.
    vars: {reader: default}
    steps:
      - alloc: {name: sent, kind: pageable, size: 4KiB, fill: {random: 6}}
      - alloc: {name: dev, kind: device, size: 4KiB, fill: {random: 7}}
      - alloc: {name: saved, kind: device, size: 4KiB}
      - stream: {name: side, blocking: false}
      - delay: {stream: "{{ reader }}", for: 1ms}
      - launch: {kernel: copy, args: [dev, saved], stream: "{{ reader }}"}
      - copy: {from: sent, to: dev}
      - sync: device
      - expect: {buffer: saved, equals: {random: 7}}
      - expect: {buffer: dev, equals: {random: 6}}
    controls:
      - {name: unordered-reader, set: {reader: side}}

  - name: pinned-memset-is-done-on-return
    about: The synchronous memset really is synchronous when its target is pinned host memory.
    vars: {synchronous: true}
    steps:
      - alloc: {name: host_side, kind: pinned, size: 1KiB, fill: {random: 8}}
      - delay: {for: 1ms}
      - {memset: {buffer: host_side, value: 0x3C}, when: synchronous}
      - {memset: {buffer: host_side, value: 0x3C, stream: default}, when: not synchronous}
      - expect: {buffer: host_side, equals: 0x3C}
    controls: *asynchronous
