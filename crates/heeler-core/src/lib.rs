//! The pure core of heeler: no I/O, no async, no clock and no randomness of its own.

pub mod agent;
pub mod api;
pub mod apply;
pub mod ask;
pub mod attach;
pub mod authority;
pub mod batch;
pub mod budget;
pub mod card;
pub mod command;
pub mod digest;
pub mod exec;
pub mod id;
pub mod json;
pub mod machine;
pub mod need;
pub mod notice;
pub mod openapi;
pub mod oversight;
mod recover;
pub mod refusal;
pub mod run;
pub mod schema;
pub mod script;
pub mod session;
pub mod settings;
mod state;
pub mod table;
pub mod text;
pub mod time;
mod timer;
pub mod upkeep;
pub mod usage;
pub mod work;
pub mod worktree;

pub use state::Core;
