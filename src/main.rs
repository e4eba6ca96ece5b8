fn main() -> std::process::ExitCode {
    cuspec::main()
}
