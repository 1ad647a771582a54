//! `armrepro new`, `armrepro build` and Bicep input, through the real binary.
//!
//! Tests that need Bicep 0.29.47 are listed as ignored where it is not found.

mod compiled;
mod evidence;
mod findings;
mod inputs;
mod new;
mod placeholders;
mod real_bicep;
mod workspace;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// A test with its name.
type Test = (&'static str, fn());

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub(crate) const TESTS: &[crate::Test] = &[$((stringify!($test), $test)),*];
    };
}
pub(crate) use tests;

fn main() -> ExitCode {
    let has_bicep = real_bicep::real_bicep().is_some();
    let groups = [
        ("new", new::TESTS, false),
        ("findings", findings::TESTS, false),
        ("placeholders", placeholders::TESTS, false),
        ("evidence", evidence::TESTS, false),
        ("compiled", compiled::TESTS, !has_bicep),
    ];
    let trials = groups.into_iter().flat_map(|(group, tests, ignored)| {
        tests.iter().map(move |&(name, test)| {
            let run = move || {
                test();
                Ok(())
            };
            Trial::test(format!("{group}::{name}"), run).with_ignored_flag(ignored)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
