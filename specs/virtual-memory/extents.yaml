# yaml-language-server: $schema=../cuspec.schema.json
about: Which sizes and parts the virtual memory calls take.
matrix: {api: [driver], ptds: [off]}
x-unmapped: &unmapped
  - reserve: {name: range, size: 4 * granularity}
  - view: {name: one_granule, of: range, size: granularity}
  - view: {name: two_granules, of: range, size: 2 * granularity}
  - create: {name: block, size: 2 * granularity}
cases:
  - name: a-reservation-may-be-one-host-page
    about: The size of a reservation need only be a multiple of the host's page size.
    source: CUDA Driver API, cuMemAddressReserve
    xfail:
      type: cuda_error
      error: invalid_value
      at: reserve
      when: page_size < granularity
      reason: The driver takes only multiples of the allocation granularity.
    steps:
      - reserve: {name: range, size: page_size}
        id: reserve
      - expect: {pointer: range, aligned: page_size}

  - name: a-reservation-is-not-rounded-up
    about: A size that is no multiple of the host's page size is refused.
    source: CUDA Driver API, cuMemAddressReserve
    steps:
      - reserve: {name: range, size: granularity + 1}
        error: invalid_value

  - name: the-start-of-an-allocation-can-be-mapped-alone
    about: A mapping may be smaller than its physical allocation.
    source: CUDA Driver API, cuMemMap
    xfail: {type: cuda_error, error: not_supported, at: map, reason: The driver maps an allocation only whole.}
    steps:
      - *unmapped
      - map: {buffer: one_granule, to: block}
        id: map
      - expect: {pointer: one_granule, access: none}

  - name: the-offset-must-be-zero
    about: A mapping cannot start in the middle of its physical allocation.
    source: CUDA Driver API, cuMemMap
    steps:
      - *unmapped
      - map: {buffer: one_granule, to: block, offset: granularity}
        error: [invalid_value, not_supported]
      - map: {buffer: two_granules, to: block}

  - name: access-is-set-for-a-whole-mapping
    about: One part of a mapping cannot be given a mode of its own.
    source: CUDA Driver API, cuMemSetAccess
    steps:
      - *unmapped
      - map: {buffer: two_granules, to: block}
      - access: {buffer: one_granule, mode: read_write}
        error: invalid_value
      - expect: {pointer: one_granule, access: none}

  - name: reserved-addresses-are-not-memory
    about: Until it is mapped, a range is no device memory, has no access to report, and cannot be copied to.
    tags: [observed]
    steps:
      - *unmapped
      - alloc: {name: src, kind: pinned, size: 256, fill: 1}
      - expect: {pointer: range, kind: pageable}
      - expect: {pointer: range, access: none}
        error: invalid_value
      - copy: {from: src, to: range}
        error: invalid_value

  - name: a-reservation-outlives-its-mappings
    about: A reservation cannot be freed while anything is mapped in it.
    tags: [observed]
    steps:
      - *unmapped
      - map: {buffer: two_granules, to: block}
      - free: range
        error: invalid_value
      - unmap: two_granules
      - free: range

  - name: an-unmap-skips-what-is-not-mapped
    about: Unmapping a whole reservation removes the mappings that it has, and succeeds again when it has none.
    tags: [observed]
    steps:
      - *unmapped
      - map: {buffer: two_granules, to: block}
      - unmap: range
      - expect: {pointer: two_granules, kind: pageable}
      - unmap: range
