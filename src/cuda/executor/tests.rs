//! The executor against functions written in Rust, with cudarc's own structs.

use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUDA_MEM_ALLOC_NODE_PARAMS;
use cudarc::runtime::sys::dim3;

use super::*;
use crate::calls::{CudaCall, Function, Slot, Value, values};
use crate::catalogue::EntryPoint;
use crate::catalogue::names::*;
use crate::exec::CallError;
use crate::plan::BufferId;
use crate::spec::ErrorCode;
use crate::spec::words::{Cuda, ElementType};

static SEEN: Mutex<String> = Mutex::new(String::new());

extern "C" fn launch(
    kernel: u64,
    grid: dim3,
    block: dim3,
    arguments: &[&u64; 2],
    shared: u64,
    stream: u64,
) -> u32 {
    let shape = [grid, block].map(|dim3 { x, y, z }| [x, y, z]);
    *SEEN.lock().unwrap() = format!("{kernel} {shape:?} {arguments:?} {shared} {stream}");
    ErrorCode::NOT_READY.0
}

extern "C" fn add_allocation(
    node: &mut u64,
    _: u64,
    after: &[u64; 2],
    count: u64,
    parameters: &mut CUDA_MEM_ALLOC_NODE_PARAMS,
) -> u32 {
    *node = after[0] + after[1] + count;
    parameters.dptr = parameters.bytesize as u64 + parameters.poolProps.location.id as u64;
    0
}

/// It takes each argument as a whole word, so the bits above a narrow one show.
extern "C" fn copy(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, kind: u64, stream: u64) -> u32 {
    u32::from([a, b, c, d, e, f, kind, stream] != [1, 2, 3, 4, 5, u64::MAX, 0xFFFF_FFFF, 8])
}

struct Library;

impl EntryPoints for Library {
    fn find(&self, function: Function, _: &EntryPoint, per_thread: bool) -> Option<usize> {
        match function {
            _ if function == cudaLaunchKernel && per_thread => Some(launch as *const () as usize),
            _ if function == cuGraphAddMemAllocNode => Some(add_allocation as *const () as usize),
            _ if function == cudaMemcpy2DAsync => Some(copy as *const () as usize),
            _ => None,
        }
    }
}

fn call(function: Function, arguments: Vec<Value>, slots: &mut Slots) -> Result<(), CallError> {
    let executor = Executor::new(Arc::new(Library), Cuda::V13, true);
    let call = CudaCall {
        function,
        arguments,
    };
    // SAFETY: the functions above follow only pointers that the frame makes.
    unsafe { executor.execute(&call, slots, Caller::HARNESS) }
}

#[test]
fn structs_pass_by_value_and_kernel_arguments_by_pointer() {
    let buffer = BufferId(1);
    let mut slots = Slots::default();
    slots.set(Slot::Buffer(buffer), 1000);
    slots.set(Slot::Pitch(buffer), 100);
    let inside = Value::Within {
        buffer,
        rows: 2,
        bytes: 3,
    };
    let arguments = Value::Arguments(vec![inside, Value::Element(ElementType::U32, 9)]);
    let grid = values!["x": 1, "y": 2, "z": 3];
    let block = values!["x": 4, "z": 6];
    let all = values![
        Value::Address(7),
        grid,
        block,
        arguments,
        8,
        cudaStreamPerThread
    ];
    assert_eq!(
        call(cudaLaunchKernel, all, &mut slots),
        Err(CallError::Returned(ErrorCode::NOT_READY))
    );
    assert_eq!(
        *SEEN.lock().unwrap(),
        "7 [[1, 2, 3], [4, 0, 6]] [1203, 9] 8 2"
    );
}

#[test]
fn eight_words_arrive_in_order_and_at_their_own_widths() {
    let all = [1, 2, 3, 4, 5, -1, -1, 8].map(Value::Number).to_vec();
    assert_eq!(call(cudaMemcpy2DAsync, all, &mut Slots::default()), Ok(()));
}

#[test]
fn results_reach_their_slots() {
    let mut slots = Slots::default();
    let properties = values!["location": values!["id": 5]];
    let parameters =
        values!["poolProps": properties, "bytesize": 60, "dptr": Value::Written(Slot::File)];
    let after = Value::Array(values![Value::Address(10), Value::Address(20)]);
    let all = values![
        Value::Out(Slot::NumaNode),
        Value::NULL,
        after,
        2,
        parameters
    ];
    assert_eq!(call(cuGraphAddMemAllocNode, all, &mut slots), Ok(()));
    assert_eq!(
        [Slot::NumaNode, Slot::File].map(|slot| slots.get(slot)),
        [32, 65]
    );
}

#[test]
fn an_absent_function_is_not_supported() {
    assert_eq!(
        call(cuCtxSynchronize, vec![], &mut Slots::default()),
        Err(CallError::Returned(ErrorCode::NOT_SUPPORTED))
    );
}
