//! State that is stored as it stands, a row for each key, where a history would only be a burden.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::json::Json;

#[derive(Debug, Clone)]
pub struct Row {
    pub table: String,
    pub key: Json,
    /// `None` deletes it.
    pub value: Option<Json>,
}

/// A map that knows which of its rows the store lacks.
pub(crate) struct Table<K, V> {
    rows: BTreeMap<K, V>,
    unsaved: BTreeSet<K>,
}

impl<K: Ord + Clone, V> Table<K, V> {
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.unsaved.insert(key.clone());
        self.rows.insert(key, value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.save(key);
        self.rows.remove(key)
    }

    pub fn retain(&mut self, keep: impl Fn(&V) -> bool) {
        self.unsaved.extend(self.rows.extract_if(.., |_, value| !keep(value)).map(|(key, _)| key));
    }

    pub fn edit(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.unsaved.insert(key.clone());
        self.rows.entry(key).or_default()
    }

    /// For a change that is not worth a commit. It is stored with the next one that is.
    pub fn jot(&mut self, key: &K) -> Option<&mut V> {
        self.rows.get_mut(key)
    }

    pub fn save_all(&mut self) {
        self.unsaved.extend(self.rows.keys().cloned());
    }

    pub fn save(&mut self, key: &K) {
        if self.rows.contains_key(key) {
            self.unsaved.insert(key.clone());
        }
    }
}

/// A table, whatever it holds.
pub(crate) trait Stored {
    fn load(&mut self, row: &Row) -> serde_json::Result<()>;
    fn take_unsaved(&mut self, table: &str) -> Vec<Row>;
}

impl<K, V> Stored for Table<K, V>
where
    K: Ord + Serialize + DeserializeOwned,
    V: Serialize + DeserializeOwned,
{
    fn load(&mut self, row: &Row) -> serde_json::Result<()> {
        if let Some(value) = &row.value {
            let key = serde_json::from_str(row.key.text())?;
            self.rows.insert(key, serde_json::from_str(value.text())?);
        }
        Ok(())
    }

    fn take_unsaved(&mut self, table: &str) -> Vec<Row> {
        let keys = mem::take(&mut self.unsaved).into_iter();
        keys.map(|key| Row {
            table: table.into(),
            key: Json::of(&key),
            value: self.rows.get(&key).map(Json::of),
        })
        .collect()
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), unsaved: BTreeSet::new() }
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}
