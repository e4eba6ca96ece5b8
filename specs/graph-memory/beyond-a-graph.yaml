# yaml-language-server: $schema=../cuspec.schema.json
about: Memory that a graph allocates and leaves for others to free.
source: CUDA Runtime API, cudaGraphAddMemAllocNode
x-setup: &setup
  - alloc: {name: sent, kind: pinned, size: 4KiB, fill: {random: 1}}
  - alloc: {name: got, kind: pinned, size: 4KiB, fill: 0}
  - stream: {name: s, blocking: false}
  - graph:
      name: maker
      nodes:
        - alloc: {name: result, size: 4KiB}
        - copy: {from: sent, to: result}
x-make: &make
  - instantiate: {name: make, graph: maker}
  - launch: {graph: make, stream: s}
x-make-again: &make-again
  - write: {buffer: sent, data: {random: 2}}
  - launch: {graph: make, stream: s}
  - sync: s
  - expect: {buffer: result, equals: {random: 2}}
x-controls: &never-freed
  - {name: never-freed, drop: [give_back]}
cases:
  - name: another-stream-uses-it-behind-an-event
    about: Work that is ordered after the launch may use the memory and free it, on any stream.
    steps:
      - *setup
      - stream: {name: guest, blocking: false}
      - event: {name: made, timing: false}
      - *make
      - record: {event: made, stream: s}
      - {wait: {event: made, stream: guest}, id: handover}
      - copy: {from: result, to: got, stream: guest}
      - free: {buffer: result, stream: guest}
      - sync: guest
      - expect: {buffer: got, equals: sent}
    controls:
      - {name: no-handover, drop: [handover]}

  - name: plain-free-allows-the-next-launch
    about: The allocation is device memory, which the synchronous free gives back.
    steps:
      - *setup
      - *make
      - sync: s
      - expect: {pointer: result, kind: device, aligned: 256}
      - {free: result, id: give_back}
      - *make-again
    controls: *never-freed

  - name: another-graph-frees-it
    about: A second graph may consume and free what the first allocated, after which the first can run again.
    source: CUDA Runtime API, cudaGraphAddMemFreeNode
    steps:
      - *setup
      - graph: {name: taker, nodes: [{copy: {from: result, to: got}}, {free: result, id: give_back}]}
      - instantiate: {name: take, graph: taker}
      - *make
      - launch: {graph: take, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {random: 1}}
      - *make-again
    controls: *never-freed

  - name: refused-relaunch-runs-no-node
    about: A launch that fails because the memory is still live leaves that memory as it was.
    source: CUDA Runtime API, cudaGraphLaunch
    steps:
      - *setup
      - *make
      - sync: s
      - write: {buffer: sent, data: 0}
      - {launch: {graph: make, stream: s}, error: invalid_value}
      - copy: {from: result, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {random: 1}}

  - name: auto-free-waits-for-the-next-launch
    about: With auto-free the memory stays usable after a launch, and is freed only by the one that follows.
    source: CUDA Runtime API, cudaGraphInstantiateWithFlags
    vars: {frees: true}
    steps:
      - *setup
      - instantiate: {name: make, graph: maker, auto_free: frees}
      - launch: {graph: make, stream: s}
      - copy: {from: result, to: got, stream: s}
      - sync: s
      - expect: {buffer: got, equals: {random: 1}}
      - *make-again
    controls:
      - {name: flag-ignored, set: {frees: false}}

  - name: auto-free-skips-what-is-already-freed
    about: Freeing by hand between two launches of an auto-free graph is no double free.
    source: CUDA Runtime API, cudaGraphInstantiateWithFlags
    steps:
      - *setup
      - instantiate: {name: make, graph: maker, auto_free: true}
      - launch: {graph: make, stream: s}
      - free: {buffer: result, stream: s}
      - sync: s
      - *make-again

  - name: address-is-fixed-across-instantiations
    about: A second executable, made after the first is destroyed, allocates at the address that the node first gave.
    steps:
      - *setup
      - instantiate: {name: first, graph: maker}
      - launch: {graph: first, stream: s}
      - free: {buffer: result, stream: s}
      - sync: s
      - destroy: first
      - instantiate: {name: make, graph: maker}
      - *make-again

  - name: live-memory-is-not-lent-to-another-graph
    about: A graph that runs later on the same stream gets scratch memory of its own.
    source: CUDA Programming Guide, Graph Memory Nodes
    steps:
      - *setup
      - graph:
          name: scribbler
          nodes: [{alloc: {name: scratch, size: 4KiB}}, {memset: {buffer: scratch, value: 0xEE}}, {free: scratch}]
      - instantiate: {name: scribble, graph: scribbler}
      - *make
      - launch: {graph: scribble, stream: s}
      - sync: s
      - expect: {buffer: result, equals: sent}
