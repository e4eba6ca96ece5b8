# yaml-language-server: $schema=../cuspec.schema.json
about: The runtime knows the kernels and the variables that a program registers by their addresses on the host.
tags: [call]
matrix: {api: [runtime]}
kernels:
  # Each of four threads stores its word of the table, times the factor.
  scale:
    cuda: |
      __device__ unsigned table[4] = {11, 12, 13, 14};
      __constant__ unsigned factor = 2;
      extern "C" __global__ void scale(unsigned *out) { out[threadIdx.x] = table[threadIdx.x] * factor; }
x-table: &table {symbol: table, of: scale}
x-factor: &factor {symbol: factor, of: scale}
x-kernel: &kernel {symbol: scale}
x-setup: &setup
  - alloc: {name: got, kind: device, size: 16, fill: 0}
  - alloc: {name: pair, kind: device, size: 8, fill: {u32: [1, 2]}}
x-run: &run
  - call: {function: cudaLaunchKernel, args: [*kernel, {x: 1, y: 1, z: 1}, {x: 4, y: 1, z: 1}, [{out: got}], 0, default]}
  - sync: default
x-node: &node
  - *setup
  - alloc: {name: spare, kind: device, size: 8, fill: {u32: [3, 4]}}
  - graph: {name: g, nodes: []}
