//! Making a run's views from its state.

use std::time::Duration;

use super::proposal::AWAITS_APPROVAL;
use super::request::Outcome;
use super::{
    Counts, LOCAL, Line, RequestState, RequestView, Rest, Run, RunState, RunView, WorkingView,
};
use crate::Core;
use crate::api::RunUpdate;
use crate::ask::Blocked;
use crate::id::{Owner, RequestId, RunId, SessionId};
use crate::json::Json;
use crate::text::{self, Secrets};
use crate::time::Time;

const IDLE: Duration = Duration::from_mins(2);
const STALLED: Duration = Duration::from_mins(10);

/// Other runners may hold thousands of claims, and a view is made for each change.
const MOST_LEASED_LISTED: usize = 20;

impl Core {
    pub fn run_view(&self, id: RunId, with_requests: bool, now: Time) -> Option<RunView> {
        let run = self.run(id)?;
        let request = |number: &u32| self.request_view(RequestId { run: id, number: *number }, now);
        Some(RunView {
            result: if let Some(Rest::Finished(result)) = &run.rest {
                result.clone()
            } else {
                Json::null()
            },
            requests: with_requests.then(|| {
                run.called
                    .iter()
                    .filter(|it| run.request(**it).call.exec.is_none())
                    .map(request)
                    .collect()
            }),
            ..self.listed_run(id, now)?
        })
    }

    /// The run, and its log from line `since` on.
    pub fn run_update(&self, id: RunId, since: Option<usize>, now: Time) -> Option<RunUpdate> {
        let (run, work) = (self.run(id)?, &self[Owner::Run(id)]);
        let masked =
            |line: &Line| Line { text: Secrets::default().mask(&line.text), ..line.clone() };
        Some(RunUpdate {
            run: self.run_view(id, false, now)?,
            lines: run.lines.iter().skip(since.unwrap_or(usize::MAX)).map(masked).collect(),
            next: run.lines.len(),
            asks: work
                .open_asks()
                .filter(|ask| ask.blocks != Blocked::Apply)
                .map(|ask| self.view_of_ask(work, ask))
                .collect(),
            // A worker's claim stands through a pause, and nobody waits for it.
            last: !run.is_under_way()
                && run.claimed().all(|request| self.is_with_worker(request))
                && !work.retiring
                && !work.awaits_git()
                && work.running().all(|it| it.ending.is_none() || it.stay.is_none()),
        })
    }

    /// Without its result and its requests.
    pub fn listed_run(&self, id: RunId, now: Time) -> Option<RunView> {
        let (run, work) = (self.run(id)?, &self[Owner::Run(id)]);
        let hold = self.hold_on(run, now).filter(|_| run.is_under_way());
        let unclaimed = self.unclaimed_agent(run).map(|agent| {
            format!("it waits for a worker of {agent}: heeler work claim --agent {agent}")
        });
        let (state, reason) = match &run.rest {
            Some(Rest::PausedBy(by)) => (RunState::Paused, Some(format!("paused by {by}"))),
            Some(Rest::Paused(reason)) => (RunState::Paused, Some(reason.clone())),
            Some(Rest::Finished(_)) => (RunState::Finished, None),
            Some(Rest::Failed(reason)) => (RunState::Failed, Some(reason.clone())),
            Some(Rest::Cancelled(reason)) => (RunState::Cancelled, Some(reason.clone())),
            None if run.is_proposed => (RunState::Waiting, Some(AWAITS_APPROVAL.into())),
            None if let Some(why) = self.outage_for(run) => (RunState::Waiting, Some(why.into())),
            None if let Some(why) = self.missing_runner(run) => (run.activity(), Some(why)),
            None => {
                (run.activity(), hold.map(|(agent, hold)| hold.describe(agent, now)).or(unclaimed))
            }
        };
        let listed = run.claimed().take(run.claimed_here.len() + MOST_LEASED_LISTED);
        let mut working: Vec<_> = listed.map(|request| self.working_view(request, now)).collect();
        working.sort_by_key(|it| std::cmp::Reverse(it.elapsed_ms));
        let silence = now.since(run.progress_at);
        let is_stalled = silence >= STALLED && working.iter().any(|it| it.idle);
        let secrets = Secrets::default();
        Some(RunView {
            id,
            name: run.plan.workflow.meta.name.clone(),
            state,
            reason: reason.map(|reason| secrets.mask(&reason)),
            paused_by: if let Some(Rest::PausedBy(by)) = run.rest { Some(by) } else { None },
            result: Json::null(),
            counts: if run.is_over() {
                Counts { queued: 0, working: 0, ..run.counts }
            } else {
                run.counts
            },
            usage: work.spent.into(),
            agent: run.plan.agent.clone(),
            directory: work.charter.directory.clone(),
            policy: work.charter.policy.clone(),
            caps: work.charter.caps,
            max_agents: run.plan.max_agents,
            budget_share: work.spent.share(&work.charter.caps),
            starter: work.charter.starter,
            conversation: run.plan.conversation.clone(),
            started_at: work.started_at,
            rested_at: run.rest.as_ref().map(|_| run.rested_at),
            elapsed_ms: run.clock.read(now).into(),
            continues_at: hold.map(|(_, hold)| hold.until),
            stalled_ms: is_stalled.then(|| silence.into()),
            phase: run.phase.clone(),
            phases: run.phases.clone(),
            items: run.items,
            working,
            models: run.models.iter().cloned().collect(),
            open_asks: work.open_asks().count() as u32,
            last_log: run.last_log.map(|index| secrets.mask(&run.lines[index].text)),
            apply: work.apply_view(),
            requests: None,
        })
    }

