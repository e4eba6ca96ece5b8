about: Every kind of buffer, data, copy and memset.
cases:
  - name: data
    steps:
      - alloc: {name: noise, kind: pageable, size: 8, fill: {random: 0}}
      - expect: {buffer: noise, equals: {u64: 0xE220A8397B1DCDAF}}
      - alloc: {name: dev, kind: device, size: 12, align: 4KiB, fill: {ramp: f32}}
      - expect: {buffer: dev, equals: {f32: [0, 1.05, 2]}, tolerance: 0.1}
      - write: {buffer: noise, data: {i16: [-1, -1, -1, -1]}}
      - expect: {buffer: noise, equals: 255}
      - expect: {pointer: dev, kind: device}
      - expect: {pointer: noise, kind: pageable}
      - alloc: {name: pages, kind: pageable, size: page_size, align: page_size, fill: 0}
      - register: pages
      - expect: {pointer: pages, kind: pinned}
      - unregister: pages
      - unregister: pages
        error: host_memory_not_registered
      - alloc: {name: huge, kind: device, size: 64 * device_memory}
        error: out_of_memory
      - expect: {last_error: out_of_memory, clear: false}
        when: api == 'runtime'
      - expect: {buffer: dev, equals: {ramp: f32}}
      - expect: {last_error: out_of_memory, clear: true}
        when: api == 'runtime'
      - free: dev
      - free: pages

  - name: linear-copies
    steps:
      - alloc: {name: src, kind: pageable, size: 1KiB, fill: {random: 1}}
      - alloc: {name: pin, kind: pinned, size: 1KiB}
      - alloc: {name: a, kind: device, size: 1KiB}
      - alloc: {name: b, kind: device, size: 1KiB}
      - alloc: {name: shared, kind: managed, size: 1KiB}
      - alloc: {name: got, kind: pinned, size: 1KiB}
      - view: {name: tail, of: b, offset: 1000, size: 24}
      - stream: {name: s}
      - copy: {from: src, to: pin}
      - copy: {from: pin, to: a}
      - copy: {from: a, to: b, stream: s}
      - copy: {from: b, to: shared, stream: s}
      - copy_batch: {copies: [{from: shared, to: got}], stream: s}
      - sync: s
      - expect: {buffer: got, equals: src}
      - memset: {buffer: a, value: 3}
      - memset: {buffer: tail, value: 4, stream: s}
      - copy: {from: a, to: got}
      - sync: s
      - expect: {buffer: got, equals: 3}
      - expect: {buffer: tail, equals: 4}
      - memset: {buffer: a, value: {u16: 0x0102}}
        when: api == 'driver'
      - free: got

  - name: boxes
    steps:
      - alloc: {name: src, kind: pinned, size: 600, fill: {random: 2}}
      - alloc: {name: plane, kind: pitched, extent: [100, 6]}
      - alloc: {name: image, kind: array, extent: [100, 6]}
      - alloc: {name: twin, kind: array, extent: [100, 6], fill: 0}
      - alloc: {name: volume, kind: pitched, extent: [100, 3, 2]}
      - alloc: {name: cube, kind: array, extent: [100, 3, 2]}
      - alloc: {name: got, kind: pinned, size: 600}
      - copy_2d: {from: src, to: plane, extent: [100, 6]}
      - copy_2d: {from: plane, to: image, extent: [100, 6], stream: default}
      - copy_2d: {from: image, to: twin, extent: [100, 6]}
      - copy_2d: {from: twin, to: got, extent: [100, 6], stream: default}
      - copy_3d: {from: got, to: volume, extent: [100, 3, 2]}
      - copy_3d: {from: volume, to: cube, extent: [100, 3, 2], peer: true, stream: default}
      - sync: default
      - expect: {buffer: cube, equals: src}
      - expect: {buffer: plane, equals: image}
      - copy_2d: {from: src, to: plane, extent: [100, 6], from_pitch: 99}
        error: {runtime: invalid_pitch_value, driver: invalid_value}
      - memset: {buffer: plane, value: 5, extent: [100, 6]}
      - memset: {buffer: volume, value: 6, extent: [100, 3, 2], stream: default}
      - memset: {buffer: volume, value: 7, extent: [1, 1, 2]}
      - alloc: {name: corner, kind: pinned, size: 4}
      - copy_3d: {from: volume, to: corner, extent: [2, 2, 1], from_origin: [0, 0, 1]}
      - expect: {buffer: corner, equals: {u8: [7, 6, 6, 6]}}
      - copy_2d: {from: plane, to: corner, extent: [2, 2], from_origin: [98, 4]}
      - expect: {buffer: corner, equals: 5}
      - free: cube
      - free: plane

  - name: flags-and-routes
    steps:
      - alloc: {name: pin, kind: pinned, size: 64, flags: [portable, mapped, write_combined], fill: {ramp: u8}}
      - alloc: {name: pages, kind: pageable, size: page_size, align: page_size, fill: 0}
      - alloc: {name: a, kind: device, size: 64, align: 1KiB}
      - alloc: {name: b, kind: device, size: 64}
      - alloc: {name: plane, kind: pitched, extent: [16, 4]}
      - register: {buffer: pages, flags: [portable, mapped]}
      - expect: {pointer: pin, flags: [portable, write_combined]}
      - expect: {pointer: a, aligned: 1KiB}
      - expect: {pointer: plane, pitch: {at_least: 16}}
      - copy: {from: pin, to: a, unified: true}
      - copy: {from: a, to: b, peer: true}
      - copy_2d: {from: b, to: plane, extent: [16, 4], unified: true}
      - sync: device
      - expect: {buffer: plane, equals: {ramp: u8}}

  - name: virtual-memory
    steps:
      - reserve: {name: range, size: 2MiB}
      - create: {name: backing, size: 2MiB}
      - map: {buffer: range, to: backing}
      - access: {buffer: range, mode: read_write}
      - expect: {pointer: range, access: read_write}
      - memset: {buffer: range, value: 9}
      - sync: device
      - expect: {buffer: range, equals: 9}
      - unmap: range
      - destroy: backing
      - free: range
