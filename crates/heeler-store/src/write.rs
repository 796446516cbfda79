//! Committing a batch: all of it, synced, or none.

use heeler_core::batch::{Batch, Event, Listing};
use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::table::Row;
use heeler_core::time::Time;
use rusqlite::{Connection, ToSql, params};

use crate::column::AsJson;
use crate::{Kind, MACHINE, Store};

impl Store {
    pub fn commit(&self, batch: &Batch) -> Result<(), Refusal> {
        if batch.events.is_empty() && batch.liveness.is_empty() {
            return Ok(());
        }
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            for (at, event) in &batch.events {
                append(connection, *at, event)?;
            }
            for listing in &batch.listings {
                list(connection, listing)?;
            }
            for (owner, live) in &batch.liveness {
                let sql = if *live {
                    "INSERT OR IGNORE INTO live VALUES (?)"
                } else {
                    "DELETE FROM live WHERE owner = ?"
                };
                run(connection, sql, params![AsJson(owner)])?;
            }
            transaction.commit()
        })
    }

    /// Whether a commit of the usual size would succeed.
    pub fn probe(&self) -> Result<(), Refusal> {
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            connection.execute_batch(
                "INSERT INTO audit VALUES (-1, hex(zeroblob(32768))); DELETE FROM audit WHERE seq = -1",
            )?;
            transaction.commit()
        })
    }
}

fn append(connection: &Connection, at: Time, event: &Event) -> rusqlite::Result<()> {
    const JOURNAL: &str = "INSERT INTO events (owner, at, body) VALUES (?, ?, ?)";
    match event {
        Event::Work(owner, event) => {
            run(connection, JOURNAL, params![owner.to_string(), at.0, AsJson(event)])
        }
        Event::Machine(event) => run(connection, JOURNAL, params![MACHINE, at.0, AsJson(event)]),
        Event::Day(day) => run(
            connection,
            "INSERT OR REPLACE INTO days VALUES (?, ?)",
            params![day.number, AsJson(day)],
        ),
        Event::Row(Row { table, key, value: Some(value) }) => run(
            connection,
            "INSERT OR REPLACE INTO rows VALUES (?, ?, ?)",
            params![table, key.text(), value.text()],
        ),
        Event::Row(Row { table, key, value: None }) => run(
            connection,
            "DELETE FROM rows WHERE kind = ? AND key = ?",
            params![table, key.text()],
        ),
        Event::Notice(entry) => run(
            connection,
            "INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?)",
            params![entry.episode, entry.id().to_string(), entry.is_live(), AsJson(entry)],
        ),
        Event::Forgotten(owner, asks) => crate::upkeep::forget(connection, *owner, asks),
        Event::Audit(entry) => {
            run(connection, "INSERT INTO audit (body) VALUES (?)", params![AsJson(entry)])
        }
    }
}

fn list(connection: &Connection, listing: &Listing) -> rusqlite::Result<()> {
    let (kind, id, owner, view): (_, _, _, &dyn ToSql) = match listing {
        Listing::Run(run) => (Kind::Run, run.id.to_string(), Owner::Run(run.id), &AsJson(run)),
        Listing::Session(it) => (Kind::Session, it.id.to_string(), it.id.owner(), &AsJson(it)),
        Listing::Remains(it) => (Kind::Remains, it.owner.to_string(), it.owner, &AsJson(it)),
        Listing::Ask(id, owner, view) => {
            (Kind::Ask, id.to_string(), *owner, &view.as_ref().map(AsJson))
        }
    };
    run(
        connection,
        "INSERT INTO listings (kind, id, owner, view) VALUES (?, ?, ?, ?)
         ON CONFLICT (kind, id) DO UPDATE SET view = excluded.view",
        params![kind.name(), id, AsJson(owner), view],
    )
}

fn run(connection: &Connection, sql: &str, values: &[&dyn ToSql]) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute(values).map(drop)
}
