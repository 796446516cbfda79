//! Agents as clients of heeler's MCP server: how each is told of it, and how each names itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use heeler_core::api::Environment;
use heeler_core::authority::Conversation;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::text;
use serde_json::{Map, Value};

use super::settings;
use crate::hook::Vendor;

const SERVER: &str = "heeler";
const NAME_COLUMNS: usize = 80;

/// An installed agent, whose settings for the user can name the server.
pub struct Registrar {
    vendor: Vendor,
    program: PathBuf,
    environment: Environment,
}

/// `client` is the name that the program gave, and `meta` the `_meta` of its call.
pub fn conversation(client: &str, meta: &Map<String, Value>, around: &Environment) -> Conversation {
    let (agent, id) = match client {
        "claude-code" => ("claude", around.get("CLAUDE_CODE_SESSION_ID").map(String::as_str)),
        "codex-mcp-client" => ("codex", meta.get("threadId").and_then(Value::as_str)),
        "gemini-cli-mcp-client" => ("gemini", None),
        other => (other, None),
    };
    let name = |name: &str| text::cut(&text::flatten(name), NAME_COLUMNS);
    Conversation { agent: name(agent), id: id.map(name) }
}

pub fn installed(environment: &Environment) -> Vec<Registrar> {
    let find = |vendor: Vendor| {
        let program = which::which_in(vendor.name(), environment.get("PATH"), "/").ok()?;
        Some(Registrar { vendor, program, environment: environment.clone() })
    };
    Vendor::ALL.into_iter().flat_map(find).collect()
}

impl Registrar {
    pub fn name(&self) -> &'static str {
        self.vendor.name()
    }

    /// Replaces an earlier entry, which may name a program that has moved.
    pub fn add(&self, server: &[String]) -> Result<(), Refusal> {
        let head: &[&str] = match self.vendor {
            Vendor::Claude => {
                self.remove()?;
                &["add", "--scope", "user", SERVER, "--"]
            }
            Vendor::Codex | Vendor::Opencode => &["add", SERVER, "--"],
            Vendor::Gemini => &["add", "--scope", "user", SERVER],
        };
        self.mcp(head.iter().copied().chain(server.iter().map(String::as_str)))
    }

    /// It is no error if there is no entry.
    pub fn remove(&self) -> Result<(), Refusal> {
        match self.vendor {
            Vendor::Claude | Vendor::Gemini => {
                match self.mcp(["remove", "--scope", "user", SERVER]) {
                    Err(refusal) if refusal.message.contains("No MCP server named") => Ok(()),
                    outcome => outcome,
                }
            }
            Vendor::Codex => self.mcp(["remove", SERVER]),
            Vendor::Opencode => self.opencode_files().try_for_each(|file| {
                remove_from_opencode(&file).map_err(|error| {
                    Code::BadConfig
                        .because(format!("cannot change {}: {error}", file.display()))
                        .hint(format!("take `mcp.{SERVER}` out of it by hand"))
                })
            }),
        }
    }

    fn mcp<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Result<(), Refusal> {
        let mut command = Command::new(&self.program);
        // Away from any project, whose own settings have no say in this.
        command.arg("mcp").args(words).current_dir("/").stdin(Stdio::null());
        let said = match command.output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into(),
            Err(error) => error.to_string(),
        };
        Err(Code::Unavailable
            .because(format!("`{} mcp` failed: {}", self.name(), text::flatten(&said)))
            .hint("correct that, and try again"))
    }

    fn opencode_files(&self) -> impl Iterator<Item = PathBuf> {
        let folder = Vendor::Opencode.folder(&self.environment);
        let names = ["opencode.json", "opencode.jsonc"];
        folder
            .into_iter()
            .flat_map(move |it| names.map(|name| it.join(name)))
            .filter(|it| it.exists())
    }
}

/// opencode has no command for this.
fn remove_from_opencode(file: &Path) -> io::Result<()> {
    let old = fs::read_to_string(file)?;
    let new = settings::edit(&old, |root| {
        let servers = root.object_value().and_then(|it| it.object_value("mcp"));
        servers.and_then(|it| it.get(SERVER)).into_iter().for_each(|entry| entry.remove());
        Ok(())
    })?;
    if new == old { Ok(()) } else { settings::replace(file, &new) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencode_keeps_its_file_as_it_was_saved() {
        let saved = |servers| format!("\u{feff}// mine\r\n{{\"mcp\": {{{servers}}}}}\r\n");
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, saved(r#""other": {}, "heeler": {}"#)).unwrap();
        remove_from_opencode(file.path()).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), saved(r#""other": {}"#));
    }
}
