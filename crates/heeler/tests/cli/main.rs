//! The binary, end to end. One test binary, because each costs a link.

mod harness;

mod apply;
mod asks;
mod attach;
mod authority;
mod backup;
mod bench;
mod budget;
mod channels;
mod config;
mod daemon;
mod demo;
mod devices;
mod dialect;
mod exec;
mod failures;
mod mcp;
mod needs;
mod notices;
mod openapi;
mod push;
mod real_agents;
mod recovery;
mod resume;
mod run;
mod sessions;
mod store;
mod terminal;
mod top;
mod upkeep;
mod usage;
mod watching;
mod websocket;
mod workflows;
mod worktrees;
