//! The `shm` command.

fn main() -> std::process::ExitCode {
    shm_cli::main()
}
