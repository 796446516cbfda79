//! Tests that hold the manual to the code. Those that need the binary are in `tests/cli`.

mod commands;
mod config;
