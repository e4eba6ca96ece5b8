# yaml-language-server: $schema=../cuspec.schema.json
#
# A test prefetched two neighbouring 4 KiB buffers to different places and checked where each had gone. On machines
# with 64 KiB pages both reported the second place: a prefetch moves whole pages, and the two shared one.
#
# Sizes that have to do with pages are written in terms of `page_size`. The axis runs the case at each size: on a GPU
# whose host has smaller pages, the larger ones are emulated. `cuspec check` tries all three even without the axis.
source: CUDA Runtime API, cudaMemPrefetchAsync
requires: attr.concurrent_managed_access
matrix: {page_size: [4KiB, 16KiB, 64KiB]}

x-steps: &two-neighbours-part-ways
  - alloc: {name: both, kind: managed, size: 128KiB, align: 64KiB}
  - view: {name: left, of: both, size: each}
  - view: {name: right, of: both, offset: each, size: each}
  - prefetch: {buffer: left, to: device}
  - prefetch: {buffer: right, to: host}
  - expect: {range: left, last_prefetch: device}
    id: left-stayed
  - expect: {range: right, last_prefetch: host}

cases:
  - name: assuming-4-kib-pages
    about: Buffers of 4 KiB move separately only where pages are no larger.
    vars: {each: 4KiB}
    xfail:
      type: mismatch
      at: left-stayed
      when: page_size > 4KiB
      reason: The two buffers share a page, so the second prefetch moves both.
    steps: *two-neighbours-part-ways

  - name: asking-for-the-page-size
    about: Buffers of a page each move separately on any machine.
    vars: {each: "{{ page_size }}"}
    steps: *two-neighbours-part-ways
    controls:
      - {name: sharing-a-page, set: {each: "{{ page_size // 4 }}"}}
