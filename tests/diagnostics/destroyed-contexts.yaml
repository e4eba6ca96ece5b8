matrix: {api: [driver], cuda: [13], ptds: [off]}
x-create: &create {function: cuCtxCreate, args: [{save: own}, nullptr, 0, device]}
x-allocate: &allocate {function: cuMemAlloc, args: [{save: data}, 64]}
x-destroy: &destroy {function: cuCtxDestroy, args: [own]}
x-use: &use {function: cuMemsetD8, args: [data, 1, 64]}
cases:
  - name: memory-ends-with-its-context
    steps: [call: *create, call: *allocate, call: *destroy, call: *use]
  - name: under-another-name-too
    steps:
      - call: *create
      - call: {function: cuCtxPopCurrent, args: [{save: popped}]}
      - call: {function: cuCtxPushCurrent, args: [popped]}
      - call: {function: cuStreamCreate, args: [{save: s}, 0]}
      - call: *destroy
      - call: {function: cuStreamSynchronize, args: [s]}
  - name: memory-of-another-context-lasts
    steps:
      - call: *create
      - call: {function: cuCtxPopCurrent, args: [nullptr]}
      - call: *allocate
      - call: *destroy
      - call: *use
  - name: pinned-memory-of-the-runtime
    matrix: {api: [runtime]}
    steps:
      - call: {<<: *create, function: {runtime: cuCtxCreate}}
      - call: {function: cudaHostAlloc, args: [{save: data}, 64, 0]}
      - call: {<<: *destroy, function: {runtime: cuCtxDestroy}}
      - call: {function: cudaMemset, args: [data, 1, 64]}
  - name: memory-in-a-place-that-is-used-again
    steps:
      - call: *allocate
      - call: {function: cuMemFree, args: [data]}
      - call: *create
      - call: {function: cuMemAlloc, args: [data, 64]}
      - call: *destroy
      - call: *use
  - name: a-handle-in-the-context-of-a-step
    steps:
      - context: other
      - {call: {function: cuEventCreate, args: [{save: e}, 0]}, within: other}
      - destroy: other
      - call: {function: cuEventQuery, args: [e]}
  - name: memory-in-the-pushed-context-of-a-step
    steps:
      - context: other
      - call: {function: cuCtxPushCurrent, args: [other]}
      - call: *allocate
      - call: {function: cuCtxPopCurrent, args: [nullptr]}
      - destroy: other
      - call: *use
  - name: the-buffer-of-a-step-must-be-gone
    steps: [call: *create, alloc: {name: b, kind: device, size: 64}, call: *destroy]
  - name: and-its-stream
    steps: [call: *create, stream: s, call: *destroy]
  - name: as-they-are-here
    steps:
      - [call: *create, alloc: {name: b, kind: device, size: 64}, stream: s]
      - [free: b, destroy: s, call: *destroy]
  - name: a-level-ends-with-its-array
    steps:
      - call: {function: cuMipmappedArrayCreate, args: [{save: levels}, {Width: 16, Height: 16, Format: CU_AD_FORMAT_FLOAT, NumChannels: 1}, 2]}
      - call: {function: cuMipmappedArrayGetLevel, args: [{save: level}, levels, 0]}
      - call: {function: cuMipmappedArrayDestroy, args: [levels]}
      - call: {function: cuArrayGetDescriptor, args: [{save: shape}, level]}
  - name: what-was-freed-before-names-its-free
    steps:
      - [call: *create, call: *allocate]
      - call: {function: cuMemFree, args: [data]}
      - call: *destroy
      - call: {function: cuMemsetD8, args: [data, 2, 64]}