cases:
  - name: copy-to-a-symbol-reaches-the-kernel
    about: A copy lands at its offset in a global or a constant, from the host or the device, and leaves the rest alone.
    source: CUDA Runtime API, cudaMemcpyToSymbol
    steps:
      - *setup
      - call: {function: cudaMemcpyToSymbol, args: [*table, {in: pair}, 8, 4, cudaMemcpyDeviceToDevice]}
      - call: {function: cudaMemcpyToSymbol, args: [*factor, {u32: 7}, 4, 0, cudaMemcpyHostToDevice]}
      - *run
      - expect: {buffer: got, equals: {u32: [77, 7, 14, 98]}}

  - name: copy-from-a-symbol-starts-at-its-offset
    about: A variable holds its initial values before any kernel has run, and a copy reads the part that it names.
    source: CUDA Runtime API, cudaMemcpyFromSymbol
    steps:
      - alloc: {name: seen, kind: pageable, size: 8, fill: 0}
      - call: {function: cudaMemcpyFromSymbol, args: [{out: seen}, *table, 8, 8, cudaMemcpyDeviceToHost]}
      - expect: {buffer: seen, equals: {u32: [13, 14]}}

  - name: asynchronous-copies-take-their-turn
    about: Copies to and from a symbol each run after their stream's earlier work.
    source: CUDA Runtime API, cudaMemcpyToSymbolAsync and cudaMemcpyFromSymbolAsync
    matrix: {queue: [s, default]}
    steps:
      - *setup
      - stream: {name: s, blocking: false}
      # The first use of a symbol loads its module, which waits for the device.
      - call: {function: cudaGetSymbolSize, args: [{save: size}, *table]}
      - delay: {stream: "{{ queue }}", for: 1ms}
      - launch: {kernel: add, args: [pair, 100], stream: "{{ queue }}"}
      - call: {function: cudaMemcpyToSymbolAsync, args: [*table, {in: pair}, 8, 8, cudaMemcpyDeviceToDevice, "{{ queue }}"]}
      - call: {function: cudaMemcpyFromSymbolAsync, args: [{out: got}, *table, 12, 4, cudaMemcpyDefault, "{{ queue }}"]}
      - sync: "{{ queue }}"
      - expect: {buffer: got, equals: {u32: [12, 101, 102, 0]}}

  - name: symbol-has-an-address-and-a-size
    about: A symbol's address is plain device memory, which is the variable that the kernel reads.
    source: CUDA Runtime API, cudaGetSymbolAddress and cudaGetSymbolSize
    matrix: {ptds: [off]}
    steps:
      - *setup
      - call: {function: cudaGetSymbolSize, args: [{save: table_size}, *table]}
      - call: {function: cudaGetSymbolSize, args: [{save: factor_size}, *factor]}
      - call: {function: cudaGetSymbolAddress, args: [{save: address}, *table]}
      - call: {function: cudaMemcpy, args: [address, {in: pair}, 8, cudaMemcpyDeviceToDevice]}
      - *run
      - expect: {value: table_size, is: 16}
      - expect: {value: factor_size, is: 4}
      - expect: {buffer: got, equals: {u32: [2, 4, 26, 28]}}

  - name: copy-past-the-end-is-refused
    about: NVIDIA's runtime checks the offset and the count against the variable's size, and the copy's direction.
    tags: [observed]
    matrix: {ptds: [off]}
    steps:
      - *setup
      - {call: {function: cudaMemcpyToSymbol, args: [*table, {in: pair}, 8, 12, cudaMemcpyDeviceToDevice]}, error: invalid_value}
      - call: {function: cudaMemcpyFromSymbol, args: [{out: pair}, *table, 8, 12, cudaMemcpyDeviceToDevice]}
        error: invalid_value
      - call: {function: cudaMemcpyToSymbol, args: [*table, {in: pair}, 8, 0, cudaMemcpyDeviceToHost]}
        error: invalid_memcpy_direction
      - *run
      - expect: {buffer: got, equals: {u32: [22, 24, 26, 28]}}

  - name: node-copies-to-a-symbol
    about: A node copies as it was added, or as its definition or its executable was changed since.
    source: >-
      CUDA Runtime API, cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol and
      cudaGraphExecMemcpyNodeSetParamsToSymbol
    matrix: {ptds: [off], changed: [nothing, definition, executable]}
    steps:
      - *node
      - call:
          function: cudaGraphAddMemcpyNodeToSymbol
          args: [{save: node}, g, nullptr, 0, *table, {in: pair}, 8, 4, cudaMemcpyDeviceToDevice]
      - call: {function: cudaGraphMemcpyNodeSetParamsToSymbol, args: [node, *table, {in: spare}, 8, 8, cudaMemcpyDeviceToDevice]}
        when: changed == 'definition'
      - instantiate: {name: x, graph: g}
      - call:
          function: cudaGraphExecMemcpyNodeSetParamsToSymbol
          args: [x, node, *table, {in: spare}, 8, 8, cudaMemcpyDeviceToDevice]
        when: changed == 'executable'
      - launch: {graph: x}
      - *run
      - expect: {buffer: got, equals: {u32: "[22, 2, 4, 28] if changed == 'nothing' else [22, 24, 6, 8]"}}

  - name: node-copies-from-a-symbol
    about: A node reads the part that it was added with, or that its definition or its executable was given since.
    source: >-
      CUDA Runtime API, cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol and
      cudaGraphExecMemcpyNodeSetParamsFromSymbol
    matrix: {ptds: [off], changed: [nothing, definition, executable]}
    steps:
      - *node
      - call:
          function: cudaGraphAddMemcpyNodeFromSymbol
          args: [{save: node}, g, nullptr, 0, {out: pair}, *table, 8, 4, cudaMemcpyDeviceToDevice]
      - call:
          function: cudaGraphMemcpyNodeSetParamsFromSymbol
          args: [node, {out: pair}, *table, 8, 8, cudaMemcpyDeviceToDevice]
        when: changed == 'definition'
      - instantiate: {name: x, graph: g}
      - call:
          function: cudaGraphExecMemcpyNodeSetParamsFromSymbol
          args: [x, node, {out: pair}, *table, 8, 8, cudaMemcpyDeviceToDevice]
        when: changed == 'executable'
      - launch: {graph: x}
      - sync: default
      - expect: {buffer: pair, equals: {u32: "[12, 13] if changed == 'nothing' else [13, 14]"}}

  - name: kernels-address-gives-the-drivers-handles
    about: The driver launches the kernel and the function that a host address stands for, on the runtime's variables.
    source: CUDA Runtime API, cudaGetKernel and cudaGetFuncBySymbol
    matrix: {ptds: [off], handle: [kernel, function]}
    steps:
      - *setup
      - call: {function: cudaMemcpyToSymbol, args: [*factor, {u32: 3}, 4, 0, cudaMemcpyHostToDevice]}
      - {call: {function: cudaGetKernel, args: [{save: entry}, *kernel]}, when: handle == 'kernel'}
      - {call: {function: cudaGetFuncBySymbol, args: [{save: entry}, *kernel]}, when: handle == 'function'}
      - call:
          function: {runtime: cuLaunchKernel, driver: cuLaunchKernel}
          args: [entry, 1, 1, 1, 4, 1, 1, 0, default, [{out: got}], nullptr]
      - sync: default
      - expect: {buffer: got, equals: {u32: [33, 36, 39, 42]}}

  - name: node-reports-a-registered-kernel
    about: A node of a registered kernel gives back its shape, and an address that stands for that kernel.
    source: CUDA Runtime API, cudaGraphKernelNodeGetParams
    matrix: {ptds: [off]}
    steps:
      - *setup
      - graph: {name: g, nodes: []}
      - call:
          function: cudaGraphAddKernelNode
          args:
            - {save: node}
            - g
            - nullptr
            - 0
            - {func: *kernel, gridDim: {x: 1, y: 2, z: 3}, blockDim: {x: 4, y: 1, z: 1}, kernelParams: [{out: got}]}
      - call: {function: cudaGraphKernelNodeGetParams, args: [node, {save: found}]}
      - expect: {that: found.gridDim.y == 2 and found.gridDim.z == 3 and found.blockDim.x == 4}
      - call: {function: cudaFuncGetAttributes, args: [{save: attributes}, found.func]}
      - expect: {value: attributes.maxThreadsPerBlock, is: {at_least: 4}}

  - name: kernels-address-gives-its-name
    about: The runtime knows the name of a kernel that a program registered.
    source: CUDA Runtime API, cudaFuncGetName
    matrix: {cuda: [12], ptds: [off]}
    steps:
      - call: {function: cudaFuncGetName, args: [{save: name}, *kernel]}
      - expect: {value: name, is: {matches: "^scale$"}}

  - name: preferring-the-cache-leaves-less-shared-memory
    about: Where the two share hardware, fewer blocks that need shared memory fit once the cache is preferred.
    tags: [observed]
    requires: compute_capability >= 70
    matrix: {ptds: [off]}
    steps:
      - call: {function: &blocks cudaOccupancyMaxActiveBlocksPerMultiprocessor, args: [{save: before}, *kernel, 32, 8KiB]}
      - call: {function: cudaFuncSetCacheConfig, args: [*kernel, cudaFuncCachePreferL1]}
      - call: {function: *blocks, args: [{save: after}, *kernel, 32, 8KiB]}
      - expect: {that: 0 < after < before}
