# yaml-language-server: $schema=../cuspec.schema.json
about: A kernel fetches the elements of linear memory in the texture's format, and a texture gives its description back.
source: CUDA Driver API, cuTexObjectCreate; CUDA Runtime API, cudaCreateTextureObject
tags: [call]
matrix: {ptds: [off]}
kernels:
  # Each thread stores the four channels of its own element, as the texture unit gives them.
  fetch:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .entry fetch(.param .u64 texture, .param .u64 out)
      {
        .reg .u32 %i, %r, %g, %b, %a;
        .reg .u64 %texture, %out;
        ld.param.u64 %texture, [texture];
        ld.param.u64 %out, [out];
        mov.u32 %i, %tid.x;
        mad.wide.u32 %out, %i, 16, %out;
        tex.1d.v4.u32.s32 {%r, %g, %b, %a}, [%texture, {%i}];
        st.v4.u32 [%out], {%r, %g, %b, %a};
        ret;
      }
  fetch_floats:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .entry fetch_floats(.param .u64 texture, .param .u64 out)
      {
        .reg .u32 %i;
        .reg .f32 %r, %g, %b, %a;
        .reg .u64 %texture, %out;
        ld.param.u64 %texture, [texture];
        ld.param.u64 %out, [out];
        mov.u32 %i, %tid.x;
        mad.wide.u32 %out, %i, 16, %out;
        tex.1d.v4.f32.s32 {%r, %g, %b, %a}, [%texture, {%i}];
        st.v4.f32 [%out], {%r, %g, %b, %a};
        ret;
      }
# The texture has two elements of four channels, each of `bits`.
vars: {kernel: fetch, bits: 8, kind: Unsigned, format: UNSIGNED_INT8, promoted: false, srgb: false}
x-create: &create
  call:
    function: {runtime: cudaCreateTextureObject, driver: cuTexObjectCreate}
    args:
      - {save: texture}
      - runtime:
          resType: cudaResourceTypeLinear
          res:
            linear:
              devPtr: elements
              desc: {x: bits, y: bits, z: bits, w: bits, f: "cudaChannelFormatKind{{ kind }}"}
              sizeInBytes: bits
        driver:
          resType: CU_RESOURCE_TYPE_LINEAR
          res: {linear: {devPtr: elements, format: "CU_AD_FORMAT_{{ format }}", numChannels: 4, sizeInBytes: bits}}
      - runtime: {readMode: "{{ 'cudaReadModeNormalizedFloat' if promoted else 'cudaReadModeElementType' }}", sRGB: srgb}
        driver: {flags: "{{ 'CU_TRSF_SRGB' if srgb else 0 if promoted else 'CU_TRSF_READ_AS_INTEGER' }}"}
      - nullptr
x-destroy: &destroy
  call: {function: {runtime: cudaDestroyTextureObject, driver: cuTexObjectDestroy}, args: [texture]}
x-fetch: &fetch
  - &got
    alloc: {name: got, kind: device, size: 32, fill: 0xEE}
  - *create
  - &launch
    call:
      function: {runtime: cudaLaunchKernel, driver: cuLaunchKernel}
      args:
        runtime: ["{{ kernel }}", {x: 1, y: 1, z: 1}, {x: 2, y: 1, z: 1}, [texture, {out: got}], 0, default]
        driver: ["{{ kernel }}", 1, 1, 1, 2, 1, 1, 0, default, [texture, {out: got}], nullptr]
  - sync: default
  - *destroy
x-bytes: &bytes
  alloc: {name: elements, kind: device, size: 8, fill: {u8: [0, 51, 102, 255, 1, 2, 128, 204]}}
