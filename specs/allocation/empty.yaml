# yaml-language-server: $schema=../cuspec.schema.json
about: Allocations of no bytes, on which the two APIs differ.
matrix: {ptds: [off]}
cases:
  - name: the-driver-refuses-no-device-bytes
    about: The driver API takes a size of 0 for a mistake.
    source: CUDA Driver API, cuMemAlloc
    matrix: {api: [driver]}
    steps:
      - alloc: {name: nothing, kind: device, size: 0}
        error: invalid_value

  - name: the-runtime-accepts-no-bytes
    about: The runtime API allocates 0 bytes without complaint, and frees the result.
    tags: [observed]
    matrix: {api: [runtime], kind: [device, pinned]}
    steps:
      - alloc: {name: nothing, kind: "{{ kind }}", size: 0}
      - free: nothing
      - expect: {last_error: none}

  - name: an-empty-pitched-extent-follows-the-api
    about: A pitched allocation with no width or no rows succeeds on the runtime API, and the driver API refuses it.
    tags: [observed]
    steps:
      - alloc: {name: no_width, kind: pitched, extent: [0, 4]}
        error: {runtime: none, driver: invalid_value}
      - alloc: {name: no_rows, kind: pitched, extent: [64, 0]}
        error: {runtime: none, driver: invalid_value}
