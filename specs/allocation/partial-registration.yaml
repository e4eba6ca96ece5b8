# yaml-language-server: $schema=../cuspec.schema.json
about: Host memory of which only a part is registered.
tags: [observed]
matrix: {ptds: [off]}
cases:
  - name: two-ranges-may-share-a-page
    about: Overlap is judged by bytes, so two ranges in one page can be registered, and one outlasts the other.
    steps:
      - alloc: {name: mine, kind: pageable, size: page_size, fill: 0}
      - alloc: {name: dev, kind: device, size: 100, fill: {random: 1}}
      - view: {name: first, of: mine, size: 100}
      - view: {name: second, of: mine, offset: 200, size: 100}
      - register: first
      - register: second
      - unregister: first
      - expect: {pointer: second, kind: pinned}
      - copy: {from: dev, to: second}
      - expect: {buffer: second, equals: {random: 1}}
      - expect: {buffer: first, equals: 0}

  - name: a-copy-may-run-into-a-registration
    about: A range is judged by its first byte, so one that starts in pageable memory may end in registered memory.
    steps:
      - alloc: {name: mine, kind: pageable, size: 2 * page_size, fill: {random: 2}}
      - alloc: {name: dev, kind: device, size: 256}
      - view: {name: second_page, of: mine, offset: page_size}
      - view: {name: straddling, of: mine, offset: page_size - 128, size: 256}
      - register: second_page
      - copy: {from: straddling, to: dev}
      - sync: default
      - expect: {buffer: dev, equals: straddling}