    fn working_view(&self, id: RequestId, now: Time) -> WorkingView {
        let session = self.session(SessionId::Request(id));
        let asking = session.is_some_and(|session| session.waits_for_person());
        WorkingView {
            id,
            label: self[id].label(),
            elapsed_ms: self[id].clock.read(now).into(),
            idle: !asking && session.is_some_and(|session| now.since(session.progress_at) >= IDLE),
            asking,
            runner: self[id.run].runner_of(id.number),
        }
    }

    pub fn request_view(&self, id: RequestId, now: Time) -> RequestView {
        let (run, request) = (&self[id.run], &self[id]);
        let session = self.session(SessionId::Request(id));
        let error = match &request.outcome {
            Some(Outcome::Failed(why)) => Some(Secrets::default().mask(why)),
            Some(Outcome::Skipped) => Some("it was skipped".into()),
            Some(Outcome::Done) | None => None,
        };
        let answer = run.journal.get(&request.key).and_then(|it| it.outcome.clone().ok());
        RequestView {
            id,
            label: request.label(),
            phase: request.call.phase.clone(),
            state: run.state_of(id.number),
            prompt: request.call.prompt.clone(),
            answer: answer.unwrap_or_else(Json::null),
            error,
            runner: (request.claims > 0)
                .then(|| request.lease.as_ref().map_or(LOCAL, |it| &it.runner).into()),
            has_session: session.is_some(),
            corrections: request.corrections,
            expired_claims: request.expired_claims,
            attempts: request.claims,
            denied: request.denied,
            agent: request.agent.to_string(),
            model: session.and_then(|session| session.model().map(Into::into)),
            usage: self.spent_on(id).into(),
            elapsed_ms: request.clock.read(now).into(),
            scope: request.call.scope,
            times: request.times,
        }
    }

    pub fn has_request(&self, id: RequestId) -> bool {
        self.run(id.run).is_some_and(|run| run.has_request(id.number))
    }
}

impl Run {
    pub(super) fn state_of(&self, number: u32) -> RequestState {
        let request = self.request(number);
        match request.outcome {
            Some(Outcome::Done) => RequestState::Answered,
            Some(Outcome::Failed(_) | Outcome::Skipped) => RequestState::Failed,
            None if self.is_over() => RequestState::Cancelled,
            None if request.claim.is_some() => RequestState::Claimed,
            None => RequestState::Waiting,
        }
    }

    fn activity(&self) -> RunState {
        match self.counts {
            Counts { working: 1.., .. } => RunState::Working,
            Counts { queued: 1.., .. } => RunState::Waiting,
            _ => RunState::Running,
        }
    }
}

impl RunView {
    /// Shows that something outside the core keeps the run from going on.
    pub fn hold_up(&mut self, reason: String) {
        (self.state, self.reason) = (RunState::Waiting, Some(reason));
    }
}

impl RequestView {
    /// What stands for a transcript where no session has one.
    pub fn exchange(&self) -> String {
        let reply = self.error.as_deref().unwrap_or(self.answer.text());
        let reply = if self.state == RequestState::Waiting { "" } else { reply };
        Secrets::default().mask(&text::plain(&format!("> {}\n{reply}\n", self.prompt)))
    }
}
