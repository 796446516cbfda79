//! Each adapter against its real agent.

mod claude;
mod codex;
mod driver;
mod rpc;
mod scripted;
