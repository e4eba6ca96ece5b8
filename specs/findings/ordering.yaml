# yaml-language-server: $schema=../cuspec.schema.json
# Ordering that the reference promises, the model keeps, and driver 580 breaks. The delays are long so that the defects
# show in every run. The two peer copies are no defects: they pin how that driver orders a peer copy within one device.
matrix: {cuda: [13], ptds: [off]}
x-broken: &broken {type: mismatch, backend: gpu, when: driver_version == 13000, strict: false}
vars: {ordered: true, by_peer: true}
x-peer-setup: &peer-setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: middle, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: output, kind: device, size: 1KiB, fill: 0}
  - stream: {name: side, blocking: ordered}
cases:
  - name: small-upload-follows-the-legacy-stream
    about: An upload on a blocking stream reads its pinned source only after earlier legacy work, however small it is.
    source: CUDA Runtime API, Stream synchronization behavior
    xfail: {<<: *broken, reason: A small upload on a stream with no work of its own reads its source during the call.}
    steps:
      - alloc: {name: source, kind: pinned, size: 64, fill: 0}
      - alloc: {name: dev, kind: device, size: 64, fill: 0}
      - stream: {name: s}
      - delay: {stream: legacy, for: 20ms}
      - launch: {kernel: fill, args: [source, 7], stream: legacy}
      # `--perturb` leaves a step with an `error` alone. A delay just before this one would hide the defect.
      - {copy: {from: source, to: dev, stream: s}, error: none}
      - sync: s
      - expect: {buffer: dev, equals: {u32: 7}}

  - name: peer-copy-follows-pending-work
    about: Within one device, a synchronous peer copy follows a blocking stream's work, as a plain copy does.
    tags: [observed]
    steps:
      - *peer-setup
      - delay: {stream: side, for: 2ms}
      - launch: {kernel: copy, args: [input, middle], stream: side}
      - copy: {from: middle, to: output, peer: by_peer}
      - sync: device
      - expect: {buffer: output, equals: {random: 1}}
    controls:
      - {name: plain-copy-and-non-blocking, set: {ordered: false, by_peer: false}}

  - name: peer-copy-precedes-later-work
    about: Within one device, a blocking stream's later work follows a synchronous peer copy, as it does a plain copy.
    tags: [observed]
    steps:
      - *peer-setup
      - delay: {for: 2ms}
      - copy: {from: input, to: middle, peer: by_peer}
      - launch: {kernel: copy, args: [middle, output], stream: side}
      - sync: device
      - expect: {buffer: output, equals: {random: 1}}
    controls:
      - {name: plain-copy-and-non-blocking, set: {ordered: false, by_peer: false}}

  - name: disabled-memset-keeps-its-edges
    about: The node after a disabled memset still waits for the node before it.
    source: CUDA Runtime API, cudaGraphNodeSetEnabled
    xfail: {<<: *broken, reason: Disabling a memset that follows a kernel drops the dependency.}
    steps:
      - alloc: {name: data, kind: device, size: 256, fill: 0}
      - alloc: {name: got, kind: device, size: 256, fill: 0}
      - graph:
          name: g
          nodes:
            - delay: {for: 10ms}
            - launch: {kernel: fill, args: [data, 4]}
            - {memset: {buffer: data, value: 0xFF}, id: optional}
            - copy: {from: data, to: got}
      - instantiate: {name: x, graph: g}
      - update: {exec: x, node: optional, enabled: false}
      - launch: {graph: x}
      # No sync waits for the stranded kernels, so this lets them end before their memory is freed.
      - delay: {for: 50ms}
      - sync: default
      - expect: {buffer: got, equals: {u32: 4}}

  - name: green-sync-covers-a-record-behind-a-wait
    about: A sync of a green context waits for an event record on its stream, though that stream has no other work.
    source: CUDA Driver API, cuCtxSynchronize
    requires: attr.multiprocessor_count >= 16
    xfail: {<<: *broken, at: done, reason: The sync passes over a stream that has only waits and records.}
    steps:
      - context: {name: green, sms: 8}
      - {stream: {name: inner, blocking: false}, within: green}
      - {event: {name: passed, timing: false}, within: green}
      - stream: {name: s, blocking: false}
      - event: slow
      - delay: {stream: s, for: 10ms}
      - record: {event: slow, stream: s}
      - {wait: {event: slow, stream: inner}, within: green, error: none}
      - {record: {event: passed, stream: inner}, within: green, error: none}
      - {sync: device, within: green, error: none}
      - {expect: {event: slow, is: done}, id: done}

  - name: runtime-peer-copy-ignores-ptds
    about: >-
      libcudart has no per-thread variant of its two linear peer copies. They go to the legacy stream, where they wait for
      blocking streams.
    tags: [observed]
    matrix: {api: [runtime], cuda: [12, 13], ptds: [on], async: [false, true]}
    steps:
      - *peer-setup
      - hold: side
      - {copy: {from: input, to: output, peer: by_peer}, when: not async}
      - {copy: {from: input, to: output, peer: by_peer, stream: default}, when: async}
      - {sync: default, when: not by_peer}
      - expect: {buffer: output, equals: 0}
      - release: side
      - sync: legacy
      - expect: {buffer: output, equals: {random: 1}}
    controls:
      - {name: plain-copy, set: {by_peer: false}}
