//! The daemon: the loop that joins core, store, scripts and agents, and the API in front of it.

mod agent_files;
mod api;
mod attach;
mod backlog;
mod cluster;
mod config;
mod daemon;
mod delivery;
mod engine;
mod listen;
mod nats;
mod panel;
mod permission_tool;
mod post;
mod probe;
mod random;
mod runner;
mod serve;
mod transcript;
mod upkeep;

pub use cluster::probe_cluster;
pub use config::{agents, schema as config_schema, tuning};
pub use daemon::Daemon;
pub use random::new_id;
pub use runner::work_as_runner;
pub use serve::serve;
pub use upkeep::restore;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
