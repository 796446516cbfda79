//! The rules that decide when a person is needed.

mod command;
pub mod diagnostic;
mod fact;
pub mod looping;
mod reading;
mod step;

pub use fact::{Fact, Identity, Tie};
pub use reading::{PullRequest, PullRequestState, Reading};
pub use step::{Step, StepKind};
