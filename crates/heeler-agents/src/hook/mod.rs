//! Agents that a person started by hand: hooking into them, and making sense of what hooks hear.

mod ancestry;
mod follow;
#[cfg(test)]
mod fuzz;
pub mod install;
mod payload;
mod tool;
mod vendor;

#[cfg(test)]
mod tests;

use std::io;
use std::time::SystemTime;

use heeler_core::agent::{CallId, Decision};
use heeler_core::api::{AwaitDecision, Environment};
use heeler_core::id::Stem;
use heeler_core::session::watched::{Origin, Sighting, Sign};
use heeler_home::Home;
use serde::{Deserialize, Serialize};

pub use follow::{Followed, Follower, News};
use payload::{Audience, Payload};
pub use vendor::Vendor;

/// What a hook leaves for the daemon.
#[derive(Serialize, Deserialize)]
pub struct Letter {
    pub sighting: Sighting,
    /// The agent's, whose secrets are masked in its log. Only where a session or a turn begins.
    pub environment: Option<Environment>,
}

/// One call of a hook.
pub struct Heard {
    payload: Payload,
    pub letter: Option<Letter>,
    /// The hook is to stay, and tell the agent the decision.
    pub wait: Option<AwaitDecision>,
}

impl Heard {
    /// `None` for junk, and for an agent that heeler started itself.
    pub fn of(vendor: Vendor, json: &[u8], home: &Home, environment: Environment) -> Option<Self> {
        let payload = Payload::read(json)?;
        let ancestors = ancestry::Ancestors::unless_kept(home)?;
        let agent = ancestors.agent(vendor, &environment);
        let words = agent.map_or(&[][..], |agent| &agent.words);
        let audience = vendor.audience(words, &environment, home.is_away());

        let (session, stamp) = (session_of(vendor, &payload.session_id), stamp());
        let call = CallId(payload.request_id.clone().unwrap_or_else(|| stamp.to_string()));
        let sign = payload.sign(vendor, audience, &call);
        let while_away = vendor.hides_its_dialog();
        let wait =
            (payload.waits(sign.as_ref())).then_some(AwaitDecision { session, call, while_away });

        let workspace = crate::worktree::checkout_root(&payload.cwd);
        let origin = Origin {
            agent: vendor.name().into(),
            vendor_id: payload.session_id.clone(),
            vendor_command: vendor.resume_command(&payload.session_id),
            model: payload.model.as_str().map(Into::into),
            directory: payload.cwd.clone(),
            workspace: workspace.unwrap_or(&payload.cwd).into(),
            process: agent.map(|agent| vendor.process(agent.identity, &environment)),
        };
        let letter = sign.map(|sign| Letter {
            environment: matches!(sign, Sign::Began | Sign::Prompted(_)).then_some(environment),
            sighting: Sighting { session, stamp, origin: Some(origin), sign },
        });
        Some(Self { payload, letter, wait })
    }

    /// What the hook prints.
    pub fn answer(&self, decision: Decision) -> String {
        self.payload.answer(decision).to_string()
    }
}

impl Letter {
    /// For what no hook of the agent's tells.
    pub fn about(session: Stem, sign: Sign) -> Self {
        let sighting = Sighting { session, stamp: stamp(), origin: None, sign };
        Self { sighting, environment: None }
    }

    pub fn post(&self, home: &Home) -> io::Result<()> {
        home.post(self.sighting.stamp, &serde_json::to_vec(self)?)
    }
}

/// A conversation keeps its id when it is resumed.
fn session_of(vendor: Vendor, vendor_id: &str) -> Stem {
    Stem::of(&(vendor.name(), vendor_id))
}

fn stamp() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}
