//! The shell as one more agent: it asks for permission, makes one tool call, and says the result.

use heeler_core::agent::{
    Action, Attempt, CallId, Decision, FailureClass, Order, Permission, SessionEvent, TurnOutcome,
};
use heeler_core::exec::{Exec, ExecResult};
use heeler_core::time::Time;

use super::READY;
use crate::adapter::{Adapter, Dialect, HEELER, Launch, NotProtocol, Outbox, Reuse};

pub fn launch() -> Launch {
    Launch {
        command: vec![HEELER.into(), "keeper-shell".into()],
        variables: Vec::new(),
        files: Vec::new(),
        reuse: Reuse::Never,
        dialect: Dialect::Shell,
    }
}

#[derive(Default)]
pub struct Shell {
    turn: Option<(Attempt, u32, Exec)>,
}

fn call() -> CallId {
    CallId("exec".into())
}

impl Shell {
    fn end_turn(&mut self, outcome: TurnOutcome, out: &mut Outbox) {
        if let Some((attempt, turn, _)) = self.turn.take() {
            out.report(attempt, SessionEvent::TurnEnded { turn, outcome });
        }
    }
}

impl Adapter for Shell {
    fn handle_order(&mut self, attempt: Attempt, order: &Order, out: &mut Outbox) {
        match (order, &self.turn) {
            (Order::Open(_), _) => {
                let vendor_id = attempt.session.to_string();
                out.report(attempt, SessionEvent::Opened { vendor_id, model: None });
            }
            (Order::Prompt { turn, text }, _) => match serde_json::from_str::<Exec>(text) {
                Ok(exec) => {
                    let (action, input) =
                        (Action::Command(exec.command.clone()), serde_json::json!(exec));
                    let permission =
                        Permission { call: call(), tool: "Bash".into(), action, input };
                    out.report(attempt, SessionEvent::Permission(permission));
                    self.turn = Some((attempt, *turn, exec));
                }
                Err(error) => {
                    out.report(attempt, SessionEvent::Broke(FailureClass::Refused.because(error)))
                }
            },
            (Order::Decide { decision: Decision::Deny(why), .. }, _) => {
                let failure = FailureClass::Refused.because(format!("exec() was denied: {why}"));
                self.end_turn(TurnOutcome::Failed(failure), out);
            }
            (Order::Decide { .. }, Some((_, _, exec))) => {
                let action = Action::Command(exec.command.clone());
                out.report(attempt, SessionEvent::ToolStarted { call: call(), action });
                out.send(exec);
            }
            (Order::Decide { .. }, None) => {}
            // The close that follows ends the command.
            (Order::Interrupt { .. }, _) => self.end_turn(TurnOutcome::Interrupted, out),
            (Order::Close, _) => out.report(attempt, SessionEvent::Closed),
        }
    }

    fn handle_line(&mut self, line: &str, _: Time, out: &mut Outbox) -> Result<(), NotProtocol> {
        let Some((attempt, ..)) = self.turn.as_ref().filter(|_| line != READY) else {
            return Ok(());
        };
        let result: ExecResult = serde_json::from_str(line).map_err(|_| NotProtocol)?;
        let (exit, output) = (Some(result.exit_code), result.stdout + &result.stderr);
        out.report(
            *attempt,
            SessionEvent::ToolEnded { call: call(), failed: !result.ok, exit, output },
        );
        self.end_turn(TurnOutcome::Said(line.into()), out);
        Ok(())
    }

    fn is_clean(&self) -> bool {
        false
    }
}
