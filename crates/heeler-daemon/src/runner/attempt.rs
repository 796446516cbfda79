//! One attempt on a runner, from its claim until it has closed.

use std::path::Path;
use std::sync::Arc;

use heeler_core::agent::{
    Attempt, Decision, Failure, FailureClass, Order, Protocol, Report, SessionEvent, Spec,
    TurnOutcome,
};
use heeler_core::id::Stem;
use heeler_core::refusal::Refusal;
use heeler_core::runner::{Assignment, News, Placement};
use heeler_core::schema;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

use super::Runner;
use super::site::Worktree;
use crate::nats::Changes;

pub enum Input {
    Open(Box<Assignment>),
    Order(Order),
    Report(Report),
    /// With the reason.
    GiveUp(String),
}

pub struct Stay {
    pub(super) runner: Arc<Runner>,
    pub attempt: Attempt,
    pub daemon: Stem,
    pub inputs: mpsc::UnboundedReceiver<Input>,
    pub ending: CancellationToken,
}

/// The last news of an attempt that the pool never had.
pub fn closed(failure: Option<Failure>) -> News<Changes> {
    said(failure.map(SessionEvent::Broke).into_iter().chain([SessionEvent::Closed]).collect())
}

/// The runner's own words have no place in a spool.
fn said(events: Vec<SessionEvent>) -> News<Changes> {
    News::Report { position: 0, events }
}

impl Stay {
    pub async fn run(mut self, mut slot: Option<OwnedSemaphorePermit>) {
        if slot.is_none() {
            let free = self.runner.slots.clone().acquire_owned();
            slot = self.ending.run_until_cancelled(free).await.and_then(Result::ok);
        }
        match self.set_up().await {
            Ok(Some((spec, _))) if spec.agent.protocol == Protocol::Rehearsal => {
                self.rehearse(&spec).await;
            }
            Ok(Some((spec, worktree))) => self.attend(spec, worktree).await,
            Err(failure) if !self.ending.is_cancelled() => self.tell(closed(Some(failure))),
            Ok(None) | Err(_) => self.tell(closed(None)),
        }
        self.runner.roster().release(self.attempt);
        drop(slot);
    }

    /// `None` if it is to close first.
    async fn set_up(&mut self) -> Result<Option<(Spec, Option<Worktree>)>, Failure> {
        let first = self.inputs.recv().await.filter(|_| !self.ending.is_cancelled());
        let Some(Input::Open(assignment)) = first else { return Ok(None) };
        let (runner, Assignment { spec, source, .. }) = (&self.runner, *assignment);
        let failed = |class: FailureClass, why: String| {
            class.because(format!("on runner {}: {why}", runner.name))
        };
        let refused = |it: Refusal| failed(FailureClass::Refused, it.in_full());
        let mut spec = runner.terms.confine(&spec).map_err(refused)?;

        let skipped_setup =
            source.as_ref().is_some_and(|it| it.setup.is_some()) && !runner.terms.allows_setup();
        let (site, seat) = runner.roster().seat(self.attempt);
        let prepared =
            site.prepare(runner, self.attempt.session.owner(), seat, source, &self.ending);
        // Another runner may have what this one lacks.
        let unprepared =
            |why| failed(FailureClass::Transient, format!("its files cannot be prepared: {why}"));
        let worktree;
        (spec.directory, worktree) = prepared.await.map_err(unprepared)?;

        let (directory, model) = (spec.directory.clone(), spec.model.clone());
        self.tell(News::Placed(Placement { directory, mode: spec.mode, model, skipped_setup }));
        Ok((!self.ending.is_cancelled()).then_some((spec, worktree)))
    }

    async fn attend(&mut self, spec: Spec, mut worktree: Option<Worktree>) {
        let (directory, mut is_in_turn, mut reached) = (spec.directory.clone(), false, 0);
        self.order(Order::Open(Arc::new(spec)));
        while let Some(input) = self.inputs.recv().await {
            match input {
                Input::Open(_) => {}
                Input::Order(order) => self.order(order),
                Input::GiveUp(why) => {
                    let events = vec![SessionEvent::Broke(FailureClass::Lost.because(why))];
                    self.tell(News::Report { position: reached + 1, events });
                    self.order(Order::Close);
                }
                Input::Report(Report { position, mut events, .. }) => {
                    reached = position;
                    events.iter_mut().for_each(|event| self.screen(event, &directory));
                    let has = |which: fn(&SessionEvent) -> bool| events.iter().any(which);
                    let is_closed = has(|it| *it == SessionEvent::Closed);
                    is_in_turn |= has(|it| matches!(it, SessionEvent::Prompted { .. }));
                    let ends_turn =
                        is_closed || has(|it| matches!(it, SessionEvent::TurnEnded { .. }));
                    if ends_turn && std::mem::take(&mut is_in_turn) {
                        self.send_changes(&mut worktree).await;
                    }
                    self.tell(News::Report { position, events });
                    if is_closed {
                        return;
                    }
                }
            }
        }
    }

    async fn send_changes(&self, worktree: &mut Option<Worktree>) {
        let Some(worktree) = worktree else { return };
        if let Some(changes) = worktree.changes(&self.runner.link).await.transpose() {
            self.tell(News::Changed(changes.map_err(|refusal| refusal.in_full())));
        }
    }

    /// Denies what this runner never allows, and masks the secrets that only it knows.
    fn screen(&self, event: &mut SessionEvent, directory: &Path) {
        let terms = &self.runner.terms;
        match event {
            SessionEvent::Permission(permission) => {
                if let Some(why) = terms.denial(permission, directory) {
                    let (call, decision) = (permission.call.clone(), Decision::Deny(why));
                    self.order(Order::Decide { call, decision });
                    *event = SessionEvent::Denied;
                }
            }
            SessionEvent::ToolEnded { output, .. } => *output = terms.secrets.mask(output),
            _ => {}
        }
    }

    async fn rehearse(&mut self, spec: &Spec) {
        let vendor_id = self.attempt.session.to_string();
        self.tell(said(vec![SessionEvent::Opened { vendor_id, model: None }]));
        while let Some(input) = self.inputs.recv().await {
            match input {
                Input::Order(Order::Prompt { turn, text }) => {
                    let answer = schema::rehearse(spec.schema.as_ref());
                    let events = vec![
                        SessionEvent::Prompted { turn, text },
                        SessionEvent::Text(answer.text().into()),
                        SessionEvent::TurnEnded {
                            turn,
                            outcome: TurnOutcome::Said(answer.text().into()),
                        },
                    ];
                    self.tell(News::Report { position: turn.into(), events });
                }
                Input::Order(Order::Close) | Input::GiveUp(_) => break,
                _ => {}
            }
        }
        self.tell(closed(None));
    }

    fn order(&self, order: Order) {
        self.runner.pool.order(self.attempt, order);
    }

    fn tell(&self, news: News<Changes>) {
        self.runner.report(self.daemon, self.attempt, news);
    }
}
