//! A keeper is the small parent of one agent process. It owns the pipes and the process tree, and
//! outlives the daemon.
//!
//! The daemon sends frames over the keeper's socket. The keeper puts them and the agent's lines
//! into one spool, and answers only with a byte that says "read on". Nothing in it knows a protocol.

mod agent;
mod folder;
mod frame;
mod link;
mod revival;
mod serve;
mod spool;
mod tree;

use std::path::PathBuf;
use std::process::ExitCode;

use heeler_core::api::Environment;
use heeler_home::Home;
use serde::{Deserialize, Serialize};

pub(crate) use folder::{Folder, Tag};
pub(crate) use link::Link;
pub(crate) use revival::Revival;
pub(crate) use spool::{Census, Ending, Entry, Exit, Record};

/// Covers the frames, the spool and the notes in it.
const VERSION: u32 = 1;

/// What a keeper runs. It holds secrets, so it is never spooled.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub home: Home,
    pub heeler: PathBuf,
    pub command: Vec<String>,
    pub directory: PathBuf,
    /// Hide the home's store and config, but for this folder of the agent's own files.
    #[serde(default)]
    pub shield: Option<PathBuf>,
    /// End when the pool that started it does.
    #[serde(default)]
    pub tethered: bool,
    pub environment: Environment,
}

/// All of `heeler keeper FOLDER`, whose standard input is the socket that it listens on.
pub fn main() -> ExitCode {
    let served = match std::env::args_os().nth(2) {
        Some(folder) => serve::serve(Folder::at(folder.into())),
        None => Err(std::io::Error::other("no folder given")),
    };
    served.map_or_else(
        |error| {
            eprintln!("heeler keeper: {error}. Only heeler's daemon starts keepers.");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
