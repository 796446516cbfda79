//! Reading the inbox, and what oversight remembers.

use heeler_core::notice::{Entry, NoticeView};
use heeler_core::refusal::Refusal;
use heeler_core::table::Row;
use rusqlite::Params;

use crate::Store;
use crate::column::AsJson;

impl Store {
    pub fn rows(&self) -> Result<Vec<Row>, Refusal> {
        self.with(|connection| {
            let mut query = connection.prepare("SELECT kind, key, body FROM rows")?;
            let rows = query.query_map([], |row| {
                let (AsJson(key), AsJson(value)) = (row.get(1)?, row.get(2)?);
                Ok(Row { table: row.get(0)?, key, value: Some(value) })
            })?;
            rows.collect()
        })
    }

    /// Oldest first.
    pub fn live_notices(&self) -> Result<Vec<Entry>, Refusal> {
        self.column("SELECT body FROM notices WHERE live ORDER BY episode", [])
    }

    /// Newest first.
    pub fn notices(&self, limit: u32) -> Result<Vec<NoticeView>, Refusal> {
        self.notice_views("SELECT body FROM notices ORDER BY episode DESC LIMIT ?", [limit])
    }

    pub fn live_and_newest_notices(&self, newest: u32) -> Result<Vec<NoticeView>, Refusal> {
        self.notice_views(
            "SELECT body FROM notices WHERE episode IN (
                 SELECT episode FROM notices WHERE live
                 UNION SELECT * FROM (SELECT episode FROM notices ORDER BY episode DESC LIMIT ?)
             )",
            [newest],
        )
    }

    /// One for each of up to five ids that start with `prefix`.
    pub fn find_notices(&self, prefix: &str) -> Result<Vec<NoticeView>, Refusal> {
        self.notice_views(
            "SELECT body FROM notices WHERE id >= ?1 AND id < ?1 || '~' GROUP BY id LIMIT 5",
            [prefix],
        )
    }

    fn notice_views(&self, sql: &str, values: impl Params) -> Result<Vec<NoticeView>, Refusal> {
        Ok(self.column(sql, values)?.iter().map(Entry::view).collect())
    }
}
