# yaml-language-server: $schema=../cuspec.schema.json
about: A `while` node runs its body for as long as the condition is not 0.
source: CUDA Programming Guide, Conditional Graph Nodes
x-setup: &setup
  - alloc: {name: sum, kind: device, size: 256, fill: 0}
  - alloc: {name: left, kind: device, size: 4, fill: {u32: rounds}}
x-loop: &loop
  while:
    condition: more
    body:
      - launch: {kernel: add, args: [sum, 1]}
      - launch: {kernel: count_down, args: [more, left]}
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
vars: {rounds: 3}
cases:
  - name: condition-is-tested-before-the-first-round
    about: A kernel that clears the condition ahead of the loop keeps the body from running at all.
    steps:
      - *setup
      - graph:
          name: g
          conditions: {more: 1}
          nodes:
            - {launch: {kernel: set_condition, args: [more, 0]}, id: cancel}
            - *loop
            - launch: {kernel: add, args: [sum, 100]}
      - *run
      - expect: {buffer: sum, equals: {u32: 100}}
    controls:
      - {name: not-cancelled, drop: [cancel]}

  - name: device-data-sets-the-rounds-of-each-launch
    about: One executable loops as often as its input says, and starts each launch from the default again.
    steps:
      - *setup
      - graph: {name: g, conditions: {more: 1}, nodes: [*loop]}
      - *run
      - expect: {buffer: sum, equals: {u32: 3}}
      - launch: {kernel: fill, args: [left, 70]}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: sum, equals: {u32: 73}}

  - name: last-round-runs-to-its-end
    about: Clearing the condition is no break, so the nodes after it in the body still run.
    steps:
      - *setup
      - graph:
          name: g
          conditions: {more: 1}
          nodes:
            - while:
                condition: more
                body:
                  - launch: {kernel: count_down, args: [more, left]}
                  - launch: {kernel: add, args: [sum, 1]}
      - *run
      - expect: {buffer: sum, equals: {u32: 3}}

  - name: rounds-do-not-overlap
    about: A round starts when all of the last one is over, even a slow branch that the condition does not depend on.
    steps:
      - *setup
      - alloc: {name: carried, kind: device, size: 256, fill: 0}
      - graph:
          name: g
          conditions: {more: 1}
          nodes:
            - while:
                condition: more
                body:
                  - launch: {kernel: copy, args: [sum, carried]}
                  - delay: {for: 300us}
                  - launch: {kernel: add, args: [carried, 1]}
                  - launch: {kernel: copy, args: [carried, sum]}
                  - {launch: {kernel: count_down, args: [more, left]}, after: []}
      - *run
      - expect: {buffer: sum, equals: {u32: 3}}

  - name: stream-waits-for-the-last-round
    about: Work queued behind the launch sees the result of the whole loop.
    vars: {rounds: 100, lane: s}
    steps:
      - *setup
      - alloc: {name: got, kind: device, size: 256, fill: 0}
      - stream: {name: s, blocking: false}
      - stream: {name: other, blocking: false}
      - graph: {name: g, conditions: {more: 1}, nodes: [*loop]}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x, stream: s}
      - launch: {kernel: copy, args: [sum, got], stream: "{{ lane }}"}
      - sync: device
      - expect: {buffer: got, equals: {u32: 100}}
    controls:
      - {name: wrong-stream, set: {lane: other}}

  - name: loops-nest
    about: An inner loop runs in full in each round of the outer one, which arms it again.
    steps:
      - *setup
      - alloc: {name: outer_left, kind: device, size: 4, fill: {u32: 4}}
      - graph:
          name: g
          conditions: {again: 1, more: 0}
          nodes:
            - while:
                condition: again
                body:
                  - launch: {kernel: fill, args: [left, rounds]}
                  - launch: {kernel: set_condition, args: [more, 1]}
                  - *loop
                  - launch: {kernel: count_down, args: [again, outer_left]}
      - *run
      - expect: {buffer: sum, equals: {u32: 12}}

  - name: default-is-applied-per-launch-not-per-round
    about: A condition that the first round clears stays clear in later rounds, and is back at the next launch.
    source: CUDA Runtime API, cudaGraphConditionalHandleCreate
    steps:
      - *setup
      - graph:
          name: g
          conditions: {more: 1, first: 1}
          nodes:
            - launch: {kernel: fill, args: [left, rounds]}
            - while:
                condition: more
                body:
                  - if: {condition: first, then: [{launch: {kernel: add, args: [sum, 1]}}]}
                  - launch: {kernel: set_condition, args: [first, 0]}
                  - launch: {kernel: count_down, args: [more, left]}
      - *run
      - expect: {buffer: sum, equals: {u32: 1}}
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: sum, equals: {u32: 2}}
