# yaml-language-server: $schema=../cuspec.schema.json
# The model checks the ordering of a file's own kernels but cannot know their results, so it reports these `unmodelled`.
kernels:
  coordinates:
    cuda: |
      extern "C" __global__ void coordinates(unsigned *out) {
        unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
        unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
        unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
        unsigned index = (z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x;
        atomicAdd(&out[index], index + 1);
      }
  widen:
    ptx: |
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .entry widen(.param .u8 a, .param .u64 b, .param .u16 c, .param .f64 d, .param .u32 e, .param .u64 out)
      {
        .reg .u64 %out, %value;
        .reg .f64 %real;
        ld.param.u64 %out, [out];
        ld.param.u8 %value, [a];
        st.u64 [%out], %value;
        ld.param.u64 %value, [b];
        st.u64 [%out+8], %value;
        ld.param.u16 %value, [c];
        st.u64 [%out+16], %value;
        ld.param.f64 %real, [d];
        cvt.rzi.u64.f64 %value, %real;
        st.u64 [%out+24], %value;
        ld.param.u32 %value, [e];
        st.u64 [%out+32], %value;
        ret;
      }
matrix: {cuda: [12], ptds: [off]}
cases:
  - name: every-thread-of-a-3d-launch-runs-once
    about: >-
      In a launch with three axes of blocks and of threads, each thread runs exactly once, with its own
      coordinates.
    source: CUDA C++ Programming Guide, Thread Hierarchy
    steps:
      # Each thread adds its index plus 1 to a word that starts at -1.
      - alloc: {name: out, kind: device, size: 4 * 24 * 30, fill: 0xFF}
      - launch: {kernel: coordinates, args: [{inout: out}], grid: [4, 3, 2], block: [5, 2, 3]}
      - sync: default
      - expect: {buffer: out, equals: {ramp: u32}}

  - name: arguments-of-mixed-sizes-arrive-intact
    about: Parameters of different sizes are each placed at their own alignment, and reach the kernel unchanged.
    source: CUDA Driver API, cuLaunchKernel
    steps:
      - alloc: {name: out, kind: device, size: 40}
      - launch:
          kernel: widen
          args: [{u8: 0xA1}, {u64: 0x1122334455667788}, {u16: 0xB2C3}, {f64: 4321.0}, {u32: 0xD4E5F607}, {out: out}]
      - sync: default
      - expect: {buffer: out, equals: {u64: [0xA1, 0x1122334455667788, 0xB2C3, 4321, 0xD4E5F607]}}
