//! The rules that decide when a person is needed.

mod command;
mod diagnostic;
mod fact;
mod feed;
pub mod looping;
mod reading;
mod replay;
mod report;
mod rules;
mod step;
#[cfg(test)]
mod tests;
mod tuning;

pub use fact::{Fact, Identity, Tie};
pub use reading::{PullRequest, PullRequestState, Reading};
pub use replay::{Replay, Replayed};
pub use report::{News, Tiding};
pub use rules::LOW_DISK;
pub(crate) use rules::Rules;
pub use step::{Step, StepKind};
pub use tuning::{Remedy, Tuning};
