# yaml-language-server: $schema=../cuspec.schema.json
# The engines that run kernels, copies and memsets are separate, so each hand-over between two of them can go wrong.
source: CUDA C++ Programming Guide, Streams
vars: {second: s}
x-setup: &setup
  - alloc: {name: sent, kind: pinned, size: 1KiB, fill: {ramp: u32}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
  - stream: {name: s, blocking: false}
  - stream: {name: other, blocking: false}
  - delay: {stream: s, for: 1ms}
x-controls: &controls
  - {name: two-streams, set: {second: other}}
cases:
  - name: kernel-after-upload
    about: A kernel sees what an earlier upload on its stream wrote.
    steps:
      - *setup
      - copy: {from: sent, to: dev, stream: s}
      - launch: {kernel: copy, args: [dev, got], stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: got, equals: {ramp: u32}}
    controls: *controls

  - name: download-after-kernel
    about: A download sees what an earlier kernel on its stream wrote.
    steps:
      - *setup
      - launch: {kernel: copy, args: [sent, dev], stream: s}
      - copy: {from: dev, to: got, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: got, equals: {ramp: u32}}
    controls: *controls

  - name: download-after-upload
    about: Copies in opposite directions use different engines, and still keep their order on one stream.
    steps:
      - *setup
      - copy: {from: sent, to: dev, stream: s}
      - copy: {from: dev, to: got, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: got, equals: {ramp: u32}}
    controls: *controls

  - name: kernel-after-memset
    about: A kernel that updates a buffer starts from what an earlier memset on its stream left.
    steps:
      - *setup
      - memset: {buffer: dev, value: 1, stream: s}
      - launch: {kernel: add, args: [dev, 2], stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: dev, equals: {u32: 0x01010103}}
    controls: *controls

  - name: later-write-wins
    about: Of two writes to the same bytes on one stream, the later one stays.
    steps:
      - *setup
      - copy: {from: sent, to: dev, stream: s}
      - memset: {buffer: dev, value: 0x42, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: dev, equals: 0x42}
    controls: *controls

  - name: write-does-not-overtake-a-read
    about: An upload does not replace bytes that an earlier download on its stream has yet to read.
    steps:
      - *setup
      - launch: {kernel: fill, args: [got, 1], stream: s}
      - copy: {from: dev, to: got, stream: s}
      - copy: {from: sent, to: dev, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: got, equals: 0}
      - expect: {buffer: dev, equals: {ramp: u32}}
    controls: *controls

  - name: upload-after-download-through-the-host
    about: An upload reads its pinned source only after an earlier download on its stream has filled it.
    steps:
      - *setup
      - memset: {buffer: dev, value: 0x17, stream: s}
      - copy: {from: dev, to: sent, stream: s}
      - memset: {buffer: dev, value: 0, stream: s}
      - copy: {from: sent, to: dev, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: dev, equals: 0x17}
    controls: *controls

  - name: long-mixed-queue
    about: A queue that alternates kernels and copies many times loses and reorders none of them.
    steps:
      - *setup
      - repeat:
          times: 16
          steps:
            - launch: {kernel: add, args: [dev, i + 1], stream: s}
            - copy: {from: dev, to: got, stream: "{{ second }}"}
            - memset: {buffer: dev, value: 0xFF, stream: s}
            - copy: {from: got, to: dev, stream: s}
      - sync: device
      - expect: {buffer: dev, equals: {u32: 136}}
    controls: *controls
