//! Each adapter against its real agent.

mod claude;
mod codex;
mod driver;
mod fuzz;
mod mcp;
mod rpc;
mod scripted;
