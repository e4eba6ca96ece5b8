# yaml-language-server: $schema=../cuspec.schema.json
about: Stream-ordered memory exists from its allocation to its free, in stream order.
source: CUDA Runtime API, cudaMallocAsync
x-setup: &setup
  - alloc: {name: sent, kind: pinned, size: 4KiB, fill: {random: 1}}
  - alloc: {name: got, kind: pinned, size: 4KiB, fill: 0}
  - stream: {name: owner, blocking: false}
  - stream: {name: guest, blocking: false}
cases:
  - name: later-work-on-the-stream-may-use-it
    about: Work queued after an allocation needs no sync to use it, on a created stream or a built-in one.
    matrix: {lane: [owner, default]}
    steps:
      - *setup
      - alloc: {name: scratch, size: 4KiB, stream: "{{ lane }}"}
      - copy: {from: sent, to: scratch, stream: "{{ lane }}"}
      - copy: {from: scratch, to: got, stream: "{{ lane }}"}
      - free: {buffer: scratch, stream: "{{ lane }}"}
      - sync: "{{ lane }}"
      - expect: {buffer: got, equals: sent}

  - name: event-hands-it-to-another-stream
    about: A stream that waits for an event recorded after the allocation may use the memory, and free it.
    steps:
      - *setup
      - event: {name: ready, timing: false}
      - alloc: {name: scratch, size: 4KiB, stream: owner}
      - delay: {for: 1ms, stream: owner}
      - copy: {from: sent, to: scratch, stream: owner}
      - record: {event: ready, stream: owner}
      - {wait: {event: ready, stream: guest}, id: handover}
      - copy: {from: scratch, to: got, stream: guest}
      - free: {buffer: scratch, stream: guest}
      - sync: guest
      - expect: {buffer: got, equals: sent}
    controls:
      - {name: no-handover, drop: [handover]}

  - name: query-hands-it-to-another-stream
    about: Once a query finds the allocating stream idle, any stream may use the memory.
    steps:
      - *setup
      - alloc: {name: scratch, size: 4KiB, stream: owner}
      - {poll: owner, id: handover}
      - copy: {from: sent, to: scratch, stream: guest}
      - copy: {from: scratch, to: got, stream: guest}
      - sync: guest
      - expect: {buffer: got, equals: sent}
    controls:
      - {name: no-handover, drop: [handover]}

  - name: legacy-barrier-hands-it-over
    about: Memory allocated and written on a blocking stream is ready for later work on the legacy stream.
    source: CUDA Runtime API, Stream synchronization behavior
    vars: {blocks: true}
    steps:
      - *setup
      - stream: {name: maker, blocking: blocks}
      - alloc: {name: scratch, size: 4KiB, stream: maker}
      - delay: {for: 1ms, stream: maker}
      - copy: {from: sent, to: scratch, stream: maker}
      - copy: {from: scratch, to: got, stream: legacy}
      - free: {buffer: scratch, stream: legacy}
      - sync: legacy
      - expect: {buffer: got, equals: sent}
    controls:
      - {name: non-blocking, set: {blocks: false}}

  - name: free-comes-after-earlier-work
    about: A queued read still finds its bytes although the memory has been freed and allocated again behind it.
    source: CUDA Runtime API, cudaFreeAsync
    steps:
      - *setup
      - alloc: {name: old, size: 4KiB, stream: owner}
      - copy: {from: sent, to: old, stream: owner}
      - delay: {for: 1ms, stream: owner}
      - copy: {from: old, to: got, stream: owner}
      - free: {buffer: old, stream: owner}
      - alloc: {name: new, size: 4KiB, stream: owner}
      - memset: {buffer: new, value: 0xEE, stream: owner}
      - sync: owner
      - expect: {buffer: got, equals: sent}
      - expect: {buffer: new, equals: 0xEE}

  - name: calls-return-while-the-stream-is-stuck
    about: Neither the allocation nor the free waits for the work ahead of it.
    steps:
      - *setup
      - pool: {name: p, max_size: 32MiB}
      - hold: owner
      - alloc: {name: scratch, size: 4KiB, pool: p, stream: owner}
      - copy: {from: sent, to: scratch, stream: owner}
      - copy: {from: scratch, to: got, stream: owner}
      - free: {buffer: scratch, stream: owner}
      - expect: {stream: owner, is: busy}
      - release: owner
      - sync: owner
      - expect: {buffer: got, equals: sent}

  - name: memory-outlives-its-stream
    about: An allocation belongs to its pool, so destroying the stream that made it frees nothing.
    source: CUDA Programming Guide, Stream Ordered Memory Allocator
    steps:
      - *setup
      - alloc: {name: kept, size: 4KiB, stream: owner}
      - copy: {from: sent, to: kept, stream: owner}
      - sync: owner
      - destroy: owner
      - alloc: {name: other, size: 4KiB, stream: guest}
      - memset: {buffer: other, value: 0xEE, stream: guest}
      - sync: guest
      - expect: {buffer: kept, equals: sent}
      - expect: {buffer: other, equals: 0xEE}
