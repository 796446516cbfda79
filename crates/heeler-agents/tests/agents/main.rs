//! Each adapter against its real agent.

mod codex;
mod driver;
mod rpc;
mod scripted;
