# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaLaunchHostFunc
vars: {second: s}
x-setup: &setup
  - alloc: {name: staging, kind: pinned, size: 1KiB, fill: 0}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: {random: 1}}
  - stream: {name: s, blocking: false}
  - stream: {name: other, blocking: false}
x-two-streams: &two-streams
  - {name: two-streams, set: {second: other}}
cases:
  - name: runs-after-an-earlier-download
    about: >-
      A host function starts only when an earlier copy on its stream has finished, so its write is the one that
      stays.
    steps:
      - *setup
      - delay: {stream: s, for: 2ms}
      - copy: {from: dev, to: staging, stream: s}
      - callback: {buffer: staging, data: {random: 2}, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: staging, equals: {random: 2}}
    controls: *two-streams

  - name: runs-after-an-earlier-reader
    about: A host function may reuse the source of an earlier upload on its stream.
    steps:
      - *setup
      - delay: {stream: s, for: 2ms}
      - copy: {from: staging, to: dev, stream: s}
      - callback: {buffer: staging, data: {random: 2}, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: dev, equals: 0}
      - expect: {buffer: staging, equals: {random: 2}}
    controls: *two-streams

  - name: holds-up-a-later-upload
    about: An upload that follows a host function on its stream sends what the function wrote.
    steps:
      - *setup
      - delay: {stream: s, for: 1ms}
      - callback: {buffer: staging, data: {random: 2}, stream: s}
      - copy: {from: staging, to: dev, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: dev, equals: {random: 2}}
    controls: *two-streams

  - name: holds-up-a-later-kernel
    about: A kernel that follows a host function on its stream reads the function's writes from pinned memory.
    steps:
      - *setup
      - delay: {stream: s, for: 1ms}
      - callback: {buffer: staging, data: {u32: 20}, stream: s}
      - launch: {kernel: add, args: [staging, 3], stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: staging, equals: {u32: 23}}
    controls: *two-streams

  - name: functions-keep-their-order
    about: Host functions on one stream all run, in the order in which they were queued.
    steps:
      - *setup
      - view: {name: all, of: staging, size: 12}
      - view: {name: last_two, of: all, offset: 4}
      - view: {name: last, of: all, offset: 8}
      - delay: {stream: s, for: 2ms}
      - callback: {buffer: all, data: {u32: 1}, stream: s}
      - callback: {buffer: last_two, data: {u32: 2}, stream: s}
      - callback: {buffer: last, data: {u32: 3}, stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: all, equals: {u32: [1, 2, 3]}}
    controls: *two-streams

  - name: refills-one-staging-buffer
    about: Host functions and uploads can alternate on one staging buffer with no sync between the rounds.
    steps:
      - *setup
      - view: {name: word, of: staging, size: 4}
      - view: {name: slots, of: dev, size: 12}
      - view: {name: slot0, of: slots, offset: 0, size: 4}
      - view: {name: slot1, of: slots, offset: 4, size: 4}
      - view: {name: slot2, of: slots, offset: 8, size: 4}
      - delay: {stream: s, for: 1ms}
      - repeat:
          times: 3
          steps:
            - callback: {buffer: word, data: {u32: 10 + i}, stream: s}
            - copy: {from: word, to: "slot{{ i }}", stream: "{{ second }}"}
      - sync: device
      - expect: {buffer: slots, equals: {u32: [10, 11, 12]}}
    controls: *two-streams

  - name: call-only-queues-the-function
    about: The call returns at once, and the function does not run while earlier work is unfinished.
    vars: {finishes: false}
    steps:
      - alloc: {name: note, kind: pageable, size: 64, fill: 0}
      - {hold: default, id: gate}
      - callback: {buffer: note, data: {random: 2}}
      - {sync: default, when: finishes}
      - expect: {buffer: note, equals: 0}
      - release: default
      - sync: default
      - expect: {buffer: note, equals: {random: 2}}
    controls:
      - {name: call-runs-the-function, drop: [gate], set: {finishes: true}}
