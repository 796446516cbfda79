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
mod cluster;
mod config;
mod daemon;
mod demo;
mod devices;
mod dialect;
mod doctor;
mod exec;
mod failures;
mod fixture;
mod limits;
#[cfg(target_os = "linux")]
mod load;
mod manual;
mod mcp;
mod needs;
mod notices;
mod openapi;
mod overview;
mod push;
mod real_agents;
mod recovery;
mod resume;
mod run;
mod service;
mod sessions;
mod store;
mod terminal;
mod top;
mod upkeep;
mod usage;
mod watching;
mod websocket;
mod work;
mod workflows;
mod worktrees;
