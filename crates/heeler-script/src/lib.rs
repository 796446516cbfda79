//! The workflow dialect on QuickJS: finds scripts, checks them and runs them.
//!
//! Every call is synchronous. What passes between a [`Script`] and its caller is in
//! [`heeler_core::script`].

mod engine;
mod library;
mod source;

pub use engine::{Leash, STACK_BYTES, Script};
pub use library::{DECLARATIONS, Library, WorkflowView, folders};
pub use source::{named_agents, parse, plainly_isolates, read};
