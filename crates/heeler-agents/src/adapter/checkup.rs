//! Whether an agent is fit for work, as its own program tells.

use std::io;

use heeler_core::agent::Agent;
use heeler_core::api::Environment;
use serde_json::{Value, json};

use super::interview::{Interview, output_of};
use super::{acp, codex, rpc, vendor};
use crate::hook::Vendor;

const NOT_LOGGED_IN: &str = "not logged in";

pub struct Checkup {
    /// `None` for an agent that heeler knows nothing of but its protocol.
    pub version: Option<Version>,
    pub login: Login,
}

pub struct Version {
    pub found: String,
    pub tested: &'static str,
}

/// The agent has credentials, or not. Only a call of its model could tell that they are valid.
pub enum Login {
    Ready,
    /// It works, but only with its vendor's own models.
    Limited {
        advice: String,
    },
    Missing {
        cause: String,
        advice: String,
    },
}

/// Fails if the program does not start, or does not speak its protocol.
pub async fn examine(agent: &Agent, environment: &Environment) -> io::Result<Checkup> {
    let vendor = vendor(agent);
    let mut environment = environment.clone();
    // Else Gemini CLI is two processes, of which only the first would be ended.
    environment.insert("GEMINI_CLI_NO_RELAUNCH".into(), "true".into());
    let patient = Patient { agent, environment };
    let version = match vendor {
        Some(vendor) => Some(patient.version(vendor).await?),
        None => None,
    };
    let login = match vendor {
        Some(Vendor::Claude) => patient.claude_login().await,
        Some(Vendor::Codex) => patient.codex_login().await,
        Some(Vendor::Opencode) => patient.opencode_login().await,
        Some(Vendor::Gemini) => patient.acp_login(&acp::command(agent, &["--acp"])).await,
        None => patient.acp_login(&agent.command).await,
    };
    Ok(Checkup { version, login: login? })
}

/// The one that the tests run.
fn tested_version(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Claude => "2.1.358",
        Vendor::Codex => "0.177.4",
        Vendor::Opencode => "1.19.5",
        Vendor::Gemini => "0.72.0",
    }
}

struct Patient<'a> {
    agent: &'a Agent,
    environment: Environment,
}

impl Patient<'_> {
    async fn version(&self, vendor: Vendor) -> io::Result<Version> {
        let said = self.says(&["--version"]).await?;
        let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
        let found = said.split_whitespace().find(is_version);
        let found = found.ok_or_else(|| io::Error::other("it tells no version"))?;
        Ok(Version { found: found.into(), tested: tested_version(vendor) })
    }

    async fn claude_login(&self) -> io::Result<Login> {
        let status: Value = serde_json::from_str(&self.says(&["auth", "status"]).await?)
            .map_err(|_| io::Error::other("its `auth status` gives no JSON"))?;
        Ok(if status["loggedIn"] == true { Login::Ready } else { self.missing(NOT_LOGGED_IN) })
    }

    /// `codex login status` would fail also where another provider needs no login.
    async fn codex_login(&self) -> io::Result<Login> {
        let mut interview = Interview::with_codex(&self.agent.command, &self.environment).await?;
        let account = interview.call("account/read", json!({})).await?;
        Ok(if codex::lacks_login(&account) { self.missing(NOT_LOGGED_IN) } else { Login::Ready })
    }

    /// It lists the models that it can call, which without any login are its free ones.
    async fn opencode_login(&self) -> io::Result<Login> {
        let models = self.says(&["models"]).await?;
        Ok(if models.trim().is_empty() {
            self.missing("it has no model")
        } else if models.lines().all(|model| model.starts_with("opencode/")) {
            Login::Limited { advice: rpc::login_advice(self.agent) }
        } else {
            Login::Ready
        })
    }

    /// The protocol tells of a missing login only by refusing a session.
    async fn acp_login(&self, command: &[String]) -> io::Result<Login> {
        let mut interview = Interview::start(command, &self.environment)?;
        interview.call("initialize", acp::greeting()).await?;
        match interview.call("session/new", json!({"cwd": "/", "mcpServers": []})).await {
            Err(refusal) if refusal.kind() == io::ErrorKind::PermissionDenied => {
                Ok(self.missing(format!("it refuses a session: {refusal}")))
            }
            opened => opened.map(|_| Login::Ready),
        }
    }

    async fn says(&self, arguments: &[&str]) -> io::Result<String> {
        let mut command = acp::command(self.agent, arguments);
        command.retain(|word| word != codex::SUBCOMMAND);
        output_of(&command, &self.environment).await
    }

    fn missing(&self, cause: impl Into<String>) -> Login {
        Login::Missing { cause: cause.into(), advice: rpc::login_advice(self.agent) }
    }
}
