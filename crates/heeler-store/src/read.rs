//! Reading state and history back.

use heeler_core::api::SearchRuns;
use heeler_core::ask::AskView;
use heeler_core::authority::AuditEntry;
use heeler_core::budget::Day;
use heeler_core::id::Owner;
use heeler_core::machine;
use heeler_core::refusal::Refusal;
use heeler_core::run::{RunState, RunView};
use heeler_core::session::SessionView;
use heeler_core::time::Time;
use heeler_core::work::Work;
use rusqlite::{Params, params};
use serde::de::DeserializeOwned;

use crate::column::AsJson;
use crate::{Kind, MACHINE, Store};

impl Store {
    pub fn machine(&self) -> Result<Vec<machine::Event>, Refusal> {
        self.column("SELECT body FROM events WHERE owner = ? ORDER BY seq", [MACHINE])
    }

    pub fn last_day(&self) -> Result<Day, Refusal> {
        Ok(self
            .column("SELECT body FROM days ORDER BY number DESC LIMIT 1", [])?
            .pop()
            .unwrap_or_default())
    }

    pub fn live_owners(&self) -> Result<Vec<Owner>, Refusal> {
        self.column("SELECT owner FROM live", [])
    }

    pub fn work(&self, owner: Owner) -> Result<Option<Work>, Refusal> {
        self.with(|connection| {
            let live = connection
                .prepare_cached("SELECT 1 FROM live WHERE owner = ?")?
                .exists([AsJson(owner)])?;
            let mut query = connection
                .prepare_cached("SELECT at, body FROM events WHERE owner = ? ORDER BY seq")?;
            let events = query.query_map([owner.to_string()], |row| {
                Ok((Time(row.get(0)?), row.get::<_, AsJson<_>>(1)?.0))
            })?;
            Work::replay(owner, live, events)
        })
    }

    /// Newest first. The view of live work may be out of date.
    pub fn paused_and_newest_runs(&self, newest: u32) -> Result<Vec<RunView>, Refusal> {
        self.column(
            "SELECT view FROM listings WHERE seq IN (
                 SELECT seq FROM listings INDEXED BY paused_runs
                 WHERE kind = 'run' AND view ->> 'state' = 'paused'
                 UNION SELECT * FROM (SELECT seq FROM listings WHERE kind = 'run' ORDER BY seq DESC LIMIT ?)
             ) ORDER BY seq DESC",
            [newest],
        )
    }

    /// Newest first. The view of live work may be out of date.
    pub fn search_runs(&self, search: &SearchRuns) -> Result<Vec<RunView>, Refusal> {
        let states = search.state.map(|state| match state.is_at_rest() {
            true => vec![state],
            false => vec![RunState::Working, RunState::Waiting, RunState::Running],
        });
        self.column(
            "SELECT view FROM listings WHERE kind = ?1
             AND (?2 IS NULL OR view ->> 'state' IN (SELECT value FROM json_each(?2)))
             AND (?3 = '' OR instr(lower(concat_ws(' ', id, view ->> 'name', view ->> 'directory')), lower(?3)))
             ORDER BY seq DESC LIMIT ?4 OFFSET ?5",
            params![Kind::Run.name(), states.map(AsJson), search.text.trim(), search.limit, search.skip],
        )
    }

    /// Newest first. The view of live work may be out of date.
    pub fn sessions(&self, limit: u32) -> Result<Vec<SessionView>, Refusal> {
        self.views(Kind::Session, limit)
    }

    /// The open asks to apply a change, oldest first.
    pub fn open_offers(&self) -> Result<Vec<AskView>, Refusal> {
        self.column(
            "SELECT view FROM listings WHERE kind = 'ask' AND view IS NOT NULL ORDER BY seq",
            [],
        )
    }

    /// The newest entries, oldest first.
    pub fn audit(&self, limit: u32) -> Result<Vec<AuditEntry>, Refusal> {
        self.column(
            "SELECT body FROM (SELECT * FROM audit ORDER BY seq DESC LIMIT ?) ORDER BY seq",
            [limit],
        )
    }

    /// Up to five ids that start with `prefix`, in order, each with its owner.
    pub fn find(&self, kind: Kind, prefix: &str) -> Result<Vec<(String, Owner)>, Refusal> {
        self.with(|connection| {
            let mut query = connection.prepare_cached(
                "SELECT id, owner FROM listings WHERE kind = ?1 AND id >= ?2 AND id < ?2 || '~' ORDER BY id LIMIT 5",
            )?;
            query.query_map([kind.name(), prefix], |row| Ok((row.get(0)?, row.get::<_, AsJson<_>>(1)?.0)))?.collect()
        })
    }

    fn views<T: DeserializeOwned>(&self, kind: Kind, limit: u32) -> Result<Vec<T>, Refusal> {
        self.column(
            "SELECT view FROM listings WHERE kind = ? ORDER BY seq DESC LIMIT ?",
            params![kind.name(), limit],
        )
    }

    pub(crate) fn column<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<Vec<T>, Refusal> {
        self.with(|connection| {
            connection
                .prepare_cached(sql)?
                .query_map(values, |row| Ok(row.get::<_, AsJson<T>>(0)?.0))?
                .collect()
        })
    }
}
