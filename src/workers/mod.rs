//! Worker processes, which keep a crash or a hang in CUDA away from the run.
//!
//! In the parent, a [`Runner`] has a `dispatcher` hand instances to `lanes` of `worker`s, which a `launcher`
//! starts. In a worker, [`serve`] starts the `backend` and does its `tasks`. They talk by the
//! `protocol`, and the worker shows its `progress` in shared memory, which explains a `loss`. A worker has `children`
//! of its own for an instance's second processes, each of which plays its `part`.

mod backend;
mod children;
mod dispatcher;
mod lanes;
mod launcher;
mod loss;
mod part;
mod progress;
mod protocol;
mod remote;
mod runner;
mod serve;
mod server;
mod tasks;
#[cfg(test)]
mod tests;
mod ticket;
mod worker;
mod wrapper;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backend::{BackendChoice, BackendInfo, BackendRequest, StartError, StartErrorKind};
pub use runner::{Runner, diagnose};
pub use serve::serve;
pub use wrapper::WrapperExit;

/// Locks a mutex even if another thread has panicked with it. That thread reports its own panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
