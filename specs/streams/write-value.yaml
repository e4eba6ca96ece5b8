# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Driver API, cuStreamWriteValue32
cases:
  - name: writes-one-word
    about: A 32-bit write changes its four bytes and none around them.
    matrix: {memory: [device, pinned]}
    steps:
      - alloc: {name: words, kind: "{{ memory }}", size: 16, fill: {u32: [1, 2, 3, 4]}}
      - view: {name: second, of: words, offset: 4}
      - write_value: {buffer: second, value: 0xCAFEF00D}
      - sync: default
      - expect: {buffer: words, equals: {u32: [1, 0xCAFEF00D, 3, 4]}}

  - name: writes-both-halves-of-a-wide-word
    about: A 64-bit write changes all eight bytes and none around them.
    source: CUDA Driver API, cuStreamWriteValue64
    steps:
      - alloc: {name: words, kind: device, size: 24, fill: {u64: [1, 2, 3]}}
      - view: {name: second, of: words, offset: 8}
      - write_value: {buffer: second, value: {u64: 0x1122334455667788}}
      - sync: default
      - expect: {buffer: words, equals: {u64: [1, 0x1122334455667788, 3]}}

  - name: reaches-registered-memory
    about: A stream can write a word of registered host memory through its device pointer.
    steps:
      - alloc: {name: page, kind: pageable, size: 4KiB, fill: 0x11}
      - register: {buffer: page, flags: [mapped]}
      - view: {name: words, of: page, offset: 60, size: 12}
      - view: {name: word, of: words, offset: 4}
      - write_value: {buffer: word, value: 7}
      - sync: default
      - expect: {buffer: words, equals: {u32: [0x11111111, 7, 0x11111111]}}

  - name: waits-for-its-turn
    about: The call returns at once, and the word changes only after the stream's earlier work.
    vars: {finishes: false}
    steps:
      - alloc: {name: word, kind: pinned, size: 4, fill: 0}
      - stream: {name: s, blocking: false}
      - {hold: s, id: gate}
      - launch: {kernel: fill, args: [word, 1], stream: s}
      - write_value: {buffer: word, value: 2, stream: s}
      - {sync: s, when: finishes}
      - expect: {buffer: word, equals: 0}
      - release: s
      - sync: s
      - expect: {buffer: word, equals: {u32: 2}}
    controls:
      - {name: call-finishes-its-work, drop: [gate], set: {finishes: true}}

  - name: later-kernel-sees-the-word
    about: A kernel that follows the write on its stream reads the new value.
    vars: {second: s}
    steps:
      - alloc: {name: word, kind: device, size: 4, fill: 0}
      - stream: {name: s, blocking: false}
      - stream: {name: other, blocking: false}
      - delay: {stream: s, for: 1ms}
      - write_value: {buffer: word, value: 40, stream: s}
      - launch: {kernel: add, args: [word, 2], stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: word, equals: {u32: 42}}
    controls:
      - {name: two-streams, set: {second: other}}
