# yaml-language-server: $schema=../cuspec.schema.json
about: What CUDA says about a kernel is what its code declares.
tags: [call]
matrix: {ptds: [off]}
kernels:
  # It has at most 96 threads in a block, 1 KiB of shared memory, and parameters of 1, 8 and 4 bytes.
  tiled:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .global .align 4 .u32 table[5] = {11, 12, 13, 14, 15};
      .visible .entry tiled(.param .u8 slot, .param .u64 out, .param .u32 extra)
      .maxntid 96, 1, 1
      {
        .shared .align 4 .u32 tile[256];
        .reg .u32 %at, %slot, %word, %extra, %thread;
        .reg .pred %first;
        .reg .u64 %out;
        ld.param.u8 %slot, [slot];
        ld.param.u64 %out, [out];
        ld.param.u32 %extra, [extra];
        mov.u32 %thread, %tid.x;
        xor.b32 %slot, %slot, %thread;
        mov.u32 %at, tile;
        mad.lo.u32 %at, %slot, 4, %at;
        ld.global.u32 %word, [table];
        st.volatile.shared.u32 [%at], %word;
        ld.volatile.shared.u32 %word, [%at];
        add.u32 %word, %word, %extra;
        setp.eq.u32 %first, %thread, 0;
        @%first st.u32 [%out], %word;
        ret;
      }
x-module: &module
  call: {function: cuFuncGetModule, args: [{save: module}, tiled]}
x-param-info: &param-info {runtime: cudaFuncGetParamInfo, driver: cuFuncGetParamInfo}
cases:
  - name: runtime-reports-what-the-code-declares
    about: A kernel's bound on threads, its shared memory and its two architectures come back together.
    source: CUDA Runtime API, cudaFuncGetAttributes
    matrix: {api: [runtime]}
    steps:
      - call: {function: cudaFuncGetAttributes, args: [{save: found}, tiled]}
      - expect: {value: found.maxThreadsPerBlock, is: 96}
      - expect: {value: found.sharedSizeBytes, is: 1KiB}
      - expect: {value: found.maxDynamicSharedSizeBytes, is: attr.max_shared_memory_per_block - 1KiB}
      - expect: {value: found.numRegs, is: {at_least: 1, at_most: 255}}
      - expect: {value: found.ptxVersion, is: 50}
      - expect: {value: found.binaryVersion, is: compute_capability}

  - name: driver-reports-what-the-code-declares
    about: The driver gives the same, one attribute at a time.
    source: CUDA Driver API, cuFuncGetAttribute
    matrix: {api: [driver]}
    steps:
      - call: {function: cuFuncGetAttribute, args: [{save: threads}, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, tiled]}
      - call: {function: cuFuncGetAttribute, args: [{save: fixed}, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, tiled]}
      - call: {function: cuFuncGetAttribute, args: [{save: more}, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, tiled]}
      - call: {function: cuFuncGetAttribute, args: [{save: registers}, CU_FUNC_ATTRIBUTE_NUM_REGS, tiled]}
      - call: {function: cuFuncGetAttribute, args: [{save: written_for}, CU_FUNC_ATTRIBUTE_PTX_VERSION, tiled]}
      - call: {function: cuFuncGetAttribute, args: [{save: built_for}, CU_FUNC_ATTRIBUTE_BINARY_VERSION, tiled]}
      - expect: {value: threads, is: 96}
      - expect: {value: fixed, is: 1KiB}
      - expect: {value: more, is: attr.max_shared_memory_per_block - 1KiB}
      - expect: {value: registers, is: {at_least: 1, at_most: 255}}
      - expect: {value: written_for, is: 50}
      - expect: {value: built_for, is: compute_capability}

  - name: bound-on-threads-is-kept
    about: A launch at the kernel's own bound runs, and one with a thread more fails.
    source: CUDA Driver API, cuFuncGetAttribute
    steps:
      - alloc: {name: word, kind: device, size: 4, fill: 0}
      - launch: {kernel: tiled, block: 96, args: [{u8: 255}, {out: word}, {u32: 100}]}
      - {launch: {kernel: tiled, block: 97, args: [{u8: 255}, {out: word}, {u32: 200}]}, error: any}
      - sync: default
      - expect: {buffer: word, equals: {u32: 111}}

  - name: parameters-lie-at-their-alignment
    about: Each parameter has its own size, at the next offset that suits it, and there is none past the last.
    source: CUDA Driver API, cuFuncGetParamInfo
    vars: {offsets: [0, 8, 16], sizes: [1, 8, 4]}
    steps:
      - repeat:
          times: 3
          steps:
            - call: {function: *param-info, args: [tiled, i, {save: offset, initial: 99}, {save: size}]}
            - expect: {value: offset, is: "offsets[i]"}
            - expect: {value: size, is: "sizes[i]"}

  - name: parameter-past-the-last-is-refused
    about: Programs count a kernel's parameters by asking until this fails.
    tags: [observed]
    steps:
      - {call: {function: *param-info, args: [tiled, 3, {save: offset}, {save: size}]}, error: invalid_value}

  - name: size-of-a-parameter-is-optional
    about: The offset is given without the size.
    source: CUDA Driver API, cuFuncGetParamInfo
    steps:
      - call: {function: *param-info, args: [tiled, 2, {save: offset}, nullptr]}
      - expect: {value: offset, is: 16}

  - name: loaded-function-says-so
    about: A function that has been loaded on request reports that it is.
    source: CUDA Driver API, cuFuncLoad and cuFuncIsLoaded
    matrix: {api: [driver]}
    steps:
      - call: {function: cuFuncLoad, args: [tiled]}
      - call: {function: cuFuncIsLoaded, args: [{save: state}, tiled]}
      - expect: {value: state, is: CU_FUNCTION_LOADING_STATE_LOADED}

  - name: module-of-a-function-has-it-by-name
    about: A function's module finds it under its name, and finds nothing under another.
    source: CUDA Driver API, cuFuncGetModule and cuModuleGetFunction
    matrix: {api: [driver]}
    steps:
      - *module
      - call: {function: cuModuleGetFunction, args: [{save: again}, module, "tiled"]}
      - call: {function: cuFuncGetAttribute, args: [{save: threads}, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, again]}
      - {call: {function: cuModuleGetFunction, args: [{save: other}, module, absent]}, error: not_found}
      - expect: {value: threads, is: 96}

  - name: global-gives-its-address-or-its-size-alone
    about: Either output may be null. The address holds the variable's initial values.
    source: CUDA Driver API, cuModuleGetGlobal
    matrix: {api: [driver]}
    steps:
      - alloc: {name: seen, kind: pinned, size: 20, fill: 0}
      - *module
      - call: {function: cuModuleGetGlobal, args: [{save: address}, nullptr, module, table]}
      - call: {function: cuModuleGetGlobal, args: [nullptr, {save: size}, module, table]}
      - {call: {function: cuModuleGetGlobal, args: [{save: other}, nullptr, module, absent]}, error: not_found}
      - expect: {value: size, is: 20}
      - call: {function: cuMemcpyDtoH, args: [{out: seen}, address, 20]}
      - expect: {buffer: seen, equals: {u32: [11, 12, 13, 14, 15]}}
