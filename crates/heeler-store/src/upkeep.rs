//! Deleting history, and giving its room back.

use heeler_core::id::{AskId, Owner};
use heeler_core::refusal::Refusal;
use heeler_core::time::Time;
use heeler_core::upkeep::Remains;
use rusqlite::Connection;

use crate::{Kind, Store};

/// So few that no commit waits long behind them.
const PAGES_AT_ONCE: u32 = 1024;
const OLD_NOTICES: &str =
    "notices WHERE episode <= ?1 AND NOT live AND coalesce(body ->> 'ended_at', 0) <= ?1";

impl Store {
    pub fn all_remains(&self) -> Result<Vec<Remains>, Refusal> {
        self.column("SELECT view FROM listings WHERE kind = ?", [Kind::Remains.name()])
    }

    pub fn remains(&self, owner: Owner) -> Result<Option<Remains>, Refusal> {
        let sql = "SELECT view FROM listings WHERE kind = ? AND id = ?";
        Ok(self.column(sql, [Kind::Remains.name(), &owner.to_string()])?.pop())
    }

    /// Those that were over by then.
    pub fn count_notices(&self, until: Time) -> Result<u32, Refusal> {
        let sql = format!("SELECT count(*) FROM {OLD_NOTICES}");
        self.with(|connection| connection.query_row(&sql, [until.0], |row| row.get(0)))
    }

    pub fn delete_notices(&self, until: Time) -> Result<(), Refusal> {
        let sql = format!("DELETE FROM {OLD_NOTICES}");
        self.with(|connection| connection.execute(&sql, [until.0]).map(drop))
    }

    pub fn delete_audit(&self, until: Time) -> Result<(), Refusal> {
        let sql = "DELETE FROM audit WHERE body ->> 'at' <= ?";
        self.with(|connection| connection.execute(sql, [until.0]).map(drop))
    }

    /// Cuts some unused pages from the file, and gives their size. 0 once none is left.
    pub fn shrink(&self) -> Result<u64, Refusal> {
        self.with(|connection| {
            let read = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u64>(0));
            let before = read("page_count")?;
            connection.pragma(None, "incremental_vacuum", PAGES_AT_ONCE, |_| Ok(()))?;
            let cut = before - read("page_count")?;
            // That moves the cut from the log to the file. On a full disk a later one does.
            connection.pragma(None, "wal_checkpoint", "PASSIVE", |_| Ok(())).ok();
            Ok(cut * read("page_size")?)
        })
    }
}

pub(crate) fn forget(
    connection: &Connection,
    owner: Owner,
    asks: &[AskId],
) -> rusqlite::Result<()> {
    let owner = owner.to_string();
    connection.prepare_cached("DELETE FROM events WHERE owner = ?")?.execute([&owner])?;
    let mut unlist = connection
        .prepare_cached("DELETE FROM listings WHERE kind = ?1 AND id >= ?2 AND id < ?2 || '~'")?;
    // The ids of a run's sessions begin with its own.
    let own = [Kind::Run, Kind::Session, Kind::Remains].map(|kind| (kind, owner.clone()));
    let mut all = own.into_iter().chain(asks.iter().map(|ask| (Kind::Ask, ask.to_string())));
    all.try_for_each(|(kind, id)| unlist.execute([kind.name(), &id]).map(drop))
}
