use super::*;
use crate::agent::Profile;
use crate::api::{Limits, Steer};
use crate::id::{RequestId, RunId};
use crate::notice::Category::Stuck;
use crate::refusal::{Code, Refusal};
use crate::run::worker::{Account, ClaimRequest, Word};
use crate::run::{Lease, RequestState, RequestView, RunState};
use crate::session::Status;
use crate::time::Millis;
use crate::usage::Caps;

impl Rig {
    /// With a run whose requests are for an external agent.
    fn with_farm<const N: usize>(limits: Limits) -> (Self, RunId) {
        let mut rig = Self::with(|it| it.external_agents = ["mine".into()].into());
        let mut charter = Charter { caps: limits.caps, ..charter() };
        charter.agents.found.values_mut().for_each(|it| it.protocol = Protocol::External);
        let (run, _) = rig.start_run_in::<N>(charter, limits);
        (rig, run)
    }

    fn claim(&mut self) -> Option<Claim> {
        let wish =
            ClaimRequest { agent: "mine".into(), name: None, lease_ms: None, wait_ms: Millis(0) };
        self.act(Principal::User, Command::Worker(Word::Wait(Stem::new(7), wish)));
        self.tell(Command::Worker(Word::Leave(Stem::new(7), "mine".into())));
        self.handed.take()
    }

    fn work(&mut self, word: Word) -> Result<(), Refusal> {
        let result = self.core.handle(Command::Worker(word), Principal::User, self.now);
        self.tell(Command::Tick);
        result
    }

    fn answer(&mut self, claim: Claim, tokens: u64) -> Result<(), Refusal> {
        self.work(Word::Answer(claim, "done".into(), Account { tokens, ..Account::default() }))
    }

    fn request(&self, id: RequestId) -> RequestView {
        self.core.request_view(id, self.now)
    }

    fn lease_with_session(&mut self, session: SessionId) -> Claim {
        let (id, agent) = (session.request().unwrap(), charter().agents.found["mine"].clone());
        let lease =
            Lease { runner: "far".into(), holder: Principal::System, length: Millis(60_000) };
        let claim = self.core.lease(id, lease);
        self.core.begin_request(id, agent, Profile::default());
        self.tell(Command::Tick);
        claim
    }
}

#[test]
fn a_claim_that_runs_out_is_counted_and_answers_nothing() {
    let (mut rig, _) = Rig::with_farm::<1>(Limits::default());
    let first = rig.claim().unwrap();
    rig.pass_seconds(59);
    assert_eq!(rig.claim(), None);
    rig.pass_seconds(1);
    assert!(rig.answer(first, 0).unwrap_err().message.contains("expired"));

    let second = rig.claim().unwrap();
    assert_eq!(rig.work(Word::Extend(first, None)).unwrap_err().code, Code::WrongState);
    assert_eq!(rig.answer(first, 0).unwrap_err().code, Code::WrongState);
    rig.answer(second, 0).unwrap();
    assert!(rig.answer(second, 0).unwrap_err().message.contains("has been answered"));
    let request = rig.request(first.request);
    assert_eq!((request.state, request.expired_claims), (RequestState::Answered, 1));
}

#[test]
fn renewals_cost_no_commit_and_end_with_the_time_out() {
    let (mut rig, _) = Rig::with_farm::<1>(Limits::default());
    let claim = rig.claim().unwrap();
    rig.pass_seconds(30);
    let commits = rig.commits;
    for _ in 0..4 * 120 - 1 {
        rig.work(Word::Extend(claim, None)).unwrap();
        rig.pass_seconds(30);
    }
    assert_eq!((rig.commits, rig.alerts()), (commits, vec![]));
    assert!(rig.work(Word::Extend(claim, None)).unwrap_err().message.contains("timed out"));
    assert_eq!(rig.request(claim.request).state, RequestState::Failed);
}

