# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaMemcpyPeer
x-setup: &setup
  - alloc: {name: input, kind: device, size: 1KiB, fill: {random: 1}}
  - alloc: {name: middle, kind: device, size: 1KiB, fill: 0}
  - alloc: {name: output, kind: device, size: 1KiB, fill: 0}
  - stream: {name: side, blocking: false}
cases:
  - name: follows-pending-work
    about: A synchronous peer copy comes after all work pending on the device, that of non-blocking streams too.
    vars: {serialised: true}
    steps:
      - *setup
      - delay: {stream: side, for: 1ms}
      - copy: {from: input, to: middle, stream: side}
      - copy: {from: middle, to: output, peer: serialised}
      - sync: device
      - {expect: {buffer: output, equals: {random: 1}}, id: result}
    controls: &plain-copy
      - {name: plain-copy, set: {serialised: false}}

  - name: precedes-later-work
    about: All work issued after a synchronous peer copy comes after it, that of non-blocking streams too.
    vars: {serialised: true}
    steps:
      - *setup
      - delay: {for: 1ms}
      - copy: {from: input, to: middle, peer: serialised}
      - copy: {from: middle, to: output, stream: side}
      - sync: device
      - {expect: {buffer: output, equals: {random: 1}}, id: result}
    controls: *plain-copy

  - name: asynchronous-call-is-in-stream-order
    about: The asynchronous peer copy returns at once, and takes its turn in its own stream.
    source: CUDA Runtime API, cudaMemcpyPeerAsync
    vars: {finishes: false}
    steps:
      - *setup
      - {hold: side, id: gate}
      - copy: {from: input, to: middle, stream: side}
      - copy: {from: middle, to: output, peer: true, stream: side}
      - {sync: side, when: finishes}
      - expect: {buffer: output, equals: 0}
      - release: side
      - sync: side
      - expect: {buffer: output, equals: {random: 1}}
    controls:
      - {name: call-finishes-its-work, drop: [gate], set: {finishes: true}}
