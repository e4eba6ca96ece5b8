# yaml-language-server: $schema=../cuspec.schema.json
# A case here gets a fresh process, so it has one instance and many steps.
about: Each thread has a stack of current contexts.
tags: [call]
matrix: {api: [driver], cuda: [12], ptds: [off]}
# One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
cases:
  - name: create-pushes-and-destroy-and-null-pop
    about: >-
      A new context becomes current, and its destruction uncovers the one before it. Setting no context pops that too. The
      thread's calls then fail, and another thread's do not.
    source: CUDA Driver API, cuCtxCreate, cuCtxDestroy, cuCtxSetCurrent and CUDA_ERROR_INVALID_CONTEXT
    steps:
      - call: {function: cuCtxCreate, args: [{save: made}, CU_CTX_SCHED_YIELD, device]}
      - call: {function: cuCtxGetCurrent, args: [{save: during}]}
      - call: {function: cuCtxGetFlags, args: [{save: flags}]}
      - expect: {value: during, is: made}
      - call: {function: cuCtxDestroy, args: [made]}
      - call: {function: cuCtxGetCurrent, args: [{save: after}]}
      - expect: {value: flags, is: CU_CTX_SCHED_YIELD}
      - expect: {value: after, is: context}
      - {call: {function: cuCtxGetCurrent, args: [{save: before}]}, thread: bystander}
      - call: {function: cuCtxSetCurrent, args: [nullptr]}
      - call: {function: cuCtxGetCurrent, args: [{save: ours, initial: context}]}
      - {call: {function: cuCtxGetDevice, args: [{save: owner}]}, error: invalid_context}
      - {call: {function: cuCtxGetCurrent, args: [{save: theirs}]}, thread: bystander}
      - call: {function: cuCtxPushCurrent, args: [before]}
      - expect: {value: ours, is: nullptr}
      - expect: {value: theirs, is: context}
