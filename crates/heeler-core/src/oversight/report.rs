//! What any other tool can report.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::Driver;
use super::{Fact, Identity, Step, Tie};
use crate::Core;
use crate::authority::Principal;
use crate::id::{Owner, SessionId, Stem};
use crate::notice::Client;
use crate::refusal::{Code, Refusal};
use crate::session::{self, Group, Phase, SessionView, Status};

const MOST_REPORTED: usize = 1000;

/// The body of the route `report`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tiding {
    /// An absolute path.
    pub workspace: PathBuf,
    /// Any name, which makes a session of its own in the workspace. Without one, activity and
    /// checks count for the agent that calls, and all else for a session named after the workspace.
    pub session: Option<String>,
    #[serde(flatten)]
    pub news: News,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum News {
    Activity {
        text: Option<String>,
    },
    /// `message` is the last message of one that is idle, or what a blocked one wants.
    Phase {
        phase: String,
        message: Option<String>,
    },
    Check {
        name: String,
        passed: bool,
        #[serde(default)]
        output: String,
    },
    /// With an error, it failed.
    Ended {
        error: Option<String>,
    },
    Warming,
    Stopping,
    /// The driver is the named session, or the agent that calls, or else a person's client:
    /// the device or channel named `client`, or the caller.
    Drives {
        resource: String,
        client: Option<String>,
    },
    Releases {
        resource: String,
    },
}

impl Phase {
    /// One that is not known means that work goes on.
    fn reported(spelling: &str) -> Self {
        match spelling.trim().to_lowercase().replace('-', "_").as_str() {
            "starting" => Self::Starting,
            "idle" => Self::Idle,
            "needs_input" | "question" | "awaiting_input" => Self::NeedsInput,
            "waiting_permission" | "waiting_approval" | "awaiting_approval" => {
                Self::WaitingPermission
            }
            _ => Self::Working,
        }
    }

    fn facts(self, message: Option<String>) -> Vec<Fact> {
        let wants = |usual: &str| Fact::Blocked(message.clone().or(Some(usual.into())));
        match self {
            Self::Starting | Self::Working => vec![Fact::Prompted, Fact::Activity(message)],
            Self::Idle => vec![Fact::TurnEnded(message)],
            Self::NeedsInput => vec![wants("It waits for input.")],
            Self::WaitingPermission => vec![wants("It waits for a permission.")],
        }
    }
}

impl Core {
    pub(crate) fn take_tiding(&mut self, tiding: Tiding, by: Principal) -> Result<(), Refusal> {
        let Tiding { workspace, session, news } = tiding;
        if !workspace.is_absolute() {
            let path = workspace.display();
            return Err(Code::BadInput.because(format!("the workspace {path} is no absolute path")));
        }
        let name = session.as_deref().map(session::name_from);
        let caller = match (by, &name, &news) {
            (
                Principal::Agent(Owner::Session(own)),
                None,
                News::Activity { .. } | News::Check { .. },
            ) => Some(SessionId::Background(own)),
            (Principal::Guest(own), None, News::Activity { .. } | News::Check { .. }) => {
                Some(SessionId::Background(own)).filter(|id| self.is_watched(*id))
            }
            _ => None,
        };
        let (facts, phase) = match news {
            News::Activity { text } => (vec![Fact::Activity(text)], None),
            News::Phase { phase, message } => {
                let phase = Phase::reported(&phase);
                (phase.facts(message), Some(phase))
            }
            News::Check { name, passed, output } => {
                (vec![Fact::Step(Step::reported(&name, passed, output))], None)
            }
            News::Ended { error } => (vec![error.map_or(Fact::Ended, Fact::Died)], None),
            about_workspace => {
                return self.take_workspace_news(about_workspace, workspace, name, by);
            }
        };
        let id = caller.map_or_else(|| self.begin_reported(workspace, session, name), Ok)?;
        facts.into_iter().for_each(|fact| self.observe(id, fact));
        if let Some(dossier) = self.rules.jot(id) {
            dossier.phase = phase.or(dossier.phase);
        }
        Ok(())
    }

    fn take_workspace_news(
        &mut self,
        news: News,
        workspace: PathBuf,
        session: Option<String>,
        by: Principal,
    ) -> Result<(), Refusal> {
        let (resource, driver) = match news {
            News::Drives { resource, client } => {
                let agent = session.or(by.agent().map(|_| "An agent".into()));
                let name = client.as_deref().map(session::name_from);
                let client = Driver::Client(Client { name, token: by.token() });
                (resource, Some(agent.map_or(client, Driver::Agent)))
            }
            News::Releases { resource } => (resource, None),
            News::Warming => {
                self.rules.warm(workspace, self.now);
                return Ok(());
            }
            _ => {
                self.rules.stop(workspace, self.now);
                return Ok(());
            }
        };
        let fits = self.rules.drive(&session::name_from(&resource), driver, &workspace, self.now);
        fits.then_some(()).ok_or_else(|| too_many("resources are driven", "release some"))
    }

    fn begin_reported(
        &mut self,
        workspace: PathBuf,
        key: Option<String>,
        name: Option<String>,
    ) -> Result<SessionId, Refusal> {
        let id = SessionId::Background(Stem::of(&(&workspace, key)));
        if self.rules.session(id).is_none() && self.reported_sessions().count() >= MOST_REPORTED {
            return Err(too_many("sessions are reported", "report that some have ended"));
        }
        let folder = workspace.file_name().unwrap_or(workspace.as_os_str());
        let name = name.unwrap_or_else(|| session::name_from(&folder.to_string_lossy()));
        self.observe(id, Fact::Began(Identity { name, workspace, tie: Tie::Reported }));
        Ok(id)
    }

    pub fn reported_sessions(&self) -> impl Iterator<Item = SessionView> {
        let all = self.rules.sessions();
        all.filter(|(_, it)| it.identity.tie == Tie::Reported && !it.gone).map(|(id, dossier)| {
            let phase = Some(dossier.phase.unwrap_or(Phase::Idle));
            SessionView {
                id,
                name: dossier.identity.name.clone(),
                agent: "reported".into(),
                runner: None,
                status: Status::Running,
                phase,
                group: Group::of(Status::Running, phase),
                interactive: false,
                run: None,
                directory: dossier.identity.workspace.clone(),
                model: None,
                vendor_id: None,
                vendor_command: None,
                usage: Default::default(),
                error: None,
                last_message: None,
                starter: Principal::Unknown,
                started_at: dossier.began_at,
                active_at: dossier.active_at,
            }
        })
    }
}

fn too_many(what: &str, hint: &str) -> Refusal {
    Code::TooLarge.because(format!("too many {what} already")).hint(hint)
}
