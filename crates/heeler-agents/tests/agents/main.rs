//! Each adapter against its real agent.

mod claude;
mod codex;
mod driver;
mod mcp;
mod rpc;
mod scripted;
