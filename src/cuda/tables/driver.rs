//! The driver's calls that the runtime spells differently, and those that only the harness makes.

use std::ffi::{c_char, c_void};

use cudarc::driver::sys::*;

use super::{Feature, Status, Symbol, status, table};

type Nodes = *const CUgraphNode;

table! {
    Driver {
        Core in Both {
            cuMemAllocPitch_v2(out: *mut u64, pitch: *mut u64, width: u64, rows: u64, element: u32) [3020];
            cuArray3DCreate_v2(out: *mut CUarray, shape: *const CUDA_ARRAY3D_DESCRIPTOR) [3020];
            cuPointerGetAttributes(count: u32, attributes: *const CUpointer_attribute, out: *const *mut u32, at: u64)
                [7000];

            cuMemcpy(to: u64, from: u64, size: u64) [4000 ptds];
            cuMemcpyAsync(to: u64, from: u64, size: u64, stream: CUstream) [4000 ptsz];
            cuMemcpyHtoD_v2(to: u64, from: u64, size: u64) [3020 ptds];
            cuMemcpyHtoDAsync_v2(to: u64, from: u64, size: u64, stream: CUstream) [3020 ptsz];
            cuMemcpyDtoH_v2(to: u64, from: u64, size: u64) [3020 ptds];
            cuMemcpyDtoHAsync_v2(to: u64, from: u64, size: u64, stream: CUstream) [3020 ptsz];
            cuMemcpyDtoD_v2(to: u64, from: u64, size: u64) [3020 ptds];
            cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: u64, stream: CUstream) [3020 ptsz];
            cuMemcpyPeer(to: u64, to_context: CUcontext, from: u64, from_context: CUcontext, size: u64) [4000 ptds];
            cuMemcpyPeerAsync(
                to: u64, to_context: CUcontext, from: u64, from_context: CUcontext, size: u64, stream: CUstream
            ) [4000 ptsz];
            cuMemcpy2DUnaligned_v2(copy: *const CUDA_MEMCPY2D) [3020 ptds];
            cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream) [3020 ptsz];
            cuMemcpy3D_v2(copy: *const CUDA_MEMCPY3D) [3020 ptds];
            cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream) [3020 ptsz];
            cuMemcpy3DPeer(copy: *const CUDA_MEMCPY3D_PEER) [4000 ptds];
            cuMemcpy3DPeerAsync(copy: *const CUDA_MEMCPY3D_PEER, stream: CUstream) [4000 ptsz];

            cuMemsetD8_v2(at: u64, value: u8, count: u64) [3020 ptds];
            cuMemsetD16_v2(at: u64, value: u16, count: u64) [3020 ptds];
            cuMemsetD32_v2(at: u64, value: u32, count: u64) [3020 ptds];
            cuMemsetD8Async(at: u64, value: u8, count: u64, stream: CUstream) [3020 ptsz];
            cuMemsetD16Async(at: u64, value: u16, count: u64, stream: CUstream) [3020 ptsz];
            cuMemsetD32Async(at: u64, value: u32, count: u64, stream: CUstream) [3020 ptsz];
            cuMemsetD2D8_v2(at: u64, pitch: u64, value: u8, count: u64, rows: u64) [3020 ptds];
            cuMemsetD2D16_v2(at: u64, pitch: u64, value: u16, count: u64, rows: u64) [3020 ptds];
            cuMemsetD2D32_v2(at: u64, pitch: u64, value: u32, count: u64, rows: u64) [3020 ptds];
            cuMemsetD2D8Async(at: u64, pitch: u64, value: u8, count: u64, rows: u64, stream: CUstream) [3020 ptsz];
            cuMemsetD2D16Async(at: u64, pitch: u64, value: u16, count: u64, rows: u64, stream: CUstream) [3020 ptsz];
            cuMemsetD2D32Async(at: u64, pitch: u64, value: u32, count: u64, rows: u64, stream: CUstream) [3020 ptsz];
        }
        Kernels in Both {
            cuLaunchKernel(
                function: CUfunction, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
                shared: u32, stream: CUstream, arguments: *mut *mut c_void, extra: *mut *mut c_void
            ) [4000 ptsz];
        }
        Graphs in Both {
            cuGraphAddKernelNode_v2(
                out: *mut CUgraphNode, graph: CUgraph, after: Nodes, count: u64, p: *const CUDA_KERNEL_NODE_PARAMS
            ) [12000];
            cuGraphKernelNodeSetParams_v2(node: CUgraphNode, p: *const CUDA_KERNEL_NODE_PARAMS) [12000];
            cuGraphExecKernelNodeSetParams_v2(exec: CUgraphExec, node: CUgraphNode, p: *const CUDA_KERNEL_NODE_PARAMS)
                [12000];
            cuGraphAddMemcpyNode(
                out: *mut CUgraphNode, graph: CUgraph, after: Nodes, count: u64, p: *const CUDA_MEMCPY3D,
                context: CUcontext
            ) [10000];
            cuGraphMemcpyNodeSetParams(node: CUgraphNode, p: *const CUDA_MEMCPY3D) [10000];
            cuGraphExecMemcpyNodeSetParams(
                exec: CUgraphExec, node: CUgraphNode, p: *const CUDA_MEMCPY3D, context: CUcontext
            ) [10020];
            cuGraphAddMemsetNode(
                out: *mut CUgraphNode, graph: CUgraph, after: Nodes, count: u64, p: *const CUDA_MEMSET_NODE_PARAMS,
                context: CUcontext
            ) [10000];
            cuGraphMemsetNodeSetParams(node: CUgraphNode, p: *const CUDA_MEMSET_NODE_PARAMS) [10000];
            cuGraphExecMemsetNodeSetParams(
                exec: CUgraphExec, node: CUgraphNode, p: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext
            ) [10020];
        }
        Conditionals in Both {
            cuGraphConditionalHandleCreate(out: *mut u64, graph: CUgraph, context: CUcontext, default: u32, flags: u32)
                [12030];
        }
    }
}

