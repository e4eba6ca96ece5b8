//! Arguments; one file a command.

/// Runs the `cuspec` command line on this process's arguments.
pub fn main() -> std::process::ExitCode {
    todo!()
}
