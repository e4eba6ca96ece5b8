# yaml-language-server: $schema=../cuspec.schema.json
about: Batched copies that CUDA refuses.
tags: [observed]
cases:
  - name: an-empty-batch-is-refused
    about: A batch must have at least one copy.
    steps:
      - copy_batch: {copies: [], stream: per_thread}
        error: invalid_value

  - name: a-batch-stops-at-its-first-bad-copy
    about: A refused batch is not undone. The copies before the bad one run, and those after it do not.
    steps:
      - alloc: {name: src, kind: pinned, size: 256, fill: {random: 1}}
      - alloc: {name: earlier, kind: device, size: 256, fill: 0}
      - alloc: {name: bad, kind: device, size: 256, fill: 0}
      - alloc: {name: later, kind: device, size: 256, fill: 0}
      - copy_batch:
          stream: per_thread
          copies: [{from: src, to: earlier}, {from: nullptr, to: bad}, {from: src, to: later}]
        error: invalid_value
      - sync: per_thread
      - expect: {buffer: earlier, equals: src}
      - expect: {buffer: bad, equals: 0}
      - expect: {buffer: later, equals: 0}
