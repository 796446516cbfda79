//! Asks: decisions that only a person may make.

mod decide;
mod open;
mod show;
mod view;

use serde::{Deserialize, Serialize};

pub use view::*;

use crate::agent::{CallId, Permission, Question};
use crate::apply::Change;
use crate::authority::{Policy, Principal};
use crate::digest::Digest;
use crate::id::{AskId, RunId, SessionId};
use crate::script::{Gate, Key};
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: AskId,
    pub blocks: Blocked,
    pub subject: Subject,
    pub opened_at: Time,
    pub expires_at: Option<Time>,
    pub closure: Option<Closure>,
}

/// What waits for an ask.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocked {
    Call {
        session: SessionId,
        call: CallId,
    },
    Script(Key),
    /// A guest's run, whose script has not started.
    Start(RunId),
    /// Worktrees wait to be prepared.
    Setup,
    /// Only the change itself waits.
    Apply,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// With the policy in force.
    Permission(Permission, Policy),
    Question(Question),
    Gate(Gate),
    Apply(Change),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Decided(Verdict, Principal),
    /// Whatever waited for it no longer does.
    Withdrawn,
}

impl Ask {
    pub(crate) fn is_offer(&self) -> bool {
        self.blocks == Blocked::Apply
    }

    pub(crate) fn kind(&self) -> AskKind {
        match self.subject {
            Subject::Permission(..) => AskKind::Permission,
            Subject::Question(_) => AskKind::Question,
            Subject::Gate(_) => AskKind::Gate,
            Subject::Apply(_) => AskKind::Apply,
        }
    }

    fn form(&self) -> Form {
        match &self.subject {
            Subject::Permission(..) | Subject::Apply(_) => Form::Approval,
            Subject::Question(question) => Form::Text(question.options.clone()),
            Subject::Gate(gate) => gate.form.clone(),
        }
    }

    pub(crate) fn session(&self) -> Option<SessionId> {
        match self.blocks {
            Blocked::Call { session, .. } => Some(session),
            Blocked::Script(_) | Blocked::Start(_) | Blocked::Setup | Blocked::Apply => None,
        }
    }

    /// Covers the call's id, its arguments and the policy in force.
    fn binding(&self) -> Digest {
        Digest::of(&(&self.blocks, &self.subject))
    }
}
