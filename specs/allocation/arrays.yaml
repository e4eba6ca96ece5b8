# yaml-language-server: $schema=../cuspec.schema.json
about: CUDA arrays, whose layout is hidden.
source: CUDA Runtime API, cudaMallocArray and cudaMalloc3DArray
matrix: {ptds: [off]}
cases:
  - name: an-array-of-any-shape-keeps-its-elements
    about: No side need be a power of two, or more than one element long.
    matrix: {width: [1, 67], rows: [1, 19], slices: [1, 3]}
    steps:
      - alloc: {name: src, kind: pinned, size: width * rows * slices, fill: {random: 1}}
      - alloc: {name: got, kind: pinned, size: width * rows * slices}
      - alloc: {name: texels, kind: array, extent: [width, rows, slices]}
      - copy_3d: {from: src, to: texels}
      - copy_3d: {from: texels, to: got}
      - expect: {buffer: got, equals: src}

  - name: live-arrays-share-no-element
    about: Small arrays that are alive together each keep their own contents.
    steps:
      - repeat:
          times: 4
          steps:
            - alloc: {name: "src{{ i }}", kind: pinned, size: 65 * 9, fill: {random: i}}
            - alloc: {name: "texels{{ i }}", kind: array, extent: [65, 9]}
            - copy_2d: {from: "src{{ i }}", to: "texels{{ i }}"}
      - repeat:
          times: 4
          steps:
            - expect: {buffer: "texels{{ i }}", equals: {random: i}}

  - name: a-2d-array-may-be-65536-wide
    about: Every device that CUDA 12 supports takes a 2D array of this width, and can reach its far corner.
    source: CUDA C++ Programming Guide, Features and Technical Specifications
    steps:
      - alloc: {name: texels, kind: array, extent: [65536, 2], fill: 0}
      - alloc: {name: src, kind: pinned, size: 2, fill: {u8: [7, 8]}}
      - alloc: {name: got, kind: pinned, size: 8}
      - copy_2d: {from: src, to: texels, to_origin: [65534, 1], extent: [2, 1]}
      - copy_2d: {from: texels, to: got, from_origin: [65532, 0], extent: [4, 2]}
      - expect: {buffer: got, equals: {u8: [0, 0, 0, 0, 0, 0, 7, 8]}}
