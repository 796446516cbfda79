mod permissions;
mod profile;
mod turns;

use std::path::Path;
use std::{env, fs};

use heeler_core::agent::Spec;
use heeler_core::authority::Mode;
use heeler_testkit::{ModelRequest, model_requests};
use serde_json::{Value, json};

fn claude(mode: Mode) -> Spec {
    crate::driver::spec("claude", mode)
}

/// Writes a file, which is the user's own if its path starts with `~/`.
fn put(path: &str, content: impl ToString) {
    let path = path.replace('~', &env::var("HOME").unwrap());
    fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
    fs::write(path, content.to_string()).unwrap();
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

fn hook(command: impl ToString) -> Value {
    json!([{"hooks": [{"type": "command", "command": command.to_string()}]}])
}

/// A server that leaves the file `NAME.started`, and never speaks.
fn mcp_server(name: &str) -> Value {
    json!({"command": "touch", "args": [format!("{name}.started")]})
}

fn last_request() -> ModelRequest {
    model_requests().pop().unwrap()
}
