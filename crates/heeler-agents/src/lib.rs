//! Runs coding agents: an adapter for each wire protocol, a keeper for each process, and the pool
//! that joins them.

pub mod adapter;
