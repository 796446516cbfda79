//! A whole run, for someone else to read.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{RequestView, RunView};
use crate::Core;
use crate::id::{Owner, RunId};
use crate::json::Json;
use crate::text::Secrets;
use crate::time::Time;
use crate::upkeep::RunExport;

impl Core {
    /// Not yet masked, and with each session's transcript left empty.
    pub fn export_run(&self, id: RunId, now: Time) -> Option<RunExport> {
        let (run, work) = (self.run(id)?, &self[Owner::Run(id)]);
        let mut asks: Vec<_> = work.asks.values().map(|ask| self.view_of_ask(work, ask)).collect();
        asks.sort_by_key(|ask| ask.opened_at);
        Some(RunExport {
            version: env!("CARGO_PKG_VERSION").into(),
            run: self.run_view(id, true, now)?,
            script: run.plan.workflow.source.to_string(),
            args: run.plan.args.clone(),
            log: run.lines.clone(),
            asks,
            transcripts: work.sessions.keys().map(|id| (*id, String::new())).collect(),
        })
    }
}

impl RunExport {
    pub fn masked(mut self, secrets: &Secrets) -> serde_json::Result<Self> {
        let requests = self.run.requests.take().into_iter().flatten();
        let requests: Result<_, _> = requests.map(|it| it.masked(secrets)).collect();
        let result = mask_json(&self.run.result, secrets);
        let args = self.args.take().map(|args| mask_json(&args, secrets));
        self.run.result = Json::null();
        let rest = mask_all(&self, secrets)?;
        Ok(Self { run: RunView { result, requests: Some(requests?), ..rest.run }, args, ..rest })
    }
}

impl RequestView {
    fn masked(self, secrets: &Secrets) -> serde_json::Result<Self> {
        let answer = mask_json(&self.answer, secrets);
        Ok(Self { answer, ..mask_all(&Self { answer: Json::null(), ..self }, secrets)? })
    }
}

/// What is nested too deep to walk becomes text.
fn mask_json(json: &Json, secrets: &Secrets) -> Json {
    mask_all(json, secrets).unwrap_or_else(|_| Json::of(&secrets.mask(json.text())))
}

/// Every string, so that no field that is added later can be missed.
fn mask_all<T: Serialize + DeserializeOwned>(it: &T, secrets: &Secrets) -> serde_json::Result<T> {
    serde_json::from_value(mask_value(serde_json::to_value(it)?, secrets))
}

fn mask_value(value: Value, secrets: &Secrets) -> Value {
    match value {
        Value::String(text) => secrets.mask(&text).into(),
        Value::Array(items) => items.into_iter().map(|it| mask_value(it, secrets)).collect(),
        Value::Object(fields) => {
            let mask = |(name, it): (String, _)| (secrets.mask(&name), mask_value(it, secrets));
            fields.into_iter().map(mask).collect()
        }
        other => other,
    }
}
