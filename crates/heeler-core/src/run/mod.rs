//! Runs: one execution of a workflow script each.

mod view;

pub use view::*;