table! {
    /// What no step calls: devices, contexts, modules, and the harness's own questions.
    System {
        Core in Both {
            cuDeviceGetCount(out: *mut i32) [2000];
            cuDeviceGet(out: *mut i32, ordinal: i32) [2000];
            cuDeviceGetName(out: *mut u8, size: i32, device: i32) [2000];
            cuDeviceTotalMem_v2(out: *mut u64, device: i32) [3020];
            cuDeviceGetAttribute(out: *mut i32, attribute: u32, device: i32) [2000];
            cuDevicePrimaryCtxRetain(out: *mut CUcontext, device: i32) [7000];
            cuCtxSetCurrent(context: CUcontext) [4000];
            cuMemGetInfo_v2(free: *mut u64, total: *mut u64) [3020];
            cuMemHostGetDevicePointer_v2(out: *mut u64, at: u64, flags: u32) [3020];
        }
        VirtualMemory in Both {
            cuMemGetAllocationGranularity(out: *mut u64, properties: *const CUmemAllocationProp, option: u32) [10020];
        }
        Kernels in Both {
            cuLibraryLoadData(
                out: *mut CUlibrary, image: *const u8, jit_options: *const CUjit_option, jit_values: *mut u64,
                jit_count: u32, options: *const CUlibraryOption, values: *mut u64, count: u32
            ) [12000];
            cuLibraryGetKernel(out: *mut CUkernel, library: CUlibrary, name: *const c_char) [12000];
            cuKernelGetFunction(out: *mut CUfunction, kernel: CUkernel) [12000];
            cuModuleLoadDataEx(
                out: *mut CUmodule, image: *const u8, count: u32, options: *const CUjit_option, values: *mut u64
            ) [2010];
        }
        // CUDA 12's form, which every supported driver has.
        Graphs in V12 {
            cuStreamGetCaptureInfo_v2(
                stream: CUstream, capture_status: *mut u32, id: *mut u64, graph: *mut CUgraph, last: *mut Nodes,
                count: *mut u64
            ) [11030];
        }
    }
}