#[test]
fn neither_a_restart_nor_a_sleep_costs_a_claim() {
    let (mut rig, _) = Rig::with_farm::<1>(Limits::default());
    let (claim, night) = (rig.claim().unwrap(), Duration::from_hours(9));
    rig.now = rig.now + night;
    rig.tell(Command::Woke(night));
    rig.pass_seconds(59);
    rig.work(Word::Extend(claim, Some(Millis(300_000)))).unwrap();
    rig.now = rig.now + night;
    rig.restart();
    rig.pass_seconds(299);
    rig.work(Word::Extend(claim, None)).unwrap();
    rig.pass_seconds(299);
    assert_eq!(rig.request(claim.request).state, RequestState::Claimed);
    rig.pass_seconds(1);
    assert_eq!(rig.request(claim.request).expired_claims, 1);
}

#[test]
fn requests_that_nobody_claims_are_one_notice_until_somebody_does() {
    let (mut rig, run) = Rig::with_farm::<1>(Limits::default());
    let view = rig.core.listed_run(run, rig.now).unwrap();
    assert_eq!(view.state, RunState::Waiting);
    assert!(view.reason.unwrap().contains("heeler work claim --agent mine"));
    rig.pass(9);
    rig.restart();
    assert_eq!(rig.alerts(), []);
    rig.pass(2);
    assert_eq!(rig.alerts(), [Stuck]);
    assert!(rig.last_alert().body.contains("a worker of mine"));
    rig.restart();
    rig.pass(60);
    assert_eq!(rig.alerts(), [Stuck]);
    rig.claim().unwrap();
    assert!(rig.entries().all(|it| it.view().category != Stuck || !it.is_live()));
}

#[test]
fn claims_stay_within_the_runs_concurrency_and_budget() {
    let (mut rig, _) = Rig::with_farm::<3>(Limits { concurrency: Some(2), ..Limits::default() });
    let [first, second, third] = [(); 3].map(|()| rig.claim());
    assert!(second.is_some() && third.is_none());
    rig.answer(first.unwrap(), 0).unwrap();
    assert!(rig.claim().is_some());

    let caps = Caps { tokens: Some(3000), ..Caps::default() };
    let (mut rig, run) = Rig::with_farm::<3>(Limits { caps, ..Limits::default() });
    let claims: Vec<_> = std::iter::from_fn(|| rig.claim()).collect();
    assert_eq!(claims.len(), 2, "each is expected to spend 2,000 tokens");
    claims.into_iter().for_each(|claim| rig.answer(claim, 1600).unwrap());
    rig.restart();
    let view = rig.core.listed_run(run, rig.now).unwrap();
    assert_eq!((view.state, view.usage.tokens, rig.claim()), (RunState::Paused, 3200, None));
}

#[test]
fn skip_and_retry_end_a_workers_claim() {
    let (mut rig, _) = Rig::with_farm::<1>(Limits::default());
    for steer in [Steer::Retry, Steer::Stop] {
        let claim = rig.claim().unwrap();
        rig.act(Principal::User, Command::Steer(SessionId::Request(claim.request), steer));
        assert_eq!(rig.answer(claim, 0).unwrap_err().code, Code::WrongState);
    }
    assert_eq!(rig.claim(), None);
}

#[test]
fn thousands_of_claims_take_no_slot_and_leave_the_view_small() {
    let (mut rig, run) =
        Rig::with_farm::<2000>(Limits { max_agents: Some(2000), ..Limits::default() });
    assert_eq!(std::iter::from_fn(|| rig.claim()).count(), 2000);
    let view = rig.core.listed_run(run, rig.now).unwrap();
    assert_eq!((view.counts.working, view.working.len()), (2000, 20));
    assert_eq!(rig.core.local_sessions().count(), 0);
}

#[test]
fn a_runners_attempt_outlasts_a_restart_and_is_lost_with_its_lease() {
    let mut rig = Rig::with(|it| it.run_concurrency = 0);
    let (_, [session]) = rig.start_run(Caps::default());
    let claim = rig.lease_with_session(session);
    rig.tell(Command::Recover { held: Some(Vec::new()) });
    rig.pass_seconds(59);
    assert!(rig.core.renew(claim) && rig.core.local_sessions().count() == 0);
    rig.pass_seconds(60);

    let view = rig.core.session_view(session).unwrap();
    assert_eq!((view.status, view.runner.as_deref()), (Status::Lost, Some("far")));
    let request = rig.request(claim.request);
    assert_eq!((request.state, request.expired_claims), (RequestState::Waiting, 1));
    assert!(!rig.core.renew(claim));
}