cases:
  - name: bytes-read-as-integers
    about: Each channel of an element arrives in its own place, with its value.
    steps:
      - *bytes
      - *fetch
      - expect: {buffer: got, equals: {u32: [0, 51, 102, 255, 1, 2, 128, 204]}}

  - name: bytes-are-promoted-to-fractions
    about: Read as floats, unsigned bytes span 0 to 1.
    vars: {kernel: fetch_floats, promoted: true}
    steps:
      - *bytes
      - *fetch
      - expect: {buffer: got, equals: {f32: "[0, 0.2, 0.4, 1, 1 / 255, 2 / 255, 128 / 255, 0.8]"}, tolerance: 1e-4}

  - name: srgb-colours-are-made-linear
    about: With the flag for sRGB, the three colours are converted, and alpha is not.
    tags: [observed]
    vars: {kernel: fetch_floats, promoted: true, srgb: true}
    steps:
      - *bytes
      - *fetch
      - expect: {buffer: got, equals: {f32: [0, 0.0331, 0.1329, 1, 0.0003, 0.0006, 0.2159, 0.8]}, tolerance: 0.005}

  - name: texture-shows-later-writes
    about: A texture is its memory, not a copy, so a kernel fetches what was written since the last launch.
    steps:
      - [*bytes, *got, *create, *launch]
      - launch: {kernel: fill, args: [elements, 0x04030201]}
      - [*launch, sync: default, *destroy]
      - expect: {buffer: got, equals: {u32: [1, 2, 3, 4, 1, 2, 3, 4]}}

  - name: signed-channels-keep-their-sign
    about: A signed channel of 16 bits is widened with its sign.
    vars: {bits: 16, kind: Signed, format: SIGNED_INT16, values: [-1, 1, -32768, 32767, 0, -2, 300, -300]}
    steps:
      - alloc: {name: elements, kind: device, size: 16, fill: {i16: values}}
      - *fetch
      - expect: {buffer: got, equals: {i32: values}}

  - name: halves-are-widened-to-floats
    about: A float of 16 bits arrives as one of 32 with the same value.
    vars: {kernel: fetch_floats, bits: 16, kind: Float, format: HALF}
    steps:
      - alloc: {name: elements, kind: device, size: 16, fill: {u16: [0, 0x3C00, 0xC000, 0x3800, 0x7BFF, 0x4248, 0xB400, 0x5640]}}
      - *fetch
      - expect: {buffer: got, equals: {f32: [0, 1, -2, 0.5, 65504, 3.140625, -0.25, 100]}}

  - name: texture-reports-its-resource
    about: A texture gives back the memory, the size and the format that it was made with.
    source: CUDA Driver API, cuTexObjectGetResourceDesc; CUDA Runtime API, cudaGetTextureObjectResourceDesc
    steps:
      - *bytes
      - *create
      - call:
          function: {runtime: cudaGetTextureObjectResourceDesc, driver: cuTexObjectGetResourceDesc}
          args: [{save: found}, texture]
      - *destroy
      - expect: {value: found.resType, is: {runtime: cudaResourceTypeLinear, driver: CU_RESOURCE_TYPE_LINEAR}}
      - expect: {value: found.res.linear.devPtr, is: elements}
      - expect: {value: found.res.linear.sizeInBytes, is: 8}
      - {expect: {value: found.res.linear.desc.w, is: 8}, when: api == 'runtime'}
      - {expect: {value: found.res.linear.numChannels, is: 4}, when: api == 'driver'}

  - name: texture-reports-how-it-is-read
    about: A texture says whether its integers are promoted.
    source: CUDA Driver API, cuTexObjectGetTextureDesc; CUDA Runtime API, cudaGetTextureObjectTextureDesc
    vars: {promoted: "{{ api == 'runtime' }}"}
    steps:
      - *bytes
      - *create
      - call:
          function: {runtime: cudaGetTextureObjectTextureDesc, driver: cuTexObjectGetTextureDesc}
          args: [{save: found}, texture]
      - *destroy
      - {expect: {value: found.readMode, is: cudaReadModeNormalizedFloat}, when: api == 'runtime'}
      - {expect: {value: found.flags, is: CU_TRSF_READ_AS_INTEGER}, when: api == 'driver'}

  - name: texture-without-a-view-has-none-to-report
    about: Asking for the view of a texture that was made with none is an error.
    source: CUDA Driver API, cuTexObjectGetResourceViewDesc
    # One instance, since the failure leaves the texture behind, and so ends its worker.
    matrix: {api: [driver], cuda: [12]}
    xfail: {type: cuda_error, error: none, backend: gpu, strict: false, reason: The call succeeds and writes nothing.}
    steps:
      - *bytes
      - *create
      - {call: {function: cuTexObjectGetResourceViewDesc, args: [{save: found}, texture]}, error: invalid_value}
      - *destroy

  - name: destroyed-texture-is-unknown
    about: NVIDIA's driver looks a texture up, and no longer finds one that was destroyed.
    tags: [observed]
    steps:
      - [*bytes, *create, *destroy]
      - call:
          function: {runtime: cudaGetTextureObjectResourceDesc, driver: cuTexObjectGetResourceDesc}
          args: [{save: found}, texture]
        error: invalid_value

  - name: misaligned-memory-is-refused
    about: NVIDIA's driver refuses a texture whose memory does not start at the device's alignment.
    tags: [observed]
    requires: attr.texture_alignment > 4
    steps:
      - alloc: {name: whole, kind: device, size: 1KiB}
      - view: {name: elements, of: whole, offset: 4, size: 8}
      - {<<: *create, error: invalid_value}
