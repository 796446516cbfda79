//! The pure core of heeler: no I/O, no async, no clock and no randomness of its own.

pub mod agent;
pub mod api;
pub mod ask;
pub mod attach;
pub mod authority;
pub mod digest;
pub mod id;
pub mod json;
pub mod refusal;
pub mod run;
pub mod schema;
pub mod script;
pub mod session;
pub mod text;
pub mod time;
pub mod usage;
