# yaml-language-server: $schema=../cuspec.schema.json
about: What CUDA says about a context, and about whose a thing is.
tags: [call]
matrix: {api: [driver], ptds: [off]}
cases:
  - name: ids-tell-contexts-apart
    about: Two contexts have different ids, and a null context stands for the current one.
    source: CUDA Driver API, cuCtxGetId
    steps:
      - context: other
      - call: {function: cuCtxGetId, args: [context, {save: ours}]}
      - call: {function: cuCtxGetId, args: [other, {save: theirs}]}
      - {call: {function: cuCtxGetId, args: [nullptr, {save: current}]}, within: other}
      - expect: {value: theirs, is: {not: ours}}
      - expect: {value: current, is: theirs}

  - name: context-knows-its-device
    about: A created context reports the device that it was created on, to the runtime too.
    source: CUDA Driver API, cuCtxGetDevice; CUDA Runtime API, Interactions with the CUDA Driver API
    matrix: {api: [runtime, driver]}
    steps:
      - context: other
      - call: {function: {runtime: cudaGetDevice, driver: cuCtxGetDevice}, args: [{save: owner, initial: 99}]}
        within: other
      - expect: {value: owner, is: device}

  - name: null-context-has-the-current-api-version
    about: Asked about no context, the call gives the API version of the current one.
    source: CUDA Driver API, cuCtxGetApiVersion
    steps:
      - context: other
      - call: {function: cuCtxGetApiVersion, args: [other, {save: named, initial: 1}]}
      - {call: {function: cuCtxGetApiVersion, args: [nullptr, {save: current, initial: 2}]}, within: other}
      - expect: {value: current, is: named}

  - name: primary-context-in-use-is-active
    about: A device's primary context is active while it is retained.
    source: CUDA Driver API, cuDevicePrimaryCtxGetState and cuDevicePrimaryCtxRetain
    steps:
      - call: {function: cuDevicePrimaryCtxGetState, args: [device, {save: flags}, {save: active, initial: 99}]}
      - expect: {value: active, is: 1}

  - name: stream-keeps-the-context-that-made-it
    about: A created stream reports its own context under any other, while a built-in one follows the current context.
    source: CUDA Driver API, cuStreamGetCtx
    steps:
      - context: other
      - {stream: s, within: other}
      - call: {function: cuStreamGetCtx, args: [s, {save: of_created}]}
      - call: {function: cuStreamGetCtx, args: [legacy, {save: of_ours}]}
      - {call: {function: cuStreamGetCtx, args: [legacy, {save: of_theirs}]}, within: other}
      - expect: {value: of_created, is: other}
      - expect: {value: of_ours, is: context}
      - expect: {value: of_theirs, is: other}

  - name: pointer-knows-its-context
    about: An address reports the context that allocated it, whichever is current.
    source: CUDA Driver API, cuPointerGetAttribute
    steps:
      - context: other
      - {alloc: {name: theirs, kind: device, size: 1KiB}, within: other}
      - call: {function: cuPointerGetAttribute, args: [{save: owner, as: u64}, CU_POINTER_ATTRIBUTE_CONTEXT, theirs]}
      - expect: {value: owner, is: other}

  - name: current-contexts-form-a-stack
    about: A push covers the current context, a set replaces only the top, and a pop uncovers what was beneath.
    source: CUDA Driver API, cuCtxPushCurrent, cuCtxSetCurrent and cuCtxPopCurrent
    matrix: {cuda: [12]}
    # One hardware queue halves the cost of a fresh process, and work on one stream needs no more.
    env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
    steps:
      - context: other
      - call: {function: cuCtxGetCurrent, args: [{save: first}]}
      - call: {function: cuCtxPushCurrent, args: [other]}
      - call: {function: cuCtxGetCurrent, args: [{save: pushed}]}
      - call: {function: cuCtxPushCurrent, args: [other]}
      - call: {function: cuCtxSetCurrent, args: [first]}
      - call: {function: cuCtxPopCurrent, args: [{save: top}]}
      - call: {function: cuCtxPopCurrent, args: [{save: middle}]}
      - call: {function: cuCtxGetCurrent, args: [{save: last}]}
      - expect: {value: pushed, is: other}
      - expect: {value: top, is: first}
      - expect: {value: middle, is: other}
      - expect: {value: last, is: first}
