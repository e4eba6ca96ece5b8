# yaml-language-server: $schema=../cuspec.schema.json
about: The linker joins units of code, and says what it could not join.
tags: [call]
matrix: {api: [driver], cuda: [12], ptds: [off]}
kernels:
  seven:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .entry seven(.param .u64 out) { .reg .u64 %out; ld.param.u64 %out, [out]; st.u32 [%out], 7; ret; }
vars:
  caller: |
    .version 6.0
    .target sm_50
    .address_size 64
    .extern .func (.param .u32 result) triple(.param .u32 value);
    .extern .global .align 4 .u32 seed;
    .visible .entry apply(.param .u64 out)
    {
      .reg .u32 %word;
      .reg .u64 %out;
      .param .u32 value;
      .param .u32 result;
      ld.global.u32 %word, [seed];
      st.param.u32 [value], %word;
      call (result), triple, (value);
      ld.param.u32 %word, [result];
      ld.param.u64 %out, [out];
      st.u32 [%out], %word;
      ret;
    }
  callee: |
    .version 6.0
    .target sm_50
    .address_size 64
    .visible .global .align 4 .u32 seed = 14;
    .visible .func (.param .u32 result) triple(.param .u32 value)
    {
      .reg .u32 %word;
      ld.param.u32 %word, [value];
      mul.lo.u32 %word, %word, 3;
      st.param.u32 [result], %word;
      ret;
    }
# The options' values are saved, since the linker writes to them for as long as it lasts.
x-create: &create
  call:
    function: cuLinkCreate
    args:
      - 2
      - [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
      - {save: values, count: 2, initial: [{save: log, as: u8, count: 1KiB}, 1KiB]}
      - {save: linker}
x-caller: &caller
  call:
    function: cuLinkAddData
    args: [linker, CU_JIT_INPUT_PTX, "{{ caller }}", caller | length + 1, first, 0, nullptr, nullptr]
x-callee: &callee
  call:
    function: cuLinkAddData
    args: [linker, CU_JIT_INPUT_PTX, "{{ callee }}", callee | length + 1, second, 0, nullptr, nullptr]
x-complete: &complete
  call: {function: cuLinkComplete, args: [linker, {save: cubin}, {save: size}]}
x-destroy: &destroy
  call: {function: cuLinkDestroy, args: [linker]}
cases:
  - name: units-reach-each-other
    about: A kernel calls a function and reads a variable of another unit, and its module outlasts the linker.
    source: CUDA Driver API, cuLinkAddData and cuLinkComplete
    steps:
      - alloc: {name: got, kind: device, size: 4, fill: 0}
      - [*create, *caller, *callee, *complete]
      - call: {function: cuModuleLoadData, args: [{save: module}, cubin]}
      - *destroy
      - call: {function: cuModuleGetFunction, args: [{save: entry}, module, apply]}
      - call: {function: cuLaunchKernel, args: [entry, 1, 1, 1, 1, 1, 1, 0, default, [{out: got}], nullptr]}
      - sync: default
      - call: {function: cuModuleUnload, args: [module]}
      - expect: {value: size, is: {at_least: 1}}
      - expect: {buffer: got, equals: {u32: 42}}

  - name: fatbin-of-ptx-is-linked
    about: The linker compiles the PTX of a fatbin that has no cubin.
    source: CUDA Driver API, cuLinkAddData and CUjitInputType
    steps:
      - alloc: {name: got, kind: device, size: 4, fill: 0}
      - *create
      - call:
          function: cuLinkAddData
          args: [linker, CU_JIT_INPUT_FATBINARY, &fat {image: seven, as: fatbin}, {size_of: *fat}, unit, 0, nullptr, nullptr]
      - *complete
      - call: {function: cuModuleLoadData, args: [{save: module}, cubin]}
      - *destroy
      - call: {function: cuModuleGetFunction, args: [{save: entry}, module, "seven"]}
      - call: {function: cuLaunchKernel, args: [entry, 1, 1, 1, 1, 1, 1, 0, default, [{out: got}], nullptr]}
      - sync: default
      - call: {function: cuModuleUnload, args: [module]}
      - expect: {buffer: got, equals: {u32: 7}}

  - name: verbose-log-names-the-kernel
    about: Asked for detail, NVIDIA's linker says in its other log how many registers each kernel has.
    tags: [observed]
    steps:
      - call:
          function: cuLinkCreate
          args:
            - 3
            - [CU_JIT_LOG_VERBOSE, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES]
            - {save: values, count: 3, initial: [1, {save: log, as: u8, count: 8KiB}, 8KiB]}
            - {save: linker}
      - [*caller, *callee, *complete, *destroy]
      - expect: {value: log, is: {matches: "(?s)apply.*\\d+ registers"}}

  - name: missing-function-is-named-in-the-log
    about: A link that lacks a function fails, and the error log says which.
    tags: [observed]
    # Driver 580 completes this link if certain other cases of this folder ran before it in the process.
    # The variable gives it a process of its own, in which the link is really made.
    env: {CUDA_CACHE_DISABLE: "1"}
    steps:
      - [*create, *caller]
      - {<<: *complete, error: any}
      - *destroy
      - expect: {value: log, is: {matches: triple}}

  - name: second-definition-is-refused
    about: A unit that defines a name again is refused, and the error log says which.
    tags: [observed]
    steps:
      - [*create, *callee]
      - {<<: *callee, error: any}
      - *destroy
      - expect: {value: log, is: {matches: "triple|seed"}}

  - name: missing-file-is-refused
    about: A file that does not exist adds nothing to a link.
    source: CUDA Driver API, cuLinkAddFile and CUDA_ERROR_FILE_NOT_FOUND
    steps:
      - *create
      - call: {function: cuLinkAddFile, args: [linker, CU_JIT_INPUT_PTX, no-such-folder/unit.ptx, 0, nullptr, nullptr]}
        error: file_not_found
      - *destroy

  - name: cubin-for-another-architecture-does-not-load
    about: The linker builds for the target that it is given, and the device has no use for another generation's code.
    source: CUDA Driver API, CUjit_option and CUDA_ERROR_NO_BINARY_FOR_GPU
    steps:
      - call: {function: cuLinkCreate, args: [1, [CU_JIT_TARGET], ["75 if compute_capability >= 80 else 80"], {save: linker}]}
      - [*caller, *callee, *complete]
      - {call: {function: cuModuleLoadData, args: [{save: module}, cubin]}, error: no_binary_for_gpu}
      - *destroy

  - name: unit-that-needs-linking-does-not-load
    about: PTX that calls a function which it does not define makes no module.
    tags: [observed]
    steps:
      - {call: {function: cuModuleLoadData, args: [{save: module}, "{{ caller }}"]}, error: invalid_ptx}
