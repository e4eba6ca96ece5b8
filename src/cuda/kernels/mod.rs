//! Kernels. Each is loaded once, and before the first step of an instance that launches it, since
//! a kernel's first launch would otherwise wait for those that are running.

mod cache;
mod checked;
mod compiler;
mod fatbin;
mod images;
mod module;
mod nvrtc;
mod ptx;
mod symbols;

pub use cache::Kernels;
pub use checked::CheckedKernels;
pub use compiler::Compiler;
pub use images::Images;
pub use module::Handles;
pub use nvrtc::Nvrtc;
pub use symbols::has_too_many_symbols;
