//! The rules that decide when a person is needed.

pub mod diagnostic;
pub mod looping;
mod step;

pub use step::{Step, StepKind};
