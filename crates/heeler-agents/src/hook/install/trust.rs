//! Codex runs a hook only once it is trusted. Its app server records that as its own dialog does,
//! and heeler asks it to for heeler's own command alone.

use std::path::Path;
use std::{fs, io};

use heeler_core::api::Environment;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::Interview;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hook {
    key: String,
    command: Option<String>,
    current_hash: String,
    trust_status: String,
}

pub async fn grant(environment: &Environment, command: &str) -> io::Result<()> {
    let mut codex = start(environment).await?;
    let hooks = hooks(&mut codex, command).await?;
    let untrusted = hooks.iter().filter(|hook| hook.trust_status != "trusted");
    let edits =
        untrusted.map(|it| edit(&format!("{}.trusted_hash", it.path()), json!(it.current_hash)));
    write(&mut codex, edits.collect()).await
}

pub async fn revoke(environment: &Environment, command: &str, hooks_file: &Path) -> io::Result<()> {
    let mut codex = start(environment).await?;
    let hooks = hooks(&mut codex, command).await?;
    write(&mut codex, hooks.iter().map(|hook| edit(&hook.path(), Value::Null)).collect()).await?;
    let config = fs::read_to_string(hooks_file.with_file_name("config.toml"))?;
    let config: Value = toml::from_str(&config).map_err(io::Error::other)?;
    let is_empty = config["hooks"] == json!({"state": {}});
    write(&mut codex, is_empty.then(|| edit("hooks", Value::Null)).into_iter().collect()).await
}

impl Hook {
    fn path(&self) -> String {
        format!("hooks.state.{}", json!(self.key))
    }
}

fn edit(path: &str, value: Value) -> Value {
    json!({"keyPath": path, "mergeStrategy": "replace", "value": value})
}

async fn start(environment: &Environment) -> io::Result<Interview> {
    Interview::with_codex(&["codex".into()], environment).await
}

async fn hooks(codex: &mut Interview, command: &str) -> io::Result<Vec<Hook>> {
    let listed = codex.call("hooks/list", json!({"cwds": ["/"]})).await?;
    let mut hooks = Vec::<Hook>::deserialize(&listed["data"][0]["hooks"])?;
    hooks.retain(|hook| hook.command.as_deref() == Some(command));
    if hooks.is_empty() { Err(io::Error::other("it lists none of them")) } else { Ok(hooks) }
}

async fn write(codex: &mut Interview, edits: Vec<Value>) -> io::Result<()> {
    if !edits.is_empty() {
        codex.call("config/batchWrite", json!({"edits": edits})).await?;
    }
    Ok(())
}
