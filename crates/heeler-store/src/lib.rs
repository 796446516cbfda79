//! The store: one SQLite file of events, and of the listings derived from them.

mod backup;
mod column;
mod notice;
mod open;
mod read;
mod upkeep;
mod write;

use std::path::PathBuf;

use heeler_core::refusal::{Code, Refusal};
use rusqlite::{Connection, ErrorCode};

/// Every call blocks, so it belongs on a thread of its own.
pub struct Store {
    connection: Connection,
    path: PathBuf,
}

/// What a listing is of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Run,
    Session,
    Ask,
    Remains,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Session => "session",
            Self::Ask => "ask",
            Self::Remains => "remains",
        }
    }
}

/// The owner of events that belong to no run or session.
const MACHINE: &str = "";

fn refusal(path: &std::path::Path, error: &rusqlite::Error) -> Refusal {
    let path = path.display();
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            Code::Store.because(format!("the store {path} is damaged: {error}")).hint(
                "it is left as it is; `heeler restore` a backup, or move it away to start afresh",
            )
        }
        Some(_) => Code::Store.because(format!("the store {path} cannot be used: {error}")).hint(
            "free some disk space, or check its permissions; work goes on once it can be written",
        ),
    }
}

impl Store {
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Refusal> {
        work(&self.connection).map_err(|error| refusal(&self.path, &error))
    }
}
