about: Every form of argument that a `call` takes.
kernels:
  put:
    ptx: |
      .version 7.0
      .target sm_50
      .address_size 64
      .visible .entry put(.param .u64 at, .param .u32 value) {
        .reg .u64 %address;
        .reg .u32 %word;
        ld.param.u64 %address, [at];
        ld.param.u32 %word, [value];
        st.u32 [%address], %word;
        ret;
      }
cases:
  - name: saved-numbers
    steps:
      - call:
          function: {runtime: cudaMemGetInfo, driver: cuMemGetInfo}
          args: [{save: left}, {save: total}]
      - expect: {value: left, is: {at_least: 1, at_most: total}}
      - expect: {value: total, is: {not: 0}}

  - name: flags-and-handles
    steps:
      - stream: s
      - call:
          function: {runtime: cudaEventCreateWithFlags, driver: cuEventCreate}
          args:
            - {save: made}
            - runtime: [cudaEventDisableTiming, cudaEventBlockingSync]
              driver: [CU_EVENT_DISABLE_TIMING, CU_EVENT_BLOCKING_SYNC]
      - call: {function: {runtime: cudaEventRecord, driver: cuEventRecord}, args: [made, s]}
      - call: {function: {runtime: cudaEventRecord, driver: cuEventRecord}, args: [nullptr, s]}
        error: any
      - call: {function: {runtime: cudaEventDestroy, driver: cuEventDestroy}, args: [made]}

  - name: structs
    matrix: {api: [driver]}
    steps:
      - call:
          function: cuArrayCreate
          args: [{save: image}, {Width: 64, Height: 4, Format: CU_AD_FORMAT_FLOAT, NumChannels: 2}]
      - call: {function: cuArrayGetDescriptor, args: [{save: shape}, image]}
      - call: {function: cuArrayCreate, args: [{save: twin}, shape]}
      - call: {function: cuArrayDestroy, args: [twin]}
      - call: {function: cuArrayDestroy, args: [image]}
      - expect: {value: shape.Width, is: 64}
      - expect: {value: shape.Format, is: CU_AD_FORMAT_FLOAT}

  - name: addresses
    matrix: {api: [driver]}
    steps:
      - alloc: {name: dev, kind: device, size: 4KiB}
      - alloc: {name: rows, kind: pitched, extent: [16, 4]}
      - view: {name: part, of: dev, offset: 256}
      - call: {function: cuMemGetAddressRange, args: [{save: base}, nullptr, part]}
      - expect: {value: base, is: dev}
      - call:
          function: cuPointerGetAttributes
          args:
            - 2
            - [CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL]
            - [{save: owner, as: u64}, {save: ordinal, as: i32}]
            - part
      - expect: {value: owner, is: context}
      - expect: {value: ordinal, is: device}
      - call: {function: cuMemsetD2D8, args: [{out: rows}, rows.pitch, 7, 16, 4]}
      - sync: default
      - expect: {buffer: rows, equals: 7}

  - name: typed-values
    steps:
      - pool: {name: p, max_size: 2MiB}
      - call:
          function: {runtime: cudaMemPoolSetAttribute, driver: cuMemPoolSetAttribute}
          args:
            - p
            - {runtime: cudaMemPoolAttrReleaseThreshold, driver: CU_MEMPOOL_ATTR_RELEASE_THRESHOLD}
            - {u64: 1MiB}
      - expect: {pool: p, release_threshold: 1MiB}

  - name: lists-and-nodes
    steps:
      - graph: {name: g, nodes: [{empty: {}, id: top}, {empty: {}, id: below}]}
      - call:
          function: {runtime: cudaGraphGetRootNodes, driver: cuGraphGetRootNodes}
          args: [g, {save: roots, count: 2}, {save: found, initial: 2}]
      - expect: {value: found, is: 1}
      - expect: {value: roots.0, is: top}
      - call:
          function: {runtime: cudaGraphAddEmptyNode, driver: cuGraphAddEmptyNode}
          args: [{save: last}, g, [roots.0, g.below], 2]

  - name: text-and-floats
    matrix: {api: [driver]}
    steps:
      - call: {function: cuDeviceGetByPCIBusId, args: [{save: found}, 'no "such" bus']}
        error: any
      - [event: start, event: end, record: start, record: end, sync: end]
      - call: {function: cuEventElapsedTime, args: [{save: elapsed}, start, end]}
      - expect: {value: elapsed, is: {at_least: 0, at_most: 5000.5}}

  - name: kernel-arguments
    steps:
      - alloc: {name: word, kind: device, size: 4, fill: 0}
      - stream: s
      - call:
          function: {runtime: cudaLaunchKernel, driver: cuLaunchKernel}
          args:
            runtime: [put, {x: 1, y: 1, z: 1}, {x: 1, y: 1, z: 1}, [{out: word}, {u32: 9}], 0, s]
            driver: [put, 1, 1, 1, 1, 1, 1, 0, s, [{out: word}, {u32: 9}], nullptr]
      - sync: s
      - expect: {buffer: word, equals: {u32: 9}}

  - name: leaves-a-capture-open
    matrix: {api: [driver]}
    steps:
      - stream: {name: s}
      - call: {function: cuStreamBeginCapture, args: [s, CU_STREAM_CAPTURE_MODE_GLOBAL]}

  - name: leaves-no-context-current
    matrix: {api: [driver]}
    steps:
      - call: {function: cuCtxSetCurrent, args: [nullptr]}
