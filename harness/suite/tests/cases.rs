//! Every folder of `cases/`, under the profiles that show its bugs and their fixes.

fn main() -> std::process::ExitCode {
    armrepro::Suite::new("../../cases").main()
}
