//! Runs coding agents: an adapter for each wire protocol, a keeper for each process, and the pool
//! that joins them.

pub mod adapter;
pub mod exec;
pub mod hook;
pub mod keeper;
mod os;
mod pool;
mod surrogate;
pub mod trace;
pub mod worktree;

pub use os::{Awake, disk, free_memory, is_memory_critical, memory, until_removed};
pub use pool::{Caller, Pool};
