//! The pool and its keepers, with real processes.

mod callers;
mod faults;
mod placing;
mod recovery;
mod revival;
mod rig;
mod trees;
mod vendors;
mod writing;

use std::process::ExitCode;

/// Defines a module's tests, and lists them in its `TESTS`.
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        pub const TESTS: &[(&str, fn())] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
        $(fn $name() $body)*
    };
}
use tests;

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("keeper") => return heeler_agents::keeper::main(),
        Some("daemon") => return revival::daemon(),
        _ => {}
    }
    let modules = [
        callers::TESTS,
        faults::TESTS,
        placing::TESTS,
        recovery::TESTS,
        revival::TESTS,
        trees::TESTS,
        vendors::TESTS,
        writing::TESTS,
    ];
    let trials = modules.concat().into_iter().map(|(name, test)| {
        let name = name.trim_start_matches("pool::");
        // The sandbox finds a test by its thread's name.
        let thread = std::thread::Builder::new().name(name.to_owned());
        libtest_mimic::Trial::test(name, move || {
            thread.spawn(test)?.join().map_err(|_| "it panicked, as shown above".into())
        })
    });
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.collect()).exit_code()
}
