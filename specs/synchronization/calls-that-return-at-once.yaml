# yaml-language-server: $schema=../cuspec.schema.json
# Each call is made on a held stream. One that waited would never return, and one that ran early would change `dev`.
source: CUDA Runtime API, API synchronization behavior
vars: {finishes: false}
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: dev, kind: device, size: 1KiB, fill: {random: 2}}
x-hold: &hold {hold: default, id: gate}
x-nothing-ran-until-released: &nothing-ran-until-released
  - {sync: default, when: finishes}
  - expect: {buffer: dev, equals: {random: 2}}
  - expect: {stream: default, is: busy}
  - release: default
  - sync: default
x-controls: &controls
  - {name: call-finishes-its-work, drop: [gate], set: {finishes: true}}
cases:
  - name: kernel-launch
    about: A launch only queues its kernel.
    source: CUDA C++ Programming Guide, Concurrent Execution between Host and Device
    steps:
      - *setup
      - *hold
      - launch: {kernel: copy, args: [input, dev]}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: {random: 1}}
    controls: *controls

  - name: synchronous-device-copy
    about: The synchronous copy call does not wait when both sides are device memory.
    steps:
      - *setup
      - *hold
      - copy: {from: input, to: dev}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: {random: 1}}
    controls: *controls

  - name: synchronous-device-rectangle
    about: Nor does the synchronous 2D copy wait when both sides are device memory.
    steps:
      - *setup
      - *hold
      - copy_2d: {from: input, to: dev, extent: [512, 2]}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: {random: 1}}
    controls: *controls

  - name: synchronous-device-memset
    about: The synchronous memset does not wait when its target is device memory.
    steps:
      - *setup
      - *hold
      - memset: {buffer: dev, value: 9}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: 9}
    controls: *controls

  - name: asynchronous-upload
    about: An asynchronous upload from pinned memory returns at once, and reads its source only when its turn comes.
    steps:
      - *setup
      - alloc: {name: sent, kind: pinned, size: 1KiB, fill: {random: 3}}
      - *hold
      - copy: {from: sent, to: dev, stream: default}
      - write: {buffer: sent, data: {random: 4}}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: {random: 4}}
    controls: *controls

  - name: asynchronous-download
    about: An asynchronous download into pinned memory returns at once, and leaves its target alone until its turn.
    steps:
      - *setup
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: {random: 3}}
      - *hold
      - copy: {from: input, to: got, stream: default}
      - {sync: default, when: finishes}
      - expect: {buffer: got, equals: {random: 3}}
      - release: default
      - sync: default
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls

  - name: asynchronous-memset-of-pinned-memory
    about: Unlike the synchronous memset, the asynchronous one does not wait for a pinned target.
    steps:
      - alloc: {name: dev, kind: pinned, size: 1KiB, fill: {random: 2}}
      - *hold
      - memset: {buffer: dev, value: 9, stream: default}
      - *nothing-ran-until-released
      - expect: {buffer: dev, equals: 9}
    controls: *controls

  - name: copy-batch
    about: A batch of copies returns at once, and none of them starts before the stream reaches it.
    source: CUDA Runtime API, cudaMemcpyBatchAsync
    steps:
      - *setup
      - alloc: {name: got, kind: pinned, size: 1KiB, fill: 0}
      - stream: s
      - {hold: s, id: gate}
      - copy_batch: {copies: [{from: input, to: dev}, {from: input, to: got}], stream: s}
      - {sync: s, when: finishes}
      - expect: {buffer: dev, equals: {random: 2}}
      - expect: {buffer: got, equals: 0}
      - release: s
      - sync: s
      - expect: {buffer: dev, equals: {random: 1}}
      - expect: {buffer: got, equals: {random: 1}}
    controls: *controls
