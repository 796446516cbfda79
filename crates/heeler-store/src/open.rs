//! Opening a store, and refusing one that must not be written.

use std::path::Path;

use heeler_core::refusal::{Code, Refusal};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, ffi};
use rusqlite_migration::{M, Migrations};

use crate::{Store, refusal};

/// A released step never changes.
const STEPS: &[M] = &[M::up(include_str!("../migrations/1.sql"))];

/// A larger store would delay the start; its damage is refused where it is met.
const LARGEST_CHECKED_PAGES: u64 = 2048;

/// One large commit must not keep its room for ever.
const LARGEST_IDLE_LOG: u32 = 16 << 20;

impl Store {
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        let connection = Connection::open(path).map_err(|error| refusal(path, &error))?;
        let mut store = Self { connection, path: path.into() };
        let version = store.with(inspect)?;
        if version > STEPS.len() {
            let (path, known) = (path.display(), STEPS.len());
            return Err(Code::Store
                .because(format!("the store {path} has format {version}, from a newer heeler; this one knows {known}"))
                .hint("upgrade heeler; the store is left as it is"));
        }
        if version == 0 {
            // Only an empty file can be made one that shrinks.
            store.with(|it| it.pragma_update(None, "auto_vacuum", "INCREMENTAL"))?;
        }
        store.with(make_durable)?;
        Migrations::from_slice(STEPS).to_latest(&mut store.connection).map_err(
            |error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => refusal(path, &err),
                other => Code::Store
                    .because(format!("the store {} cannot be upgraded: {other}", path.display())),
            },
        )?;
        Ok(store)
    }

    /// Reads all of a store for damage, also beside its daemon, and writes nothing.
    pub fn verify(path: &Path) -> Result<(), Refusal> {
        read_only(path).and_then(|it| check_pages(&it)).map_err(|error| refusal(path, &error))
    }
}

pub(crate) fn read_only(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// Gives the format version, and writes nothing.
fn inspect(connection: &Connection) -> rusqlite::Result<usize> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let pages: u64 = connection.pragma_query_value(None, "page_count", |row| row.get(0))?;
    if pages <= LARGEST_CHECKED_PAGES {
        check_pages(connection)?;
    }
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn check_pages(connection: &Connection) -> rusqlite::Result<()> {
    let verdict: String = connection.pragma_query_value(None, "quick_check", |row| row.get(0))?;
    if verdict == "ok" {
        return Ok(());
    }
    Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(verdict)))
}

fn make_durable(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    connection.pragma_update(None, "journal_size_limit", LARGEST_IDLE_LOG)?;
    // Without it, macOS leaves a synced write in the drive's cache.
    connection.pragma_update(None, "fullfsync", true)
}
