//! `cuspec watch`: the races of a program that nobody has rewritten.
//!
//! ```text
//! program -> shim -> ring -> record -> effects -> tasks -> order::Detector -> findings
//! ```
//!
//! | file | job |
//! |---|---|
//! | `shim/`, `functions`, `install` | The library in the program, what it records, and its folder |
//! | `session`, `ring`, `record`, `argument` | Running the program, and reading what its processes record |
//! | `process/`, `task`, `tracker/` | One process's calls, as work for the detector |
//! | `memory`, `streams`, `graphs` | What addresses and handles stand for |
//! | `kernels`, `probe`, `guards`, `unseen` | What kernels and the host touch, and ordering that is hidden |
//! | `site`, `source`, `findings` | Where an access is in the user's code, and the races by line |
//! | `outcome`, `diagnostic`, `spec` | A race as a record, in words, and as a spec |
//! | `show`, `delays` | Running the program again so that a race shows |
//!
//! Every rule of ordering is the detector's. The shim waits for an answer to some records, which it
//! is then said to *ask* about. An answer is a list of actions: guards, samples and holds.

mod argument;
mod delays;
mod diagnostic;
mod findings;
mod functions;
mod graphs;
mod guards;
mod install;
mod kernels;
mod memory;
mod outcome;
mod probe;
mod process;
mod record;
mod ring;
mod session;
mod show;
mod site;
mod source;
mod spec;
mod streams;
mod task;
mod tracker;
mod unseen;

pub use delays::Delay;
pub use outcome::{Options, watch};
pub use session::{Program, WatchError};
