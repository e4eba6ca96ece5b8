# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaMemPrefetchAsync
matrix:
  page_size: [4KiB, 64KiB]
  ptds: [off]
x-setup: &setup
  - alloc: {name: m, kind: managed, size: 4 * page_size, align: page_size}
  - view: {name: page0, of: m, offset: 0, size: page_size}
  - view: {name: page1, of: m, offset: page_size, size: page_size}
  - view: {name: page2, of: m, offset: 2 * page_size, size: page_size}
  - view: {name: page3, of: m, offset: 3 * page_size, size: page_size}
cases:
  - name: one-byte-moves-its-page
    about: A prefetch of one byte moves the whole page around it, and neither neighbour.
    steps:
      - *setup
      - view: {name: byte, of: page1, offset: page_size // 2, size: 1}
      - prefetch: {buffer: byte, to: device}
      - expect: {range: page0, last_prefetch: none}
      - expect: {range: page1, last_prefetch: device}
      - expect: {range: page2, last_prefetch: none}

  - name: straddling-range-moves-both-pages
    about: The start is rounded down and the end up, so two bytes across a boundary move two pages.
    vars: {bytes: 2}
    steps:
      - *setup
      - view: {name: straddle, of: m, offset: 2 * page_size - 1, size: bytes}
      - prefetch: {buffer: straddle, to: device}
      - expect: {range: page0, last_prefetch: none}
      - expect: {range: page1, last_prefetch: device}
      - expect: {range: page2, last_prefetch: device}
      - expect: {range: page3, last_prefetch: none}
    controls:
      - {name: stops-at-the-boundary, set: {bytes: 1}}

  - name: aligned-range-is-not-widened
    about: A range that starts and ends on page boundaries leaves the pages on either side where they were sent.
    vars: {excess: 0}
    steps:
      - *setup
      - view: {name: middle, of: m, offset: page_size, size: 2 * page_size + excess}
      - prefetch: {buffer: m, to: host}
      - prefetch: {buffer: middle, to: device}
      - expect: {range: page0, last_prefetch: host}
      - expect: {range: middle, last_prefetch: device}
      - expect: {range: page3, last_prefetch: host}
    controls:
      - {name: one-byte-more, set: {excess: 1}}

  - name: halves-of-a-page-move-together
    about: Two ranges on one page cannot be in different places. Both report the later prefetch.
    steps:
      - *setup
      - view: {name: low, of: page1, size: page_size // 2}
      - view: {name: high, of: page1, offset: page_size // 2}
      - prefetch: {buffer: low, to: host}
      - {prefetch: {buffer: high, to: device}, id: neighbour}
      - expect: {range: low, last_prefetch: device}
    controls:
      - {name: neighbour-stays, drop: [neighbour]}

  - name: mixed-range-has-no-location
    about: A range reports a last prefetch only when every one of its pages was sent to that place.
    source: CUDA Runtime API, cudaMemRangeGetAttribute
    steps:
      - *setup
      - view: {name: first_three, of: m, size: 3 * page_size}
      - prefetch: {buffer: first_three, to: device}
      - expect: {range: m, last_prefetch: none}
      - prefetch: {buffer: page3, to: host}
      - expect: {range: m, last_prefetch: none}
      - prefetch: {buffer: page3, to: device}
      - expect: {range: m, last_prefetch: device}

  - name: advice-covers-whole-pages
    about: Advice on two bytes across a boundary applies to both pages, and to no other.
    source: CUDA Runtime API, cudaMemAdvise
    vars: {bytes: 2}
    steps:
      - *setup
      - view: {name: straddle, of: m, offset: 2 * page_size - 1, size: bytes}
      - advise: {buffer: straddle, set: read_mostly}
      - advise: {buffer: straddle, set: preferred_location, to: device}
      - expect: {range: page0, read_mostly: false, preferred_location: none}
      - expect: {range: page1, read_mostly: true, preferred_location: device}
      - expect: {range: page2, read_mostly: true, preferred_location: device}
      - expect: {range: page3, read_mostly: false, preferred_location: none}
    controls:
      - {name: stops-at-the-boundary, set: {bytes: 1}}

  - name: unsetting-one-byte-splits-the-range
    about: Taking advice back from one byte clears its page, so the whole range no longer reports that advice.
    source: CUDA Runtime API, cudaMemAdvise and cudaMemRangeGetAttribute
    steps:
      - *setup
      - view: {name: byte, of: page1, offset: page_size - 1}
      - view: {name: page1_start, of: page1, size: 1}
      - advise: {buffer: m, set: accessed_by, to: device}
      - {advise: {buffer: byte, unset: accessed_by, to: device}, id: undo}
      - expect: {range: page0, accessed_by: device}
      - expect: {range: page1_start, accessed_by: none}
      - expect: {range: page2, accessed_by: device}
      - expect: {range: m, accessed_by: none}
    controls:
      - {name: still-set, drop: [undo]}
