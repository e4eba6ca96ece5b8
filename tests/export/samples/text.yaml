about: Names and text that C++ would take for code.
env:
  QUOTED: "a \"b\" \\ ??/ )\" \n */ é"
kernels:
  read:
    cuda: &both |
      #define CHECK 3
      #define finish(x) (x * CHECK)
      typedef unsigned uint32_t;
      extern "C" __global__ void read(uint32_t* out, float scale, long long shift) {
          out[threadIdx.x] = finish(scale) + shift;
      }
      extern "C" {
      __global__ void fill_kernel(uint32_t* out) { out[threadIdx.x] += 1; }
      }
  fill_kernel: {cuda: *both}
  store:
    ptx: |
      // "quotes", )" and ??/ stay text.
      .version 7.0
      .target sm_52
      .address_size 64
      .visible .entry store(.param .u64 out, .param .u32 value) {
          .reg .u64 %out;
          .reg .u32 %value;
          ld.param.u64 %out, [out];
          ld.param.u32 %value, [value];
          st.u32 [%out], %value;
          ret;
      }
cases:
  - name: names
    steps:
      - alloc: {name: int, kind: device, size: 16, fill: 1} # a line splice \
      - alloc: {name: errno, kind: pinned, size: 16, fill: 2} # and its trigraph ??/
      - alloc: {name: params, kind: pageable, size: 16, fill: 3} # /* {{ open {
      - alloc: {name: EOF, kind: device, size: 16}
      - alloc: {name: cudaMalloc, kind: pinned, size: 16}
      - alloc: {name: check, kind: device, size: 16}
      - stream: {name: context}
      - event: {name: finish}
      - copy_3d: {from: int, to: errno, extent: [4, 2, 2], stream: context}
      - record: {event: finish, stream: context}
      - sync: finish
      - expect: {buffer: errno, equals: 1}
      - free: params
      - alloc: {name: params, kind: pageable, size: 16, fill: 4}
      - expect: {buffer: params, equals: 4}

  - name: own-kernels
    steps:
      - alloc: {name: out, kind: device, size: 16, fill: 0}
      - alloc: {name: one, kind: device, size: 4, fill: 0}
      - launch: {kernel: read, grid: 1, block: [4, 1, 1], args: [{out: out}, {f32: 2.5}, {i64: -1}]}
      - launch: {kernel: fill_kernel, grid: 1, block: 4, args: [{inout: out}]}
      - graph:
          name: g
          nodes:
            - launch: {kernel: store, grid: [1, 2, 1], block: 1, args: [{out: one}, {u32: 9}]}
      - instantiate: {name: x, graph: g}
      - launch: {graph: x}
      - launch: {kernel: store, grid: 1, block: 1, args: [{out: one}, {u32: 9}]}
      - sync: default
      - expect: {buffer: out, equals: {u32: 7}}
      - expect: {buffer: one, equals: {u32: 9}}
