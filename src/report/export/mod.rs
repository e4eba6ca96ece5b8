//! An instance to one self-contained CUDA C++ file.

use crate::plan::Instance;

/// The program's text. `notes` are sentences for its heading, such as the model's warning about a race.
pub fn program(_id: &str, _instance: &Instance, _notes: &[String]) -> String {
    todo!()
}
