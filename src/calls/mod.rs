//! The CUDA calls that each step makes, as plain data.
//!
//! [`Lowering`] turns a step into [`Action`]s, most of which are a [`CudaCall`] to a function of
//! the [`crate::catalogue`]. The GPU backend makes these calls, the export and the trace print
//! them, and the reports count them. Nothing here touches CUDA.

mod action;
mod blame;
#[cfg(test)]
mod coverage;
mod lower;
mod lowered;
mod outputs;
mod print;
#[cfg(test)]
mod tests;
mod value;

pub use crate::catalogue::Function;
pub use action::{Action, CudaCall, Handling, Meaning, Reading, Relation, Test};
pub use blame::{
    Culprit, call_behind_crash, last_wait, last_writer, main_call, node_call, only_refused,
    provider, suspects,
};
pub use lower::{
    Lowering, Surface3d, array_shape, driver_copy_2d, driver_copy_3d, functions,
    physical_properties, reaches_the_runtime, stream_value,
};
pub use lowered::LoweredInstance;
pub use outputs::Output;
pub(crate) use value::values;
pub use value::{BuiltIn, KernelRef, Slot, Value};
