//! The `armrepro` command.

/// A large template is many small values, and deploys a fifth faster with this than with glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    armrepro::main()
}
