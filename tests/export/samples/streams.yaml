about: Streams, events, holds, threads and callbacks.
cases:
  - name: holds
    steps:
      - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
      - alloc: {name: other, kind: device, size: 1KiB, fill: 0}
      - alloc: {name: note, kind: pinned, size: 4, fill: 0}
      - stream: {name: s, blocking: false, priority: -1}
      - event: {name: start}
      - event: {name: end}
      - event: {name: untimed, timing: false}
      - expect: {stream: s, priority: -1, blocking: false}
      - hold: s
      - record: {event: start, stream: s}
      - delay: {stream: s, for: 1ms}
      - launch: {kernel: add, args: [dev, 2], stream: s}
      - launch: {kernel: copy, args: [dev, other], stream: s}
      - callback: {stream: s, buffer: note, data: {u32: 5}}
      - record: {event: end, stream: s}
      - expect: {stream: s, is: busy}
      - expect: {event: end, is: pending}
      - expect: {buffer: dev, equals: 0}
      - release: s
      - poll: end
      - expect: {event: end, is: done}
      - poll: s
      - expect: {stream: s, is: idle}
      - expect: {buffer: other, equals: {u32: 2}}
      - expect: {buffer: note, equals: {u32: 5}}
      - expect: {order: [start, end]}
      - expect: {elapsed: [start, end], is: {at_least: 900us}}
      - expect: {elapsed: [start, untimed]}
        error: invalid_handle
      - destroy: untimed
      - hold: s

  - name: threads
    env: {CUDA_MODULE_LOADING: LAZY}
    steps:
      - alloc: {name: dev, kind: device, size: 1KiB, fill: 0}
        thread: helper
      - stream: {name: s}
        thread: helper
      - memset: {buffer: dev, value: 1, stream: per_thread}
        thread: helper
      - launch: {kernel: add, args: [dev, 1], stream: legacy}
      - sync: device
      - expect: {buffer: dev, equals: {u32: 0x01010102}}
        thread: checker
      - repeat:
          times: 2
          steps:
            - sync: s
      - destroy: s

  - name: values
    steps:
      - alloc: {name: narrow, kind: device, size: 4, fill: 0}
      - alloc: {name: wide, kind: pinned, size: 8, fill: 0}
      - stream: {name: s, blocking: false}
      - event: {name: shareable, timing: false, blocking_sync: true, interprocess: true}
      - write_value: {buffer: narrow, value: {u32: 5}, stream: s}
      - wait_value: {buffer: narrow, value: {u32: 4}, until: at_least, stream: s}
      - write_value: {buffer: wide, value: {u64: 6}, stream: s}
      - wait_value: {buffer: wide, value: {u64: 6}, until: equal, stream: s}
      - sync: s
      - expect: {buffer: wide, equals: {u64: 6}}
