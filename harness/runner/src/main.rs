//! The `armrepro` command.

fn main() -> std::process::ExitCode {
    armrepro::main()
}
