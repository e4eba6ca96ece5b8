# yaml-language-server: $schema=../cuspec.schema.json
about: An `if` node runs its first body when the condition is not 0, and its second, if it has one, otherwise.
source: CUDA Runtime API, cudaConditionalNodeParams
x-sum: &sum
  alloc: {name: sum, kind: device, size: 256, fill: 0}
x-run: &run
  - instantiate: {name: x, graph: g}
  - launch: {graph: x}
  - sync: default
cases:
  - name: default-value-decides
    about: With no kernel to set it, the handle's default decides. Any value but 0 runs the body, and only once.
    source: CUDA Runtime API, cudaGraphConditionalHandleCreate
    matrix: {value: [0, 1, 0x80000000]}
    steps:
      - *sum
      - graph:
          name: g
          conditions: {go: value}
          nodes:
            - if: {condition: go, then: [{launch: {kernel: add, args: [sum, 1]}}]}
            - launch: {kernel: add, args: [sum, 10]}
      - *run
      - expect: {buffer: sum, equals: {u32: 11 if value else 10}}

  - name: kernel-overrides-the-default
    about: An upstream kernel turns the condition either way, and exactly one of the two bodies runs.
    source: CUDA Programming Guide, Conditional Graph Nodes
    matrix: {value: [0, 1]}
    steps:
      - *sum
      - graph:
          name: g
          conditions: {go: 1 - value}
          nodes:
            - {launch: {kernel: set_condition, args: [go, value]}, id: decide}
            - if:
                condition: go
                then: [{launch: {kernel: add, args: [sum, 1]}}]
                else: [{launch: {kernel: add, args: [sum, 2]}}]
      - *run
      - expect: {buffer: sum, equals: {u32: 1 if value else 2}}
    controls:
      - {name: never-set, drop: [decide]}

  - name: condition-is-read-after-the-dependencies
    about: The node reads its condition when its dependencies are over, so the last of two writes counts.
    source: CUDA Programming Guide, Conditional Graph Nodes
    steps:
      - *sum
      - graph:
          name: g
          conditions: {go: 0}
          nodes:
            - launch: {kernel: set_condition, args: [go, 0]}
            - delay: {for: 1ms}
            - {launch: {kernel: set_condition, args: [go, 1]}, id: decide}
            - if: {condition: go, then: [{launch: {kernel: add, args: [sum, 1]}}]}
      - *run
      - expect: {buffer: sum, equals: {u32: 1}}
    controls:
      - {name: read-too-early, drop: [decide]}

  - name: clearing-the-condition-does-not-run-else
    about: The choice is made once, so a body that clears its own condition finishes, and the other never starts.
    steps:
      - *sum
      - graph:
          name: g
          conditions: {go: 1}
          nodes:
            - if:
                condition: go
                then:
                  - launch: {kernel: set_condition, args: [go, 0]}
                  - launch: {kernel: add, args: [sum, 1]}
                else: [{launch: {kernel: add, args: [sum, 10]}}]
      - *run
      - expect: {buffer: sum, equals: {u32: 1}}

  - name: successors-wait-for-the-body
    about: The node after a conditional follows every leaf of the body that ran.
    source: CUDA Programming Guide, Conditional Graph Nodes
    vars: {follows: branch}
    steps:
      - *sum
      - alloc: {name: got, kind: device, size: 256, fill: 0}
      - graph:
          name: g
          conditions: {go: 1}
          nodes:
            - {empty: {}, id: start}
            - id: branch
              if:
                condition: go
                then:
                  - delay: {for: 1ms}
                  - launch: {kernel: add, args: [sum, 1]}
                  - {delay: {for: 1us}, after: []}
            - {launch: {kernel: copy, args: [sum, got]}, after: ["{{ follows }}"]}
      - *run
      - expect: {buffer: got, equals: {u32: 1}}
    controls:
      - {name: edge-lost, set: {follows: start}}

  - name: handles-are-independent
    about: Setting one condition of a graph leaves another at its default.
    source: CUDA Runtime API, cudaGraphConditionalHandleCreate
    steps:
      - *sum
      - graph:
          name: g
          conditions: {first: 0, second: 0}
          nodes:
            - launch: {kernel: set_condition, args: [second, 1]}
            - if: {condition: first, then: [{launch: {kernel: add, args: [sum, 1]}}]}
            - if: {condition: second, then: [{launch: {kernel: add, args: [sum, 10]}}]}
      - *run
      - expect: {buffer: sum, equals: {u32: 10}}
