//! A script's `exec()`: a request whose agent is a shell, and which no count of requests includes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::Core;
use crate::agent::{Agent, Protocol};
use crate::ask::Form;
use crate::id::SessionId;
use crate::json::Json;
use crate::oversight::Step;
use crate::refusal::{Code, Refusal};
use crate::script::Gate;
use crate::time::Millis;

pub(crate) static SHELL: LazyLock<Agent> = LazyLock::new(|| Agent {
    name: "exec".into(),
    protocol: Protocol::Shell,
    command: Vec::new(),
    shared: false,
    models: BTreeMap::new(),
});

/// The prompt that the shell takes, as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exec {
    pub command: String,
    pub timeout: Millis,
}

/// What the script gets.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExecResult {
    /// It exited with 0, in time.
    pub ok: bool,
    /// 128 plus the signal's number, if one ended it.
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
}

pub(crate) const REHEARSED: &str = "not executed, as this run is a rehearsal";

impl ExecResult {
    pub fn rehearsed() -> Json {
        Json::of(&Self { ok: true, stderr: REHEARSED.into(), ..Self::default() })
    }
}

impl Core {
    pub(crate) fn is_exec(&self, session: SessionId) -> bool {
        session.request().is_some_and(|it| self.has_request(it) && self[it].call.exec.is_some())
    }

    /// What to ask, whatever the policy, before a command starts for a second time.
    pub(crate) fn rerun_gate(&self, session: SessionId) -> Option<Gate> {
        let request = session.request().filter(|_| self.is_exec(session))?;
        self[session].was_allowed.then(|| Gate {
            question: format!("Run again: {}", self[request].call.prompt),
            detail: "It was started before, and how far it got is unknown.".into(),
            form: Form::Approval,
            timeout: None,
        })
    }

    /// The commands of one item are one series to the loop rule.
    pub(crate) fn oversee_exec(&mut self, session: SessionId, step: &Step) {
        let Some(request) = session.request().filter(|_| self.is_exec(session)) else { return };
        let item = self[request].call.scope.map(|scope| (scope.group, scope.item));
        let mut detector = self.run_mut(request.run).failing.remove(&item).unwrap_or_default();
        self.rules.look_for_script_loop(session, &mut detector, step);
        if step.failed == Some(true) {
            self.run_mut(request.run).failing.insert(item, detector);
        }
    }

    pub(crate) fn check_converses(&self, session: SessionId) -> Result<(), Refusal> {
        if self.is_exec(session) {
            let refusal = Code::WrongState.because(format!("{session} is a command, not an agent"));
            return Err(refusal.hint(format!("to end it: heeler stop {session}")));
        }
        Ok(())
    }
}
