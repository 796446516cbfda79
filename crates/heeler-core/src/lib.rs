//! The pure core of heeler: no I/O, no async, no clock and no randomness of its own.

pub mod agent;
pub mod api;
pub mod ask;
pub mod attach;
pub mod authority;
pub mod card;
pub mod batch;
pub mod budget;
pub mod command;
pub mod digest;
pub mod machine;
mod recover;
pub mod settings;
mod state;
mod timer;
pub mod work;
pub mod id;
pub mod json;
pub mod oversight;
pub mod refusal;
pub mod run;
pub mod schema;
pub mod script;
pub mod session;
pub mod text;
pub mod time;
pub mod usage;

pub use state::Core;
