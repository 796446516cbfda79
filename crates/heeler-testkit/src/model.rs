//! What the mock model was asked.

use std::{env, fs};

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub struct ModelRequest {
    /// Milliseconds since the Unix epoch.
    pub time: u64,
    /// `claude`, `codex`, `opencode` or `gemini`.
    pub agent: String,
    /// The newest text from the user.
    pub prompt: String,
    /// This turn's tool results. Empty in a turn's first request.
    pub results: Vec<String>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub schema: Option<Value>,
    /// As the agent sent it.
    pub body: Value,
}

impl ModelRequest {
    /// The model was shown `text` somewhere. It must need no escaping in JSON.
    pub fn mentions(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }
}

/// Every request so far, oldest first.
pub fn model_requests() -> Vec<ModelRequest> {
    let path = env::var_os("MOCK_LOG").expect("the mock model runs only inside `sandboxed`");
    let log = fs::read(path).expect("the mock model keeps a log");
    log.split_inclusive(|&byte| byte == b'\n')
        // The last line may still be being written.
        .filter(|line| line.ends_with(b"\n"))
        .map(|line| serde_json::from_slice(line).expect("the log holds requests"))
        .collect()
}
